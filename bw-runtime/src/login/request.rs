//! The first bundle from a client that has no session, as a server or a sniffer reads it.

use super::LoginMessage;
use crate::mercury::Messages;
use crate::protocol::ClientMessage;

/// The length of a `baseAppLogin` with its request fields, in a datagram and in a frame.
const DATAGRAM_SIZE: usize = 12;
const FRAME_SIZE: usize = 14;

/// What a client asks before it has a session.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LoginRequest {
    /// It asks a LoginApp to log it in.
    Login {
        /// What the reply must quote.
        reply_id: u32,
        /// The client's [`VERSION`](super::VERSION).
        version: [u8; 4],
        /// The [`LoginParams`](super::LoginParams), usually encrypted.
        params: Vec<u8>,
        /// The answer to a challenge, if one came with it.
        solution: Option<Vec<u8>>,
    },
    /// It asks a LoginApp for the server's name and the like.
    Probe {
        /// What the reply must quote.
        reply_id: u32,
    },
    /// It asks a BaseApp for a session.
    BaseApp(BaseAppLogin),
}

/// A client's first request to a BaseApp.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BaseAppLogin {
    /// The key that the LoginApp gave it.
    pub login_key: u32,
    /// What the reply must quote.
    pub reply_id: u32,
}

impl LoginRequest {
    /// Reads a bundle, if it is a request. `is_stream` says whether it came in a frame.
    ///
    /// A request to a LoginApp and one to a BaseApp both start with message 0. They differ in
    /// length, so one port can serve both.
    pub fn read(mut messages: Messages<'_>, is_stream: bool) -> Option<Self> {
        if messages.remaining() == if is_stream { FRAME_SIZE } else { DATAGRAM_SIZE } {
            return BaseAppLogin::read(messages).map(Self::BaseApp);
        }
        let mut solved = None;
        loop {
            let message = messages.next(LoginMessage::length).ok()??;
            match LoginMessage::decode(message)? {
                LoginMessage::Solution { solution, .. } => solved = Some(solution.into()),
                LoginMessage::Probe { reply_id } => return Some(Self::Probe { reply_id }),
                LoginMessage::Login { reply_id, version, params } => {
                    return Some(Self::Login {
                        reply_id,
                        version,
                        params: params.into(),
                        solution: solved,
                    });
                }
            }
        }
    }
}

impl BaseAppLogin {
    fn read(mut messages: Messages<'_>) -> Option<Self> {
        let message = messages.next(|id| Some(ClientMessage::length(id))).ok()??;
        match ClientMessage::decode(message.id, message.body) {
            Ok(Some(ClientMessage::BaseAppLogin { key, .. })) => {
                Some(Self { login_key: key, reply_id: message.reply_id? })
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::login::VERSION;
    use crate::mercury::Bundle;

    #[test]
    fn a_login_and_a_base_app_login_are_told_apart() {
        let mut bundle = Bundle::default();
        LoginMessage::Solution { seconds: 1.0, solution: b"42" }.write(&mut bundle);
        LoginMessage::Login { reply_id: 7, version: VERSION, params: b"secret" }.write(&mut bundle);
        let mut datagram = bundle.to_datagram().unwrap();
        assert_eq!(
            LoginRequest::read(Messages::off_channel(&mut datagram).unwrap(), false),
            Some(LoginRequest::Login {
                reply_id: 7,
                version: VERSION,
                params: b"secret".into(),
                solution: Some(b"42".into())
            })
        );

        let mut bundle = Bundle::default();
        bundle.request(0, ClientMessage::length(0), 8, &(0xABCD_u32, 1_u8));
        let mut datagram = bundle.to_datagram().unwrap();
        assert_eq!(
            LoginRequest::read(Messages::off_channel(&mut datagram).unwrap(), false),
            Some(LoginRequest::BaseApp(BaseAppLogin { login_key: 0xABCD, reply_id: 8 }))
        );
    }
}
