//! The entity that each one-byte alias stands for.

use crate::EntityId;

/// BigWorld gives aliases out from the top, so the list starts there and is as long as the view.
#[derive(Debug, Default)]
pub(crate) struct Aliases(Vec<EntityId>);

impl Aliases {
    #[inline]
    pub(super) fn get(&self, alias: u8) -> EntityId {
        self.0.get(usize::from(u8::MAX - alias)).copied().unwrap_or(EntityId::NONE)
    }

    pub(super) fn set(&mut self, alias: u8, id: EntityId) {
        let at = usize::from(u8::MAX - alias);
        if at >= self.0.len() {
            let length = (at + 1).next_multiple_of(8);
            self.0.reserve_exact(length - self.0.len());
            self.0.resize(length, EntityId::NONE);
        }
        self.0[at] = id;
    }

    #[cfg(feature = "swarm")]
    pub(crate) fn as_slice(&self) -> &[EntityId] {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_alias_from_either_end_is_kept_and_an_unknown_one_names_nobody() {
        let mut aliases = Aliases::default();
        aliases.set(254, EntityId(7));
        assert_eq!([254, 253, 0].map(|alias| aliases.get(alias).0), [7, 0, 0]);
        aliases.set(0, EntityId(8));
        assert_eq!([254, 253, 0].map(|alias| aliases.get(alias).0), [7, 0, 8]);
    }
}
