//! What is printed of a capture.

use std::time::Duration;

use anyhow::{Context, Result};
use bw_runtime::dynamic::Dynamic;
use bw_runtime::protocol::ServerCall;
use bw_runtime::schema::{Schema, TypeInfo};
use bw_runtime::sniff::{Sighting, Totals};
use bw_runtime::stream::ToValue;
use bw_runtime::{Digest, Value, Way};
use serde_json::json;

use crate::events::{Printer, Record};
use crate::table::Table;
use crate::terminal::{self, Output};

pub(super) struct Report<'a> {
    out: &'a mut Output,
    printer: Printer,
    schema: Dynamic,
    /// Since the first frame.
    pub(super) time: Duration,
    /// The first failure to print.
    failure: Option<anyhow::Error>,
    has_warned_of_digest: bool,
}

impl<'a> Report<'a> {
    pub(super) fn new(out: &'a mut Output, printer: Printer, schema: Dynamic) -> Self {
        Self {
            out,
            printer,
            schema,
            time: Duration::ZERO,
            failure: None,
            has_warned_of_digest: false,
        }
    }

    pub(super) fn print(&mut self, client: u32, sighting: Sighting<'_, '_, Dynamic>) {
        if let Some(record) = self.record(sighting)
            && self.failure.is_none()
        {
            let seconds = Value::Double(self.time.as_micros() as f64 / 1e6);
            let record = record.at("time", seconds).at("client", client);
            self.failure = self.printer.print(self.out, record).err();
        }
    }

    /// Fails if anything could not be printed.
    pub(super) fn check(&mut self, must_flush: bool) -> Result<()> {
        if let Some(error) = self.failure.take() {
            return Err(error);
        }
        if must_flush { self.out.flush() } else { Ok(()) }
    }

    pub(super) fn summarise(&mut self, totals: &Totals, frames: u64, is_whole: bool) -> Result<()> {
        self.check(false)?;
        let rows = totals.traffic.rows(self.schema.info()).into_iter();
        let Totals { logins, sessions, locked, missing, gaps, duplicates, damaged, .. } = totals;
        if self.printer.json {
            let traffic = rows.map(|it| {
                let to = destination(it.way);
                json!({"to": to, "name": it.name, "messages": it.messages, "bytes": it.bytes})
            });
            self.out.json(&json!({
                "event": "summary", "frames": frames, "cut_off": !is_whole, "logins": logins,
                "sessions": sessions, "locked": locked, "missing": missing, "gaps": gaps,
                "duplicates": duplicates, "damaged": damaged, "traffic": Vec::from_iter(traffic),
            }))?;
        } else {
            let rows = rows.map(|it| {
                [it.bytes.to_string(), it.messages.to_string(), destination(it.way).into(), it.name]
            });
            Table::new(["BYTES", "MESSAGES", "TO", "MEMBER"], rows).print(self.out)?;
            self.out.line("")?;
            self.out.line(format_args!(
                "Frames: {frames}. Logins: {logins}. Sessions read: {sessions}. Gaps: {gaps}. \
                 Duplicate packets: {duplicates}. Damaged: {damaged}."
            ))?;
        }
        self.out.flush()
    }

    fn record(&mut self, sighting: Sighting<'_, '_, Dynamic>) -> Option<Record> {
        Some(match sighting {
            Sighting::Event { world, id, event } => self.printer.record(world, id, event)?,
            Sighting::Call { info, call } => self
                .call(info, call)
                .unwrap_or_else(|error| Record::new("skipped").with("reason", error.to_string())),
            Sighting::Move { entity, motion } if self.printer.moves => {
                Record::client_move(entity, motion)
            }
            Sighting::Login { address, user, digest } => {
                if let Some(digest) = digest {
                    self.check_digest(digest);
                }
                let user = user.map_or(Value::None, |user| user.to_value());
                Record::new("login").with("address", address.to_string()).with("user", user)
            }
            Sighting::Refused { status, message } => {
                let words = if message.is_empty() { "".into() } else { format!(": {message:?}") };
                Record::new("log_on_failed").with("reason", format!("{status}{words}"))
            }
            Sighting::Gap(way) => Record::new("gap").with("to", destination(way)),
            Sighting::Locked => Record::new("locked").with("reason", "no key opens this session"),
            _ => return None,
        })
    }

    fn call(&self, info: &TypeInfo, call: ServerCall<&[u8]>) -> Result<Record> {
        let methods = self.schema.entity_at(info.id).map(|it| it.methods(call.side.into()));
        let method = methods.and_then(|it| it.get(call.index)).context("no such method")?;
        Ok(Record::call(call.target, info, call.side, method.name(), method.decode(call.args)?))
    }

    fn check_digest(&mut self, theirs: Digest) {
        let ours = self.schema.info().digest;
        if theirs != ours && !self.has_warned_of_digest {
            self.has_warned_of_digest = true;
            terminal::warning(format_args!(
                "a client has definitions of digest {theirs}, and ours is {ours}, so its messages \
                 may be misread; `bw defs diff OURS THEIRS` shows why"
            ));
        }
    }
}

fn destination(way: Way) -> &'static str {
    match way {
        Way::ToClient => "client",
        Way::ToServer => "server",
    }
}
