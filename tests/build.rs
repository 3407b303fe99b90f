//! Writes the macro calls whose arguments come from fixtures, so that tests run generated code for
//! every vector, and for the corpus where there is one.

mod corpus_sets;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use bw_defs::rust::{EntityNames, MethodNames, Names, Passing, Speller};
use bw_defs::{Loader, MethodKind};
use serde_json::Value;

use crate::corpus_sets::CORPUS;

fn main() {
    let checkout = Path::new(&env::var("CARGO_MANIFEST_DIR").unwrap()).parent().unwrap().to_owned();
    let vectors = checkout.join("defs-fixtures/reference/vectors");
    let out = PathBuf::from(env::var("OUT_DIR").unwrap());
    println!("cargo::rerun-if-changed={}", checkout.join("defs-fixtures").display());
    fs::write(out.join("vector_types.rs"), vector_types(&vectors, &out.join("res"))).unwrap();
    fs::write(out.join("arena_calls.rs"), arena_calls(&checkout.join("defs-fixtures/arena/res")))
        .unwrap();
    fs::write(out.join("trees.rs"), modules(&trees(&vectors.join("defs")))).unwrap();
    fs::write(out.join("fixtures.rs"), modules(&fixtures(&checkout.join("defs-fixtures"))))
        .unwrap();
    fs::write(out.join("corpus.rs"), modules(&corpus(&checkout.join("../shared/corpus")))).unwrap();

    let page = |name: &str| {
        println!("cargo::rerun-if-changed={}", checkout.join(name).display());
        fs::read_to_string(checkout.join(name)).unwrap()
    };
    fs::write(out.join("readme.rs"), readme_client(&page("README.md"))).unwrap();
    let res = "\"../bw-runtime/doc-res\"";
    fs::write(out.join("server.md"), page("docs/server.md").replace("\"res/\"", res)).unwrap();
    let around = format!(
        "```rust\nbw_runtime::bw_entities!({res}, server);\n\
         use {{bw_runtime::EntityId, bw_server::World}};\nfn main() {{}}\n"
    );
    let tools = page("docs/server-tools.md").replace("```rust\n", &around);
    fs::write(out.join("server-tools.md"), tools).unwrap();
}

fn readme_client(readme: &str) -> String {
    let code = readme.split("```").find_map(|block| block.strip_prefix("rust")).unwrap();
    code.replace("\"res/\"", "\"../defs-fixtures/arena/res\"")
        .replace("\"loginapp.pubkey\"", "&super::SERVER.wait().0")
        .replace("\"localhost\"", "&super::SERVER.wait().1")
        .replace("fn main", "pub(super) fn main")
}

/// One entity for each type that the value and nested-change vectors use.
fn vector_types(vectors: &Path, res: &Path) -> String {
    let read =
        |name| serde_json::from_slice::<Value>(&fs::read(vectors.join(name)).unwrap()).unwrap();
    let values = read("values.json");
    let changes = read("nested-changes.json");
    let list = |value: &Value| value.as_array().unwrap().clone();
    let properties = list(&changes["scenarios"]).into_iter().flat_map(|it| list(&it["properties"]));
    let users =
        list(&values["types"]).into_iter().chain(list(&values["decodeOnly"])).chain(properties);
    let types: BTreeSet<_> = users.map(|it| it["type"].as_str().unwrap().to_owned()).collect();

    let defs = res.join("scripts/entity_defs");
    fs::create_dir_all(&defs).unwrap();
    let mut names = String::new();
    let mut arms = String::new();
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
    for (entity, method) in exposed(&names) {
        let key = (&entity.def.name, method.def.kind.name(), &method.def.name);
        let seen: String = (0..method.args.len()).map(|at| format!("seen(&arg{at});")).collect();
        let (reads, call) = typed_call(speller, &entity.name, method);
        writeln!(arms, "{key:?} => {{ {reads} {seen} {call} }}").unwrap();
    }
    format!("match method {{ {arms} other => panic!(\"no method {{other:?}}\") }}")
}

/// The methods that mailboxes have.
fn exposed<'n>(
    names: &'n Names<'n>,
) -> impl Iterator<Item = (&'n EntityNames<'n>, &'n MethodNames<'n>)> {
    let dialect = names.definitions.dialect;
    names.client_types().flat_map(move |entity| {
        let methods =
            entity.methods(MethodKind::Base).iter().chain(entity.methods(MethodKind::Cell));
        methods.filter(move |it| !it.def.call_stops_server(dialect)).map(move |it| (entity, it))
    })
}

/// Statements that take typed arguments from `reader`, and the call on `entity` that sends them.
fn typed_call(speller: Speller<'_>, entity: &str, method: &MethodNames<'_>) -> (String, String) {
    let mut reads = String::new();
    let mut passed = String::new();
    for (at, arg) in method.def.args.iter().enumerate() {
        let ty = speller.received(&arg.ty, "");
        write!(reads, "let arg{at}: {ty} = reader.read().unwrap();").unwrap();
        passed += &match speller.passing(&arg.ty) {
            Passing::Copy => format!("arg{at},"),
            Passing::Reference => format!("&arg{at},"),
            Passing::Optional => format!("arg{at}.as_ref(),"),
        };
    }
    let side = method.def.kind.name();
    let function = &method.function;
    (reads, format!("entity.downcast::<{entity}>().unwrap().{side}().{function}({passed})"))
}

/// The arguments of one macro call.
struct Set {
    name: String,
    roots: Vec<PathBuf>,
    dialect: &'static str,
    self_streaming: &'static [&'static str],
}

impl Set {
    fn new(name: &str, roots: Vec<PathBuf>, dialect: &'static str) -> Self {
        let has_converter = ["implemented-by-streaming", "game"].contains(&name);
        let self_streaming: &[_] = if has_converter { &["Grid.converter"] } else { &[] };
        Self { name: name.into(), roots, dialect, self_streaming }
    }
}

/// The definition trees that the original accepts.
fn trees(defs: &Path) -> Vec<Set> {
    let mut folders = Vec::from_iter(fs::read_dir(defs).unwrap().map(|it| it.unwrap().path()));
    folders.sort();
    let accepted = folders.iter().filter(|folder| folder.join("expected.json").exists());
    let set = |folder: &PathBuf| {
        let roots = fs::read_to_string(folder.join("paths.txt")).unwrap_or("res".into());
        let roots = roots.lines().map(|root| folder.join(root)).collect();
        Set::new(folder.file_name().unwrap().to_str().unwrap(), roots, "stock")
    };
    accepted.map(set).collect()
}

fn fixtures(folder: &Path) -> Vec<Set> {
    let sets: [(_, &[_], _); 5] = [
        ("arena", &["arena/res"], "stock"),
        ("game", &["macro/game", "macro/engine"], "stock"),
        ("game-as-warplanes", &["macro/game", "macro/engine"], "warplanes"),
        ("hostile", &["macro/hostile"], "stock"),
        ("stargate", &["macro/stargate"], "stargate"),
    ];
    Vec::from(sets.map(|(name, roots, dialect)| {
        Set::new(name, roots.iter().map(|root| folder.join(root)).collect(), dialect)
    }))
}

fn corpus(corpus: &Path) -> Vec<Set> {
    // To watch a path that is missing would run this script for every build.
    if !corpus.exists() {
        return Vec::new();
    }
    println!("cargo::rerun-if-changed={}", corpus.display());
    Vec::from(
        CORPUS.map(|(name, dialect)| Set::new(name, vec![corpus.join(name).join("res")], dialect)),
    )
}

/// A module for each set, and `sets()`, which lists them for `tests/differential`.
fn modules(sets: &[Set]) -> String {
    let mut code = String::new();
    let mut list = String::new();
    for Set { name, roots, dialect, self_streaming } in sets {
        let module = name.replace('-', "_");
        let loader = Loader::new().roots(roots).dialect(dialect.parse().unwrap());
        let definitions = loader.self_streaming(self_streaming.iter().copied()).load().unwrap();
        let typed_access = typed_access(&Names::new(&definitions), &module);
        let roots: String = roots.iter().map(|root| format!("{root:?},")).collect();
        writeln!(
            code,
            "#[doc = \"`{name}`\"]
            #[deny(warnings, missing_docs, clippy::pedantic)]
            pub mod {module} {{
                bw_runtime::bw_entities!(
                    {roots} dialect = {dialect:?}, self_streaming = {self_streaming:?}, server, quiet
                );
            }}
            #[allow(unused, clippy::all)]
            const _: () = {{ {typed_access} }};"
        )
        .unwrap();
        let loading = format!("&[{roots}], {dialect:?}, &{self_streaming:?}");
        let generated = format!("{module}::Entities, {module}::server::definitions()");
        writeln!(list, "crate::differential::SchemaPair::new({name:?}, {generated}, {loading}),")
            .unwrap();
    }
    code + &format!(
        "pub(crate) fn sets() -> Vec<crate::differential::SchemaPair> {{ vec![{list}] }}"
    )
}

/// An implementation of `TypedAccess`, which reaches each generated item by its Rust name.
fn typed_access(names: &Names<'_>, module: &str) -> String {
    let speller = Speller { names, runtime: "bw_runtime", types: "set::types" };
    let mut properties = String::new();
    let mut calls = String::new();
    let mut players = String::new();
    let mut sends = String::new();
    for entity in names.client_types() {
        let name = &entity.name;
        let id = entity.def.type_id.unwrap();
        writeln!(players, "{id} => play(world, set::{name}::default()),").unwrap();
        for property in entity.client_properties() {
            let index = property.def.client_index.unwrap();
            let field = &property.field;
            let pattern = format!("(set::EntityProperties::{name}(it), {index})");
            writeln!(properties, "{pattern} => append(&it.{field}, out),").unwrap();
        }
        for MethodNames { variant, args, .. } in entity.methods(MethodKind::Client) {
            let mut fields = String::new();
            let mut appends = String::new();
            for (at, arg) in args.iter().enumerate() {
                write!(fields, "{arg}: ref value{at},").unwrap();
                write!(appends, "append(value{at}, out);").unwrap();
            }
            let call = format!("set::{}::Call::{variant} {{ {fields} }}", entity.module);
            writeln!(calls, "set::EntityCall::{name}({call}) => {{ {appends} }}").unwrap();
        }
    }
    for (entity, method) in exposed(names) {
        let key = (entity.def.type_id.unwrap(), method.def.kind.name(), method.index);
        let (reads, call) = typed_call(speller, &format!("set::{}", entity.name), method);
        // A closure each, since the compiler is slow on one huge function.
        writeln!(sends, "{key:?} => |entity, reader| {{ {reads} {call} }},").unwrap();
    }
    format!(
        "use {module} as set;
        use crate::differential::generated::{{TypedAccess, Sender, append, play}};

        impl TypedAccess for set::Entities {{
            fn write_property(properties: &Self::Properties, index: usize, out: &mut Vec<u8>) {{
                match (properties, index) {{ {properties} _ => unreachable!() }}
            }}
            fn write_call(call: &Self::Call<'_>, out: &mut Vec<u8>) {{
                match *call {{ {calls} }}
            }}
            fn play(world: &mut bw_runtime::World<Self>, type_id: u16) {{
                match type_id {{ {players} _ => unreachable!() }}
            }}
            fn sender(type_id: u16, side: &str, index: usize) -> Option<Sender<Self>> {{
                Some(match (type_id, side, index) {{ {sends} _ => return None }})
            }}
        }}"
    )
}
