//! Holds the model against a description that the original engine printed.

use std::collections::BTreeSet;

use bw_defs::{
    Arg, Definitions, Encoding, Entity, MessageRange, Method, Property, Reach, Scalar, StreamSize,
    Type, Value,
};
use serde_json::{Value as Json, json};

/// Compares every key of `expected`. Returns the properties whose default only Python knows.
pub(crate) fn assert_agrees(name: &str, ours: &Definitions, expected: &Json) -> Vec<String> {
    let range = |range: MessageRange| json!([range.first, range.last]);
    let mut expected = expected.clone();
    let mut unknown = Vec::new();
    let described = expected["entityTypes"].as_array_mut().unwrap();
    assert_eq!(ours.entities.len(), described.len(), "{name}: number of types");
    for (entity, described) in ours.entities.iter().zip(described) {
        let described = described["allProperties"].as_array_mut().unwrap();
        for (property, described) in entity.properties.iter().zip(described) {
            let place = format!("{name}: {}.{}", entity.name, property.name);
            if !default_agrees(&place, property, described) {
                unknown.push(place);
            }
            described["is"].as_array_mut().unwrap().sort_by_key(Json::to_string);
        }
    }
    let ours = json!({
        "about": expected["about"],
        "constants": {
            "digest": ours.digest.to_string(),
            "maxClientServerPropertyCount": ours.constants.max_client_properties,
            "maxExposedClientMethodCount": ours.constants.max_client_methods,
            "maxExposedBaseMethodCount": ours.constants.max_base_methods,
            "maxExposedCellMethodCount": ours.constants.max_cell_methods,
        },
        "messageIdRanges": {
            "baseMethod": range(MessageRange::BASE_METHODS),
            "cellMethod": range(MessageRange::CELL_METHODS),
            "clientMethod": range(MessageRange::CLIENT_METHODS),
            "clientProperty": range(MessageRange::CLIENT_PROPERTIES),
        },
        "entityTypes": Vec::from_iter(ours.entities.iter().map(entity)),
    });
    assert_same(name, &ours, &expected);
    unknown
}

/// Names the first place that differs. Floats in a description are `f32`.
fn assert_same(path: &str, ours: &Json, expected: &Json) {
    match (ours, expected) {
        (Json::Object(ours), Json::Object(expected)) => {
            assert_eq!(
                BTreeSet::from_iter(ours.keys()),
                BTreeSet::from_iter(expected.keys()),
                "{path}"
            );
            for (key, expected) in expected {
                assert_same(&format!("{path}.{key}"), &ours[key], expected);
            }
        }
        (Json::Array(ours), Json::Array(expected)) if ours.len() == expected.len() => {
            for (index, (ours, expected)) in ours.iter().zip(expected).enumerate() {
                assert_same(&format!("{path}[{index}]"), ours, expected);
            }
        }
        _ if ours.is_f64() && expected.is_f64() => {
            assert_eq!(single(ours), single(expected), "{path}")
        }
        _ => assert_eq!(ours, expected, "{path}"),
    }
}

fn single(number: &Json) -> f32 {
    number.as_f64().unwrap() as f32
}

fn or_minus_one(number: Option<impl Into<usize>>) -> Json {
    number.map_or(json!(-1), |number| json!(number.into()))
}

fn entity(entity: &Entity) -> Json {
    let squared = |reach| match reach {
        Reach::Never => -1.0,
        Reach::Within(distance) => distance * distance,
        Reach::Always => f32::MAX,
    };
    let sent_from = |base: bool| -> Vec<_> {
        let sent = entity.client_properties().filter(|property| property.flags.is_base() == base);
        sent.map(|property| property.index).collect()
    };
    let levels = entity.lod_levels.iter().map(|it| json!([it.label, it.distance, it.hysteresis]));
    json!({
        "name": entity.name,
        "index": entity.index,
        "clientIndex": entity.type_id.unwrap_or(u16::MAX),
        "canBeOnClient": entity.can_be_on_client(),
        "canBeOnBase": entity.can_be_on_base,
        "canBeOnCell": entity.can_be_on_cell,
        "isService": entity.is_service,
        "isPersistent": entity.persistent,
        "md5": entity.digest().to_string(),
        "volatile": {
            "position": squared(entity.volatile.position),
            "yaw": squared(entity.volatile.yaw),
            "pitch": squared(entity.volatile.pitch),
            "roll": squared(entity.volatile.roll),
        },
        "lodLevels": Vec::from_iter(levels),
        "allProperties": Vec::from_iter(entity.properties.iter().map(property)),
        "clientProperties": ([sent_from(true), sent_from(false)].concat()),
        "baseToClientProperties": sent_from(true),
        "cellToClientProperties": sent_from(false),
        "clientServerSlots": entity.client_slots,
        "clientMethods": Vec::from_iter(entity.client_methods.iter().map(method)),
        "baseMethods": Vec::from_iter(entity.base_methods.iter().map(method)),
        "cellMethods": Vec::from_iter(entity.cell_methods.iter().map(method)),
    })
}

fn property(property: &Property) -> Json {
    let flags = property.flags;
    let facts = [
        ("baseData", flags.is_base()),
        ("cellData", flags.is_cell()),
        ("clientServerData", flags.is_client()),
        ("const", property.ty.is_const()),
        ("ghostedData", flags.is_ghosted()),
        ("identifier", property.identifier),
        ("indexed", property.indexed),
        ("otherClientData", flags.is_other_client()),
        ("ownClientData", flags.is_own_client()),
        ("persistent", property.persistent),
        ("unique", property.unique),
    ];
    let mut described = json!({
        "name": property.name,
        "index": property.index,
        "clientServerFullIndex": or_minus_one(property.client_index),
        "flags": flags.name(),
        "streamSize": property.stream_size.signed(),
        "type": property.ty.to_string(),
        "is": Vec::from_iter(facts.iter().filter(|fact| fact.1).map(|fact| fact.0)),
        "messageId": or_minus_one(property.message_id),
        "detailLevel": or_minus_one(property.detail_level),
    });
    if let Some(component) = &property.component {
        described["component"] = json!(component);
    }
    described
}

fn method(method: &Method) -> Json {
    let pairs = |args: &[Arg]| -> Json {
        args.iter()
            .map(|arg| json!([arg.name.as_deref().unwrap_or(""), arg.ty.to_string()]))
            .collect()
    };
    let mut described = json!({
        "name": method.name,
        "internalIndex": method.index,
        "exposedIndex": or_minus_one(method.exposed_index),
        "isExposed": method.is_exposed(),
        "streamSize": method.stream_size.signed(),
        "args": pairs(&method.args),
        "flags": method.flag_bits(),
        "argsSize": method.args_size.map_or(StreamSize::Variable(1), StreamSize::Fixed).signed(),
        "messageId": or_minus_one(method.message_id),
        "subMessageId": or_minus_one(method.sub_id),
    });
    if let Some(values) = &method.return_values {
        described["returnValues"] = pairs(values);
    }
    if !method.components.is_empty() {
        described["components"] = json!(method.components);
    }
    described
}

/// Takes the two default keys out of `described` and checks them, unless ours needs Python.
fn default_agrees(place: &str, property: &Property, described: &mut Json) -> bool {
    let described = described.as_object_mut().unwrap();
    let expected = described.remove("default").zip(described.remove("defaultBytes"));
    let mut bytes = Vec::new();
    let Some(notation) = encode(&property.ty, &property.default, &mut bytes) else { return false };
    match expected {
        Some((value, expected_bytes)) => {
            assert_same(place, &notation, &value);
            assert_eq!(hex::encode(bytes), expected_bytes, "{place}");
        }
        None => assert!(property.ty.to_string().contains("MAILBOX"), "{place} has no default"),
    }
    true
}

/// Appends the wire form of `value`, and gives its JSON notation.
fn encode(ty: &Type, value: &Value, out: &mut Vec<u8>) -> Option<Json> {
    let short_length = |len: usize| u8::try_from(len).ok().filter(|&len| len < 255).unwrap();
    Some(match (ty, value) {
        (_, Value::NeedsPython) => return None,
        (_, Value::Int(number)) => {
            out.extend(&number.to_le_bytes()[..ty.size().unwrap()]);
            json!(number)
        }
        (_, Value::UInt(number)) => {
            out.extend(&number.to_le_bytes()[..ty.size().unwrap()]);
            json!(number)
        }
        (_, Value::Float(number)) if ty.encoding() == Some(Encoding::Float64) => {
            out.extend(number.to_le_bytes());
            json!(number)
        }
        (_, Value::Float(number)) => {
            out.extend((*number as f32).to_le_bytes());
            json!(number)
        }
        (_, Value::Bytes(bytes)) => {
            out.push(short_length(bytes.len()));
            out.extend(bytes.iter());
            match str::from_utf8(bytes) {
                Ok(text) if ty.encoding() != Some(Encoding::Blob) => json!(text),
                _ => json!({ "hex": hex::encode(bytes) }),
            }
        }
        (Type::Sequence(sequence), Value::List(list)) => {
            if sequence.len.is_none() {
                out.push(short_length(list.len()));
            }
            list.iter().map(|item| encode(&sequence.element, item, out)).collect::<Option<_>>()?
        }
        (_, Value::List(list)) => {
            let float = Type::Scalar(Scalar::named("FLOAT32").unwrap());
            list.iter().map(|item| encode(&float, item, out)).collect::<Option<_>>()?
        }
        (Type::Dict(dict), Value::Dict(values)) => {
            if dict.allow_none {
                out.push(1);
            }
            let fields = dict.fields.iter().zip(values.iter());
            fields
                .map(|(field, value)| Some((field.name.clone(), encode(&field.ty, value, out)?)))
                .collect::<Option<_>>()?
        }
        (_, Value::None) if ty.encoding() == Some(Encoding::Pickle) => {
            out.extend(b"\x04\x80\x02N.");
            json!({ "python": "None" })
        }
        (_, Value::None) => {
            out.extend(vec![0; ty.min_size()]);
            Json::Null
        }
        (_, Value::Dict(_)) => panic!("{ty} has the default {value:?}"),
    })
}
