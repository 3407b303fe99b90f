//! A server's settings, and their TOML form.

use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::ops::RangeInclusive;
use std::path::Path;
use std::time::Duration;

use bw_runtime::Transport;
use bw_runtime::login::DEFAULT_PORT;
use bw_runtime::mercury::DEFAULT_MTU;
use bw_runtime::support::MTU_RANGE;
use serde::{Deserialize, Deserializer};

use crate::ServerError;
use crate::engine::Site;

/// How a server runs. Each field is a key of its TOML file.
///
/// ```
/// let config = bw_server::Config::from_toml("name = 'Arena' \n tick_rate = 20")?;
/// assert_eq!((config.tick_rate, config.address.to_string()), (20, "127.0.0.1:20013".into()));
/// assert!(bw_server::Config::from_toml("tickrate = 20").is_err());
/// # Ok::<(), bw_server::ServerError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// What a probe is told that the server is called.
    pub name: String,
    /// Where it listens, for logins and sessions alike: 127.0.0.1:20013.
    pub address: SocketAddrV4,
    /// The address that clients must use, if a NAT makes it another.
    pub public_address: Option<SocketAddrV4>,
    /// What it accepts, all on the one port: UDP, TCP and, with its feature, WebSocket.
    #[serde(deserialize_with = "transports")]
    pub transports: Vec<Transport>,
    /// The sites whose pages may connect, such as `https://game.example`, or `*` for all. Pages
    /// from `localhost` and from the server's own IP address always may.
    pub allowed_origins: Vec<String>,
    /// The proxies that are believed when `X-Forwarded-For` names a client: 127.0.0.1.
    pub trusted_proxies: Vec<Ipv4Addr>,
    /// The most clients: 1,024.
    pub max_clients: usize,
    /// The most threads that update clients at the end of a tick: one for each core, up to 8. A
    /// game's own code always runs on one.
    pub threads: usize,
    /// Ticks a second: 10.
    pub tick_rate: u8,
    /// How far a player sees, in metres: 500.
    pub radius: f32,
    /// How much further a seen entity goes before it leaves, in metres: 5.
    pub hysteresis: f32,
    /// The bits a second that each client's view may take: 100,000.
    pub bandwidth: u32,
    /// The bits a second that each client's downloads may take besides: 1,000,000.
    pub download_bandwidth: u32,
    /// The zlib level at which entities are created on a client, from 0 for none to 9: 0. The
    /// `NetworkCompression` of its player's type overrules this.
    pub compression: u8,
    /// The longest IP packet to send over UDP, from 576 to 1,500 bytes: 1,280.
    pub mtu: usize,
    /// Whether any name without an account is let in. A guest's entities are not saved. Off.
    pub guests: bool,
    /// Whether a login with a password, under a name that has no account, makes that account. Off.
    pub sign_up: bool,
    /// What a client must do before its login is looked at. By default, nothing.
    pub challenge: Challenge,
    /// Whether probes are answered. Off.
    pub answers_probes: bool,
    /// Where to answer searches for servers, usually `0.0.0.0:20018`. By default they are not
    /// answered.
    pub discovery_address: Option<SocketAddrV4>,
    /// Where to serve the admin page, which needs the `admin` feature. By default there is none.
    pub admin: Option<SocketAddr>,
    /// The time between saves of what has changed: 60 seconds.
    #[serde(deserialize_with = "seconds")]
    pub save_interval: Duration,
    /// How long a client may be silent, or unable to take more: 30 seconds.
    #[serde(deserialize_with = "seconds")]
    pub timeout: Duration,
    /// Bounds on each client and each address.
    pub limits: Limits,
}

/// Work that a client must do before the server spends time on its login.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Challenge {
    /// None.
    #[default]
    None,
    /// Waiting for a second, which proves only that the address is real.
    Delay,
    /// A proof of work that takes about a second.
    CuckooCycle,
}

/// Bounds on each client and each address. A client that exceeds a per-client limit is dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// The longest message from a client: 4,096 bytes. Below ten ticks a second, that default
    /// grows as a stock server's limit does.
    pub max_call: usize,
    /// A client's messages a second: 500. Two seconds' worth may come at once.
    pub messages_per_second: u32,
    /// A client's bytes a second: 65,536. Eight seconds' worth may come at once.
    pub bytes_per_second: u32,
    /// The bytes a second that a client's calls may make the server send, to all clients together:
    /// 2 MiB. Four seconds' worth may go at once, and no one call counts for more than a second's.
    pub caused_bytes_per_second: u32,
    /// The most bytes that may wait for a client: 4 MiB. The server also keeps up to this much of
    /// each entity's changes and calls for the clients that see it. If a client falls further
    /// behind than that, the entity leaves its view and enters again.
    pub max_backlog: usize,
    /// Logins, probes and new streams a second from one address: 5. Four seconds' worth may come at once.
    pub logins_per_second: u32,
    /// The sign-ups an hour from one address: 10.
    pub sign_ups_per_hour: u32,
    /// The most clients from one address: 32.
    pub clients_per_address: usize,
    /// Whether this machine is spared the limits on addresses and on wrong passwords, as bots and tests need. On.
    pub trusts_loopback: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            name: "bw-server".into(),
            address: SocketAddrV4::new(Ipv4Addr::LOCALHOST, DEFAULT_PORT),
            public_address: None,
            transports: Transport::ALL.into(),
            allowed_origins: Vec::new(),
            trusted_proxies: vec![Ipv4Addr::LOCALHOST],
            max_clients: 1024,
            threads: std::thread::available_parallelism().map_or(1, usize::from).min(8),
            tick_rate: 10,
            radius: 500.0,
            hysteresis: 5.0,
            bandwidth: 100_000,
            download_bandwidth: 1_000_000,
            compression: 0,
            mtu: DEFAULT_MTU,
            guests: false,
            sign_up: false,
            challenge: Challenge::None,
            answers_probes: false,
            discovery_address: None,
            admin: None,
            save_interval: Duration::from_secs(60),
            timeout: Duration::from_secs(30),
            limits: Limits::default(),
        }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_call: 4096,
            messages_per_second: 500,
            bytes_per_second: 64 << 10,
            caused_bytes_per_second: 2 << 20,
            max_backlog: 4 << 20,
            logins_per_second: 5,
            sign_ups_per_hour: 10,
            clients_per_address: 32,
            trusts_loopback: true,
        }
    }
}

impl Config {
    /// The defaults, on a free port of this machine, with guests let in: for tests and demos.
    pub fn local() -> Self {
        Self { address: SocketAddrV4::new(Ipv4Addr::LOCALHOST, 0), guests: true, ..Self::default() }
    }

    /// Reads settings. A key that is left out has its default, and an unknown one is an error.
    pub fn from_toml(text: &str) -> Result<Self, ServerError> {
        let config: Self =
            toml::from_str(text).map_err(|error| ServerError::Config(error.to_string()))?;
        config.check()?;
        Ok(config)
    }

    /// Reads a TOML file.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, ServerError> {
        let path = path.as_ref();
        let text = std::fs::read_to_string(path).map_err(ServerError::io(path.display()))?;
        Self::from_toml(&text)
            .map_err(|error| ServerError::Config(format!("{}: {error}", path.display())))
    }

    pub(crate) fn tick(&self) -> Duration {
        Duration::from_secs(1) / u32::from(self.tick_rate)
    }

    /// The longest message that is taken from a client.
    pub(crate) fn longest_call(&self) -> usize {
        let max_call = self.limits.max_call;
        let client = bw_runtime::Limits { max_call, ..bw_runtime::Limits::default() };
        client.longest_call(self.tick_rate).max(max_call)
    }

    pub(crate) fn check(&self) -> Result<(), ServerError> {
        if let Some(site) =
            self.allowed_origins.iter().find(|&site| site != "*" && Site::parse(site).is_none())
        {
            return Err(ServerError::Config(format!(
                "`allowed_origins` takes sites such as \"https://game.example\", not {site:?}"
            )));
        }
        if self.admin.is_some() && !cfg!(feature = "admin") {
            return Err(ServerError::Config(
                "`admin` needs the `admin` feature of bw-server".into(),
            ));
        }
        check_range("tick_rate", self.tick_rate.into(), 1.0..=255.0)?;
        check_range("radius", self.radius.into(), 1.0..=1e6)?;
        check_range("hysteresis", self.hysteresis.into(), 0.0..=1e6)?;
        check_range("bandwidth", self.bandwidth.into(), 1e3..=1e9)?;
        check_range("download_bandwidth", self.download_bandwidth.into(), 1e3..=1e9)?;
        check_range("compression", self.compression.into(), 0.0..=9.0)?;
        check_range("mtu", self.mtu as f64, *MTU_RANGE.start() as f64..=*MTU_RANGE.end() as f64)?;
        check_range("timeout", self.timeout.as_secs_f64(), 1.0..=86_400.0)?;
        check_range("save_interval", self.save_interval.as_secs_f64(), 0.0..=86_400.0)?;
        check_range(
            "the number of transports",
            self.transports.len() as f64,
            1.0..=Transport::ALL.len() as f64,
        )?;
        check_range("the length of name", self.name.len() as f64, 0.0..=200.0)?;
        check_range("limits.max_call", self.limits.max_call as f64, 64.0..=16_777_215.0)
    }
}

fn check_range(key: &str, value: f64, range: RangeInclusive<f64>) -> Result<(), ServerError> {
    if range.contains(&value) {
        return Ok(());
    }
    let min = range.start();
    let max = range.end();
    Err(ServerError::Config(format!("`{key}` must be from {min} to {max}, not {value}")))
}

fn seconds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    Duration::try_from_secs_f64(f64::deserialize(deserializer)?).map_err(serde::de::Error::custom)
}

fn transports<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Transport>, D::Error> {
    let names = Vec::<String>::deserialize(deserializer)?;
    names.iter().map(|name| name.parse().map_err(serde::de::Error::custom)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_defaults_are_safe() {
        let config = Config::default();
        assert!(
            config.address.ip().is_loopback()
                && !config.guests
                && !config.sign_up
                && config.admin.is_none()
                && !config.answers_probes
                && config.discovery_address.is_none()
        );
    }

    #[test]
    fn a_file_from_windows_is_read() {
        let config = Config::from_toml(
            "\u{feff}max_clients = 7\r\nradius = 80\r\n[limits]\r\nmax_call = 100\r\n",
        )
        .unwrap();
        assert_eq!((config.max_clients, config.radius, config.limits.max_call), (7, 80.0, 100));
    }

    #[test]
    fn a_wrong_setting_is_named() {
        for (text, cause) in [
            ("raduis = 1", "raduis"),
            ("[limits]\nspeed = 1", "speed"),
            ("tick_rate = 0", "tick_rate"),
            ("radius = nan", "radius"),
            ("transports = ['quic']", "udp"),
            ("allowed_origins = ['game.example']", "https://game.example"),
            ("allowed_origins = ['https://game.example/play']", "/play"),
        ] {
            let error = Config::from_toml(text).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
