use serde_json::json;

use crate::support::*;

fn res(properties: &[(&str, &str, &str)]) -> Folder {
    let property = |(name, ty, more): &(&str, &str, &str)| {
        format!(
            "<{name}><Type>{ty}</Type><Flags>BASE</Flags><Persistent>true</Persistent>{more}</{name}>"
        )
    };
    let body: String = properties.iter().map(property).collect();
    Folder::res(&[("Hero", &format!("<Properties>{body}</Properties>"))])
}

fn saves(data: &Folder, args: &[&str], input: impl AsRef<[u8]>) -> Run {
    Run::of(command(["saves", "--data", &data.path("")]).args(args), input)
}

/// A data folder with the accounts `bot1` and `bot2`.
fn with_accounts() -> Folder {
    let data = Folder::with(&[]);
    let mut add = command(["account", "add", "bot", "--count=2", "--data", &data.path("")]);
    let printed = Run::of(add.env("BIGWORLD_PASSWORD", "pw"), "").ok();
    assert_eq!(printed, "added 2 of bot1 to bot2; 0 existed\n");
    data
}

fn record(account: &str, name: &str, gold: u64) -> serde_json::Value {
    json!({
        "account": account, "name": "hero", "type": "Hero",
        "properties": {"gold": gold, "name": name, "scroll": {"hex": "00ff"}},
        "layouts": {"gold": "UINT64", "name": "UNICODE_STRING", "scroll": "BLOB"},
    })
}

#[test]
fn saves_are_imported_listed_shown_exported_and_deleted() {
    let data = with_accounts();
    let records = [record("bot1", "Zoë\u{1b}[2J", u64::MAX), record("bot2", "Bob", 2)];
    let from_windows = format!("\u{feff}{}\r\n\r\n{:#}\r\n", records[0], records[1]);
    assert_eq!(saves(&data, &["import", "-"], from_windows).ok(), "imported 2\n");
    assert_eq!(json_lines(&saves(&data, &["export"], "").ok()), records);
    let listed = json_lines(&saves(&data, &["list", "bot2"], "").ok());
    assert_eq!(listed, [json!({"account": "bot2", "name": "hero", "type": "Hero"})]);

    let edited =
        saves(&data, &["show", "bot2", "hero"], "").ok().replace("\"gold\": 2", "\"gold\": 3");
    saves(&data, &["import", "-"], edited).ok();
    saves(&data, &["delete", "bot1", "hero"], "").ok();
    saves(&data, &["delete", "bot1", "hero"], "").fails("has no save \"hero\"");
    assert_eq!(json_lines(&saves(&data, &["export"], "").ok()), [record("bot2", "Bob", 3)]);
}

#[test]
fn an_import_with_one_fault_stores_nothing() {
    let data = with_accounts();
    let good = record("bot1", "Ann", 1).to_string();
    for (second, cause) in [
        (record("nobody", "Bob", 1).to_string(), "there is no account \"nobody\""),
        (good.clone(), "one account and name"),
        (good.replace("bot1", "bot2").replace(":1,", ":-1,"), "\"hero\" of \"bot2\": gold"),
        (good.replace("UINT64", "UINT63"), "is no layout"),
        (good[..40].into(), "line 2"),
    ] {
        saves(&data, &["import", "-"], format!("{good}\n{second}")).fails(cause);
    }
    saves(&data, &["import", "-"], "").fails("there is no save in it");
    assert_eq!(saves(&data, &["list"], "").ok(), "");
}

#[test]
fn a_check_says_what_a_start_would_do_and_takes_declarations_from_a_file() {
    let data = with_accounts();
    saves(
        &data,
        &["import", "-"],
        format!("{}{}", record("bot1", "Ann", 1), record("bot2", "Ann", 2)),
    )
    .ok();
    let res = res(&[
        ("coins", "UINT64", ""),
        ("name", "UNICODE_STRING", "<Identifier>true</Identifier>"),
    ]);
    let check = |more: &[&str]| saves(&data, &[&["check", "-r", &res.path("")], more].concat(), "");
    let report = check(&[]).fails("Hero.name is `Unique`, but the saves");
    assert!(report.contains("\n- Hero.gold is gone") && report.contains("2 saves"), "{report}");
    let serve = [
        "serve",
        "--player=Hero",
        "--listen=127.0.0.1:0",
        "-r",
        &res.path(""),
        "--data",
        &data.path(""),
    ];
    bw(serve).fails("Hero.gold is gone");

    res.write("steps.toml", "\u{feff}steps = [\r\n{ rename = 'Hero.gold', to = 'coins' },\r\n]");
    assert_eq!(
        check(&["--migrations", &res.path("steps.toml")]).ok(),
        "2 saves read, and a start migrates 2\n"
    );
    res.write("steps.toml", "steps = [{ rename = 'Hero.gold' }]");
    check(&["--migrations", &res.path("steps.toml")]).fails("a step is { rename, to }");
}

#[cfg(unix)]
#[test]
fn saves_are_read_but_not_changed_beside_a_running_server() {
    let server = crate::serving::Serving::start(&arena(), "Account", &[]);
    server.account(&["add", "bot", "--count=3"]).ok();
    let bots = ["--count=3", "--duration=1"];
    Run::of(&mut server.client("bots", &bots), "").ok();
    while saves(&server.data, &["list"], "").ok().lines().count() < 3 {}
    saves(&server.data, &["delete", "bot1", "Account"], "").fails("server");
}
