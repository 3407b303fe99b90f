//! The one-byte names that a client knows volatile entities by.

use bw_runtime::protocol::NO_ALIAS;

/// They go from 254 down.
#[derive(Default)]
pub(super) struct Aliases {
    freed: Vec<u8>,
    /// How many have ever been given out.
    used: u8,
}

impl Aliases {
    /// Gives [`NO_ALIAS`] if all are taken.
    pub(super) fn allocate(&mut self) -> u8 {
        if let Some(alias) = self.freed.pop() {
            return alias;
        }
        if self.used == NO_ALIAS {
            return NO_ALIAS;
        }
        self.used += 1;
        NO_ALIAS - self.used
    }

    pub(super) fn free(&mut self, alias: u8) {
        if alias != NO_ALIAS {
            self.freed.push(alias);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn aliases_go_from_the_top_run_out_and_are_used_again() {
        let mut aliases = Aliases::default();
        for expected in (0..=254).rev() {
            assert_eq!(aliases.allocate(), expected);
        }
        assert_eq!(aliases.allocate(), NO_ALIAS);
        aliases.free(7);
        aliases.free(NO_ALIAS);
        assert_eq!(aliases.allocate(), 7);
        assert_eq!(aliases.allocate(), NO_ALIAS);
    }
}
