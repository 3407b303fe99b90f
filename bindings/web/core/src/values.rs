//! Between [`Value`]s and JavaScript's, in the forms that the generated types promise.

use bw_runtime::Value;
use bw_runtime::dynamic::Codec;
use bw_runtime::dynamic::defs::Encoding;
use bw_runtime::support::Shape;
use js_sys::{Array, JsString, Object, Reflect, Uint8Array};
use wasm_bindgen::prelude::*;

const AXES: [&str; 4] = ["x", "y", "z", "w"];
/// A byte of a `STRING` that is not UTF-8 stands as this plus the byte, which is a lone surrogate.
const ESCAPE: u16 = 0xDC00;
/// An engine limits the arguments of one call.
const MAX_ARGUMENTS: usize = 4096;
const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

pub(crate) fn to_js(codec: &Codec, value: &Value) -> JsValue {
    match (codec.shape(), value) {
        (_, Value::None) => JsValue::NULL,
        (Shape::Optional(inner), _) => to_js(inner, value),
        (Shape::Scalar(Encoding::Int(8)), &Value::Int(number)) => (number as i64).into(),
        (Shape::Scalar(Encoding::UInt(8)), &Value::Int(number)) => (number as u64).into(),
        (Shape::Sequence { element, .. }, Value::List(elements)) => {
            Array::from_iter(elements.iter().map(|it| to_js(element, it))).into()
        }
        (Shape::Dict(codecs), Value::Dict(fields)) => {
            let fields = codecs.iter().zip(fields);
            object(fields.map(|((name, codec), (_, field))| (&**name, to_js(codec, field))))
        }
        (_, Value::List(axes)) => object(AXES.into_iter().zip(axes.iter().map(number))),
        (_, Value::Text(text)) => text.into(),
        (_, Value::String(bytes)) => string(bytes),
        (_, Value::Blob(bytes)) => Uint8Array::from(&bytes[..]).into(),
        (_, Value::Guid(guid)) => guid.to_string().into(),
        _ => number(value),
    }
}

fn number(value: &Value) -> JsValue {
    value.as_f64().into()
}

/// It defines each key and assigns none, so that `__proto__` is a key like any other.
pub(crate) fn object<'k>(entries: impl Iterator<Item = (&'k str, JsValue)>) -> JsValue {
    let entries = Array::from_iter(entries.map(|(key, value)| Array::of2(&key.into(), &value)));
    Object::from_entries(&entries).map_or(JsValue::NULL, JsValue::from)
}

/// A string from which [`string_bytes`] gets the same bytes back, whatever they are.
pub(crate) fn string(bytes: &[u8]) -> JsValue {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    let mut units = Vec::new();
    for chunk in bytes.utf8_chunks() {
        units.extend(chunk.valid().encode_utf16());
        units.extend(chunk.invalid().iter().map(|&byte| ESCAPE + u16::from(byte)));
    }
    let parts = Array::from_iter(units.chunks(MAX_ARGUMENTS).map(JsString::from_char_code));
    parts.join("").into()
}

fn string_bytes(string: &JsString) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    for decoded in char::decode_utf16(string.iter()) {
        match decoded {
            Ok(letter) => bytes.extend(letter.encode_utf8(&mut [0; 4]).bytes()),
            Err(lone) => {
                bytes.push(lone.unpaired_surrogate().checked_sub(ESCAPE)?.try_into().ok()?);
            }
        }
    }
    Some(bytes)
}

/// The error names the part at fault. Ranges and lengths are left for the codec to check.
pub(crate) fn from_js(codec: &Codec, given: &JsValue) -> Result<Value, String> {
    let expected = |what: &str| format!("expected {what}");
    let field = |name: &str| Reflect::get(given, &name.into()).map_err(|_| expected("an object"));
    match codec.shape() {
        Shape::Optional(_) | Shape::Scalar(Encoding::Guid) if given.is_null() => Ok(Value::None),
        Shape::Optional(inner) => from_js(inner, given),
        Shape::Sequence { element, .. } => {
            let array = given.dyn_ref::<Array>().ok_or_else(|| expected("an array"))?;
            let mut elements = Vec::new();
            for (index, given) in array.iter().enumerate() {
                elements.push(from_js(element, &given).map_err(|why| format!("[{index}]: {why}"))?);
            }
            Ok(Value::List(elements))
        }
        Shape::Dict(codecs) => {
            let mut fields = Vec::new();
            for (name, codec) in codecs.iter() {
                let value =
                    from_js(codec, &field(name)?).map_err(|why| format!("{name}: {why}"))?;
                fields.push((name.clone(), value));
            }
            Ok(Value::Dict(fields))
        }
        &Shape::Scalar(Encoding::Vector(count)) => {
            let mut axes = Vec::new();
            for name in &AXES[..count] {
                let axis = field(name)?.as_f64();
                axes.push(axis.ok_or_else(|| format!("{name}: expected a number"))?.into());
            }
            Ok(Value::List(axes))
        }
        &Shape::Scalar(encoding) => scalar_from_js(encoding, given).map_err(expected),
    }
}

/// The error says what was expected.
fn scalar_from_js(encoding: Encoding, given: &JsValue) -> Result<Value, &'static str> {
    match encoding {
        Encoding::Int(_) | Encoding::UInt(_) => {
            let number =
                given.as_f64().filter(|it| it.fract() == 0.0 && it.abs() <= MAX_SAFE_INTEGER);
            let integer = number.map(|it| it as i128).or_else(|| given.clone().try_into().ok());
            integer.map(Value::Int).ok_or("a safe integer or a bigint")
        }
        Encoding::Float32 | Encoding::Float64 => {
            given.as_f64().map(Value::Double).ok_or("a number")
        }
        Encoding::Utf8 | Encoding::Utf16 => given.as_string().map(Value::Text).ok_or("a string"),
        Encoding::String => {
            let bytes = given.dyn_ref().and_then(string_bytes).ok_or("a well-formed string")?;
            Ok(Value::String(bytes.into()))
        }
        Encoding::Guid => {
            let guid = given.as_string().and_then(|text| text.parse().ok());
            guid.map(Value::Guid).ok_or("a guid or null")
        }
        _ => given.dyn_ref().map(|it: &Uint8Array| Value::Blob(it.to_vec())).ok_or("a Uint8Array"),
    }
}
