//! The admin page's API, over HTTP on loopback. `tests/admin` has the page itself in a browser.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Child;

use serde_json::{Value as Json, json};

use crate::serving::Serving;
use crate::support::{Folder, Run, arena};

struct Site {
    server: Serving,
    address: String,
    token: String,
}

impl Site {
    fn start(options: &[&str]) -> Self {
        let options = [&["--admin=127.0.0.1:0", "--guests"], options].concat();
        let mut server = Serving::start(&arena(), "Avatar", &options);
        let line = server.wait_for("http://", 1);
        let address = line.split_once("http://").unwrap().1.trim_end_matches('/').into();
        let token = server.data.read("admin.token").trim().into();
        Self { server, address, token }
    }

    /// Gives the status, the headers in lower case, and the body.
    fn send(&self, request: &str, headers: &str, body: &str) -> (u16, String, String) {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let length = body.len();
        let request = format!(
            "{request} HTTP/1.1\r\nHost: {}\r\nConnection: close\r\n{headers}\
             Content-Type: application/json\r\nContent-Length: {length}\r\n\r\n{body}",
            self.address
        );
        stream.write_all(request.as_bytes()).unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        let (head, body) = answer.split_once("\r\n\r\n").unwrap();
        (head[9..12].parse().unwrap(), head.to_lowercase(), body.into())
    }

    fn ask(&self, request: &str, body: &str) -> (u16, String) {
        let (status, _, body) =
            self.send(request, &format!("Authorization: Bearer {}\r\n", self.token), body);
        (status, body)
    }

    #[track_caller]
    fn ok(&self, request: &str, body: &str) -> Json {
        let (status, body) = self.ask(request, body);
        assert_eq!(status, 200, "{request}: {body}");
        serde_json::from_str(&body).unwrap()
    }

    fn metric(&self, name: &str) -> f64 {
        let (_, text) = self.ask("GET /metrics", "");
        let value = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
        value.unwrap().parse().unwrap()
    }

    fn join(&mut self, name: &str) -> Child {
        let client = self.server.client("connect", &["-u", name]).spawn().unwrap();
        self.server.wait_for("plays", 1);
        client
    }

    fn try_login(&self, name: &str) -> Run {
        Run::of(&mut self.server.client("connect", &["-u", name, "--linger=0"]), "")
    }
}

#[test]
fn all_but_the_page_itself_needs_the_token() {
    let site = Site::start(&[]);
    let token = &site.token;
    for request in [
        "GET /metrics",
        "GET /api/overview",
        "GET /api/players",
        "GET /api/log",
        "GET /api/entities/1",
        "POST /api/backups",
        "POST /api/players/1/kick",
        "DELETE /api/accounts?name=alice",
        "PUT /api/scripts/files/main.lua",
        "OPTIONS /api/bans",
        "POST /",
        "GET /../admin.token",
        &format!("GET /api/overview?token={token}"),
    ] {
        for headers in [
            String::new(),
            "Authorization: Bearer \r\n".into(),
            format!("Authorization: Bearer {}\r\n", &token[1..]),
            format!("Cookie: token={token}\r\nOrigin: http://other.example\r\n"),
        ] {
            let (status, head, _) = site.send(request, &headers, "");
            assert!(status == 401 && !head.contains("access-control"), "{request}: {head}");
        }
    }
    let (status, head, page) = site.send("GET /", "", "");
    assert!(status == 200 && head.contains("frame-ancestors 'none'") && !page.contains(token));
    let file = Path::new(&site.server.data.path("admin.token")).metadata().unwrap();
    assert_eq!(file.permissions().mode() & 0o777, 0o600);
}

#[test]
fn it_is_off_by_default() {
    let mut server = Serving::start(&arena(), "Avatar", &[]);
    assert!(!server.interrupt().contains("http://"));
    assert!(!Path::new(&server.data.path("admin.token")).exists());
}

#[test]
fn a_player_is_found_kicked_banned_and_let_back_and_all_of_it_is_logged() {
    let mut site = Site::start(&[]);
    assert_eq!(site.metric("bw_clients"), 0.0);
    let [mut alice, mut bob] = ["Alice", "bob"].map(|name| site.join(name));
    assert_eq!(site.metric("bw_clients"), 2.0);

    let found = site.ok("GET /api/players?search=ALI", "");
    assert_eq!([&found["online"], &found["matching"]], [2, 1]);
    let player = &found["players"][0];
    let entity = site.ok(&format!("GET /api/entities/{}", player["entity"]), "");
    assert_eq!([&entity["type"], &entity["player"]], ["Avatar", "Alice"]);
    let space = site.ok(&format!("GET /api/spaces/{}", entity["space"]), "");
    assert_eq!(space["entities"].as_array().unwrap().len(), 2);

    site.ok(&format!("POST /api/players/{}/kick", player["id"]), "");
    alice.wait().unwrap();
    site.ok("POST /api/bans", r#"{"name": "bob", "seconds": 600, "reason": "spam"}"#);
    bob.wait().unwrap();
    site.try_login("bob").fails("spam");
    assert_eq!(site.ok("GET /api/bans", "")["bans"][0]["name"], "bob");
    site.ok("DELETE /api/bans?name=bob", "");
    site.try_login("bob").ok();
    assert_eq!(site.ask("DELETE /api/bans?name=bob", "").0, 404);

    let recent = site.ok("GET /api/log", "").to_string();
    site.server.interrupt();
    let log = site.server.log();
    for action in ["127.0.0.1 kicked", "127.0.0.1 banned", "127.0.0.1 unbanned"] {
        assert!(recent.contains(action) && log.contains(action), "{action}: {log}");
    }
}

#[test]
fn accounts_are_changed_and_backed_up() {
    let mut site = Site::start(&[]);
    let carol = |password: &str| json!({ "name": "carol", "password": password }).to_string();
    site.ok("POST /api/accounts", &carol("a secret"));
    assert_eq!(site.ask("POST /api/accounts", &carol("again")).0, 409);
    site.try_login("carol").fails("wrong name or password");
    site.ok("PUT /api/accounts", &carol("wonderland"));
    site.try_login("carol").ok();

    let backup = site.ok("POST /api/backups", "");
    site.ok("DELETE /api/accounts?name=carol", "");
    assert_eq!(site.ok("GET /api/accounts", "")["accounts"], json!([]));
    let list = ["account", "list", "--data", backup["path"].as_str().unwrap()];
    assert_eq!(crate::support::bw(list).ok(), "carol\n");
    site.server.interrupt();
    assert!(!site.server.log().contains("a secret"));
}

#[test]
fn a_script_is_uploaded_unless_it_is_wrong_or_leaves_its_folder() {
    let folder = Folder::with(&[("scripts/main.lua", "return {}")]);
    let mut site = Site::start(&["--scripts", &folder.path("scripts")]);
    for (name, text) in [("main.lua", "return {"), ("..%2Fout.lua", "return {}"), ("a.txt", "")] {
        assert_eq!(site.ask(&format!("PUT /api/scripts/files/{name}"), text).0, 400, "{name}");
    }
    assert_eq!(folder.list(), ["scripts/main.lua"]);
    site.ok(
        "PUT /api/scripts/files/main.lua",
        "return { on_reload = function() error('oops') end }",
    );
    site.server.wait_for_log("oops");
    let status = &site.ok("GET /api/code", "")["scripts"];
    assert!(status["last_error"].as_str().unwrap().starts_with("main.lua:1: oops"), "{status}");
}

#[test]
fn viewers_that_stall_hold_up_neither_the_game_nor_other_viewers() {
    let site = Site::start(&[]);
    let request =
        format!("GET /metrics HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {}\r\n\r\n", site.token);
    let stall = |text: &str| {
        let mut stream = TcpStream::connect(&site.address).unwrap();
        stream.set_nonblocking(true).unwrap();
        assert!(stream.write(text.as_bytes()).unwrap() > 0);
        stream
    };
    let _silent = Vec::from_iter((0..20).map(|_| stall("GET /metr")));
    let _deaf = Vec::from_iter((0..4).map(|_| stall(&request.repeat(5000))));
    let ticks = site.metric("bw_ticks_total");
    site.try_login("alice").ok();
    assert!(site.metric("bw_ticks_total") > ticks);
}
