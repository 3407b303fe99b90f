//! Small files that describe something vast, damaged files, and the growth of load time.

use std::fs;
use std::time::{Duration, Instant};

use bw_defs::{Loader, Value, limits};

use crate::support::{checkout, dict, packed, property, refusal, set, thing, thing_file};

fn typed(ty: &str) -> Loader {
    thing(&format!("<Properties>{}</Properties>", property("x", ty)))
}

/// A property of type `A{count}`, where `A0` is `INT8` and `define` builds each on the one before.
fn aliased(count: usize, define: impl Fn(&str) -> String) -> Loader {
    let aliases = (1..=count).map(|n| format!("<A{n}>{}</A{n}>", define(&format!("A{}", n - 1))));
    let aliases = format!("<root><A0>INT8</A0>{}</root>", aliases.collect::<String>());
    typed(&format!("A{count}")).files([("scripts/entity_defs/alias.xml", aliases)])
}

/// `Thing` above a chain of `count` interfaces, each of which implements the next `times` times.
fn interface_chain(count: usize, times: usize) -> Loader {
    let uses = |n| format!("<Implements>{}</Implements>", format!("<i>I{n}</i>").repeat(times));
    thing(&uses(1)).files((1..=count).map(|n| {
        let body = if n < count { uses(n + 1) } else { String::new() };
        (format!("scripts/entity_defs/interfaces/I{n}.def"), format!("<root>{body}</root>"))
    }))
}

#[test]
fn nesting_stops_at_the_stated_depths() {
    let nested = |depth| thing_file("<a>".repeat(depth) + &"</a>".repeat(depth));
    assert!(nested(limits::XML_DEPTH).load().is_ok());
    refusal(&nested(limits::XML_DEPTH + 1), "elements are nested deeper");
    refusal(&nested(100_000), "elements are nested deeper");

    let arrays = |count| aliased(count, |inner| format!("ARRAY<of>{inner}</of>"));
    assert!(arrays(limits::TYPE_DEPTH - 1).load().is_ok());
    refusal(&arrays(limits::TYPE_DEPTH), "types are nested deeper");
    refusal(&arrays(5_000), "types are nested deeper");
    let inline = "ARRAY<of>".repeat(120) + "INT8" + &"</of>".repeat(120);
    refusal(&typed(&inline), "types are nested deeper");

    assert!(interface_chain(limits::INCLUDE_DEPTH - 1, 1).load().is_ok());
    refusal(&interface_chain(limits::INCLUDE_DEPTH, 1), "interfaces are nested deeper");
}

#[test]
fn a_cycle_is_found_under_any_spelling() {
    refusal(&thing("<Parent>./thing</Parent>"), "includes itself");
}

#[test]
fn explosions_are_refused() {
    let doubling = |inner: &str| dict(&[("a", inner), ("b", inner)]);
    refusal(&aliased(30, doubling), "this type passes the limit of 256 KiB");
    refusal(&interface_chain(30, 2), "more than the limit of 1024 times");

    let items = "<item/>".repeat(10);
    let tenfold = |inner: &str| {
        dict(&[(
            "a",
            &format!("ARRAY<of>{}</of><Default>{items}</Default>", dict(&[("b", inner)])),
        )])
    };
    refusal(&aliased(10, tenfold), "this default passes the limit of 256 KiB");
}

#[test]
fn many_uses_of_a_large_type_are_refused() {
    let args = "<Arg>A12</Arg>".repeat(2_000);
    let body = format!("<root><ClientMethods><m>{args}</m></ClientMethods></root>");
    let aliases = (1..=12).map(|n| {
        let inner = format!("A{}", n - 1);
        format!("<A{n}>{}</A{n}>", dict(&[("a", &inner), ("b", &inner)]))
    });
    let aliases = format!("<root><A0>INT8</A0>{}</root>", aliases.collect::<String>());
    refusal(&set(&["Thing"], &[("Thing.def", &body), ("alias.xml", &aliases)]), "limit of 128 MiB");
}

#[test]
fn fixed_sizes_stop_at_what_the_wire_can_state() {
    let array = |of: &str, size: &str| format!("ARRAY<of>{of}</of><size>{size}</size>");
    let largest = array("UINT8", "16777215");
    let definitions = typed(&largest).load().unwrap();
    let Value::List(zeros) = &definitions.entities[0].properties[0].default else { panic!() };
    assert_eq!((zeros.len(), zeros.head.len()), (limits::VALUE_BYTES, 0));

    refusal(&typed(&array("UINT8", "16777216")), "larger than the limit");
    refusal(&typed(&array("UINT64", &"9".repeat(60))), "larger than the limit");
    refusal(&typed(&array(&array("STRING", "9999"), "9999")), "larger than the limit");
    refusal(&typed(&array("UINT8", "-1")), "cannot be negative");
    let two = format!("<ClientMethods><m><Arg>{largest}</Arg><Arg>INT8</Arg></m></ClientMethods>");
    refusal(&thing(&two), "the arguments are larger");
    let defaulted = format!("ARRAY<of>{largest}</of><Default><a/><a/></Default>");
    refusal(&typed(&defaulted), "limit of 16777215 values");
}

#[test]
fn names_files_and_lists_have_a_largest_size() {
    refusal(&thing(&format!("<{}/>", "n".repeat(256))), "longer than the limit of 255");
    refusal(&thing_file(vec![b' '; limits::FILE_BYTES + 1]), "limit of 16 MiB");

    let with_methods = |count| {
        let methods: String = (0..count).map(|n| format!("<m{n}/>")).collect();
        thing(&format!("<ClientMethods>{methods}</ClientMethods>"))
    };
    let fullest = with_methods(25_343).load().unwrap();
    let last = fullest.entities[0].client_methods.last().unwrap();
    assert_eq!((last.message_id, last.sub_id), (Some(157), Some(254)));
    refusal(&with_methods(25_344), "than the limit of 25343");
}

#[test]
fn damaged_files_load_or_give_a_clean_error() {
    let defs = checkout().join("defs-fixtures/arena/res/scripts/entity_defs");
    let aliases = fs::read(defs.join("alias.xml")).unwrap();
    let samples = [fs::read(defs.join("Creature.def")).unwrap(), packed::sample()];
    let splices: [&[u8]; 14] = [
        b"<",
        b">",
        b"</",
        b"/>",
        b"<!--",
        b"<!",
        b"<?",
        b"<![CDATA[",
        b"&#",
        b" a='",
        b"\0",
        b"\xFF",
        b"\r",
        b"-99999999999",
    ];
    let mut state = 1_u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % bound
    };
    let mut refused = 0;
    for round in 0..1_500 {
        let mut files = [samples[round % 2].clone(), aliases.clone()];
        let bytes = &mut files[usize::from(round % 3 == 0)];
        let at = below(bytes.len());
        match below(4) {
            0 => bytes[at] = below(256) as u8,
            1 => bytes.truncate(at),
            2 => {
                bytes.drain(at..bytes.len().min(at + below(30)));
            }
            _ => {
                bytes.splice(at..at, splices[below(splices.len())].iter().copied());
            }
        }
        let [thing, aliases] = files;
        let loaded = thing_file(thing).files([("scripts/entity_defs/alias.xml", aliases)]).load();
        refused += usize::from(loaded.is_err());
        for message in loaded.map_or_else(|error| vec![error], |definitions| definitions.warnings) {
            let text = message.to_string();
            assert!(
                !text.contains(|c: char| c.is_control() && c != '\n'),
                "round {round}: {text:?}"
            );
        }
    }
    assert!((300..1_400).contains(&refused), "{refused} were refused");
}

#[test]
fn load_time_grows_linearly() {
    // More types, more aliases and a longer list in one type, all on single lines.
    let time = |scale: usize| -> Duration {
        let count = 50 * scale;
        let each = |write: &dyn Fn(usize) -> String| (0..count).map(write).collect::<String>();
        let aliases =
            each(&|n| format!("<A{n}>{}</A{n}>", dict(&[("x", "INT8"), ("y", "STRING")])));
        let methods = each(&|n| format!("<!-- Does {n}. --><m{n}><Arg>A{n}</Arg></m{n}>"));
        let names = Vec::from_iter((0..count).map(|n| format!("E{n}")));
        let loader = set(
            &Vec::from_iter(names.iter().map(String::as_str)),
            &[
                ("alias.xml", &format!("<root>{aliases}</root>")),
                ("E0.def", &format!("<root><ClientMethods>{methods}</ClientMethods></root>")),
            ],
        )
        .files((1..count).map(|n| {
            let body = format!(
                "<root><Properties>{}</Properties></root>",
                property("p", &format!("A{n}"))
            );
            (format!("scripts/entity_defs/E{n}.def"), body)
        }));
        let run = |_| {
            let start = Instant::now();
            assert_eq!(loader.load().unwrap().entities.len(), count);
            start.elapsed()
        };
        (0..3).map(run).min().unwrap()
    };
    // Quadratic growth would give 100; the margin is for a busy machine.
    let small = time(4);
    let large = time(40);
    assert!(large < small * 40, "{small:?}, then {large:?} at ten times the size");
}
