//! Kinds of argument that several commands take.

use std::ffi::OsString;
use std::net::{SocketAddr, SocketAddrV4, ToSocketAddrs};
use std::time::Duration;

use anyhow::{Context, Result};

/// Longer than anyone waits, and short enough to add to any instant.
const LONGEST_WAIT: Duration = Duration::from_secs(365 * 24 * 3600);

/// Reads a time such as `2` or `0.5`. It serves as a `value_parser`.
pub(crate) fn seconds(text: &str) -> Result<Duration> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    Ok(time.context("expected a number of seconds")?.min(LONGEST_WAIT))
}

/// Looks up `HOST` or `HOST:PORT`.
pub(crate) fn resolve(address: &str, default_port: u16) -> Result<SocketAddrV4> {
    let found = match address.contains(':') {
        true => address.to_socket_addrs(),
        false => (address, default_port).to_socket_addrs(),
    };
    let ipv4 = found.with_context(|| format!("cannot use {address:?}"))?.find_map(|it| match it {
        SocketAddr::V4(address) => Some(address),
        SocketAddr::V6(_) => None,
    });
    ipv4.with_context(|| format!("{address:?} has no IPv4 address, and BigWorld has no IPv6"))
}

/// A password is never an argument, which any user of the machine could read.
pub(crate) fn password() -> Result<Vec<u8>> {
    let prompt = || rpassword::prompt_password("Password: ").map(OsString::from);
    let password = std::env::var_os("BW_PASSWORD").map_or_else(prompt, Ok);
    Ok(password.context("cannot ask for the password; set BW_PASSWORD")?.into_encoded_bytes())
}
