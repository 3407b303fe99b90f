//! What the runtime needs to know about a game's entities.
//!
//! [`bw_entities!`](crate::bw_entities) implements these traits. Programs that serve any game
//! read the tables here; others need none of it.
//!
//! ```
//! use bw_runtime::schema::Schema;
//!
//! bw_runtime::bw_entities!("doc-res");
//!
//! let avatar = Entities.info().find("Avatar").unwrap();
//! assert!(avatar.client_methods.iter().any(|method| &*method.name == "onChat"));
//! ```

use std::borrow::Cow;
use std::fmt::Debug;

use crate::mercury::Length;
use crate::protocol::Side;
use crate::stream::{DecodeError, Edit, Name, Nested, Part, Reader, Value};
use crate::{Constants, Digest, Fingerprint};

/// A game's entity types. The macro's `Entities` is one, and so is `dynamic::Dynamic`.
pub trait Schema: Sized + Send + Sync + 'static {
    /// The properties of an entity of any type.
    type Properties: Debug + Send + Sync;
    /// A client method of any type, with its arguments.
    type Call<'a>: Call;
    /// A change to a property of any type, with what it replaced.
    type Change: PropertyChange;

    /// The tables.
    fn info(&self) -> &SchemaInfo;

    /// Whether the player's own properties may be followed by the number of its components.
    #[doc(hidden)]
    fn counts_components(&self) -> bool;

    /// The default properties of a type.
    #[doc(hidden)]
    fn create(&self, type_id: u16) -> Option<Self::Properties>;

    /// The property with this client index.
    #[doc(hidden)]
    fn property<'p>(&self, properties: &'p Self::Properties, index: usize) -> Option<&'p dyn Part>;

    /// Applies a change to the property with this client index.
    #[doc(hidden)]
    fn edit(
        &self,
        properties: &mut Self::Properties,
        index: usize,
        edit: &mut Edit<'_>,
    ) -> Result<Self::Change, DecodeError>;

    /// Reads the arguments of the client method with this exposed index.
    #[doc(hidden)]
    fn decode_call<'a>(
        &self,
        type_id: u16,
        index: usize,
        reader: &mut Reader<'a>,
    ) -> Result<Self::Call<'a>, DecodeError>;
}

/// A method call, seen without its types.
pub trait Call: Debug {
    /// The method's exposed index, and its arguments.
    fn describe(&self) -> (usize, Vec<Value>);
}

/// A change to a property, seen without its type.
pub trait PropertyChange: Debug {
    /// The property's client index, and the details if only a part of it changed.
    fn describe(&self) -> (usize, Option<&Nested>);
}

/// One entity type of a generated schema. It is the struct of that type's properties.
pub trait EntityType: Sized + 'static {
    /// The schema that it belongs to.
    type Schema: Schema;

    /// Its id on the wire.
    const TYPE_ID: u16;

    /// Any entity's properties, if they are of this type.
    #[doc(hidden)]
    fn of(properties: &<Self::Schema as Schema>::Properties) -> Option<&Self>;

    /// These properties as any entity's.
    #[doc(hidden)]
    fn erase(self) -> <Self::Schema as Schema>::Properties;
}

/// The tables of a whole set of definitions.
#[derive(Clone, Debug, PartialEq)]
pub struct SchemaInfo {
    /// What the server compares at login.
    pub digest: Digest,
    /// A hash of everything that decides the bytes.
    pub fingerprint: Fingerprint,
    /// The counts that decide message ids.
    pub constants: Constants,
    /// The client types by id. Ids can have gaps.
    pub types: Cow<'static, [Option<TypeInfo>]>,
}

impl SchemaInfo {
    /// The type with this id.
    #[inline]
    pub fn get(&self, type_id: u16) -> Option<&TypeInfo> {
        self.types.get(usize::from(type_id))?.as_ref()
    }

    /// The type with this name.
    pub fn find(&self, name: &str) -> Option<&TypeInfo> {
        self.types.iter().flatten().find(|info| &*info.name == name)
    }
}

/// The tables of one client type.
#[derive(Clone, Debug, PartialEq)]
pub struct TypeInfo {
    /// Its name in the definitions.
    pub name: Name,
    /// Its id on the wire.
    pub id: u16,
    /// Its client properties, by client index.
    pub properties: Cow<'static, [MemberInfo]>,
    /// How many of those are its own. The rest are those of static components, which only Tanks has.
    pub own_properties: usize,
    /// The client indices of the properties that come with the base player, in stream order.
    pub base_properties: Cow<'static, [u8]>,
    /// The client indices of the properties that come with the cell player, in stream order.
    pub cell_properties: Cow<'static, [u8]>,
    /// Its client methods, by exposed index.
    pub client_methods: Cow<'static, [MemberInfo]>,
    /// Its exposed base methods, by exposed index.
    pub base_methods: Cow<'static, [ExposedInfo]>,
    /// Its exposed cell methods, by exposed index.
    pub cell_methods: Cow<'static, [ExposedInfo]>,
}

impl TypeInfo {
    /// The exposed methods of one side, by exposed index.
    #[inline]
    pub fn exposed(&self, side: Side) -> &[ExposedInfo] {
        match side {
            Side::Base => &self.base_methods,
            Side::Cell => &self.cell_methods,
        }
    }
}

/// A client method or a client property.
#[derive(Clone, Debug, PartialEq)]
pub struct MemberInfo {
    /// Its name in the definitions. A component's property is `component.name`.
    pub name: Name,
    /// The length of its message.
    pub length: Length,
}

impl MemberInfo {
    #[doc(hidden)]
    pub const fn fixed(name: &'static str, size: u32) -> Self {
        Self { name: Name::Static(name), length: Length::Fixed(size) }
    }

    #[doc(hidden)]
    pub const fn variable(name: &'static str, width: u8) -> Self {
        Self { name: Name::Static(name), length: Length::Variable(width) }
    }
}

/// A method that clients may call.
#[derive(Clone, Debug, PartialEq)]
pub struct ExposedInfo {
    /// Its name in the definitions.
    pub name: Name,
    /// Whether only the entity's own client may call it.
    pub is_own_client_only: bool,
}

impl ExposedInfo {
    #[doc(hidden)]
    pub const fn new(name: &'static str, is_own_client_only: bool) -> Self {
        Self { name: Name::Static(name), is_own_client_only }
    }
}
