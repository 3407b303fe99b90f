use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use serde_json::{Value as Json, json};

use super::Data;

fn unpacked(bytes: &[u8]) -> Option<Json> {
    Some(serde_json::from_str(&serde_json::to_string(&Data::unpack(bytes)?).unwrap()).unwrap())
}

fn zlib(plain: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::best());
    encoder.write_all(plain).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_protocol_gives_the_value_that_python_pickled() {
    let expected =
        r#"{"a":[null,true,-2,300,70000,18446744073709551616,1.5,"é\n"],"[1,2]":[1],"7":[1]}"#;
    // From CPython's `pickle.dumps`, with protocols 0, 1, 2 and 4. The last two lists are one object.
    for pickle in [
        "286470300a56610a70310a286c70320a4e614930310a61492d320a61493330300a614937303030300a614c\
         31383434363734343037333730393535313631364c0a6146312e350a6156e95c75303030610a70330a6173\
         2849310a49320a7470340a286c70350a49310a617349370a67350a732e",
        "7d71002858010000006171015d7102284e4930310a4afeffffff4d2c014a701101004c3138343436373434\
         3037333730393535313631364c0a473ff80000000000005803000000c3a90a710365284b014b027471045d\
         71054b01614b076805752e",
        "80027d71002858010000006171015d7102284e884afeffffff4d2c014a701101008a090000000000000000\
         01473ff80000000000005803000000c3a90a7103654b014b028671045d71054b01614b076805752e",
        "80049545000000000000007d94288c0161945d94284e884afeffffff4d2c014a701101008a090000000000\
         00000001473ff80000000000008c03c3a90a94654b014b0286945d944b01614b076805752e",
    ] {
        let bytes = hex::decode(pickle).unwrap();
        assert_eq!(serde_json::to_string(&Data::unpack(&bytes)).unwrap(), expected);
        for length in 0..bytes.len() {
            assert_eq!(Data::unpack(&bytes[..length]), None);
        }
    }
}

#[test]
fn a_string_of_python_2_is_text_or_bytes() {
    let expected = json!(["é", {"hex": "ff"}, "it's \\'"]);
    assert_eq!(
        unpacked(b"\x80\x02U\x02\xc3\xa9U\x01\xffU\x07it's \\'\x87."),
        Some(expected.clone())
    );
    let quoted = [r"(S'\xc3\xa9'", r"S'\xff'", r"S'it\'s \\\''", "t."].join("\n");
    assert_eq!(unpacked(quoted.as_bytes()), Some(expected));
}

#[test]
fn a_global_is_its_name_and_what_it_would_have_been_given() {
    let call = json!({"global": "os.system", "args": ["exit"]});
    assert_eq!(unpacked(b"cos\nsystem\n(S'exit'\ntR."), Some(call));
    let object = json!({"global": "Game.Ship", "args": [], "state": {"hp": 9}});
    assert_eq!(unpacked(b"\x80\x02(cGame\nShip\no}U\x02hpK\x09sb."), Some(object));
    let ordered = json!({"global": "collections.OrderedDict", "args": [], "items": {"a": 1}});
    assert_eq!(
        unpacked(
            b"\x80\x02ccollections\x0aOrderedDict\x0aq\x00)Rq\x01X\x01\x00\x00\x00aq\x02K\x01s."
        ),
        Some(ordered)
    );
}

#[test]
fn layers_are_unpacked_within_each_other() {
    let list = b"\x80\x02]K\x07a.";
    let packed = zlib(list);
    let inner = [&b"\x80\x02U"[..], &[packed.len() as u8], &packed, b"."].concat();
    let base64 = data_encoding::BASE64.encode(list).into_bytes();
    let message_pack = zlib(b"\x91\x07");
    let marked = [[&b"_z"[..], &packed].concat(), [&b"_n"[..], list].concat()];
    for blob in [packed, inner, base64, message_pack].iter().chain(&marked) {
        assert_eq!(unpacked(blob), Some(json!([7])), "{blob:?}");
    }
    let map = b"\x82\xa4name\xc4\x03Ada\x05\x93\xc3\xff\xd4\x01\x80";
    let extension = json!({"global": "msgpack.ExtType", "args": [1, {"hex": "80"}]});
    assert_eq!(unpacked(map), Some(json!({"name": "Ada", "5": [true, -1, extension]})));
}

#[test]
fn other_bytes_are_left_alone() {
    let trailing = [zlib(b"x"), vec![0]].concat();
    let cut = &zlib(b"some text")[..12];
    let floats = [0.6_f32, 1.0, 2.0, 3.0].map(f32::to_le_bytes).concat();
    assert_eq!(Data::unpack(&[&b"\x91\xb0"[..], &floats].concat()), None);
    let texts = [&b""[..], b"N.", b"Victory\n.", b"come on\nall of you\n.", b"gAme over"];
    for bytes in texts.into_iter().chain([&b"\x91\x07"[..], b"\x80\x02N..", &trailing, cut]) {
        assert_eq!(Data::unpack(bytes), None, "{bytes:?}");
    }
}

#[test]
fn depth_and_size_are_bounded() {
    let nested = |depth| [&b"\x80\x02N"[..], &vec![0x85; depth], b"."].concat();
    assert!(Data::unpack(&nested(64)).is_some());
    let doubling = [&b"\x80\x02N"[..], &b"2\x86".repeat(60), b"."].concat();
    let cycle = b"\x80\x02]q\x00h\x00a.".to_vec();
    let deep_array = [vec![0x91; 100_000], vec![0]].concat();
    let bomb = zlib(&zlib(&vec![0; 33 << 20]));
    for blob in [nested(65), nested(100_000), doubling, cycle, deep_array, bomb] {
        assert_eq!(Data::unpack(&blob), None);
    }
}

#[test]
fn a_dict_with_dicts_in_its_keys_is_a_list_of_pairs() {
    assert_eq!(unpacked(b"\x80\x02}}K\x01s."), Some(json!([[{}, 1]])));
}

#[test]
fn blobs_are_found_among_the_other_bytes_of_a_packet() {
    let sized = |blob: Vec<u8>| [(blob.len() as u32).to_le_bytes().to_vec(), blob].concat();
    let body = [b"x\x01\0\0\0x".to_vec(), sized(zlib(b"\x91\x07")), sized(zlib(b"\x90"))].concat();
    assert_eq!(json!(Data::within_packet(&body)), json!([[7], []]));
}
