//! How a client connects.

use std::ffi::{c_char, c_void};
use std::ptr::null;
use std::time::Duration;

use bw_runtime::dynamic::Embedded;
use bw_runtime::{Config, PublicKey, Transport};

use crate::error::{Failure, bad_argument};
use crate::pointers::{bytes, text};

/// Mercury's own reliable channel.
pub const BW_TRANSPORT_UDP: u32 = 0;
/// Plain TCP.
pub const BW_TRANSPORT_TCP: u32 = 1;
/// WebSocket, without TLS.
pub const BW_TRANSPORT_WEBSOCKET: u32 = 2;

/// How a client connects. Start from `bw_config_default`.
#[repr(C)]
pub struct BwConfig {
    /// The bytes that `bw defs generate` wrote.
    pub definitions: *const c_void,
    /// How many there are.
    pub definitions_length: usize,
    /// The text of `loginapp.pubkey`, which protects the password.
    pub public_key: *const c_char,
    /// Whether to log on with no key, and so show the password to anyone who watches the link. Off.
    pub allows_unencrypted_login: bool,
    /// One of the `BW_TRANSPORT_` constants: UDP.
    pub transport: u32,
    /// The least seconds between regular sends: 0.0505. Calls and moves wait for the next.
    pub send_interval: f64,
    /// The seconds for which the server may be silent: 60.
    pub timeout: f64,
    /// The longest IP packet to send over UDP, from 576 to 1,500 bytes: 1,280.
    pub mtu: usize,
}

/// The defaults, with no definitions and no key yet. Any thread may call this.
#[unsafe(no_mangle)]
pub extern "C" fn bw_config_default() -> BwConfig {
    let defaults = Config::default();
    BwConfig {
        definitions: null(),
        definitions_length: 0,
        public_key: null(),
        allows_unencrypted_login: defaults.allows_unencrypted_login,
        transport: BW_TRANSPORT_UDP,
        send_interval: defaults.send_interval.as_secs_f64(),
        timeout: defaults.timeout.as_secs_f64(),
        mtu: defaults.mtu,
    }
}

impl BwConfig {
    /// # Safety
    ///
    /// Its pointers are NULL or valid.
    pub(crate) unsafe fn read(&self) -> Result<(Embedded, Config), Failure> {
        // SAFETY: The caller vouches for it.
        let embedded = unsafe { bytes(self.definitions, self.definitions_length, "definitions") }?;
        let schema = Embedded::from_bytes(embedded).map_err(bad_argument)?;
        let mut public_key = None;
        if !(self.public_key.is_null() && self.allows_unencrypted_login) {
            // SAFETY: The caller vouches for it.
            let pem = unsafe { text(self.public_key, "public_key") }?;
            public_key = Some(PublicKey::from_pem(pem).map_err(bad_argument)?);
        }
        let transport = match self.transport {
            BW_TRANSPORT_UDP => Transport::Udp,
            BW_TRANSPORT_TCP => Transport::Tcp,
            BW_TRANSPORT_WEBSOCKET => Transport::WebSocket,
            other => return Err(bad_argument(format_args!("{other} is no transport"))),
        };
        if !bw_runtime::support::MTU_RANGE.contains(&self.mtu) {
            return Err(bad_argument("`mtu` must be from 576 to 1,500"));
        }
        let config = Config {
            public_key,
            allows_unencrypted_login: self.allows_unencrypted_login,
            transport,
            send_interval: duration(self.send_interval, "send_interval")?,
            timeout: duration(self.timeout, "timeout")?,
            mtu: self.mtu,
            ..Config::default()
        };
        Ok((schema, config))
    }
}

pub(crate) fn duration(seconds: f64, name: &str) -> Result<Duration, Failure> {
    Duration::try_from_secs_f64(seconds)
        .map_err(|_| bad_argument(format_args!("`{name}` cannot be {seconds} seconds")))
}
