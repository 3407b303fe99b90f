//! Tests that run cargo on crates of their own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use bw_tests::fixture;

const ENTITIES: &str = "<root><ClientServerEntities><Avatar/></ClientServerEntities></root>";
const DEF: &str = "scripts/entity_defs/Avatar.def";

fn write(path: PathBuf, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

/// A root whose one entity type has one property, on line 3.
fn write_root(root: &Path, ty: &str) {
    let property = format!("<health> <Type> {ty} </Type> <Flags> ALL_CLIENTS </Flags> </health>");
    write(root.join("scripts/entities.xml"), ENTITIES);
    write(
        root.join(DEF),
        format!("<root>\n  <Properties>\n    {property}\n  </Properties>\n</root>"),
    );
}

#[test]
#[ignore = "needs the corpus"]
fn corpus_compiles_cleanly_and_works() {
    for command in ["clippy --test games -- -D warnings", "test --test games"] {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(fixture("..")).args(command.split(' '));
        assert!(cargo.status().unwrap().success(), "cargo {command}");
    }
}

/// A user's crate outside the workspace, with the dependency under another name and no sockets.
struct UserCrate(PathBuf);

impl UserCrate {
    fn new() -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("user-crate");
        if folder.exists() {
            fs::remove_dir_all(&folder).unwrap();
        }
        write(folder.join("Cargo.lock"), fs::read(fixture("../Cargo.lock")).unwrap());
        Self(folder)
    }

    fn set(&self, edition: &str, source: &str) {
        let runtime = fixture("../bw-runtime");
        let manifest = format!(
            "[workspace]\n[package]\nname = 'user'\nedition = '{edition}'\n[dependencies.world]\n\
             package = 'bw-runtime'\npath = {runtime:?}\ndefault-features = false\n\
             features = ['dynamic', 'serde']"
        );
        write(self.0.join("Cargo.toml"), manifest);
        let strict = "//! A game.\n#![deny(missing_docs, warnings)]\n#![forbid(unsafe_code)]\n";
        write(self.0.join("src/lib.rs"), format!("{strict}{source}"));
    }

    fn run(&self, args: &[&str]) -> Output {
        let mut cargo = Command::new(env!("CARGO"));
        // This package has a build script, which the macro must not take for the user's.
        cargo.current_dir(&self.0).args(args).arg("--offline").env_remove("OUT_DIR");
        cargo.env("CARGO_TARGET_DIR", self.0.with_file_name("user-target")).output().unwrap()
    }

    /// Runs a command that must succeed, and returns all that it printed.
    #[track_caller]
    fn cargo(&self, args: &[&str]) -> String {
        let output = self.run(args);
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.success(), "{printed}");
        printed
    }

    #[track_caller]
    fn assert_refused(&self, cause: &str) {
        let output = self.run(&["check"]);
        let printed = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && printed.contains(cause), "{printed}");
    }
}

/// One test, since its steps share a build of the dependencies.
#[test]
fn a_users_crate() {
    let user = UserCrate::new();
    strict_crates_compile_and_document(&user);
    changed_definitions_rebuild_the_crate(&user);
    a_changed_converter_rebuilds_the_crate(&user);
    the_expansion_is_written_out(&user);
}

fn strict_crates_compile_and_document(user: &UserCrate) {
    let source = format!("world::bw_entities!({:?});", fixture("macro/hostile"));
    for edition in ["2021", "2024"] {
        user.set(edition, &source);
        user.cargo(&["check"]);
    }
    let tree = user.cargo(&["tree"]);
    assert!(tree.contains("bw-defs") && !tree.contains("mio "), "{tree}");

    user.cargo(&["doc", "--no-deps"]);
    let page = user.0.with_file_name("user-target/doc/user/clash/struct.Clash.html");
    let page = fs::read_to_string(page).unwrap();
    for text in
        ["&lt;script&gt;alert(1)", "``` compile_error!", "![image](x) &lt;b&gt;", "Здоровье"]
    {
        assert!(page.contains(text), "{text}");
    }
    assert!(!page.contains('\u{202e}') && !page.contains("rust-example-rendered"));
}

fn changed_definitions_rebuild_the_crate(user: &UserCrate) {
    const HINT: &str =
        r#"fn main() { println!("cargo::rerun-if-changed=game\ncargo::rerun-if-changed=engine") }"#;
    let game = user.0.join("game");
    let engine = user.0.join("engine");
    let source = |options| {
        format!(
            "world::bw_entities!(\"game\", \"engine\", {options}); const _: fn(Avatar) -> i8 = |it| it.health;"
        )
    };
    // Loading warns that the original would read this default as 12.
    write_root(&engine, "INT8 <Default> 12abc </Default>");
    write(game.join("scripts/entities.xml"), ENTITIES);
    user.set("2024", &source("quiet"));
    assert!(!user.cargo(&["check"]).contains("warning"));
    user.set("2024", &source(""));
    let printed = user.cargo(&["check"]);
    assert!(printed.contains("12abc") && printed.contains(HINT), "{printed}");
    assert!(!user.cargo(&["check"]).contains("Checking"));

    write_root(&engine, "INT16");
    user.assert_refused("expected `i8`, found `i16`");
    write_root(&engine, "INT8");
    write(user.0.join("build.rs"), HINT);
    assert!(!user.cargo(&["check"]).contains("warning"));
    write(game.join(DEF), "<root/>");
    user.assert_refused("no field `health`");
}

fn a_changed_converter_rebuilds_the_crate(user: &UserCrate) {
    let res = user.0.join("converted");
    let fields = "<Properties><now><Type>INT8</Type></now></Properties>";
    write_root(
        &res,
        &format!("FIXED_DICT <implementedBy>Health.converter</implementedBy>{fields}"),
    );
    write(res.join("scripts/common/Health.py"), "from Bases import Base\nconverter = Base()");
    let bases = res.join("scripts/common/Bases.py");
    write(bases.clone(), "class Base: pass");
    user.set(
        "2024",
        "world::bw_entities!(\"converted\"); const _: fn(Avatar) -> i8 = |it| it.health.now;",
    );
    user.cargo(&["check"]);

    write(bases, "class Base:\n def addToStream(s, o): pass\n def createFromStream(s, d): pass");
    user.assert_refused("no field `now`");
}

fn the_expansion_is_written_out(user: &UserCrate) {
    let game = fixture("macro/game");
    let engine = fixture("macro/engine");
    let source =
        format!("world::bw_entities!({game:?}, {engine:?}, write_to = \"out/game.rs\", quiet);");
    user.set("2024", &source);
    user.cargo(&["check"]);
    let listing = fs::read_to_string(user.0.join("out/game.rs")).unwrap();
    assert!(listing.contains("\n            pub health: i16,\n"), "{listing}");
    assert!(listing.lines().all(|line| line.len() <= 120 && !line.contains(" :: ")), "{listing}");

    // It is the whole expansion: it compiles in the macro's place.
    user.set("2024", &format!("extern crate world as bw_runtime;\n{listing}"));
    user.cargo(&["check"]);
}
