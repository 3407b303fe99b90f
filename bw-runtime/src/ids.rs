//! The numbers and hashes that name things on the wire.

use std::fmt;

/// An entity's id, unique within a server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntityId(pub i32);

impl EntityId {
    /// No entity. As a vehicle, it means the world itself.
    pub const NONE: Self = Self(0);

    pub(crate) const FIRST_CLIENT_ONLY: Self = Self(0x7F00_0000);

    /// Whether this id lies in the range that a server never gives out.
    pub fn is_client_only(self) -> bool {
        self >= Self::FIRST_CLIENT_ONLY
    }
}

impl From<i32> for EntityId {
    fn from(id: i32) -> Self {
        Self(id)
    }
}

impl fmt::Display for EntityId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A space's id. Each space has its own coordinates and entities.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SpaceId(pub i32);

impl SpaceId {
    /// No space.
    pub const NONE: Self = Self(0);
}

impl fmt::Display for SpaceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A hash that displays as upper-case hexadecimal.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Hash<const N: usize>(pub [u8; N]);

/// The MD5 of a set of definitions, which a server compares at login.
pub type Digest = Hash<16>;

/// A SHA-256 of everything that decides the bytes, including what the [`Digest`] leaves out.
pub type Fingerprint = Hash<32>;

impl<const N: usize> fmt::Display for Hash<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02X}"))
    }
}

impl<const N: usize> fmt::Debug for Hash<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The longest member lists over all of a game's types. They decide every type's message ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Constants {
    /// The most client methods.
    pub max_exposed_client_method_count: u16,
    /// The most exposed base methods.
    pub max_exposed_base_method_count: u16,
    /// The most exposed cell methods.
    pub max_exposed_cell_method_count: u16,
    /// The most client properties.
    pub max_client_server_property_count: u16,
}
