//! All that a game can do to its world, in random order. No client may be confused by any of it.

use std::ops::Range;
use std::time::Duration;

use bw_runtime::{BadLink, EntityId, Motion, Pose, SpaceId, Transport};
use bw_server::testing::Seat;
use bw_server::{ClientId, Config, Departure, EntityRef, State, World};
use fastrand::Rng;

use crate::lab::{Entities, Kit, KitExt, SECOND, item, kit_with, server};

const RADIUS: f32 = 100.0;

struct Chaos {
    kit: Kit,
    random: Rng,
    seats: Vec<(Seat, String)>,
    logins: usize,
    quitters: Vec<String>,
    spaces: Vec<SpaceId>,
    data: Vec<(SpaceId, u64)>,
}

macro_rules! same {
    ($what:expr, $seen:expr, $truth:expr) => {
        if !PartialEq::eq(&$seen, &$truth) {
            return Err(format!(
                "{:?}, {}: {:?}, not {:?}",
                $what,
                stringify!($seen),
                $seen,
                $truth
            ));
        }
    };
}

macro_rules! holds {
    ($what:expr, $condition:expr) => {
        same!($what, $condition, true)
    };
}

impl Chaos {
    fn run(seed: u64) -> Result<(), String> {
        let mut random = Rng::with_seed(seed);
        let bandwidth = random.choice([5_000, 100_000]).unwrap();
        let mut kit = kit_with(Config { radius: RADIUS, bandwidth, ..Config::local() });
        let latency = Duration::from_millis(random.choice([0, 300]).unwrap());
        kit.simulate(BadLink {
            latency,
            loss: latency.as_secs_f32() / 3.0,
            seed,
            ..BadLink::default()
        });
        let spaces = vec![kit.game().space];
        let mut chaos = Self {
            kit,
            random,
            seats: Vec::new(),
            logins: 0,
            quitters: Vec::new(),
            spaces,
            data: Vec::new(),
        };
        for _ in 0..3 {
            for _ in 0..80 {
                chaos.keep_seats_full()?;
                for _ in 0..chaos.random.u8(..8) {
                    chaos.act_as_game();
                }
                chaos.act_as_client();
                chaos.kit.run_for(chaos.random.u32(..8) * SECOND / 50);
            }
            for &(seat, _) in &chaos.seats {
                chaos.kit[seat].is_frozen = false;
            }
            chaos.converge()?;
        }
        chaos.check_control()
    }

    fn keep_seats_full(&mut self) -> Result<(), String> {
        self.check_sessions()?;
        self.seats.retain(|&(seat, _)| self.kit[seat].is_active());
        if self.seats.len() < 4 {
            self.logins += 1;
            let name = format!("user{}", self.logins);
            let transport = self.random.choice([Transport::Udp, Transport::Tcp]).unwrap();
            let config = bw_runtime::Config { transport, ..Default::default() };
            let seat = self.kit.connect_with(Entities, &name, "", (), config);
            self.kit[seat].session.world_mut().set_entity_cache(self.random.usize(..2) * 8);
            self.seats.push((seat, name));
        }
        Ok(())
    }

    fn pose(&mut self) -> Pose {
        let x = self.random.choice([0.0, 10.0, 40.0, 90.0, 103.0, 160.0]).unwrap();
        Pose::at([x, 0.0, self.random.f32() * 3.0])
    }

    /// A move that the entity can make, onto a vehicle or not.
    fn motion(&mut self, id: EntityId) -> Option<Motion> {
        let on_foot = Motion::from(self.pose());
        let world = self.kit.world();
        let space = world.entity(id)?.space()?;
        let can_carry = |it: &EntityRef<'_>| {
            let under = std::iter::successors(Some(*it), |it| world.entity(it.motion().vehicle));
            it.space() == Some(space) && under.enumerate().all(|(at, it)| at < 2 && it.id() != id)
        };
        let vehicle = self.random.choice(Vec::from_iter(world.entities().filter(can_carry)));
        Some(vehicle.filter(|_| self.random.u8(..3) == 0).map_or(on_foot, |it| Motion {
            vehicle: it.id(),
            ..Pose::at([1.0, 0.0, self.random.f32()]).into()
        }))
    }

    fn act_as_game(&mut self) -> Option<()> {
        let world = self.kit.world();
        let client = self.random.choice(Vec::from_iter(world.clients().map(|it| it.id())));
        let player = client.and_then(|it| world.client(it)?.player());
        let any = self.random.choice(Vec::from_iter(world.entities().map(|it| it.id())));
        let id = if self.random.u8(..4) == 0 { player.or(any) } else { any }?;
        let entity = world.entity(id)?;
        let has_cell = entity.kind().has_cell;
        let is_careful = entity.client().is_some() && self.random.u8(..10) > 0;
        let pose = self.pose();
        let motion = self.motion(id);
        let random = &mut self.random;
        let (lab, world) = self.kit.server();
        let space = if random.bool() { lab.space } else { *random.choice(&self.spaces)? };
        match random.u8(..44) {
            0..4 if world.entities().count() < 25 => {
                let state: Box<dyn State> = match random.u8(..6) {
                    0 => Box::new(server::Avatar::default()),
                    1 => Box::new(server::Ferry::default()),
                    2 => Box::new(server::Falcon::default()),
                    3 => Box::new(server::DroppedItem::default()),
                    _ => Box::new(server::Monster::default()),
                };
                world.create_any(state).place(space, pose);
            }
            4 | 5 if !is_careful => world.destroy(id),
            6..10 if has_cell => {
                world.entity_mut(id)?.place(space, pose);
            }
            10 => {
                world.entity_mut(id)?.unplace();
            }
            11..15 => {
                world.entity_mut(id)?.move_to(motion?);
            }
            15..17 => {
                world.entity_mut(id)?.teleport(motion?);
            }
            17 | 18 if !is_careful => {
                world.entity_mut(id)?.give_client(client?);
            }
            19 if random.u8(..4) == 0 => {
                world.create(server::Account::default()).give_client(client?);
            }
            20..24 => {
                world.entity_mut(id)?.control_by(client.filter(|_| random.u8(..3) > 0));
            }
            24 => {
                world.entity_mut(id)?.release();
            }
            25 if random.u8(..8) == 0 => world.disconnect(client?),
            26 if self.spaces.len() < 3 => self.spaces.push(world.create_space()),
            26 if space != lab.space => {
                world.destroy_space(space);
                self.spaces.retain(|&other| other != space);
            }
            27 => self.data.push((space, world.add_space_data(space, 300, "weather"))),
            28 if !self.data.is_empty() => {
                let (space, entry) = self.data.swap_remove(random.usize(..self.data.len()));
                world.remove_space_data(space, entry);
            }
            29.. => change(world, id, client?, random)?,
            _ => {}
        }
        Some(())
    }

    fn act_as_client(&mut self) -> Option<()> {
        let (seat, name) = self.random.choice(&self.seats)?.clone();
        let pose = self.pose();
        let random = &mut self.random;
        let client = &mut self.kit[seat];
        client.is_frozen = random.u8(..8) == 0;
        if random.u8(..100) == 0 && client.world().player().is_some() {
            client.session.log_off();
            self.quitters.push(name);
        }
        let entities = Vec::from_iter(client.world().entities());
        let other = *random.choice(&entities)?;
        if let Some(monster) = other.downcast::<arena::Monster>() {
            monster.cell().strike(1).ok();
        }
        let aboard = Motion { vehicle: other.id(), ..Pose::at([2.0, 0.0, 0.0]).into() };
        let own = random.choice(Vec::from_iter(entities.iter().filter(|it| it.is_controlled())))?;
        own.move_to(if random.u8(..4) == 0 { aboard } else { pose.into() }).ok()
    }

    fn check_sessions(&self) -> Result<(), String> {
        for (seat, name) in &self.seats {
            let client = &self.kit[*seat];
            let is_bad =
                |line: &&String| line.starts_with("skipped") || line.starts_with("could not");
            same!(name, client.log.iter().find(is_bad), None::<&String>);
            let lost = client.error.as_ref().map(ToString::to_string);
            same!(
                name,
                lost.as_ref().filter(|it| !it.contains("ended the session")),
                None::<&String>
            );
        }
        for (name, departure) in &self.kit.game().departures {
            // The word of a client that logs off may be lost.
            let is_lost = *departure == Departure::TimedOut && self.quitters.contains(name);
            if !is_lost && !matches!(departure, Departure::Dismissed | Departure::LoggedOff) {
                return Err(format!("{name}: {departure}"));
            }
        }
        Ok(())
    }

    fn converge(&mut self) -> Result<(), String> {
        let deadline = self.kit.now() + 60 * SECOND;
        loop {
            self.kit.run_for(3 * SECOND);
            self.check_sessions()?;
            let outcome = self.online().try_for_each(|(seat, client)| self.compare(seat, client));
            if outcome.is_ok() || self.kit.now() > deadline {
                return outcome;
            }
        }
    }

    fn online(&self) -> impl Iterator<Item = (Seat, ClientId)> {
        self.seats.iter().filter(|(seat, _)| self.kit[*seat].is_active()).filter_map(
            |(seat, name)| {
                Some((*seat, self.kit.world().clients().find(|it| it.name() == name)?.id()))
            },
        )
    }

    fn compare(&self, seat: Seat, client: ClientId) -> Result<(), String> {
        let truth = self.kit.world();
        let world = self.kit[seat].world();
        let player = truth.entity(truth.client(client).unwrap().player().unwrap()).unwrap();
        same!(client, world.player().map(|it| it.id()), Some(player.id()));
        same!(client, world.space(), player.space().unwrap_or(SpaceId::NONE));
        let data = self.data.iter().filter(|(space, _)| player.space() == Some(*space));
        let mut data = Vec::from_iter(data.map(|&(_, entry)| entry));
        data.sort();
        same!(client, Vec::from_iter(world.space_data().map(|it| it.id)), data);
        for seen in world.entities() {
            holds!((client, seen.id()), truth.entity(seen.id()).is_some());
        }

        for entity in truth.entities() {
            let id = entity.id();
            let offset = entity.position() - player.position();
            let is_beside = entity.space().is_some() && entity.space() == player.space();
            let distance = if is_beside { offset.x.hypot(offset.z) } else { f32::MAX };
            let what = (client, entity, distance);
            let Some(seen) = world.entity(id) else {
                holds!(what, distance > RADIUS - 0.01);
                continue;
            };
            if id == player.id() && !is_beside {
                continue;
            }
            holds!(what, distance < RADIUS + 5.01);
            same!(what, seen.is_controlled(), entity.controller() == Some(client));
            let sample = seen.latest_sample();
            let motion = entity.motion();
            same!(what, sample.frame.vehicle, motion.vehicle);
            holds!(
                (what, sample.pose, motion.pose),
                sample.pose.position.distance(motion.pose.position) < 0.3
            );
            if let Some(seen) = seen.downcast::<arena::Avatar>()
                && let Some(it) = entity.props::<server::Avatar>()
            {
                let seen = seen.props();
                let is_own = id == player.id();
                same!(what, seen.name, it.name);
                same!(what, &seen.inventory[..], if is_own { &it.inventory[..] } else { &[] });
            }
            if let Some(seen) = seen.downcast::<arena::Monster>()
                && let Some(it) = entity.props::<server::Monster>()
            {
                let seen = seen.props();
                same!(what, seen.name, it.name);
                if distance < 59.0 {
                    same!(what, seen.health, it.health);
                }
                // A client is not told of its own player's `OTHER_CLIENTS` properties.
                if distance < 19.0 && id != player.id() {
                    same!(what, seen.scars, it.scars);
                }
            }
        }
        Ok(())
    }

    /// No correction is left waiting: each client can still move all that it controls.
    fn check_control(&mut self) -> Result<(), String> {
        for (seat, client) in Vec::from_iter(self.online()) {
            let is_its = |it: &EntityRef<'_>| it.controller() == Some(client);
            for id in Vec::from_iter(self.kit.world().entities().filter(is_its).map(|it| it.id())) {
                let mut pose = self.kit.world().entity(id).unwrap().pose();
                pose.position.y += 1.0;
                if self.kit[seat].world().entity(id).is_some_and(|it| it.move_to(pose).is_ok()) {
                    let has_moved = |kit: &Kit| kit.world().entity(id).unwrap().pose() == pose;
                    let has_moved = (0..10).any(|_| {
                        self.kit.settle();
                        has_moved(&self.kit)
                    });
                    holds!((client, id), has_moved);
                }
            }
        }
        self.converge()
    }
}

fn change(world: &mut World, id: EntityId, client: ClientId, random: &mut Rng) -> Option<()> {
    let name = random.alphabetic().to_string().repeat(random.usize(..60));
    if let Some(mut avatar) = world.get_mut::<server::Avatar>(id) {
        match random.u8(..5) {
            0 => {
                avatar.set_name(name);
            }
            1 => avatar.edit_inventory(|it| it.push(item(1, &name))),
            2 => {
                avatar.edit_inventory(|it| it.remove(0));
            }
            3 => avatar.all_clients().on_chat("", &name),
            _ => avatar.client(client).on_death(),
        }
        return Some(());
    }
    let mut wolf = world.get_mut::<server::Monster>(id)?;
    match random.u8(..6) {
        0 => {
            wolf.set_name(name);
        }
        1 => {
            wolf.set_health(random.i16(..));
        }
        2 | 3 => wolf.edit_scars(|it| it.push(random.u16(..))),
        4 => {
            wolf.edit_scars(|it| it.remove(0));
        }
        _ => wolf.other_clients().howl(&name),
    }
    Some(())
}

fn run(seeds: Range<u64>) {
    let failures =
        seeds.filter_map(|seed| Some(format!("seed {seed}: {}", Chaos::run(seed).err()?)));
    let failures = Vec::from_iter(failures);
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn clients_follow_whatever_a_game_does() {
    run(0..12);
}

#[test]
#[ignore = "takes many minutes"]
fn long_run_in_any_order() {
    run(12..2000);
}
