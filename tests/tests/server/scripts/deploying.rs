//! Extensions that come as zips.

use std::io::{Cursor, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::{Rig, SECOND};

const MANIFEST: &str = r#"<Extension><ServerPlugin handle="a" script="a.lua"/></Extension>"#;

/// A zip of an extension that answers `word`, with `prefix` before its paths, and whatever `more` adds.
fn zip(prefix: &str, word: &str, more: impl FnOnce(&mut ZipWriter<Cursor<Vec<u8>>>)) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::default());
    add(&mut zip, &format!("{prefix}Extension.xml"), MANIFEST.as_bytes());
    let path = if prefix.ends_with('\\') { "scripts\\a.lua" } else { "scripts/a.lua" };
    let script = format!("return {{ on_request = function() return '{word}' end }}");
    add(&mut zip, &format!("{prefix}{path}"), script.as_bytes());
    more(&mut zip);
    zip.finish().unwrap().into_inner()
}

fn add(zip: &mut ZipWriter<Cursor<Vec<u8>>>, name: &str, content: &[u8]) {
    zip.start_file(name, SimpleFileOptions::default()).unwrap();
    zip.write_all(content).unwrap();
}

fn deploy(rig: &mut Rig, zip: &[u8]) -> String {
    rig.edit("extensions/x.zip", zip);
    rig.kit.run_for(2 * SECOND);
    rig.call(rig.alice, "")
}

fn rig() -> Rig {
    let mut rig = Rig::new(&[]);
    rig.define("say(extensions.request(self.session, 'x/a'))");
    rig
}

#[test]
fn a_zip_of_a_folder_or_of_its_content_becomes_the_extension() {
    let mut rig = rig();
    for (prefix, word) in
        [("", "flat"), ("./", "dotted"), ("my extension/", "nested"), ("x\\", "from Windows")]
    {
        let zip = zip(prefix, word, |zip| add(zip, "__MACOSX/x/Extension.xml", b"\0"));
        assert_eq!(deploy(&mut rig, &zip), word);
    }
    let left =
        rig.folder.path().join("extensions").read_dir().unwrap().map(|it| it.unwrap().file_name());
    assert_eq!(
        std::collections::BTreeSet::from_iter(left),
        [".previous".into(), "x".into()].into()
    );
}

#[test]
fn a_bad_zip_leaves_the_running_extension_in_place_and_writes_nothing_outside() {
    let mut rig = rig();
    deploy(&mut rig, &zip("", "good", |_| {}));
    let outside = rig.folder.path().join("escaped");
    let with = |name: &str, content: &[u8]| zip("", "bad", |zip| add(zip, name, content));
    let link =
        zip("", "bad", |zip| zip.add_symlink("link", "..", SimpleFileOptions::default()).unwrap());
    let many =
        zip("", "bad", |zip| (0..1000).for_each(|number| add(zip, &number.to_string(), b"")));
    for (zip, message) in [
        (with("../../../escaped", b""), "leaves the extension's folder"),
        (with("scripts\\..\\..\\..\\..\\escaped", b""), "leaves the extension's folder"),
        (with(outside.to_str().unwrap(), b""), "leaves the extension's folder"),
        (with("C:/escaped", b""), "leaves the extension's folder"),
        (link, "\"link\" is a link"),
        (with("zeros", &vec![0; 17 << 20]), "over 16 MiB"),
        (many, "more than 1000 files"),
        (with("scripts/b.lua", b"return {"), "b.lua:1:"),
        (with("x", b"")[..60].to_vec(), "x.zip"),
    ] {
        assert_eq!(deploy(&mut rig, &zip), "good");
        let log = rig.take_log();
        assert!(log.contains("left as it was") && log.contains(message), "{message}: {log}");
        assert!(!outside.exists());
    }
}
