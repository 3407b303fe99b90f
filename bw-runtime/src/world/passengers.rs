//! Who rides what.

use std::collections::{BTreeMap, BTreeSet};

use crate::EntityId;

/// Each vehicle's passengers in boarding order.
#[derive(Default)]
pub(super) struct Passengers {
    /// The vehicle, the passenger's boarding number, and the passenger.
    aboard: BTreeSet<(EntityId, u64, EntityId)>,
    /// The vehicle and the boarding number of each passenger.
    seats: BTreeMap<EntityId, (EntityId, u64)>,
    last_number: u64,
    /// Whether any passenger may be on a vehicle that is missing.
    pub(super) has_stranded: bool,
}

impl Passengers {
    pub(super) fn len(&self) -> usize {
        self.aboard.len()
    }

    /// Puts one that is on no vehicle last on this one.
    pub(super) fn board(&mut self, vehicle: EntityId, passenger: EntityId) {
        self.last_number += 1;
        self.aboard.insert((vehicle, self.last_number, passenger));
        self.seats.insert(passenger, (vehicle, self.last_number));
    }

    pub(super) fn alight(&mut self, passenger: EntityId) {
        if let Some((vehicle, number)) = self.seats.remove(&passenger) {
            self.aboard.remove(&(vehicle, number, passenger));
        }
    }

    pub(super) fn boarding_number(&self, passenger: EntityId) -> Option<u64> {
        self.seats.get(&passenger).map(|&(_, number)| number)
    }

    pub(super) fn of(&self, vehicle: EntityId) -> impl Iterator<Item = EntityId> {
        let all = (vehicle, 0, EntityId::NONE)..(vehicle, u64::MAX, EntityId::NONE);
        self.aboard.range(all).map(|&(.., passenger)| passenger)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = EntityId> {
        self.aboard.iter().map(|&(.., passenger)| passenger)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passengers_are_listed_by_vehicle_in_boarding_order() {
        let [boat, cart, ann, bob, cy] = [10, 11, 3, 2, 1].map(EntityId);
        let mut passengers = Passengers::default();
        passengers.board(boat, ann);
        passengers.board(cart, cy);
        passengers.board(boat, bob);
        assert_eq!(Vec::from_iter(passengers.of(boat)), [ann, bob]);

        passengers.alight(ann);
        passengers.board(boat, ann);
        assert_eq!(Vec::from_iter(passengers.of(boat)), [bob, ann]);
    }
}
