//! Which events are printed, and how.

use miniz_oxide::deflate::compress_to_vec_zlib;
use serde_json::json;

use super::files::*;

const AVATAR: (&str, &str) = (
    "Avatar",
    "<ClientMethods>
        <hit><Args><target>UINT8</target><damage>UINT8</damage></Args></hit>
        <roster><Arg>BLOB</Arg></roster>
    </ClientMethods>",
);
const PICKLE: &[u8] = b"\x80\x02}K\x07U\x03Adas.";

#[test]
fn blobs_are_unpacked_only_when_asked() {
    let packed = compress_to_vec_zlib(PICKLE, 6);
    let raw = packet(0x1D, 2.0, &[&[0; 9], &sized(&packed)]);
    let packets = [player(), call(1, &blob(&packed)), call(1, &blob(b"\xff")), raw];
    let plain = play(&[AVATAR], &packets, &[]);
    assert_eq!((plain.len(), &plain[1]["args"]), (3, &json!([{"hex": hex::encode(packed)}])));
    let unpacked = play(&[AVATAR], &packets, &["--unpack"]);
    assert_eq!(unpacked[1]["args"], json!([{"7": "Ada"}]));
    assert_eq!(unpacked[2]["args"], json!([{"hex": "ff"}]));
    assert_eq!(unpacked[3]["blobs"], json!([{"7": "Ada"}]));
}

#[test]
fn events_are_picked_by_type_and_member_and_arguments_are_named() {
    let packets = [player(), call(0, &[1, 2]), call(1, &blob(b"")), packet(0x99, 2.0, &[&[7]])];
    let play = |options: &[&str]| play(&[AVATAR, ("Vehicle", "")], &packets, options);
    let named = play(&["--member", "hit,roster", "--named-args"]);
    let args = Vec::from_iter(named.iter().map(|line| &line["args"]));
    assert_eq!(json!(args), json!([{"target": 1, "damage": 2}, {"arg0": {"hex": ""}}]));
    assert_eq!(play(&["--type", "Avatar"]).len(), 3);
    assert_eq!(play(&["--type", "Vehicle"]).len(), 0);
    let raw = json!({"event": "packet", "kind": 0x99, "data": {"hex": "07"}, "time": 2.0});
    assert_eq!(play(&["--raw"])[3], raw);

    let folder = ships(&[AVATAR], &packets);
    let run = replay(&folder, &["-r", &folder.path(""), "--member", "hti"]);
    assert!(run.stderr.contains("no type or member \"hti\""), "{run:?}");
}

#[test]
fn a_nested_change_gives_its_path_and_only_the_new_part() {
    let list = "<Properties><bag>
        <Type>ARRAY<of>UINT8</of></Type><Flags>BASE_AND_CLIENT</Flags>
    </bag></Properties>";
    let player = packet(0x00, 0.0, &[&[5, 0, 0, 0, 1, 0], &sized(&[3, 10, 11, 12])]);
    let change = |is_slice, body| packet(0x23, 1.0, &[&[5, 0, 0, 0, is_slice], &sized(body)]);
    // `bag[2] = 7`, and then `bag[1:3] = [8]`.
    let packets = [player, change(0, &[0b1010_0000, 7]), change(1, &[0b1001_1100, 8])];
    let lines = play(&[("Avatar", list)], &packets, &[]);
    let facts = |at: usize| json!([lines[at]["path"], lines[at]["value"], lines[at]["removed"]]);
    assert_eq!(facts(1), json!([[2], 7, null]));
    assert_eq!(facts(2), json!([[[1, 2]], [8], 2]));
}
