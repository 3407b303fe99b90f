//! One line for each thing that happens between a client and a server, as text or JSON.
//!
//! It needs a world and no connection, so live and captured sessions print alike.

mod record;
mod unpacked;

use anyhow::Result;
use bw_runtime::dynamic::Dynamic;
use bw_runtime::{EntityId, Event, World};
use clap::Args;

pub(crate) use self::record::{Record, step_value};
use crate::terminal::Output;

/// How events are printed. Flatten it into a command's arguments.
#[derive(Args, Clone, Copy)]
pub(crate) struct Printer {
    /// Print each event as a line of JSON
    #[arg(long)]
    pub(crate) json: bool,

    /// Also print every move that the server reports: ten a second for each moving entity
    #[arg(long)]
    pub(crate) moves: bool,
}

impl Printer {
    /// Prints what a handler is given. For calls to the server, see [`Record::call`].
    pub(crate) fn event(
        self,
        out: &mut Output,
        world: &World<Dynamic>,
        id: EntityId,
        event: &Event<'_, Dynamic>,
    ) -> Result<()> {
        match self.record(world, id, event) {
            Some(record) => self.print(out, record),
            None => Ok(()),
        }
    }

    /// What there is to print of an event, if anything.
    pub(crate) fn record(
        self,
        world: &World<Dynamic>,
        id: EntityId,
        event: &Event<'_, Dynamic>,
    ) -> Option<Record> {
        if !self.moves && matches!(event, Event::ServerMove(_)) {
            return None;
        }
        Record::of_event(world, id, event)
    }

    pub(crate) fn print(self, out: &mut Output, record: Record) -> Result<()> {
        if self.json { out.json(&record) } else { out.line(record.to_text()?) }
    }
}
