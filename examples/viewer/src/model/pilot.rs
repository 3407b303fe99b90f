//! Moves an avatar, by held keys or on an errand.

use std::time::Duration;

use arena::{Avatar, DroppedItem, Entities, Monster, REACH};
use bw_runtime::{EntityId, SendError, Vector3, World};

use super::figure::map_distance;

const POWER: u8 = 18;
const BETWEEN_BLOWS: Duration = Duration::from_millis(600);
/// Nearer than the server demands, since a target is a little ahead of where it is shown.
const CLOSE: f32 = REACH * 0.75;
/// A stalled window does not make a leap.
const MAX_STEP: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Errand {
    Walk(Vector3),
    Fight(EntityId),
    PickUp(EntityId),
}

pub(crate) struct Pilot {
    /// Where the held keys point, or zero. It overrules an errand.
    pub(crate) heading: Vector3,
    pub(crate) errand: Option<Errand>,
    speed: f32,
    cooldown: Duration,
}

impl Pilot {
    /// `speed` is in metres a second.
    pub(crate) fn new(speed: f32) -> Self {
        Self { heading: Vector3::ZERO, errand: None, speed, cooldown: Duration::ZERO }
    }

    pub(crate) fn advance(
        &mut self,
        world: &World<Entities>,
        dt: Duration,
    ) -> Result<(), SendError> {
        self.cooldown = self.cooldown.saturating_sub(dt);
        let Some(me) = world.player().filter(|it| it.is_in_world() && it.is_controlled()) else {
            return Ok(());
        };
        let here = me.position();
        let stride = self.speed * dt.min(MAX_STEP).as_secs_f32();
        let step =
            |to: Vector3| me.move_to(me.pose().step_toward(Vector3 { y: here.y, ..to }, stride));
        if self.heading != Vector3::ZERO {
            self.errand = None;
            return step(here + self.heading * self.speed);
        }

        let target = match self.errand {
            None => return Ok(()),
            Some(Errand::Walk(goal)) => {
                if map_distance(here, goal) <= stride {
                    self.errand = None;
                }
                return step(goal);
            }
            Some(Errand::Fight(id) | Errand::PickUp(id)) => world.entity(id),
        };
        let Some(target) = target else {
            self.errand = None;
            return Ok(());
        };
        if map_distance(here, target.position()) > CLOSE {
            return step(target.position());
        }
        if !self.cooldown.is_zero() {
            return Ok(());
        }
        self.cooldown = BETWEEN_BLOWS;
        if let Some(wolf) = target.downcast::<Monster>() {
            wolf.cell().strike(POWER)?;
        } else if let Some(avatar) = target.downcast::<Avatar>() {
            avatar.cell().strike(POWER)?;
        } else if let Some(item) = target.downcast::<DroppedItem>() {
            self.errand = None;
            item.cell().pick_up()?;
        }
        Ok(())
    }
}
