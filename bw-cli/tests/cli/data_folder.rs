//! `bw backup`, and `bw serve` and `bw account` on a folder that has lost a file.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command};

use crate::support::{Folder, Run, arena, bw, command};

/// A `bw serve`, which is killed when it is dropped.
struct Serving {
    child: Child,
    address: String,
}

impl Serving {
    fn start(data: &str) -> Self {
        let mut child = serve(data).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let address = line.trim().strip_prefix("listening on ").unwrap().into();
        Self { child, address }
    }

    fn connect(&self, key: &str, user: &str, password: &str) -> Run {
        let mut connect = command(["connect", &self.address, "-qr", &arena(), "--linger=0"]);
        connect.args(["--public-key", key, "--user", user]).env("BIGWORLD_PASSWORD", password);
        Run::of(&mut connect, "")
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

fn serve(data: &str) -> Command {
    let mut serve = command(["serve", "-qr", &arena(), "--player=Account", "--guests"]);
    serve.args(["--listen=127.0.0.1:0", "--data", data]);
    serve
}

fn account(data: &str, args: &[&str]) -> Run {
    let mut account = command(["account", "--data", data]);
    Run::of(account.args(args).env("BIGWORLD_PASSWORD", "wonderland"), "")
}

#[test]
fn a_backup_of_a_running_server_brings_back_a_folder_that_has_lost_its_files() {
    let folder = Folder::with(&[]);
    let [data, backup] = ["data", "backup"].map(|name| folder.path(name));
    let server = Serving::start(&data);
    folder.write("shipped.pubkey", folder.read("data/loginapp.pubkey"));
    account(&data, &["add", "alice"]).ok();
    let back_up = || bw(["backup", "--data", &data, &backup]);
    assert_eq!(back_up().ok(), format!("backed up {data} to {backup}\n"));
    back_up().fails("exists already");
    drop(server);

    fs::remove_file(folder.path("data/server.db")).unwrap();
    Run::of(&mut serve(&data), "").fails("server.db is missing or empty");
    for args in [&["add", "eve"][..], &["password", "alice"], &["remove", "alice"], &["list"]] {
        account(&data, args).fails("server.db is missing or empty");
    }
    fs::remove_file(folder.path("data/loginapp.privkey")).unwrap();
    Run::of(&mut serve(&data), "").fails("loginapp.privkey is missing or empty");

    fs::rename(&data, folder.path("broken")).unwrap();
    assert!(Command::new("cp").args(["-Rp", &backup, &data]).status().unwrap().success());
    let server = Serving::start(&data);
    let key = folder.path("shipped.pubkey");
    server.connect(&key, "ALICE", "a guess").fails("wrong name or password");
    assert!(server.connect(&key, "ALICE", "wonderland").ok().contains("logged_on"));
}

#[test]
fn a_backup_of_no_folder_fails_and_makes_nothing() {
    let folder = Folder::with(&[]);
    bw(["backup", "--data", &folder.path("typo"), &folder.path("backup")])
        .fails("there is no database in");
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 0);
}

#[test]
fn another_spelling_of_an_account_is_refused_with_the_right_one() {
    let folder = Folder::with(&[]);
    let data = folder.path("data");
    account(&data, &["add", "alice"]).ok();
    account(&data, &["add", "ALICE"]).fails(r#""ALICE" exists already (it is spelt "alice")"#);
    for action in ["password", "remove"] {
        account(&data, &[action, "Alice"]).fails(r#"no account "Alice" (it is spelt "alice")"#);
    }
    account(&data, &["add", "\u{200B}"]).fails("a name needs a visible character");
    assert_eq!(account(&data, &["list"]).ok(), "alice\n");
}
