use bw_runtime::Value;
use bw_runtime::dynamic::{Dynamic, Loader, MethodKind};
use bw_runtime::schema::{Call, Schema};
use bw_runtime::stream::{DecodeError, Encode, Reader, Writer};
use bw_runtime::support::{Edit, length_size};
use bw_tests::json::{Expect, same_value, vectors};
use bw_tests::vector_types::{self, Entities, RES, XML};
use serde_json::Value as Json;

pub(crate) fn type_id(user: &Json) -> u16 {
    XML.iter().position(|xml| user["type"] == *xml).unwrap() as u16
}

pub(crate) fn dynamic() -> Dynamic {
    Dynamic::new(Loader::new().root(RES).self_streaming(["Conv.streaming"]).load().unwrap())
}

/// The properties after reading one value, that value, and how many bytes were left.
pub(crate) fn read<S: Schema>(
    schema: &S,
    type_id: u16,
    bytes: &[u8],
) -> Result<(S::Properties, Value, usize), DecodeError> {
    let mut properties = schema.create(type_id).unwrap();
    let mut edit = Edit::run(Reader::new(bytes));
    schema.edit(&mut properties, 0, &mut edit)?;
    let value = schema.property(&properties, 0).unwrap().to_value();
    Ok((properties, value, edit.reader().rest().len()))
}

#[test]
fn packed_lengths() {
    for case in vectors("values.json")["lengths"].cases() {
        let length = case["length"].int();
        let bytes = case["bytes"].bytes();
        let mut written = vec![0; length_size(length)];
        Writer::new(&mut written).length(length);
        assert_eq!(written, bytes);
        assert_eq!(Reader::new(&bytes).length(), Ok(length));
    }
    assert!(vec![0u8; 0x100_0000].to_bytes().is_err());
}

#[test]
fn every_type_both_ways() {
    let dynamic = dynamic();
    for ty in vectors("values.json")["types"].cases() {
        let id = type_id(ty);
        let codec = dynamic.entity_at(id).unwrap();
        // Such a value is whatever its converter wrote, so only its bytes can be compared.
        let is_self_streamed = ty["type"].text().contains("Conv.streaming");
        for case in ty["cases"].cases() {
            let bytes = case["bytes"].bytes();
            let place = format!("{}: {:.200}", ty["type"], case.to_string());
            let (properties, value, unread) = read(&Entities, id, &bytes).unwrap();
            assert!(is_self_streamed || same_value(&value, &case["value"]), "{place}");
            assert!(unread == 0 && vector_types::encode(&properties) == bytes, "{place}");

            let call = Reader::whole(&bytes, |reader| Entities.decode_call(id, 0, reader)).unwrap();
            let from_generated = codec.methods(MethodKind::Client)[0].encode(&call.describe().1);
            assert!(from_generated.unwrap() == bytes, "{place}");

            let property = codec.property_at(0).unwrap();
            let value = property.decode(&bytes).unwrap();
            assert!(is_self_streamed || same_value(&value, &case["value"]), "{place}");
            assert!(property.encode(&value).unwrap() == bytes, "{place}");
        }
    }
}

#[test]
fn odd_input_gets_the_same_verdict() {
    let dynamic = dynamic();
    for case in vectors("values.json")["decodeOnly"].cases() {
        let id = type_id(case);
        let bytes = case["bytes"].bytes();
        let generated = read(&Entities, id, &bytes).map(|(_, value, unread)| (value, unread)).ok();
        assert_eq!(
            generated,
            read(&dynamic, id, &bytes).map(|(_, value, unread)| (value, unread)).ok()
        );
        assert_eq!(generated.is_some(), case["ok"], "{case}");
        match generated {
            // The original cuts the text at the NUL.
            Some((value, 0)) if case["about"] == "a NUL inside" => assert_eq!(value, "a\0b".into()),
            Some((value, unread)) => {
                assert!(same_value(&value, &case["value"]) && unread == case["unread"], "{case}")
            }
            None => {}
        }
    }
}
