//! The simulated network and threads between a test's server and its clients.

use std::collections::{HashMap, VecDeque};
use std::io::ErrorKind;
use std::net::{Ipv4Addr, SocketAddrV4};
use std::time::Duration;

use bw_runtime::session::{JobId, LinkId, Output};
use bw_runtime::support::IP_AND_UDP_HEADERS;
use bw_runtime::{BadLink, LinkSimulator};

use super::Seat;
use crate::Game;
use crate::backend::BufferedStorage;
use crate::engine::{
    AccountJob, Engine, Held, Io, JobResult, LoginChecker, Outlet, Route, StorageJob, StreamId,
};
use crate::world::BackgroundJob;

/// Addresses that are set aside for documentation and for tests. Nothing is ever sent to them.
pub(super) const SERVER: SocketAddrV4 = SocketAddrV4::new(Ipv4Addr::new(192, 0, 2, 1), 20013);
const FIRST_CLIENT: Ipv4Addr = Ipv4Addr::new(198, 18, 0, 1);
/// A stream holds this many unread pieces, as a socket's buffer would.
const STREAM_BUFFER: usize = 100;

pub(super) enum Arrival {
    Bytes(LinkId, Vec<u8>),
    End(LinkId),
    Solved(JobId, Result<Vec<u8>, String>),
}

enum StreamEvent {
    Open(StreamId),
    Bytes(Vec<u8>),
    End,
}

pub(super) struct Wire {
    pub(super) now: Duration,
    routes: HashMap<(usize, LinkId), Route>,
    links: HashMap<Route, (usize, LinkId)>,
    opened: usize,
    pub(super) up: LinkSimulator<Route>,
    pub(super) down: LinkSimulator<Route>,
    pub(super) bytes_up: u64,
    pub(super) bytes_down: u64,
    /// What the running tick has sent. The link takes it afterwards, so a tick can be timed alone.
    held: Vec<Held>,
    streams_up: VecDeque<(Route, StreamEvent)>,
    /// By seat.
    inboxes: HashMap<usize, Vec<Arrival>>,
    checker: LoginChecker,
    storage: BufferedStorage,
    results: VecDeque<JobResult>,
}

impl Wire {
    pub(super) fn new(checker: LoginChecker, storage: BufferedStorage) -> Self {
        Self {
            now: Duration::ZERO,
            routes: HashMap::new(),
            links: HashMap::new(),
            opened: 0,
            up: LinkSimulator::new(BadLink::PERFECT),
            down: LinkSimulator::new(BadLink::PERFECT),
            bytes_up: 0,
            bytes_down: 0,
            held: Vec::new(),
            streams_up: VecDeque::new(),
            inboxes: HashMap::new(),
            checker,
            storage,
            results: VecDeque::new(),
        }
    }

    pub(super) fn arrivals(&mut self, seat: Seat) -> Vec<Arrival> {
        while let Some((route, bytes)) = self.down.pop(self.now) {
            self.arrive(route, |link| Arrival::Bytes(link, bytes));
        }
        self.inboxes.remove(&seat.0).unwrap_or_default()
    }

    pub(super) fn carry_out(&mut self, Seat(seat): Seat, output: Output<'_>) {
        match output {
            Output::Open { link, transport, .. } => self.open(seat, link, transport.is_stream()),
            Output::Connect { link, .. } => self.open(seat, link, true),
            Output::Send { link, bytes } => match self.routes[&(seat, link)] {
                route @ Route { stream: None, .. } => {
                    self.bytes_up += (bytes.len() + IP_AND_UDP_HEADERS) as u64;
                    self.up.push(self.now, route, bytes);
                }
                route => self.streams_up.push_back((route, StreamEvent::Bytes(bytes.into()))),
            },
            Output::Close { link } => {
                let Some(route) = self.routes.remove(&(seat, link)) else { return };
                self.links.remove(&route);
                if route.stream.is_some() {
                    self.streams_up.push_back((route, StreamEvent::End));
                }
            }
            Output::Solve { job, puzzle } => {
                self.inboxes.entry(seat).or_default().push(Arrival::Solved(job, puzzle.solve()))
            }
            other => unreachable!("the server's address is a number, and yet {other:?}"),
        }
    }

    pub(super) fn tick<G: Game>(&mut self, engine: &mut Engine<G>, ticks: u32) {
        engine.tick(ticks, self);
        self.carry_held();
    }

    fn carry_held(&mut self) {
        for held in std::mem::take(&mut self.held) {
            held.pieces().for_each(|(route, bytes)| self.carry(route, bytes));
        }
    }

    fn carry(&mut self, route: Route, bytes: &[u8]) {
        match route.stream {
            None => {
                self.bytes_down += (bytes.len() + IP_AND_UDP_HEADERS) as u64;
                self.down.push(self.now, route, bytes);
            }
            Some(_) => self.arrive(route, |link| Arrival::Bytes(link, bytes.into())),
        }
    }

    fn open(&mut self, seat: usize, link: LinkId, is_stream: bool) {
        self.opened += 1;
        let ip = Ipv4Addr::from_bits(FIRST_CLIENT.to_bits() + seat as u32);
        let stream = is_stream.then_some(StreamId(self.opened));
        let address = SocketAddrV4::new(ip, self.opened as u16);
        let route = Route { address, local: None, stream };
        self.routes.insert((seat, link), route);
        self.links.insert(route, (seat, link));
        if let Some(stream) = stream {
            self.streams_up.push_back((route, StreamEvent::Open(stream)));
        }
    }

    /// Gives the server all that has come for it.
    pub(super) fn deliver<G: Game>(&mut self, engine: &mut Engine<G>) {
        engine.begin_reading(self.now);
        while let Some((route, mut bytes)) = self.up.pop(self.now) {
            engine.receive(route, &mut bytes, self);
        }
        while let Some((route, event)) = self.streams_up.pop_front() {
            match event {
                StreamEvent::Open(stream) => {
                    if !engine.accept_stream(stream, route) {
                        engine.stream_ended(route, ErrorKind::UnexpectedEof, self);
                    }
                }
                StreamEvent::Bytes(mut bytes) => engine.receive(route, &mut bytes, self),
                StreamEvent::End => engine.stream_ended(route, ErrorKind::UnexpectedEof, self),
            }
        }
        self.flush_storage();
        while let Some(result) = self.results.pop_front() {
            engine.finish_job(result, self);
        }
    }

    fn flush_storage(&mut self) {
        if let Ok(Some(last)) = self.storage.flush() {
            self.results.push_back(JobResult::Stored(last));
        }
    }

    fn arrive(&mut self, route: Route, arrival: impl FnOnce(LinkId) -> Arrival) {
        if let Some(&(seat, link)) = self.links.get(&route) {
            self.inboxes.entry(seat).or_default().push(arrival(link));
        }
    }
}

impl Io for Wire {
    fn send(&mut self, route: Route, bytes: &[u8]) {
        self.carry_held();
        self.carry(route, bytes);
    }

    fn send_held(&mut self, held: Held) {
        self.held.push(held);
    }

    /// The order of datagrams decides which are lost, so it must not depend on threads.
    fn open_outlet(&mut self) -> Option<Box<dyn Outlet>> {
        None
    }

    fn close(&mut self, stream: StreamId) {
        self.carry_held();
        if let Some(&route) = self.links.keys().find(|route| route.stream == Some(stream)) {
            self.arrive(route, Arrival::End);
        }
    }

    fn reroute(&mut self, _: Route) {
        unreachable!("no client of the kit speaks as a proxy");
    }

    fn is_backlogged(&self, stream: StreamId) -> bool {
        let seat = self
            .links
            .iter()
            .find(|(route, _)| route.stream == Some(stream))
            .map(|(_, &(seat, _))| seat);
        seat.and_then(|seat| self.inboxes.get(&seat))
            .is_some_and(|inbox| inbox.len() >= STREAM_BUFFER)
    }

    fn own_address(&self, _: Route) -> SocketAddrV4 {
        SERVER
    }

    fn use_accounts(&mut self, job: AccountJob) -> bool {
        self.results.push_back(self.checker.run(job));
        true
    }

    /// It takes no simulated time, so its result is always there for the next tick.
    fn run_in_background(&mut self, job: BackgroundJob) {
        job();
    }

    fn use_storage(&mut self, job: StorageJob) {
        if job.is_read() {
            self.flush_storage();
        }
        job.run(&mut self.storage, |result| self.results.push_back(result));
    }
}
