//! The steady state of a recorded game, without end.
//!
//! The `world` recording is played until its entities exist. Then its ticks of moves, fixed-size
//! properties and methods without containers come round and round. Only the tick number, the
//! sequence number and the acknowledgement are new each time.

use std::time::Duration;

use bw_runtime::mercury::Blowfish;
use bw_runtime::session::{LinkId, Output, Session};
use bw_runtime::{Context, Stubs};

use crate::arena::{
    Avatar, AvatarStub, Entities, EntityFactory, Monster, MonsterStub, types::Attributes,
};
use crate::json::Expect;
use crate::playback::{Playback, call_by_index};
use crate::recording::Recording;

const INTERVAL: Duration = Duration::from_millis(100);
/// The numbers of the datagrams between the last creation and the player's first move.
const STEADY: std::ops::RangeInclusive<usize> = 37..=167;
/// Those among them that change a string or an array, which an entity must own.
const WITH_CONTAINERS: [usize; 6] = [45, 47, 51, 55, 67, 77];
/// The flags of a plain reliable packet, and the id of `tickSync`.
const START: [u8; 3] = [0x58, 0x04, 0x0D];

/// How many callbacks of each kind have run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Heard {
    /// Of `on_position_updated`.
    pub moves: usize,
    /// Of hooks.
    pub properties: usize,
    /// Of client methods.
    pub methods: usize,
}

struct Counter;

macro_rules! count {
    ($entity:ty; $($function:ident($($type:ty),*) $count:ident,)+) => {$(
        fn $function(&mut self, cx: &mut Context<'_, $entity, Heard>, $(_: $type),*) {
            cx.game.$count += 1;
        }
    )+};
}

impl AvatarStub<Heard> for Counter {
    count! { Avatar;
        on_position_updated() moves,
        set_health(i16) properties,
        on_chat(&str, &str) methods,
        on_level_up(u16, &Attributes) methods,
        on_map_chunk(u16, &[u8]) methods,
    }
}

impl MonsterStub<Heard> for Counter {
    count! { Monster;
        on_position_updated() moves,
        set_health(i16) properties,
    }
}

/// A client with stubs and the default filters, and the server's side of its link.
pub struct Ticks {
    /// What the stubs have counted.
    pub heard: Heard,
    /// The key of the datagrams.
    pub cipher: Blowfish,
    session: Session<Entities>,
    stubs: Stubs<Entities, Heard>,
    link: Option<LinkId>,
    packets: Vec<Vec<u8>>,
    now: Duration,
    first_seq: u32,
    first_tick: u32,
    made: u32,
}

impl Ticks {
    /// Logs on and enters the world.
    pub fn start() -> Self {
        let mut recording = Recording::named("world");
        let later = recording.datagrams.split_off(*STEADY.start());
        let end = later[0]["t"].double();
        recording.events.retain(|event| event["t"].double() < end);
        let is_steady = |n| STEADY.contains(&n) && !WITH_CONTAINERS.contains(&n);
        let steady = later.iter().filter(|it| it["direction"] == "s2c" && is_steady(it["n"].int()));
        let packets = steady.map(|it| it["plain"].bytes()).filter(|it| it.starts_with(&START));

        let mut stubs = EntityFactory::new().avatar(|_| Counter).monster(|_| Counter).build();
        let mut playback = Playback::new(Entities, &recording);
        playback.run(&mut stubs.with(&mut Heard::default()), call_by_index);
        let session = playback.session;
        Self {
            heard: Heard::default(),
            cipher: recording.cipher(),
            stubs,
            link: None,
            packets: packets.collect(),
            now: Duration::from_secs_f64(session.world().client_time()),
            first_seq: session.stats().reliable_received as u32,
            first_tick: session.world().tick() + 1,
            made: 0,
            session,
        }
    }

    /// How many ticks there are before they repeat.
    pub fn period(&self) -> usize {
        self.packets.len()
    }

    /// Has the client send a packet, and returns the server's next tick, which acknowledges it.
    pub fn next_datagram(&mut self) -> Vec<u8> {
        self.session.ping();
        self.session.transmit(|output| {
            if let Output::Send { link, .. } = output {
                self.link = Some(link);
            }
        });
        let mut packet = self.packets[self.made as usize % self.period()].clone();
        packet[START.len()] = (self.first_tick + self.made) as u8;
        let footers = [self.first_seq + self.made, self.session.stats().reliable_sent as u32];
        packet.splice(packet.len() - 8.., footers.into_iter().flat_map(u32::to_le_bytes));
        self.cipher.seal(&mut packet);
        self.made += 1;
        packet
    }

    /// Starts a frame and takes a datagram, as far as its callbacks.
    #[inline]
    pub fn receive(&mut self, datagram: &mut [u8]) {
        self.now += INTERVAL;
        self.session.begin_frame(self.now, INTERVAL);
        let handler = &mut self.stubs.with(&mut self.heard);
        self.session.receive(self.link.expect("a datagram was made"), datagram, handler);
    }

    /// Runs the filters.
    pub fn end_frame(&mut self) {
        self.session.end_frame(&mut self.stubs.with(&mut self.heard)).unwrap();
    }

    /// Panics unless every datagram that was made has been applied.
    pub fn assert_in_step(&self) {
        assert_eq!(self.session.stats().reliable_received as u32, self.first_seq + self.made);
        assert_eq!(self.session.world().tick() + 1, self.first_tick + self.made);
    }
}
