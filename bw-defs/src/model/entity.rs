//! Entity types and what they are made of.

use std::sync::Arc;

use crate::{Method, MethodKind, Origin, Property, sort};

/// An entity type or a service, with all that it inherits and implements merged in.
#[derive(Clone, Debug)]
pub struct Entity {
    /// Its name.
    pub name: String,
    /// Its position in [`Definitions::entities`](crate::Definitions::entities).
    pub index: usize,
    /// The [`index`](Self::index) of the type that clients see it as: its own, or with `ClientName`
    /// another's (ProcessDefs' `clientIndex`). `None` if it never reaches a client.
    pub shown_as: Option<usize>,
    /// The id on the wire: [`shown_as`](Self::shown_as) plus the dialect's first id.
    pub type_id: Option<u16>,
    /// Whether it has a base part, by its `Distribution` or else by its having a base script.
    pub can_be_on_base: bool,
    /// Whether it has a cell part, by its `Distribution` or else by its having a cell script.
    pub can_be_on_cell: bool,
    /// Whether it comes from `services.xml`.
    pub is_service: bool,
    /// Whether it can be stored. Never true without a base or cell part.
    pub persistent: bool,
    /// Whether a server gives it a place. That is [`can_be_on_cell`](Self::can_be_on_cell), if a
    /// `Distribution` or a server script says where it lives. Otherwise it is whether it has a cell
    /// property, a cell method or `Volatile`.
    pub has_cell: bool,
    /// Whether a server saves it. That is [`persistent`](Self::persistent), if a `Distribution` or
    /// a server script says where it lives. Otherwise it is what its `Persistent` tag says.
    pub is_saved: bool,
    /// `ExplicitDatabaseID`.
    pub explicit_database_id: bool,
    /// Which parts of its pose are sent continuously.
    pub volatile: Volatile,
    /// The labelled detail levels, nearest first. An outermost level follows them.
    pub lod_levels: Vec<LodLevel>,
    /// How far outside an area of interest it is still seen.
    pub appeal_radius: f32,
    /// `ShouldSendDetailedVolatilePosition`.
    pub detailed_position: bool,
    /// `IsManualAoI`: only scripts put it into an area of interest.
    pub manual_aoi: bool,
    /// Compression of its data between servers, unless left to the server's settings.
    pub internal_compression: Option<Compression>,
    /// Compression of its data to clients, unless left to the server's settings.
    pub external_compression: Option<Compression>,
    /// Every property, each at its [`Property::index`].
    pub properties: Vec<Property>,
    /// The [`Property::index`] at each wire index. Its length sets the width of a nested change's
    /// first step. A slot can hold a property that is no longer sent: check the flags.
    pub client_slots: Vec<usize>,
    /// Methods that the server calls on the client, each at its [`Method::index`].
    pub client_methods: Vec<Method>,
    /// Methods of the base, exposed or not, each at its [`Method::index`].
    pub base_methods: Vec<Method>,
    /// Methods of the cell, exposed or not, each at its [`Method::index`].
    pub cell_methods: Vec<Method>,
    /// The members that static components add, in the `tanks` dialect. On the wire they follow the
    /// entity's own, in the order of their declaration.
    pub attached: Members,
    /// Every parent and interface, direct or not, once. Each follows those that it includes.
    pub parts: Vec<Part>,
    /// The root of its `.def` file.
    pub origin: Origin,
    /// The comment that opens that root.
    pub comment: Option<Arc<str>>,
}

impl Entity {
    /// Whether it reaches clients, as itself or as another type.
    pub fn can_be_on_client(&self) -> bool {
        self.shown_as.is_some()
    }

    /// Whether clients know it as itself.
    pub fn is_client_type(&self) -> bool {
        self.shown_as == Some(self.index)
    }

    /// The properties that reach a client, by [`Property::index`].
    pub fn client_properties(&self) -> impl Iterator<Item = &Property> {
        self.properties.iter().filter(|property| property.flags.is_client())
    }

    /// One of the three method lists.
    pub fn methods(&self, kind: MethodKind) -> &[Method] {
        match kind {
            MethodKind::Client => &self.client_methods,
            MethodKind::Base => &self.base_methods,
            MethodKind::Cell => &self.cell_methods,
        }
    }

    /// The exposed methods of one list, each at its [`Method::exposed_index`].
    pub fn exposed_methods(&self, kind: MethodKind) -> Vec<&Method> {
        let mut exposed: Vec<_> =
            self.methods(kind).iter().filter(|method| method.is_exposed()).collect();
        sort::by_rank(&mut exposed, |method| method.exposed_index.unwrap_or_default());
        exposed
    }

    /// How many of the client slots come before those of [attached](Self::attached) properties.
    pub(crate) fn own_client_slots(&self) -> usize {
        let first_attached = self.attached.properties.first().copied().unwrap_or(usize::MAX);
        self.client_slots.partition_point(|&index| index < first_attached)
    }

    pub(crate) fn has_cell_members(&self) -> bool {
        self.properties.iter().any(|property| property.flags.is_cell())
            || !self.cell_methods.is_empty()
            || self.volatile != Volatile::default()
    }

    pub(crate) fn methods_mut(&mut self, kind: MethodKind) -> &mut Vec<Method> {
        match kind {
            MethodKind::Client => &mut self.client_methods,
            MethodKind::Base => &mut self.base_methods,
            MethodKind::Cell => &mut self.cell_methods,
        }
    }
}

/// A parent or interface, as it is in one entity type.
#[derive(Clone, Debug)]
pub struct Part {
    /// Its name, which for a file in a subfolder holds a `/`. A parent and an interface can share
    /// one, and so can the interfaces of an entity and of a service; [`Origin::file`] is unique.
    pub name: String,
    /// How it is included.
    pub kind: PartKind,
    /// What it declares, with what it inherits and implements in turn.
    pub members: Members,
    /// Those of [`members`](Self::members) for which this entity uses a declaration from outside the
    /// part, so that type or flags may differ from those in other entities.
    pub overridden: Members,
    /// The root of its file.
    pub origin: Origin,
    /// The comment that opens that root.
    pub comment: Option<Arc<str>>,
}

/// How a [`Part`] is included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PartKind {
    /// By `Parent`.
    Parent,
    /// By `Implements`.
    Interface,
}

/// Positions in the member lists of an [`Entity`], in the order that a part first declares them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Members {
    /// In [`Entity::properties`].
    pub properties: Vec<usize>,
    /// In [`Entity::client_methods`].
    pub client_methods: Vec<usize>,
    /// In [`Entity::base_methods`].
    pub base_methods: Vec<usize>,
    /// In [`Entity::cell_methods`].
    pub cell_methods: Vec<usize>,
}

impl Members {
    /// The positions in one of the three method lists.
    pub fn methods(&self, kind: MethodKind) -> &[usize] {
        match kind {
            MethodKind::Client => &self.client_methods,
            MethodKind::Base => &self.base_methods,
            MethodKind::Cell => &self.cell_methods,
        }
    }
}

/// How far each part of a pose is sent continuously.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Volatile {
    /// The position.
    pub position: Reach,
    /// The yaw.
    pub yaw: Reach,
    /// The pitch, which never reaches further than the yaw.
    pub pitch: Reach,
    /// The roll, which never reaches further than the pitch.
    pub roll: Reach,
}

impl Volatile {
    /// Position, yaw, pitch and roll in metres: -1 for never, and [`f32::MAX`] for always.
    pub fn distances(&self) -> [f32; 4] {
        [self.position, self.yaw, self.pitch, self.roll].map(|reach| match reach {
            Reach::Never => -1.0,
            Reach::Within(metres) => metres,
            Reach::Always => f32::MAX,
        })
    }
}

/// The observers that get a volatile value. A longer reach compares as greater.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub enum Reach {
    /// None of them.
    #[default]
    Never,
    /// Those within this many metres.
    Within(f32),
    /// All of them.
    Always,
}

/// A band of distance with its own set of properties.
#[derive(Clone, Debug, PartialEq)]
pub struct LodLevel {
    /// The name that `DetailLevel` refers to.
    pub label: String,
    /// An observer enters the level within this many metres.
    pub distance: f32,
    /// It leaves again this many metres further out.
    pub hysteresis: f32,
}

/// A `NetworkCompression` setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    /// `NONE`.
    None,
    /// `ZIP` at a level from 1 to 9.
    Zip(u8),
}
