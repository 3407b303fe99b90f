//! Kinds of argument that several commands take.

use std::net::{SocketAddr, SocketAddrV4, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use bw_runtime::{Config, PublicKey, Transport};
use clap::Args;

/// Longer than anyone waits, and short enough to add to any instant.
const MAX_WAIT: Duration = Duration::from_secs(365 * 24 * 3600);

/// A LoginApp, and how to reach it. Flatten it into a command's arguments.
#[derive(Args)]
pub(crate) struct Server {
    /// The LoginApp's host, with a port unless that is 20013
    pub(crate) address: String,

    /// The LoginApp's public key, such as loginapp.pubkey
    #[arg(long, value_name = "FILE", required_unless_present = "unencrypted_login")]
    public_key: Option<PathBuf>,

    /// For a LoginApp that has no key: send the password and the session's key in the clear
    #[arg(long, conflicts_with = "public_key")]
    unencrypted_login: bool,

    /// udp, tcp or websocket
    #[arg(long, default_value_t)]
    transport: Transport,
}

impl Server {
    pub(crate) fn config(&self) -> Result<Config> {
        Ok(Config {
            public_key: self.public_key.as_ref().map(PublicKey::from_file).transpose()?,
            allows_unencrypted_login: self.unencrypted_login,
            transport: self.transport,
            ..Config::default()
        })
    }
}

/// Reads a time such as `2`, `0.5`, `10s` or `5m`. It serves as a `value_parser`.
pub(crate) fn seconds(text: &str) -> Result<Duration> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let time = time.or_else(|| humantime::parse_duration(text).ok());
    Ok(time.context("expected a number of seconds, or a time such as 10s or 5m")?.min(MAX_WAIT))
}

/// Looks up `HOST` or `HOST:PORT`.
pub(crate) fn resolve(address: &str, default_port: u16) -> Result<SocketAddrV4> {
    let found = if address.contains(':') {
        address.to_socket_addrs()
    } else {
        (address, default_port).to_socket_addrs()
    };
    let ipv4 = found.with_context(|| format!("cannot use {address:?}"))?.find_map(|it| match it {
        SocketAddr::V4(address) => Some(address),
        SocketAddr::V6(_) => None,
    });
    ipv4.with_context(|| format!("{address:?} has no IPv4 address, and BigWorld has no IPv6"))
}

/// A password is never an argument, which any user of the machine could read.
pub(crate) fn password() -> Result<Vec<u8>> {
    if let Some(password) = std::env::var_os("BIGWORLD_PASSWORD") {
        return Ok(password.into_encoded_bytes());
    }
    let typed = rpassword::prompt_password("Password: ");
    Ok(typed.context("cannot ask for the password; set BIGWORLD_PASSWORD")?.into_bytes())
}
