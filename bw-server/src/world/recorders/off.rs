//! Without the `replay` feature, nothing is recorded.

use bw_runtime::SpaceId;

use super::Happening;
use crate::Definitions;
use crate::world::entities::Entities;

#[derive(Default)]
pub(crate) struct Recorders {}

impl Recorders {
    #[inline]
    pub(in crate::world) fn note(
        &mut self,
        _: usize,
        _: Happening<'_>,
        _: &Entities,
        _: &Definitions,
    ) {
    }

    pub(in crate::world) fn space_data(&mut self, _: SpaceId, _: u64, _: u16, _: &[u8]) {}

    pub(in crate::world) fn end_tick(&mut self, _: u32, _: &Entities) {}

    pub(in crate::world) fn stop(&mut self, _: SpaceId, _: &Entities) {}

    pub(crate) fn finish_files(&mut self) {}
}
