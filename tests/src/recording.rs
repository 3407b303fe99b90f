//! A conversation between the original client and server.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bw_runtime::Transport;
use bw_runtime::login::{LoginMessage, Secrets};
use bw_runtime::mercury::{Blowfish, Length, Messages, StreamChannel};
use bw_runtime::protocol::ClientMessage;
use bw_runtime::support::PassiveChannel;
use serde_json::Value as Json;

use crate::json::{self, Expect};

/// One recording.
pub struct Recording {
    /// Its folder.
    pub folder: PathBuf,
    /// `session.json`.
    pub session: Json,
    /// `datagrams.jsonl`.
    pub datagrams: Vec<Json>,
    /// `events.jsonl`.
    pub events: Vec<Json>,
}

impl Recording {
    /// Every recording that there is.
    pub fn all() -> Vec<Self> {
        let folders = crate::list_reference("sessions").into_iter().filter(|path| path.is_dir());
        folders.map(|folder| Self::read(&folder)).collect()
    }

    /// One of those that come with the repository.
    pub fn named(name: &str) -> Self {
        Self::read(&crate::fixture("reference/sessions").join(name))
    }

    fn read(folder: &Path) -> Self {
        Self {
            folder: folder.into(),
            session: json::read(&folder.join("session.json")),
            datagrams: json::read_lines(&folder.join("datagrams.jsonl")),
            events: json::read_lines(&folder.join("events.jsonl")),
        }
    }

    /// The name of its folder.
    pub fn name(&self) -> &str {
        self.folder.file_name().unwrap().to_str().unwrap()
    }

    /// The events of one log: `action`, `client`, `base` or `cell`.
    pub fn from(&self, source: &str) -> impl Iterator<Item = &Json> {
        self.events.iter().filter(move |event| event["source"] == source)
    }

    /// Whether the client tried to log on.
    pub fn has_login(&self) -> bool {
        self.from("action").any(|action| action["event"] == "logOn")
    }

    /// What carried it.
    pub fn transport(&self) -> Transport {
        self.session["transport"].text().parse().unwrap()
    }

    /// Its cipher.
    pub fn cipher(&self) -> Blowfish {
        Blowfish::new(&self.session["blowfish_key"].bytes()).unwrap()
    }
}

/// A message from a client.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sent {
    /// Its id.
    pub id: u8,
    /// Its reply id, if it is a request.
    pub reply_id: Option<u32>,
    /// Its body.
    pub body: Vec<u8>,
}

enum Channel {
    Udp(PassiveChannel),
    Stream(StreamChannel),
}

/// Reads what a client sends on one link.
pub struct ClientTap {
    channel: Channel,
    cipher: Blowfish,
    is_base_app: bool,
}

impl ClientTap {
    /// For a link to a LoginApp or a BaseApp.
    pub fn new(transport: Transport, cipher: Blowfish, is_base_app: bool) -> Self {
        let channel = if transport.is_stream() {
            Channel::Stream(StreamChannel::passive(transport, true, usize::MAX))
        } else {
            Channel::Udp(PassiveChannel::new(Some(cipher.clone()), usize::MAX))
        };
        Self { channel, cipher, is_base_app }
    }

    /// The messages that these bytes complete.
    pub fn read(&mut self, mut bytes: Vec<u8>) -> Vec<Sent> {
        let is_base_app = self.is_base_app;
        let mut sent = Vec::new();
        let length = |id| {
            if is_base_app { Some(ClientMessage::length(id)) } else { LoginMessage::length(id) }
        };
        match &mut self.channel {
            Channel::Udp(_)
                if !is_base_app || bytes.len() == 16 && bytes.starts_with(&[1, 0, 0]) =>
            {
                split(Messages::off_channel(&mut bytes).unwrap(), length, &mut sent);
            }
            Channel::Udp(channel) => {
                channel.receive(&mut bytes, |it| split(it, length, &mut sent)).unwrap();
                assert_eq!(channel.stats().dropped, 0, "a client's packet is unreadable");
            }
            Channel::Stream(stream) => {
                stream.push(Duration::ZERO, &bytes);
                while let Ok(Some(messages)) = stream.next_bundle() {
                    split(messages, length, &mut sent);
                    stream.encrypt(if is_base_app { Some(self.cipher.clone()) } else { None });
                }
            }
        }
        sent
    }
}

fn split(mut messages: Messages<'_>, length: impl Fn(u8) -> Option<Length>, sent: &mut Vec<Sent>) {
    while let Some(message) = messages.next(&length).unwrap() {
        sent.push(Sent { id: message.id, reply_id: message.reply_id, body: message.body.to_vec() });
    }
}

/// The random numbers that the original client drew.
pub struct RecordedSecrets {
    cipher_key: [u8; 16],
    nonce: u32,
    reply_ids: VecDeque<u32>,
    handshake_keys: VecDeque<[u8; 16]>,
}

impl RecordedSecrets {
    /// Those of a recording whose requests had these ids.
    pub fn new(recording: &Recording, reply_ids: VecDeque<u32>) -> Self {
        let handshake_keys = recording.datagrams.iter().filter_map(|datagram| {
            let text = String::from_utf8(datagram["hex"].bytes()).ok()?;
            let key = text.lines().find_map(|line| line.strip_prefix("Sec-WebSocket-Key: "))?;
            data_encoding::BASE64.decode(key.as_bytes()).ok()?.try_into().ok()
        });
        Self {
            cipher_key: recording.session["blowfish_key"].bytes().try_into().unwrap(),
            nonce: recording.session["nonce"].int(),
            reply_ids,
            handshake_keys: handshake_keys.collect(),
        }
    }
}

impl Secrets for RecordedSecrets {
    fn cipher_key(&mut self) -> [u8; 16] {
        self.cipher_key
    }

    fn nonce(&mut self) -> u32 {
        self.nonce
    }

    fn reply_id(&mut self) -> u32 {
        self.reply_ids.pop_front().expect("we made more requests than the original")
    }

    fn handshake_key(&mut self) -> [u8; 16] {
        self.handshake_keys.pop_front().unwrap_or_default()
    }
}
