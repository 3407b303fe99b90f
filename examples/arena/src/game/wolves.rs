//! Monsters that roam near their dens, bite back, and leave a pelt.

use std::time::Duration;

use bw_runtime::{EntityId, Pose, SpaceId, Vector3};
use bw_server::{Call, World};

use super::{ArenaGame, REACH, avatars, damage, is_in_reach, position};
use crate::server::{Avatar, DroppedItem, Monster, MonsterHandler};
use crate::types::Item;

const DENS: [(&str, [f32; 3]); 4] = [
    ("Greyfang", [9.0, 0.0, 7.0]),
    ("Ashpelt", [-16.0, 0.0, 12.0]),
    ("Old Snarl", [20.0, 0.0, -11.0]),
    ("Whisper", [-12.0, 0.0, -15.0]),
];
const ROAMING: f32 = 7.0;
/// A wolf gives up on prey that is this far from its den.
const TERRITORY: f32 = 22.0;
const RESPAWN: Duration = Duration::from_secs(10);

pub(super) struct Pack {
    dens: Vec<Den>,
    random: fastrand::Rng,
}

struct Den {
    name: &'static str,
    place: Vector3,
    wolf: EntityId,
    goal: Vector3,
    empty_until: Duration,
}

impl Default for Pack {
    fn default() -> Self {
        let den = |(name, place): (_, [f32; 3])| Den {
            name,
            place: place.into(),
            wolf: EntityId::NONE,
            goal: place.into(),
            empty_until: Duration::ZERO,
        };
        Self { dens: DENS.map(den).into(), random: fastrand::Rng::with_seed(1) }
    }
}

impl Pack {
    pub(super) fn tick(&mut self, world: &mut World, field: SpaceId) {
        for den in &mut self.dens {
            if world.entity(den.wolf).is_some() {
                den.prowl(world, &mut self.random);
            } else if world.time() >= den.empty_until {
                let wolf = Monster { name: den.name.into(), ..Monster::default() };
                den.wolf = world.create(wolf).place(field, Pose::at(den.place)).id();
            }
        }
    }
}

impl Den {
    fn prowl(&mut self, world: &mut World, random: &mut fastrand::Rng) {
        self.empty_until = world.time() + RESPAWN;
        let seconds = world.tick_length().as_secs_f32();
        let is_time_to_bite = world.tick().is_multiple_of(10);
        let Some(wolf) = world.get::<Monster>(self.wolf) else { return };
        let prey = EntityId(wolf.last_attacker);
        let prey_at = position(world, prey).filter(|it| it.distance(self.place) < TERRITORY);

        let Some(mut wolf) = world.get_mut::<Monster>(self.wolf) else { return };
        let pose = wolf.pose();
        match prey_at {
            None => {
                if pose.position == self.goal {
                    let x = (random.f32() * 2.0 - 1.0) * ROAMING;
                    let z = (random.f32() * 2.0 - 1.0) * ROAMING;
                    self.goal = self.place + Vector3::new(x, 0.0, z);
                }
                wolf.set_enraged(0)
                    .set_last_attacker(0)
                    .move_to(pose.step_toward(self.goal, 2.0 * seconds));
            }
            Some(at) if at.distance(pose.position) > REACH * 0.7 => {
                wolf.move_to(pose.step_toward(at, 4.5 * seconds));
            }
            Some(_) if is_time_to_bite => avatars::hurt(world, prey, self.wolf, random.i16(6..12)),
            Some(_) => {}
        }
    }
}

impl MonsterHandler for ArenaGame {
    fn cell_strike(&mut self, cx: &mut Call<'_, Monster>, power: u8) {
        if !is_in_reach(cx) {
            return;
        }
        let attacker = cx.caller;
        let damage = damage(power);
        let health = cx.props().health - damage;
        let was_calm = cx.props().enraged == 0;
        let mut wolf = cx.entity();
        wolf.all_clients().on_hit(attacker.0, damage);
        wolf.set_health(health.max(0)).set_enraged(1).set_last_attacker(attacker.0);
        if health > 0 {
            if was_calm {
                wolf.all_clients().howl("Awooo!");
            }
            return;
        }

        wolf.all_clients().on_death();
        let pose = wolf.pose();
        let item = Item { kind: 1, label: "wolf pelt".into(), ..Item::default() };
        cx.world.destroy(cx.target);
        cx.world.create(DroppedItem { item, dropped_by: cx.target.0 }).place(self.field, pose);
        if let Some(mut winner) = cx.world.get_mut::<Avatar>(attacker) {
            let experience = winner.props().experience + 25;
            winner.set_experience(experience);
        }
    }
}
