//! Data that the server streams beside the game.

use std::collections::BTreeMap;

use bstr::{BStr, BString};

#[derive(Debug, PartialEq)]
pub(super) struct Download {
    pub(super) description: BString,
    pub(super) data: Vec<u8>,
}

/// Those that are unfinished, by id.
#[derive(Debug, Default)]
pub(crate) struct Downloads(BTreeMap<u16, Download>);

impl Downloads {
    pub(super) fn iter(&self) -> impl Iterator<Item = (u16, &BStr, &[u8])> {
        self.0.iter().map(|(&id, download)| (id, download.description.as_ref(), &*download.data))
    }

    pub(super) fn weight(&self) -> usize {
        self.iter().map(|(_, description, data)| description.len() + data.len()).sum()
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }

    pub(super) fn open(&mut self, id: u16, description: &BStr) {
        self.0
            .entry(id)
            .or_insert_with(|| Download { description: description.into(), data: Vec::new() });
    }

    /// Returns the download if this fragment completes it.
    pub(super) fn append(&mut self, id: u16, fragment: &[u8], is_last: bool) -> Option<Download> {
        self.0.get_mut(&id)?.data.extend_from_slice(fragment);
        if is_last { self.0.remove(&id) } else { None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fragments_add_up_and_those_of_an_unopened_download_are_ignored() {
        let mut downloads = Downloads::default();
        assert_eq!(downloads.append(1, b"stray", true), None);
        downloads.open(1, "map".into());
        assert_eq!(downloads.append(1, b"ab", false), None);
        assert_eq!(downloads.weight(), 5);

        let whole = Download { description: "map".into(), data: b"abc".into() };
        assert_eq!(downloads.append(1, b"c", true), Some(whole));
        assert_eq!(downloads.weight(), 0);
    }
}
