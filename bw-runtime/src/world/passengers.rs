//! Who rides what.

use std::collections::BTreeSet;

use crate::EntityId;

/// Each vehicle's passengers in boarding order.
#[derive(Default)]
pub(super) struct Passengers {
    /// The vehicle, the passenger's boarding number, and the passenger.
    aboard: BTreeSet<(EntityId, u64, EntityId)>,
    last_number: u64,
    /// Whether any passenger may be on a vehicle that is missing.
    pub(super) has_stranded: bool,
}

impl Passengers {
    pub(super) fn len(&self) -> usize {
        self.aboard.len()
    }

    /// Puts a passenger last, and returns its boarding number.
    pub(super) fn board(&mut self, vehicle: EntityId, passenger: EntityId) -> u64 {
        self.last_number += 1;
        self.aboard.insert((vehicle, self.last_number, passenger));
        self.last_number
    }

    pub(super) fn alight(&mut self, vehicle: EntityId, number: u64, passenger: EntityId) {
        self.aboard.remove(&(vehicle, number, passenger));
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
        let number = passengers.board(boat, ann);
        passengers.board(cart, cy);
        passengers.board(boat, bob);
        assert_eq!(Vec::from_iter(passengers.of(boat)), [ann, bob]);

        passengers.alight(boat, number, ann);
        passengers.board(boat, ann);
        assert_eq!(Vec::from_iter(passengers.of(boat)), [bob, ann]);
    }
}
