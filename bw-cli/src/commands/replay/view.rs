//! Which events of a replay are printed, and how.

use anyhow::Result;
use bw_defs::MethodKind;
use bw_runtime::dynamic::Dynamic;
use bw_runtime::game_replay::Data;
use bw_runtime::schema::{Schema, TypeInfo};
use bw_runtime::{EntityId, Event, Handler, Value, World, from_fn};
use clap::Args;

use crate::events::{Printer, Record};
use crate::terminal::Output;

#[derive(Args)]
pub(super) struct View {
    #[command(flatten)]
    pub(super) printer: Printer,

    /// Show pickles, zlib and MessagePack inside blobs as data. A pickle is never run
    #[arg(long)]
    unpack: bool,

    /// Also print the packets of a game's replay that are not understood, such as the camera's
    #[arg(long)]
    raw: bool,

    /// Give each method's arguments by name
    #[arg(long)]
    named_args: bool,

    /// Print only the events of these entity types, separated by commas
    #[arg(long = "type", value_name = "NAMES", value_delimiter = ',')]
    types: Vec<String>,

    /// Print only the calls and changes of these methods and properties, separated by commas
    #[arg(long = "member", value_name = "NAMES", value_delimiter = ',')]
    members: Vec<String>,
}

/// When and where events happen: keys for [`Record::at`].
pub(super) type Context<'c> = &'c [(&'static str, Value)];

impl View {
    /// Runs `play` with a handler that prints each event that is picked.
    pub(super) fn print_during<T>(
        &self,
        out: &mut Output,
        context: Context<'_>,
        play: impl FnOnce(&mut dyn Handler<Dynamic>) -> T,
    ) -> Result<T> {
        let mut printed = Ok(());
        let outcome = play(&mut from_fn(|world, id, event| {
            if printed.is_ok()
                && let Some(record) = self.record(world, id, event)
            {
                printed = self.print(out, record, context);
            }
        }));
        printed?;
        Ok(outcome)
    }

    pub(super) fn print(
        &self,
        out: &mut Output,
        mut record: Record,
        context: Context<'_>,
    ) -> Result<()> {
        for (key, value) in context {
            record = record.at(key, value.clone());
        }
        self.printer.print(out, record)
    }

    /// The names to pick by that these definitions lack. A slip would otherwise just print nothing.
    pub(super) fn unknown_names(&self, schema: &Dynamic) -> Vec<&str> {
        let types = || schema.info().types.iter().flatten();
        let has_member = |info: &TypeInfo, name: &str| {
            info.client_methods.iter().chain(&*info.properties).any(|member| *member.name == *name)
        };
        let unknown_types = self.types.iter().filter(|name| schema.info().find(name).is_none());
        let unknown_members =
            self.members.iter().filter(|name| !types().any(|info| has_member(info, name)));
        unknown_types.chain(unknown_members).map(String::as_str).collect()
    }

    fn record(
        &self,
        world: &World<Dynamic>,
        id: EntityId,
        event: &Event<'_, Dynamic>,
    ) -> Option<Record> {
        let type_name = || Some(&*world.entity(id)?.type_info().name);
        let member = match event {
            Event::Call(call) => Some(&*call.name),
            Event::Changed(change) => Some(&*change.name),
            _ => None,
        };
        let is_picked = (self.members.is_empty() || is_among(member, &self.members))
            && (self.types.is_empty() || is_among(type_name(), &self.types));
        // A skipped message may have been one of those asked for.
        if !is_picked && !matches!(event, Event::Skipped(_)) {
            return None;
        }
        if let &Event::RawPacket { kind, body } = event {
            let blobs = if self.unpack { Data::within_packet(body) } else { Vec::new() };
            return (self.raw || !blobs.is_empty()).then(|| Record::packet(kind, body, blobs));
        }
        let mut record = self.printer.record(world, id, event)?;
        if self.named_args
            && let Event::Call(call) = event
        {
            let entity = world.schema().entity_at(world.entity(id)?.type_info().id)?;
            record =
                record.with_arg_names(entity.methods(MethodKind::Client)[call.index].arg_names());
        }
        Some(if self.unpack { record.unpacked() } else { record })
    }
}

fn is_among(name: Option<&str>, names: &[String]) -> bool {
    names.iter().any(|other| Some(other.as_str()) == name)
}
