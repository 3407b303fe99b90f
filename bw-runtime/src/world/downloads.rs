//! Data that the server streams beside the game.

use std::collections::BTreeMap;

use bstr::{BStr, BString};

use super::World;
use crate::protocol::ProtocolError;
use crate::schema::Schema;
use crate::{Event, Handler};

/// The description and the bytes so far of each open download.
#[derive(Debug, Default)]
pub(super) struct Downloads(BTreeMap<u16, (BString, Vec<u8>)>);

impl Downloads {
    pub(super) fn weight(&self) -> usize {
        self.0.values().map(|(description, data)| description.len() + data.len()).sum()
    }
}

impl<S: Schema> World<S> {
    /// The unfinished downloads: each one's id, description and bytes so far.
    pub fn downloads(&self) -> impl Iterator<Item = (u16, &BStr, &[u8])> {
        self.downloads
            .0
            .iter()
            .map(|(&id, (description, data))| (id, description.as_ref(), &**data))
    }

    pub(crate) fn drop_downloads(&mut self) {
        self.downloads.0.clear();
    }

    pub(super) fn open_download(
        &mut self,
        id: u16,
        description: &BStr,
    ) -> Result<(), ProtocolError> {
        self.charge(description.len())?;
        self.downloads.0.entry(id).or_insert_with(|| (description.into(), Vec::new()));
        Ok(())
    }

    pub(super) fn continue_download(
        &mut self,
        id: u16,
        is_last: bool,
        fragment: &[u8],
        handler: &mut impl Handler<S>,
    ) -> Result<(), ProtocolError> {
        self.charge(fragment.len())?;
        if let Some((_, data)) = self.downloads.0.get_mut(&id) {
            data.extend_from_slice(fragment);
        }
        if is_last && let Some((description, data)) = &self.downloads.0.remove(&id) {
            self.announce(handler, Event::Download { id, description: description.as_ref(), data });
        }
        Ok(())
    }
}
