use std::fmt;
use std::net::SocketAddrV4;
use std::sync::Arc;
use std::time::Duration;

use crate::login::{ChallengeSolver, PublicKey};
use crate::mercury::{DEFAULT_MTU, Transport};
use crate::{Digest, Limits};

/// How a client connects.
///
/// ```
/// # let key = bw_runtime::login::PrivateKey::generate().public_key();
/// use bw_runtime::{Config, Transport};
///
/// let config = Config { transport: Transport::Tcp, ..Config::new(key) };
/// ```
#[derive(Clone)]
pub struct Config {
    /// The LoginApp's key, which protects the password and the session's cipher key.
    pub public_key: Option<PublicKey>,
    /// Whether to log on with no public key. Anyone who watches the link can then read the password
    /// and the session. Off.
    pub allows_unencrypted_login: bool,
    /// What carries the session: UDP.
    pub transport: Transport,
    /// The least time between regular sends: 50.5 ms. Calls and moves wait for the next.
    pub send_interval: Duration,
    /// Whether each regular send repeats the latest move, as a stock client does. On.
    pub repeats_moves: bool,
    /// How long the server may be silent, or a packet fail to reach it, before the session ends: 60 s.
    pub timeout: Duration,
    /// The longest IP packet to send over UDP, from 576 to 1,500 bytes: 1,280.
    pub mtu: usize,
    /// A digest to send in place of the definitions' own.
    pub digest: Option<Digest>,
    /// Solvers for a game's own types of login challenge.
    pub challenges: Vec<(String, Arc<dyn ChallengeSolver>)>,
    /// Given the LoginApp's address and that of a BaseApp it names, whether to go there.
    ///
    /// The default refuses broadcast, multicast and empty addresses, and lets only a server on
    /// this machine point at this machine. On a [hosted](Transport::Hosted) connection, the host decides.
    pub allows_base_app: Arc<dyn Fn(SocketAddrV4, SocketAddrV4) -> bool + Send + Sync>,
    /// Whether to count [`Traffic`](crate::Traffic) by message. Off.
    pub counts_traffic: bool,
    /// Bounds on what is sent and kept.
    pub limits: Limits,
}

impl Config {
    /// The defaults, with the LoginApp's key.
    pub fn new(public_key: PublicKey) -> Self {
        Self { public_key: Some(public_key), ..Self::default() }
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            public_key: None,
            allows_unencrypted_login: false,
            transport: Transport::default(),
            send_interval: Duration::from_micros(50_500),
            repeats_moves: true,
            timeout: Duration::from_secs(60),
            mtu: DEFAULT_MTU,
            digest: None,
            challenges: Vec::new(),
            allows_base_app: Arc::new(is_plausible_base_app),
            counts_traffic: false,
            limits: Limits::default(),
        }
    }
}

impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Config")
            .field("public_key", &self.public_key)
            .field("transport", &self.transport)
            .field("send_interval", &self.send_interval)
            .field("timeout", &self.timeout)
            .field("limits", &self.limits)
            .finish_non_exhaustive()
    }
}

fn is_plausible_base_app(login_app: SocketAddrV4, base_app: SocketAddrV4) -> bool {
    let ip = base_app.ip();
    let is_one_host = !(ip.is_unspecified() || ip.is_broadcast() || ip.is_multicast());
    is_one_host && base_app.port() != 0 && (login_app.ip().is_loopback() || !ip.is_loopback())
}
