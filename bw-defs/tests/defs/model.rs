//! What the model has beyond the original's description.

use std::sync::Arc;

use bw_defs::{Compression, Definitions, Error, Loader, PartKind, ReplayExposure, Type, Value};

use crate::support::{dict, property, refusal, set, thing, vectors};

fn properties(list: &[(&str, &str)]) -> String {
    let list: String = list.iter().map(|(name, ty)| property(name, ty)).collect();
    format!("<Properties>{list}</Properties>")
}

#[test]
fn results_can_cross_threads() {
    let results: (Loader, Result<Definitions, Error>) = (thing(""), thing("").load());
    let name = std::thread::scope(|scope| {
        scope.spawn(|| results.1.as_ref().unwrap().entities[0].name.clone()).join().unwrap()
    });
    assert_eq!(name, "Thing");
}

#[test]
fn parts_hold_their_members_transitively() {
    let implements = |name| format!("<Implements><Interface>{name}</Interface></Implements>");
    let named = format!("<root><!-- Has a name. -->{}</root>", properties(&[("name", "STRING")]));
    let chat =
        format!("<root>{}<ClientMethods><hear/></ClientMethods></root>", implements("Named"));
    let being = format!("<root>{}{}</root>", implements("Named"), properties(&[("hp", "INT8")]));
    let avatar = format!(
        "<root><Parent>Being</Parent>{}{}</root>",
        implements("Chat"),
        properties(&[("hp", "INT16"), ("own", "INT8")])
    );
    let files = [
        ("interfaces/Named.def", &*named),
        ("interfaces/Chat.def", &chat),
        ("Being.def", &being),
        ("Avatar.def", &avatar),
    ];
    let definitions = set(&["Avatar"], &files).load().unwrap();
    let [named, being, chat] = &definitions.entities[0].parts[..] else { panic!() };

    assert_eq!((&*named.name, named.kind), ("Named", PartKind::Interface));
    assert_eq!(named.comment.as_deref(), Some("Has a name."));
    assert_eq!(named.origin.to_string(), "scripts/entity_defs/interfaces/Named.def:1");
    assert_eq!((&*being.name, being.kind), ("Being", PartKind::Parent));
    assert_eq!(being.members.properties, [0, 1]);
    assert_eq!(being.overridden.properties, [1]);
    assert_eq!(
        (&chat.members.properties[..], &chat.members.client_methods[..]),
        (&[0][..], &[0][..])
    );
    assert_eq!(chat.overridden, Default::default());
}

#[test]
fn a_dict_is_one_value_for_each_place_that_defines_it() {
    let point = dict(&[("x", "INT8")]);
    let aliases = format!("<root><P>{point}</P><Q>P</Q><L>ARRAY<of>{point}</of></L></root>");
    let parent = format!(
        "<root>{}</root>",
        properties(&[("p", "P"), ("q", "Q"), ("inline", &point), ("l", "L")])
    );
    let files = [
        ("alias.xml", &*aliases),
        ("A.def", &parent),
        ("B.def", "<root><Parent>A</Parent></root>"),
    ];
    let definitions = set(&["A", "B"], &files).load().unwrap();
    let dict_of = |entity: usize, index: usize| {
        let ty = &definitions.entities[entity].properties[index].ty;
        let ty = if let Type::Sequence(sequence) = ty { &sequence.element } else { ty };
        let Type::Dict(dict) = ty else { panic!("{ty}") };
        dict
    };
    assert!(Arc::ptr_eq(dict_of(0, 0), dict_of(1, 1)));
    assert!(Arc::ptr_eq(dict_of(0, 2), dict_of(1, 2)));
    assert!(!Arc::ptr_eq(dict_of(0, 0), dict_of(0, 2)));
    assert_eq!([1, 2, 3].map(|index| dict_of(0, index).alias.as_deref()), [Some("P"), None, None]);
}

#[test]
fn a_field_takes_the_default_of_its_dict_but_does_not_hand_it_down() {
    let home = dict(&[("x", "INT8<Default>7</Default>")]) + "<Default><x>1</x></Default>";
    let heir = format!("FIXED_DICT<Parent>{home}</Parent><Properties/>");
    let definitions = thing(&properties(&[("home", &home), ("heir", &heir)])).load().unwrap();
    let defaults = definitions.entities[0].properties.iter().map(|property| match &property.ty {
        Type::Dict(dict) => dict.fields[0].default.clone(),
        other => panic!("{other}"),
    });
    assert_eq!(Vec::from_iter(defaults), [Value::Int(1), Value::Int(7)]);
}

#[test]
fn pickles_and_guids_are_read_as_their_bytes() {
    let default = |ty: &str, default: &str| {
        let body = format!(
            "<Properties><x><Type>{ty}</Type><Flags>BASE</Flags><Default>{default}</Default></x></Properties>"
        );
        thing(&body).load().unwrap().entities[0].properties[0].default.clone()
    };
    assert_eq!(default("PYTHON", "gAJOLg=="), Value::Bytes(b"\x80\x02N."[..].into()));
    assert_eq!(default("PYTHON", "None"), Value::None);
    let guid = default("UDO_REF", "<guid>00000001.00000002.00000003.0000FF04</guid>");
    assert_eq!(guid, Value::Bytes(b"\x01\0\0\0\x02\0\0\0\x03\0\0\0\x04\xFF\0\0"[..].into()));
}

#[test]
fn a_comment_belongs_to_the_member_directly_below_it() {
    let body = "
        <!-- The thing. -->
        <ClientMethods>
            <!-- First line,
                 second line. -->
            <!-- Third. -->
            <documented/> <!-- Trails the line above. -->
            <bare/>
            <!-- A heading. -->

            <underHeading/>
            <!-- <disabled/> -->
            <!------------>
            <afterMarkup/> <!-- Inline. --> <sameLine/>
        </ClientMethods>";
    let definitions = thing(body).load().unwrap();
    let entity = &definitions.entities[0];
    assert_eq!(entity.comment.as_deref(), Some("The thing."));
    assert_eq!(
        Vec::from_iter(entity.client_methods.iter().map(|method| method.comment.as_deref())),
        [Some("First line,\nsecond line.\nThird."), None, None, None, Some("Inline.")]
    );
    assert_eq!(entity.client_methods[0].origin.line, Some(7));
}

#[test]
fn entity_settings_are_read_and_inherited() {
    let definitions = Loader::new().root(vectors().join("defs/volatile/res")).load().unwrap();
    let entity = |name| definitions.entity(name).unwrap();
    assert_eq!((entity("Heir").appeal_radius, entity("Heir").detailed_position), (50.0, true));
    assert_eq!((entity("Turret").manual_aoi, entity("Flyer").manual_aoi), (true, false));
    assert_eq!(entity("Rock").external_compression, Some(Compression::Zip(6)));
    assert_eq!(entity("Rock").internal_compression, None);
}

#[test]
fn delivery_hints_are_read() {
    let hints = "<SendLatestOnly>TRUE</SendLatestOnly><IsReliable>false</IsReliable>";
    let definitions = thing(&format!(
        "<Properties>
            <x><Type>INT8</Type><Flags>ALL_CLIENTS</Flags>{hints}</x>
            <y><Type>INT8</Type><Flags>OWN_CLIENT</Flags></y>
        </Properties>
        <ClientMethods><m>{hints}
            <DetailDistance>30</DetailDistance><ReplayExposureLevel>NONE</ReplayExposureLevel>
        </m></ClientMethods>"
    ));
    let entity = &definitions.load().unwrap().entities[0];
    let flags = entity
        .properties
        .iter()
        .map(|it| (it.send_latest_only, it.reliable, it.exposed_for_replay));
    assert_eq!(Vec::from_iter(flags), [(true, false, true), (false, true, false)]);
    let method = &entity.client_methods[0];
    assert_eq!((method.send_latest_only, method.reliable), (true, false));
    assert_eq!(
        (method.detail_distance, method.replay_exposure),
        (Some(30.0), ReplayExposure::None)
    );
}

#[test]
fn the_remaining_rules_of_the_engine_are_enforced() {
    let method = |tags| format!("<ClientMethods><m>{tags}</m></ClientMethods>");
    let levels: String = (0..7).map(|n| format!("<l>{n}<label>L{n}</label></l>")).collect();
    let class_parent = format!("CLASS<Parent>{}</Parent><Properties/>", dict(&[("x", "INT8")]));
    for (body, cause) in [
        (method("<VariableLengthHeaderSize>5</VariableLengthHeaderSize>"), "must be 1, 2, 3 or 4"),
        (method("<VariableLengthHeaderSize WarnLevel='loud'/>"), "not a value of <WarnLevel>"),
        (method("<ReplayExposureLevel>SOME</ReplayExposureLevel>"), "not a value of <Replay"),
        (method("<Arg/>"), "<Arg> names no type"),
        ("<CellMethods><m><Exposed>true</Exposed></m></CellMethods>".into(), "leave the tag empty"),
        (format!("<LoDLevels>{levels}</LoDLevels>"), "at most 6 detail levels"),
        (
            "<NetworkCompression><external>ZIP<level>10</level></external></NetworkCompression>"
                .into(),
            "from 1 to 9",
        ),
        (
            "<Properties><x Type='INT8' Flags='BASE' Identifier='true'/></Properties>".into(),
            "not persistent",
        ),
        ("<ClientName>Other</ClientName>".into(), "which is not a client type"),
        (properties(&[("x", "USER_TYPE<implementedBy>plain</implementedBy>")]), "`module.object`"),
        (properties(&[("x", &class_parent)]), "must be a CLASS, not FIXED_DICT"),
    ] {
        refusal(&thing(&body), cause);
    }
}

#[test]
fn components_share_a_method_only_if_it_is_the_same() {
    let component = |name: &str, arg: &str| {
        let body = format!("<root><CellMethods><fill><Arg>{arg}</Arg></fill></CellMethods></root>");
        (format!("scripts/component_defs/{name}.def"), body)
    };
    let loader = |list| thing(list).files([component("Tank", "INT8"), component("Bag", "INT16")]);
    refusal(&loader("<Components><Tank/><Bag/></Components>"), "`fill` is declared twice");
    refusal(&loader("<Components><Tank/><Tank/></Components>"), "two components are named `Tank`");
}
