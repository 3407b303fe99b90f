//! The private key, in the library that decrypts logins with it.

#[cfg(feature = "aws-lc")]
use aws_lc_rs::rsa::{OAEP_SHA1_MGF1SHA1, OaepPrivateDecryptingKey, PrivateDecryptingKey};
use bw_runtime::login::PrivateKey;

pub(super) enum LoginKey {
    #[cfg(feature = "aws-lc")]
    AwsLc(OaepPrivateDecryptingKey),
    Portable(Box<PrivateKey>),
}

impl LoginKey {
    /// AWS-LC takes keys of 2,048 to 8,192 bits. Shipped clients may be tied to a shorter one.
    pub(super) fn new(key: PrivateKey) -> Self {
        #[cfg(feature = "aws-lc")]
        if let Ok(key) = PrivateDecryptingKey::from_pkcs8(&key.to_pkcs8())
            && let Ok(key) = OaepPrivateDecryptingKey::new(key)
        {
            return Self::AwsLc(key);
        }
        Self::Portable(key.into())
    }

    /// Every kind of failure looks the same, on purpose.
    pub(super) fn decrypt(&self, blocks: &[u8]) -> Option<Vec<u8>> {
        match self {
            #[cfg(feature = "aws-lc")]
            Self::AwsLc(key) => {
                let mut plain = Vec::new();
                let mut room = vec![0; key.key_size_bytes()];
                for block in blocks.chunks(key.key_size_bytes()) {
                    let piece = key.decrypt(&OAEP_SHA1_MGF1SHA1, block, &mut room, None).ok()?;
                    plain.extend_from_slice(piece);
                }
                Some(plain)
            }
            Self::Portable(key) => key.decrypt(blocks),
        }
    }
}

#[cfg(all(test, feature = "aws-lc"))]
mod tests {
    use super::*;

    #[test]
    fn aws_lc_opens_what_a_client_seals_and_nothing_else() {
        let private = PrivateKey::generate();
        let plain = Vec::from_iter(0..=255);
        let mut sealed = private.public_key().encrypt(&plain).unwrap();
        let key = LoginKey::new(private);
        assert!(matches!(key, LoginKey::AwsLc(_)));
        assert_eq!((sealed.len(), key.decrypt(&sealed)), (512, Some(plain)));
        assert_eq!(key.decrypt(&sealed[..511]), None);
        sealed[300] ^= 1;
        assert_eq!(key.decrypt(&sealed), None);
    }
}
