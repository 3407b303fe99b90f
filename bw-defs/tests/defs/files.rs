//! Files as people and their tools save them, and the messages about them.

use std::fs;

use bw_defs::{Loader, Value};

use crate::support::{
    assert_warns, checkout, dict, property, refusal, set, thing, thing_file, vectors,
};

const CLEAN: &str = "<root>
  <!-- A thing.
       Second line. -->
  <Properties>
    <x> <Type> INT8 </Type> <Flags> ALL_CLIENTS </Flags> <Default> 5 </Default> </x>
  </Properties>
</root>
";

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    let model = |text: String| format!("{:?}", thing_file(text).load().unwrap().entities);
    let clean = model(CLEAN.into());
    assert_eq!(model(CLEAN.replace('\n', "\r\n")), clean);
    assert_eq!(model(CLEAN.replace('\n', "\r")), clean);
    assert_eq!(model(format!("\u{FEFF}{CLEAN}")), clean);
    assert_eq!(model(format!("<?xml version='1.0' encoding='latin1'?>{CLEAN}\u{1A}")), clean);
}

#[test]
fn latin_1_is_harmless_in_a_comment_but_not_in_text_or_a_name() {
    let latin_1 = |text: String| thing_file(text.chars().map(|c| c as u8).collect::<Vec<_>>());
    let commented = latin_1(CLEAN.replace("A thing", "Café")).load().unwrap();
    assert_eq!(commented.fingerprint, thing_file(CLEAN).load().unwrap().fingerprint);
    assert!(commented.warnings.is_empty());

    let text = latin_1(CLEAN.replace("INT8", "UNICODE_STRING").replace('5', "é")).load().unwrap();
    assert_eq!(text.entities[0].properties[0].default, Value::Bytes("\u{FFFD}".as_bytes().into()));
    assert_warns(&text, "a stock server cannot decode it");

    refusal(&latin_1(CLEAN.replace("x>", "é>")), "is not printable UTF-8");
}

#[test]
fn what_is_not_xml_is_refused_rather_than_read_as_empty() {
    let utf_16: Vec<_> =
        format!("\u{FEFF}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    refusal(&thing_file(utf_16), "cannot read UTF-16");
    refusal(&thing_file(format!("# title\n{CLEAN}")), "neither XML nor packed XML");
    assert!(thing_file("\n").load().unwrap().entities[0].properties.is_empty());
}

#[test]
fn unfinished_markup_is_placed() {
    for (text, line, cause) in [
        ("<root>\n<Properties>\n<x/>\n\n", 3, "the file ends before </Properties>"),
        ("<root>\n<!-- a <!-- b -->\n</root>", 2, "comments nest"),
        ("<root>\n<!- a -->\n</root>", 2, "expected `<!--`"),
        ("<root>\n<![CDATA[ a\n</root>", 2, "has no `]]>`"),
        ("<root>\n<Properties", 2, "has no `>`"),
        ("\n</root>", 2, "begins with an end tag"),
        ("<!-- -->", 1, "no root element"),
        ("<root>\n<!--\n\n-->\n<a>\n</root>", 6, "</root> does not match <a>"),
        ("<root>a\n<![CDATA[b]]></root>", 2, "second run of text"),
    ] {
        assert_eq!(refusal(&thing_file(text), cause).line(), Some(line), "{text}");
    }
}

#[test]
fn an_error_looks_like_one_of_rustc() {
    let error = thing_file(CLEAN.replace("INT8", "INT\u{A0}8")).load().unwrap_err();
    assert_eq!((error.line(), error.column()), (Some(5), Some(16)));
    assert_eq!(
        error.to_string(),
        "unknown type `INT\\u{a0}8`
 --> scripts/entity_defs/Thing.def:5:16
  |
5 |     <x> <Type> INT\u{A0}8 </Type> <Flags> ALL_CLIENTS </Flags> <Default> 5 </Default> </x>
  |                ^^^^^
  = help: it is not built in, and `scripts/entity_defs/alias.xml` is missing or empty"
    );
}

#[test]
fn an_error_is_short_and_cannot_steer_a_terminal() {
    let padding = "<pad/>".repeat(1000);
    let bad = property("x", &format!("\u{1B}[2J\u{9B}\u{202E}\r{}", "A".repeat(1000)));
    let error =
        refusal(&thing(&format!("{padding}<Properties>{bad}</Properties>")), "unknown type");
    let text = error.to_string();
    assert!(text.len() < 600, "{text}");
    assert!(!text.contains(|c: char| c.is_control() && c != '\n' || c == '\u{202E}'), "{text:?}");
}

#[test]
fn what_the_engine_silently_drops_draws_a_warning() {
    let warns = |body: &str, cause| assert_warns(&thing(body).load().unwrap(), cause);
    warns("<Properties/><Properties/>", "only the first <Properties>");
    warns("<clientmethods/>", "only the first <ClientMethods>");
    warns("<Persistent>yes</Persistent>", "the engine reads it as true");
    warns("<Volatile kept=1/>", "lacks `=` or quotes");
    warns("<!note>", "this is not a comment");
    let defaulted = |ty: &str| format!("<Properties>{}</Properties>", property("x", ty));
    warns(&defaulted("UINT8<Default>257</Default>"), "the engine reads it as 1");
    warns(&defaulted("FLOAT<Default>1,5</Default>"), "the engine reads it as 1");
    warns(&defaulted("VECTOR2<Default>1, 2</Default>"), "reads it as [0.0, 0.0]");
}

#[test]
fn a_broken_alias_matters_only_where_it_is_used() {
    let aliases = ("alias.xml", "<root><LIST>ARRAY</LIST></root>");
    let unused = set(&["Thing"], &[aliases, ("Thing.def", "<root/>")]).load().unwrap();
    assert_warns(&unused, "the alias `LIST` is left out");
    let user = format!("<root><Properties>{}</Properties></root>", property("x", "LIST"));
    refusal(&set(&["Thing"], &[aliases, ("Thing.def", &user)]), "`LIST` has no <of>");
}

#[test]
fn a_malformed_optional_file_is_refused() {
    for name in ["scripts/entity_defs/alias.xml", "scripts/services.xml"] {
        let error = refusal(&thing("").files([(name, "<root>")]), "ends before </root>");
        assert_eq!(error.file().unwrap().to_str(), Some(name));
    }
}

#[test]
fn a_service_needs_no_script() {
    let files = [
        ("scripts/services.xml", "<root><Mail/></root>"),
        ("scripts/service_defs/Mail.def", "<root/>"),
    ];
    let definitions = thing("").files(files).load().unwrap();
    assert!(definitions.entities[1].is_service);
    assert_warns(&definitions, "refuses the service `Mail`");
}

#[test]
fn an_inline_type_name_may_be_shared_with_a_warning() {
    let spot = dict(&[("x", "INT8")]) + "<TypeName>Spot</TypeName>";
    let parent = format!("<root><Properties>{}</Properties></root>", property("at", &spot));
    let loader =
        set(&["A", "B"], &[("A.def", &parent), ("B.def", "<root><Parent>A</Parent></root>")]);
    assert_warns(&loader.load().unwrap(), "refuses an inline <TypeName>");
}

#[test]
fn another_letter_case_is_the_last_resort() {
    let lower = set(&["Thing"], &[("thing.def", CLEAN)]);
    let definitions = lower.load().unwrap();
    assert_eq!(definitions.entities[0].properties.len(), 1);
    assert_warns(&definitions, "needs the same letter case");

    let exact_in_a_later_root = lower.files([("scripts/entity_defs/Thing.def", "<root/>")]);
    assert!(exact_in_a_later_root.load().unwrap().entities[0].properties.is_empty());
    refusal(&set(&["Thing"], &[("thing.def", CLEAN), ("THING.def", CLEAN)]), "could be either");
}

#[test]
fn an_empty_file_gives_way_to_the_next_root() {
    refusal(&thing_file(""), "has no bytes");
    let loader = thing_file("").files([("scripts/entity_defs/Thing.def", CLEAN)]);
    assert_eq!(loader.load().unwrap().entities[0].properties.len(), 1);
}

#[test]
fn a_name_can_lead_to_another_folder_but_not_out_of_the_root() {
    let folder = tempfile::tempdir().unwrap();
    let defs = folder.path().join("res/scripts/entity_defs");
    fs::create_dir_all(defs.join("shared")).unwrap();
    fs::write(defs.join("shared/Inside.def"), CLEAN).unwrap();
    fs::write(folder.path().join("Outside.def"), CLEAN).unwrap();
    let loader = |body| thing(body).root(folder.path().join("res"));

    let inside = loader("<Implements><i>../shared/Inside</i></Implements>").load().unwrap();
    assert_eq!(inside.entities[0].properties.len(), 1);
    assert_eq!(inside.files, [defs.join("shared/Inside.def")]);
    refusal(&loader("<Parent>../../../Outside</Parent>"), "cannot find");
}

#[test]
fn a_wrong_root_is_explained() {
    let res = checkout().join("defs-fixtures/arena/res");
    refusal(&Loader::new(), "no resource folder");
    refusal(&Loader::new().root(&res).root(res.join("absent")), "cannot read");
    refusal(&Loader::new().root(res.join("scripts")), "give the folder above");
    refusal(&Loader::new().root(res.join("scripts/entities.xml")), "must be unpacked");
    refusal(&Loader::new().files([("res.zip", "PK")]), "unpack `res.zip`");
    assert_warns(&thing("").files([("res.zip", "PK")]).load().unwrap(), "reads `res.zip`");
}

#[test]
fn the_files_read_include_the_client_scripts_that_decide_ids() {
    let res = vectors().join("defs/entities-flat/res");
    let files = Loader::new().root(&res).load().unwrap().files;
    assert!(files.contains(&res.join("scripts/entities.xml")));
    assert!(files.iter().any(|file| file.starts_with(res.join("scripts/client"))));
    assert!(files.is_sorted() && files.iter().all(|file| file.is_file()));
}

#[test]
fn a_converters_source_is_among_the_files_that_the_result_depends_on() {
    for tree in ["implemented-by", "implemented-by-streaming"] {
        let res = vectors().join("defs").join(tree).join("res");
        let files = Loader::new().root(&res).load().unwrap().files;
        assert!(files.contains(&res.join("scripts/common/Grid.py")), "{files:?}");
    }
}
