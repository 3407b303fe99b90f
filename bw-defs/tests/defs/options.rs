//! The options for what XML cannot tell, and the fingerprint.

use bw_defs::{Dialect, Digest, Loader, StreamSize};

use crate::support::{assert_warns, dict, property, refusal, set, thing};

fn flat(door: &str) -> Loader {
    Loader::new().files([
        ("scripts/entities.xml", r#"<root xmlns:xsi="x"><Spawner/><Door/><Key/></root>"#),
        ("scripts/entity_defs/Spawner.def", "<root/>"),
        ("scripts/entity_defs/Door.def", door),
        ("scripts/entity_defs/Key.def", "<root/>"),
    ])
}

fn client_types(loader: &Loader) -> Vec<String> {
    loader.load().unwrap().client_types().map(|entity| entity.name.clone()).collect()
}

fn converted() -> Loader {
    let cell = dict(&[("x", "INT8")]) + "<implementedBy>Grid.converter</implementedBy>";
    thing(&format!("<Properties>{}{}</Properties>", property("at", &cell), property("n", "INT32")))
}

#[test]
fn a_flat_list_without_scripts_is_not_guessed_at() {
    let error = refusal(&flat("<root/>"), "`client_types` option");
    assert!(!error.to_string().contains("stargate"), "{error}");
}

#[test]
fn client_types_keep_the_order_of_the_file_and_beat_scripts() {
    let loader = flat("<root/>").files([("scripts/client/Spawner.pyc", "x")]);
    assert_eq!(client_types(&loader), ["Spawner"]);
    assert_eq!(client_types(&loader.client_types(["Key", "Door"])), ["Door", "Key"]);
}

#[test]
fn client_types_must_fit_the_files() {
    refusal(&flat("<root/>").client_types(["Dor"]), "names `Dor`, which is not listed");
    refusal(&thing("").client_types(["Thing"]), "is for a flat list");
    let declared = "<root><Distribution><Client>true</Client></Distribution></root>";
    refusal(&flat(declared).client_types(["Key"]), "disagree about `Door`");
    let creaking = "<root><ClientMethods><creak/></ClientMethods></root>";
    refusal(&flat(creaking).client_types(["Key"]), "add it to the `client_types` option");
}

#[test]
fn outside_stock_a_converter_is_assumed_plain_with_a_warning() {
    let loader = converted().dialect(Dialect::Warships);
    let assumed = loader.load().unwrap();
    assert_warns(&assumed, "`Grid.converter`");
    let declared = loader.self_streaming([""; 0]).load().unwrap();
    assert!(declared.warnings.is_empty());
    assert_eq!(declared.fingerprint, assumed.fingerprint);
}

#[test]
fn a_self_streaming_converter_moves_its_property() {
    let definitions = converted().self_streaming(["Grid.converter"]).load().unwrap();
    let at = &definitions.entities[0].properties[0];
    assert_eq!((at.stream_size, at.client_index), (StreamSize::Variable(1), Some(1)));
    refusal(&converted().self_streaming(["Grid.convertor"]), "names `Grid.convertor`");
}

#[test]
fn the_digest_can_be_overridden() {
    let digest: Digest = "000102030405060708090a0b0c0d0e0f".parse().unwrap();
    let definitions = thing("").digest(digest).load().unwrap();
    assert_eq!(definitions.digest.0, std::array::from_fn(|index| index as u8));
    assert_eq!(definitions.digest.to_string(), "000102030405060708090A0B0C0D0E0F");
    assert_ne!(definitions.fingerprint, thing("").load().unwrap().fingerprint);
    for bad in ["", "0A", &"G".repeat(32), &format!("+{}", "0".repeat(31))] {
        assert!(bad.parse::<Digest>().is_err(), "{bad}");
    }
}

#[test]
fn the_fingerprint_sees_what_the_digest_misses() {
    let only_the_fingerprint_differs = |a: Loader, b: Loader| {
        let a = a.load().unwrap();
        let b = b.load().unwrap();
        assert_eq!(a.digest, b.digest);
        assert_ne!(a.fingerprint, b.fingerprint);
    };
    only_the_fingerprint_differs(thing(""), thing("").dialect(Dialect::Warplanes));

    let files =
        [("Npc.def", "<root/>"), ("Guard.def", "<root><ClientName>Npc</ClientName></root>")];
    only_the_fingerprint_differs(set(&["Npc", "Guard"], &files), set(&["Guard", "Npc"], &files));

    let note = dict(&[("text", "STRING")]) + "<implementedBy>Note.converter</implementedBy>";
    let note = thing(&format!("<Properties>{}</Properties>", property("note", &note)));
    only_the_fingerprint_differs(
        note.clone().self_streaming([""; 0]),
        note.self_streaming(["Note.converter"]),
    );
}

#[test]
fn the_fingerprint_ignores_what_never_reaches_the_wire() {
    let plain = thing(&format!("<Properties>{}</Properties>", property("x", "INT8")));
    let dressed = thing(&format!(
        "<!-- A thing. --><Properties>{}</Properties><BaseMethods><think/></BaseMethods>",
        property("x", "INT8<Default>4</Default>")
    ));
    assert_eq!(plain.load().unwrap().fingerprint, dressed.load().unwrap().fingerprint);
}
