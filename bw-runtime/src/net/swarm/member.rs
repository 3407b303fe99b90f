//! One bot with its session, and what it adds to the report.

use std::time::Duration;

use super::pace::Pace;
use super::ramp::{Attempt, Outcome};
use super::{Bot, Report};
use crate::login::LoginStatus;
use crate::net::driver::{Driver, Registration};
use crate::prefetch::{prefetch_for_receiving, prefetch_for_sending};
use crate::schema::Schema;
use crate::session::Session;
use crate::{Error, LogOffReason, LogOnError, Status};

/// A bot with nothing to say still times the round trip this often.
const PING_INTERVAL: Duration = Duration::from_secs(1);

/// A server that has said nothing for this long is not just late.
const SILENCE: Duration = Duration::from_secs(3);

#[derive(Clone, Copy)]
enum BotState {
    LoggingOn(Attempt),
    /// The server was too busy, and it waits for its turn to try again.
    Waiting,
    Online,
    /// It has been told to log off.
    LoggingOff {
        has_failed: bool,
    },
    Finished,
}

/// What all bots of a thread share.
pub(super) struct Shared<'a> {
    pub(super) now: Duration,
    pub(super) pace: &'a Pace,
    pub(super) report: &'a mut Report,
    pub(super) buffer: &'a mut [u8],
    pub(super) registration: Registration<'a>,
}

pub(super) struct Member<S: Schema, B> {
    pub(super) session: Session<S>,
    driver: Driver,
    bot: B,
    number: usize,
    state: BotState,
    last_frame: Duration,
    last_tick: Duration,
    next_ping: Duration,
    round_trips_recorded: u64,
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
            state: BotState::Waiting,
            last_frame: shared.now,
            last_tick: shared.now,
            next_ping: shared.now,
            round_trips_recorded: 0,
        };
        member.log_on(attempt, shared);
        member.receive(shared);
        member
    }

    pub(super) fn is_finished(&self) -> bool {
        matches!(self.state, BotState::Finished)
    }

    pub(super) fn is_online(&self) -> bool {
        matches!(self.state, BotState::Online)
    }

    pub(super) fn is_server_silent(&self) -> bool {
        self.is_online() && self.session.silence().is_some_and(|silence| silence >= SILENCE)
    }

    fn log_on(&mut self, attempt: Attempt, shared: &mut Shared<'_>) {
        let plan = &shared.pace.plan;
        let name = format!("{}{}", plan.user_prefix, self.number);
        self.state = BotState::LoggingOn(attempt);
        let started = self.session.log_on(&plan.address, name, &plan.password);
        self.update_state(started.map_err(Error::LogOn), shared);
    }

    /// A frame for what has arrived.
    #[inline]
    pub(super) fn receive(&mut self, shared: &mut Shared<'_>) {
        prefetch_for_receiving(&self.session);
        self.frame(true, shared);
    }

    #[inline]
    fn frame(&mut self, reads: bool, shared: &mut Shared<'_>) {
        let now = shared.now;
        self.session.begin_frame(now, now - self.last_frame);
        self.last_frame = now;
        if reads {
            self.driver.read(now, &mut self.session, shared.buffer, &mut self.bot);
        }
        let outcome = self.session.end_frame(&mut self.bot);
        self.driver.write(now, &mut self.session, shared.registration);
        self.update_state(outcome, shared);
    }

    /// The bot's turn to act, and its regular send.
    #[inline]
    pub(super) fn tick(&mut self, is_over: bool, shared: &mut Shared<'_>) {
        let now = shared.now;
        prefetch_for_sending(&self.session);
        let dt = now - self.last_tick;
        self.last_tick = now;
        match self.state {
            BotState::Finished => return,
            BotState::Waiting if is_over => self.state = BotState::Finished,
            BotState::Waiting => {
                let Some(attempt) = shared.pace.ramp().begin(now) else { return };
                self.log_on(attempt, shared);
            }
            BotState::LoggingOn(_) if is_over => self.session.log_off(),
            BotState::LoggingOn(ref mut attempt) if self.session.login_attempts() > 1 => {
                shared.pace.ramp().note_late(attempt, now);
            }
            BotState::Online if is_over => self.log_off(false),
            BotState::Online => {
                shared.report.ticks += 1;
                shared.report.late_ticks += u64::from(dt >= 2 * shared.pace.plan.tick);
                if let Err(error) = self.bot.tick(self.session.world(), dt) {
                    shared.report.fail(error, 1);
                    self.log_off(true);
                } else if now >= self.next_ping {
                    self.next_ping = now + PING_INTERVAL;
                    self.session.ping();
                }
            }
            BotState::LoggingOn(_) | BotState::LoggingOff { .. } => {}
        }
        self.session.flush();
        // The poll tells of all that arrives on a socket, but not of a finished job.
        let reads = self.session.status() != Status::Online || self.driver.deadline().is_some();
        self.frame(reads, shared);
    }

    fn log_off(&mut self, has_failed: bool) {
        self.session.log_off();
        self.state = BotState::LoggingOff { has_failed };
    }

    #[inline]
    fn update_state(&mut self, outcome: Result<(), Error>, shared: &mut Shared<'_>) {
        let status = self.session.status();
        let stats = self.session.stats();
        if self.round_trips_recorded < stats.round_trips_timed {
            shared.report.round_trips.record(stats.latest_round_trip.as_micros() as u64).ok();
        }
        self.round_trips_recorded = stats.round_trips_timed;
        if let BotState::LoggingOn(attempt) = self.state
            && !matches!(status, Status::LoggingOn | Status::LoggingOff)
        {
            self.end_login(attempt, &outcome, shared);
        }
        if status != Status::Offline {
            return;
        }
        let loss = match self.state {
            BotState::Online => outcome.err().or(Some(Error::Disconnected(LogOffReason::ByServer))),
            BotState::LoggingOff { has_failed } => outcome.err().filter(|_| !has_failed),
            BotState::LoggingOn(_) | BotState::Waiting | BotState::Finished => return,
        };
        self.state = BotState::Finished;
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
            self.state = BotState::Waiting;
            return;
        }
        shared.pace.end_login();
        if outcome == Outcome::Admitted {
            self.state = BotState::Online;
            shared.report.logged_on += 1;
            return;
        }
        self.state = BotState::Finished;
        if let Err(error) = result {
            shared.report.fail(error, 1);
        }
    }
}
