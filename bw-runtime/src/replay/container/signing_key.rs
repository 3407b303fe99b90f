//! The key that signs a replay file.

use std::fmt;
use std::path::Path;

use p256::ecdsa::signature::hazmat::PrehashSigner;
use p256::pkcs8::{DecodePrivateKey, EncodePrivateKey, EncodePublicKey, LineEnding};
use sha2::{Digest, Sha256};

use crate::login::{KeyError, SystemSecrets, read_key_file, tidy_pem};

/// The private key that a server signs its replays with: ECDSA on P-256.
///
/// ```
/// use bw_runtime::replay::{ReplayKey, ReplaySigningKey};
///
/// let key = ReplaySigningKey::generate();
/// let for_players = ReplayKey::from_pem(&key.public_pem())?;
/// # Ok::<(), bw_runtime::login::KeyError>(())
/// ```
#[derive(Clone)]
pub struct ReplaySigningKey(p256::SecretKey);

impl ReplaySigningKey {
    /// The longest DER signature on its curve. Shorter ones are padded to this.
    pub(super) const SIGNATURE_LENGTH: usize = 72;

    /// A new one.
    pub fn generate() -> Self {
        loop {
            // About one number in four thousand million is too great.
            if let Ok(key) = p256::SecretKey::from_slice(&SystemSecrets::bytes::<32>()) {
                return Self(key);
            }
        }
    }

    /// Reads a PEM `PRIVATE KEY` or `EC PRIVATE KEY`.
    pub fn from_pem(text: &str) -> Result<Self, KeyError> {
        // `openssl ecparam` writes the curve's parameters before the key.
        let (_, pem) = tidy_pem(&text[text.rfind("-----BEGIN ").unwrap_or(0)..])?;
        let key = p256::SecretKey::from_pkcs8_pem(&pem).ok();
        let key = key.or_else(|| p256::SecretKey::from_sec1_pem(&pem).ok());
        key.map(Self).ok_or_else(|| KeyError::new("this is no \"PRIVATE KEY\" on P-256"))
    }

    /// Reads a PEM file.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, KeyError> {
        read_key_file(path.as_ref(), Self::from_pem)
    }

    /// The key as PEM, to be kept secret.
    pub fn to_pem(&self) -> String {
        self.0.to_pkcs8_pem(LineEnding::LF).expect("a valid key has a PEM form").to_string()
    }

    /// Its public half as PEM, which players of the replays are given.
    pub fn public_pem(&self) -> String {
        self.0.public_key().to_public_key_pem(LineEnding::LF).expect("a valid key has a PEM form")
    }

    /// Signs the previous signature and then `block`.
    ///
    /// The nonce is derived from the key and the hash (RFC 6979), so no two blocks share one.
    pub(super) fn sign(&self, previous: &[u8], block: &[u8]) -> [u8; Self::SIGNATURE_LENGTH] {
        let hash = Sha256::new().chain_update(previous).chain_update(block).finalize();
        let signature: p256::ecdsa::Signature = p256::ecdsa::SigningKey::from(&self.0)
            .sign_prehash(&hash)
            .expect("a SHA-256 hash can be signed");
        let der = signature.to_der();
        let mut padded = SystemSecrets::bytes();
        padded[..der.len()].copy_from_slice(der.as_bytes());
        padded
    }
}

impl fmt::Debug for ReplaySigningKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReplaySigningKey").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_reads_a_key_as_openssl_ecparam_writes_it() {
        let key = ReplaySigningKey::generate();
        let parameters =
            "-----BEGIN EC PARAMETERS-----\nBggqhkjOPQMBBw==\n-----END EC PARAMETERS-----\n";
        let text = parameters.to_owned() + &key.0.to_sec1_pem(LineEnding::LF).unwrap();
        assert_eq!(ReplaySigningKey::from_pem(&text).unwrap().public_pem(), key.public_pem());
    }
}
