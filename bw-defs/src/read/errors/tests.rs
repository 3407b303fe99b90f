//! One load reports each independent mistake once, and none that follows from another.

use crate::testing::{dict, property, refusal, set, thing};
use crate::{Loader, limits};

fn messages(loader: &Loader) -> Vec<String> {
    let errors = loader.load().unwrap_err().split();
    errors.iter().map(|error| error.message().to_owned()).collect()
}

fn root(body: &str) -> String {
    format!("<root>{body}</root>")
}

#[test]
fn every_independent_mistake_is_reported() {
    let aliases = format!(
        "<USED>{}</USED><UNUSED>NOTHING</UNUSED>",
        dict(&[("a", "FIELD1"), ("b", "INT8"), ("c", "FIELD2")])
    );
    let hero = format!(
        "<Implements><i>Absent</i></Implements>
        <Properties><a><Type>INT24</Type><Flags>all</Flags></a>{}{}</Properties>
        <BaseMethods><m><Exposed>x</Exposed><Arg>ARG1</Arg><Arg>ARG2</Arg></m></BaseMethods>
        <ClientMethods><hit/><hit/></ClientMethods>
        <Volatile><roll/></Volatile>",
        property("b", "USED"),
        property("c", &dict(&[("a", "FIELD3")]))
    );
    let loader = set(
        &["Hero", "Ghost", "Torn", "Twin", "Door", "Door"],
        &[
            ("alias.xml", &root(&aliases)),
            ("Hero.def", &root(&hero)),
            ("Torn.def", "<root><a></b></root>"),
            ("Twin.def", &root("<ClientName>Nobody</ClientName>")),
            ("Door.def", &root(&format!("<Properties>{}</Properties>", property("a", "Absent")))),
        ],
    );
    let expected = [
        "`Door` is listed twice",
        "cannot find `scripts/entity_defs/interfaces/Absent.def`",
        "unknown type `INT24`",
        "`all` is not a value of <Flags>",
        "unknown type `FIELD1`",
        "unknown type `FIELD2`",
        "unknown type `FIELD3`",
        "`x` is not a value of <Exposed>",
        "unknown type `ARG1`",
        "unknown type `ARG2`",
        "the client method `hit` is declared twice",
        "pitch cannot be volatile further than yaw, nor roll further than pitch",
        "cannot find `scripts/entity_defs/Ghost.def`",
        "</b> does not match <a>",
        "unknown type `Absent`",
        "the ClientName of `Twin` is `Nobody`, which is not a client type",
    ];
    assert_eq!(messages(&loader), expected);

    let error = loader.load().unwrap_err();
    assert_eq!(error.message(), expected[0]);
    let each = Vec::from_iter(error.clone().split().iter().map(ToString::to_string));
    assert_eq!(error.to_string(), each.join("\n\nerror: "));
}

#[test]
fn a_mistake_in_a_shared_file_is_reported_once() {
    let named = dict(&[("x", "INT8")]) + "<TypeName>Named</TypeName>";
    let wrong = dict(&[("good", &named), ("bad", "INT24")]);
    let base = root(&format!("<Properties>{}</Properties>", property("p", &wrong)));
    let child = root("<Parent>Base</Parent>");
    for base in [&base, "<root><a></root>"] {
        let files = [("Base.def", base), ("A.def", &child), ("B.def", &child)];
        let messages = messages(&set(&["A", "B"], &files));
        assert_eq!(messages.len(), 1, "{messages:?}");
    }
}

#[test]
fn what_follows_from_a_mistake_is_not_reported() {
    let far = "<p><Type>INT8</Type><Flags>ALL_CLIENTS</Flags><DetailLevel>FAR</DetailLevel></p>";
    let orphan = root(&format!("<Parent>Absent</Parent><Properties>{far}</Properties>"));
    let twin = root("<ClientName>Orphan</ClientName>");
    let loader = set(&["Orphan", "Twin"], &[("Orphan.def", &orphan), ("Twin.def", &twin)]);
    assert_eq!(
        messages(&loader.self_streaming(["InTheParent.converter"])),
        ["cannot find `scripts/entity_defs/Absent.def`"]
    );

    let twice = thing("<Implements><i>I</i><i>I</i></Implements>").files([(
        "scripts/entity_defs/interfaces/I.def",
        root("<ClientMethods><a/><b/></ClientMethods>"),
    )]);
    assert_eq!(messages(&twice), ["the client method `a` is declared twice"]);

    let many: String = (0..300).map(|n| property(&format!("p{n}"), "INT8")).collect();
    assert_eq!(messages(&thing(&format!("<Properties>{many}</Properties>"))).len(), 1);

    let flat = Loader::new().files([
        ("scripts/entities.xml", "<root><A/><B/></root>"),
        ("scripts/entity_defs/A.def", "<root/>"),
        ("scripts/entity_defs/B.def", "<root><ClientMethods><m/></ClientMethods></root>"),
    ]);
    assert_eq!(messages(&flat), ["cannot tell whether `A` is a client type"]);
}

#[test]
fn reading_stops_at_the_limit_of_errors() {
    let with_errors = |count| {
        let args = "<Arg>INT24</Arg>".repeat(count);
        messages(&thing(&format!("<ClientMethods><m>{args}</m></ClientMethods>")))
    };
    assert_eq!(with_errors(limits::ERRORS), ["unknown type `INT24`"; limits::ERRORS]);
    assert_eq!(with_errors(5_000)[limits::ERRORS..], ["reading stops after 100 errors"]);

    let fields = dict(&[("a", "INT24"); 5_000]);
    let messages =
        messages(&thing(&format!("<Properties>{}</Properties>", property("p", &fields))));
    assert_eq!(messages[limits::ERRORS..], ["reading stops after 100 errors"]);
}

#[test]
fn many_uses_of_a_wrong_alias_are_bounded() {
    let aliases = root(&format!("<WRONG>{}</WRONG>", dict(&[("a", "INT24"); 90])));
    let args = "<Arg>WRONG</Arg>".repeat(10_000);
    let body = root(&format!("<ClientMethods><m>{args}</m></ClientMethods>"));
    refusal(&set(&["Thing"], &[("Thing.def", &body), ("alias.xml", &aliases)]), "limit of 128 MiB");
}
