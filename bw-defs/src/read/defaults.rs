//! Default values, read as leniently as the engine reads them.

use std::collections::HashMap;
use std::sync::Arc;

use base64ct::{Base64, Encoding as _};

use super::Reader;
use crate::limits::{self, NODE_BYTES};
use crate::xml::{Element, numbers};
use crate::{Dict, Encoding, Error, Field, List, Scalar, Sequence, Type, Value};

/// A few types read a `Default` differently when it stands directly in their type node.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Placement {
    InType,
    Elsewhere,
}

impl Reader<'_> {
    /// The value that `node` spells, or without one the zero value.
    pub(super) fn default(
        &mut self,
        ty: &Type,
        node: Option<Element<'_>>,
        placement: Placement,
    ) -> Result<Value, Error> {
        match ty {
            Type::Scalar(scalar) => Ok(self.scalar_default(scalar, node, placement)),
            Type::User(_) => Ok(Value::NeedsPython),
            Type::Sequence(sequence) => self.sequence_default(sequence, node),
            Type::Dict(dict) => self.dict_default(dict, node),
        }
    }

    fn scalar_default(
        &mut self,
        scalar: &Scalar,
        node: Option<Element<'_>>,
        placement: Placement,
    ) -> Value {
        let filled = node.filter(|node| !node.bytes().is_empty());
        let bytes = filled.map_or(&[][..], Element::bytes);
        match scalar.encoding {
            Encoding::Int(size) => {
                Value::Int(self.integer_default(scalar, size, filled, placement) as i64)
            }
            Encoding::UInt(size) => {
                Value::UInt(self.integer_default(scalar, size, filled, placement) as u64)
            }
            Encoding::Float32 => Value::Float((self.float(node, 0.0) as f32).into()),
            Encoding::Float64 => Value::Float(self.float(node, 0.0)),
            Encoding::Vector(len) => self.vector_default(len, filled),
            Encoding::String => Value::Bytes(bytes.into()),
            Encoding::Utf8 | Encoding::Utf16 => self.text_default(filled),
            Encoding::Blob if placement == Placement::InType => Value::Bytes(bytes.into()),
            Encoding::Blob => {
                Value::Bytes(filled.and_then(|node| self.base64(node)).unwrap_or_default())
            }
            Encoding::Pickle => match filled {
                Some(node) if bytes.ends_with(b"=") => {
                    self.base64(node).map_or(Value::None, Value::Bytes)
                }
                Some(_) if bytes != b"None" => Value::NeedsPython,
                _ => Value::None,
            },
            Encoding::Guid if placement == Placement::InType => Value::None,
            Encoding::Guid => self.guid_default(node.and_then(|node| node.filled_child("guid"))),
            Encoding::Mailbox => Value::None,
        }
    }

    /// A number that fits `size` bytes: the engine cuts off the other bits.
    fn integer_default(
        &mut self,
        scalar: &Scalar,
        size: usize,
        node: Option<Element<'_>>,
        placement: Placement,
    ) -> i128 {
        let Some(node) = node else { return 0 };
        let text = node.text();
        let is_u64 = scalar.encoding == Encoding::UInt(8);
        let (written, rest) = match &*text {
            "True" if placement == Placement::Elsewhere && !is_u64 => (1, ""),
            "False" | "false" => (0, ""),
            _ => numbers::integer(&text).unwrap_or((0, &text)),
        };
        let read = match (is_u64, i64::try_from(written)) {
            (true, _) if written.unsigned_abs() > u64::MAX.into() => u64::MAX.into(),
            (false, Err(_)) => 0,
            _ => written,
        };
        let spare_bits = 128 - 8 * size;
        let value = match scalar.encoding {
            Encoding::Int(_) => read << spare_bits >> spare_bits,
            _ => ((read as u128) << spare_bits >> spare_bits) as i128,
        };
        if value != written || !rest.is_empty() {
            self.warn_read_as(node, &format!("a decimal {}", scalar.keyword), value);
        }
        value
    }

    fn vector_default(&mut self, len: usize, node: Option<Element<'_>>) -> Value {
        let text = node.map(Element::text).unwrap_or_default();
        let mut rest = &*text;
        let mut components = Vec::new();
        while components.len() < len
            && let Some((component, following)) = numbers::float(rest)
        {
            components.push(component as f32);
            rest = following;
        }
        let is_exact = components.len() == len && rest.is_empty();
        // Only a VECTOR3 overlooks what follows its last number.
        if !is_exact && (len != 3 || components.len() != 3) {
            components = vec![0.0; len];
        }
        if !is_exact && let Some(node) = node {
            self.warn_read_as(
                node,
                &format!("{len} numbers between spaces"),
                format!("{components:?}"),
            );
        }
        let head = components.into_iter().map(|component| Value::Float(component.into())).collect();
        Value::List(List { head, tail: None })
    }

    fn text_default(&mut self, node: Option<Element<'_>>) -> Value {
        let text = node.map(Element::text).unwrap_or_default();
        if let Some(node) = node.filter(|node| node.bytes() != text.as_bytes()) {
            let message = "this default is not UTF-8, so a stock server cannot decode it";
            self.warn(node.value_diagnostic(message).with_help("save the file as UTF-8"));
        }
        Value::Bytes(text.as_bytes().into())
    }

    fn base64(&mut self, node: Element<'_>) -> Option<Arc<[u8]>> {
        let decoded = Base64::decode_vec(&node.text()).ok();
        if decoded.is_none() {
            self.warn(node.value_diagnostic("this default is not Base64, and is ignored"));
        }
        decoded.map(Arc::from)
    }

    fn guid_default(&mut self, node: Option<Element<'_>>) -> Value {
        let Some(node) = node else { return Value::None };
        let words: Option<Vec<_>> =
            node.text().split('.').map(|word| u32::from_str_radix(word, 16).ok()).collect();
        match words.as_deref() {
            Some([0, 0, 0, 0]) => Value::None,
            Some(words @ [_, _, _, _]) => {
                Value::Bytes(words.iter().flat_map(|word| word.to_le_bytes()).collect())
            }
            _ => {
                self.warn_read_as(node, "four hexadecimal numbers between dots", "None");
                Value::None
            }
        }
    }

    fn sequence_default(
        &mut self,
        sequence: &Sequence,
        node: Option<Element<'_>>,
    ) -> Result<Value, Error> {
        let mut head = Vec::new();
        if let Some(node) = node {
            for item in node.children().take(sequence.len.unwrap_or(usize::MAX)) {
                head.push(self.default(&sequence.element, Some(item), Placement::Elsewhere)?);
            }
        }
        let missing = sequence.len.map_or(0, |len| len - head.len());
        let tail = (missing > 0).then(|| (Arc::new(sequence.element_default.clone()), missing));
        Ok(Value::List(List { head: head.into(), tail }))
    }

    fn dict_default(&mut self, dict: &Dict, node: Option<Element<'_>>) -> Result<Value, Error> {
        let has_fields = node.is_some_and(|node| node.children().len() > 0);
        if dict.allow_none && !has_fields {
            return Ok(Value::None);
        }
        if dict.self_streamed {
            return Ok(Value::NeedsPython);
        }
        Ok(Value::Dict(match node {
            Some(node) => self.field_values(&dict.fields, node)?.into(),
            None => dict.fields.iter().map(|field| field.default.clone()).collect(),
        }))
    }

    /// For each field, the child of `node` that has its name, or else its default so far.
    pub(super) fn field_values(
        &mut self,
        fields: &[Field],
        node: Element<'_>,
    ) -> Result<Vec<Value>, Error> {
        self.spend((fields.len() + node.children().len()) * NODE_BYTES, node)?;
        let mut given = HashMap::new();
        for child in node.children() {
            given.entry(child.name()).or_insert(child);
        }
        let mut values = Vec::new();
        for field in fields {
            let Some(&child) = given.get(&*field.name) else {
                values.push(field.default.clone());
                continue;
            };
            // Fields can share a name, and then each reads the same child.
            self.spend(child.bytes().len() + child.children().len() * NODE_BYTES, child)?;
            values.push(self.default(&field.ty, Some(child), Placement::Elsewhere)?);
        }
        Ok(values)
    }

    /// Defaults share their parts as types do, so a small file can describe a vast one.
    pub(super) fn check_default(&mut self, value: &Value, at: Element<'_>) -> Result<(), Error> {
        let mut expanded = 0;
        let count = count_values(value, &mut expanded);
        self.spend(expanded, at)?;
        let limit = if expanded > limits::EXPANDED_TYPE_BYTES {
            format!("{} KiB", limits::EXPANDED_TYPE_BYTES >> 10)
        } else if count > limits::VALUE_BYTES {
            format!("{} values", limits::VALUE_BYTES)
        } else {
            return Ok(());
        };
        Err(at.diagnostic(format!("written out in full, this default passes the limit of {limit}")))
    }
}

/// The numbers and bytes in `value`. Adds its size as stored to `expanded`, and gives up once that is
/// past the limit.
fn count_values(value: &Value, expanded: &mut usize) -> usize {
    *expanded += NODE_BYTES;
    let (items, tail) = match value {
        Value::List(list) => (&list.head, list.tail.as_ref()),
        Value::Dict(fields) => (fields, None),
        Value::Bytes(bytes) => {
            *expanded += bytes.len();
            return bytes.len().max(1);
        }
        _ => return 1,
    };
    let mut count = 0_usize;
    for item in items.iter() {
        if *expanded > limits::EXPANDED_TYPE_BYTES {
            break;
        }
        count = count.saturating_add(count_values(item, expanded));
    }
    if let Some((item, times)) = tail
        && *expanded <= limits::EXPANDED_TYPE_BYTES
    {
        count = count.saturating_add(count_values(item, expanded).saturating_mul(*times));
    }
    count.max(1)
}
