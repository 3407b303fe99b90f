//! Without the `admin` feature there is no page, and [`Config::check`] refuses the setting.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use mio::Waker;

use super::server::Work;
use crate::engine::Engine;
use crate::{Config, ServerError};

pub(super) struct Admin;

impl Admin {
    pub(super) fn prepare(_: &Config) {}

    pub(super) fn start(
        _: &Config,
        _: Option<PathBuf>,
        _: &Arc<Waker>,
    ) -> Result<Self, ServerError> {
        Ok(Self)
    }

    pub(super) fn url(&self) -> Option<&str> {
        None
    }

    pub(super) fn note(&mut self, _: Work, _: Instant) {}

    pub(super) fn end_tick<G>(&mut self, _: &mut Engine<G>) {}

    pub(super) fn answer<G>(&mut self, _: &mut Engine<G>) {}

    pub(super) fn stop(&mut self) {}
}
