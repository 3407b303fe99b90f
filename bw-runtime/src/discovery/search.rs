//! Keeps track of who has answered a query.

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, SocketAddrV4};

use super::{Answer, Process, Query};

/// A search ends once it has heard of this many servers, or from or of this many machines.
pub const MAX_FOUND: usize = 1024;

/// A LoginApp that was found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Server {
    /// Where to log on: the answer's source, with the port that it named.
    pub address: SocketAddrV4,
    /// What its machine says of it.
    pub process: Process,
}

/// One result of a search.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finding {
    /// A server. Each address is reported once.
    Found(Server),
    /// There will be no more.
    Finished(Ending),
}

/// Why a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Every machine that an answer named has answered too.
    Complete,
    /// No machine has answered in time, or one that was named has not.
    TimedOut,
    /// It has reached [`MAX_FOUND`].
    Flooded,
}

/// A search for servers, with no socket and no clock. See the [module](super).
#[derive(Clone, Debug)]
pub struct Search {
    sequence: u16,
    answered: BTreeSet<Ipv4Addr>,
    awaited: BTreeSet<Ipv4Addr>,
    found: BTreeSet<SocketAddrV4>,
}

impl Search {
    /// Only answers that quote `sequence` count, so it should be random.
    pub fn new(sequence: u16) -> Self {
        let (answered, awaited, found) = Default::default();
        Self { sequence, answered, awaited, found }
    }

    /// What to send, once. It says nothing of this machine.
    pub fn query(&self) -> Query {
        Query { sequence: self.sequence, ..Query::default() }
    }

    /// Takes a datagram, and returns the servers in it that are new. Anything else is ignored.
    pub fn receive(&mut self, source: Ipv4Addr, datagram: &[u8]) -> Vec<Server> {
        let answer = Answer::decode(datagram).filter(|answer| answer.sequence == self.sequence);
        let Some(Answer { buddy, login_apps, .. }) = answer.filter(|_| !self.is_flooded()) else {
            return Vec::new();
        };
        self.answered.insert(source);
        self.awaited.remove(&source);
        self.awaited.extend(buddy.filter(|buddy| !self.answered.contains(buddy)));

        let room = MAX_FOUND - self.found.len();
        let servers = login_apps
            .into_iter()
            .filter(|process| process.port != 0)
            .map(|process| Server { address: SocketAddrV4::new(source, process.port), process });
        servers.filter(|server| self.found.insert(server.address)).take(room).collect()
    }

    /// Why there is nothing more to wait for, if that is so. The time-out is the caller's to keep.
    pub fn ending(&self) -> Option<Ending> {
        if self.is_flooded() {
            return Some(Ending::Flooded);
        }
        (self.awaited.is_empty() && !self.answered.is_empty()).then_some(Ending::Complete)
    }

    fn is_flooded(&self) -> bool {
        self.found.len().max(self.answered.len() + self.awaited.len()) >= MAX_FOUND
    }
}
