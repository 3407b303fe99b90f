//! `bw serve` with scripts and extensions, and `bw defs scaffold --lua`.

use std::io::{BufRead, BufReader, Write};

use serde_json::json;

use crate::serving::{Serving, report};
use crate::support::{CORPUS, Folder, Run, arena, bw, checkout, corpus, trees};

fn ping(answer: &str) -> String {
    format!(
        "local Account = {{}}\nfunction Account:base_ping(token)\n  self.client:pong({answer})\nend\nreturn Account\n"
    )
}

#[test]
fn a_script_answers_and_is_edited_while_its_client_stays() {
    let scripts = Folder::with(&[("Account.lua", &ping("token + 1"))]);
    let mut server =
        Serving::start(&arena(), "Account", &["--guests", "--scripts", &scripts.path("")]);
    let mut client = server.client("connect", &["-ubob", "--linger=0"]).spawn().unwrap();
    let mut input = client.stdin.take().unwrap();
    let mut events =
        BufReader::new(client.stdout.take().unwrap()).lines().map(|it| report(&it.unwrap()));
    let mut pong = || {
        writeln!(input, "base.ping [41]").unwrap();
        events.find(|it| it["name"] == "pong").unwrap()["args"].clone()
    };
    assert_eq!(pong(), json!([42]));

    scripts.write("Account.lua", "local Account = {}\nfunction oops(");
    server.wait_for_log("Account.lua:2: ");
    assert_eq!(pong(), json!([42]));

    scripts.write("Account.lua", format!("\u{feff}{}", ping("token * 2").replace('\n', "\r\n")));
    server.wait_for_log("reloaded");
    assert_eq!(pong(), json!([82]));
    drop(input);
    assert!(client.wait().unwrap().success());
}

#[test]
fn extensions_run_with_or_without_entity_scripts() {
    let manifest = r#"<Extension><LoginHandler handle="door" script="door.lua"/></Extension>"#;
    let door =
        "return { on_login = function(_, _, login) return login.name ~= 'eve', 'not you' end }";
    let folder = Folder::with(&[
        ("extensions/club/Extension.xml", manifest),
        ("extensions/club/scripts/door.lua", door),
        ("scripts/Account.lua", &ping("token")),
    ]);
    let [extensions, scripts] = ["extensions", "scripts"].map(|name| folder.path(name));
    let options = ["--guests", "--extensions", &extensions, "--scripts", &scripts];
    for options in [&options[..3], &options] {
        let server = Serving::start(&arena(), "Account", options);
        let connect = |user| Run::of(&mut server.client("connect", &[user, "--linger=0"]), "");
        connect("-ueve").fails("not you");
        connect("-ubob").ok();
    }
}

#[test]
fn scripts_that_cannot_work_stop_the_start_and_say_why() {
    for (name, text, cause) in [
        ("Account.lua", "local x = = 1", "Account.lua:1: "),
        ("Account.lua", "local Account = {}", "Account.lua"),
        ("account.lua", "return {}", "it must be called Account.lua"),
        ("main.lua", "return { on_start = function() error('no map') end }", "main.lua:1: no map"),
    ] {
        let folder = Folder::with(&[(&format!("scripts/{name}"), text)]);
        let [data, scripts] = ["data", "scripts"].map(|name| folder.path(name));
        let options = ["--listen=127.0.0.1:0", "--data", &data, "--scripts", &scripts];
        bw(["serve", "-qr", &arena()].iter().chain(&options)).fails(cause);
    }
}

/// A server starts only if each script compiles, and names only methods that its type has.
fn assert_starters_load(options: &[String]) {
    let scripts = Folder::with(&[]);
    let out = scripts.path("");
    bw(["defs", "scaffold", "-q", "--lua", "-o", &out].map(String::from).iter().chain(options))
        .ok();
    let mut options = Vec::from_iter(options.iter().map(String::as_str));
    options.extend(["--scripts", &out]);
    Serving::with_options("true", &options).interrupt();
}

#[test]
fn starter_scripts_load_for_any_names() {
    let body = "<BaseMethods><!-- ]] --><end><Exposed/><Args><self>STRING</self><print>INT8</print>\
                </Args></end><a-b><Exposed/></a-b></BaseMethods>";
    let res = Folder::res(&["main", "world", "nil", "Fine"].map(|name| (name, body)));
    assert_starters_load(&[format!("--res={}", res.path(""))]);
    assert_starters_load(&[format!("--res={}", checkout("defs-fixtures/macro/hostile"))]);
    for tree in trees() {
        assert_starters_load(&tree.options);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn starter_scripts_load_for_the_corpus() {
    for (name, dialect) in CORPUS {
        let res = corpus(&format!("{name}/res"));
        assert_starters_load(&[format!("--res={res}"), format!("--dialect={dialect}")]);
    }
}

#[test]
fn a_starter_script_prints_its_calls_and_is_never_overwritten() {
    let scripts = Folder::with(&[("Avatar.lua", "return {}")]);
    bw(["defs", "scaffold", "--lua", "-qr", &arena(), "-o", &scripts.path("")]).ok();
    assert_eq!(scripts.read("Avatar.lua"), "return {}");
    assert!(
        scripts
            .read(".types/entities.lua")
            .contains("---@field pong fun(self: Account.Clients, token: integer)")
    );
    let mut server =
        Serving::start(&arena(), "Account", &["--guests", "--scripts", &scripts.path("")]);
    Run::of(&mut server.client("connect", &["-ubob", "--linger=0"]), "base.ping [7]").ok();
    server.wait_for_log("base_ping 7");
}
