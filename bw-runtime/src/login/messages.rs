//! What a client and a LoginApp say to each other, read and written.

use std::fmt;
use std::net::SocketAddrV4;

use bstr::{BStr, BString};

use super::LoginStatus;
use crate::Digest;
use crate::mercury::{Blowfish, Bundle, Length, Message};
use crate::stream::{Decode, DecodeError, Encode, Reader, Rest, TooLong, Writer};

/// Protocol 2.9.0.0, last part first.
pub const VERSION: [u8; 4] = [0, 0, 9, 2];

/// A message to a LoginApp.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LoginMessage<'a> {
    /// Asks to log in.
    Login {
        /// What the reply must quote.
        reply_id: u32,
        /// The client's [`VERSION`].
        version: [u8; 4],
        /// The [`LoginParams`], usually encrypted.
        params: &'a [u8],
    },
    /// Asks for the server's name and the like.
    Probe {
        /// What the reply must quote.
        reply_id: u32,
    },
    /// Answers a challenge. The login follows in the same bundle.
    Solution {
        /// How long solving took, for the server's statistics.
        seconds: f32,
        /// The answer, whose form depends on the challenge.
        solution: &'a [u8],
    },
}

impl<'a> LoginMessage<'a> {
    /// The length of message `id`.
    pub fn length(id: u8) -> Option<Length> {
        [Length::Variable(2), Length::Fixed(0), Length::Variable(2)].get(usize::from(id)).copied()
    }

    /// Reads a message, if it is well formed.
    pub fn decode(Message { id, reply_id, body }: Message<'a>) -> Option<Self> {
        match (id, reply_id, body.split_first_chunk()) {
            (0, Some(reply_id), Some((&version, params))) => {
                Some(Self::Login { reply_id, version, params })
            }
            (1, Some(reply_id), _) => Some(Self::Probe { reply_id }),
            (2, None, Some((&seconds, solution))) => {
                Some(Self::Solution { seconds: f32::from_le_bytes(seconds), solution })
            }
            _ => None,
        }
    }

    /// Adds the message to a bundle.
    pub fn write(&self, bundle: &mut Bundle) {
        let variable = Length::Variable(2);
        match *self {
            Self::Login { reply_id, version, params } => {
                bundle.request(0, variable, reply_id, &(version, Rest(params)));
            }
            Self::Probe { reply_id } => bundle.request(1, Length::Fixed(0), reply_id, &()),
            Self::Solution { seconds, solution } => {
                bundle.message(2, variable, &(seconds, Rest(solution)));
            }
        }
    }
}

/// The secret part of a login request.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct LoginParams<'a> {
    /// The account's name.
    pub user: &'a BStr,
    /// Its password, not hashed.
    pub password: &'a BStr,
    /// The Blowfish key for the rest of the session.
    pub cipher_key: &'a [u8],
    /// The digest of the client's definitions.
    pub digest: Option<Digest>,
    /// A random number that every attempt of one login repeats.
    pub nonce: u32,
}

impl LoginParams<'_> {
    fn fields(&self) -> impl Encode {
        let digest = Rest(self.digest.as_ref().map_or(&[], |digest| &digest.0));
        let tail = (self.cipher_key, (digest, self.nonce));
        (self.digest.is_some(), (self.user, (self.password, tail)))
    }
}

impl Encode for LoginParams<'_> {
    fn encoded_len(&self) -> usize {
        self.fields().encoded_len()
    }

    fn encode(&self, writer: &mut Writer<'_>) {
        self.fields().encode(writer);
    }
}

impl<'a> Decode<'a> for LoginParams<'a> {
    fn decode(reader: &mut Reader<'a>) -> Result<Self, DecodeError> {
        let has_digest = reader.read::<u8>()? & 1 != 0;
        Ok(Self {
            user: reader.read()?,
            password: reader.read()?,
            cipher_key: reader.read()?,
            digest: has_digest.then(|| reader.read()).transpose()?,
            nonce: reader.read()?,
        })
    }
}

/// Leaves out the password and the key.
impl fmt::Debug for LoginParams<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LoginParams").field("user", &self.user).finish_non_exhaustive()
    }
}

/// A LoginApp's answer to a login.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LoginReply {
    /// The client may go on to a BaseApp.
    Accepted {
        /// Where that is.
        base_app: SocketAddrV4,
        /// The key to present to that BaseApp. It works once.
        login_key: u32,
        /// A greeting, usually empty.
        message: BString,
    },
    /// The client must solve this and ask again.
    Challenged {
        /// The type of the challenge.
        kind: BString,
        /// Its data.
        data: Vec<u8>,
    },
    /// No.
    Refused {
        /// Why.
        status: LoginStatus,
        /// Words for the user, often none.
        message: BString,
    },
}

impl LoginReply {
    /// Reads an answer. Only an acceptance is encrypted, with the client's own key.
    pub fn decode(answer: &[u8], cipher: Option<&Blowfish>) -> Result<Self, DecodeError> {
        let mut reader = Reader::new(answer);
        let text = |reader: &mut Reader<'_>| {
            if reader.is_empty() { Ok(BString::default()) } else { reader.read() }
        };
        Ok(match LoginStatus(reader.read()?) {
            LoginStatus::LOGGED_ON => {
                let mut record = reader.rest().to_vec();
                if let Some(cipher) = cipher {
                    cipher.decrypt(&mut record, &mut 0);
                }
                let mut reader = Reader::new(&record);
                let base_app = reader.read()?;
                let login_key = reader.read()?;
                Self::Accepted { base_app, login_key, message: text(&mut reader)? }
            }
            LoginStatus::CHALLENGE_ISSUED => {
                Self::Challenged { kind: reader.read()?, data: reader.rest().to_vec() }
            }
            status => Self::Refused { status, message: text(&mut reader)? },
        })
    }

    /// The bytes of the answer.
    pub fn encode(&self, cipher: Option<&Blowfish>) -> Result<Vec<u8>, TooLong> {
        match self {
            Self::Accepted { base_app, login_key, message } => {
                let mut record = (base_app, (login_key, message)).to_bytes()?;
                if let Some(cipher) = cipher {
                    record.resize(record.len().next_multiple_of(8), 0);
                    cipher.encrypt(&mut record, &mut 0);
                }
                (LoginStatus::LOGGED_ON.0, Rest(&record)).to_bytes()
            }
            Self::Challenged { kind, data } => {
                (LoginStatus::CHALLENGE_ISSUED.0, (kind, Rest(data))).to_bytes()
            }
            Self::Refused { status, message } if message.is_empty() => status.0.to_bytes(),
            Self::Refused { status, message } => (status.0, message).to_bytes(),
        }
    }
}
