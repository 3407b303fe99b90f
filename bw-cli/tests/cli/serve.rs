//! `bw serve`, with `bw account`, `bw connect` and `bw bots` against it on loopback.

use std::io::{BufRead, BufReader, Read};
use std::process::Command;

use serde_json::json;

use crate::serving::{Serving, report};
use crate::support::{CORPUS, Folder, Run, arena, bw, corpus, property};

#[test]
fn only_accounts_get_in_and_calls_are_printed() {
    let mut server = Serving::start(&arena(), "Account", &[]);
    let connect = || {
        Run::of(
            &mut server.client("connect", &["-ualice", "--linger=0"]),
            r#"base.createCharacter ["\u001b[2J", 3]"#,
        )
    };
    connect().fails("wrong name or password");
    assert_eq!(server.account(&["add", "alice"]).ok(), "added alice\n");
    server.account(&["add", "alice"]).fails("exists already");
    assert_eq!(server.account(&["list"]).ok(), "alice\n");
    connect().ok();
    server.account(&["remove", "alice"]).ok();
    server.account(&["remove", "alice"]).fails("no account");
    connect().fails("wrong name or password");
    let printed = server.interrupt();
    assert!(
        printed.contains(r#"alice: Account 1 base.createCharacter ["\u001b[2J",3]"#),
        "{printed}"
    );
}

#[test]
fn a_cell_is_inferred_and_ctrl_c_logs_clients_off() {
    let res = Folder::res(&[(
        "Hero",
        &format!("<Properties>{}</Properties>", property("level", "UINT8")),
    )]);
    let mut server = Serving::start(&res.path(""), "Hero", &["--guests"]);
    let mut client = server.client("connect", &["-ubob"]).spawn().unwrap();
    let mut events =
        BufReader::new(client.stdout.take().unwrap()).lines().map(|it| report(&it.unwrap()));
    let entered = events.find(|it| it["event"] == "enter").unwrap();
    assert_eq!(entered["properties"], json!({"level": 0}));
    assert!(server.interrupt().contains("bob: the server is stopping"));
    assert_eq!(events.last().unwrap()["reason"], "the server ended the session");
    client.wait().unwrap();
}

#[test]
fn wrong_settings_are_named() {
    let folder = Folder::with(&[("server.toml", "tickrate = 20")]);
    let serve = |options: &[&str]| {
        bw(["serve", "-qr", &arena(), "--data", &folder.path("data")].iter().chain(options))
    };
    serve(&["--player", "Arena"]).fails("there are: Account, Avatar");
    serve(&["--player", "Avatar", "--config", &folder.path("server.toml")]).fails("tickrate");
}

#[test]
fn bots_get_in_move_and_follow_their_scenario() {
    let mut server = Serving::start(&arena(), "Avatar", &["--guests"]);
    server.data.write("scenario", "\u{feff}# Greet.\r\nbase.addFriend [\"$name\"]\r\nrepeat\r\ncell.say [\"hi\"]\r\nwait 0.2\r\n");
    let options =
        ["--count=30", "--duration=3s", "--threads=2", "--scenario", &server.data.path("scenario")];
    let report = report(&Run::of(&mut server.client("bots", &options), "").ok());
    assert_eq!(
        [&report["logged_on"], &report["dropped"], &report["failures"]],
        [&json!(30), &json!(0), &json!({})]
    );
    assert!(report["seconds"].as_f64().unwrap() >= report["ramp_seconds"].as_f64().unwrap() + 3.0);
    assert!(
        report["round_trip_ms"]["p50"].is_number()
            && report["bytes_per_second"]["in"].as_u64() > Some(0)
    );

    let printed = server.interrupt();
    let count = |start: &str, end: &str| {
        printed.lines().filter(|it| it.starts_with(start) && it.ends_with(end)).count()
    };
    assert_eq!((count("bot7:", r#"base.addFriend ["bot7"]"#), count("bot", "logged off")), (1, 30));
    assert!(count("bot30:", r#"cell.say ["hi"]"#) > 1);
}

#[test]
fn failed_bots_are_counted_by_cause_and_fail_the_run() {
    let settings = Folder::with(&[("server.toml", "max_clients = 3")]);
    let mut server = Serving::start(
        &arena(),
        "Avatar",
        &["--guests", "--config", &settings.path("server.toml")],
    );
    let refused = report(
        &Run::of(&mut server.client("bots", &["--count=5", "--duration=0"]), "")
            .fails("2 of 5 bots failed"),
    );
    assert_eq!(
        (&refused["logged_on"], Vec::from_iter(refused["failures"].as_object().unwrap().values())),
        (&json!(3), vec![&json!(2)])
    );

    let bots = server
        .client("bots", &["--count=2", "--duration=5m", "--user-prefix=late"])
        .spawn()
        .unwrap();
    let lines = server.output.by_ref().lines().map(Result::unwrap);
    lines.filter(|it| it.starts_with("late") && it.contains("plays")).nth(1).unwrap();
    server.interrupt();
    let output = bots.wait_with_output().unwrap();
    assert_eq!(
        (output.status.code(), &report(str::from_utf8(&output.stdout).unwrap())["dropped"]),
        (Some(1), &json!(2))
    );
}

#[test]
fn what_cannot_work_is_refused_before_any_bot_logs_on() {
    let mut server = Serving::start(&arena(), "Avatar", &["--guests"]);
    for (scenario, cause) in [
        ("\nbase.fly", "line 2: no type exposes a base method \"fly\""),
        ("base.ping [-1]", "line 1"),
        ("wait never", "never"),
    ] {
        server.data.write("scenario", scenario);
        Run::of(
            &mut server.client("bots", &["-n1", "--scenario", &server.data.path("scenario")]),
            "",
        )
        .fails(cause);
    }
    let bots = server.client("bots", &["-n1000"]);
    let mut limited = Command::new("sh");
    let output = limited
        .args(["-c", r#"ulimit -n 100 && exec "$0" "$@""#])
        .arg(bots.get_program())
        .args(bots.get_args())
        .output()
        .unwrap();
    assert!(
        !output.status.success()
            && String::from_utf8(output.stderr).unwrap().contains("ulimit -n 1098")
    );
    assert!(!server.interrupt().contains("plays"));
}

#[test]
#[ignore = "needs the corpus"]
fn each_corpus_game_is_served_to_two_who_meet() {
    for (name, dialect) in CORPUS {
        let player = if name == "stargate_worlds" { "SGWPlayer" } else { "Avatar" };
        let player = if name == "bigworld-simple" { "ClientAvatar" } else { player };
        let res = corpus(&format!("{name}/res"));
        let mut server = Serving::start(&res, player, &["--guests", "--dialect", dialect]);
        let connect = |user| server.client("connect", &["-u", user, "--dialect", dialect]);
        let mut clients = ["alice", "bob"].map(|user| connect(user).spawn().unwrap());
        let outputs = clients.each_mut().map(|client| {
            let mut lines = BufReader::new(client.stdout.take().unwrap()).lines();
            let mut entered = 0;
            while entered < 2 {
                let line = lines.next().unwrap_or_else(|| panic!("{name}: they never met"));
                let event = report(&line.unwrap());
                assert_ne!(event["event"], "skipped", "{name}: {event}");
                if event["event"] == "enter" {
                    entered += 1;
                }
            }
            lines
        });
        assert!(server.interrupt().contains("bob: the server is stopping"), "{name}");
        for (lines, mut client) in outputs.into_iter().zip(clients) {
            let last = report(&lines.last().unwrap().unwrap());
            assert_eq!(last["reason"], "the server ended the session", "{name}");
            client.wait().unwrap();
        }
    }
}
