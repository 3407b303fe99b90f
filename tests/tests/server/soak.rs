//! Random games over bad links, in simulated time. `long_soak` runs many more seeds.

use std::ops::Range;
use std::time::Duration;

use bw_runtime::mercury::{Blowfish, Bundle, Length, UdpChannel};
use bw_runtime::stream::Rest;
use bw_runtime::support::Seq;
use bw_runtime::{BadLink, Bottleneck, EntityId, LinkSimulator, Pose, Transport, Way};
use bw_server::testing::Seat;
use fastrand::Rng;

use crate::congestion::ride_out_a_hiccup;
use crate::lab::{Kit, KitExt, SECOND, item, kit, server};

const TICK: Duration = Duration::from_millis(100);
const PERFECT: BadLink = BadLink::PERFECT;
const STORMY: BadLink = BadLink {
    loss: 0.25,
    duplication: 0.25,
    reordering: 0.3,
    latency: SECOND,
    jitter: SECOND,
    ..PERFECT
};
const NEARLY_DEAD: BadLink = BadLink { loss: 0.9, latency: Duration::from_millis(20), ..PERFECT };
const BURSTY: BadLink = BadLink { loss: 0.2, burst: 12.0, ..BadLink::POOR };
/// It has little more room than the game needs, and carries no more than the default MTU.
const NARROW: BadLink = BadLink {
    bottleneck: Some(Bottleneck { bytes_per_second: 8000, queue: 6000 }),
    mtu: Some(1280),
    ..BadLink::POOR
};

struct Soak {
    kit: Kit,
    link: BadLink,
    random: Rng,
    players: [(Seat, EntityId); 2],
    wolves: Vec<EntityId>,
    rounds: u32,
}

impl Soak {
    fn run(link: BadLink, stalls: bool, seed: u64) {
        let mut kit = kit();
        let players = ["alice", "bob"].map(|name| kit.join(name));
        kit.settle();
        let link = BadLink { seed, ..link };
        kit.simulate(link);
        let mut soak = Self {
            kit,
            link,
            random: Rng::with_seed(seed),
            players,
            wolves: Vec::new(),
            rounds: 0,
        };
        for tick in 0..200 {
            soak.kit[players[0].0].is_frozen = stalls && (70..120).contains(&tick);
            soak.speak();
            for _ in 0..3 {
                soak.change_a_wolf();
            }
            soak.kit.run_for(TICK);
        }

        // Within every detail level, a client is owed all there is to know. Nothing has been at
        // these places before, so a stale move cannot pass for the last one.
        for (x, wolf) in soak.wolves.clone().into_iter().enumerate() {
            soak.kit.put(wolf, x as f32 - 7.5);
        }
        for (seat, _) in players {
            soak.kit[seat].world().player().unwrap().move_to(Pose::at([0.0, 0.0, -2.0])).unwrap();
        }
        let deadline = soak.kit.now() + 300 * SECOND;
        while let Err(difference) = soak.compare() {
            assert!(
                soak.kit.now() < deadline,
                "{link:?}: {difference}; {:?}",
                soak.kit.game().departures
            );
            soak.kit.run_for(SECOND);
        }
        soak.kit.run_for(5 * SECOND);
        assert_eq!(soak.compare(), Ok(()), "{link:?}");
    }

    /// Each player says a number, which comes back to both. Some take several packets.
    fn speak(&mut self) {
        self.rounds += 1;
        for (seat, id) in self.players {
            let padding = " ".repeat(if self.random.u8(..40) == 0 { 3000 } else { 0 });
            let player = self.kit[seat].world().player_as::<arena::Avatar>().unwrap();
            player.cell().say(&format!("{}{padding}", self.rounds)).unwrap();
            player.move_to(Pose::at([0.0, 0.0, self.random.f32() * 5.0])).unwrap();
            let kind = self.random.u16(..);
            let is_full = player.props().inventory.len() > 5;
            self.kit.edit::<server::Avatar>(id).edit_inventory(|it| {
                if is_full {
                    it.remove(usize::from(kind) % 3);
                } else {
                    it.push(item(kind, "loot"));
                }
            });
        }
    }

    fn change_a_wolf(&mut self) {
        let Self { kit, random, wolves, .. } = self;
        let x = random.choice([5.0, 22.0, 55.0, 140.0, 300.0, 503.0, 600.0]).unwrap();
        let at = random.usize(..12);
        let Some(&id) = wolves.get(at) else {
            wolves.push(kit.spawn(server::Monster::default(), x));
            return;
        };
        let mut wolf = kit.edit::<server::Monster>(id);
        match random.u8(..12) {
            0 => kit.server().1.destroy(wolves.swap_remove(at)),
            1 => {
                wolf.teleport(Pose::at([x, 0.0, 0.0]));
            }
            2..5 => kit.put(id, x),
            5 | 6 => {
                wolf.set_health(random.i16(..)).set_enraged(random.u8(..));
            }
            7 => {
                wolf.set_name(random.alphabetic().to_string().repeat(random.usize(..300)));
            }
            8 => {
                wolf.edit_war_paint(|it| it.at(random.usize(..3)).unwrap().set(random.u8(..)));
            }
            9 => {
                wolf.edit_scars(|it| it.remove(0));
            }
            _ => wolf.edit_scars(|it| it.push(random.u16(..))),
        }
    }

    fn compare(&self) -> Result<(), String> {
        macro_rules! same {
            ($ours:expr, $theirs:expr) => {
                if $ours != $theirs {
                    return Err(format!("{:?} is not {:?}", $ours, $theirs));
                }
            };
        }
        let truth = self.kit.world();
        let mut ids = Vec::from_iter(truth.entities().map(|it| it.id()));
        ids.sort();
        for (seat, own) in self.players {
            let world = self.kit[seat].world();
            let log = &self.kit[seat].log;
            assert!(
                self.kit[seat].is_active() && !self.kit[seat].has_heard("skipped"),
                "{:?}: {:?} {:?}",
                self.link,
                log.last(),
                self.kit.game().departures
            );
            for (_, speaker) in self.players {
                let prefix = format!("Avatar {speaker} onChat(\"\", \"");
                let numbers = log.iter().filter_map(|line| {
                    line.strip_prefix(&prefix)?.split([' ', '"']).next()?.parse().ok()
                });
                same!(Vec::<u32>::from_iter(numbers.clone()), Vec::from_iter(1..=self.rounds));
            }
            same!(Vec::from_iter(world.entities().map(|it| it.id())), ids);
            same!(
                world.get::<arena::Avatar>(own).unwrap().props().inventory,
                truth.get::<server::Avatar>(own).unwrap().inventory
            );
            for (entity, it) in truth.of::<server::Monster>() {
                let seen = world.get::<arena::Monster>(entity.id()).unwrap().props();
                same!(
                    (&seen.name, seen.health, seen.enraged, seen.war_paint, &seen.scars),
                    (&it.name, it.health, it.enraged, it.war_paint, &it.scars)
                );
            }
            for entity in truth.entities() {
                let error =
                    world.entity(entity.id()).unwrap().position().distance(entity.position());
                same!((entity.id(), error < 0.3), (entity.id(), true));
            }
        }
        Ok(())
    }
}

/// Two channels start just short of the last sequence number.
fn cross_the_wrap(link: BadLink, seed: u64) {
    const MESSAGES: u32 = 300;
    let mut random = Rng::with_seed(seed);
    let first = Seq::new((1 << 28) - 100).unwrap();
    let mut ends =
        [0, 1].map(|_| UdpChannel::starting_at(first, Blowfish::new(b"soak").ok(), 1 << 20));
    let mut wire = LinkSimulator::new(BadLink { seed, ..link });
    let mut received = [Vec::new(), Vec::new()];
    let mut step = 0;
    while step < MESSAGES || ends.iter().any(|end| end.unacknowledged() > 0) {
        let now = TICK * step;
        // At 90% loss about one packet a second gets through and is acknowledged.
        assert!(now < 1800 * SECOND, "seed {seed}");
        for (from, end) in ends.iter_mut().enumerate() {
            if step < MESSAGES {
                let mut bundle = Bundle::new(Transport::Udp);
                bundle.message(
                    1,
                    Length::Variable(2),
                    &(step, Rest(&vec![0; random.choice([0, 0, 0, 4000]).unwrap()])),
                );
                end.send(&bundle);
            }
            end.transmit(now, |bytes| wire.push(now, 1 - from, bytes));
            end.transmit_acks(|bytes| wire.push(now, 1 - from, bytes));
        }
        while let Some((to, mut bytes)) = wire.pop(now) {
            let outcome = ends[to].receive(now, &mut bytes, |mut messages| {
                while let Some(message) = messages.next(|_| Some(Length::Variable(2))).unwrap() {
                    received[to].push(u32::from_le_bytes(*message.body.first_chunk().unwrap()));
                }
            });
            outcome.unwrap();
        }
        step += 1;
    }
    assert!(received.iter().all(|it| it.iter().copied().eq(0..MESSAGES)), "seed {seed}");
}

/// A client that has nothing to say is heard only through its acknowledgements.
fn idle(link: BadLink, seed: u64) {
    let mut kit = kit();
    let (alice, _) = kit.join("alice");
    kit.simulate(BadLink { seed, ..link });
    kit.run_for(120 * SECOND);
    assert_eq!((kit[alice].is_active(), &*kit.game().departures), (true, &[][..]), "seed {seed}");
}

fn soak(seeds: Range<u64>) {
    for seed in seeds {
        Soak::run(STORMY, false, seed);
        Soak::run(NEARLY_DEAD, false, seed);
        Soak::run(PERFECT, true, seed);
        Soak::run(STORMY, true, seed);
        Soak::run(BURSTY, false, seed);
        Soak::run(NARROW, true, seed);
        let mut random = Rng::with_seed(seed);
        let choked = [random.u64(..100), random.u64(..100)];
        ride_out_a_hiccup(10, choked, 0.2 + 3.0 * random.f64(), seed);
        idle(NEARLY_DEAD, seed);
        cross_the_wrap(STORMY, seed);
        cross_the_wrap(NEARLY_DEAD, seed);
    }
}

#[test]
fn messages_arrive_once_and_in_order_and_worlds_end_equal() {
    soak(0..4);
}

#[test]
fn an_idle_client_that_hears_nothing_still_shows_that_it_is_alive() {
    let mut kit = kit();
    kit.join("alice");
    kit.settle();
    kit.simulate_each_way(PERFECT, BadLink { loss: 1.0, ..PERFECT });
    let before = kit.bytes_sent(Way::ToServer);
    kit.run_for(10 * SECOND);
    // A bare acknowledgement takes 44 bytes with its IP and UDP headers.
    let datagrams = (kit.bytes_sent(Way::ToServer) - before) / 44;
    assert!((35..=40).contains(&datagrams), "{datagrams}");
}

#[test]
#[ignore = "takes minutes"]
fn long_soak() {
    soak(4..1000);
}
