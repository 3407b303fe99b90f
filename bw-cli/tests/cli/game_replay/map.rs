//! `--map`.

use roxmltree::{Document, Node};

use super::files::*;
use crate::support::{bw, property};

fn floats(numbers: [f32; 3]) -> Vec<u8> {
    numbers.map(f32::to_le_bytes).concat()
}

fn ship(id: u8, team: u8, from: [f32; 3], to: [f32; 3]) -> Vec<u8> {
    let id = &[id, 0, 0, 0];
    let creation =
        packet(0x05, 1.0, &[id, &[2, 0], &[0; 8], &floats(from), &[0; 12], &sized(&[1, 0, team])]);
    [creation, packet(0x0A, 1.0, &[id, &[0; 4], &floats(to), &[0; 24], &[1]])].concat()
}

#[test]
fn each_track_has_its_teams_colour_and_its_name_as_text() {
    let avatar = "<ClientMethods><onArenaStateReceived><Arg>BLOB</Arg></onArenaStateReceived></ClientMethods>";
    let vehicle = format!("<Properties>{}</Properties>", property("teamId", "INT8"));
    // Key 1 is the name, and key 2 the ship.
    let roster =
        b"\x80\x02((K\x01U\x03Ada\x86K\x02K\x0a\x86l(K\x01U\x05<b>&\x1b\x86K\x02K\x0b\x86ll.";
    let packets = [
        player(),
        call(0, &blob(roster)),
        ship(10, 1, [100.0, 0.0, 100.0], [100.0, 0.0, 110.0]),
        ship(11, 0, [1000.0, 0.0, 1000.0], [990.0, 0.0, 1000.0]),
    ];
    let folder = ships(&[("Avatar", avatar), ("Vehicle", &vehicle)], &packets);
    let draw = |to: &str| {
        bw(["replay", &folder.path("match"), "-r", &folder.path(""), "--map", &folder.path(to)])
    };
    assert_eq!(draw("map.svg").ok().lines().count(), 1);

    let svg = folder.read("map.svg");
    let document = Document::parse(&svg).unwrap();
    let tracks = document.descendants().find(|it| it.attribute("id") == Some("tracks")).unwrap();
    let tracks = tracks.children().filter(Node::is_element).map(|track| {
        let name = track.first_element_child().unwrap().text().unwrap();
        let path = track.children().find_map(|it| it.attribute("d")).unwrap();
        [name, track.attribute("stroke").unwrap(), path]
    });
    // North is up, and the recorder's team is blue.
    assert_eq!(
        Vec::from_iter(tracks),
        [
            [r"<b>&\u{1b}", "#ff8c42", "M950.0 50.0L940.0 50.0"],
            ["Ada", "#4cc3ff", "M50.0 950.0L50.0 940.0"]
        ]
    );

    draw("match").fails("must end in .svg");
}
