//! The type of a value, read from text such as `[{kind: UINT16, wear: FLOAT32}?; 2]`.

use std::sync::Arc;

use bw_runtime::Value;
use bw_runtime::dynamic::Codec;
use bw_runtime::dynamic::defs::limits::TYPE_DEPTH;
use bw_runtime::dynamic::defs::{Encoding, Scalar, Value as DefaultValue};
use bw_runtime::support::{Count, Shape};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Layout {
    Scalar(Encoding),
    /// Bytes that the script object of this name makes.
    Opaque(String),
    Sequence(Box<Part>, Option<usize>),
    Dict(Vec<(String, Part)>),
    Optional(Box<Layout>),
}

/// An element or a field.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub(crate) layout: Layout,
    /// Only the present definitions have defaults.
    default: Option<DefaultValue>,
}

impl PartialEq for Part {
    fn eq(&self, other: &Self) -> bool {
        self.layout == other.layout
    }
}

impl Part {
    pub(crate) fn default_value(&self) -> Value {
        let default = self.default.as_ref().unwrap_or(&DefaultValue::None);
        self.layout.codec(false).default_value(default)
    }
}

impl Layout {
    /// `defaults` is a rule's `part_defaults`, or empty.
    pub(crate) fn parse(text: &str, defaults: &str) -> Result<Self, String> {
        let mut parser = Parser { rest: text, defaults: defaults.split(' ') };
        let layout = parser.layout(0).filter(|_| parser.rest.is_empty());
        layout.ok_or_else(|| format!("{text:?} is no layout"))
    }

    pub(crate) fn codec(&self, has_long_counts: bool) -> Codec {
        Codec::from_shape(match self {
            &Self::Scalar(encoding) => Shape::Scalar(encoding),
            Self::Opaque(_) => Shape::Scalar(Encoding::Blob),
            Self::Sequence(element, length) => Shape::Sequence {
                element: Arc::new(element.layout.codec(has_long_counts)),
                count: match *length {
                    Some(length) => Count::Fixed(length),
                    None if has_long_counts => Count::Long,
                    None => Count::Packed,
                },
                has_parts: false,
            },
            Self::Dict(fields) => {
                let codec = |(name, field): &(String, Part)| {
                    (name.clone().into(), field.layout.codec(has_long_counts))
                };
                Shape::Dict(fields.iter().map(codec).collect())
            }
            Self::Optional(inner) => Shape::Optional(Arc::new(inner.codec(has_long_counts))),
        })
    }

    /// What is left when every array and `AllowNone` around it is taken away. A path to a field
    /// passes through those without naming them.
    pub(crate) fn innermost(&self) -> &Self {
        match self {
            Self::Sequence(element, _) => element.layout.innermost(),
            Self::Optional(inner) => inner.innermost(),
            _ => self,
        }
    }

    pub(crate) fn innermost_mut(&mut self) -> &mut Self {
        match self {
            Self::Sequence(element, _) => element.layout.innermost_mut(),
            Self::Optional(inner) => inner.innermost_mut(),
            _ => self,
        }
    }
}

struct Parser<'a> {
    rest: &'a str,
    defaults: std::str::Split<'a, char>,
}

impl<'a> Parser<'a> {
    fn layout(&mut self, depth: usize) -> Option<Layout> {
        if depth > TYPE_DEPTH {
            return None;
        }
        let layout = if self.take("[") {
            let element = self.part(depth)?;
            let length = if self.take("; ") { Some(self.word().parse().ok()?) } else { None };
            self.take("]").then(|| Layout::Sequence(element.into(), length))?
        } else if self.take("{") {
            let mut fields = Vec::new();
            while fields.is_empty() || self.take(", ") {
                let (name, rest) = self.rest.split_once(": ")?;
                self.rest = rest;
                fields.push((name.into(), self.part(depth)?));
            }
            self.take("}").then_some(Layout::Dict(fields))?
        } else if self.take("bytes by ") {
            Layout::Opaque(self.word().into())
        } else {
            Layout::Scalar(Scalar::named(self.word())?.encoding)
        };
        Some(if self.take("?") { Layout::Optional(layout.into()) } else { layout })
    }

    fn part(&mut self, depth: usize) -> Option<Part> {
        let default = DefaultValue::from_words(&mut self.defaults);
        Some(Part { default, layout: self.layout(depth + 1)? })
    }

    fn take(&mut self, text: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(text) else { return false };
        self.rest = rest;
        true
    }

    fn word(&mut self) -> &'a str {
        let end = self.rest.find([',', ';', '?', ']', '}']).unwrap_or(self.rest.len());
        let (word, rest) = self.rest.split_at(end);
        self.rest = rest;
        word
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_layout_gives_the_codec_of_its_type() {
        let text = "[{kind: UINT16, tag: bytes by Tag.converter?, gems: [INT8]}?; 2]";
        let codec = Layout::parse(text, "").unwrap().codec(false);
        let value = codec.decode(b"\0\x01\x07\0\x01\x01x\x01\xFF").unwrap();
        assert_eq!(value.to_string(), "[None, {kind: 7, tag: b\"x\", gems: [-1]}]");
        for damaged in ["", "[UINT8", "{a UINT8}", "UINT7", "UINT8]", &"[".repeat(100_000)] {
            assert!(Layout::parse(damaged, "").is_err());
        }
    }
}
