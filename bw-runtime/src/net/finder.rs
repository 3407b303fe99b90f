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
        exchange
            .socket
            .send_to(&search.query().to_datagram().map_err(io::Error::other)?, target)?;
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
        let timed_out = self.exchange.time_left().is_zero().then_some(Ending::TimedOut);
        self.ending = self.ending.or(self.search.ending()).or(timed_out);
        Ok(self.ending.map(Finding::Finished))
    }

    /// Blocks until the next result.
    pub fn wait(&mut self) -> io::Result<Finding> {
        loop {
            match self.poll()? {
                Some(finding) => return Ok(finding),
                None => self.exchange.sleep()?,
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
                None => self.exchange.sleep()?,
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
    /// What the socket said during a sleep. Some systems say it only once.
    error: Option<io::Error>,
}

impl Exchange {
    fn open(target: SocketAddrV4, timeout: Duration) -> io::Result<Self> {
        let is_local = target.ip().is_loopback();
        let socket = UdpSocket::bind((
            if is_local { Ipv4Addr::LOCALHOST } else { Ipv4Addr::UNSPECIFIED },
            0,
        ))?;
        socket.set_nonblocking(true)?;
        // Room for any datagram, since Windows makes an error of one that does not fit.
        let buffer = vec![0; 2 * MAX_DATAGRAM].into();
        Ok(Self { socket, buffer, start: Instant::now(), timeout, error: None })
    }

    fn time_left(&self) -> Duration {
        self.timeout.saturating_sub(self.start.elapsed())
    }

    fn receive(&mut self) -> io::Result<Option<(Ipv4Addr, &mut [u8])>> {
        match self.error.take().map_or_else(|| self.socket.recv_from(&mut self.buffer), Err) {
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
    fn sleep(&mut self) -> io::Result<()> {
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
