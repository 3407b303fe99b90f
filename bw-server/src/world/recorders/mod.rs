//! From what happens in a space to the records of a replay.

#[cfg(feature = "replay")]
mod file;
#[cfg(not(feature = "replay"))]
mod off;
#[cfg(feature = "replay")]
mod on;

#[cfg(not(feature = "replay"))]
pub(super) use self::off::Recorders;
#[cfg(feature = "replay")]
pub(super) use self::on::Recorders;
use super::history::EncodedMessage;
use super::parts::PartChange;
use super::{Audience, World};

/// Something that an entity has done.
#[cfg_attr(not(feature = "replay"), expect(dead_code))]
pub(super) enum Happening<'a> {
    /// It has just entered its space.
    Entered,
    /// It has been put off a vehicle that is about to leave. Other moves are found at the tick's end.
    Alighted,
    /// It is about to leave.
    Leaving,
    /// These parts of a property have changed, or else all of it.
    Changed {
        index: usize,
        parts: Option<&'a [PartChange]>,
    },
    Called {
        index: usize,
        audience: Audience,
        message: &'a EncodedMessage,
    },
}

impl World {
    #[inline]
    pub(super) fn record(&mut self, slot: usize, happening: Happening<'_>) {
        self.recorders.note(slot, happening, &self.entities, &self.definitions);
    }

    pub(crate) fn stop_all_recordings(&mut self) {
        for space in self.spaces.ids() {
            self.recorders.stop(space, &self.entities);
        }
    }
}
