//! One thread of a swarm: one poll, and its bots' ticks in turn.

use std::io;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use mio::{Events, Poll, Token, Waker};

use super::arrivals::Arrivals;
use super::member::{Member, Shared};
use super::pace::Pace;
use super::{Bot, Report};
use crate::net::driver::{BUFFER_SIZE, Registration};
use crate::prefetch::prefetch;
use crate::schema::Schema;
use crate::session::Session;
use crate::{Config, LinkStats};

/// Work is gathered for this long. Being woken for each datagram would cost more than reading it.
const BATCH_DELAY: Duration = Duration::from_millis(2);
/// While no socket is polled, only the bots' ticks wait, and they go in this many batches to a tick.
const BATCHES_PER_TICK: u32 = 16;
const BOTS_PER_CLOCK_READING: usize = 8;
/// Reports fall on its multiples, so that one who looks each second sees a whole second's counts.
const REPORT_INTERVAL: Duration = Duration::from_millis(500);
const WAKER: Token = Token(usize::MAX);

pub(super) struct Worker<S> {
    schema: S,
    config: Config,
    pace: Arc<Pace>,
    /// Its bots have every so many numbers from here.
    first_number: usize,
    poll: Poll,
    waker: Arc<Waker>,
    published: Arc<Mutex<Report>>,
}

impl<S: Schema + Clone> Worker<S> {
    pub(super) fn new(
        schema: S,
        config: Config,
        pace: Arc<Pace>,
        index: usize,
    ) -> io::Result<Self> {
        // Regular sends are made by the bots' ticks alone.
        let config = Config { send_interval: pace.plan.tick.saturating_mul(4), ..config };
        let poll = Poll::new()?;
        let waker = Arc::new(Waker::new(poll.registry(), WAKER)?);
        Ok(Self {
            schema,
            config,
            pace,
            first_number: index + 1,
            poll,
            waker,
            published: Arc::default(),
        })
    }

    pub(super) fn published(&self) -> Arc<Mutex<Report>> {
        self.published.clone()
    }

    pub(super) fn run<B: Bot<S>>(mut self, make: impl Fn(usize) -> B) {
        let plan = &self.pace.plan;
        let mut numbers = (self.first_number..=plan.count).step_by(plan.threads).peekable();
        let mut schedule =
            Schedule { slots: plan.count.div_ceil(plan.threads), tick: plan.tick, taken: 0 };
        let mut members = Vec::<Member<S, B>>::new();
        let mut events = Events::with_capacity(256);
        let mut report = Report::default();
        let mut buffer = vec![0; BUFFER_SIZE];
        let mut arrivals = Arrivals::new();
        let mut next_report = Duration::ZERO;
        let mut is_polling = true;
        let _guard = StopOnPanic(&self.pace);
        loop {
            self.poll.poll(&mut events, Some(Duration::ZERO)).ok();
            let pace = &*self.pace;
            let now = self.pace.now();
            let registration =
                Registration { registry: self.poll.registry(), token: WAKER, waker: &self.waker };
            arrivals.set_time(now);
            let shared = &mut Shared {
                now,
                pace,
                report: &mut report,
                buffer: &mut buffer,
                arrivals: &mut arrivals,
                registration,
            };
            let mut tokens =
                events.iter().map(|it| it.token()).filter(|&it| it != WAKER).peekable();
            while let Some(token) = tokens.next() {
                if let Some(next) = tokens.peek() {
                    prefetch(&members[next.0]);
                }
                shared.registration.token = token;
                members[token.0].receive(shared);
            }

            let is_over = pace.is_over(now);
            while let Some(&number) = numbers.peek().filter(|_| !is_over)
                && let Some(attempt) = pace.begin_login(number, now)
            {
                numbers.next();
                shared.registration.token = Token(members.len());
                let session = Session::new(self.schema.clone(), self.config.clone());
                members.push(Member::start(session, make(number), number, attempt, shared));
            }
            for slot in schedule.due(now) {
                shared.registration.token = Token(slot);
                // A send is stamped with this time, and a stale one would add to its round trip.
                if slot % BOTS_PER_CLOCK_READING == 0 {
                    shared.now = pace.now();
                }
                if let Some([member, later @ ..]) = members.get_mut(slot..) {
                    member.tick(later, is_over, shared);
                }
                if slot == 0
                    && (is_over || numbers.peek().is_none())
                    && members.iter().all(Member::is_finished)
                {
                    return self.publish(shared.report, &members);
                }
            }
            // Adding up every bot's counts is a visit to each, so it is not done each tick.
            if now >= next_report {
                next_report = REPORT_INTERVAL * (now.div_duration_f64(REPORT_INTERVAL) as u32 + 1);
                self.publish(shared.report, &members);
                is_polling = numbers.peek().is_some() || members.iter().any(Member::is_polled);
            }
            if !is_polling && events.is_empty() {
                std::thread::sleep((plan.tick / BATCHES_PER_TICK).max(BATCH_DELAY));
            } else if events.iter().count() < events.capacity() {
                std::thread::sleep(BATCH_DELAY);
            }
        }
    }

    fn publish<B: Bot<S>>(&self, report: &mut Report, members: &[Member<S, B>]) {
        report.link = LinkStats::default();
        for member in members {
            report.link += member.session.stats();
        }
        report.silent = members.iter().filter(|member| member.is_server_silent()).count();
        report.online = members.iter().filter(|member| member.is_online()).count() - report.silent;
        self.published.lock().unwrap_or_else(PoisonError::into_inner).clone_from(report);
    }
}

/// Gives each of a number of slots its turn once a tick, evenly spread.
struct Schedule {
    slots: usize,
    tick: Duration,
    taken: u64,
}

impl Schedule {
    /// After a stall each slot gets one turn, and the rest are skipped.
    fn due(&mut self, now: Duration) -> impl Iterator<Item = usize> + use<> {
        let slots = self.slots.max(1) as u64;
        let end = (now.div_duration_f64(self.tick) * slots as f64) as u64 + 1;
        let start = self.taken.max(end.saturating_sub(slots));
        self.taken = end;
        (start..end).map(move |turn| (turn % slots) as usize)
    }
}

/// The other threads would wait for ever for this one's logins.
struct StopOnPanic<'a>(&'a Pace);

impl Drop for StopOnPanic<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.stop();
        }
    }
}
