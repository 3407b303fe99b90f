//! What the player does each frame: walk to the nearest wolf, fight it, and take its pelt.

use std::time::Duration;

use arena::{Avatar, DroppedItem, Entities, Monster, REACH};
use bw_runtime::{EntityId, SendError, World};

use crate::narrator::Story;

/// In metres a second.
const SPEED: f32 = 6.0;
const ACTION_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(crate) struct Hunter {
    goal: EntityId,
    cooldown: Duration,
}

impl Hunter {
    pub(crate) fn act(
        &mut self,
        world: &World<Entities>,
        dt: Duration,
        story: &mut Story,
    ) -> Result<(), SendError> {
        self.cooldown = self.cooldown.saturating_sub(dt);
        let player = world.player_as::<Avatar>().filter(|it| it.is_in_world());
        let Some(player) = player.filter(|it| it.props().inventory.is_empty()) else {
            return Ok(());
        };

        let distance = |to: bw_runtime::Vector3| to.distance(player.position());
        let pelt = world.of::<DroppedItem>().next();
        let wolf = world.of::<Monster>().min_by_key(|it| distance(it.position()) as u32);
        let wolf = world.get(self.goal).or(wolf).filter(|_| player.props().experience == 0);
        let Some(goal) = pelt.map(|it| *it).or(wolf.map(|it| *it)) else { return Ok(()) };
        if self.goal != goal.id() {
            self.goal = goal.id();
            story.tell(format_args!(
                "Alice walks to {goal}, {:.0} m away",
                distance(goal.position())
            ));
        }

        if distance(goal.position()) > REACH * 0.8 {
            return player
                .move_to(player.pose().step_toward(goal.position(), SPEED * dt.as_secs_f32()));
        }
        if self.cooldown.is_zero() {
            self.cooldown = ACTION_INTERVAL;
            match (pelt, wolf) {
                (Some(pelt), _) => pelt.cell().pick_up()?,
                (_, Some(wolf)) => wolf.cell().strike(25)?,
                _ => {}
            }
        }
        Ok(())
    }
}
