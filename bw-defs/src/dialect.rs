//! The ways in which shipped games depart from the stock engine, as one table.

use std::fmt;
use std::str::FromStr;

/// Whose rules a set of definitions follows.
///
/// ```
/// use bw_defs::Dialect;
///
/// let dialect: Dialect = "warplanes".parse()?;
/// assert!(dialect.wide_array_counts());
/// assert_eq!(Dialect::Warships.first_type_id(), 1);
/// assert_eq!(Dialect::default().to_string(), "stock");
/// # Ok::<(), bw_defs::ParseDialectError>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// BigWorld 14.4.1.
    #[default]
    Stock,
    /// World of Warships.
    Warships,
    /// World of Tanks, from 0.9.14.
    Tanks,
    /// World of Tanks up to 0.9.13, which numbers its types from 0.
    EarlyTanks,
    /// World of Warplanes.
    Warplanes,
    /// Stargate Worlds, on an engine of 2008.
    Stargate,
}

pub(crate) struct Rules {
    name: &'static str,
    first_type_id: u16,
    wide_array_counts: bool,
    /// Whether wire ids follow size, rather than the order of declaration.
    pub(crate) sorts_by_size: bool,
    /// Whether a repeated method is dropped, rather than refused.
    pub(crate) drops_repeated_methods: bool,
    pub(crate) sends_mailboxes: bool,
    pub(crate) alias_files: &'static [&'static str],
    /// Types that the stock engine lacks. Each exists only in the dialects that list it.
    extra_types: &'static [&'static str],
    /// Whether `<ArgName>` names an `<Arg>`.
    pub(crate) has_arg_name: bool,
    /// Whether every type of a flat list is a client type unless it says `<ServerOnly/>`.
    pub(crate) has_server_only: bool,
    /// Labels that a `<DetailLevel>` may name though no `<LoDLevels>` declares them.
    pub(crate) built_in_detail_levels: &'static [&'static str],
    counts_components: bool,
    /// Whether the static components of `components.xml` and of extensions add their members.
    pub(crate) has_static_components: bool,
}

const STOCK: Rules = Rules {
    name: "stock",
    first_type_id: 0,
    wide_array_counts: false,
    sorts_by_size: true,
    drops_repeated_methods: false,
    sends_mailboxes: false,
    alias_files: &["alias.xml"],
    extra_types: &[],
    has_arg_name: false,
    has_server_only: false,
    built_in_detail_levels: &[],
    counts_components: false,
    has_static_components: false,
};

const WARSHIPS: Rules = Rules {
    name: "warships",
    first_type_id: 1,
    drops_repeated_methods: true,
    counts_components: true,
    ..STOCK
};

const TANKS: Rules = Rules {
    name: "tanks",
    built_in_detail_levels: &["MY_VEHICLE"],
    has_static_components: true,
    ..WARSHIPS
};

const EARLY_TANKS: Rules = Rules { name: "early-tanks", drops_repeated_methods: true, ..STOCK };

const WARPLANES: Rules = Rules {
    name: "warplanes",
    wide_array_counts: true,
    sends_mailboxes: true,
    alias_files: &["alias.xml", "alias_ext.xml"],
    ..STOCK
};

const STARGATE: Rules = Rules {
    name: "stargate",
    wide_array_counts: true,
    sorts_by_size: false,
    sends_mailboxes: true,
    extra_types: &["WSTRING"],
    has_arg_name: true,
    has_server_only: true,
    ..STOCK
};

impl Dialect {
    /// Every dialect.
    pub const ALL: [Self; 6] = [
        Self::Stock,
        Self::Warships,
        Self::Tanks,
        Self::EarlyTanks,
        Self::Warplanes,
        Self::Stargate,
    ];

    /// The name that [`FromStr`] takes.
    pub const fn name(self) -> &'static str {
        self.rules().name
    }

    /// The wire id of the first entity type.
    pub const fn first_type_id(self) -> u16 {
        self.rules().first_type_id
    }

    /// Whether the element count of an `ARRAY` or `TUPLE` is 4 bytes, rather than a packed length.
    pub const fn wide_array_counts(self) -> bool {
        self.rules().wide_array_counts
    }

    /// Whether the player's properties may be followed by a byte, the number of its components.
    pub const fn counts_components(self) -> bool {
        self.rules().counts_components
    }

    /// Whether the built-in type with this keyword exists in this dialect.
    pub(crate) fn has_type(self, keyword: &str) -> bool {
        let lists_it = |dialect: Self| dialect.rules().extra_types.contains(&keyword);
        lists_it(self) || !Self::ALL.into_iter().any(lists_it)
    }

    pub(crate) const fn rules(self) -> &'static Rules {
        match self {
            Self::Stock => &STOCK,
            Self::Warships => &WARSHIPS,
            Self::Tanks => &TANKS,
            Self::EarlyTanks => &EARLY_TANKS,
            Self::Warplanes => &WARPLANES,
            Self::Stargate => &STARGATE,
        }
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Dialect {
    type Err = ParseDialectError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::ALL
            .into_iter()
            .find(|dialect| dialect.name() == name)
            .ok_or_else(|| ParseDialectError(name.to_owned()))
    }
}

/// The text does not name a [`Dialect`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseDialectError(String);

impl fmt::Display for ParseDialectError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = Dialect::ALL.map(Dialect::name).join(", ");
        write!(f, "unknown dialect `{}`; the dialects are {names}", self.0.escape_debug())
    }
}

impl std::error::Error for ParseDialectError {}

#[cfg(test)]
mod tests;
