/// Where a session gets its random numbers. A test supplies those of a recording.
pub trait Secrets: Send + Sync {
    /// The Blowfish key of a new login.
    fn cipher_key(&mut self) -> [u8; 16];

    /// The number that tells a new login from a repeat of an old one.
    fn nonce(&mut self) -> u32;

    /// The id of a request. It must not be `u32::MAX`.
    fn reply_id(&mut self) -> u32;

    /// The key of a WebSocket handshake.
    fn handshake_key(&mut self) -> [u8; 16];
}

/// The operating system's secure generator.
#[derive(Clone, Copy, Debug, Default)]
pub struct SystemSecrets;

impl SystemSecrets {
    /// Random bytes.
    pub fn bytes<const N: usize>() -> [u8; N] {
        let mut bytes = [0; N];
        getrandom::fill(&mut bytes).expect("the system has a source of randomness");
        bytes
    }
}

impl Secrets for SystemSecrets {
    fn cipher_key(&mut self) -> [u8; 16] {
        Self::bytes()
    }

    fn nonce(&mut self) -> u32 {
        u32::from_le_bytes(Self::bytes())
    }

    fn reply_id(&mut self) -> u32 {
        // A stock server keeps a reply id in a signed integer.
        (self.nonce() >> 1).max(1)
    }

    fn handshake_key(&mut self) -> [u8; 16] {
        Self::bytes()
    }
}
