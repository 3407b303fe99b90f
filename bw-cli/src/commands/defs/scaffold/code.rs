//! The text of the starter files, laid out as rustfmt's defaults would.

use bw_defs::MethodKind;
use bw_defs::rust::{EntityNames, Names, Speller};

use crate::terminal::printable;

const LINE_WIDTH: usize = 100;

/// Writes the files of one set of definitions.
pub(super) struct Starter<'a> {
    speller: Speller<'a>,
    /// The names of our own items, which give way to entity types that are called the same.
    game: String,
    behaviour: String,
    context: String,
}

impl<'a> Starter<'a> {
    pub(super) fn new(names: &'a Names<'a>) -> Self {
        let [game, behaviour, context] = ["Game", "Behaviour", "Context"].map(|wanted| {
            let mut name = String::from(wanted);
            while names.client_types().any(|entity| entity.name == name) {
                name.push('_');
            }
            name
        });
        let speller = Speller { names, runtime: "bw_runtime", types: "types" };
        Self { speller, game, behaviour, context }
    }

    /// `mod.rs`: the macro's call, the game's state, and the factory of the `entities`' stubs.
    pub(super) fn root(&self, macro_arguments: &[String], entities: &[&EntityNames<'_>]) -> String {
        let mut declarations = Vec::new();
        let mut calls = String::new();
        for entity in entities {
            let (declaration, call) = self.registration(entity);
            declarations.push(declaration);
            calls += &format!("        {call}\n");
        }
        declarations.sort();
        let modules: String = declarations.iter().map(|it| format!("    {it}\n")).collect();
        let arguments = macro_arguments.join(", ");
        let game = &self.game;
        format!(
            "//! The game's entity types, and what they do on this client.

/// One module for each type of entity that has behaviour.
pub mod stubs {{
{modules}}}

bw_runtime::bw_entities!({arguments});

/// The state that every stub reaches as `cx.game`.
#[derive(Debug, Default)]
pub struct {game} {{}}

/// The stubs, to lend to each frame: `connection.update(dt, &mut stubs.with(&mut game))`.
#[allow(dead_code)]
pub fn stubs() -> bw_runtime::Stubs<Entities, {game}> {{
    EntityFactory::new()
{calls}        .build()
}}
"
        )
    }

    /// The two lines of `mod.rs` that bring in a stub.
    pub(super) fn registration(&self, entity: &EntityNames<'_>) -> (String, String) {
        let module = &entity.module;
        let behaviour = &self.behaviour;
        (format!("pub mod {module};"), format!(".{module}(|_| stubs::{module}::{behaviour} {{}})"))
    }

    /// The file of one stub, with an empty body for each client method and property hook.
    pub(super) fn stub(&self, entity: &EntityNames<'_>) -> String {
        let mut functions = Vec::new();
        for name in ["on_become_player", "on_enter_world", "on_leave_world"] {
            functions.push(self.function(entity, None, name, Vec::new()));
        }
        for method in entity.methods(MethodKind::Client) {
            let types = method.def.args.iter().map(|arg| self.speller.parameter(&arg.ty, ""));
            let parameters = method.args.iter().map(|name| &**name).zip(types).collect();
            let comment = method.def.comment.as_deref();
            functions.push(self.function(entity, comment, &method.function, parameters));
        }
        for property in entity.client_properties() {
            let parameter = self.speller.hook_parameter(&property.def.ty);
            let comment = property.def.comment.as_deref();
            functions.push(self.function(entity, comment, &property.hook, vec![parameter]));
        }

        let Self { game, behaviour, context, .. } = self;
        let EntityNames { name, stub, .. } = entity;
        let mut imports = vec![&**name, stub, game];
        imports.sort_unstable();
        let mut code =
            functions.iter().flat_map(|it| it.lines()).filter(|it| !it.starts_with("    //"));
        if code.any(|line| line.contains("types::")) {
            imports.push("types");
        }
        let renaming = if context == "Context" { String::new() } else { format!(" as {context}") };
        let imports = imports.join(", ");
        let functions = functions.join("\n");
        format!(
            "//! What `{name}` entities do. Any method that stays empty can be deleted.

#![allow(unused_variables)]

use bw_runtime::Context{renaming};

use super::super::{{{imports}}};

/// This client's own state for one entity. Its properties are at `cx.props()`.
#[derive(Debug)]
pub struct {behaviour} {{}}

impl {stub}<{game}> for {behaviour} {{
{functions}}}
"
        )
    }

    fn function(
        &self,
        entity: &EntityNames<'_>,
        comment: Option<&str>,
        name: &str,
        parameters: Vec<(&str, String)>,
    ) -> String {
        let cx = format!("cx: &mut {}<'_, {}, {}>", self.context, entity.name, self.game);
        let own = parameters.iter().map(|(name, ty)| format!("{name}: {}", ty.replace("& ", "&")));
        let all = Vec::from_iter(["&mut self".into(), cx].into_iter().chain(own));

        let comment = comment.into_iter().flat_map(str::lines);
        let comment = comment.map(|line| format!("    // {}", printable(line)));
        let comment: String = comment.map(|line| format!("{}\n", line.trim_end())).collect();
        let head = format!("    fn {name}({}) {{", all.join(", "));
        if head.len() < LINE_WIDTH {
            format!("{comment}{head}}}\n")
        } else if head.len() == LINE_WIDTH {
            format!("{comment}{head}\n    }}\n")
        } else {
            let lines: String = all.iter().map(|it| format!("        {it},\n")).collect();
            format!("{comment}    fn {name}(\n{lines}    ) {{\n    }}\n")
        }
    }
}
