//! A LoginApp's address, as people write it.

use super::LogOnError;

/// The port that a LoginApp listens on unless it is set otherwise.
pub const DEFAULT_PORT: u16 = 20013;

/// Splits `HOST` or `HOST:PORT`.
pub(crate) fn split_address(address: &str) -> Result<(&str, u16), LogOnError> {
    let parts = match address.trim().split_once(':') {
        None => Some((address.trim(), DEFAULT_PORT)),
        Some((host, port)) => port.parse().ok().map(|port| (host, port)),
    };
    parts.filter(|&(host, port)| !host.is_empty() && port != 0).ok_or_else(|| {
        LogOnError::BadAddress {
            address: address.into(),
            reason: "expected HOST or HOST:PORT, and BigWorld has no IPv6".into(),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_port_is_optional_and_never_zero() {
        assert_eq!(split_address(" example.org "), Ok(("example.org", 20013)));
        assert_eq!(split_address("10.0.0.1:7"), Ok(("10.0.0.1", 7)));
        for bad in ["", ":7", "host:", "host:0", "host:70000", "::1"] {
            assert!(split_address(bad).is_err(), "{bad}");
        }
    }
}
