//! Sessions over UDP.

use std::time::Duration;

use super::endpoints::Endpoints;
use super::links::{Link, Links, MAX_OPENING};
use super::sessions::{SessionLink, Sessions};
use super::sighting::Observer;
use crate::login::{BaseAppLogin, LoginRequest};
use crate::mercury::passive::PassiveChannel;
use crate::mercury::{Blowfish, Messages, Seq};
use crate::schema::Schema;
use crate::{Limits, Way};

/// How long after its acknowledgement a packet may still turn up in a capture.
const MAX_DISORDER: Duration = Duration::from_millis(500);
/// How many datagrams the keys are tried on, in case the first ones are damaged.
const MAX_TRIALS: u8 = 4;

pub(super) struct UdpLink {
    endpoints: Endpoints,
    login_key: u32,
    last_heard: Duration,
    state: UdpState,
}

enum UdpState {
    Opening { trials: u8 },
    Open(SessionLink, Box<[Flow; 2]>),
}

/// One direction.
struct Flow {
    way: Way,
    channel: PassiveChannel,
    /// An acknowledgement of more than the capture has shown, and when it came.
    overdue: Option<(Seq, Duration)>,
}

impl Links<UdpLink> {
    /// `assumed` takes the sender for the client. `scratch` is for decrypting.
    pub(super) fn read_datagram<S: Schema + Clone>(
        &mut self,
        assumed: Endpoints,
        payload: &[u8],
        scratch: &mut Vec<u8>,
        sessions: &mut Sessions<S>,
        observer: &mut Observer<'_, S>,
    ) {
        match plain(payload, scratch).and_then(|messages| LoginRequest::read(messages, false)) {
            Some(LoginRequest::BaseApp(BaseAppLogin { login_key, .. })) => {
                let known = self.find(assumed);
                if !matches!(known, Some((link, Way::ToServer)) if link.login_key == login_key) {
                    let state = UdpState::Opening { trials: 0 };
                    let link =
                        UdpLink { endpoints: assumed, login_key, last_heard: sessions.now, state };
                    self.open(assumed, link, sessions, observer);
                }
                return;
            }
            Some(request) if sessions.logins.read_request(assumed, &request, observer) => return,
            _ => {}
        }
        if let Some(messages) = plain(payload, scratch)
            && sessions.logins.read_answer(assumed.reversed(), messages, observer)
        {
            return;
        }
        if let Some((link, way)) = self.find(assumed) {
            link.receive(way, payload, scratch, sessions, observer);
        } else if sessions.logins.keys.ciphers.iter().any(|cipher| opens(cipher, payload, scratch))
        {
            sessions.totals.midway += 1;
        }
    }
}

impl UdpLink {
    fn receive<S: Schema + Clone>(
        &mut self,
        way: Way,
        payload: &[u8],
        scratch: &mut Vec<u8>,
        sessions: &mut Sessions<S>,
        observer: &mut Observer<'_, S>,
    ) {
        self.last_heard = sessions.now;
        if let UdpState::Opening { trials: trials @ ..MAX_TRIALS } = &mut self.state {
            *trials += 1;
            let found = sessions
                .ciphers(self.endpoints, self.login_key)
                .find(|it| opens(it, payload, scratch));
            if let Some(cipher) = found {
                let session = sessions.attach(self.endpoints, self.login_key, &cipher, observer);
                let flows = [Way::ToClient, Way::ToServer].map(|way| Flow::new(way, &cipher));
                self.state = UdpState::Open(session, Box::new(flows));
            } else if *trials == MAX_TRIALS {
                sessions.report_locked(self.endpoints, self.login_key, observer);
            }
        }
        let UdpState::Open(session, flows) = &mut self.state else { return };
        let session = *session;
        let [down, up] = &mut **flows;
        let (this, other) = if way == Way::ToClient { (down, up) } else { (up, down) };

        payload.clone_into(scratch);
        let outcome = this.channel.receive(scratch, |it| sessions.read(session, way, it, observer));
        if outcome.is_err() {
            // These are the remains of a bundle whose start fell in a gap.
            this.channel
                .skip_to(this.channel.expected(), |it| sessions.read(session, way, it, observer));
        }
        other.check_for_gap(this.channel.latest_ack(), session, sessions, observer);
        sessions.touch(session);
    }
}

impl Link for UdpLink {
    fn expiry<S: Schema + Clone>(&self, sessions: &Sessions<S>) -> Duration {
        match self.state {
            UdpState::Opening { .. } => self.last_heard.saturating_add(MAX_OPENING),
            UdpState::Open(session, _) => sessions.expiry(session, self.last_heard),
        }
    }

    fn close<S: Schema + Clone>(
        &mut self,
        sessions: &mut Sessions<S>,
        observer: &mut Observer<'_, S>,
    ) {
        match &mut self.state {
            UdpState::Opening { trials: 1..MAX_TRIALS } => {
                sessions.report_locked(self.endpoints, self.login_key, observer);
            }
            UdpState::Opening { .. } => {}
            UdpState::Open(session, flows) => {
                let acks = [&flows[1], &flows[0]].map(|flow| flow.channel.latest_ack());
                for (flow, ack) in flows.iter_mut().zip(acks) {
                    let held = flow.channel.end_of_held();
                    flow.skip_to(
                        if held.is_before(ack) { ack } else { held },
                        *session,
                        sessions,
                        observer,
                    );
                    let stats = flow.channel.stats();
                    sessions.totals.duplicates += stats.duplicates;
                    sessions.totals.damaged += stats.dropped;
                }
            }
        }
    }
}

impl Flow {
    fn new(way: Way, cipher: &Blowfish) -> Self {
        let channel = PassiveChannel::new(Some(cipher.clone()), Limits::default().max_bundle);
        Self { way, channel, overdue: None }
    }

    /// A packet that the network lost is sent again. One that only the capture lost never is, and
    /// the receiver's acknowledgement tells the two apart.
    fn check_for_gap<S: Schema + Clone>(
        &mut self,
        ack: Seq,
        session: SessionLink,
        sessions: &mut Sessions<S>,
        observer: &mut Observer<'_, S>,
    ) {
        let expected = self.channel.expected();
        let now = sessions.now;
        self.overdue = self.overdue.filter(|&(end, _)| expected.is_before(end));
        if let Some((end, _)) = self.overdue.take_if(|(_, since)| now - *since >= MAX_DISORDER) {
            self.skip_to(end, session, sessions, observer);
        }
        if self.channel.expected().is_before(ack) {
            self.overdue.get_or_insert((ack, now));
        }
    }

    fn skip_to<S: Schema + Clone>(
        &mut self,
        end: Seq,
        session: SessionLink,
        sessions: &mut Sessions<S>,
        observer: &mut Observer<'_, S>,
    ) {
        let Self { way, channel, .. } = self;
        if channel.expected().is_before(end) {
            sessions.cross_gap(session, *way, observer, |sessions, observer| {
                channel.skip_to(end, |messages| sessions.read(session, *way, messages, observer));
            });
        }
    }
}

fn plain<'s>(payload: &[u8], scratch: &'s mut Vec<u8>) -> Option<Messages<'s>> {
    payload.clone_into(scratch);
    Messages::off_channel(scratch).ok()
}

fn opens(cipher: &Blowfish, payload: &[u8], scratch: &mut Vec<u8>) -> bool {
    payload.clone_into(scratch);
    cipher.open(scratch).is_ok()
}
