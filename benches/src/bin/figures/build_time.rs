//! What a user waits for: a crate outside the workspace, with cargo's default profiles.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use wait4::Wait4;

use crate::{Result, cargo, checkout, scratch};

const CLIENT: &str = r#"
use bw_runtime::{Config, Connection, PublicKey};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let config = Config::new(PublicKey::from_file("loginapp.pubkey")?);
    let mut connection = Connection::new(Entities, config)?;
    connection.log_on("localhost", "alice", "wonderland")?;
    let mut stubs = EntityFactory::new().build();
    while connection.is_active() {
        let dt = connection.wait(std::time::Duration::from_millis(100))?;
        connection.update(dt, &mut stubs)?;
    }
    Ok(())
}
"#;

#[path = "../../../../tests/corpus_sets.rs"]
mod corpus_sets;

/// The largest sets of the corpus: title and folder.
const GAMES: [(&str, &str); 4] = [
    ("Stargate Worlds", "stargate_worlds"),
    ("World of Tanks 1.10", "wot_1_10_0"),
    ("World of Warplanes 2.1.17", "wowp_2_1_17"),
    ("World of Warships 15.6", "wows_15_6_0"),
];

pub(crate) struct Client(PathBuf);

impl Client {
    pub(crate) fn new() -> Result<Self> {
        let folder = scratch("client")?;
        let runtime = checkout().join("bw-runtime");
        let manifest = format!(
            "[workspace]\n[package]\nname = 'client'\nedition = '2024'\n\
             [[bin]]\nname = 'client'\npath = 'main.rs'\n\
             [dependencies]\nbw-runtime = {{ path = {runtime:?} }}\n"
        );
        fs::write(folder.join("Cargo.toml"), manifest)?;
        fs::copy(checkout().join("Cargo.lock"), folder.join("Cargo.lock"))?;
        Ok(Self(folder))
    }

    pub(crate) fn clean_builds(&self) -> Result<String> {
        let res = checkout().join("bw-runtime/doc-res");
        fs::write(self.0.join("main.rs"), format!("bw_runtime::bw_entities!({res:?});{CLIENT}"))?;
        let tree = cargo(&self.0, "tree --offline --prefix none").output()?.stdout;
        let tree = String::from_utf8(tree)?;
        let crates = BTreeSet::from_iter(tree.lines().skip(1).map(|it| it.split(" (").next()));
        let debug = self.seconds("build")?;
        let release = self.seconds("build --release")?;
        Ok(format!(
            "| A minimal client | |\n| --- | ---: |\n\
             | Crates that it depends on, this project's three included | {} |\n\
             | Clean `cargo build` | {debug:.0} s |\n\
             | Clean `cargo build --release` | {release:.0} s |\n",
            crates.len()
        ))
    }

    pub(crate) fn macro_costs(&self) -> Result<Option<String>> {
        let corpus = checkout().join("../shared/corpus");
        if !corpus.exists() {
            return Ok(None);
        }
        let empty = self.check("")?;
        let mut table = String::from("| Definitions | Added to `cargo check` |\n| --- | ---: |\n");
        let arena = ("The arena", checkout().join("defs-fixtures/arena"), "stock");
        let games = GAMES.map(|(name, folder)| {
            let set = corpus_sets::CORPUS.into_iter().find(|&(known, _)| known == folder);
            let (_, dialect) = set.expect("each game is in the corpus");
            (name, corpus.join(folder), dialect)
        });
        for (name, folder, dialect) in [arena].into_iter().chain(games) {
            let res = folder.join("res");
            let call = format!("bw_runtime::bw_entities!({res:?}, dialect = {dialect:?}, quiet);");
            table += &format!("| {name} | {:.1} s |\n", self.check(&call)? - empty);
        }
        Ok(Some(table))
    }

    /// The best of three first checks, with nothing cached but the dependencies.
    fn check(&self, items: &str) -> Result<f64> {
        fs::write(self.0.join("main.rs"), format!("{items} fn main() {{}}"))?;
        let mut best = f64::MAX;
        for _ in 0..3 {
            self.seconds("clean -p client")?;
            best = best.min(self.seconds("check")?);
        }
        Ok(best)
    }

    /// The CPU time of a cargo command and all that it runs.
    fn seconds(&self, args: &str) -> Result<f64> {
        let mut command = cargo(&self.0, args);
        let used =
            command.args(["--offline", "--quiet", "--target-dir", "target"]).spawn()?.wait4()?;
        if !used.status.success() {
            return Err(format!("cargo {args} failed").into());
        }
        Ok((used.rusage.utime + used.rusage.stime).as_secs_f64())
    }
}
