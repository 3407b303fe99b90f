//! What a WebSocket handshake tells: the site of a page, and the client behind a proxy.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use crate::Config;

/// Whether a page from `origin` may connect. `own` is the address that it has connected to.
///
/// A name that merely leads to this server proves nothing, since any site can point its own here.
pub(super) fn allows_origin(config: &Config, origin: &str, own: Ipv4Addr) -> bool {
    let is_listed = |site: &String| site == "*" || Site::parse(site) == Site::parse(origin);
    if config.allowed_origins.iter().any(is_listed) {
        return true;
    }
    let Some(Site { host, .. }) = Site::parse(origin) else { return false };
    match host.parse::<Ipv4Addr>() {
        Ok(ip) => {
            let is_public = config.public_address.is_some_and(|public| *public.ip() == ip);
            ip.is_loopback() || ip == own || is_public
        }
        Err(_) => host == "localhost" || host == "[::1]",
    }
}

/// An origin, in the one form that each of its spellings has.
#[derive(PartialEq)]
pub(crate) struct Site {
    scheme: String,
    host: String,
    port: Option<u16>,
}

impl Site {
    pub(crate) fn parse(origin: &str) -> Option<Self> {
        let origin = origin.to_ascii_lowercase();
        let (scheme, authority) = origin.trim_end_matches('/').split_once("://")?;
        let (host, port) = match authority.rsplit_once(':').filter(|_| !authority.ends_with(']')) {
            Some((host, port)) => (host, Some(port.parse().ok()?)),
            None => (authority, None),
        };
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b".-_:[]".contains(&byte);
        if host.is_empty() || !host.bytes().all(is_plain) {
            return None;
        }
        let port = port.filter(|&port| !matches!((scheme, port), ("http", 80) | ("https", 443)));
        Some(Self { scheme: scheme.into(), host: host.into(), port })
    }
}

/// The client that a trusted proxy speaks for, or `None` if the header is malformed.
///
/// A client can write anything at the start of the list, so it is read from the end.
pub(super) fn forwarded_client(config: &Config, forwarded_for: &str) -> Option<Ipv4Addr> {
    let mut client = None;
    for entry in forwarded_for.rsplit(',').map(str::trim) {
        let ip = entry.parse().or_else(|_| entry.parse().map(|it: SocketAddr| it.ip()));
        let ip = as_ipv4(ip.ok()?);
        client = Some(ip);
        if !config.trusted_proxies.contains(&ip) {
            break;
        }
    }
    client
}

/// An IPv6 client has a whole /64 to choose from, so that stands as one address in 240.0.0.0/4,
/// which no real client has.
fn as_ipv4(ip: IpAddr) -> Ipv4Addr {
    match ip.to_canonical() {
        IpAddr::V4(ip) => ip,
        IpAddr::V6(ip) if ip.is_loopback() => Ipv4Addr::LOCALHOST,
        IpAddr::V6(ip) => {
            let mut hasher = DefaultHasher::new();
            ip.segments()[..4].hash(&mut hasher);
            Ipv4Addr::from_bits(hasher.finish() as u32 | 0xF000_0000)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_pages_from_this_machine_and_from_listed_sites_are_allowed() {
        let config = Config::from_toml("allowed_origins = ['HTTPS://Game.example:443/']").unwrap();
        let allows = |origin| allows_origin(&config, origin, Ipv4Addr::new(192, 0, 2, 1));
        for origin in [
            "https://game.example",
            "http://localhost:8080",
            "http://127.0.0.1:5173",
            "http://[::1]",
            "http://192.0.2.1:8080",
        ] {
            assert!(allows(origin), "{origin}");
        }
        for origin in [
            "http://game.example",
            "https://game.example:8443",
            "https://game.example.other.example",
            "http://localhost.other.example",
            "http://192.0.2.2",
            "http://localhost,https://other.example",
            "null",
            "",
        ] {
            assert!(!allows(origin), "{origin}");
        }
    }

    #[test]
    fn the_client_is_the_last_address_that_is_no_proxy() {
        let config = Config::from_toml("trusted_proxies = ['10.0.0.1']").unwrap();
        let client = |header| forwarded_client(&config, header);
        let expected = Some(Ipv4Addr::new(192, 0, 2, 7));
        for header in ["192.0.2.7", "lie, 127.0.0.1, 192.0.2.7:80, 10.0.0.1", "::ffff:192.0.2.7"] {
            assert_eq!(client(header), expected, "{header}");
        }
        assert_eq!(client("192.0.2.7, unknown"), None);
        assert_eq!(client("2001:db8::1"), client("2001:db8::2"));
        assert_ne!(client("2001:db8::1"), client("2001:db8:0:1::1"));
    }
}
