//! The key that verifies a replay file.

use std::path::Path;

use p256::ecdsa::signature::hazmat::PrehashVerifier;
use p256::pkcs8::DecodePublicKey;
use sha2::{Digest, Sha256};

use crate::login::{KeyError, read_key_file, tidy_pem};

/// The public half of the key that a server signs its replays with: ECDSA on P-256 or P-384.
///
/// ```
/// let key = bw_runtime::replay::ReplayKey::from_pem(
///     "-----BEGIN PUBLIC KEY-----
///      MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAE7o1lryKyNzF15BFKyfA1BITwcDYf
///      i23sZKGBhlC+P2Vrzl4bDjapF6fsEona5PyBb1X6ucyaQJzA3nXLPcXuZQ==
///      -----END PUBLIC KEY-----",
/// )?;
/// # Ok::<(), bw_runtime::login::KeyError>(())
/// ```
#[derive(Clone, Debug)]
pub struct ReplayKey(Curve);

#[derive(Clone, Debug)]
enum Curve {
    P256(p256::ecdsa::VerifyingKey),
    P384(p384::ecdsa::VerifyingKey),
}

impl ReplayKey {
    /// Reads a PEM `PUBLIC KEY`.
    pub fn from_pem(text: &str) -> Result<Self, KeyError> {
        let (_, pem) = tidy_pem(text)?;
        let curve = DecodePublicKey::from_public_key_pem(&pem)
            .map(Curve::P256)
            .or_else(|_| DecodePublicKey::from_public_key_pem(&pem).map(Curve::P384));
        curve.map(Self).map_err(|_| KeyError::new("this is no \"PUBLIC KEY\" on P-256 or P-384"))
    }

    /// Reads a PEM file.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, KeyError> {
        read_key_file(path.as_ref(), Self::from_pem)
    }

    /// Whether `padded` starts with a DER signature of the previous signature and then `block`.
    pub(super) fn has_signed(&self, previous: &[u8], block: &[u8], padded: &[u8]) -> bool {
        let hash = Sha256::new().chain_update(previous).chain_update(block).finalize();
        let der = padded.get(1).and_then(|&length| padded.get(..2 + usize::from(length)));
        der.is_some_and(|der| match &self.0 {
            Curve::P256(key) => p256::ecdsa::Signature::from_der(der)
                .is_ok_and(|signature| key.verify_prehash(&hash, &signature).is_ok()),
            Curve::P384(key) => p384::ecdsa::Signature::from_der(der)
                .is_ok_and(|signature| key.verify_prehash(&hash, &signature).is_ok()),
        })
    }
}
