//! What differs between the packets of games and versions, as one table.

use super::game::{Game, Version};

/// The packet types that are not the same in all games, and the forms of those that are.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    pub(super) nested_change: u32,
    pub(super) properties: Option<u32>,
    pub(super) own_move: Option<u32>,
    pub(super) results: Option<u32>,
    /// Only where the digest is one that the definitions alone give.
    pub(super) digest: Option<u32>,
    pub(super) first_type_id: u16,
    /// Whether the creations have more fields, which were always zero.
    pub(super) has_long_creations: bool,
    pub(super) move_has_space: bool,
}

const PLAIN: Layout = Layout {
    nested_change: 0x24,
    properties: None,
    own_move: None,
    results: None,
    digest: None,
    first_type_id: 1,
    has_long_creations: false,
    move_has_space: false,
};

const EARLY: Layout = Layout { first_type_id: 0, move_has_space: true, ..PLAIN };

/// A row holds from its version until the game's next row, so a new patch needs none.
const LAYOUTS: &[(Game, &[u32], Layout)] = &[
    (Game::Warships, &[], Layout { nested_change: 0x22, own_move: Some(0x2B), ..PLAIN }),
    // The change came after 12.3.1 and by 12.6. A file from between with the old types is refused,
    // because its first nested change is no results.
    (
        Game::Warships,
        &[12, 4],
        Layout { nested_change: 0x23, own_move: Some(0x2C), results: Some(0x22), ..PLAIN },
    ),
    (Game::Korabli, &[], Layout { own_move: Some(0x2E), ..PLAIN }),
    (Game::Tanks, &[], Layout { nested_change: 0x20, ..EARLY }),
    (Game::Tanks, &[0, 9, 14], Layout { has_long_creations: true, ..PLAIN }),
    (Game::Tanks, &[1, 4], Layout { has_long_creations: true, properties: Some(0x06), ..PLAIN }),
    (Game::Warplanes, &[], Layout { nested_change: 0x1A, digest: Some(0x14), ..EARLY }),
];

impl Layout {
    pub(super) fn of(game: Game, version: &Version) -> Self {
        let row = LAYOUTS.iter().rfind(|(other, since, _)| *other == game && **since <= *version.0);
        row.expect("each game has a row for its first version").2
    }
}
