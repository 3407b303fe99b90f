//! What a world keeps of one entity.

use crate::filter::{Filter, Frame, Output, Sample};
use crate::schema::Schema;
use crate::{EntityId, Pose, Vector3};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Presence {
    /// It has no place: the player without a cell, or an entity being created or destroyed.
    Nowhere,
    /// Its vehicle is not in the world.
    Waiting,
    /// The application is holding it back.
    Blocked,
    InWorld,
    /// It is about to be swept from the table.
    Destroyed,
}

/// A swarm has one for each entity in each bot's view, so what few entities need is kept elsewhere.
pub(crate) struct Record<S: Schema> {
    pub(super) id: EntityId,
    pub(super) type_id: u16,
    pub(super) presence: Presence,
    pub(super) is_controlled: bool,
    pub(super) is_volatile: bool,
    /// Whether its filter, or its having none, is settled.
    pub(super) has_chosen_filter: bool,
    /// Whether a move has put it on a vehicle that was missing then.
    pub(super) is_stranded: bool,
    // The fields of its latest `Sample`, which as one struct would be padded.
    time: f64,
    frame: Frame,
    pose: Pose,
    error: Vector3,
    /// Without this, it is shown at its latest sample.
    pub(super) shown: Option<Box<Shown>>,
    pub(super) properties: S::Properties,
}

/// Where an entity is shown, and the filter that decides it.
pub(super) struct Shown {
    pub(super) filter: Option<Box<dyn Filter>>,
    pub(super) output: Output,
}

impl<S: Schema> Record<S> {
    pub(super) fn new(id: EntityId, type_id: u16, properties: S::Properties) -> Self {
        Self {
            id,
            type_id,
            presence: Presence::Nowhere,
            is_controlled: false,
            is_volatile: false,
            has_chosen_filter: false,
            is_stranded: false,
            time: 0.0,
            frame: Frame::default(),
            pose: Pose::default(),
            error: Vector3::ZERO,
            shown: None,
            properties,
        }
    }

    /// The last move that it was given, with nothing left out.
    #[inline(always)]
    pub(super) fn latest(&self) -> Sample {
        Sample { time: self.time, frame: self.frame, pose: self.pose, error: self.error }
    }

    #[inline(always)]
    pub(super) fn set_latest(&mut self, sample: Sample) {
        Sample { time: self.time, frame: self.frame, pose: self.pose, error: self.error } = sample;
    }

    /// Whether a move continues a stream that is under way, in the same frame.
    #[inline(always)]
    pub(super) fn is_streaming_on(&self, vehicle: EntityId) -> bool {
        self.is_volatile
            && self.has_chosen_filter
            && !self.is_controlled
            && self.is_in_aoi()
            && self.frame.vehicle == vehicle
    }

    /// Where it is shown.
    #[inline(always)]
    pub(super) fn output(&self) -> Output {
        match &self.shown {
            Some(shown) => shown.output,
            None => Output { frame: self.frame, pose: self.pose, velocity: Vector3::ZERO },
        }
    }

    /// Lets what is shown differ from its latest sample.
    pub(super) fn shown_mut(&mut self) -> &mut Shown {
        let output = self.output();
        self.shown.get_or_insert_with(|| Box::new(Shown { filter: None, output }))
    }

    #[inline(always)]
    pub(super) fn filter(&self) -> Option<&dyn Filter> {
        self.shown.as_ref()?.filter.as_deref()
    }

    #[inline]
    pub(super) fn is_in_aoi(&self) -> bool {
        matches!(self.presence, Presence::Blocked | Presence::InWorld)
    }
}
