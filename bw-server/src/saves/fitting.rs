//! A value of an old layout, as a value of the new one.

use bw_runtime::Value;
use bw_runtime::dynamic::defs::Encoding;
use bw_runtime::stream::Name;

use super::migrations::after;
use crate::layout::{Layout, Part};

pub(super) struct Fitter<'a> {
    /// The paths under which a number may be rounded, because a conversion has made it.
    converted: &'a [String],
    /// That of the field that is being fitted.
    path: Vec<String>,
    /// Whether a field has been met that the new layout lacks.
    pub(super) has_left_out_a_field: bool,
}

impl<'a> Fitter<'a> {
    pub(super) fn new(converted: &'a [String]) -> Self {
        Self { converted, path: Vec::new(), has_left_out_a_field: false }
    }

    /// `earlier` is the same value as it was before it lost fields, newest first. A field that has
    /// come back is taken from there. The error says what would be lost.
    ///
    /// The ranges of integers, and whether bytes are text, are left for the codec to check.
    pub(super) fn fit(
        &mut self,
        value: &Value,
        layout: &Layout,
        earlier: &[&Value],
    ) -> Result<Value, String> {
        match (layout, value) {
            (Layout::Optional(_), Value::None) => Ok(Value::None),
            (Layout::Optional(inner), _) => self.fit(value, inner, earlier),
            (Layout::Dict(fields), Value::Dict(given)) => self.fit_dict(given, fields, earlier),
            (Layout::Sequence(element, length), Value::List(given)) => {
                let mut elements = Vec::new();
                for (index, given) in given.iter().enumerate() {
                    let same = earlier.iter().filter_map(|list| same_element(list, index, given));
                    elements.push(self.fit(given, &element.layout, &Vec::from_iter(same))?);
                }
                match *length {
                    Some(length) => resize(elements, length, element.default_value()),
                    None => Ok(Value::List(elements)),
                }
            }
            (&Layout::Scalar(Encoding::Vector(count)), Value::List(given)) => {
                let axis = |axis| self.fit_scalar(axis, Encoding::Float32);
                resize(given.iter().map(axis).collect::<Result<_, _>>()?, count, Value::Float(0.0))
            }
            (&Layout::Scalar(encoding), _) => self.fit_scalar(value, encoding),
            (Layout::Opaque(_), _) => self.fit_scalar(value, Encoding::Blob),
            _ => Err(does_not_fit(value)),
        }
    }

    fn fit_dict(
        &mut self,
        given: &[(Name, Value)],
        fields: &[(String, Part)],
        earlier: &[&Value],
    ) -> Result<Value, String> {
        let mut fitted: Vec<(Name, Value)> = Vec::new();
        let mut used = 0;
        for (name, field) in fields {
            // Two fields can have one name, and are then told apart by their order.
            let repeat = fitted.iter().filter(|(other, _)| **other == **name).count();
            let before = Vec::from_iter(earlier.iter().filter_map(|dict| match dict {
                Value::Dict(fields) => field_named(fields, name, repeat),
                _ => None,
            }));
            let present = field_named(given, name, repeat);
            used += usize::from(present.is_some());
            self.path.push(name.clone());
            let value = match present.or(before.first().copied()) {
                Some(value) => self.fit(value, &field.layout, &before)?,
                None => field.default_value(),
            };
            self.path.pop();
            fitted.push((name.clone().into(), value));
        }
        self.has_left_out_a_field |= used < given.len();
        Ok(Value::Dict(fitted))
    }

    fn is_converted(&self) -> bool {
        let path = self.path.join(".");
        self.converted.iter().any(|other| other.is_empty() || after(&path, other).is_some())
    }

    fn fit_scalar(&self, value: &Value, encoding: Encoding) -> Result<Value, String> {
        let fitted = match encoding {
            Encoding::Int(_) | Encoding::UInt(_) => match *value {
                Value::Int(_) => Some(value.clone()),
                _ => value.as_f64().filter(|it| it.fract() == 0.0).map(|it| Value::Int(it as i128)),
            },
            Encoding::Float32 => value.as_f64().map(|number| Value::Float(number as f32)),
            Encoding::Float64 => value.as_f64().map(Value::Double),
            Encoding::Guid => matches!(value, Value::Guid(_) | Value::None).then(|| value.clone()),
            Encoding::Vector(_) => None,
            _ => value.as_bytes().map(|bytes| Value::String(bytes.into())),
        };
        let is_kept = |fitted: &Value| is_same_scalar(fitted, value) || self.is_converted();
        fitted.filter(is_kept).ok_or_else(|| does_not_fit(value))
    }
}

fn field_named<'v>(fields: &'v [(Name, Value)], name: &str, repeat: usize) -> Option<&'v Value> {
    fields.iter().filter(|(other, _)| &**other == name).map(|(_, value)| value).nth(repeat)
}

/// Adds defaults at the end, or takes them away.
fn resize(mut elements: Vec<Value>, length: usize, default: Value) -> Result<Value, String> {
    if elements.iter().skip(length).any(|element| *element != default) {
        return Err(format!("{} elements do not fit in {length}", elements.len()));
    }
    elements.resize(length, default);
    Ok(Value::List(elements))
}

/// The element of an earlier list that is still the same as `element`, in every field that both have.
fn same_element<'v>(earlier: &'v Value, index: usize, element: &Value) -> Option<&'v Value> {
    let earlier = earlier.as_list()?;
    earlier.get(index).into_iter().chain(earlier).find(|candidate| agree(candidate, element))
}

fn agree(earlier: &Value, present: &Value) -> bool {
    match (earlier, present) {
        (Value::Dict(fields), Value::Dict(_)) => fields
            .iter()
            .all(|(name, earlier)| present.get(name).is_none_or(|it| agree(earlier, it))),
        (Value::List(earlier), Value::List(present)) => {
            earlier.len() == present.len() && earlier.iter().zip(present).all(|(a, b)| agree(a, b))
        }
        _ => is_same_scalar(earlier, present),
    }
}

/// Whether two numbers or two strings are equal, whatever their types.
fn is_same_scalar(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => a == b,
        (&Value::Int(integer), other) | (other, &Value::Int(integer)) => {
            other.as_f64().is_some_and(|number| number.fract() == 0.0 && number as i128 == integer)
        }
        _ => match (a.as_f64().zip(b.as_f64()), a.as_bytes().zip(b.as_bytes())) {
            (Some((a, b)), _) => a == b || a.is_nan() && b.is_nan(),
            (_, Some((a, b))) => a == b,
            _ => a == b,
        },
    }
}

fn does_not_fit(value: &Value) -> String {
    let text = value.to_string();
    format!("{} does not fit", &text[..text.floor_char_boundary(60)])
}
