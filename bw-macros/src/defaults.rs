//! Default values, as expressions.

use bw_defs::rust::Shape;
use bw_defs::{Encoding, List, Sequence, Type, Value};
use proc_macro2::{Literal, TokenStream};
use quote::quote;

use crate::generator::{Generator, ident, number, tokens};

impl Generator<'_> {
    pub(crate) fn default(&self, ty: &Type, value: &Value) -> TokenStream {
        match (ty, value) {
            (Type::Dict(dict), Value::None) if dict.allow_none => quote!(None),
            (Type::Dict(dict), _) if dict.allow_none => {
                let inner = self.named_default(ty, value);
                quote!(Some(#inner))
            }
            (Type::Dict(_) | Type::User(_), _) => self.named_default(ty, value),
            (Type::Sequence(sequence), Value::List(list)) => self.sequence_default(sequence, list),
            _ => self.scalar_default(ty, value),
        }
    }

    fn scalar_default(&self, ty: &Type, value: &Value) -> TokenStream {
        match value {
            Value::Int(value) => tokens(&value.to_string()),
            Value::UInt(value) => tokens(&value.to_string()),
            &Value::Float(value) if ty.encoding() == Some(Encoding::Float64) => {
                float("f64", value, format!("{value:?}"))
            }
            &Value::Float(value) => float("f32", value, format!("{:?}", value as f32)),
            Value::List(components) => {
                let vector = self.owned(ty);
                let components = components.iter().map(|it| self.scalar_default(ty, it));
                quote!(#vector::new(#(#components),*))
            }
            Value::Bytes(bytes) if !bytes.is_empty() => self.bytes_default(ty, bytes),
            _ => quote!(Default::default()),
        }
    }

    fn named_default(&self, ty: &Type, value: &Value) -> TokenStream {
        let named = self.speller.named(ty).expect("every dict and user type is named");
        let name = ident(&named.name);
        let generated = match (&named.shape, value) {
            (Shape::Struct(dict, fields), Value::Dict(values))
                if !dict.fields.iter().map(|field| &field.default).eq(values.iter()) =>
            {
                let fields = fields.iter().map(|field| ident(field));
                let values = dict
                    .fields
                    .iter()
                    .zip(&**values)
                    .map(|(it, value)| self.default(&it.ty, value));
                quote!(types::#name { #(#fields: #values),* })
            }
            (Shape::Struct(..), _) => quote!(types::#name::default()),
            (Shape::Bytes(_), _) => return quote!(Default::default()),
        };
        match named.replacement {
            Some(_) => quote!(user_types::#name::try_from(#generated).unwrap_or_default()),
            None => generated,
        }
    }

    fn sequence_default(&self, sequence: &Sequence, list: &List) -> TokenStream {
        let element = |value| self.default(&sequence.element, value);
        let head = list.head.iter().map(element);
        let elements = match &list.tail {
            None => quote!([#(#head),*]),
            Some((tail, len)) if list.head.is_empty() && is_number(tail) => {
                let tail = element(tail);
                let len = number(*len);
                quote!([#tail; #len])
            }
            Some((tail, len)) if list.head.is_empty() => {
                let tail = element(tail);
                let len = number(*len);
                quote!(::std::array::from_fn::<_, #len, _>(|_| #tail))
            }
            Some((tail, _)) => {
                let indices = (0..list.head.len()).map(number);
                let tail = element(tail);
                let len = number(list.len());
                quote!(::std::array::from_fn::<_, #len, _>(|index| match index { #(#indices => #head,)* _ => #tail }))
            }
        };
        match sequence.len {
            Some(_) => elements,
            None if list.is_empty() => quote!(Default::default()),
            None if self.speller.has_long_counts() => {
                quote!(bw::stream::Long(Vec::from(#elements)))
            }
            None => quote!(Vec::from(#elements)),
        }
    }

    fn bytes_default(&self, ty: &Type, bytes: &[u8]) -> TokenStream {
        let owned = self.owned(ty);
        match ty.encoding() {
            Some(Encoding::Utf8 | Encoding::Utf16) => {
                let text = String::from_utf8_lossy(bytes);
                quote!(#owned::from(#text))
            }
            Some(Encoding::Guid) => {
                let words = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
                quote!(#owned([#(#words),*]))
            }
            _ => {
                let bytes = Literal::byte_string(bytes);
                quote!(<#owned>::from(&#bytes[..]))
            }
        }
    }
}

fn is_number(value: &Value) -> bool {
    matches!(value, Value::Int(_) | Value::UInt(_) | Value::Float(_))
}

fn float(ty: &str, value: f64, shortest: String) -> TokenStream {
    let sign = if value.is_sign_negative() { "-" } else { "" };
    tokens(&match value {
        _ if value.is_nan() => format!("{sign}{ty}::NAN"),
        _ if value.is_infinite() => format!("{sign}{ty}::INFINITY"),
        _ => shortest,
    })
}
