//! Carries out the lines of input in order, each when the world is ready for it.

use std::collections::HashSet;
use std::io::{self, Read};
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use bw_defs::MethodKind;
use bw_runtime::dynamic::Dynamic;
use bw_runtime::protocol::Side;
use bw_runtime::{Connection, EntityId, Event, Pose, World};

use super::pacer::Pacer;
use crate::events::{Printer, Record};
use crate::input::{Line, Lines};
use crate::lines::target::{self, Refusal, Target};
use crate::lines::{Command, HELP};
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
    pub(super) patience: Duration,
    /// The quiet that ends the session after the last line.
    pub(super) linger: Duration,
}

/// The line whose turn it is.
struct Pending {
    number: usize,
    command: Command,
}

pub(super) struct Script {
    lines: Receiver<io::Result<Line>>,
    pending: Option<Pending>,
    has_ended: bool,
    timing: Timing,
    pacer: Pacer,
    printer: Printer,
    /// When the present wait began. A line that fails leaves it, so the next does not wait anew.
    since: Instant,
    /// The last call: to whom, which method and when.
    last_call: Option<(EntityId, String, Instant)>,
    /// The last sign that an exchange is still under way.
    last_activity: Instant,
    /// The packets that had to be sent again, either way.
    repairs: u64,
    /// The client methods that have been called since the last call to the server.
    heard: HashSet<String>,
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
            Lines::new(input).try_for_each(|line| sender.send(line).map(|()| wake())).ok();
            drop(sender);
            wake();
        });
        let now = Instant::now();
        Self {
            lines,
            pending: None,
            has_ended: false,
            timing,
            pacer: Pacer::new(now),
            printer,
            since: now,
            last_call: None,
            last_activity: now,
            repairs: 0,
            heard: HashSet::new(),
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
            Event::LoggedOn { .. } => self.since = Instant::now(),
            Event::Call(call) => drop(self.heard.insert(call.name.to_string())),
            _ => {}
        }
        let is_called = self.last_call.as_ref().is_some_and(|(called, ..)| *called == id);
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
        if std::mem::replace(&mut self.repairs, stats.resent + stats.missed) != self.repairs {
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
                    self.since = Instant::now();
                    return Ok(Duration::from_millis(250));
                }
                if self.is_over(connection.world(), delay) {
                    connection.log_off();
                }
                return Ok(RECHECK);
            };
            if self.must_pause(&pending.command, connection.world(), delay) {
                self.pending = Some(pending);
                return Ok(RECHECK);
            }
            match self.carry_out(&pending.command, connection) {
                Ok(records) => {
                    self.since = Instant::now();
                    records.into_iter().try_for_each(|record| self.printer.print(out, record))?;
                }
                Err(Refusal::NotYet(_)) if self.since.elapsed() < self.timing.patience => {
                    self.pending = Some(pending);
                    return Ok(RECHECK);
                }
                Err(Refusal::NotYet(error) | Refusal::Never(error)) => {
                    self.fail(pending.number, error, out)?;
                }
            }
        }
        Ok(Duration::ZERO)
    }

    /// Whether every line was carried out, once the session is over.
    pub(super) fn outcome(self) -> Result<()> {
        let is_needless =
            |it: &Command| matches!(it, Command::Comment | Command::Quit | Command::Pause(_));
        // Input that stays open with nothing more to say has no unread line.
        let unread = std::iter::from_fn(|| self.lines.recv_timeout(READING_TIME).ok()?.ok());
        let unread = unread.take(if self.has_ended { 0 } else { MAX_NEEDLESS_LINES });
        let unread = unread.map(|line| (line.number, Command::parse(&line.bytes).ok()));
        let unread = unread.take_while(|(_, command)| !matches!(command, Some(Command::Quit)));
        let unread = unread.filter(|(_, command)| !command.as_ref().is_some_and(is_needless));
        let pending = self.pending.filter(|it| !is_needless(&it.command)).map(|it| it.number);
        match (pending.into_iter().chain(unread.map(|(number, _)| number)).next(), self.failures) {
            (Some(number), _) => bail!("the session ended before line {number}"),
            (None, 0) => Ok(()),
            (None, 1) => bail!("1 line failed"),
            (None, failures) => bail!("{failures} lines failed"),
        }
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
        let command = Command::parse(&bytes)
            .or_else(|error| self.fail(number, error, out).map(|()| Command::Comment))?;
        if matches!(command, Command::Pause(_)) {
            self.since = Instant::now();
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
        let Timing { patience, linger } = self.timing;
        let is_quiet = self.last_activity.elapsed() >= linger + delay;
        is_quiet && world.player().is_some() || self.since.elapsed() >= patience.max(linger + delay)
    }

    fn must_pause(&self, command: &Command, world: &World<Dynamic>, delay: Duration) -> bool {
        match (command, &self.last_call) {
            (Command::Pause(time), _) => self.since.elapsed() < *time,
            // The last call may replace the player, and this method could be meant for either.
            (Command::Call { target: Target::Player, side, method, .. }, Some((id, last, at))) => {
                at.elapsed() < HANDOVER + delay
                    && last != method
                    && world.player().is_some_and(|player| player.id() == *id)
                    && target::exposers(world, *side, method).count() > 1
            }
            _ => false,
        }
    }

    fn carry_out(
        &mut self,
        command: &Command,
        connection: &mut Connection<Dynamic>,
    ) -> Result<Vec<Record>, Refusal> {
        let world = connection.world();
        let record = match command {
            Command::Call { target, side, method, args } => {
                self.call(world, target, (*side, method), args)?
            }
            Command::Move { target, position, direction } => {
                let entity = target.find(world)?;
                let direction = direction.unwrap_or(entity.direction());
                let pose = Pose { position: *position, direction };
                entity.move_to(pose)?;
                let record = Record::client_move(entity, pose.into());
                // A later call or the log-off sends it once more, reliably.
                (0..2).for_each(|_| self.pacer.note(Instant::now(), MAX_MOVE, world.tick_rate()));
                // Otherwise a later move would replace it.
                connection.flush();
                record
            }
            Command::Entities => {
                let outside = Some(Target::Player.find(world)?).filter(|it| !it.is_in_world());
                let entities = outside.into_iter().chain(world.entities());
                return Ok(entities.map(|entity| Record::state("entity", entity)).collect());
            }
            Command::Await(method) => return self.take_heard(world, method).map(|()| Vec::new()),
            Command::Help | Command::Quit | Command::Pause(_) | Command::Comment => {
                if matches!(command, Command::Help) {
                    terminal::note(HELP);
                }
                self.has_ended |= matches!(command, Command::Quit);
                return Ok(Vec::new());
            }
        };
        self.last_activity = Instant::now();
        Ok(vec![record])
    }

    fn call(
        &mut self,
        world: &World<Dynamic>,
        target: &Target,
        (side, method): (Side, &str),
        args: &[bw_runtime::Value],
    ) -> Result<Record, Refusal> {
        let entity = target.find(world)?;
        let (args, length) = target::call(target, entity, (side, method), args)?;
        self.pacer.note(Instant::now(), CALL_HEADER + length, world.tick_rate());
        self.last_call = Some((entity.id(), method.into(), Instant::now()));
        self.heard.clear();
        Ok(Record::call((entity.id(), entity.type_info()), side, method, args))
    }

    fn take_heard(&mut self, world: &World<Dynamic>, method: &str) -> Result<(), Refusal> {
        if self.heard.remove(method) {
            return Ok(());
        }
        let types = world.schema().definitions().client_types();
        Err(if types.flat_map(|it| it.methods(MethodKind::Client)).any(|it| it.name == method) {
            Refusal::NotYet(anyhow!("the server did not call {method}"))
        } else {
            Refusal::Never(anyhow!("no type has a client method {method:?}"))
        })
    }
}
