//! The games, and their versions.

use std::fmt;
use std::str::FromStr;

use bw_defs::Dialect;

use crate::mercury::Blowfish;

/// A game whose client records its matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Game {
    /// World of Warships: `.wowsreplay`.
    Warships,
    /// Mir Korabley, Lesta's Warships: `.korablireplay`.
    Korabli,
    /// World of Tanks: `.wotreplay`.
    Tanks,
    /// World of Warplanes: `.wowpreplay`.
    Warplanes,
}

impl Game {
    /// The dialect of its definitions in this version.
    pub(super) fn dialect(self, version: &Version) -> Dialect {
        match self {
            Self::Warships | Self::Korabli => Dialect::Warships,
            Self::Tanks if version.0[..] < [0, 9, 14][..] => Dialect::EarlyTanks,
            Self::Tanks => Dialect::Tanks,
            Self::Warplanes => Dialect::Warplanes,
        }
    }

    pub(super) fn cipher(self) -> Blowfish {
        let key: u128 = match self {
            Self::Warships | Self::Korabli => 0x29B7C909_383F8488_FA98EC4E_131979FB,
            Self::Tanks => 0xDE72BEA0_DE04BEB1_DEFEBEEF_DEADBEEF,
            Self::Warplanes => 0xDE72BEEF_DEADBEEF_DEADBEEF_DEADBEEF,
        };
        Blowfish::new(&key.to_be_bytes()).expect("16 bytes are a valid key")
    }

    /// The key of the metadata that holds its version. In Tanks, `clientVersionFromExe` can be wrong.
    pub(super) fn version_key(self) -> &'static str {
        match self {
            Self::Warships | Self::Korabli => "clientVersionFromExe",
            Self::Tanks => "clientVersionFromXml",
            Self::Warplanes => "clientVersion",
        }
    }
}

impl fmt::Display for Game {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Warships => "warships",
            Self::Korabli => "korabli",
            Self::Tanks => "tanks",
            Self::Warplanes => "warplanes",
        })
    }
}

/// A game's version: three numbers or more, such as `15.4.0.12506899`.
///
/// ```
/// use bw_runtime::game_replay::Version;
///
/// let version: Version = "15,4,0,12506899".parse()?;
/// assert!(version.starts_with(&"15_4_0".parse()?));
/// # Ok::<(), &str>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(pub(super) Vec<u32>);

impl Version {
    /// Whether `other` is this version, or this version without its last numbers.
    pub fn starts_with(&self, other: &Self) -> bool {
        self.0.starts_with(&other.0)
    }

    /// The version within text such as `World of Tanks v.1.10.0.0 #414`.
    pub(super) fn find(text: &str) -> Option<Self> {
        let numbers = &text[text.find(|c: char| c.is_ascii_digit())?..];
        let end = numbers.find(|c: char| !c.is_ascii_digit() && !"., ".contains(c));
        numbers[..end.unwrap_or(numbers.len())].trim_end_matches(['.', ' ']).parse().ok()
    }
}

impl FromStr for Version {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers: Result<Vec<u32>, _> =
            text.split(['.', ',', '_']).map(|it| it.trim().parse()).collect();
        match numbers {
            Ok(numbers) if numbers.len() >= 3 => Ok(Self(numbers)),
            _ => Err("a version is three numbers or more, as in 15_4_0 or 0.9.13"),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&Vec::from_iter(self.0.iter().map(u32::to_string)).join("."))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_found_as_each_game_writes_it() {
        for (text, version) in [
            ("15,4,0,12506899", "15.4.0.12506899"),
            ("0, 8, 0, 1350826", "0.8.0.1350826"),
            ("World\u{a0}of\u{a0}Tanks v.0.9.13 #63", "0.9.13"),
            ("World of Tanks v.1.10.0.0 Common Test #414", "1.10.0.0"),
            ("World of Warplanes 2.1.17.0.505311", "2.1.17.0.505311"),
        ] {
            assert_eq!(Version::find(text).unwrap().to_string(), version);
        }
        assert_eq!(Version::find("version 2"), None);
    }
}
