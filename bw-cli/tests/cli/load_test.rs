//! The page of `bw bots`, its thresholds, and `bw report`.

use crate::serving::{Serving, report};
use crate::support::{Folder, Run, arena, bw};

/// It answers a ping after 0.4 s, and refuses one bot with markup.
fn slow_server(folder: &Folder) -> Serving {
    let account = "return { base_ping = function(self, token)
        self:after(0.4, function() self.client:pong(token) end) end }";
    folder.write("scripts/Account.lua", account);
    let main = "return { admit = function(name) return name ~= 'b2', '</script><img src=x>' end }";
    folder.write("scripts/main.lua", main);
    folder.write("scenario", "repeat\nbase.ping [1]\nwait pong\n");
    Serving::start(&arena(), "Account", &["--guests", "--scripts", &folder.path("scripts")])
}

#[test]
fn replies_are_timed_and_the_pages_of_two_runs_merge() {
    let folder = Folder::with(&[]);
    let server = slow_server(&folder);
    let [a, b, all, scenario] =
        ["a.html", "b.html", "all.html", "scenario"].map(|it| folder.path(it));
    let bots = |prefix, page| {
        let mut bots = server.client("bots", &["-n3", "--duration=2.5s", "--scenario", &scenario]);
        Run::of(bots.args(["--user-prefix", prefix, "--report", page]), "")
    };
    let (first, second) = std::thread::scope(|scope| {
        let first = scope.spawn(|| bots("a", &a));
        let second = bots("b", &b);
        (report(&first.join().unwrap().ok()), report(&second.fails("1 of 3 bots failed")))
    });

    let merged = report(&bw(["report", &a, &b, "-o", &all, "--json", "--threshold=failed=1"]).ok());
    assert_eq!([&merged["count"], &merged["logged_on"], &merged["failed"]], [6, 5, 1]);
    let [first, second, both] =
        [first, second, merged].map(|it| it["reply_ms"]["base.ping → pong"].clone());
    let count = |times: &serde_json::Value| times["count"].as_u64().unwrap();
    assert!(count(&both) >= 5 && count(&both) == count(&first) + count(&second));
    assert!(both["p50"].as_f64().unwrap() >= 300.0, "{both}");

    let page = folder.read("all.html");
    assert!(page.contains("base.ping → pong") && page.contains("&lt;img src=x&gt;"));
    assert!(!page.contains("<img") && !page.contains("http:") && !page.contains("https:"));
    let judge = |threshold| bw(["report", &all, "--threshold=failed=1", "--threshold", threshold]);
    judge("reply.p99=1m").ok();
    judge("reply.p50=200ms").fails("above 200 ms");
    folder.write(
        "a.html",
        folder.read("a.html").replace(r#""count":3"#, r#""count":18446744073709551615"#),
    );
    bw(["report", &a]).fails("damaged");
    bw(["report", &all]).fails("1 of 6 bots failed");
    bw(["report", &all, &b]).fails("a run that an earlier file has too");
}

#[test]
fn wrong_thresholds_pages_and_paths_are_named() {
    let folder = Folder::with(&[("other.html", "<p>hello")]);
    let other = folder.path("other.html");
    bw(["report", &other]).fails("no report of `bw bots`");
    for (threshold, cause) in [
        ("p99=1s", "the figures are"),
        ("reply.p99=250", "give the time a unit"),
        ("loss=0.01", "such as 1%"),
    ] {
        let run = bw(["report", &other, "--threshold", threshold]);
        assert!(run.status == Some(2) && run.stderr.contains(cause), "{run:?}");
    }
    let server = slow_server(&folder);
    let bots =
        |option: &str| Run::of(&mut server.client("bots", &["-n1", "--duration=0", option]), "");
    bots(&format!("--report={}", folder.path("missing/a.html"))).fails("cannot write");
    bots("--threshold=reply.p99=1s").fails("never measured");
}
