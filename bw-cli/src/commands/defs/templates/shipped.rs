//! The templates that are built in.

use clap::ValueEnum;

macro_rules! files {
    ($folder:literal: $($name:literal),+) => {
        vec![$(($name, include_str!(concat!("../../../../templates/", $folder, "/", $name)))),+]
    };
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Shipped {
    C,
    Cpp,
    Typescript,
    Html,
}

impl Shipped {
    /// Each file's path in its set, and its text.
    pub(super) fn files(self) -> Vec<(&'static str, &'static str)> {
        match self {
            Self::C => files!("c": "bigworld.h", "bigworld_definitions.h.j2"),
            Self::Cpp => {
                let own = files!("cpp":
                    "_macros.j2",
                    "BWConnection.hpp",
                    "BWEntity.hpp",
                    "BWTypes.hpp",
                    "BWValues.hpp",
                    "DefsDigest.hpp.j2",
                    "EntityFactory.hpp.j2",
                    "GeneratedTypes.hpp.j2",
                    "{entity}.hpp.starter.j2",
                    "{entity}_BaseMB.hpp.j2",
                    "{entity}_CellMB.hpp.j2",
                    "{entity}_Stub.hpp.j2"
                );
                [Self::C.files(), own].concat()
            }
            Self::Typescript => files!("typescript": "entities.ts.j2"),
            Self::Html => {
                files!("html": "_page.html.j2", "index.html.j2", "entities/{entity}.html.j2")
            }
        }
    }
}
