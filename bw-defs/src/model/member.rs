//! Properties and methods.

use std::fmt;
use std::sync::Arc;

use crate::{Dialect, Origin, Type, Value};

/// A property of an entity type.
#[derive(Clone, Debug)]
pub struct Property {
    /// Its name. Only the name and the component together are unique.
    pub name: String,
    /// The component instance that it belongs to.
    pub component: Option<String>,
    /// Its type.
    pub ty: Type,
    /// Where it lives and who is sent it.
    pub flags: Flags,
    /// Its position in [`Entity::properties`](crate::Entity::properties), which is also the order of
    /// the player's creation streams.
    pub index: usize,
    /// Its index on the wire (`clientServerFullIndex`). A property that hides an inherited client
    /// property keeps the slot, though it is never sent.
    pub client_index: Option<usize>,
    /// The message that carries a whole new value. A client property past the 97th has none, and
    /// is sent as a nested change.
    pub message_id: Option<u8>,
    /// How that message is framed.
    pub stream_size: StreamSize,
    /// Its `VariableLengthHeaderSize`, 1 to 4.
    pub header_width: u8,
    /// For a property that other clients see, the position in
    /// [`Entity::lod_levels`](crate::Entity::lod_levels) of the level that a stock server sends it
    /// with. The length of that list stands for the outermost level.
    pub detail_level: Option<usize>,
    /// The value that it has until one is sent.
    pub default: Value,
    /// Whether it is stored in the database.
    pub persistent: bool,
    /// Whether it is the key that the entity is looked up by.
    pub identifier: bool,
    /// Whether the database indexes it.
    pub indexed: bool,
    /// Whether that index is unique.
    pub unique: bool,
    /// The longest value that the database stores.
    pub database_length: usize,
    /// Whether a change replaces one that has not been sent yet.
    pub send_latest_only: bool,
    /// Whether changes are resent when lost.
    pub reliable: bool,
    /// Whether replays record it.
    pub exposed_for_replay: bool,
    /// Where it is declared; the last place, if there are several.
    pub origin: Origin,
    /// The comment before it.
    pub comment: Option<Arc<str>>,
}

impl Property {
    /// Its name, after its component's and a dot if it has one.
    pub fn full_name(&self) -> String {
        match &self.component {
            Some(component) => format!("{component}.{}", self.name),
            None => self.name.clone(),
        }
    }
}

/// The `Flags` of a property. Displays as it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Flags {
    /// `CELL_PRIVATE`.
    CellPrivate = 0x00,
    /// `CELL_PUBLIC`.
    CellPublic = 0x01,
    /// `OTHER_CLIENTS`. The player's own client gets the first value only.
    OtherClients = 0x03,
    /// `OWN_CLIENT`.
    OwnClient = 0x04,
    /// `CELL_PUBLIC_AND_OWN`.
    CellPublicAndOwn = 0x05,
    /// `ALL_CLIENTS`.
    AllClients = 0x07,
    /// `BASE`.
    Base = 0x08,
    /// `BASE_AND_CLIENT`. The client gets the first value only.
    BaseAndClient = 0x0C,
}

impl Flags {
    pub(crate) const ALL: [Self; 8] = [
        Self::CellPrivate,
        Self::CellPublic,
        Self::OtherClients,
        Self::OwnClient,
        Self::CellPublicAndOwn,
        Self::AllClients,
        Self::Base,
        Self::BaseAndClient,
    ];

    /// The word in the definition file.
    pub const fn name(self) -> &'static str {
        match self {
            Self::CellPrivate => "CELL_PRIVATE",
            Self::CellPublic => "CELL_PUBLIC",
            Self::OtherClients => "OTHER_CLIENTS",
            Self::OwnClient => "OWN_CLIENT",
            Self::CellPublicAndOwn => "CELL_PUBLIC_AND_OWN",
            Self::AllClients => "ALL_CLIENTS",
            Self::Base => "BASE",
            Self::BaseAndClient => "BASE_AND_CLIENT",
        }
    }

    /// The engine's number for these flags.
    pub const fn bits(self) -> u8 {
        self as u8
    }

    /// Whether other cells have a copy.
    pub const fn is_ghosted(self) -> bool {
        self.bits() & 1 != 0
    }

    /// Whether it is sent to the clients of other players.
    pub const fn is_other_client(self) -> bool {
        self.bits() & 2 != 0
    }

    /// Whether it is meant for the player's own client.
    pub const fn is_own_client(self) -> bool {
        self.bits() & 4 != 0
    }

    /// Whether it reaches any client.
    pub const fn is_client(self) -> bool {
        self.is_own_client() || self.is_other_client()
    }

    /// Whether it lives on the base.
    pub const fn is_base(self) -> bool {
        self.bits() & 8 != 0
    }

    /// Whether it lives on the cell.
    pub const fn is_cell(self) -> bool {
        !self.is_base()
    }
}

impl fmt::Display for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// How the message of a member is framed on its way to a client.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StreamSize {
    /// Always this many bytes, with no length field.
    Fixed(usize),
    /// Preceded by a length field this many bytes wide, 1 to 4.
    Variable(u8),
}

impl StreamSize {
    /// ProcessDefs' `streamSize`: the size, or minus the width of the length field.
    pub const fn signed(self) -> i32 {
        match self {
            Self::Fixed(size) => size as i32,
            Self::Variable(width) => -(width as i32),
        }
    }

    pub(crate) fn new(size: Option<usize>, header_width: u8) -> Self {
        size.map_or(Self::Variable(header_width), Self::Fixed)
    }
}

/// A method of an entity type or service.
#[derive(Clone, Debug)]
pub struct Method {
    /// Its name, unique in its list.
    pub name: String,
    /// The list that it is in.
    pub kind: MethodKind,
    /// The component instances that declare it.
    pub components: Vec<String>,
    /// Its arguments, in wire order.
    pub args: Vec<Arg>,
    /// Its `ReturnValues`, if it has that tag. They travel between servers only.
    pub return_values: Option<Vec<Arg>>,
    /// Which clients may call it. A client method has [`Exposure::AllClients`].
    pub exposure: Exposure,
    /// Its position in its list (`internalIndex`).
    pub index: usize,
    /// Its position among the exposed methods of its list, as the wire counts them.
    pub exposed_index: Option<usize>,
    /// The id of its message, if it is exposed.
    pub message_id: Option<u8>,
    /// The byte that precedes the arguments when several methods share the message id.
    pub sub_id: Option<u8>,
    /// The engine's stream size: always `Variable(1)` with a sub-id, and for an exposed cell method
    /// including a 4-byte caller id that the server adds. Calls to the server have a 2-byte length
    /// field whatever this says.
    pub stream_size: StreamSize,
    /// The size of the arguments alone, if that is fixed.
    pub args_size: Option<usize>,
    /// Its `VariableLengthHeaderSize`, 1 to 4.
    pub header_width: u8,
    /// The distance beyond which other clients are not sent a call.
    pub detail_distance: Option<f32>,
    /// Whether a call replaces one that has not been sent yet.
    pub send_latest_only: bool,
    /// Whether calls are resent when lost.
    pub reliable: bool,
    /// Which calls replays record.
    pub replay_exposure: ReplayExposure,
    /// Where it is declared; the first place, if there are several.
    pub origin: Origin,
    /// The comment before it.
    pub comment: Option<Arc<str>>,
}

impl Method {
    /// Whether it travels between client and server, as every client method does.
    pub fn is_exposed(&self) -> bool {
        self.exposure != Exposure::None
    }

    /// Whether a client's call of it stops a server of this dialect. A stock server fails an
    /// assertion if the method has `ReturnValues`.
    pub fn call_stops_server(&self, dialect: Dialect) -> bool {
        self.return_values.is_some() && dialect == Dialect::Stock
    }

    /// The engine's flag byte, which enters the digest.
    pub fn flag_bits(&self) -> u8 {
        self.kind as u8 | self.exposure as u8
    }
}

/// Where a method runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MethodKind {
    /// On the client.
    Client = 0,
    /// On the base, or in a service.
    Base = 2,
    /// On the cell.
    Cell = 1,
}

impl MethodKind {
    /// Client, base and cell, in that order.
    pub const ALL: [Self; 3] = [Self::Client, Self::Base, Self::Cell];

    /// `client`, `base` or `cell`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Client => "client",
            Self::Base => "base",
            Self::Cell => "cell",
        }
    }
}

/// The `Exposed` tag of a method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Exposure {
    /// No tag: only servers call it.
    None = 0x00,
    /// An empty tag: any client may call it on a cell, and the player's own on a base.
    Default = 0x0C,
    /// `OWN_CLIENT`: only on the player's own entity.
    OwnClient = 0x08,
    /// `ALL_CLIENTS`: on any entity in view.
    AllClients = 0x04,
}

/// The `ReplayExposureLevel` of a method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ReplayExposure {
    /// `NONE`.
    None,
    /// `OTHER_CLIENTS`, the default.
    OtherClients,
    /// `ALL_CLIENTS`.
    AllClients,
}

/// An argument or return value of a [`Method`].
#[derive(Clone, Debug)]
pub struct Arg {
    /// Its name; a bare `<Arg>` has none. Names can repeat: any number of `<Arg>` may stand inside
    /// `<Args>`, where each is called `Arg`, and `<ArgName>` is not checked.
    pub name: Option<String>,
    /// Its type.
    pub ty: Type,
    /// The default of that type.
    pub default: Value,
    /// The comment before it.
    pub comment: Option<Arc<str>>,
}
