//! Keeps track of who has answered a query.

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, SocketAddrV4};

use super::messages::{Answer, Process, Query};

/// A search ends once it knows of this many servers, or of this many machines.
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

/// A search for servers, with no socket and no clock. See the [module](crate::discovery).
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
        Self {
            sequence,
            answered: BTreeSet::new(),
            awaited: BTreeSet::new(),
            found: BTreeSet::new(),
        }
    }

    /// What to send, once. It says nothing of this machine.
    pub fn query(&self) -> Query {
        Query { sequence: self.sequence, ..Query::default() }
    }

    /// Takes a datagram, and returns the servers in it that are new. Anything else is ignored.
    pub fn receive(&mut self, source: Ipv4Addr, datagram: &[u8]) -> Vec<Server> {
        let Some(answer) = Answer::decode(datagram) else { return Vec::new() };
        if answer.sequence != self.sequence || self.is_flooded() {
            return Vec::new();
        }
        self.answered.insert(source);
        self.awaited.remove(&source);
        if let Some(buddy) = answer.buddy
            && !self.answered.contains(&buddy)
        {
            self.awaited.insert(buddy);
        }

        let mut servers = Vec::new();
        for process in answer.login_apps.into_iter().filter(|process| process.port != 0) {
            if self.found.len() == MAX_FOUND {
                break;
            }
            let address = SocketAddrV4::new(source, process.port);
            let is_new = self.found.insert(address);
            if is_new {
                servers.push(Server { address, process });
            }
        }
        servers
    }

    /// Why the search is over, or `None` if answers may still come. It never reports a time-out,
    /// since the caller has the clock.
    pub fn ending(&self) -> Option<Ending> {
        if self.is_flooded() {
            Some(Ending::Flooded)
        } else if self.awaited.is_empty() && !self.answered.is_empty() {
            Some(Ending::Complete)
        } else {
            None
        }
    }

    fn is_flooded(&self) -> bool {
        self.found.len().max(self.answered.len() + self.awaited.len()) >= MAX_FOUND
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(
        sequence: u16,
        buddy: Option<Ipv4Addr>,
        ports: impl IntoIterator<Item = u16>,
    ) -> Vec<u8> {
        let login_apps =
            ports.into_iter().map(|port| Process { pid: 1, port, ..Process::default() });
        Answer { sequence, buddy, login_apps: login_apps.collect() }.to_datagram().unwrap()
    }

    #[test]
    fn a_search_waits_for_every_machine_of_the_ring() {
        let [a, b, c] = [1, 2, 3].map(|host| Ipv4Addr::new(192, 0, 2, host));
        let mut search = Search::new(7);
        let mut step =
            |source, datagram: Vec<u8>| (search.receive(source, &datagram).len(), search.ending());
        assert_eq!(step(a, answer(8, None, [1])), (0, None));
        assert_eq!(step(a, answer(7, Some(b), [1, 2])), (2, None));
        assert_eq!(step(a, answer(7, Some(b), [2])), (0, None));
        assert_eq!(step(c, answer(7, Some(a), [])), (0, None));
        assert_eq!(step(b, answer(7, Some(c), [1])), (1, Some(Ending::Complete)));
    }

    #[test]
    fn a_flood_ends_a_search_at_the_limit() {
        let mut search = Search::new(7);
        let absent = Some(Ipv4Addr::new(192, 0, 2, 9));
        let mut found = 0;
        for batch in 0..10 {
            let datagram = answer(7, absent, batch * 300 + 1..=batch * 300 + 300);
            found += search.receive(Ipv4Addr::LOCALHOST, &datagram).len();
        }
        assert_eq!((found, search.ending()), (MAX_FOUND, Some(Ending::Flooded)));

        let mut search = Search::new(7);
        for machine in 1..=MAX_FOUND as u32 {
            search.receive(Ipv4Addr::from_bits(machine), &answer(7, absent, []));
        }
        assert_eq!(search.ending(), Some(Ending::Flooded));
    }
}
