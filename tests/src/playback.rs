//! Plays a recording's server against a real [`Session`].
//!
//! The recorded server answers the original client's reply ids and acknowledges its packets. So
//! the session is given those ids, and is made to send at least as many packets as the original did.

use std::collections::HashMap;
use std::time::Duration;

use bw_runtime::protocol::Side;
use bw_runtime::schema::Schema;
use bw_runtime::session::{LinkId, Output, Session};
use bw_runtime::stream::{Encode, Rest};
use bw_runtime::support::Packet;
use bw_runtime::{
    Config, EntityId, Error, Handler, Hash, Limits, Motion, Status, Transport, World,
};
use serde_json::Value as Json;

use crate::KEY;
use crate::json::Expect;
use crate::recording::{ClientTap, RecordedSecrets, Recording, Sent};

/// Makes a recorded call, given the bytes of its arguments.
pub type Caller<S> = fn(&World<S>, &Json, &[u8]);

/// A client's messages to a LoginApp, and to BaseApps.
#[derive(Debug, Default)]
pub struct ClientMessages {
    /// To the LoginApp.
    pub to_login_app: Vec<Sent>,
    /// To BaseApps.
    pub to_base_app: Vec<Sent>,
}

impl ClientMessages {
    fn extend(&mut self, is_base_app: bool, sent: Vec<Sent>) {
        if is_base_app {
            self.to_base_app.extend(sent);
        } else {
            self.to_login_app.extend(sent);
        }
    }

    fn requests(&self) -> usize {
        self.to_login_app.iter().chain(&self.to_base_app).filter(|it| it.reply_id.is_some()).count()
    }
}

/// One run of a recording.
pub struct Playback<'r, S: Schema> {
    /// The session under test.
    pub session: Session<S>,
    /// What it sent.
    pub ours: ClientMessages,
    /// What the original client sent.
    pub theirs: ClientMessages,
    /// What its frames returned.
    pub errors: Vec<Error>,
    recording: &'r Recording,
    /// For each datagram of the original client, how many requests it had made by then.
    requests_by: Vec<usize>,
    links: HashMap<LinkId, (String, ClientTap)>,
    latest_link: HashMap<String, LinkId>,
    now: Duration,
}

impl<'r, S: Schema> Playback<'r, S> {
    /// Sets a session up as the original client was, and starts its login.
    pub fn new(schema: S, recording: &'r Recording) -> Self {
        let mut theirs = ClientMessages::default();
        let mut requests_by = Vec::new();
        let mut reply_ids = Vec::new();
        let mut links = HashMap::new();
        for datagram in &recording.datagrams {
            if datagram["direction"] == "c2s" {
                let is_base_app = datagram["peer"] == "baseapp";
                let new = || ClientTap::new(recording.transport(), recording.cipher(), is_base_app);
                let link = links
                    .entry((datagram["client"].text(), datagram["server"].text()))
                    .or_insert_with(new);
                let sent = link.read(datagram["hex"].bytes());
                reply_ids.extend(sent.iter().filter_map(|message| message.reply_id));
                theirs.extend(is_base_app, sent);
            }
            requests_by.push(reply_ids.len());
        }

        let facts = &recording.session;
        let config = Config {
            public_key: (facts["rsa"] == true).then(|| KEY.public_key()),
            allows_unencrypted_login: facts["rsa"] == false,
            transport: recording.transport(),
            digest: Some(Hash(facts["digest"].bytes().try_into().unwrap())),
            // The recording client sent each move once, and the server refers to moves by number.
            repeats_moves: false,
            limits: Limits { max_call: 1 << 20, ..Limits::default() },
            ..Config::default()
        };
        let mut session = Session::with_secrets(
            schema,
            config,
            RecordedSecrets::new(recording, reply_ids.into()),
        );
        let caches = recording.from("client").any(|event| event["returned_stamps"].is_array());
        session.world_mut().set_entity_cache(if caches { 100 } else { 0 });
        session
            .log_on(facts["loginapp"].text(), facts["user"].text(), facts["password"].text())
            .unwrap();
        Self {
            session,
            ours: ClientMessages::default(),
            theirs,
            errors: Vec::new(),
            recording,
            requests_by,
            links: HashMap::new(),
            latest_link: HashMap::new(),
            now: Duration::ZERO,
        }
    }

    /// Feeds every datagram, and does what the original client was told to do, in order.
    pub fn run(&mut self, handler: &mut impl Handler<S>, call: Caller<S>) {
        let recording = self.recording;
        let mut actions = recording.from("action").peekable();
        for (datagram, requests) in recording.datagrams.iter().zip(self.requests_by.clone()) {
            while let Some(action) =
                actions.next_if(|it| it["t"].double() <= datagram["t"].double())
            {
                self.act(action, handler, call);
            }
            self.frame(Duration::from_secs_f64(datagram["t"].double()), handler, |_, _| {});
            if datagram["direction"] == "c2s" {
                self.keep_up(datagram, requests, handler);
            } else if datagram.get("dropped").is_none() {
                let link = self.latest_link[datagram["server"].text()];
                let mut bytes = datagram["hex"].bytes();
                self.frame(self.now, handler, |session, handler| {
                    session.receive(link, &mut bytes, handler)
                });
            }
        }
        for action in actions {
            self.act(action, handler, call);
        }
        self.frame(self.now, handler, |_, _| {});
        self.frame(self.now + Duration::from_secs(3), handler, |_, _| {});
    }

    fn act(&mut self, action: &Json, handler: &mut impl Handler<S>, call: Caller<S>) {
        let world = self.session.world();
        match action["event"].text() {
            "call" => call(world, action, &arguments(action)),
            "move" => {
                let pose = action.pose();
                let vehicle = EntityId(action["vehicle"].int());
                let motion = Motion { pose, vehicle, on_ground: action["on_ground"] == true };
                world.entity(action["entity"].int::<i32>()).unwrap().move_to(motion).unwrap();
            }
            "disconnect" => self.session.log_off(),
            _ => return,
        }
        self.session.flush();
        self.frame(self.now, handler, |_, _| {});
    }

    /// Catches up with the original client's requests and packets.
    fn keep_up(&mut self, datagram: &Json, requests: usize, handler: &mut impl Handler<S>) {
        while self.ours.requests() < requests {
            let due =
                self.session.deadline().expect("the original asked again, and we have given up");
            self.frame(due, handler, |_, _| {});
        }
        let plain = datagram.get("plain").filter(|_| self.recording.transport() == Transport::Udp);
        let Some(seq) =
            plain.and_then(|plain| Packet::parse(&plain.bytes()).unwrap().reliable_seq())
        else {
            return;
        };
        let link = self.latest_link[datagram["server"].text()];
        while self.session.status() == Status::Online
            && self.session.stats().reliable_sent <= seq.get().into()
        {
            let sent = self.session.stats().reliable_sent;
            // The original has no congestion window, so its server need not have answered yet.
            if self.session.is_congested() {
                let mut ack = self.bare_ack(sent as u32);
                self.frame(self.now, handler, |session, handler| {
                    session.receive(link, &mut ack, handler)
                });
            } else {
                self.session.ping();
                self.frame(self.now, handler, |_, _| {});
            }
            assert!(self.session.stats().reliable_sent > sent, "stuck after {sent} packets");
        }
    }

    /// A datagram that only acknowledges the packets before `end`.
    fn bare_ack(&self, end: u32) -> Vec<u8> {
        const ON_CHANNEL_WITH_CUMULATIVE_ACK: u16 = 0x0448;
        let mut packet = Vec::from(ON_CHANNEL_WITH_CUMULATIVE_ACK.to_le_bytes());
        packet.extend(0u32.to_le_bytes());
        packet.extend(end.to_le_bytes());
        self.recording.cipher().seal(&mut packet);
        packet
    }

    fn frame<H: Handler<S>>(
        &mut self,
        now: Duration,
        handler: &mut H,
        input: impl FnOnce(&mut Session<S>, &mut H),
    ) {
        let dt = now.saturating_sub(self.now);
        self.now += dt;
        self.session.begin_frame(self.now, dt);
        input(&mut self.session, handler);
        if let Err(error) = self.session.end_frame(handler) {
            self.errors.push(error);
        }

        let recording = self.recording;
        let mut puzzle = None;
        let login_app = recording.session["loginapp"].text();
        self.session.transmit(|output| match output {
            Output::Open { link, address, transport } => {
                let address = address.to_string();
                let tap = ClientTap::new(transport, recording.cipher(), address != login_app);
                self.latest_link.insert(address.clone(), link);
                self.links.insert(link, (address, tap));
            }
            Output::Send { link, bytes } => {
                let (address, tap) = self.links.get_mut(&link).expect("an open link");
                self.ours.extend(address != login_app, tap.read(bytes.to_vec()));
            }
            Output::Close { link } => {
                self.links.remove(&link).expect("an open link");
            }
            Output::Solve { job, puzzle: set } => puzzle = Some((job, set)),
            other => panic!("a recording has only numeric addresses, and yet {other:?}"),
        });
        if let Some((job, puzzle)) = puzzle {
            self.session.solved(job, puzzle.solve(), handler);
        }
    }
}

/// Which half of the entity a recorded call is for.
pub fn side(action: &Json) -> Side {
    if action["part"] == "base" { Side::Base } else { Side::Cell }
}

/// Makes a recorded call by its index.
pub fn call_by_index<S: Schema>(world: &World<S>, action: &Json, args: &[u8]) {
    let entity = world.entity(action["entity"].int::<i32>()).unwrap();
    entity.mailbox(side(action)).call(action["index"].int(), Rest(args)).unwrap();
}

/// The bytes of a recorded call's arguments, which for a long blob are given by a rule.
fn arguments(action: &Json) -> Vec<u8> {
    if action["payload"].is_string() {
        return action["payload"].bytes();
    }
    let blob: Vec<u8> =
        (0..action["args"][0]["length"].int()).map(|at: usize| (at % 251) as u8).collect();
    let bytes = blob.to_bytes().unwrap();
    assert!(crate::json::same_bytes(&bytes, &action["payload"]));
    bytes
}
