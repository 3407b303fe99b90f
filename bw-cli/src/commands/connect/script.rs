//! Feeds the lines of input to the interpreter at a pace that the server can take, prints what
//! they did, and logs off after the last.

use std::io::{self, Read};
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use bw_runtime::dynamic::Dynamic;
use bw_runtime::{Connection, EntityId, Event, World};

use super::pacer::Pacer;
use crate::events::{Printer, Record};
use crate::input::{Line, Lines};
use crate::lines::{Command, Effect, HELP, Interpreter, Progress, Target, types_exposing};
use crate::terminal::{self, Output};

/// How far the reader runs ahead, and how many lines one frame carries out.
const BATCH: usize = 64;
/// How often a wait is looked at again, when nothing else ends the sleep.
const RECHECK: Duration = Duration::from_millis(20);
/// Five ticks: time for a server to begin handing the client to another player.
const HANDOVER: Duration = Duration::from_millis(500);
/// How long the reader may take for a line that is there to be read.
const READING_TIME: Duration = Duration::from_millis(250);
/// The most that a call's target and sub-slot add to its arguments.
const CALL_HEADER: usize = 5;
const MAX_MOVE: usize = 28;
/// How far unread input is searched for a line that matters. It may have no end.
const MAX_NEEDLESS_LINES: usize = 1 << 20;

pub(super) struct Timing {
    /// How long a line may wait.
    pub(super) timeout: Duration,
    /// The quiet that ends the session after the last line.
    pub(super) linger: Duration,
}

/// The current line.
struct Pending {
    number: usize,
    command: Command,
}

struct LastCall {
    entity: EntityId,
    method: String,
    at: Instant,
}

pub(super) struct Script {
    lines: Receiver<io::Result<Line>>,
    pending: Option<Pending>,
    /// Whether the input has ended, or has said `quit`.
    has_ended: bool,
    interpreter: Interpreter,
    timing: Timing,
    pacer: Pacer,
    printer: Printer,
    /// When the current wait began. A line that fails leaves it, so the next does not wait anew.
    waiting_since: Instant,
    last_call: Option<LastCall>,
    /// The last sign that an exchange is still under way.
    last_activity: Instant,
    /// The packets that had to be sent again, either way.
    resends: u64,
    failures: usize,
}

impl Script {
    /// Reads `input` on a thread of its own, which calls `wake` for each line and at the end.
    pub(super) fn read(
        input: impl Read + Send + 'static,
        wake: impl Fn() + Send + 'static,
        timing: Timing,
        printer: Printer,
    ) -> Self {
        let (sender, lines) = mpsc::sync_channel(BATCH);
        std::thread::spawn(move || {
            for line in Lines::new(input) {
                if sender.send(line).is_err() {
                    break;
                }
                wake();
            }
            drop(sender);
            wake();
        });
        let now = Instant::now();
        Self {
            lines,
            pending: None,
            has_ended: false,
            interpreter: Interpreter::new(timing.timeout),
            timing,
            pacer: Pacer::new(now),
            printer,
            waiting_since: now,
            last_call: None,
            last_activity: now,
            resends: 0,

            failures: 0,
        }
    }

    /// Takes note of replies. What other entities do of their own accord is none.
    pub(super) fn observe(
        &mut self,
        world: &World<Dynamic>,
        id: EntityId,
        event: &Event<'_, Dynamic>,
    ) {
        match event {
            Event::Moved | Event::ServerMove(_) | Event::Voice(_) => return,
            Event::LoggedOn { .. } => self.waiting_since = Instant::now(),
            Event::Call(call) => self.interpreter.on_method(&call.name),
            _ => {}
        }
        let is_called = self.last_call.as_ref().is_some_and(|call| call.entity == id);
        if is_called || world.entity(id).is_none_or(|entity| entity.is_player()) {
            self.last_activity = Instant::now();
        }
    }

    /// Does all that can be done now, and returns how long to sleep at most.
    pub(super) fn advance(
        &mut self,
        connection: &mut Connection<Dynamic>,
        out: &mut Output,
    ) -> Result<Duration> {
        let stats = connection.stats();
        let resends = stats.resent + stats.missed;
        if resends != self.resends {
            self.resends = resends;
            self.last_activity = Instant::now();
        }
        let delay = 2 * stats.round_trip.unwrap_or_default();

        for _ in 0..BATCH {
            // What piles up behind a slow link would reach the server all at once.
            if connection.is_congested() || !self.pacer.is_ready(Instant::now()) {
                return Ok(RECHECK);
            }
            let Some(pending) = self.next_line(out)? else {
                if !self.has_ended {
                    self.waiting_since = Instant::now();
                    return Ok(Duration::from_millis(250));
                }
                if self.is_over(connection.world(), delay) {
                    connection.log_off();
                }
                return Ok(RECHECK);
            };
            let world = connection.world();
            let progress = if self.awaits_handover(&pending.command, world, delay) {
                Progress::Waiting
            } else {
                self.interpreter.poll(&pending.command, world, self.waiting_since.elapsed())
            };
            match progress {
                Progress::Done(effect) => {
                    let is_move = matches!(effect, Effect::Moved { .. });
                    let records = self.finish(effect, world.tick_rate());
                    if is_move {
                        // Otherwise a later move would replace it.
                        connection.flush();
                    }
                    self.waiting_since = Instant::now();
                    for record in records {
                        self.printer.print(out, record)?;
                    }
                }
                Progress::Waiting => {
                    self.pending = Some(pending);
                    return Ok(RECHECK);
                }
                Progress::Failed(error) => self.fail(pending.number, error, out)?,
            }
        }
        Ok(Duration::ZERO)
    }

    /// Whether every line was carried out, once the session is over.
    pub(super) fn outcome(self) -> Result<()> {
        if let Some(number) = self.first_line_left() {
            bail!("the session ended before line {number}");
        }
        match self.failures {
            0 => Ok(()),
            1 => bail!("1 line failed"),
            failures => bail!("{failures} lines failed"),
        }
    }

    /// The number of the first line that matters and was not carried out.
    fn first_line_left(&self) -> Option<usize> {
        let is_needless =
            |it: &Command| matches!(it, Command::Comment | Command::Quit | Command::Pause(_));
        if let Some(pending) = &self.pending
            && !is_needless(&pending.command)
        {
            return Some(pending.number);
        }
        if self.has_ended {
            return None;
        }
        for _ in 0..MAX_NEEDLESS_LINES {
            // Input that stays open with nothing more to say has no unread line.
            let Ok(Ok(line)) = self.lines.recv_timeout(READING_TIME) else { return None };
            match Command::parse(&line.bytes) {
                Ok(Command::Quit) => return None,
                Ok(command) if is_needless(&command) => {}
                _ => return Some(line.number),
            }
        }
        None
    }

    fn next_line(&mut self, out: &mut Output) -> Result<Option<Pending>> {
        if self.pending.is_some() || self.has_ended {
            return Ok(self.pending.take());
        }
        let Line { number, bytes } = match self.lines.try_recv() {
            Ok(line) => line.context("cannot read the input")?,
            Err(error) => {
                self.has_ended = error == TryRecvError::Disconnected;
                return Ok(None);
            }
        };
        let command = match Command::parse(&bytes) {
            Ok(command) => command,
            Err(error) => {
                self.fail(number, error, out)?;
                Command::Comment
            }
        };
        if matches!(command, Command::Pause(_)) {
            self.waiting_since = Instant::now();
        }
        Ok(Some(Pending { number, command }))
    }

    fn fail(&mut self, number: usize, error: anyhow::Error, out: &mut Output) -> Result<()> {
        self.failures += 1;
        out.flush()?;
        terminal::error(format_args!("line {number}: {error:#}"));
        Ok(())
    }

    /// Whether the replies to the last line must be in. A server that is never quiet has a limit.
    fn is_over(&self, world: &World<Dynamic>, delay: Duration) -> bool {
        let Timing { timeout, linger } = self.timing;
        let is_quiet = self.last_activity.elapsed() >= linger + delay;
        let has_timed_out = self.waiting_since.elapsed() >= timeout.max(linger + delay);
        (is_quiet && world.player().is_some()) || has_timed_out
    }

    /// Whether the last call may replace the player, and this one could be meant for either.
    fn awaits_handover(&self, command: &Command, world: &World<Dynamic>, delay: Duration) -> bool {
        let Command::Call { target: Target::Player, side, method, .. } = command else {
            return false;
        };
        let Some(last) = &self.last_call else { return false };
        last.at.elapsed() < HANDOVER + delay
            && last.method != *method
            && world.player().is_some_and(|player| player.id() == last.entity)
            && types_exposing(world, *side, method) > 1
    }

    /// Accounts for what a line did, and returns what to print of it.
    fn finish(&mut self, effect: Effect<'_>, tick_rate: u8) -> Vec<Record> {
        let now = Instant::now();
        match effect {
            Effect::Called { entity, side, method, args, length } => {
                self.pacer.on_sent(now, CALL_HEADER + length, tick_rate);
                self.last_call =
                    Some(LastCall { entity: entity.id(), method: method.into(), at: now });
                self.last_activity = now;
                vec![Record::call(entity.id(), entity.type_info(), side, method, args)]
            }
            Effect::Moved { entity, pose } => {
                // It counts twice: a later call or the log-off sends it once more, reliably.
                self.pacer.on_sent(now, MAX_MOVE, tick_rate);
                self.pacer.on_sent(now, MAX_MOVE, tick_rate);
                self.last_activity = now;
                vec![Record::client_move(entity, pose.into())]
            }
            Effect::List(entities) => {
                entities.into_iter().map(|entity| Record::state("entity", entity)).collect()
            }
            Effect::Help => {
                terminal::note(HELP);
                Vec::new()
            }
            Effect::Quit => {
                self.has_ended = true;
                Vec::new()
            }
            Effect::None => Vec::new(),
        }
    }
}
