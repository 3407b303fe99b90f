//! The open links of one protocol, UDP or TCP.

use std::collections::BTreeMap;
use std::time::Duration;

use super::endpoints::Endpoints;
use super::sessions::Sessions;
use super::sighting::Observer;
use crate::Way;
use crate::schema::Schema;

/// The most UDP links, and the most TCP links, that are followed at once.
pub const MAX_LINKS: usize = 1 << 16;
/// How long a link may take to open. A login key lasts 30 seconds.
pub(super) const MAX_OPENING: Duration = Duration::from_secs(40);

pub(super) trait Link {
    /// When it can be forgotten, unless more is heard of it.
    fn expiry<S: Schema + Clone>(&self, sessions: &Sessions<S>) -> Duration;

    /// Reports what is left to say of it.
    fn close<S: Schema + Clone>(
        &mut self,
        sessions: &mut Sessions<S>,
        observer: &mut Observer<'_, S>,
    );
}

pub(super) struct Links<L>(BTreeMap<Endpoints, L>);

impl<L: Link> Links<L> {
    pub(super) fn new() -> Self {
        Self(BTreeMap::new())
    }

    /// The link of a packet, and which way it goes. `assumed` takes its sender for the client.
    pub(super) fn find(&mut self, assumed: Endpoints) -> Option<(&mut L, Way)> {
        if self.0.contains_key(&assumed) {
            Some((self.0.get_mut(&assumed)?, Way::ToServer))
        } else {
            Some((self.0.get_mut(&assumed.reversed())?, Way::ToClient))
        }
    }

    /// Follows a new link, in the place of any earlier one between these addresses.
    pub(super) fn open<S: Schema + Clone>(
        &mut self,
        endpoints: Endpoints,
        link: L,
        sessions: &mut Sessions<S>,
        observer: &mut Observer<'_, S>,
    ) {
        if let Some(mut earlier) = self.0.remove(&endpoints) {
            earlier.close(sessions, observer);
        }
        if self.0.len() < MAX_LINKS {
            self.0.insert(endpoints, link);
        } else {
            sessions.totals.over_limit += 1;
        }
    }

    /// Closes and forgets those that are over by this time.
    pub(super) fn sweep<S: Schema + Clone>(
        &mut self,
        time: Duration,
        sessions: &mut Sessions<S>,
        observer: &mut Observer<'_, S>,
    ) {
        self.0.retain(|_, link| {
            let is_over = link.expiry(sessions) <= time;
            if is_over {
                link.close(sessions, observer);
            }
            !is_over
        });
    }
}
