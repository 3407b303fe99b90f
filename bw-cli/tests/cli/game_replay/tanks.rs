//! Static components, and the packages of an installed game.

use std::io::{Cursor, Write};

use serde_json::json;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::files::*;
use crate::support::{Folder, bw, json_lines, property};

fn package(files: &[(&str, &str)]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    for (name, content) in files {
        writer.start_file(name, stored).unwrap();
        writer.write_all(content.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// Version 1.18.1.0. `Avatar` has a member of its own, one from a component and one from an extension.
fn installed() -> Folder {
    let part = |property: String, method: &str| {
        format!(
            "<root><ofEntity><Avatar/></ofEntity><Properties>{property}</Properties>
             <ClientMethods><ping>{method}</ping></ClientMethods></root>"
        )
    };
    let list = |name| format!("<StaticComponents><{name}/></StaticComponents>");
    let folder = Folder::with(&[(
        "version.xml",
        "<version.xml><version> v.1.18.1.0 #1 </version></version.xml>",
    )]);
    let scripts = package(&[
        (
            "scripts/entities.xml",
            "<root><ClientServerEntities><Avatar/></ClientServerEntities></root>",
        ),
        ("scripts/entity_defs/Avatar.def", &part(property("own", "UINT32"), "<Arg>UINT32</Arg>")),
        ("scripts/components.xml", &format!("<root>{}</root>", list("Switch"))),
        (
            "scripts/component_defs/Switch.def",
            &part(property("ready", "UINT16"), "<Arg>UINT8</Arg>"),
        ),
    ]);
    let extension = package(&[
        (
            "comp7/extension.xml",
            &format!("<root><Components>{}</Components></root>", list("Ranks")),
        ),
        ("comp7/scripts/component_defs/Ranks.def", &part(property("rank", "UINT8"), "")),
    ]);
    folder.write("res/packages/scripts.pkg", scripts);
    folder.write("res/packages/comp7.pkg", extension);
    folder
}

fn tanks(version: &str) -> Vec<u8> {
    let id = &[5, 0, 0, 0];
    let packets = [
        packet(0x00, 0.0, &[id, &[1, 0], &[0; 4], &sized(&[2])]),
        packet(0x01, 0.0, &[id, &[1, 0, 0, 0], &[0; 30], &sized(&[7, 0, 0, 0, 2, 8, 0, 9])]),
        packet(0x07, 1.0, &[id, &[2, 0, 0, 0], &sized(&[3])]),
        call(0, &[1, 0, 0, 0]),
        call(1, &[1]),
        call(2, &[]),
    ];
    container(TANKS_KEY, &json!({"clientVersionFromXml": version}), &packets.concat())
}

#[test]
fn members_of_components_follow_the_entitys_own_whatever_their_size() {
    let folder = installed();
    folder.write("match", tanks("World of Tanks v.1.18.1.0 #1"));
    for options in [["--versions", &folder.path("")], ["-r", &folder.path("res")]] {
        let lines = json_lines(&replay(&folder, &options).ok());
        assert_eq!(lines[2]["properties"], json!({"own": 7, "Switch.ready": 8, "Ranks.rank": 9}));
        let names = Vec::from_iter(lines[3..].iter().map(|line| &line["name"]));
        assert_eq!(names, ["Ranks.rank", "ping", "Switch.ping", "Ranks.ping"]);
    }
    let described = bw(["defs", "describe", "--dialect", "tanks", "-r", &folder.path("")]).ok();
    assert!(described.contains("Avatar"), "{described}");
}

#[test]
fn an_installed_game_serves_only_its_own_version() {
    let folder = installed();
    folder.write("match", tanks("World of Tanks v.1.18.1.1 #2"));
    replay(&folder, &["--versions", &folder.path("")]).fails("no definitions of tanks 1.18.1.1");
    folder.write("res/packages/comp7.pkg", "no zip");
    replay(&folder, &["-r", &folder.path("")]).fails("comp7.pkg");
}
