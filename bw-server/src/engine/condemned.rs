//! The channels of sessions that have ended, kept until their last bundle has arrived.

use std::collections::BTreeMap;
use std::time::Duration;

use bw_runtime::mercury::Channel;

use super::io::Io;
use super::route::Route;
use crate::Departure;

const LINGER: Duration = Duration::from_secs(2);
/// The last bundle of a client that the game has dismissed may tell it why.
const LINGER_AFTER_DISMISSAL: Duration = Duration::from_secs(20);

struct Condemned {
    channel: Channel,
    deadline: Duration,
}

#[derive(Default)]
pub(super) struct CondemnedChannels(BTreeMap<Route, Condemned>);

impl CondemnedChannels {
    pub(super) fn insert(
        &mut self,
        route: Route,
        channel: Channel,
        why: &Departure,
        now: Duration,
    ) {
        let linger = if *why == Departure::Dismissed { LINGER_AFTER_DISMISSAL } else { LINGER };
        self.0.insert(route, Condemned { channel, deadline: now + linger });
    }

    /// The server is stopping, and will not wait long.
    pub(super) fn hurry(&mut self, now: Duration) {
        for condemned in self.0.values_mut() {
            condemned.deadline = condemned.deadline.min(now + LINGER);
        }
    }

    pub(super) fn remove(&mut self, route: Route) {
        self.0.remove(&route);
    }

    pub(super) fn contains(&self, route: Route) -> bool {
        self.0.contains_key(&route)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Only acknowledgements still matter, and a stream has none.
    pub(super) fn receive(&mut self, route: Route, bytes: &mut [u8], now: Duration) {
        if route.stream.is_none()
            && let Some(condemned) = self.0.get_mut(&route)
        {
            condemned.channel.receive(now, bytes, |_| {}).ok();
        }
    }

    /// Resends what is not acknowledged, and closes the channels that are done or out of time.
    pub(super) fn poll(&mut self, now: Duration, io: &mut impl Io) {
        let mut finished = Vec::new();
        for (&route, Condemned { channel, deadline }) in &mut self.0 {
            channel.transmit(now, |bytes| io.send(route, bytes));
            channel.transmit_acks(|bytes| io.send(route, bytes));
            // Closing a stream early could make the system throw away what the peer has not read.
            if now >= *deadline || (route.stream.is_none() && channel.is_settled()) {
                finished.push(route);
            }
        }
        for route in finished {
            self.0.remove(&route);
            if let Some(stream) = route.stream {
                io.close(stream);
            }
        }
    }
}
