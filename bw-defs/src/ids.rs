//! Wire indices and message ids.

use crate::{Constants, Dialect, Entity, MethodKind, StreamSize, sort};

/// The message ids set aside for one kind of entity member.
///
/// ```
/// use bw_defs::MessageRange;
///
/// // With 100 client methods on some type, the last two share an id.
/// assert_eq!(MessageRange::CLIENT_METHODS.direct_slots(100), 98);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MessageRange {
    /// The first id.
    pub first: u8,
    /// The last id.
    pub last: u8,
}

impl MessageRange {
    /// Calls to the client.
    pub const CLIENT_METHODS: Self = Self { first: 59, last: 157 };
    /// Property values to the client.
    pub const CLIENT_PROPERTIES: Self = Self { first: 158, last: 254 };
    /// Calls to the cell.
    pub const CELL_METHODS: Self = Self { first: 12, last: 133 };
    /// Calls to the base.
    pub const BASE_METHODS: Self = Self { first: 134, last: 254 };

    /// How many methods have an id to themselves, when the longest list has `max_methods`. Each of
    /// the remaining ids is shared by 256 methods.
    pub const fn direct_slots(self, max_methods: usize) -> usize {
        if max_methods <= self.slots() {
            self.slots()
        } else {
            self.slots().saturating_sub((max_methods - self.slots()) / 255 + 1)
        }
    }

    /// The longest list for which the engine's arithmetic holds.
    pub(crate) const fn capacity(self) -> usize {
        256 * self.slots() - 1
    }

    const fn slots(self) -> usize {
        self.last.saturating_sub(self.first) as usize + 1
    }

    fn id(self, slot: usize) -> Option<u8> {
        (slot < self.slots()).then(|| self.first + slot as u8)
    }
}

impl MethodKind {
    /// The message ids of exposed methods of this kind.
    pub const fn message_range(self) -> MessageRange {
        match self {
            Self::Client => MessageRange::CLIENT_METHODS,
            Self::Base => MessageRange::BASE_METHODS,
            Self::Cell => MessageRange::CELL_METHODS,
        }
    }
}

/// Fixed sizes ascending, then variable ones by header width. The engine compares sizes as 16-bit
/// numbers, so a fixed size of 32 KiB or more lands elsewhere, and ids must follow it there.
fn size_rank(size: StreamSize) -> usize {
    const FIRST_VARIABLE: usize = 1 << 16;
    let size = size.signed() as i16;
    let magnitude = usize::from(size.unsigned_abs());
    if size < 0 { FIRST_VARIABLE + magnitude } else { magnitude }
}

/// Renumbers the client properties. Ties keep their order, so the result depends on this being done
/// after every `Properties` block, as the engine does, and not once at the end.
pub(crate) fn number_properties(entity: &mut Entity, dialect: Dialect) {
    let own = entity.own_client_slots();
    let Entity { properties, client_slots, .. } = entity;
    if dialect.rules().sorts_by_size {
        sort::by_rank(&mut client_slots[..own], |&index| size_rank(properties[index].stream_size));
    }
    for (slot, &index) in client_slots.iter().enumerate() {
        let property = &mut properties[index];
        property.client_index = Some(slot);
        property.message_id = if property.flags.is_client() {
            MessageRange::CLIENT_PROPERTIES.id(slot)
        } else {
            None
        };
    }
}

pub(crate) fn constants(entities: &[Entity]) -> Constants {
    let longest = |len: &dyn Fn(&Entity) -> usize| entities.iter().map(len).max().unwrap_or(0);
    let most_exposed = |kind| longest(&|entity| entity.exposed_methods(kind).len());
    Constants {
        max_client_methods: most_exposed(MethodKind::Client),
        max_base_methods: most_exposed(MethodKind::Base),
        max_cell_methods: most_exposed(MethodKind::Cell),
        max_client_properties: longest(&|entity| entity.client_slots.len()),
    }
}

pub(crate) fn number_methods(entity: &mut Entity, constants: Constants, dialect: Dialect) {
    for kind in MethodKind::ALL {
        let range = kind.message_range();
        let direct = range.direct_slots(constants.max_methods(kind));
        let first_attached = entity.attached.methods(kind).first().copied().unwrap_or(usize::MAX);
        let mut exposed: Vec<_> =
            entity.methods_mut(kind).iter_mut().filter(|method| method.is_exposed()).collect();
        if dialect.rules().sorts_by_size {
            let own = exposed.partition_point(|method| method.index < first_attached);
            sort::by_rank(&mut exposed[..own], |method| size_rank(method.stream_size));
        }
        for (position, method) in exposed.into_iter().enumerate() {
            method.exposed_index = Some(position);
            match position.checked_sub(direct) {
                None => method.message_id = range.id(position),
                Some(shared) => {
                    method.message_id = range.id(direct + shared / 256);
                    method.sub_id = Some((shared % 256) as u8);
                    method.stream_size = StreamSize::Variable(1);
                }
            }
        }
    }
}
