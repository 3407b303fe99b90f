use std::process::Command;

use crate::support::*;

/// Scaffolds each set of options as a module of one new program, and has cargo check that.
fn assert_compiles(sets: impl IntoIterator<Item = (String, Vec<String>)>) {
    let manifest = format!(
        "[package]\nname = \"starter\"\nedition = \"2024\"\n[workspace]\n[dependencies]\n\
         bw-runtime = {{ path = {:?}, default-features = false }}",
        checkout("bw-runtime")
    );
    let lock = std::fs::read_to_string(checkout("Cargo.lock")).unwrap();
    let program = Folder::with(&[("Cargo.toml", &manifest), ("Cargo.lock", &lock)]);
    let mut main = String::from("#![deny(warnings)]\nfn main() {}\n");
    for (name, options) in sets {
        let module = name.replace('-', "_");
        let mut command = command(["defs", "scaffold", "-q", "-o", &format!("src/{module}")]);
        Run::of(command.args(options).current_dir(program.path("")), "").ok();
        main += &format!("mod {module};\n");
    }
    program.write("src/main.rs", main);

    let target = concat!(env!("CARGO_TARGET_TMPDIR"), "/scaffold");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["check", "--offline", "--target-dir", target]).current_dir(program.path(""));
    let output = cargo.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn the_starter_compiles_for_the_arena_and_for_hostile_names() {
    let body = "<ClientMethods><!-- types:: */ \" { --><self><Args><cx>STRING</cx></Args></self>\
                </ClientMethods>";
    let names = ["Game", "GAME", "Context", "Behaviour", "Stubs", "Mod", "Types", ".."];
    let own_names = Folder::res(&names.map(|name| (name, body)));
    let ours = [("arena", arena()), ("own_names", own_names.path(""))];
    let ours = ours.map(|(name, res)| (name.into(), vec![format!("--res={res}")]));
    // The macro refuses that one: its values are too large for Rust arrays.
    let trees = trees().into_iter().filter(|tree| tree.name != "size-huge");
    assert_compiles(trees.map(|tree| (tree.name, tree.options)).chain(ours));
}

#[test]
#[ignore = "needs the corpus"]
fn the_starter_compiles_for_the_corpus() {
    assert_compiles(CORPUS.map(|(name, dialect)| {
        let res = corpus(&format!("{name}/res"));
        (name.into(), vec![format!("--res={res}"), format!("--dialect={dialect}")])
    }));
}

#[test]
fn a_second_run_adds_files_and_changes_none() {
    let program = Folder::res(&[("Door", "<ClientMethods><creak/></ClientMethods>"), ("Key", "")]);
    program.write("client/Cargo.toml", "");
    let scaffold = |entities: &[&str]| {
        let mut command = command(["defs", "scaffold", "-r", ".."].iter().chain(entities));
        Run::of(command.current_dir(program.path("client")), "")
    };
    let root = "client/src/entities/mod.rs";
    let door = "client/src/entities/stubs/door.rs";
    scaffold(&["Door"]).ok();
    assert!(program.read(root).contains("bw_entities!(\"..\");"));
    assert!(
        program.read(door).contains("fn creak(&mut self, cx: &mut Context<'_, Door, Game>) {}")
    );

    program.write(root, "mine");
    program.write(door, "mine");
    let expected = [
        "kept src/entities/mod.rs",
        "kept src/entities/stubs/door.rs",
        "wrote src/entities/stubs/key.rs",
        "add `pub mod key;` and `.key(|_| stubs::key::Behaviour {})` to mod.rs",
    ];
    assert_eq!(squeezed(&scaffold(&[]).ok().replace('\\', "/")), expected);
    assert_eq!([root, door].map(|file| program.read(file)), ["mine", "mine"]);
    scaffold(&["Lock"]).fails("there is no entity type");
}

#[test]
fn a_dialect_that_was_named_stock_is_named_in_the_starter() {
    let res = checkout("defs-fixtures/macro/tanks");
    let out = Folder::with(&[]);
    bw(["defs", "scaffold", "-r", &res, "--dialect", "stock", "-o", &out.path("")]).ok();
    assert!(out.read("mod.rs").contains("dialect = \"stock\""));
}
