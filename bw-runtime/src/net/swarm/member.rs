//! One bot with its session, and what its fate adds to the report.

use std::time::Duration;

use super::pace::Pace;
use super::ramp::{Attempt, Outcome};
use super::{Bot, Report};
use crate::login::LoginStatus;
use crate::net::driver::{Driver, Wiring};
use crate::schema::Schema;
use crate::session::Session;
use crate::{Error, LogOffReason, LogOnError, Status};

/// A bot with nothing to say still times the round trip this often.
const PING_INTERVAL: Duration = Duration::from_secs(1);

/// A server that has said nothing for this long is not just late.
const SILENCE: Duration = Duration::from_secs(3);

#[derive(Clone, Copy)]
enum Stage {
    LoggingOn(Attempt),
    /// The server was too busy, and it waits for its turn to try again.
    Waiting,
    Online,
    /// It has been told to log off.
    Leaving {
        has_failed: bool,
    },
    Gone,
}

/// What all bots of a thread share.
pub(super) struct Shared<'a> {
    pub(super) now: Duration,
    pub(super) pace: &'a Pace,
    pub(super) report: &'a mut Report,
    pub(super) buffer: &'a mut [u8],
    pub(super) wiring: Wiring<'a>,
}

pub(super) struct Member<S: Schema, B> {
    pub(super) session: Session<S>,
    driver: Driver,
    bot: B,
    number: usize,
    stage: Stage,
    last_frame: Duration,
    last_tick: Duration,
    next_ping: Duration,
    timed: u64,
}

impl<S: Schema, B: Bot<S>> Member<S, B> {
    pub(super) fn start(
        mut session: Session<S>,
        mut bot: B,
        number: usize,
        attempt: Attempt,
        shared: &mut Shared<'_>,
    ) -> Self {
        session.world_mut().set_smoothing(|_| None);
        bot.prepare(session.world_mut());
        let mut member = Self {
            session,
            driver: Driver::default(),
            bot,
            number,
            stage: Stage::Waiting,
            last_frame: shared.now,
            last_tick: shared.now,
            next_ping: shared.now,
            timed: 0,
        };
        member.log_on(attempt, shared);
        member.receive(shared);
        member
    }

    pub(super) fn is_gone(&self) -> bool {
        matches!(self.stage, Stage::Gone)
    }

    pub(super) fn is_online(&self) -> bool {
        matches!(self.stage, Stage::Online)
    }

    pub(super) fn is_server_silent(&self) -> bool {
        self.is_online() && self.session.silence().is_some_and(|silence| silence >= SILENCE)
    }

    fn log_on(&mut self, attempt: Attempt, shared: &mut Shared<'_>) {
        let plan = &shared.pace.plan;
        let name = format!("{}{}", plan.user_prefix, self.number);
        self.stage = Stage::LoggingOn(attempt);
        let started = self.session.log_on(&plan.address, name, &plan.password);
        self.take_stock(started.map_err(Error::LogOn), shared);
    }

    /// A frame for what has arrived.
    #[inline]
    pub(super) fn receive(&mut self, shared: &mut Shared<'_>) {
        self.driver.prefetch();
        self.session.prefetch(true);
        self.frame(true, shared);
    }

    #[inline]
    fn frame(&mut self, reads: bool, shared: &mut Shared<'_>) {
        let now = shared.now;
        self.session.begin_frame(now, now - std::mem::replace(&mut self.last_frame, now));
        if reads {
            self.driver.read(now, &mut self.session, shared.buffer, &mut self.bot);
        }
        let outcome = self.session.end_frame(&mut self.bot);
        self.driver.write(now, &mut self.session, shared.wiring);
        self.take_stock(outcome, shared);
    }

    /// The bot's turn to act, and its regular send.
    #[inline]
    pub(super) fn tick(&mut self, is_over: bool, shared: &mut Shared<'_>) {
        let now = shared.now;
        self.driver.prefetch();
        self.session.prefetch(false);
        let dt = now - std::mem::replace(&mut self.last_tick, now);
        match self.stage {
            Stage::Gone => return,
            Stage::Waiting if is_over => self.stage = Stage::Gone,
            Stage::Waiting => {
                let Some(attempt) = shared.pace.ramp().begin(now) else { return };
                self.log_on(attempt, shared);
            }
            Stage::LoggingOn(_) if is_over => self.session.log_off(),
            Stage::LoggingOn(ref mut attempt) if self.session.is_login_late() => {
                shared.pace.ramp().note_late(attempt, now);
            }
            Stage::Online if is_over => self.leave(false),
            Stage::Online => {
                shared.report.ticks += 1;
                shared.report.late_ticks += u64::from(dt >= 2 * shared.pace.plan.tick);
                if let Err(error) = self.bot.tick(self.session.world(), dt) {
                    shared.report.fail(error, 1);
                    self.leave(true);
                } else if now >= self.next_ping {
                    self.next_ping = now + PING_INTERVAL;
                    self.session.ping();
                }
            }
            Stage::LoggingOn(_) | Stage::Leaving { .. } => {}
        }
        self.session.flush();
        // The poll tells of all that arrives on a socket, but not of a finished job.
        self.frame(
            self.session.status() != Status::Online || self.driver.deadline().is_some(),
            shared,
        );
    }

    fn leave(&mut self, has_failed: bool) {
        self.session.log_off();
        self.stage = Stage::Leaving { has_failed };
    }

    #[inline]
    fn take_stock(&mut self, outcome: Result<(), Error>, shared: &mut Shared<'_>) {
        let status = self.session.status();
        let stats = self.session.stats();
        if self.timed < stats.round_trips_timed {
            shared.report.round_trips.record(stats.latest_round_trip.as_micros() as u64).ok();
        }
        self.timed = stats.round_trips_timed;
        if let Stage::LoggingOn(attempt) = self.stage
            && !matches!(status, Status::LoggingOn | Status::LoggingOff)
        {
            self.end_login(attempt, &outcome, shared);
        }
        if status != Status::Offline {
            return;
        }
        let loss = match self.stage {
            Stage::Online => outcome.err().or(Some(Error::Disconnected(LogOffReason::ByServer))),
            Stage::Leaving { has_failed } => outcome.err().filter(|_| !has_failed),
            Stage::LoggingOn(_) | Stage::Waiting | Stage::Gone => return,
        };
        self.stage = Stage::Gone;
        if let Some(error) = loss {
            shared.report.dropped += 1;
            shared.report.fail(error, 1);
        }
    }

    fn end_login(&mut self, attempt: Attempt, result: &Result<(), Error>, shared: &mut Shared<'_>) {
        // A session can begin and end within one frame.
        let has_been_online =
            self.session.stats().reliable_received > 0 || self.session.status() == Status::Online;
        let outcome = match result {
            Err(Error::LogOn(LogOnError::NoLoginAppResponse(_))) => Outcome::Unanswered,
            Err(Error::LogOn(error)) if error.status() == Some(LoginStatus::RATE_LIMITED) => {
                Outcome::RateLimited
            }
            Err(Error::LogOn(_)) => Outcome::Failed,
            _ if has_been_online => Outcome::Admitted,
            _ => Outcome::Failed,
        };
        if shared.pace.ramp().end(attempt, outcome, shared.now) {
            self.stage = Stage::Waiting;
            return;
        }
        shared.pace.end_login();
        if outcome == Outcome::Admitted {
            self.stage = Stage::Online;
            shared.report.logged_on += 1;
            return;
        }
        self.stage = Stage::Gone;
        if let Err(error) = result {
            shared.report.fail(error, 1);
        }
    }
}
