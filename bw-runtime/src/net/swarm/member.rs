//! One bot with its session, and what its fate adds to the report.

use std::time::Duration;

use super::pace::Pace;
use super::{Bot, Report};
use crate::net::driver::{Driver, Wiring};
use crate::schema::Schema;
use crate::session::Session;
use crate::{Error, LogOffReason, Status};

/// A bot with nothing to say still times the round trip this often.
const PING_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    LoggingOn,
    Online,
    /// It has been told to log off, so its end is no failure.
    Leaving,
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
        shared: &mut Shared<'_>,
    ) -> Self {
        let (plan, now) = (&shared.pace.plan, shared.now);
        session.world_mut().set_smoothing(|_| None);
        bot.prepare(session.world_mut());
        let started =
            session.log_on(&plan.address, format!("{}{number}", plan.user_prefix), &plan.password);
        let (driver, stage) = (Driver::default(), Stage::LoggingOn);
        let mut member = Self {
            session,
            driver,
            bot,
            stage,
            last_frame: now,
            last_tick: now,
            next_ping: now,
            timed: 0,
        };
        member.take_stock(started.map_err(Error::LogOn), shared);
        member.receive(shared);
        member
    }

    pub(super) fn is_gone(&self) -> bool {
        self.stage == Stage::Gone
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
            Stage::LoggingOn if is_over => self.session.log_off(),
            Stage::Online if is_over => self.leave(shared),
            Stage::Online => {
                shared.report.ticks += 1;
                shared.report.late_ticks += u64::from(dt >= 2 * shared.pace.plan.tick);
                if let Err(error) = self.bot.tick(self.session.world(), dt) {
                    shared.report.fail(error, 1);
                    self.leave(shared);
                } else if now >= self.next_ping {
                    self.next_ping = now + PING_INTERVAL;
                    self.session.ping();
                }
            }
            Stage::LoggingOn | Stage::Leaving => {}
        }
        self.session.flush();
        // The poll tells of all that arrives on a socket, but not of a finished job.
        self.frame(
            self.session.status() != Status::Online || self.driver.deadline().is_some(),
            shared,
        );
    }

    fn leave(&mut self, shared: &mut Shared<'_>) {
        self.session.log_off();
        self.stage = Stage::Leaving;
        shared.report.online -= 1;
    }

    #[inline]
    fn take_stock(&mut self, outcome: Result<(), Error>, shared: &mut Shared<'_>) {
        let (status, stats, report) =
            (self.session.status(), self.session.stats(), &mut *shared.report);
        if std::mem::replace(&mut self.timed, stats.round_trips_timed) < stats.round_trips_timed {
            report.round_trips.record(stats.latest_round_trip.as_micros() as u64).ok();
        }
        // A session can begin and end within one frame.
        let has_been_online = stats.reliable_received > 0 || status == Status::Online;
        if self.stage == Stage::LoggingOn
            && !matches!(status, Status::LoggingOn | Status::LoggingOff)
        {
            shared.pace.end_login();
            if has_been_online && !matches!(outcome, Err(Error::LogOn(_))) {
                (self.stage, report.logged_on, report.online) =
                    (Stage::Online, report.logged_on + 1, report.online + 1);
            }
        }
        if status != Status::Offline {
            return;
        }
        match std::mem::replace(&mut self.stage, Stage::Gone) {
            Stage::LoggingOn => outcome.unwrap_or_else(|error| report.fail(error, 1)),
            Stage::Online => {
                (report.online, report.dropped) = (report.online - 1, report.dropped + 1);
                report
                    .fail(outcome.err().unwrap_or(Error::Disconnected(LogOffReason::ByServer)), 1);
            }
            Stage::Leaving | Stage::Gone => {}
        }
    }
}
