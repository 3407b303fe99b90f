//! Logins and sessions over TCP and WebSocket.

use std::io::ErrorKind;
use std::time::Duration;

use super::client::LINGER;
use super::endpoints::Endpoints;
use super::links::{Link, Links, MAX_OPENING};
use super::reassembly::Reassembly;
use super::sessions::{SessionLink, Sessions};
use super::sighting::Observer;
use crate::login::{BaseAppLogin, LoginRequest};
use crate::mercury::{Blowfish, LinkError, StreamChannel, Transport};
use crate::protocol::ProtocolError;
use crate::schema::Schema;
use crate::{Limits, LogOffReason, Way};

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
    endpoints: Endpoints,
    streams: [Reassembly; 2],
    last_heard: Duration,
    is_closing: bool,
    state: TcpState,
}

enum TcpState {
    /// All the bytes so far. They are read anew until they show what the link is and its cipher.
    Opening([Vec<u8>; 2]),
    LoginApp(Box<[StreamChannel; 2]>),
    BaseApp(SessionLink, Box<[StreamChannel; 2]>),
    /// It is of another protocol, or can be read no further.
    Ignored,
}

/// What a client's first bytes are.
enum Opening {
    Unfinished,
    Foreign,
    LoginApp(Transport),
    /// With the channel that has read so far.
    BaseApp(Transport, BaseAppLogin, Box<StreamChannel>),
}

impl Links<TcpLink> {
    /// `assumed` takes the sender for the client.
    pub(super) fn read_segment<S: Schema + Clone>(
        &mut self,
        assumed: Endpoints,
        mut segment: Segment<'_>,
        sessions: &mut Sessions<S>,
        observer: &mut Observer<'_, S>,
    ) {
        segment.sequence = segment.sequence.wrapping_add(segment.opens.into());
        let is_first_syn = segment.opens && segment.acknowledged.is_none();
        let is_new = match self.find(assumed) {
            Some((link, way)) => {
                is_first_syn && link.streams[way as usize].start != Some(segment.sequence)
            }
            None => is_first_syn || Transport::recognise(segment.payload).is_some(),
        };
        if is_new {
            self.open(assumed, TcpLink::new(assumed, segment), sessions, observer);
        }
        if let Some((link, way)) = self.find(assumed) {
            link.receive(way, segment, sessions, observer);
        }
    }
}

impl TcpLink {
    /// A server says nothing until the client has, so the first acknowledgement is its start.
    fn new(endpoints: Endpoints, first: Segment<'_>) -> Self {
        let mut streams = <[Reassembly; 2]>::default();
        streams[Way::ToServer as usize].start = Some(first.sequence);
        streams[Way::ToClient as usize].start = first.acknowledged;
        let state = TcpState::Opening(Default::default());
        Self { endpoints, streams, last_heard: Duration::ZERO, is_closing: false, state }
    }

    fn receive<S: Schema + Clone>(
        &mut self,
        way: Way,
        segment: Segment<'_>,
        sessions: &mut Sessions<S>,
        observer: &mut Observer<'_, S>,
    ) {
        self.last_heard = sessions.now;
        self.is_closing = self.is_closing || segment.closes;
        if matches!(self.state, TcpState::Ignored) {
            return;
        }
        let stream = &mut self.streams[way as usize];
        if segment.opens {
            stream.start.get_or_insert(segment.sequence);
        }
        let bytes = stream.add(segment.sequence, segment.payload);
        if stream.is_overfull() {
            return self.close(sessions, observer);
        }
        match &mut self.state {
            _ if bytes.is_empty() => {}
            TcpState::Opening(early) => {
                early[way as usize].extend(bytes);
                self.try_to_open(sessions, observer);
            }
            TcpState::LoginApp(channels) | TcpState::BaseApp(_, channels) => {
                channels[way as usize].push(sessions.now, &bytes);
                self.read(way, sessions, observer);
            }
            TcpState::Ignored => {}
        }
    }

    fn try_to_open<S: Schema + Clone>(
        &mut self,
        sessions: &mut Sessions<S>,
        observer: &mut Observer<'_, S>,
    ) {
        let TcpState::Opening([down, up]) = &self.state else { return };
        let is_too_long = down.len().max(up.len()) > MAX_EARLY;
        let state = match Opening::read(up) {
            Opening::Unfinished => None,
            Opening::Foreign => Some(TcpState::Ignored),
            Opening::LoginApp(transport) => {
                let channels = [reader(transport, false, down), reader(transport, true, up)];
                Some(TcpState::LoginApp(Box::new(channels)))
            }
            Opening::BaseApp(transport, login, mut from_client) => {
                let decrypting = |cipher: &Blowfish| {
                    let mut channel = reader(transport, false, down);
                    channel.encrypt(Some(cipher.clone()));
                    channel
                };
                let fits = |it: &Blowfish| starts_with_reply(decrypting(it), login.reply_id);
                let ciphers =
                    (!down.is_empty()).then(|| sessions.ciphers(self.endpoints, login.login_key));
                let found = ciphers.into_iter().flatten().find(fits);
                found.map(|cipher| {
                    let session =
                        sessions.attach(self.endpoints, login.login_key, &cipher, observer);
                    from_client.encrypt(Some(cipher.clone()));
                    TcpState::BaseApp(session, Box::new([decrypting(&cipher), *from_client]))
                })
            }
        };
        match state {
            Some(state) => {
                self.state = state;
                // A BaseApp's reply comes before the client's next words, and a LoginApp's after.
                if !matches!(self.state, TcpState::LoginApp(_)) {
                    self.read(Way::ToClient, sessions, observer);
                }
                self.read(Way::ToServer, sessions, observer);
                self.read(Way::ToClient, sessions, observer);
            }
            None if is_too_long => self.close(sessions, observer),
            None => {}
        }
    }

    fn read<S: Schema + Clone>(
        &mut self,
        way: Way,
        sessions: &mut Sessions<S>,
        observer: &mut Observer<'_, S>,
    ) {
        let (session, channel) = match &mut self.state {
            TcpState::LoginApp(channels) => (None, &mut channels[way as usize]),
            TcpState::BaseApp(session, channels) => (Some(*session), &mut channels[way as usize]),
            _ => return,
        };
        let error = loop {
            match (channel.next_bundle(), session, way) {
                (Ok(None), ..) => {
                    if let Some(session) = session {
                        sessions.touch(session);
                    }
                    return;
                }
                (Ok(Some(messages)), Some(session), _) => {
                    sessions.read(session, way, messages, observer)
                }
                (Ok(Some(messages)), None, Way::ToServer) => {
                    if let Some(request) = LoginRequest::read(messages, true) {
                        sessions.logins.read_request(self.endpoints, &request, observer);
                    }
                }
                (Ok(Some(messages)), None, Way::ToClient) => {
                    sessions.logins.read_answer(self.endpoints, messages, observer);
                }
                (Err(error), ..) => break error,
            }
        };
        // The other way may still have something to say.
        if error == LinkError::Closed {
            self.is_closing = true;
            return;
        }
        if let Some(session) = session {
            sessions.end(session, LogOffReason::Protocol(ProtocolError::Link(error)), observer);
        }
        self.state = TcpState::Ignored;
    }
}

impl Link for TcpLink {
    fn expiry<S: Schema + Clone>(&self, sessions: &Sessions<S>) -> Duration {
        match self.state {
            _ if self.is_closing => self.last_heard.saturating_add(LINGER),
            TcpState::BaseApp(session, _) => sessions.expiry(session, self.last_heard),
            _ => self.last_heard.saturating_add(MAX_OPENING),
        }
    }

    fn close<S: Schema + Clone>(
        &mut self,
        sessions: &mut Sessions<S>,
        observer: &mut Observer<'_, S>,
    ) {
        match std::mem::replace(&mut self.state, TcpState::Ignored) {
            TcpState::Opening([down, up]) => {
                if !down.is_empty()
                    && let Opening::BaseApp(_, login, _) = Opening::read(&up)
                {
                    sessions.report_locked(self.endpoints, login.login_key, observer);
                }
            }
            TcpState::BaseApp(session, _) => {
                for way in [Way::ToClient, Way::ToServer] {
                    if self.streams[way as usize].has_gap() {
                        sessions.cross_gap(session, way, observer, |_, _| {});
                    }
                }
                if self.is_closing {
                    sessions.end(session, LogOffReason::Closed(ErrorKind::UnexpectedEof), observer);
                }
            }
            TcpState::LoginApp(_) | TcpState::Ignored => {}
        }
        self.streams = Default::default();
    }
}

impl Opening {
    fn read(bytes: &[u8]) -> Self {
        let Some(transport) = Transport::recognise(bytes) else { return Self::Foreign };
        let mut channel = Box::new(reader(transport, true, bytes));
        match channel.next_bundle() {
            Ok(None) => Self::Unfinished,
            Ok(Some(messages)) => match LoginRequest::read(messages, true) {
                Some(LoginRequest::BaseApp(login)) => Self::BaseApp(transport, login, channel),
                _ => Self::LoginApp(transport),
            },
            Err(_) => Self::Foreign,
        }
    }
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
