//! Starter scripts for the server, and the annotations that tell the Lua language server their types.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use bw_defs::rust::{EntityNames, MethodNames, Names};
use bw_defs::{Encoding, MethodKind, Type};

use crate::commands::defs::file_names::is_device;
use crate::commands::defs::files::{create, replace};
use crate::terminal::{self, Output, printable};

const KEYWORDS: [&str; 23] = [
    "and", "break", "do", "else", "elseif", "end", "false", "for", "function", "goto", "if", "in",
    "local", "nil", "not", "or", "repeat", "return", "self", "then", "true", "until", "while",
];
/// A type's table must not hide these.
const GLOBALS: [&str; 6] = ["print", "world", "vector", "string", "table", "math"];

/// Writes a script for each of the `chosen` types, unless it exists. The server passes over the
/// annotations, because their folder is hidden.
pub(super) fn write(
    names: &Names<'_>,
    chosen: &[&EntityNames<'_>],
    folder: &Path,
    out: &mut Output,
) -> Result<()> {
    let types = folder.join(".types");
    replace(&types.join("bw.lua"), include_bytes!("../../../../templates/lua/bw.lua"), out)?;
    let classes: String =
        names.entities.iter().filter(|it| is_name(&it.def.name)).map(class).collect();
    let head =
        "---@meta\n-- The game's entity types. `bw defs scaffold --lua` rewrites this file.\n";
    replace(&types.join("entities.lua"), format!("{head}{classes}").as_bytes(), out)?;
    create(
        &folder.join(".luarc.json"),
        include_bytes!("../../../../templates/lua/luarc.json"),
        out,
    )?;
    create(&folder.join("main.lua"), include_bytes!("../../../../templates/lua/main.lua"), out)?;
    for entity in chosen {
        let name = &entity.def.name;
        if is_name(name)
            && !is_device(name)
            && !name.eq_ignore_ascii_case("main")
            && !GLOBALS.contains(&&**name)
        {
            create(&folder.join(format!("{name}.lua")), script(entity).as_bytes(), out)?;
        } else {
            terminal::warning(format_args!("{name:?} cannot be the name of a starter script"));
        }
    }
    Ok(())
}

fn class(entity: &EntityNames<'_>) -> String {
    let name = &entity.def.name;
    let mut text = format!("\n---@class {name}.Clients\n");
    for method in entity.methods(MethodKind::Client) {
        let args: String = parameters(method).map(|(name, ty)| format!(", {name}: {ty}")).collect();
        writeln!(text, "---@field {} fun(self: {name}.Clients{args})", key(&method.def.name)).ok();
    }
    writeln!(text, "\n---@class {name}: bw.Entity").ok();
    for property in &entity.properties {
        writeln!(text, "---@field {} {}", key(&property.full_name), annotation(&property.def.ty))
            .ok();
    }
    for mailbox in ["client", "other_clients", "all_clients"] {
        if entity.properties.iter().all(|it| it.full_name != mailbox) {
            writeln!(text, "---@field {mailbox} {name}.Clients").ok();
        }
    }
    text + &format!("---@field client_of fun(self: {name}, session: bw.Session): {name}.Clients\n")
}

fn script(entity: &EntityNames<'_>) -> String {
    let name = &entity.def.name;
    let mut text = format!(
        "-- What {name} entities do. Any function that you do not need can be deleted.\n\n\
         ---@class {name}\nlocal {name} = {{}}\n\n\
         function {name}:on_create()\n    print(self, \"has been made\")\nend\n"
    );
    for side in [MethodKind::Base, MethodKind::Cell] {
        for method in entity.methods(side).iter().filter(|_| entity.def.can_be_on_client()) {
            text.push('\n');
            for line in method.def.comment.iter().flat_map(|comment| comment.lines()) {
                writeln!(text, "{}", format!("-- {}", printable(line)).trim_end()).ok();
            }
            let mut args = String::new();
            for (name, ty) in parameters(method) {
                writeln!(text, "---@param {name} {ty}").ok();
                write!(args, ", {name}").ok();
            }
            let function = format!("{}_{}", side.name(), method.def.name);
            if is_name(&function) {
                writeln!(text, "function {name}:{function}({})", args.trim_start_matches(", "))
                    .ok();
            } else {
                writeln!(text, "{name}[{}] = function(self{args})", quoted(&function)).ok();
            }
            writeln!(text, "    print(self, {}{args})\nend", quoted(&function)).ok();
        }
    }
    text + &format!("\nreturn {name}\n")
}

/// Each argument's name, which is unique and no keyword, with its annotation.
fn parameters(method: &MethodNames<'_>) -> impl Iterator<Item = (String, String)> {
    method.args.iter().zip(&method.def.args).enumerate().map(|(at, (name, arg))| {
        let name = name.trim_start_matches("r#");
        let is_usable = is_name(name) && !GLOBALS.contains(&name);
        (if is_usable { name.into() } else { format!("Arg{}", at + 1) }, annotation(&arg.ty))
    })
}

fn annotation(ty: &Type) -> String {
    match ty {
        Type::Scalar(scalar) => match scalar.encoding {
            Encoding::Int(_) | Encoding::UInt(_) => "integer",
            Encoding::Float32 | Encoding::Float64 => "number",
            Encoding::Vector(_) => "bw.Vector",
            Encoding::Guid => "string?",
            _ => "string",
        }
        .into(),
        Type::User(_) => "string".into(),
        Type::Sequence(sequence) => match annotation(&sequence.element) {
            element if element.ends_with('?') => {
                format!("({}|false)[]", element.trim_end_matches('?'))
            }
            element => element + "[]",
        },
        Type::Dict(dict) => {
            let fields =
                dict.fields.iter().map(|it| format!("{}: {}", key(&it.name), annotation(&it.ty)));
            let content = if dict.self_streamed {
                "string".into()
            } else {
                format!("{{ {} }}", Vec::from_iter(fields).join(", "))
            };
            content + if dict.allow_none { "?" } else { "" }
        }
    }
}

fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !KEYWORDS.contains(&text)
}

/// A field's name in an annotation. The last four are keywords only there.
fn key(name: &str) -> String {
    let is_plain = is_name(name) && !["private", "protected", "package", "public"].contains(&name);
    if is_plain { name.into() } else { format!("[{}]", quoted(name)) }
}

/// Rust's escapes are Lua's too.
fn quoted(text: &str) -> String {
    format!("\"{}\"", text.escape_default())
}
