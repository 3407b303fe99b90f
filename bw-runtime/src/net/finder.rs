//! Discovery and probes on real sockets.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, SocketAddrV4, UdpSocket};
use std::time::{Duration, Instant};

use crate::discovery::{Ending, Finding, MAX_DATAGRAM, ProbeReply, Search, Server};
use crate::login::{LoginMessage, Secrets, SystemSecrets};
use crate::mercury::Bundle;

/// A flood must not keep a poll from returning. The rest is read in the next.
const MAX_READS: usize = 256;

/// Finds the LoginApps on a network. A stock one is listed only with `registerExternalInterface`.
///
/// A game calls [`Self::poll`] each frame; a tool can [`Self::wait`].
///
/// ```no_run
/// use bw_runtime::Finder;
/// use bw_runtime::discovery::{BROADCAST, Finding};
///
/// let mut finder = Finder::start(BROADCAST, Finder::TIMEOUT)?;
/// while let Finding::Found(server) = finder.wait()? {
///     println!("{}", server.address);
/// }
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct Finder {
    exchange: Exchange,
    search: Search,
    unreported: VecDeque<Server>,
    ending: Option<Ending>,
}

impl Finder {
    /// How long a stock client waits.
    pub const TIMEOUT: Duration = Duration::from_secs(2);

    /// Sends the query to `target`: a broadcast address, or one machine.
    pub fn start(target: SocketAddrV4, timeout: Duration) -> io::Result<Self> {
        let search = Search::new(u16::from_le_bytes(SystemSecrets::bytes()));
        let exchange = Exchange::open(target, timeout)?;
        exchange.socket.set_broadcast(true)?;
        let query = search.query().to_datagram().map_err(io::Error::other)?;
        exchange.socket.send_to(&query, target)?;
        Ok(Self { exchange, search, unreported: VecDeque::new(), ending: None })
    }

    /// The next result, if there is one yet. It never blocks. Once finished, it stays so.
    pub fn poll(&mut self) -> io::Result<Option<Finding>> {
        for _ in 0..MAX_READS {
            if self.ending.is_some() || !self.unreported.is_empty() {
                break;
            }
            match self.exchange.receive() {
                Ok(Some((source, bytes))) => {
                    self.unreported = self.search.receive(source, bytes).into()
                }
                Ok(None) => break,
                // Windows reports an unreachable port even on a socket that is not connected.
                Err(error) if error.kind() == ErrorKind::ConnectionReset => {}
                Err(error) => return Err(error),
            }
        }
        if let Some(server) = self.unreported.pop_front() {
            return Ok(Some(Finding::Found(server)));
        }
        if self.ending.is_none() {
            self.ending = self.search.ending();
        }
        if self.ending.is_none() && self.exchange.time_left().is_zero() {
            self.ending = Some(Ending::TimedOut);
        }
        Ok(self.ending.map(Finding::Finished))
    }

    /// Blocks until the next result.
    pub fn wait(&mut self) -> io::Result<Finding> {
        loop {
            match self.poll()? {
                Some(finding) => return Ok(finding),
                None => self.exchange.wait_readable()?,
            }
        }
    }
}

/// Asks one LoginApp who it is, without logging on.
///
/// ```no_run
/// use bw_runtime::Prober;
///
/// let reply = Prober::start("127.0.0.1:20013".parse()?, Prober::TIMEOUT)?.wait()?;
/// println!("{:?}", reply.get("hostName"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Prober {
    exchange: Exchange,
    reply_id: u32,
}

impl Prober {
    /// How long a stock client waits.
    pub const TIMEOUT: Duration = Duration::from_secs(5);

    /// Sends the probe.
    pub fn start(login_app: SocketAddrV4, timeout: Duration) -> io::Result<Self> {
        let mut bundle = Bundle::default();
        let reply_id = SystemSecrets.reply_id();
        LoginMessage::Probe { reply_id }.write(&mut bundle);
        let exchange = Exchange::open(login_app, timeout)?;
        // Connected, so the system turns away datagrams from anyone else.
        exchange.socket.connect(login_app)?;
        exchange.socket.send(&bundle.to_datagram().map_err(io::Error::other)?)?;
        Ok(Self { exchange, reply_id })
    }

    /// The reply, if it has come. It never blocks. Silence ends in [`ErrorKind::TimedOut`].
    pub fn poll(&mut self) -> io::Result<Option<ProbeReply>> {
        for _ in 0..MAX_READS {
            let Some((_, datagram)) = self.exchange.receive()? else { break };
            if let Some(reply) = ProbeReply::from_datagram(datagram, self.reply_id) {
                return Ok(Some(reply));
            }
        }
        if self.exchange.time_left().is_zero() { Err(ErrorKind::TimedOut.into()) } else { Ok(None) }
    }

    /// Blocks until the reply or the time-out.
    pub fn wait(mut self) -> io::Result<ProbeReply> {
        loop {
            match self.poll()? {
                Some(reply) => return Ok(reply),
                None => self.exchange.wait_readable()?,
            }
        }
    }
}

/// A socket that awaits answers for a limited time.
struct Exchange {
    socket: UdpSocket,
    buffer: Box<[u8]>,
    start: Instant,
    timeout: Duration,
    /// The error that ended a wait. Some systems report it only once.
    error: Option<io::Error>,
}

impl Exchange {
    fn open(target: SocketAddrV4, timeout: Duration) -> io::Result<Self> {
        let local =
            if target.ip().is_loopback() { Ipv4Addr::LOCALHOST } else { Ipv4Addr::UNSPECIFIED };
        let socket = UdpSocket::bind((local, 0))?;
        socket.set_nonblocking(true)?;
        // Room for any datagram, since Windows makes an error of one that does not fit.
        let buffer = vec![0; 2 * MAX_DATAGRAM].into();
        Ok(Self { socket, buffer, start: Instant::now(), timeout, error: None })
    }

    fn time_left(&self) -> Duration {
        self.timeout.saturating_sub(self.start.elapsed())
    }

    fn receive(&mut self) -> io::Result<Option<(Ipv4Addr, &mut [u8])>> {
        let received = match self.error.take() {
            Some(error) => Err(error),
            None => self.socket.recv_from(&mut self.buffer),
        };
        match received {
            Ok((length, source)) => Ok(match source.ip() {
                IpAddr::V4(source) => Some((source, &mut self.buffer[..length])),
                IpAddr::V6(_) => None,
            }),
            Err(error) => match error.kind() {
                ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted => Ok(None),
                _ => Err(error),
            },
        }
    }

    /// Blocks until there is something to receive, or the time is up.
    fn wait_readable(&mut self) -> io::Result<()> {
        self.socket.set_read_timeout(Some(self.time_left().max(Duration::from_millis(1))))?;
        self.socket.set_nonblocking(false)?;
        self.error = self.socket.peek_from(&mut self.buffer).err();
        self.socket.set_nonblocking(true)
    }
}

impl std::fmt::Debug for Exchange {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.socket.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use std::net::SocketAddr;

    use super::*;
    use crate::discovery::{Answer, Process, Query};
    use crate::mercury::Messages;

    /// Longer than any test runs, for a search that must end for another reason.
    const NEVER: Duration = Duration::from_secs(60);

    /// A socket on loopback that stands for the daemon or the LoginApp.
    struct Peer {
        socket: UdpSocket,
        address: SocketAddrV4,
    }

    impl Peer {
        fn new() -> Self {
            let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
            socket.set_read_timeout(Some(NEVER)).unwrap();
            let port = socket.local_addr().unwrap().port();
            Self { socket, address: SocketAddrV4::new(Ipv4Addr::LOCALHOST, port) }
        }

        fn receive(&self) -> (Vec<u8>, SocketAddr) {
            let mut buffer = [0; 256];
            let (length, source) = self.socket.recv_from(&mut buffer).unwrap();
            (buffer[..length].into(), source)
        }
    }

    fn answer(sequence: u16, ports: &[u16]) -> Vec<u8> {
        let login_apps = ports.iter().map(|&port| Process { pid: 1, port, ..Process::default() });
        Answer { sequence, buddy: None, login_apps: login_apps.collect() }.to_datagram().unwrap()
    }

    #[test]
    fn the_finder_reports_each_server_and_then_the_end() {
        let daemon = Peer::new();
        let mut finder = Finder::start(daemon.address, NEVER).unwrap();
        assert_eq!(finder.poll().unwrap(), None);
        let (query, client) = daemon.receive();
        let sequence = Query::decode(&query).unwrap().sequence;
        for datagram in
            [vec![], vec![0xFF; 9000], answer(!sequence, &[9]), answer(sequence, &[1, 2])]
        {
            daemon.socket.send_to(&datagram, client).unwrap();
        }
        for expected in ["127.0.0.1:1", "127.0.0.1:2"] {
            let Finding::Found(server) = finder.wait().unwrap() else { panic!("no {expected}") };
            assert_eq!(server.address.to_string(), expected);
        }
        assert_eq!(finder.wait().unwrap(), Finding::Finished(Ending::Complete));
        assert_eq!(finder.poll().unwrap(), Some(Finding::Finished(Ending::Complete)));
    }

    #[test]
    fn silence_ends_in_a_time_out() {
        let silent = Peer::new();
        let timeout = Duration::from_millis(20);
        let finding = Finder::start(silent.address, timeout).unwrap().wait().unwrap();
        assert_eq!(finding, Finding::Finished(Ending::TimedOut));
        let error = Prober::start(silent.address, timeout).unwrap().wait().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::TimedOut);
    }

    #[test]
    fn the_prober_takes_only_its_own_reply() {
        let login_app = Peer::new();
        let stranger = Peer::new();
        let mut prober = Prober::start(login_app.address, NEVER).unwrap();
        assert_eq!(prober.poll().unwrap(), None);
        let (mut probe, client) = login_app.receive();
        let mut messages = Messages::off_channel(&mut probe).unwrap();
        let message = messages.next(LoginMessage::length).unwrap().unwrap();
        let Some(LoginMessage::Probe { reply_id: id }) = LoginMessage::decode(message) else {
            panic!("it is no probe")
        };
        for (peer, host, id) in
            [(&stranger, "a", id), (&login_app, "b", !id), (&login_app, "c", id)]
        {
            let reply = ProbeReply::new(host, "", 0).to_datagram(id).unwrap();
            peer.socket.send_to(&reply, client).unwrap();
        }
        assert_eq!(prober.wait().unwrap().get("hostName").unwrap(), "c");
    }
}
