//! Which message id each method and property has.

use std::ops::RangeInclusive;

use crate::Constants;
use crate::stream::{DecodeError, Encode, Reader, Writer};

/// The ids of whole-property messages.
pub const PROPERTY_IDS: RangeInclusive<u8> = 158..=254;

/// The message id of a client property. One with a higher index travels as a nested change.
#[inline]
pub fn property_id(index: usize) -> Option<u8> {
    PROPERTY_IDS.clone().nth(index)
}

/// A method's place in its range. It streams as the sub-id byte, if it has one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    /// The message id.
    pub id: u8,
    /// Which method it is, of those that share the id.
    pub sub_id: Option<u8>,
}

impl Encode for Slot {
    #[inline]
    fn encoded_len(&self) -> usize {
        self.sub_id.is_some().into()
    }

    #[inline]
    fn encode(&self, writer: &mut Writer<'_>) {
        writer.put(self.sub_id.as_slice());
    }
}

/// One range of method ids. If any type has more methods than fit, the last ids are shared.
///
/// ```
/// use bw_runtime::Constants;
/// use bw_runtime::protocol::{MethodIds, Slot};
///
/// let constants = Constants { max_exposed_client_method_count: 120, ..Constants::default() };
/// assert_eq!(MethodIds::client(&constants).slot(119), Slot { id: 157, sub_id: Some(21) });
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MethodIds {
    first: u8,
    /// How many methods have an id to themselves.
    direct: u8,
}

impl MethodIds {
    pub(super) const FIRST_CLIENT: u8 = 59;
    pub(super) const FIRST_CELL: u8 = 12;
    pub(super) const FIRST_BASE: u8 = 134;

    /// The message ids that client methods can have.
    pub const CLIENT: RangeInclusive<u8> = Self::FIRST_CLIENT..=157;

    /// The range of client methods.
    #[inline]
    pub fn client(constants: &Constants) -> Self {
        Self::new(Self::FIRST_CLIENT, 99, constants.max_exposed_client_method_count)
    }

    /// The range of exposed cell methods.
    #[inline]
    pub fn cell(constants: &Constants) -> Self {
        Self::new(Self::FIRST_CELL, 122, constants.max_exposed_cell_method_count)
    }

    /// The range of exposed base methods.
    #[inline]
    pub fn base(constants: &Constants) -> Self {
        Self::new(Self::FIRST_BASE, 121, constants.max_exposed_base_method_count)
    }

    #[inline]
    fn new(first: u8, ids: u16, most_methods: u16) -> Self {
        let shared = if most_methods <= ids { 0 } else { (most_methods - ids) / 255 + 1 };
        Self { first, direct: ids.saturating_sub(shared) as u8 }
    }

    /// Where the method with this exposed index goes.
    #[inline]
    pub fn slot(self, index: usize) -> Slot {
        match index.checked_sub(self.direct.into()) {
            None => Slot { id: self.first + index as u8, sub_id: None },
            Some(over) => {
                Slot { id: self.first + self.direct + (over / 256) as u8, sub_id: Some(over as u8) }
            }
        }
    }

    /// The exposed index of the method that has `id` to itself.
    #[inline]
    pub(super) fn direct_index(self, id: u8) -> Option<usize> {
        Some(id - self.first).filter(|&index| index < self.direct).map(usize::from)
    }

    /// The exposed index of a message of this range, reading the sub-id if `id` is shared.
    #[inline]
    pub(crate) fn read_index(self, id: u8, body: &mut Reader<'_>) -> Result<usize, DecodeError> {
        if let Some(index) = self.direct_index(id) {
            return Ok(index);
        }
        let shared = usize::from(id - self.first - self.direct);
        Ok(usize::from(self.direct) + 256 * shared + usize::from(body.read::<u8>()?))
    }
}
