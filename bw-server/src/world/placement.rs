//! Where entities are, and what they ride.

use bw_runtime::{EntityId, Motion, Pose, SpaceId};

use super::World;
use super::entities::Spot;

/// The most vehicles that a passenger can have under it.
const DEEPEST: usize = 8;

impl World {
    pub(super) fn place(&mut self, slot: usize, space: SpaceId, pose: Pose) {
        assert!(pose.is_possible(), "an entity cannot be at {pose:?}");
        self.space_mut(space);
        if self.entities.spots[slot].space == space {
            return self.teleport(slot, pose.into());
        }
        self.leave_space(slot);
        let spot = &mut self.entities.spots[slot];
        spot.space = space;
        spot.position = pose.position;
        spot.pose = pose;
        spot.on_ground = false;
        let kind = &self.definitions.kinds[usize::from(spot.kind)];
        let is_landmark = kind.appeal_radius > 0.0;
        let entered = self.space_mut(space);
        entered.grid.insert(slot, pose.position);
        entered.landmarks.extend(is_landmark.then_some(slot));

        let Some(id) = self.entities.record(slot).client else { return };
        if self.clients.with_cell(Some(id)).is_none() {
            return self.send_cell(id);
        }
        self.force_position(slot);
        self.send_space_data(id, space);
        if let Some(client) = self.clients.get_mut(id) {
            client.agent.leave_all(&mut self.entities, client.outbox.open(self.tick));
        }
    }

    pub(super) fn unplace(&mut self, slot: usize) {
        self.leave_space(slot);
        if let Some(id) =
            self.clients.with_cell(self.entities.record(slot).client).map(|client| client.id)
        {
            self.reset(id, true);
        }
    }

    pub(super) fn teleport(&mut self, slot: usize, motion: Motion) {
        self.shift(slot, motion);
        let spot = &mut self.entities.spots[slot];
        spot.jumps = spot.jumps.wrapping_add(1);
        self.force_position(slot);
    }

    /// Moves a placed entity, which watchers see as a smooth move if its type is volatile.
    #[inline]
    pub(super) fn shift(&mut self, slot: usize, Motion { pose, vehicle, on_ground }: Motion) {
        let spot = &mut self.entities.spots[slot];
        let old_vehicle = std::mem::replace(&mut spot.vehicle, vehicle);
        match (old_vehicle == EntityId::NONE, vehicle == EntityId::NONE) {
            (true, false) => self.riders.push(slot),
            (false, true) => self.riders.retain(|&rider| rider != slot),
            _ => {}
        }
        let [position, yaw, ..] = self.definitions.kinds[usize::from(spot.kind)].volatile;
        let has_only_turned = old_vehicle == vehicle && spot.pose.position == pose.position;
        let is_streamed = position >= 0.0 || has_only_turned && (yaw >= 0.0 || spot.pose == pose);
        if !is_streamed {
            spot.jumps = spot.jumps.wrapping_add(1);
        }
        spot.pose = pose;
        spot.on_ground = on_ground;
        self.regrid(slot);
    }

    /// Whether a placed entity can make this move: its vehicle is in its space, and not on top of it.
    #[inline]
    pub(super) fn is_possible(&self, slot: usize, motion: &Motion) -> bool {
        let spot = &self.entities.spots[slot];
        if !motion.pose.is_possible() || motion.vehicle == EntityId::NONE {
            return motion.pose.is_possible();
        }
        let under: Vec<_> = self.vehicles(motion.vehicle).collect();
        (1..DEEPEST).contains(&under.len())
            && under
                .iter()
                .all(|&vehicle| vehicle != slot && self.entities.spots[vehicle].space == spot.space)
    }

    #[inline]
    pub(super) fn world_pose(&self, slot: usize) -> Pose {
        let spot = &self.entities.spots[slot];
        if spot.vehicle == EntityId::NONE {
            return spot.pose;
        }
        self.vehicles(spot.vehicle)
            .fold(spot.pose, |pose, vehicle| self.entities.spots[vehicle].pose.to_outer(pose))
    }

    /// Brings passengers' places in the grid up to date with their vehicles.
    pub(super) fn carry_riders(&mut self) {
        for index in 0..self.riders.len() {
            self.regrid(self.riders[index]);
        }
    }

    /// The slots of a vehicle and of those that carry it.
    fn vehicles(&self, first: EntityId) -> impl Iterator<Item = usize> {
        let under = |&slot: &usize| self.entities.find(self.entities.spots[slot].vehicle);
        std::iter::successors(self.entities.find(first), under).take(DEEPEST)
    }

    #[inline]
    fn regrid(&mut self, slot: usize) {
        let position = self.world_pose(slot).position;
        let spot = &mut self.entities.spots[slot];
        let before = std::mem::replace(&mut spot.position, position);
        if let Some(space) = self.spaces.get_mut(&spot.space) {
            space.grid.shift(slot, before, position);
        }
    }

    fn leave_space(&mut self, slot: usize) {
        let Spot { id, space, .. } = self.entities.spots[slot];
        if space == SpaceId::NONE {
            return;
        }
        let aboard =
            self.riders.iter().copied().filter(|&rider| self.entities.spots[rider].vehicle == id);
        for rider in aboard.collect::<Vec<_>>() {
            self.teleport(rider, self.world_pose(rider).into());
        }
        self.shift(slot, self.world_pose(slot).into());

        let spot = &mut self.entities.spots[slot];
        spot.space = SpaceId::NONE;
        spot.stay = spot.stay.wrapping_add(1);
        let position = spot.position;
        let left = self.space_mut(space);
        left.grid.remove(slot, position);
        left.landmarks.retain(|&landmark| landmark != slot);
    }
}
