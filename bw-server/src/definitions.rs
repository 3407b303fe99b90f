//! What a server needs to know about a game's entities, beyond what its clients know.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use bw_runtime::schema::{SchemaInfo, TypeInfo};
use bw_runtime::stream::{DecodeError, Name};

/// The tables of a game. The macro's `server` option emits `server::definitions()`.
#[derive(Clone, Debug, PartialEq)]
pub struct Definitions {
    /// What clients know.
    pub client: SchemaInfo,
    /// Every entity type, those that no client sees included.
    pub kinds: Vec<Kind>,
    /// Whether the count of an array takes four bytes, as in some dialects.
    pub has_long_counts: bool,
    #[doc(hidden)]
    pub defaults: Defaults,
}

impl Definitions {
    /// What clients know of a kind.
    #[inline]
    pub fn client_type(&self, kind: usize) -> Option<&TypeInfo> {
        self.client.get(self.kinds[kind].type_id?)
    }
}

/// One entity type, as the server knows it: BigWorld's `EntityDescription`.
#[derive(Clone, Debug, PartialEq)]
pub struct Kind {
    /// Its name in the definitions.
    pub name: Name,
    /// The type that clients see it as.
    pub type_id: Option<u16>,
    /// Whether it is meant to have a place in a space.
    pub has_cell: bool,
    /// How far position, yaw, pitch and roll are streamed. Below zero is never.
    pub volatile: [f32; 4],
    /// Whether its moves are sent as floats rather than packed.
    pub is_detailed: bool,
    /// The distance and hysteresis of each detail level, nearest first. An outermost one follows.
    pub levels: Vec<(f32, f32)>,
    /// How far beyond the usual radius it is seen.
    pub appeal_radius: f32,
    /// Whether it is seen only by clients that it has been [shown to](crate::EntityMut::add_to_aoi).
    pub is_manual_aoi: bool,
    /// The level at which entities are compressed for a client that plays it, if it names one.
    pub compression: Option<u8>,
    /// All its properties, as they are declared.
    pub properties: Vec<PropertyRule>,
    /// Its client methods, by exposed index.
    pub methods: Vec<MethodRule>,
    /// The arguments of its client methods, and of its exposed base and cell methods, by index.
    #[doc(hidden)]
    pub signatures: [Vec<Signature>; 3],
}

/// Who gets a property, and how.
#[derive(Clone, Debug, PartialEq)]
pub struct PropertyRule {
    /// Its name in the definitions.
    pub name: Name,
    /// Its index on the wire, if any client gets it.
    pub client_index: Option<u8>,
    /// Whether it lives on the base, and so is sent only when the player is created.
    pub is_base: bool,
    /// Whether its changes go to the entity's own client.
    pub is_for_own_client: bool,
    /// The detail level from which other clients get it, if they do.
    pub level: Option<u8>,
    /// Whether a change replaces one that other clients have not been sent yet.
    pub is_latest_only: bool,
    /// Whether a change that is lost on the way to another client is sent again.
    pub is_reliable: bool,
    /// Whether a change to a part can be sent as such. A client cannot step into a `TUPLE`.
    pub has_parts: bool,
    /// Its type's layout, if it is saved.
    pub saved_as: Option<Name>,
    /// Its type's layout, whether or not it is saved.
    pub layout: Name,
    /// The defaults of the elements and fields in that layout.
    pub part_defaults: Name,
    /// Whether saves can be [queried](crate::World::query) by it.
    pub is_indexed: bool,
    /// Whether no two saves may have the same value, unless that is empty.
    pub is_unique: bool,
    /// Whether saves are [found](crate::World::find) by it.
    pub is_identifier: bool,
    /// Whether replays have it.
    pub is_in_replays: bool,
}

/// Who gets a client method, and how.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MethodRule {
    /// How far away other clients get it.
    pub distance: f32,
    /// Whether a call replaces one that other clients have not been sent yet.
    pub is_latest_only: bool,
    /// Whether a call that is lost on the way to another client is sent again.
    pub is_reliable: bool,
    /// Whether replays have its calls to other clients.
    pub replays_others: bool,
    /// Whether replays have its calls to the entity's own client.
    pub replays_own: bool,
}

/// The properties of one entity, by their place in [`Kind::properties`].
pub trait State: Any + Send + Sync {
    /// Its index in [`Definitions::kinds`].
    fn kind(&self) -> usize;

    /// Appends a property's bytes.
    fn write(&self, index: usize, bytes: &mut Vec<u8>);

    /// Replaces a property with the value in `bytes`.
    fn read(&mut self, index: usize, bytes: &[u8]) -> Result<(), DecodeError>;
}

/// A method's arguments, described as the fields of a dict are. Both are empty if it has none.
#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    pub(crate) layout: Name,
    pub(crate) part_defaults: Name,
}

/// Makes the default state of each kind, as the game's own type, for scripts.
#[derive(Clone)]
#[cfg_attr(not(feature = "scripts"), expect(dead_code))]
pub struct Defaults(pub(crate) Arc<MakeState>);

type MakeState = dyn Fn(usize) -> Option<Box<dyn State>> + Send + Sync;

impl Defaults {
    /// `make` is given a place in [`Definitions::kinds`].
    pub fn new(make: impl Fn(usize) -> Option<Box<dyn State>> + Send + Sync + 'static) -> Self {
        Self(Arc::new(make))
    }
}

/// Functions cannot be compared, and equal tables give equal defaults.
impl PartialEq for Defaults {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Defaults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Defaults")
    }
}
