//! Recognises the definitions of publishers' games, which would get wrong ids by the stock rules.

use crate::xml::Element;
use crate::{Dialect, Error};

struct Game {
    title: &'static str,
    dialect: Dialect,
    /// Entity types that every known version lists. A set must list all of them to be recognised,
    /// since another game could have one such name by chance.
    types: &'static [&'static str],
    /// What to say about versions that the dialect does not fit.
    caveat: Option<&'static str>,
}

const GAMES: [Game; 4] = [
    Game {
        title: "World of Warships",
        dialect: Dialect::Warships,
        types: &["MasterChanger", "ReplayLeech", "SmokeScreen"],
        caveat: None,
    },
    Game {
        title: "World of Tanks",
        dialect: Dialect::Tanks,
        types: &["AreaDestructibles", "FlockExotic", "HangarVehicle"],
        caveat: Some("versions before 0.9.14 number their types from 0, and need `early-tanks`"),
    },
    Game {
        title: "World of Warplanes",
        dialect: Dialect::Warplanes,
        types: &["AvatarBot", "BigTeamObject", "SimpleTeamObject"],
        caveat: None,
    },
    Game {
        title: "Stargate Worlds",
        dialect: Dialect::Stargate,
        types: &["SGWBeing", "SGWPlayer"],
        caveat: None,
    },
];

/// Refuses a set whose `entities.xml`, given as its entries, is that of a known game.
pub(super) fn refuse_known(entries: &[Element<'_>]) -> Result<(), Error> {
    let find = |name: &&str| entries.iter().find(|entry| entry.name() == *name);
    for game in &GAMES {
        let markers: Vec<_> = game.types.iter().filter_map(find).collect();
        if markers.len() < game.types.len() {
            continue;
        }
        let message = format!("these are definitions of {}, but no dialect is named", game.title);
        let mut error = markers[0]
            .diagnostic(message)
            .with_help(format!("only that game lists the types `{}`", game.types.join("`, `")))
            .with_help(format!(
                "set the `dialect` option to `{}`, or to `stock` for the ids and encodings of an \
                 unchanged engine",
                game.dialect
            ));
        if let Some(caveat) = game.caveat {
            error = error.with_help(caveat);
        }
        return Err(error);
    }
    Ok(())
}
