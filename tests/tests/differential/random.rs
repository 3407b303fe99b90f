//! Seeded values, changes and damage.

use bw_runtime::Value;
use bw_runtime::dynamic::defs::{Encoding, SequenceKind, Type};
use bw_runtime::dynamic::{Codec, Dialect};
use bw_runtime::stream::{Encode, Guid, Step};
use bw_runtime::support::PathWriter;
use fastrand::Rng;

/// A valid value. Numbers are finite, so that values can be compared.
pub(crate) fn value(ty: &Type, rng: &mut Rng) -> Value {
    // Now and then, either side of where a packed length grows.
    let length = if rng.u8(..40) == 0 { rng.usize(253..258) } else { rng.usize(..4) };
    match ty {
        Type::Scalar(it) => scalar(it.encoding, length, rng),
        Type::User(_) => Value::Blob(bytes(rng, length)),
        Type::Sequence(sequence) => {
            let is_small = sequence.element.size().is_some_and(|size| size <= 8);
            let length = sequence.len.unwrap_or(if is_small { length } else { length % 4 });
            Value::List((0..length).map(|_| value(&sequence.element, rng)).collect())
        }
        Type::Dict(dict) if dict.allow_none && rng.u8(..4) == 0 => Value::None,
        Type::Dict(dict) if dict.self_streamed => Value::Blob(bytes(rng, length)),
        Type::Dict(dict) => Value::Dict(
            dict.fields.iter().map(|it| (it.name.clone().into(), value(&it.ty, rng))).collect(),
        ),
    }
}

/// A valid value of a scalar type, of about this length if it has one.
fn scalar(encoding: Encoding, length: usize, rng: &mut Rng) -> Value {
    let float = |rng: &mut Rng| Value::Float((rng.f32() - 0.5) * 1e6);
    match encoding {
        Encoding::Int(size) => (rng.i64(..) >> (64 - 8 * size)).into(),
        Encoding::UInt(size) => (rng.u64(..) >> (64 - 8 * size)).into(),
        Encoding::Float32 => float(rng),
        Encoding::Float64 => (rng.f64() - 0.5).into(),
        Encoding::Vector(count) => Value::List((0..count).map(|_| float(rng)).collect()),
        Encoding::String => Value::String(bytes(rng, length).into()),
        Encoding::Utf8 | Encoding::Utf16 => Value::Text(
            (0..length).map(|_| rng.choice(['a', '\0', 'é', '体', '🐺']).unwrap()).collect(),
        ),
        Encoding::Blob => Value::Blob(bytes(rng, length)),
        Encoding::Pickle => Value::Blob(bytes(rng, length + 1)),
        Encoding::Mailbox => Value::Blob(bytes(rng, 12)),
        Encoding::Guid if rng.bool() => Value::None,
        Encoding::Guid => Value::Guid(Guid([0; 4].map(|_| rng.u32(1..)))),
    }
}

fn bytes(rng: &mut Rng, length: usize) -> Vec<u8> {
    (0..length).map(|_| rng.u8(..)).collect()
}

/// A nested change, and what a schema should report of it.
#[derive(Debug)]
pub(crate) struct NestedChange {
    pub(crate) body: Vec<u8>,
    pub(crate) is_slice: bool,
    pub(crate) path: Vec<Step>,
    pub(crate) old: Value,
}

/// Changes a part of `target`, to which `path` has led. `None` if it has no parts.
pub(crate) fn change(
    ty: &Type,
    dialect: Dialect,
    target: &mut Value,
    path: PathWriter,
    rng: &mut Rng,
) -> Option<NestedChange> {
    let encode = |ty: &Type, value: &Value| Codec::new(ty, dialect).encode(value).unwrap();
    let child = match (ty, target) {
        (Type::Dict(dict), Value::Dict(fields)) => {
            let count = fields.len();
            let at = rng.usize(..count);
            let (name, value) = &mut fields[at];
            Child { ty: &dict.fields[at].ty, value, step: Step::Field(name.clone()), at, count }
        }
        (Type::Sequence(it), _) if it.kind == SequenceKind::Tuple => return None,
        (Type::Sequence(it), Value::List(list)) if !list.is_empty() && rng.bool() => {
            let count = list.len();
            let at = rng.usize(..count);
            Child { ty: &it.element, value: &mut list[at], step: Step::Index(at), at, count }
        }
        (Type::Sequence(it), Value::List(list)) => {
            let start = rng.usize(..=list.len());
            let range = start..rng.usize(start..=list.len());
            let count = if it.len.is_some() { range.len() } else { rng.usize(..3) };
            let new = Vec::from_iter((0..count).map(|_| value(&it.element, rng)));
            let mut body = path.slice(range.clone(), list.len()).to_bytes().unwrap();
            body.extend(new.iter().flat_map(|element| encode(&it.element, element)));
            let old = Value::List(list.splice(range, new).collect());
            let path = vec![Step::Slice(start..start + count)];
            return Some(NestedChange { body, is_slice: true, path, old });
        }
        _ => return None,
    };
    let inside = path.clone().enter(child.at, child.count);
    if rng.bool()
        && let Some(mut deeper) = change(child.ty, dialect, child.value, inside, rng)
    {
        deeper.path.insert(0, child.step);
        return Some(deeper);
    }
    let new = value(child.ty, rng);
    let mut body = path.replace(child.at, child.count).to_bytes().unwrap();
    body.extend(encode(child.ty, &new));
    let old = std::mem::replace(child.value, new);
    Some(NestedChange { body, is_slice: false, path: vec![child.step], old })
}

/// The field or element that a change goes to: number `at` of `count`.
struct Child<'a> {
    ty: &'a Type,
    value: &'a mut Value,
    step: Step,
    at: usize,
    count: usize,
}

/// The bytes cut short, with one more, or with one changed.
pub(crate) fn damage(bytes: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    let at = rng.usize(..=bytes.len());
    match (rng.u8(..5), bytes.get_mut(at)) {
        (0, Some(_)) => bytes.truncate(at),
        (1, Some(byte)) => *byte = 0xFF,
        (2, Some(byte)) => *byte = 0,
        (3, Some(byte)) => *byte ^= 1 << rng.u8(..8),
        _ => bytes.insert(at, rng.u8(..)),
    }
    bytes
}

/// A change that goes on from `path` with no regard to the type that is there.
pub(crate) fn stray_change(path: PathWriter, rng: &mut Rng) -> Vec<u8> {
    (path.replace(rng.usize(..2), 2), rng.u8(..)).to_bytes().unwrap()
}
