//! Writes the macro calls whose arguments come from fixtures, so that tests run generated code for
//! every vector, and for the corpus where there is one.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use bw_defs::rust::{Names, Passing, Speller};
use bw_defs::{Loader, MethodKind};
use serde_json::Value;

/// Each set of the corpus, with the options that it needs.
const CORPUS: [(&str, &str); 8] = [
    ("bigworld-simple", "stock"),
    ("stargate_worlds", "stargate"),
    ("wot_0_9_15_packed", "tanks"),
    ("wot_1_10_0", "tanks"),
    ("wowp_2_1_17", "warplanes"),
    ("wows_0_8_0", "warships"),
    ("wows_13_2_0", "warships"),
    ("wows_15_6_0", "warships"),
];

fn main() {
    let checkout = Path::new(&env::var("CARGO_MANIFEST_DIR").unwrap()).parent().unwrap().to_owned();
    let vectors = checkout.join("defs-fixtures/reference/vectors");
    let out = PathBuf::from(env::var("OUT_DIR").unwrap());
    println!("cargo::rerun-if-changed={}", checkout.join("defs-fixtures").display());
    fs::write(out.join("vector_types.rs"), vector_types(&vectors, &out.join("res"))).unwrap();
    fs::write(out.join("arena_calls.rs"), arena_calls(&checkout.join("defs-fixtures/arena/res")))
        .unwrap();
    fs::write(out.join("trees.rs"), trees(&vectors.join("defs"))).unwrap();
    fs::write(out.join("corpus.rs"), corpus(&checkout.join("../shared/corpus"))).unwrap();
}

/// One entity for each type that the value and nested-change vectors use.
fn vector_types(vectors: &Path, res: &Path) -> String {
    let read =
        |name| serde_json::from_slice::<Value>(&fs::read(vectors.join(name)).unwrap()).unwrap();
    let (values, changes) = (read("values.json"), read("nested-changes.json"));
    let list = |value: &Value| value.as_array().unwrap().clone();
    let properties = list(&changes["scenarios"]).into_iter().flat_map(|it| list(&it["properties"]));
    let users =
        list(&values["types"]).into_iter().chain(list(&values["decodeOnly"])).chain(properties);
    let types: BTreeSet<_> = users.map(|it| it["type"].as_str().unwrap().to_owned()).collect();

    let defs = res.join("scripts/entity_defs");
    fs::create_dir_all(&defs).unwrap();
    let (mut names, mut arms) = (String::new(), String::new());
    for (index, xml) in types.iter().enumerate() {
        let arg = xml.strip_prefix("<Type>").unwrap().strip_suffix("</Type>").unwrap();
        let def = format!(
            "<root><Properties><value>{xml}<Flags>ALL_CLIENTS</Flags></value></Properties>\
             <ClientMethods><echo><Arg>{arg}</Arg></echo></ClientMethods>\
             <BaseMethods><echo><Exposed/><Arg>{arg}</Arg></echo></BaseMethods></root>"
        );
        fs::write(defs.join(format!("T{index}.def")), def).unwrap();
        write!(names, "<T{index}/>").unwrap();
        write!(arms, "EntityProperties::T{index}(it) => it.value.to_bytes().unwrap(),").unwrap();
    }
    let entities = format!("<root><ClientServerEntities>{names}</ClientServerEntities></root>");
    fs::write(res.join("scripts/entities.xml"), entities).unwrap();
    format!(
        "bw_runtime::bw_entities!({res:?}, self_streaming = [\"Conv.streaming\"], quiet);
        /// The folder of these definitions.
        pub const RES: &str = {res:?};
        /// The XML of each entity's one property, by type id.
        pub const XML: &[&str] = &{:?};
        /// The bytes of that property.
        pub fn encode(properties: &EntityProperties) -> Vec<u8> {{
            use bw_runtime::stream::Encode;
            match properties {{ {arms} }}
        }}",
        Vec::from_iter(types),
    )
}

/// A `match` that makes any of the arena's exposed calls through its generated mailbox.
fn arena_calls(res: &Path) -> String {
    let definitions = Loader::new().root(res).load().unwrap();
    let names = Names::new(&definitions);
    let speller = Speller { names: &names, runtime: "bw_runtime", types: "types" };
    let mut arms = String::new();
    for (entity, kind) in
        names.client_types().flat_map(|it| [(it, MethodKind::Base), (it, MethodKind::Cell)])
    {
        for method in entity.methods(kind) {
            let (side, name, function) = (kind.name(), &entity.name, &method.function);
            write!(arms, "({:?}, {side:?}, {:?}) => {{", entity.def.name, method.def.name).unwrap();
            let mut passed = String::new();
            for (at, arg) in method.def.args.iter().enumerate() {
                let ty = speller.received(&arg.ty, "");
                write!(arms, "let arg{at}: {ty} = reader.read().unwrap(); seen(&arg{at});")
                    .unwrap();
                passed += &match speller.passing(&arg.ty) {
                    Passing::Copy => format!("arg{at},"),
                    Passing::Reference => format!("&arg{at},"),
                    Passing::Optional => format!("arg{at}.as_ref(),"),
                };
            }
            writeln!(arms, "entity.downcast::<{name}>().unwrap().{side}().{function}({passed}) }}")
                .unwrap();
        }
    }
    format!("match method {{ {arms} other => panic!(\"no method {{other:?}}\") }}")
}

/// A module for each definition tree that the original accepts, and a macro that visits them.
fn trees(defs: &Path) -> String {
    let mut folders: Vec<_> =
        fs::read_dir(defs).unwrap().map(|entry| entry.unwrap().path()).collect();
    folders.sort();
    let sets =
        folders.iter().filter(|folder| folder.join("expected.json").exists()).map(|folder| {
            let name = folder.file_name().unwrap().to_str().unwrap();
            let roots = fs::read_to_string(folder.join("paths.txt")).unwrap_or("res".into());
            let options = match name {
                "implemented-by-streaming" => "self_streaming = [\"Grid.converter\"],",
                _ => "",
            };
            (name, roots.lines().map(|root| folder.join(root)).collect(), options.to_owned())
        });
    modules(sets)
}

fn corpus(corpus: &Path) -> String {
    if !corpus.exists() {
        return modules([].into_iter());
    }
    modules(CORPUS.into_iter().map(|(name, dialect)| {
        (name, vec![corpus.join(name).join("res")], format!("dialect = {dialect:?},"))
    }))
}

fn modules<'a>(sets: impl Iterator<Item = (&'a str, Vec<PathBuf>, String)>) -> String {
    let (mut code, mut visits) = (String::new(), String::new());
    for (name, roots, options) in sets {
        let module = name.replace('-', "_");
        let roots: String = roots.iter().map(|root| format!("{root:?},")).collect();
        let call = format!("bw_runtime::bw_entities!({roots} {options} quiet);");
        writeln!(code, "#[doc = {name:?}] pub mod {module} {{ {call} }}").unwrap();
        write!(visits, "$visit({name:?}, {module}::Entities);").unwrap();
    }
    code + &format!("macro_rules! visit_each {{ ($visit:ident) => {{ {visits} }} }}")
}
