use crate::support::*;

fn diff(old: &[(&str, &str)], new: &[(&str, &str)]) -> Vec<String> {
    let old = Folder::res(old);
    let new = Folder::res(new);
    squeezed(&bw(["defs", "diff", &old.path(""), &new.path(""), "--self-streaming="]).ok())
}

fn properties(list: &[(&str, &str)]) -> String {
    let list: String = list.iter().map(|(name, ty)| property(name, ty)).collect();
    format!("<Properties>{list}</Properties>")
}

#[test]
fn a_new_member_is_the_cause_and_its_neighbours_move() {
    let old = properties(&[("name", "STRING"), ("level", "UINT8")]);
    let new = properties(&[("name", "STRING"), ("level", "UINT8"), ("mana", "INT16")]);
    let lines = diff(&[("Hero", &old)], &[("Hero", &new)]);
    assert!(lines[0].starts_with("The digests differ: "));
    let expected = [
        "KIND NAME ORIGIN CHANGE",
        "property Hero.mana Hero.def:1 added: INT16, ALL_CLIENTS",
        "Wire ids moved:",
        "KIND NAME INDEX MESSAGE",
        "property Hero.name 1 -> 2 159 -> 160",
    ];
    assert_eq!(lines[1..], expected);
}

#[test]
fn each_input_of_the_digest_is_named_when_it_changes() {
    let dict =
        "FIXED_DICT<Properties><a><Type>INT8</Type></a><b><Type>INT8</Type></b></Properties>";
    let old = properties(&[("bag", &format!("ARRAY<of>{dict}</of>"))])
        + "<ClientMethods><hit><Arg>INT8</Arg></hit><say><Arg>STRING</Arg></say></ClientMethods>\
           <CellMethods><jump><Exposed/></jump></CellMethods>";
    let header = "<say><VariableLengthHeaderSize>2</VariableLengthHeaderSize>";
    let swapped = "<say><Arg>STRING</Arg></say><hit><Arg>INT8</Arg></hit>";
    let cases = [
        ("<b><Type>INT8", "<b><Type>INT16", "bag", "type[].b: INT8 -> INT16"),
        ("<b><Type>INT8</Type></b>", "", "bag", "type[].b: removed"),
        (
            "</of>",
            "</of><persistAsBlob>true</persistAsBlob>",
            "bag",
            "type: persistAsBlob false -> true",
        ),
        ("</of>", "<AllowNone>true</AllowNone></of>", "bag", "type[]: AllowNone false -> true"),
        (
            "</of>",
            "<implementedBy>m.o</implementedBy></of>",
            "bag",
            "type[]: implementedBy nothing -> m.o",
        ),
        ("ALL_CLIENTS", "OWN_CLIENT", "bag", "flags ALL_CLIENTS -> OWN_CLIENT"),
        ("<Arg>INT8</Arg>", "<Arg>UINT8</Arg>", "hit", "arg0: INT8 -> UINT8"),
        ("<Arg>INT8</Arg>", "", "hit", "arguments (INT8) -> ()"),
        ("<say>", header, "say", "length header 1 -> 2"),
        (
            "<hit><Arg>INT8</Arg></hit><say><Arg>STRING</Arg></say>",
            swapped,
            "hit",
            "now declared after say",
        ),
        ("<Exposed/>", "<Exposed>OWN_CLIENT</Exposed>", "jump", "exposed yes -> OWN_CLIENT"),
        ("<Exposed/>", "", "jump", "removed: ()"),
    ];
    for (from, to, member, change) in cases {
        let lines = diff(&[("T", &old)], &[("T", &old.replace(from, to))]);
        assert!(lines[0].starts_with("The digests differ"), "{lines:#?}");
        assert!(lines[2].ends_with(&format!(" T.{member} T.def:1 {change}")), "{lines:#?}");
        assert_eq!(lines[3..], ["No wire id moved."]);
    }
}

#[test]
fn types_that_come_go_or_change_places_move_type_ids() {
    let lines = diff(&[("A", ""), ("B", ""), ("C", "")], &[("C", ""), ("B", ""), ("D", "")]);
    let expected = [
        "type B B.def:1 now declared after C",
        "type D D.def:1 added: type id 2",
        "type A A.def:1 removed: type id 0",
        "Wire ids moved:",
        "KIND NAME INDEX MESSAGE",
        "type C 2 -> 0 -",
    ];
    assert_eq!(lines[2..], expected);
}

#[test]
fn what_stays_on_the_server_or_out_of_the_digest_is_no_cause() {
    let old = "<ClientMethods><hit><Args><a>INT8</a></Args></hit></ClientMethods>";
    let new = old.replace("a>", "b>") + "<BaseMethods><tick/></BaseMethods>";
    let lines = diff(&[("T", old)], &[("T", &new)]);
    assert!(lines[0].starts_with("The digests are equal: "));
    assert_eq!(lines[1..], ["No wire id moved."]);
}

#[test]
fn causes_are_listed_exactly_when_the_originals_digests_differ() {
    let mut trees = trees();
    trees.retain(|tree| tree.options.len() == 1);
    let others = trees.iter().skip(1).chain(&trees).chain(&trees).step_by(2);
    for (old, new) in trees.iter().zip(&trees).chain(trees.iter().zip(others)) {
        let roots = [old, new].map(|tree| tree.options[0].trim_start_matches("--res="));
        let run = bw(["defs", "diff", "--exit-code", roots[0], roots[1]]);
        let differs = old.expected["constants"]["digest"] != new.expected["constants"]["digest"];
        let found = (run.stdout.contains("CHANGE"), run.status == Some(3));
        assert_eq!(found, (differs, differs), "{} and {}: {run:?}", old.name, new.name);
    }
}

#[test]
fn shared_roots_lie_below_both_versions() {
    let file = "scripts/entity_defs/Campfire.def";
    let text = std::fs::read_to_string(format!("{}/{file}", arena())).unwrap();
    let text = text.replace("</root>", "<ClientMethods><flare/></ClientMethods></root>");
    let old = Folder::with(&[]);
    let new = Folder::with(&[(file, &text)]);
    let output = bw(["defs", "diff", &old.path(""), &new.path(""), "-r", &arena()]).ok();
    assert!(output.contains("Campfire.flare"), "{output}");
    bw(["defs", "diff", &old.path(""), &new.path("typo"), "-r", &arena()]).fails("in NEW");
}
