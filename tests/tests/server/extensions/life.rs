//! Manifests, and the order of starting and stopping.

use std::net::UdpSocket;

use bw_server::extensions::Variable;
use bw_server::{Backend, Config, Server};

use super::probes::{Fixture, Probe, parts};
use crate::lab::server;

const SHUFFLED: &str = "BuddyListHandler h; LogoutHandler e fails=stop; LoginHandler d1; RoomPlugin r; \
    ServerPlugin c panics=stop; PrivateMessageHandler g; LoginHandler d2; ObjectFactory b; UserVariableHandler f; LifecycleHandler a";

#[test]
fn components_start_by_role_and_stop_in_reverse_whatever_fails() {
    let fixture = Fixture::with(&[("two", "LifecycleHandler z"), ("one", SHUFFLED)]);
    let mut kit = fixture.try_start().unwrap();
    let order = [
        "one/a", "one/b", "one/c", "one/d1", "one/d2", "one/e", "one/f", "one/g", "one/h", "two/z",
    ];
    assert_eq!(fixture.log.take(), order.map(|it| format!("{it} start")));

    let (extensions, world) = parts(&mut kit);
    extensions.open_room(world, &[("one", "r")]).unwrap();
    fixture.log.take();
    kit.stop();
    let stops = order.iter().chain(&["one/r"]).rev().map(|it| format!("{it} stop"));
    assert_eq!(fixture.log.take(), Vec::from_iter(stops));
}

#[test]
fn if_anything_fails_to_start_no_listener_opens_and_the_error_names_it() {
    // Were the server to try to listen, it would fail for this socket instead.
    let taken = UdpSocket::bind("127.0.0.1:0").unwrap();
    let config = Config {
        address: taken.local_addr().unwrap().to_string().parse().unwrap(),
        ..Config::local()
    };
    for (how, cause) in [("fails", "no start"), ("panics", "it panicked: as told")] {
        let two = format!("LoginHandler gate {how}=start; ObjectFactory pool; LogoutHandler never");
        let fixture = Fixture::with(&[("one", "LifecycleHandler a"), ("two", &two)]);
        let error = Server::bind(
            config.clone(),
            Backend::temporary(),
            server::definitions(),
            fixture.game(),
        )
        .err()
        .unwrap();
        assert_eq!(
            error.to_string(),
            format!(r#"the game did not start: extension "two", LoginHandler "gate": {cause}"#)
        );
        assert_eq!(
            fixture.log.take(),
            ["one/a start", "two/pool start", "two/gate start", "two/pool stop", "one/a stop"]
        );
    }
}

#[test]
fn a_wrong_manifest_is_named_with_its_line_before_anything_starts() {
    let plugin = "<ServerPlugin handle='p' component='Probe'/>";
    let cases = [
        (
            "<ServerPlugin handle='p' component='Nope'/>",
            "line 2: <ServerPlugin>: the server has no ServerPlugin called \"Nope\"",
        ),
        (
            "<Plugin handle='p' component='Probe'/>",
            "line 2: <Plugin>: expected <Variable>, <LifecycleHandler>",
        ),
        ("<ServerPlugin handle='p' type='Probe'/>", "expected the attributes handle and component"),
        (&plugin.repeat(2), "the handle \"p\" is used twice"),
        ("<Variable name='n' type='integer'>1.5</Variable>", "\"1.5\" is no integer"),
        ("<Variable name='n' type='float'>1</Variable>", "the types are boolean"),
        (&"<Variable name='n' type='text'/>".repeat(2), "given twice"),
        ("<ServerPlugin", "3:1"),
        (&"<a>".repeat(100_000), "limit"),
        (&" ".repeat(2 << 20), "over 1 MiB"),
    ];
    for (body, cause) in cases {
        let fixture = Fixture::with(&[("a-sound", "LifecycleHandler a")]);
        fixture.write("broken", format!("<Extension>\n{body}\n</Extension>"));
        let error = fixture.try_start().err().unwrap().to_string();
        assert!(
            error.contains("extension \"broken\"")
                && error.contains("Extension.xml")
                && error.contains(cause),
            "{error}"
        );
        assert!(fixture.log.take().is_empty());
    }
}

#[test]
fn a_folder_with_no_manifest_is_not_passed_over() {
    let fixture = Fixture::with(&[]);
    std::fs::create_dir(fixture.folder.path().join("gate")).unwrap();
    assert!(fixture.try_start().err().unwrap().to_string().contains("extension \"gate\""));
}

#[test]
fn variables_are_typed_and_inherited_however_the_file_was_saved() {
    let text = "<?xml version='1.0'?>\r\n<Extension><!-- é -->\r\n\
        <Variable name='a' type='integer'> -3 </Variable><Variable name='b' type='boolean'>true</Variable>\r\n\
        <ServerPlugin handle='p' component='Probe'><Variable name='b' type='number'>1.5</Variable>\
        <Variable name='c' type='text'>Zo<!-- -->ë &amp; co</Variable></ServerPlugin></Extension>\r\n";
    let with_mark = format!("\u{feff}{text}");
    for bytes in [
        text.into(),
        with_mark.clone().into_bytes(),
        with_mark.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        let fixture = Fixture::with(&[]);
        fixture.write("one", bytes);
        let mut kit = fixture.start();
        let (extensions, world) = parts(&mut kit);
        let variables = extensions
            .with_plugin(world, None, ("one", "p"), |_: &mut Probe, cx| cx.variables().clone())
            .unwrap();
        let expected = [
            ("a", &Variable::Integer(-3)),
            ("b", &Variable::Number(1.5)),
            ("c", &"Zoë & co".into()),
        ];
        assert_eq!(Vec::from_iter(variables.iter()), expected);
        assert_eq!(
            variables.get::<String>("a").unwrap_err().to_string(),
            "the variable \"a\" must have the type text"
        );
    }
}
