//! The commands against each other when something goes wrong: exit 0 means that it arrived.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use serde_json::json;

use crate::serving::{Serving, report, signal};
use crate::support::{Folder, Run, arena, command, property};

fn with_settings(player: &str, settings: &str) -> Serving {
    let folder = Folder::with(&[("server.toml", settings)]);
    Serving::start(&arena(), player, &["--guests", "--config", &folder.path("server.toml")])
}

fn pings(count: usize) -> String {
    (0..count).map(|token| format!("base.ping [{token}]\n")).collect()
}

#[test]
fn bots_fail_if_their_server_dies_during_the_run() {
    let mut server = Serving::start(&arena(), "Avatar", &["--guests"]);
    let bots = server.client("bots", &["-n3", "--duration=3"]).spawn().unwrap();
    server.wait_for("plays", 3);
    server.child.kill().unwrap();
    let output = bots.wait_with_output().unwrap();
    let report = report(str::from_utf8(&output.stdout).unwrap());
    assert_eq!((output.status.code(), &report["failed"]), (Some(1), &json!(3)));
}

#[test]
fn a_call_to_a_server_that_has_hung_fails() {
    for transport in ["udp", "tcp"] {
        let mut server = Serving::start(&arena(), "Account", &["--guests"]);
        let mut connect =
            server.client("connect", &["-ualice", "--wait=1", "--transport", transport]);
        let mut client = connect.spawn().unwrap();
        let mut events = BufReader::new(client.stdout.take().unwrap()).lines();
        events.find(|it| it.as_ref().unwrap().contains("\"player\""));
        server.wait_for("plays", 1);
        signal(&server.child, "STOP");
        client.stdin.take().unwrap().write_all(b"base.ping [1]").unwrap();
        let output = client.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{transport}");
        assert!(String::from_utf8(output.stderr).unwrap().contains("did not confirm the log-off"));
    }
}

#[test]
fn a_script_that_the_server_takes_for_a_flood_fails() {
    let server = with_settings("Account", "[limits]\nmessages_per_second = 5");
    for transport in ["udp", "tcp"] {
        let mut connect =
            server.client("connect", &["-ualice", "--linger=0", "--transport", transport]);
        Run::of(&mut connect, pings(20)).fails("the server dropped this client");
    }
}

#[test]
fn a_long_script_arrives_whole() {
    let mut server = Serving::start(&arena(), "Account", &["--guests"]);
    let mut connect = server.client("connect", &["-ualice", "--linger=0"]);
    Run::of(&mut connect, pings(2000)).ok();
    let printed = server.interrupt();
    let calls = printed.lines().filter_map(|it| it.strip_prefix("alice: Account 1 "));
    assert!(calls.eq(pings(2000).lines()));
}

#[test]
fn a_script_whose_reader_goes_away_before_its_end_fails() {
    let server = Serving::start(&arena(), "Account", &["--guests"]);
    let mut client = server.client("connect", &["-ualice"]).spawn().unwrap();
    drop(client.stdout.take());
    let script = "# nothing\n".repeat(500) + &pings(500);
    client.stdin.take().unwrap().write_all(script.as_bytes()).unwrap();
    let output = client.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8(output.stderr).unwrap().contains("the session ended before line"));
}

#[test]
fn bots_slow_down_for_a_limit_on_logins_and_the_server_logs_a_few_of_its_refusals() {
    for transport in ["udp", "tcp"] {
        let mut server = with_settings("Avatar", "[limits]\ntrusts_loopback = false");
        let mut bots = server.client("bots", &["-n30", "--duration=0", "--transport", transport]);
        assert_eq!(report(&Run::of(&mut bots, "").ok())["logged_on"], 30);
        server.interrupt();
        assert!((1..40).contains(&server.log().matches("refused").count()), "{transport}");
    }
}

#[test]
fn a_wrong_password_is_logged_without_the_password() {
    let mut server = Serving::start(&arena(), "Account", &[]);
    Run::of(&mut server.client("connect", &["-ualice"]), "").fails("password");
    server.interrupt();
    let log = server.log();
    assert!(log.contains("the password is wrong") && log.contains("alice"), "{log}");
    assert!(!log.contains("wonderland"));
}

#[test]
fn output_that_nobody_reads_stops_neither_play_nor_the_shutdown() {
    let mut server = Serving::start(&arena(), "Account", &["--guests"]);
    let script = format!("base.storePortrait [{{\"hex\":\"{}\"}}]\n", "00".repeat(2000)).repeat(30);
    Run::of(&mut server.client("connect", &["-ualice", "--linger=0"]), script).ok();
    signal(&server.child, "TERM");
    assert!(server.child.wait().unwrap().success());
}

#[test]
fn a_hang_up_stops_the_server_in_good_order_unless_it_is_ignored() {
    // Tests that run under `nohup` pass that on to every server that they start.
    let shell = std::process::Command::new("sh").args(["-c", "kill -HUP $$"]).status().unwrap();
    if !shell.success() {
        let mut server = Serving::start(&arena(), "Account", &["--guests"]);
        signal(&server.child, "HUP");
        assert!(server.child.wait().unwrap().success());
    }

    let server = Serving::start_after("trap '' HUP", &arena(), "Account", &["--guests"]);
    signal(&server.child, "HUP");
    Run::of(&mut server.client("connect", &["-ualice", "--linger=0"]), pings(1)).ok();
}

#[test]
fn the_server_raises_its_limit_of_descriptors_or_says_what_it_costs() {
    for (limit, is_logged) in [("ulimit -Sn 40", false), ("ulimit -n 40", true)] {
        let mut server = Serving::start_after(limit, &arena(), "Account", &["--guests"]);
        let _streams =
            Vec::from_iter((0..60).map(|_| TcpStream::connect(&server.address).unwrap()));
        Run::of(&mut server.client("connect", &["-ualice", "--linger=0"]), pings(1)).ok();
        server.interrupt();
        let log = server.log();
        let said = ["cannot accept a connection", "ulimit -n 1088"].map(|text| log.contains(text));
        assert_eq!(said, [is_logged; 2], "{log}");
    }
}

#[test]
fn properties_that_need_python_are_named_until_the_settings_give_them_a_value() {
    let opaque = "USER_TYPE<implementedBy>Grid.converter</implementedBy>";
    let properties =
        [("grid", opaque), ("map", opaque), ("gold", "INT32")].map(|(name, ty)| property(name, ty));
    let body = format!("<Properties>{}</Properties>", properties.concat());
    let res = Folder::res(&[("Hero", &body)]);
    let settings = res.path("server.toml");
    res.write(
        "server.toml",
        "guests = true\n[properties.Hero]\ngrid = { hex = \"0102\" }\ngold = 7",
    );

    let mut server = Serving::start(&res.path(""), "Hero", &["--config", &settings]);
    let events =
        Run::of(&mut server.client("connect", &["-ualice", "--linger=0"]), "entities").ok();
    assert!(events.contains(r#"{"grid":{"hex":"0102"},"map":{"hex":""},"gold":7}"#), "{events}");
    server.interrupt();
    let log = server.log();
    assert!(log.contains("Hero.map") && !log.contains("Hero.grid"), "{log}");

    for (wrong, cause) in [
        ("[properties.Hero]\ngold = 'much'", "Hero.gold"),
        ("[properties.Hero]\nsilver = 1", "Hero.silver: there is no such property"),
        ("[properties.Villain]\ngold = 1", "Villain"),
        ("\ntickrate = 1", "line 2"),
    ] {
        res.write("server.toml", wrong);
        let mut serve =
            command(["serve", "-qr", &res.path(""), "--player=Hero", "--listen=127.0.0.1:0"]);
        Run::of(serve.args(["--config", &settings, "--data", &res.path("data")]), "").fails(cause);
    }
}
