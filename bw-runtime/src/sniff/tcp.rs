//! Logins and sessions over TCP and WebSocket.

use std::io::ErrorKind;
use std::net::SocketAddrV4;
use std::time::Duration;

use super::reassembly::Reassembly;
use super::scene::{Knock, LINGER, MAX_OPENING, Scene, Seat};
use super::{Ends, MAX_LINKS, Sniffer, Tell, find};
use crate::mercury::{Blowfish, LinkError, StreamChannel, Transport};
use crate::protocol::ProtocolError;
use crate::schema::Schema;
use crate::{Limits, LogOffReason, Way};

/// How a client starts each transport.
const OPENINGS: [(Transport, &[u8]); 2] =
    [(Transport::Tcp, b"\x07\0TCP\r\n\r\n"), (Transport::WebSocket, b"GET /")];
/// The bytes of a [`Knock`] in a frame. A request to a LoginApp has more or fewer.
const KNOCK_SIZE: usize = 14;
/// More than a handshake and a first frame, each way.
const MAX_EARLY: usize = 16 << 10;

/// What matters of a TCP segment.
#[derive(Clone, Copy, Debug, Default)]
pub struct Segment<'a> {
    /// Its sequence number.
    pub sequence: u32,
    /// Its acknowledgement number, if it has the ACK flag.
    pub acknowledged: Option<u32>,
    /// Whether it has the SYN flag.
    pub opens: bool,
    /// Whether it has the FIN or the RST flag.
    pub closes: bool,
    /// Its data.
    pub payload: &'a [u8],
}

/// Pairs are indexed by [`Way`].
pub(super) struct TcpLink {
    ends: Ends,
    streams: [Reassembly; 2],
    last_heard: Duration,
    is_closing: bool,
    stage: Stage,
}

enum Stage {
    /// All the bytes so far. They are read anew until they show what the link is and its cipher.
    Opening([Vec<u8>; 2]),
    LoginApp(Box<[StreamChannel; 2]>),
    BaseApp(Seat, Box<[StreamChannel; 2]>),
    /// It is of another protocol, or can be read no further.
    Ignored,
}

/// What a client's first bytes are.
enum Opening {
    Unfinished,
    Foreign,
    LoginApp(Transport),
    /// With the channel that has read so far.
    BaseApp(Transport, Knock, Box<StreamChannel>),
}

impl<S: Schema + Clone> Sniffer<S> {
    pub(super) fn read_segment(
        &mut self,
        addresses @ (client, server): (SocketAddrV4, SocketAddrV4),
        mut segment: Segment<'_>,
        tell: &mut Tell<'_, S>,
    ) {
        let ends = Ends { client, server };
        let scene = &mut self.scene;
        segment.sequence = segment.sequence.wrapping_add(segment.opens.into());
        let is_call = segment.opens && segment.acknowledged.is_none();
        let is_new = match find(&mut self.tcp, addresses) {
            Some((link, way)) => {
                is_call && link.streams[way as usize].start != Some(segment.sequence)
            }
            None => is_call || transport_of(segment.payload).is_some(),
        };
        if is_new {
            if let Some(mut earlier) = self.tcp.remove(&ends) {
                earlier.close(scene, tell);
            }
            if self.tcp.len() < MAX_LINKS {
                self.tcp.insert(ends, TcpLink::new(ends, segment));
            } else {
                scene.totals.over_limit += 1;
            }
        }
        if let Some((link, way)) = find(&mut self.tcp, addresses) {
            link.receive(way, segment, scene, tell);
        }
    }
}

impl TcpLink {
    /// A server says nothing until the client has, so the first acknowledgement is its start.
    fn new(ends: Ends, first: Segment<'_>) -> Self {
        let mut streams = <[Reassembly; 2]>::default();
        streams[Way::ToServer as usize].start = Some(first.sequence);
        streams[Way::ToClient as usize].start = first.acknowledged;
        let stage = Stage::Opening(Default::default());
        Self { ends, streams, last_heard: Duration::ZERO, is_closing: false, stage }
    }

    /// Closes the link if it is over by this time.
    pub(super) fn survives<S: Schema + Clone>(
        &mut self,
        time: Duration,
        scene: &mut Scene<S>,
        tell: &mut Tell<'_, S>,
    ) -> bool {
        let expiry = match self.stage {
            _ if self.is_closing => self.last_heard.saturating_add(LINGER),
            Stage::BaseApp(seat, _) => scene.expiry(seat, self.last_heard),
            _ => self.last_heard.saturating_add(MAX_OPENING),
        };
        if expiry <= time {
            self.close(scene, tell);
        }
        expiry > time
    }

    fn receive<S: Schema + Clone>(
        &mut self,
        way: Way,
        segment: Segment<'_>,
        scene: &mut Scene<S>,
        tell: &mut Tell<'_, S>,
    ) {
        self.last_heard = scene.now;
        self.is_closing = self.is_closing || segment.closes;
        if matches!(self.stage, Stage::Ignored) {
            return;
        }
        let stream = &mut self.streams[way as usize];
        if segment.opens {
            stream.start.get_or_insert(segment.sequence);
        }
        let bytes = stream.add(segment.sequence, segment.payload);
        if stream.is_overfull() {
            return self.close(scene, tell);
        }
        match &mut self.stage {
            _ if bytes.is_empty() => {}
            Stage::Opening(early) => {
                early[way as usize].extend(bytes);
                self.try_to_open(scene, tell);
            }
            Stage::LoginApp(channels) | Stage::BaseApp(_, channels) => {
                channels[way as usize].push(scene.now, &bytes);
                self.read(way, scene, tell);
            }
            Stage::Ignored => {}
        }
    }

    fn try_to_open<S: Schema + Clone>(&mut self, scene: &mut Scene<S>, tell: &mut Tell<'_, S>) {
        let Stage::Opening([down, up]) = &self.stage else { return };
        let is_too_long = down.len().max(up.len()) > MAX_EARLY;
        let stage = match Opening::read(up) {
            Opening::Unfinished => None,
            Opening::Foreign => Some(Stage::Ignored),
            Opening::LoginApp(transport) => {
                let channels = [reader(transport, false, down), reader(transport, true, up)];
                Some(Stage::LoginApp(Box::new(channels)))
            }
            Opening::BaseApp(transport, knock, mut from_client) => {
                let decrypting = |cipher: &Blowfish| {
                    let mut channel = reader(transport, false, down);
                    channel.encrypt(Some(cipher.clone()));
                    channel
                };
                let fits = |it: &Blowfish| starts_with_reply(decrypting(it), knock.reply_id);
                let ciphers = (!down.is_empty()).then(|| scene.ciphers(self.ends, knock.login_key));
                let found = ciphers.into_iter().flatten().find(fits);
                found.map(|cipher| {
                    let seat = scene.seat(self.ends, knock.login_key, &cipher, tell);
                    from_client.encrypt(Some(cipher.clone()));
                    Stage::BaseApp(seat, Box::new([decrypting(&cipher), *from_client]))
                })
            }
        };
        match stage {
            Some(stage) => {
                self.stage = stage;
                let is_login = matches!(self.stage, Stage::LoginApp(_));
                // A BaseApp's reply comes before the client's next words, and a LoginApp's after.
                let ways = [Way::ToClient, Way::ToServer, Way::ToClient];
                ways[usize::from(is_login)..].iter().for_each(|&way| self.read(way, scene, tell));
            }
            None if is_too_long => self.close(scene, tell),
            None => {}
        }
    }

    fn read<S: Schema + Clone>(&mut self, way: Way, scene: &mut Scene<S>, tell: &mut Tell<'_, S>) {
        let (seat, channel) = match &mut self.stage {
            Stage::LoginApp(channels) => (None, &mut channels[way as usize]),
            Stage::BaseApp(seat, channels) => (Some(*seat), &mut channels[way as usize]),
            _ => return,
        };
        let error = loop {
            match (channel.next_bundle(), seat, way) {
                (Ok(None), ..) => return seat.map_or((), |seat| scene.touch(seat)),
                (Ok(Some(messages)), Some(seat), _) => scene.read(seat, way, messages, tell),
                (Ok(Some(messages)), None, Way::ToServer) => {
                    scene.read_request(self.ends, messages, tell);
                }
                (Ok(Some(messages)), None, Way::ToClient) => {
                    scene.read_answer(self.ends, messages, tell);
                }
                (Err(error), ..) => break error,
            }
        };
        // The other way may still have something to say.
        if error == LinkError::Closed {
            self.is_closing = true;
            return;
        }
        if let Some(seat) = seat {
            scene.end(seat, LogOffReason::Protocol(ProtocolError::Link(error)), tell);
        }
        self.stage = Stage::Ignored;
    }

    fn close<S: Schema + Clone>(&mut self, scene: &mut Scene<S>, tell: &mut Tell<'_, S>) {
        match std::mem::replace(&mut self.stage, Stage::Ignored) {
            Stage::Opening([down, up]) => {
                if let (Opening::BaseApp(_, knock, _), false) =
                    (Opening::read(&up), down.is_empty())
                {
                    scene.report_locked(self.ends, knock.login_key, tell);
                }
            }
            Stage::BaseApp(seat, _) => {
                for way in [Way::ToClient, Way::ToServer] {
                    if self.streams[way as usize].has_gap() {
                        scene.cross_gap(seat, way, tell, |_, _| {});
                    }
                }
                if self.is_closing {
                    scene.end(seat, LogOffReason::Closed(ErrorKind::UnexpectedEof), tell);
                }
            }
            Stage::LoginApp(_) | Stage::Ignored => {}
        }
        self.streams = Default::default();
    }
}

impl Opening {
    fn read(bytes: &[u8]) -> Self {
        let Some(transport) = transport_of(bytes) else { return Self::Foreign };
        let mut channel = Box::new(reader(transport, true, bytes));
        match channel.next_bundle() {
            Ok(None) => Self::Unfinished,
            Ok(Some(mut messages)) if messages.remaining() == KNOCK_SIZE => {
                let knock = Knock::read(&mut messages);
                knock.map_or(Self::Foreign, |knock| Self::BaseApp(transport, knock, channel))
            }
            Ok(Some(_)) => Self::LoginApp(transport),
            Err(_) => Self::Foreign,
        }
    }
}

/// The transport that these bytes are the start of, however few they are.
fn transport_of(bytes: &[u8]) -> Option<Transport> {
    let agrees = |start: &[u8]| !bytes.is_empty() && bytes.iter().zip(start).all(|(a, b)| a == b);
    OPENINGS.iter().find(|(_, start)| agrees(start)).map(|&(transport, _)| transport)
}

fn reader(transport: Transport, is_from_client: bool, bytes: &[u8]) -> StreamChannel {
    let mut channel =
        StreamChannel::passive(transport, is_from_client, Limits::default().max_bundle);
    channel.push(Duration::ZERO, bytes);
    channel
}

fn starts_with_reply(mut channel: StreamChannel, reply_id: u32) -> bool {
    let Ok(Some(mut messages)) = channel.next_bundle() else { return false };
    let reply = messages.next(|_| None).ok().flatten().and_then(|it| it.as_reply());
    reply.is_some_and(|(id, _)| id == reply_id)
}
