//! `bw connect`, against the arena's server on loopback.

use arena::ArenaGame;
use bw_server::{Backend, Config, Memory, Running, Server};
use serde_json::{Value as Json, json};

use crate::support::{self, Folder, Run, command, json_lines, squeezed};

struct Arena {
    server: Running<ArenaGame>,
    folder: Folder,
}

impl Arena {
    fn start() -> Self {
        let backend = Backend::in_memory(Memory::default().with_account("alice", "wonderland"));
        let config = Config { guests: false, ..Config::local() };
        let game = ArenaGame::default();
        let server = Server::bind(config, backend, arena::server::definitions(), game).unwrap();
        let folder = Folder::with(&[("key", &server.public_key().to_pem())]);
        Self { server: server.spawn().unwrap(), folder }
    }

    fn connect_with(&self, password: &str, options: &[&str], input: &str) -> Run {
        let address = self.server.address().to_string();
        let key = self.folder.path("key");
        let mut connect = command(["connect", &address, "-qr", &support::arena(), "-u", "alice"]);
        connect.args(["--public-key", &key, "--wait=60"]).args(options);
        Run::of(connect.env("BIGWORLD_PASSWORD", password), input)
    }

    fn connect(&self, options: &[&str], input: &str) -> Run {
        self.connect_with("wonderland", options, input)
    }
}

fn of_kind<'j>(lines: &'j [Json], event: &str) -> Vec<&'j Json> {
    lines.iter().filter(|line| line["event"] == event).collect()
}

/// Each run also shows that the one before it logged off: an account has one session at a time.
#[test]
fn a_call_is_answered_on_each_transport() {
    let arena = Arena::start();
    for transport in ["udp", "tcp", "websocket"] {
        let options = ["--json", "--transport", transport, "--linger=0"];
        let lines = json_lines(&arena.connect(&options, "base.ping [7]\nwait pong").ok());
        let id = &lines[1]["entity"];
        assert_eq!(lines[1]["properties"]["accountName"], "alice");
        assert_eq!(
            [&lines[..1], &lines[2..]].concat(),
            [
                json!({"event": "logged_on", "message": ""}),
                json!({"event": "call", "entity": id, "type": "Account", "side": "base", "name": "ping", "args": [7]}),
                json!({"event": "method", "entity": id, "type": "Account", "name": "pong", "args": [7]}),
                json!({"event": "logged_off", "reason": "the client logged off"}),
            ],
            "{transport}"
        );
    }
}

#[test]
fn at_the_end_of_the_input_it_waits_for_replies_and_logs_off() {
    let lines = squeezed(&Arena::start().connect(&[], "base.ping [7]").ok());
    let words = Vec::from_iter(lines.iter().map(|line| line.split(' ').next().unwrap()));
    assert_eq!(words, ["logged_on", "player", "call", "method", "logged_off"]);
    assert!(lines[2].ends_with(" base.ping [7]") && lines[3].ends_with(" pong [7]"), "{lines:?}");
}

#[test]
fn lines_wait_for_the_world_that_they_need() {
    let script = r#"
        base.enterWorld ["Åsa"]
        cell.equip [{"kind": 3, "wear": 0.5}]
        move [1, 0, 2]
        Monster.cell.strike [1]
        cell.say ["\u001b[2J\u009b"]
        wait onChat
        entities"#;
    let lines = json_lines(&Arena::start().connect(&["--json"], script).ok());
    let calls = of_kind(&lines, "call").into_iter().map(|it| json!([it["type"], it["name"]]));
    let expected =
        [["Account", "enterWorld"], ["Avatar", "equip"], ["Monster", "strike"], ["Avatar", "say"]];
    assert_eq!(Json::from_iter(calls), json!(expected));
    assert_eq!(of_kind(&lines, "method").last().unwrap()["args"], json!(["Åsa", "\x1b[2J\u{9b}"]));
    let weapon = of_kind(&lines, "property").into_iter().find(|it| it["name"] == "weapon");
    assert_eq!(weapon.unwrap()["value"], json!({"kind": 3, "wear": 0.5}));
    let player = of_kind(&lines, "entity").into_iter().find(|it| it["type"] == "Avatar");
    assert_eq!(player.unwrap()["position"], json!([1.0, 0.0, 2.0]));
}

#[test]
fn a_bad_line_is_reported_and_the_rest_go_on() {
    let script = "base.ping [-1]\nbase.fly\nping\nbase.ping 7\nbase.ping [8]\nwait pong";
    let run = Arena::start().connect(&["--linger=0"], script);
    for words in ["1: Account.ping.token", "2: Account", "3: expected a line", "4: the arguments"] {
        assert!(run.stderr.contains(&format!("line {words}")), "{run:?}");
    }
    assert!(run.fails("4 lines failed").contains("pong [8]"));
}

#[test]
fn a_session_that_the_server_ends_leaves_lines_undone() {
    let run = Arena::start().connect(&[], "base.logOff\nwait pong");
    assert!(run.fails("ended before line 2").contains("the server ended the session"));
}

#[test]
fn a_refusal_says_why() {
    let arena = Arena::start();
    let run = arena.connect_with("looking-glass", &["--json"], "");
    assert!(!run.stderr.contains("looking-glass"));
    assert_eq!(json_lines(&run.fails("password"))[0]["event"], "log_on_failed");
    arena.connect(&["--digest=00000000000000000000000000000000"], "").fails("bw defs diff");
}
