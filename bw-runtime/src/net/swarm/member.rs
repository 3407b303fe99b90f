//! One bot with its session, and what it adds to the report.

use std::time::Duration;

use super::arrivals::Arrivals;
use super::pace::Pace;
use super::ramp::{Attempt, Outcome};
use super::{Bot, Report};
use crate::login::LoginStatus;
use crate::net::driver::{Driver, Registration};
use crate::prefetch::prefetch;
use crate::schema::Schema;
use crate::session::{LinkId, Session};
use crate::{Error, LogOffReason, LogOnError, Status};

/// A bot with nothing to say still times the round trip this often.
const PING_INTERVAL: Duration = Duration::from_secs(1);

/// A server that has said nothing for this long is not just late.
const SILENCE: Duration = Duration::from_secs(3);

/// With longer ticks, more could arrive between two than a socket holds.
const MAX_UNREAD: Duration = Duration::from_millis(250);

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
    pub(super) arrivals: &'a mut Arrivals,
    pub(super) registration: Registration<'a>,
}

pub(super) struct Member<S: Schema, B> {
    pub(super) session: Session<S>,
    driver: Driver,
    /// The link whose socket is read at each tick, and is not polled.
    unpolled: Option<LinkId>,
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
            unpolled: None,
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

    /// Whether it relies on the poll to tell of what arrives.
    pub(super) fn is_polled(&self) -> bool {
        let is_settled = self.unpolled.is_some() && self.session.status() == Status::Online;
        !is_settled && !self.is_finished()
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

    /// Starts to load what its struct points to.
    #[inline]
    fn prefetch_parts(&mut self) {
        self.session.prefetch_parts();
        self.driver.prefetch();
    }

    /// A frame for what has arrived.
    #[inline]
    pub(super) fn receive(&mut self, shared: &mut Shared<'_>) {
        self.session.prefetch_channel();
        self.session.prefetch_entities();
        self.begin_frame(shared.now);
        self.end_frame(true, shared);
    }

    #[inline]
    fn begin_frame(&mut self, now: Duration) {
        self.session.begin_frame(now, now - self.last_frame);
        self.last_frame = now;
    }

    /// Takes what has arrived since the last tick, if its socket is not polled. Returns whether
    /// nothing else can be waiting to be read.
    #[inline]
    fn read_arrivals(&mut self, later: &mut [Self], shared: &mut Shared<'_>) -> bool {
        let is_online = self.session.status() == Status::Online;
        let Some((link, socket)) = self.driver.udp_socket() else {
            return is_online && self.unpolled.is_none();
        };
        if self.unpolled != Some(link) {
            let may_wait = is_online && shared.pace.plan.tick <= MAX_UNREAD;
            if !(may_wait && Arrivals::adopt(socket, shared.registration.registry)) {
                return is_online;
            }
            self.unpolled = Some(link);
        }
        self.session.prefetch_channel();
        self.session.prefetch_entities();
        shared.arrivals.read(socket, |time, datagram| {
            self.session.prefetch_entities();
            if let Some(third) = later.get(2) {
                prefetch(third);
            }
            let time = time.clamp(self.last_frame, shared.now);
            self.session.begin_frame(time, time - self.last_frame);
            self.last_frame = time;
            self.session.receive(link, datagram, &mut self.bot);
            shared.report.note_round_trip(&self.session.stats(), &mut self.round_trips_recorded);
        });
        is_online
    }

    #[inline]
    fn end_frame(&mut self, reads: bool, shared: &mut Shared<'_>) {
        let now = shared.now;
        if reads {
            self.driver.read(now, &mut self.session, shared.buffer, &mut self.bot);
        }
        let outcome = self.session.end_frame(&mut self.bot);
        self.driver.write(now, &mut self.session, shared.registration);
        self.update_state(outcome, shared);
    }

    /// The bot's turn to act, and its regular send. Meanwhile the `later` ones are prefetched.
    #[inline]
    pub(super) fn tick(&mut self, later: &mut [Self], is_over: bool, shared: &mut Shared<'_>) {
        let now = shared.now;
        let is_read = self.read_arrivals(later, shared);
        if let Some(second) = later.get_mut(1) {
            second.prefetch_parts();
        }
        self.begin_frame(now);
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
            // What has just been read may have ended the session.
            BotState::Online if self.session.status() == Status::Offline => {}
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
        if let Some(next) = later.first() {
            next.session.prefetch_channel();
        }
        // The poll tells of all that arrives on a socket, but not of a finished job.
        self.end_frame(!is_read || self.driver.deadline().is_some(), shared);
    }

    fn log_off(&mut self, has_failed: bool) {
        self.session.log_off();
        self.state = BotState::LoggingOff { has_failed };
    }

    #[inline]
    fn update_state(&mut self, outcome: Result<(), Error>, shared: &mut Shared<'_>) {
        let status = self.session.status();
        shared.report.note_round_trip(&self.session.stats(), &mut self.round_trips_recorded);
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
