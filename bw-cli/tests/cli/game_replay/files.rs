//! Small replays, and definitions for them.

use bw_runtime::mercury::Blowfish;
use serde_json::{Value as Json, json};

use crate::support::{Folder, Run, bw, json_lines, property};

pub(super) const WARSHIPS_KEY: u128 = 0x29B7C909_383F8488_FA98EC4E_131979FB;
pub(super) const TANKS_KEY: u128 = 0xDE72BEA0_DE04BEB1_DEFEBEEF_DEADBEEF;

pub(super) fn sized(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_le_bytes(), bytes].concat()
}

pub(super) fn packet(kind: u32, time: f32, parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [&(body.len() as u32).to_le_bytes()[..], &kind.to_le_bytes(), &time.to_le_bytes(), &body]
        .concat()
}

/// The packets are stored in zlib's form and not compressed, so that any part of them can be read.
pub(super) fn container(key: u128, metadata: &Json, packets: &[u8]) -> Vec<u8> {
    let mut packed = miniz_oxide::deflate::compress_to_vec_zlib(packets, 0);
    packed[1] = 0xDA;
    packed.resize(packed.len().next_multiple_of(8), 0);
    Blowfish::new(&key.to_be_bytes()).unwrap().encrypt(&mut packed, &mut 0);
    let mut file = vec![0x12, 0x32, 0x34, 0x11, 1, 0, 0, 0];
    file.extend(sized(metadata.to_string().as_bytes()));
    file.extend((packets.len() as u32).to_le_bytes());
    file.extend(sized(&packed));
    file
}

/// The player gets a cell, is greeted, moves, and the match has results.
pub(super) fn warships() -> Vec<u8> {
    let id = &5_i32.to_le_bytes();
    let position = [1.0_f32, 2.0, 3.0].map(f32::to_le_bytes).concat();
    let packets = [
        packet(0x00, 0.0, &[id, &[1, 0], &sized(&[0])]),
        packet(0x01, 0.0, &[id, &[1, 0, 0, 0], &[0; 28], &sized(&[100, 0])]),
        packet(0x99, 0.25, &[b"camera"]),
        packet(0x08, 0.5, &[id, &[0; 4], &sized(&[7])]),
        packet(0x2C, 1.5, &[id, &[0; 4], &position, &[0; 12]]),
        packet(0x22, 2.0, &[&sized(br#"{"won":true}"#)]),
    ];
    let metadata = json!({"clientVersionFromExe": "15,4,0,1", "vehicles": []});
    container(WARSHIPS_KEY, &metadata, &packets.concat())
}

pub(super) fn definitions(argument: &str) -> String {
    let greet = format!("<greet><Arg>{argument}</Arg></greet>");
    format!(
        "<root><Properties>{}</Properties><ClientMethods>{greet}</ClientMethods></root>",
        property("hp", "UINT8")
    )
}

/// A folder with the file `match`, and with `versions` of which 15_4_0 and 0.9.13 fit.
pub(super) fn folder_with(file: &[u8]) -> Folder {
    let folder = Folder::with(&[]);
    folder.write("match", file);
    let list = "<root><ClientServerEntities><Avatar/></ClientServerEntities></root>";
    for (version, argument) in [("15_4_0", "UINT8"), ("15_4_0_2", "UINT16"), ("0.9.13", "UINT8")] {
        folder.write(&format!("versions/{version}/scripts/entities.xml"), list);
        folder.write(
            &format!("versions/{version}/scripts/entity_defs/Avatar.def"),
            definitions(argument),
        );
    }
    folder
}

pub(super) fn replay(folder: &Folder, options: &[&str]) -> Run {
    bw(["replay", &folder.path("match"), "--json", "--moves"].iter().chain(options))
}

pub(super) fn events(output: &str) -> Vec<Json> {
    json_lines(output).into_iter().map(|line| line["event"].clone()).collect()
}

/// Plays a match of Warships with one set of definitions, and returns all but the header.
pub(super) fn play(types: &[(&str, &str)], packets: &[Vec<u8>], options: &[&str]) -> Vec<Json> {
    let folder = ships(types, packets);
    let output = replay(&folder, &[&["-r", &folder.path("")], options].concat()).ok();
    json_lines(&output).split_off(1)
}

/// A resource folder, with `match` in it.
pub(super) fn ships(types: &[(&str, &str)], packets: &[Vec<u8>]) -> Folder {
    let folder = Folder::res(types);
    let vehicles = json!([{"name": "Ada"}, {"name": "<b>&\u{1b}"}]);
    let metadata =
        json!({"clientVersionFromExe": "15,4,0,1", "playerName": "Ada", "vehicles": vehicles});
    folder.write("match", container(WARSHIPS_KEY, &metadata, &packets.concat()));
    folder
}

/// The creation of entity 5, of the first type, as the player.
pub(super) fn player() -> Vec<u8> {
    packet(0x00, 0.0, &[&[5, 0, 0, 0, 1, 0], &sized(&[])])
}

/// A call of the player's method with this index.
pub(super) fn call(index: u8, args: &[u8]) -> Vec<u8> {
    packet(0x08, 1.0, &[&[5, 0, 0, 0], &[index, 0, 0, 0], &sized(args)])
}

pub(super) fn blob(bytes: &[u8]) -> Vec<u8> {
    [&[bytes.len() as u8], bytes].concat()
}
