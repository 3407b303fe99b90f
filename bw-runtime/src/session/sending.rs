//! When a session sends, and what.

use std::time::Duration;

use super::{LinkId, Output, Session, SessionState};
use crate::SendError;
use crate::mercury::Bundle;
use crate::schema::Schema;

impl<S: Schema> Session<S> {
    /// Hands out what the session needs done now. Call it after each frame.
    pub fn transmit(&mut self, mut out: impl FnMut(Output<'_>)) {
        let now = self.now;
        if let Some(job) = self.job.take() {
            out(job);
        }
        self.retired.retain_mut(|(link, deadline)| {
            link.transmit(now, true, &mut out);
            let lingers = now < *deadline && !link.is_settled();
            if !lingers {
                out(Output::Close { link: link.id });
            }
            lingers
        });
        self.retired.shrink_to_fit();

        let is_online = matches!(self.state, SessionState::Online { .. });
        let is_due = !is_online || now >= self.next_send;
        if is_online && self.link.as_ref().is_some_and(|link| !link.is_congested()) {
            if is_due {
                self.world.queue_moves(&mut self.resolver, self.config.repeats_moves);
            }
            if is_due || self.world.outbox_mut().is_urgent {
                self.send_bundle();
            }
        }
        let Some(link) = &mut self.link else { return };
        let has_sent = link.transmit(now, is_due, &mut out);
        if has_sent && is_due && is_online {
            self.next_send = now.saturating_add(self.config.send_interval);
        }
    }

    /// Makes the next [`Self::transmit`] a regular send, without waiting for the interval.
    pub fn flush(&mut self) {
        self.next_send = Duration::ZERO;
    }

    /// Makes the next [`Self::transmit`] send the queued calls, with no moves, in a reliable packet
    /// even if there are none. Its acknowledgement times the round trip.
    pub fn ping(&mut self) {
        let outbox = self.world.outbox_mut();
        outbox.is_urgent = outbox.open().is_ok();
    }

    /// Queues whatever `write` adds, with none of a client's checks. It is for testing a server.
    pub fn send_unchecked(&mut self, write: impl FnOnce(&mut Bundle)) -> Result<(), SendError> {
        self.world.outbox_mut().open().map(write)
    }

    /// Says whether a stream's socket has more than it can send. While it has, calls stay in the
    /// session's queue, whose size is limited.
    pub fn set_backlogged(&mut self, link: LinkId, is_backlogged: bool) {
        if let Some(current) = self.link.as_mut().filter(|current| current.id == link) {
            let since = current.backlogged_since.unwrap_or(self.now);
            current.backlogged_since = is_backlogged.then_some(since);
        }
    }

    /// Whether the link has fallen behind, so that calls and moves wait in the session's queue.
    pub fn is_congested(&self) -> bool {
        self.link.as_ref().is_some_and(|link| link.is_congested())
    }

    /// Whether a call has yet to reach the server. Once the session is over: whether one never did.
    ///
    /// Over UDP a call has arrived when it is acknowledged. On a stream it counts as arrived when
    /// the socket has taken it.
    pub fn has_undelivered_calls(&self) -> bool {
        self.has_lost_calls
            || self.world.outbox().has_calls
            || self.link.as_ref().is_some_and(|link| link.has_undelivered_calls())
    }

    pub(super) fn send_bundle(&mut self) {
        self.world.number_moves(&mut self.resolver);
        let outbox = self.world.outbox_mut();
        if let Some(link) = self.link.as_mut().filter(|_| !outbox.bundle.is_empty()) {
            link.send(&outbox.bundle, outbox.has_calls);
        }
        outbox.clear();
    }

    pub(super) fn send_deadline(&self) -> Option<Duration> {
        let retired = self.retired.iter().flat_map(|(link, until)| [link.deadline(), Some(*until)]);
        let current = self.link.iter().flat_map(|link| {
            let outbox = self.world.outbox();
            let is_online = matches!(self.state, SessionState::Online { .. });
            let can_send = is_online && !link.is_congested();
            let has_messages =
                !outbox.bundle.is_empty() || outbox.has_moves(self.config.repeats_moves);
            let regular = if is_online { self.next_send } else { Duration::ZERO };
            [
                link.deadline(),
                (can_send && outbox.is_urgent).then_some(Duration::ZERO),
                (can_send && has_messages || link.owes_ack()).then_some(regular),
            ]
        });
        retired.chain(current).flatten().min()
    }
}
