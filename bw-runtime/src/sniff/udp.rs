//! Sessions over UDP.

use std::net::SocketAddrV4;
use std::time::Duration;

use super::scene::{Knock, MAX_OPENING, Scene, Seat};
use super::{Ends, MAX_LINKS, Sniffer, Tell, find};
use crate::mercury::{Blowfish, Messages, Seq, UdpChannel};
use crate::schema::Schema;
use crate::{Limits, Way};

/// How long after its acknowledgement a packet may still turn up in a capture.
const MAX_DISORDER: Duration = Duration::from_millis(500);
/// How many datagrams the keys are tried on, in case the first ones are damaged.
const MAX_TRIALS: u8 = 4;

pub(super) struct UdpLink {
    ends: Ends,
    login_key: u32,
    last_heard: Duration,
    stage: Stage,
}

enum Stage {
    Opening { trials: u8 },
    Open(Seat, Box<[Flow; 2]>),
}

/// One direction.
struct Flow {
    way: Way,
    channel: UdpChannel,
    /// An acknowledgement of more than the capture has shown, and when it came.
    overdue: Option<(Seq, Duration)>,
}

impl<S: Schema + Clone> Sniffer<S> {
    pub(super) fn read_datagram(
        &mut self,
        addresses: (SocketAddrV4, SocketAddrV4),
        payload: &[u8],
        tell: &mut Tell<'_, S>,
    ) {
        if self.read_off_channel(addresses, payload, tell) {
            return;
        }
        let scene = &mut self.scene;
        let scratch = &mut self.scratch;
        match find(&mut self.udp, addresses) {
            Some((link, way)) => link.receive(way, (payload, scratch), scene, tell),
            None => {
                let is_ours = scene.keys.ciphers.iter().any(|it| opens(it, payload, scratch));
                scene.totals.midway += u64::from(is_ours);
            }
        }
    }

    /// Takes what is sent in the clear, and returns whether it was that.
    fn read_off_channel(
        &mut self,
        (from, to): (SocketAddrV4, SocketAddrV4),
        payload: &[u8],
        tell: &mut Tell<'_, S>,
    ) -> bool {
        let up = Ends { client: from, server: to };
        let down = Ends { client: to, server: from };
        let scene = &mut self.scene;
        let scratch = &mut self.scratch;
        let Some(mut messages) = plain(payload, scratch) else { return false };
        let Some(Knock { login_key, .. }) = Knock::read(&mut messages) else {
            return plain(payload, scratch).is_some_and(|it| scene.read_request(up, it, tell))
                || plain(payload, scratch).is_some_and(|it| scene.read_answer(down, it, tell));
        };
        if self.udp.get(&up).is_some_and(|link| link.login_key == login_key) {
            return true;
        }
        if let Some(mut earlier) = self.udp.remove(&up) {
            earlier.close(scene, tell);
        }
        if self.udp.len() < MAX_LINKS {
            let stage = Stage::Opening { trials: 0 };
            self.udp.insert(up, UdpLink { ends: up, login_key, last_heard: scene.now, stage });
        } else {
            scene.totals.over_limit += 1;
        }
        true
    }
}

impl UdpLink {
    /// Closes the link if it is over by this time.
    pub(super) fn survives<S: Schema + Clone>(
        &mut self,
        time: Duration,
        scene: &mut Scene<S>,
        tell: &mut Tell<'_, S>,
    ) -> bool {
        let expiry = match self.stage {
            Stage::Opening { .. } => self.last_heard.saturating_add(MAX_OPENING),
            Stage::Open(seat, _) => scene.expiry(seat, self.last_heard),
        };
        if expiry <= time {
            self.close(scene, tell);
        }
        expiry > time
    }

    fn receive<S: Schema + Clone>(
        &mut self,
        way: Way,
        (payload, scratch): (&[u8], &mut Vec<u8>),
        scene: &mut Scene<S>,
        tell: &mut Tell<'_, S>,
    ) {
        self.last_heard = scene.now;
        if let Stage::Opening { trials: trials @ ..MAX_TRIALS } = &mut self.stage {
            *trials += 1;
            let found =
                scene.ciphers(self.ends, self.login_key).find(|it| opens(it, payload, scratch));
            if let Some(cipher) = found {
                let seat = scene.seat(self.ends, self.login_key, &cipher, tell);
                let flows = [Way::ToClient, Way::ToServer].map(|way| Flow::new(way, &cipher));
                self.stage = Stage::Open(seat, Box::new(flows));
            } else if *trials == MAX_TRIALS {
                scene.report_locked(self.ends, self.login_key, tell);
            }
        }
        let Stage::Open(seat, flows) = &mut self.stage else { return };
        let seat = *seat;
        let [down, up] = &mut **flows;
        let (this, other) = if way == Way::ToClient { (down, up) } else { (up, down) };

        payload.clone_into(scratch);
        let outcome =
            this.channel.receive(scene.now, scratch, |it| scene.read(seat, way, it, tell));
        if outcome.is_err() {
            // These are the remains of a bundle whose start fell in a gap.
            this.channel.skip_to(this.channel.expected(), |it| scene.read(seat, way, it, tell));
        }
        other.mind_gap(this.channel.overheard_ack(), seat, scene, tell);
        scene.touch(seat);
    }

    fn close<S: Schema + Clone>(&mut self, scene: &mut Scene<S>, tell: &mut Tell<'_, S>) {
        match &mut self.stage {
            Stage::Opening { trials: 1..MAX_TRIALS } => {
                scene.report_locked(self.ends, self.login_key, tell);
            }
            Stage::Opening { .. } => {}
            Stage::Open(seat, flows) => {
                let acks = [&flows[1], &flows[0]].map(|flow| flow.channel.overheard_ack());
                for (flow, ack) in flows.iter_mut().zip(acks) {
                    let held = flow.channel.end_of_held();
                    flow.skip_to(if held.is_before(ack) { ack } else { held }, *seat, scene, tell);
                    let stats = flow.channel.stats();
                    scene.totals.duplicates += stats.duplicates;
                    scene.totals.damaged += stats.dropped;
                }
            }
        }
    }
}

impl Flow {
    fn new(way: Way, cipher: &Blowfish) -> Self {
        let channel = UdpChannel::passive(Some(cipher.clone()), Limits::default().max_bundle);
        Self { way, channel, overdue: None }
    }

    /// A packet that the network lost is sent again. One that only the capture lost never is, and
    /// the receiver's acknowledgement tells the two apart.
    fn mind_gap<S: Schema + Clone>(
        &mut self,
        ack: Seq,
        seat: Seat,
        scene: &mut Scene<S>,
        tell: &mut Tell<'_, S>,
    ) {
        let expected = self.channel.expected();
        let now = scene.now;
        self.overdue = self.overdue.filter(|&(end, _)| expected.is_before(end));
        if let Some((end, _)) = self.overdue.take_if(|(_, since)| now - *since >= MAX_DISORDER) {
            self.skip_to(end, seat, scene, tell);
        }
        if self.channel.expected().is_before(ack) {
            self.overdue.get_or_insert((ack, now));
        }
    }

    fn skip_to<S: Schema + Clone>(
        &mut self,
        end: Seq,
        seat: Seat,
        scene: &mut Scene<S>,
        tell: &mut Tell<'_, S>,
    ) {
        let Self { way, channel, .. } = self;
        if channel.expected().is_before(end) {
            scene.cross_gap(seat, *way, tell, |scene, tell| {
                channel.skip_to(end, |messages| scene.read(seat, *way, messages, tell));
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
