//! Fills `fuzz/corpus` from the fixtures, in the forms that the targets in `fuzz/` read.

use std::path::Path;

use bw_runtime::Transport;
use bw_runtime::World;
use bw_runtime::mercury::{Length, Messages, REPLY};
use bw_runtime::protocol::Update;
use bw_runtime::schema::Schema;
use bw_runtime::stream::{DecodeError, Reader};
use bw_runtime::support::{PassiveChannel, Resolver, read_zip};
use bw_tests::arena::Entities;
use bw_tests::json::Expect;
use bw_tests::recording::Recording;
use roxmltree::{Document, Node};

const MAX_SEED: usize = 16_384;

fn main() {
    for recording in Recording::all() {
        seed_from(&recording);
    }
    let replay =
        std::fs::read(bw_tests::fixture("reference/sessions/replay/arena.replay")).unwrap();
    save("replay", "file", &replay);
    save("replay", "ticks", &[&[1], &join(ticks(&replay).unwrap())[..]].concat());
    for folder in bw_tests::list_reference("vectors/defs") {
        let files = folder.join("res/scripts/entity_defs").read_dir().into_iter().flatten();
        for (file, number) in files.zip(0..) {
            let text = std::fs::read_to_string(file.unwrap().path()).unwrap_or_default();
            if let Ok(document) = Document::parse(&text) {
                let name = format!("{}-{number}", folder.file_name().unwrap().display());
                save("packed_xml", &name, &pack(&document));
            }
        }
    }
}

fn seed_from(recording: &Recording) {
    let name = recording.name();
    for (way, choice) in [("s2c", 0), ("c2s", 2)] {
        let datagrams = recording.datagrams.iter().filter(|it| it["direction"] == way);
        let plain = datagrams.map(|it| it.get("plain").unwrap_or(&it["hex"]).bytes());
        let name = format!("{name}-{way}");
        let seed = join(plain);
        match recording.session["transport"].as_str() {
            Some("tcp") => save("bundle", &name, &[&[choice], &seed[..]].concat()),
            Some("websocket") => save("bundle", &name, &[&[choice + 1], &seed[..]].concat()),
            _ => save("packet", &name, &seed),
        }
    }
    if recording.has_login() && recording.transport() == Transport::Udp {
        let bundles = bundles(recording);
        save("bundle", name, &[&[7], &join(bundles.clone())[..]].concat());
        save("messages", name, &join(bundles.clone()));
        save("session", name, &join(bundles.clone()));
        if name.starts_with("types") {
            save("values", name, &join(values(bundles)));
        }
    }
}

/// The BaseApp's bundles, but for replies and those that hold only a tick.
fn bundles(recording: &Recording) -> Vec<Vec<u8>> {
    let mut channel = PassiveChannel::new(None, usize::MAX);
    let mut bundles = Vec::new();
    let datagrams = recording.datagrams.iter().filter(|it| it["direction"] == "s2c");
    for plain in datagrams.filter_map(|it| it.get("plain")) {
        let keep = |mut messages: Messages<'_>| {
            let rest = Length::Fixed(messages.remaining() as u32 - 1);
            if let Ok(Some(all)) = messages.next(|_| Some(rest))
                && all.id != REPLY
                && all.body.len() > 1
            {
                bundles.push([&[all.id], all.body].concat());
            }
        };
        channel.receive(&mut plain.bytes(), keep).unwrap();
    }
    bundles
}

fn values(bundles: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
    let mut world = World::new(Entities);
    let mut pieces = Vec::new();
    let mut resolver = Resolver::new(&Entities.info().constants);
    for mut bundle in bundles {
        let mut messages = Messages::new(&mut bundle);
        while let Some(message) = resolver.next(&mut messages, &world).unwrap() {
            let Some(update) = resolver.resolve(message).unwrap() else { continue };
            match update {
                Update::Property { index, value, .. } => {
                    pieces.push([&[0, index as u8], value].concat())
                }
                Update::Method { index, args, .. } => {
                    pieces.push([&[1, index as u8], args].concat())
                }
                Update::Nested { is_slice, change, .. } => {
                    pieces.push([&[2 + u8::from(is_slice)], change].concat());
                }
                _ => {}
            }
            world.apply(update, &mut ()).unwrap();
        }
    }
    pieces
}

/// The records of each tick of a replay.
fn ticks(file: &[u8]) -> Result<Vec<Vec<u8>>, DecodeError> {
    fn sized<'a>(reader: &mut Reader<'a>) -> Result<&'a [u8], DecodeError> {
        let size = reader.read::<u32>()?;
        reader.take(size as usize)
    }
    let mut file = Reader::new(&file[33..]);
    let mut blocks = Vec::new();
    let mut ticks = Vec::new();
    let signature = file.read::<u16>()?.into();
    file.take(signature + 4)?;
    while !file.is_empty() {
        blocks.push(sized(&mut file)?);
        file.take(signature)?;
    }
    // The first block is the metadata.
    for chunk in &blocks[1..] {
        let mut chunk = Reader::new(chunk);
        while chunk.read::<u32>().is_ok() {
            ticks.push(read_zip(&mut Reader::new(sized(&mut chunk)?))?.into());
        }
    }
    Ok(ticks)
}

/// A packed file after its magic number.
fn pack(document: &Document<'_>) -> Vec<u8> {
    let elements = document.descendants().filter(Node::is_element);
    let mut names: Vec<_> = elements.map(|node| node.tag_name().name()).collect();
    names.sort_unstable();
    names.dedup();
    [b"\0", names.join("\0").as_bytes(), b"\0\0", &pack_element(document.root_element(), &names)]
        .concat()
}

fn pack_element(element: Node<'_, '_>, names: &[&str]) -> Vec<u8> {
    let children: Vec<_> = element.children().filter(Node::is_element).collect();
    let mut data = element.text().unwrap_or_default().trim().as_bytes().to_vec();
    let mut head = (children.len() as u16).to_le_bytes().to_vec();
    head.extend((1 << 28 | data.len() as u32).to_le_bytes());
    for child in children {
        data.extend(pack_element(child, names));
        head.extend((names.binary_search(&child.tag_name().name()).unwrap() as u16).to_le_bytes());
        head.extend((data.len() as u32).to_le_bytes());
    }
    [head, data].concat()
}

fn join(pieces: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
    let framed = |piece: Vec<u8>| [&(piece.len() as u16).to_le_bytes()[..], &piece].concat();
    pieces.into_iter().flat_map(framed).collect()
}

fn save(target: &str, name: &str, seed: &[u8]) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fuzz/corpus").join(target);
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join(name), &seed[..seed.len().min(MAX_SEED)]).unwrap();
}
