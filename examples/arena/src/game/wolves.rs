//! Monsters that roam near their dens, bite back, and leave a pelt.

use std::time::Duration;

use bw_runtime::{EntityId, Pose, SpaceId, Vector3};
use bw_server::{Call, This, World};

use super::{ArenaGame, REACH, avatars, damage, is_in_reach, position};
use crate::server::{Avatar, DroppedItem, Monster, MonsterHandler, monster};
use crate::types::Item;

/// A wolf's name, and where it lives.
type Den = (&'static str, [f32; 3]);

const DENS: [Den; 4] = [
    ("Greyfang", [9.0, 0.0, 7.0]),
    ("Ashpelt", [-16.0, 0.0, 12.0]),
    ("Old Snarl", [20.0, 0.0, -11.0]),
    ("Whisper", [-12.0, 0.0, -15.0]),
];
const ROAMING: f32 = 7.0;
/// A wolf gives up on prey that is this far from its den.
const TERRITORY: f32 = 22.0;
const BETWEEN_BITES: Duration = Duration::from_secs(1);
const RESPAWN: Duration = Duration::from_secs(10);

/// It has a fixed seed, so that a test runs the same way each time.
struct Dice(fastrand::Rng);

impl Default for Dice {
    fn default() -> Self {
        Self(fastrand::Rng::with_seed(1))
    }
}

pub(super) fn fill_dens(world: &mut World, field: SpaceId) {
    for den in DENS {
        spawn(world, field, den);
    }
}

fn spawn(world: &mut World, field: SpaceId, (name, place): Den) {
    let den = Vector3::from(place);
    let mut wolf = world.create(Monster { name: name.into(), ..Monster::default() });
    wolf.place(field, Pose::at(den));
    wolf.after(Duration::ZERO, move |wolf| roam(wolf, den));
    wolf.every(BETWEEN_BITES, move |wolf| fight(wolf, den));
}

fn roam(wolf: &mut This<'_, Monster>, den: Vector3) {
    let Dice(dice) = wolf.world.shared();
    let [x, z] = [dice.f32(), dice.f32()].map(|share| (share * 2.0 - 1.0) * ROAMING);
    wolf.entity().move_to_point(den + Vector3::new(x, 0.0, z), 2.0, move |wolf, _| roam(wolf, den));
}

fn chase(wolf: &mut monster::Mut<'_>, prey: EntityId) {
    wolf.move_to_entity(prey, REACH * 0.7, 4.5, |_, _| {});
}

fn fight(wolf: &mut This<'_, Monster>, den: Vector3) {
    if wolf.props().enraged == 0 {
        return;
    }
    let prey = EntityId(wolf.props().last_attacker);
    match position(wolf.world, prey).filter(|at| at.distance(den) < TERRITORY) {
        None => {
            wolf.entity().set_enraged(0).set_last_attacker(0);
            roam(wolf, den);
        }
        Some(at) if at.distance(wolf.entity().pose().position) > REACH => {
            chase(&mut wolf.entity(), prey);
        }
        Some(_) => {
            let damage = wolf.world.shared::<Dice>().0.i16(6..12);
            avatars::hurt(wolf.world, prey, wolf.id, damage);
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
            return chase(&mut wolf, attacker);
        }

        wolf.all_clients().on_death();
        let pose = wolf.pose();
        let item = Item { kind: 1, label: "wolf pelt".into(), ..Item::default() };
        if let Some(den) = DENS.into_iter().find(|(name, _)| wolf.props().name == *name) {
            let field = self.field;
            cx.world.after(RESPAWN, move |world| spawn(world, field, den));
        }
        cx.world.destroy(cx.target);
        cx.world.create(DroppedItem { item, dropped_by: cx.target.0 }).place(self.field, pose);
        if let Some(mut winner) = cx.world.get_mut::<Avatar>(attacker) {
            let experience = winner.props().experience + 25;
            winner.set_experience(experience);
        }
    }
}
