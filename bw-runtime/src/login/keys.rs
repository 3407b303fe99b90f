//! The RSA pair that protects a login: OAEP with SHA-1, over as many blocks as it takes.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use rsa::pkcs1::{DecodeRsaPrivateKey, DecodeRsaPublicKey, EncodeRsaPrivateKey};
use rsa::pkcs8::{
    DecodePrivateKey, DecodePublicKey, EncodePrivateKey, EncodePublicKey, LineEnding,
};
use rsa::traits::PublicKeyParts;
use sha1::Sha1;

/// What OAEP with SHA-1 takes of each block.
const PADDING: usize = 42;
const GENERATED_BITS: usize = 2048;

/// A LoginApp's public key, by convention in `loginapp.pubkey`.
///
/// ```
/// use bw_runtime::login::{PrivateKey, PublicKey};
///
/// let pem = PrivateKey::generate().public_key().to_pem();
/// assert!(pem.starts_with("-----BEGIN PUBLIC KEY-----"));
/// PublicKey::from_pem(&pem)?;
/// # Ok::<(), bw_runtime::login::KeyError>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct PublicKey(Arc<rsa::PublicKey>);

impl PublicKey {
    /// Reads a PEM `PUBLIC KEY` or `RSA PUBLIC KEY`.
    pub fn from_pem(text: &str) -> Result<Self, KeyError> {
        let (label, pem) = tidy_pem(text)?;
        let key = match &*label {
            "PUBLIC KEY" => rsa::PublicKey::from_public_key_pem(&pem).map_err(KeyError::new),
            "RSA PUBLIC KEY" => rsa::PublicKey::from_pkcs1_pem(&pem).map_err(KeyError::new),
            _ => Err(KeyError(format!("this is a {label:?}, not a \"PUBLIC KEY\""))),
        };
        key.map(|key| Self(key.into()))
    }

    /// Reads a PEM file.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, KeyError> {
        read_key_file(path.as_ref(), Self::from_pem)
    }

    /// The key as a PEM `PUBLIC KEY`, which a stock client reads.
    pub fn to_pem(&self) -> String {
        self.0.to_public_key_pem(LineEnding::LF).expect("an RSA key has a PEM form")
    }

    /// Encrypts a login's parameters, in as many blocks as they need. It gives `None` if the key is
    /// too short for the padding.
    pub fn encrypt(&self, plain: &[u8]) -> Option<Vec<u8>> {
        let pieces = plain.chunks(self.0.size().checked_sub(PADDING).filter(|&room| room > 0)?);
        let blocks: Option<Vec<_>> =
            pieces.map(|it| self.0.oaep_encrypt::<Sha1>(it).ok()).collect();
        Some(blocks?.concat())
    }
}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PublicKey({} bits)", self.0.size() * 8)
    }
}

/// A LoginApp's private key. It decrypts a capture of any session that logged in with its public
/// half.
#[derive(Clone)]
pub struct PrivateKey(rsa::PrivateKey);

impl PrivateKey {
    /// A new key of 2,048 bits, the size that BigWorld uses.
    pub fn generate() -> Self {
        let key = rsa::PrivateKey::new(&mut getrandom::SysRng, GENERATED_BITS);
        Self(key.expect("the system has a source of randomness"))
    }

    /// Reads a PEM `RSA PRIVATE KEY` or `PRIVATE KEY` that has no passphrase.
    pub fn from_pem(text: &str) -> Result<Self, KeyError> {
        let (label, pem) = tidy_pem(text)?;
        let key = match &*label {
            "RSA PRIVATE KEY" => rsa::PrivateKey::from_pkcs1_pem(&pem).map_err(KeyError::new),
            "PRIVATE KEY" => rsa::PrivateKey::from_pkcs8_pem(&pem).map_err(KeyError::new),
            _ => Err(KeyError(format!("this is a {label:?}, not an \"RSA PRIVATE KEY\""))),
        };
        key.map(Self)
    }

    /// Reads a PEM file.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, KeyError> {
        read_key_file(path.as_ref(), Self::from_pem)
    }

    /// The key as a PEM `RSA PRIVATE KEY`, which a stock LoginApp reads.
    pub fn to_pem(&self) -> String {
        self.0.to_pkcs1_pem(LineEnding::LF).expect("an RSA key has a PEM form").to_string()
    }

    /// The key as PKCS #8 in DER, for another library.
    pub fn to_pkcs8(&self) -> Vec<u8> {
        self.0.to_pkcs8_der().expect("an RSA key has a PKCS #8 form").as_bytes().to_vec()
    }

    /// The half to give to clients.
    pub fn public_key(&self) -> PublicKey {
        PublicKey(self.0.to_public_key().into())
    }

    /// The length of one encrypted block.
    pub fn block_size(&self) -> usize {
        self.0.size()
    }

    /// Decrypts a login's parameters. Every kind of failure looks the same, on purpose.
    pub fn decrypt(&self, blocks: &[u8]) -> Option<Vec<u8>> {
        let pieces =
            blocks.chunks(self.block_size()).map(|it| self.0.oaep_decrypt::<Sha1>(it).ok());
        Some(pieces.collect::<Option<Vec<_>>>()?.concat())
    }
}

impl fmt::Debug for PrivateKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PrivateKey({} bits)", self.block_size() * 8)
    }
}

/// The label and the strict form of the first PEM block, which may be indented or on one line,
/// as it is when it has been pasted into source code or a setting.
pub(crate) fn tidy_pem(text: &str) -> Result<(String, String), KeyError> {
    let block = text.split_once("-----BEGIN ").and_then(|(_, rest)| rest.split_once("-----"));
    let block = block.and_then(|(label, rest)| Some((label, rest.split_once("-----END")?.0)));
    let (label, body) = block.ok_or_else(|| KeyError::new("there is no \"-----BEGIN\" block"))?;
    let body: Vec<char> = body.split_whitespace().flat_map(str::chars).collect();
    let lines: Vec<String> = body.chunks(64).map(String::from_iter).collect();
    let pem = format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", lines.join("\n"));
    Ok((label.to_owned(), pem))
}

pub(crate) fn read_key_file<K>(
    path: &Path,
    parse: fn(&str) -> Result<K, KeyError>,
) -> Result<K, KeyError> {
    let key = std::fs::read_to_string(path).map_err(KeyError::new).and_then(|text| parse(&text));
    key.map_err(|KeyError(reason)| KeyError(format!("{}: {reason}", path.display())))
}

/// A key that could not be read, and why.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("cannot read the key: {0}")]
pub struct KeyError(String);

impl KeyError {
    pub(crate) fn new(reason: impl fmt::Display) -> Self {
        Self(reason.to_string())
    }
}

/// Shows the message, because this is what `main` prints for `?`.
impl fmt::Debug for KeyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
