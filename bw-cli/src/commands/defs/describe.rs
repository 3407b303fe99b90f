//! `bw defs describe`.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use bw_defs::{Definitions, Dict, Entity, Method, MethodKind, StreamSize, Type};
use bw_runtime::Hash;
use clap::Args;

use super::dictionary::dictionary;
use super::wording::{self, place, short_type};
use crate::resources::{self, Resources};
use crate::table::{Table, or_dash};
use crate::terminal::Output;

/// Print the members of entity types, with their wire ids, sizes and origins
#[derive(Args)]
pub(crate) struct Describe {
    /// The one type to describe
    entity: Option<String>,

    /// Print the ProcessDefs dictionary as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    resources: Resources,
}

impl Describe {
    pub(crate) fn run(self, out: &mut Output) -> Result<()> {
        let definitions = self.resources.load()?;
        let entities = match &self.entity {
            Some(name) => std::slice::from_ref(resources::entity(&definitions, name)?),
            None => &definitions.entities,
        };
        if self.json {
            return out.pretty_json(&dictionary(&definitions, entities));
        }

        if self.entity.is_none() {
            summary(&definitions, out)?;
        }
        for entity in entities {
            out.line(heading(entity))?;
            properties(entity).print(out)?;
            for kind in MethodKind::ALL {
                methods(entity, kind).print(out)?;
            }
            out.line("")?;
        }
        let dicts = dicts(entities);
        if !dicts.is_empty() {
            out.line("Named types")?;
        }
        dicts.print(out)
    }
}

fn summary(definitions: &Definitions, out: &mut Output) -> Result<()> {
    out.line(format_args!("digest       {}", definitions.digest))?;
    out.line(format_args!("fingerprint  {}", Hash(definitions.fingerprint)))?;
    out.line(format_args!("dialect      {}", definitions.dialect))?;
    let rows = definitions.entities.iter().map(|entity| {
        [or_dash(entity.type_id), entity.name.clone(), runs_on(entity), place(&entity.origin)]
    });
    Table::new(["ID", "TYPE", "RUNS ON", "ORIGIN"], rows).print(out)?;
    out.line("")
}

fn runs_on(entity: &Entity) -> String {
    let places = [
        ("client", entity.can_be_on_client()),
        ("base", entity.can_be_on_base && !entity.is_service),
        ("cell", entity.can_be_on_cell),
        ("service", entity.is_service),
    ];
    let places = Vec::from_iter(places.into_iter().filter(|it| it.1).map(|it| it.0)).join(", ");
    if places.is_empty() { "server".into() } else { places }
}

fn heading(entity: &Entity) -> String {
    let id = match entity.type_id {
        Some(id) if entity.is_client_type() => format!("type id {id}"),
        Some(id) => format!("seen by clients as type id {id}"),
        None => "not on clients".into(),
    };
    let parts = Vec::from_iter(entity.parts.iter().map(|part| &*part.name)).join(", ");
    let includes = if parts.is_empty() { "" } else { ", includes " };
    format!("{}: {id}{includes}{parts}", entity.name)
}

fn size(size: StreamSize) -> String {
    match size {
        StreamSize::Fixed(size) => size.to_string(),
        StreamSize::Variable(width) => format!("var{width}"),
    }
}

fn properties(entity: &Entity) -> Table<7> {
    let mut properties = Vec::from_iter(&entity.properties);
    properties.sort_by_key(|property| property.client_index.unwrap_or(usize::MAX));
    let rows = properties.into_iter().map(|property| {
        [
            or_dash(property.client_index),
            wording::property_message(property),
            size(property.stream_size),
            property.full_name(),
            property.flags.to_string(),
            place(&property.origin),
            short_type(&property.ty),
        ]
    });
    Table::new(["INDEX", "MESSAGE", "SIZE", "PROPERTY", "FLAGS", "ORIGIN", "TYPE"], rows)
}

fn methods(entity: &Entity, kind: MethodKind) -> Table<7> {
    let mut methods = Vec::from_iter(entity.methods(kind));
    methods.sort_by_key(|method| method.exposed_index.unwrap_or(usize::MAX));
    let row = |method: &Method| {
        let returns = method.return_values.as_deref().map(wording::arguments);
        [
            or_dash(method.exposed_index),
            wording::method_message(method),
            match kind {
                MethodKind::Client => size(method.stream_size),
                // The engine's stream size counts a caller id that no client sends.
                _ => method.args_size.map_or("var".into(), |size| size.to_string()),
            },
            method.name.clone(),
            wording::exposure(method).into(),
            place(&method.origin),
            wording::arguments(&method.args)
                + &returns.map(|values| format!(" -> {values}")).unwrap_or_default(),
        ]
    };
    let title = format!("{} METHOD", kind.name().to_uppercase());
    let heading = ["INDEX", "MESSAGE", "SIZE", &title, "EXPOSED", "ORIGIN", "ARGUMENTS"];
    Table::new(heading, methods.into_iter().map(row))
}

/// Each dict by its name, if it has one, and its identity.
type Dicts<'d> = BTreeMap<(Option<&'d str>, *const Dict), (&'d Type, &'d Dict)>;

/// The dicts that the other tables give by name.
fn dicts(entities: &[Entity]) -> Table<4> {
    let mut found = Dicts::new();
    for entity in entities {
        let methods = MethodKind::ALL.into_iter().flat_map(|kind| entity.methods(kind));
        let args = methods.flat_map(|it| it.args.iter().chain(it.return_values.iter().flatten()));
        let types = entity.properties.iter().map(|it| &it.ty).chain(args.map(|arg| &arg.ty));
        for ty in types {
            collect_dicts(ty, &mut found);
        }
    }
    let rows = found.into_iter().filter_map(|((name, _), (ty, dict))| {
        let size = ty.size().map_or("var".into(), |size| size.to_string());
        Some([name?.into(), size, place(&dict.origin), wording::dict_content(dict)])
    });
    let mut rows = Vec::from_iter(rows);
    rows.sort();
    Table::new(["NAME", "SIZE", "ORIGIN", "FIELDS"], rows)
}

fn collect_dicts<'d>(ty: &'d Type, found: &mut Dicts<'d>) {
    match ty {
        Type::Sequence(sequence) => collect_dicts(&sequence.element, found),
        Type::Dict(dict) => {
            let key = (wording::dict_name(dict), Arc::as_ptr(dict));
            if found.insert(key, (ty, dict)).is_none() {
                for field in &dict.fields {
                    collect_dicts(&field.ty, found);
                }
            }
        }
        _ => {}
    }
}
