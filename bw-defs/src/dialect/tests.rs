//! Each rule that a dialect changes.

use crate::testing::{assert_warns, property, refusal, set, thing};
use crate::{Dialect, Loader};

#[test]
fn names_round_trip() {
    for dialect in Dialect::ALL {
        assert_eq!(dialect.to_string().parse(), Ok(dialect));
    }
    let error = "wow".parse::<Dialect>().unwrap_err().to_string();
    assert!(error.ends_with("stock, warships, tanks, early-tanks, warplanes, stargate"), "{error}");
}

#[test]
fn type_ids_start_where_the_dialect_says() {
    for (dialect, first) in Dialect::ALL.into_iter().zip([0, 1, 1, 0, 0]) {
        let definitions = thing("").dialect(dialect).load().unwrap();
        assert_eq!(definitions.entities[0].type_id, Some(first));
        assert_eq!(definitions.client_type(first).unwrap().name, "Thing");
        assert!(definitions.client_type(1 - first).is_none());
    }
}

#[test]
fn warships_keeps_the_first_of_two_declarations() {
    let loader = thing("<ClientMethods><hit><Arg>INT8</Arg></hit><hit/><miss/></ClientMethods>");
    refusal(&loader, "set to `warships` or `tanks` or `early-tanks`;");
    let definitions = loader.dialect(Dialect::Warships).load().unwrap();
    let methods = &definitions.entities[0].client_methods;
    assert_eq!((methods.len(), methods[0].args.len()), (2, 1));
    assert_warns(&definitions, "`hit` is declared twice");
}

#[test]
fn warplanes_reads_more_aliases_and_sends_mailboxes() {
    let body = format!("<root><Properties>{}</Properties></root>", property("crew", "CREW"));
    let loader = set(
        &["Thing"],
        &[
            ("alias.xml", "<root><PILOT>MAILBOX</PILOT></root>"),
            ("alias_ext.xml", "<root><CREW>ARRAY<of>PILOT</of></CREW></root>"),
            ("Thing.def", &body),
        ],
    );
    refusal(&loader, "set to `warplanes`;");
    let definitions = loader.dialect(Dialect::Warplanes).load().unwrap();
    assert_eq!(definitions.entities[0].properties[0].ty.to_string(), "ARRAY of (MAILBOX)");
}

#[test]
fn stargate_has_wide_strings_argument_names_and_no_sorting() {
    let loader = thing(
        "<ClientMethods><say><Arg>WSTRING<ArgName>text</ArgName></Arg></say><wave/></ClientMethods>",
    );
    refusal(&loader, "set to `stargate`;");
    let definitions = loader.dialect(Dialect::Stargate).load().unwrap();
    let say = &definitions.entities[0].client_methods[0];
    assert_eq!(say.exposed_index, Some(0));
    assert_eq!(say.args[0].name.as_deref(), Some("text"));
    assert_eq!(say.args[0].ty.keyword(), "WSTRING");
}

#[test]
fn server_only_is_skipped_and_not_inherited() {
    let loader = Loader::new().files([
        ("scripts/entities.xml", "<root><Base/><Mob/></root>"),
        ("scripts/entity_defs/Base.def", "<root><ServerOnly/></root>"),
        ("scripts/entity_defs/Mob.def", "<root><Parent>Base</Parent></root>"),
    ]);
    refusal(&loader, "set to `stargate`;");
    let definitions = loader.dialect(Dialect::Stargate).load().unwrap();
    assert_eq!(definitions.entity("Base").unwrap().type_id, None);
    assert_eq!(definitions.entity("Mob").unwrap().type_id, Some(0));
}

#[test]
fn no_dialect_is_suggested_for_a_plain_mistake() {
    let loader = thing(&format!("<Properties>{}</Properties>", property("x", "INT24")));
    assert!(!refusal(&loader, "unknown type").to_string().contains("dialect"));
}

#[test]
fn a_wargaming_component_list_draws_a_warning() {
    let loader = thing("").files([("scripts/components.xml", "<root><Dock/></root>")]);
    assert_warns(&loader.load().unwrap(), "every type id is one too low");
    assert_warns(&loader.dialect(Dialect::Warships).load().unwrap(), "are left out");
}

#[test]
fn kbengine_files_are_called_by_name() {
    let marked = [("scripts/entities.xml", r#"<root><Avatar hasClient="true"/></root>"#)];
    refusal(&Loader::new().files(marked), "definitions for KBEngine");
    let unmarked = [
        ("scripts/entities.xml", "<root><Avatar/></root>"),
        ("scripts/entity_defs/types.xml", "<root/>"),
    ];
    refusal(&Loader::new().files(unmarked), "definitions for KBEngine");
}

/// A set of these types, each with no members.
fn listing(types: &[&str]) -> Loader {
    let files = types.iter().map(|name| (format!("scripts/entity_defs/{name}.def"), "<root/>"));
    set(types, &[]).files(files)
}

const SIGNS: [(Dialect, &[&str]); 4] = [
    (Dialect::Warships, &["MasterChanger", "ReplayLeech", "SmokeScreen"]),
    (Dialect::Tanks, &["AreaDestructibles", "FlockExotic", "HangarVehicle"]),
    (Dialect::Warplanes, &["AvatarBot", "BigTeamObject", "SimpleTeamObject"]),
    (Dialect::Stargate, &["SGWBeing", "SGWPlayer"]),
];

#[test]
fn a_publishers_game_is_refused_until_a_dialect_is_named() {
    for (dialect, signs) in SIGNS {
        let loader = listing(signs);
        let error = refusal(&loader, &format!("set the `dialect` option to `{dialect}`"));
        assert!(error.help()[0].contains(&signs.join("`, `")), "{error}");
        assert!(error.file().unwrap().ends_with("entities.xml"), "{error}");
        for named in [dialect, Dialect::Stock] {
            let definitions = loader.clone().dialect(named).load().unwrap();
            assert_eq!(definitions.entities[0].type_id, Some(named.first_type_id()));
        }
    }
}

#[test]
fn a_game_that_shares_some_names_with_a_publishers_is_stock() {
    let mut types = vec!["Avatar", "Vehicle", "Account", "Login", "Arena", "Building", "Flock"];
    types.extend(SIGNS.iter().flat_map(|(_, signs)| &signs[1..]));
    let definitions = listing(&types).load().unwrap();
    assert_eq!(definitions.dialect, Dialect::Stock);
    assert_eq!(definitions.entity("Avatar").unwrap().type_id, Some(0));
}

#[test]
fn only_tanks_knows_the_detail_level_of_ones_own_vehicle() {
    let gear = "<gear><Type>UINT8</Type><Flags>ALL_CLIENTS</Flags><DetailLevel>MY_VEHICLE</DetailLevel></gear>";
    let loader = thing(&format!("<Properties>{gear}</Properties>"));
    refusal(&loader, "has the label `MY_VEHICLE`");
    let definitions = loader.dialect(Dialect::Tanks).load().unwrap();
    assert_eq!(definitions.entities[0].client_properties().count(), 1);
}
