//! Definitions loaded at run time, for tools that serve any game or many versions of one.
//!
//! [`Dynamic`] is a [`Schema`] like a generated one, over [`Value`]s. It also reads and writes
//! single messages, with no world and no socket:
//!
//! ```
//! use bw_runtime::dynamic::{Dynamic, Loader, MethodKind};
//!
//! let schema = Dynamic::new(Loader::new().root("doc-res").load()?);
//! let avatar = schema.entity("Avatar").unwrap();
//!
//! let on_chat = avatar.method(MethodKind::Client, "onChat").unwrap();
//! assert_eq!(on_chat.decode(b"\x02hi")?, ["hi".into()]);
//! assert_eq!(on_chat.encode(&["hi".into()])?, b"\x02hi");
//!
//! let error = on_chat.decode(b"\x05hi").unwrap_err();
//! assert_eq!(error.to_string(), "Avatar.onChat.text at byte 1: needs 5 bytes, has 2");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod codec;
mod decoding;
mod encoding;
mod error;
mod members;
mod scalar;
mod tables;

use std::sync::Arc;

pub use bw_defs::{self as defs, Definitions, Dialect, Loader, MethodKind};
pub use codec::Codec;
pub use error::EncodeError;
pub use members::{EntityCodec, MethodCodec, PropertyCodec};

use self::codec::Compiler;
use crate::protocol::Side;
use crate::schema::{self, Schema, SchemaInfo};
use crate::stream::{DecodeError, Edit, Name, Nested, Part, Reader, Rest};
use crate::{AnyEntity, Change, SendError, Value};

/// A schema made of [`Definitions`]. Clones are cheap. See the [module](self).
#[derive(Clone, Debug)]
pub struct Dynamic(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    definitions: Definitions,
    info: SchemaInfo,
    /// By type id.
    entities: Vec<Option<EntityCodec>>,
}

impl Dynamic {
    /// Prepares a codec for every member of every client type.
    pub fn new(definitions: Definitions) -> Self {
        let mut compiler = Compiler::new(definitions.dialect);
        let mut entities = Vec::new();
        for entity in definitions.client_types() {
            entities.resize(entity.type_id.unwrap_or_default().into(), None);
            entities.push(Some(EntityCodec::new(entity, &mut compiler)));
        }
        let info = tables::schema_info(&definitions);
        Self(Arc::new(Inner { definitions, info, entities }))
    }

    /// The definitions that it was made of.
    pub fn definitions(&self) -> &Definitions {
        &self.0.definitions
    }

    /// The client type with this name.
    pub fn entity(&self, name: &str) -> Option<&EntityCodec> {
        self.entity_at(self.0.info.find(name)?.id)
    }

    /// The client type with this id.
    pub fn entity_at(&self, type_id: u16) -> Option<&EntityCodec> {
        self.0.entities.get(usize::from(type_id))?.as_ref()
    }
}

impl AnyEntity<'_, Dynamic> {
    /// Calls an exposed method by its name in the definitions.
    ///
    /// In the stock dialect, a method with `ReturnValues` is refused, since a client's call of one
    /// stops a stock server.
    pub fn call(self, side: Side, method: &str, args: &[Value]) -> Result<(), CallError> {
        let info = self.type_info();
        let schema = self.world().schema();
        let codec = schema.entity_at(info.id).and_then(|it| it.method(side.into(), method));
        let codec =
            codec.ok_or_else(|| CallError::NoSuchMethod(info.name.clone(), side, method.into()))?;
        if codec.call_stops_server {
            return Err(CallError::HasReturnValues(info.name.clone(), codec.name().clone()));
        }
        let bytes = codec.encode(args).map_err(CallError::Arguments)?;
        self.mailbox(side).call(codec.index(), Rest(&bytes)).map_err(CallError::Send)
    }
}

impl From<Side> for MethodKind {
    fn from(side: Side) -> Self {
        match side {
            Side::Base => Self::Base,
            Side::Cell => Self::Cell,
        }
    }
}

/// Why a call by name was not made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CallError {
    /// This entity type exposes nothing of this name on this side.
    #[error("{0} exposes no {1} method {2:?}")]
    NoSuchMethod(Name, Side, String),
    /// This entity type's method has `ReturnValues`, and a client's call of it stops a stock server.
    #[error("{0}.{1} has <ReturnValues>, and a client's call stops a stock server")]
    HasReturnValues(Name, Name),
    /// The arguments do not fit.
    #[error("{0}")]
    Arguments(EncodeError),
    /// The call cannot be sent.
    #[error("{0}")]
    Send(SendError),
}

/// The properties of an entity, by client index.
#[derive(Clone, Debug, PartialEq)]
pub struct Properties {
    type_id: u16,
    values: Vec<Value>,
}

/// A client method, with its arguments.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// Its exposed index.
    pub index: usize,
    /// Its name.
    pub name: Name,
    /// Its arguments.
    pub args: Vec<Value>,
}

impl schema::Call for Call {
    fn describe(&self) -> (usize, Vec<Value>) {
        (self.index, self.args.clone())
    }
}

/// A property that has changed.
#[derive(Debug)]
pub struct Changed {
    /// Its client index.
    pub index: usize,
    /// Its name.
    pub name: Name,
    /// What was replaced.
    pub change: Change<Value>,
}

impl schema::PropertyChange for Changed {
    fn describe(&self) -> (usize, Option<&Nested>) {
        (self.index, self.change.nested())
    }
}

impl Schema for Dynamic {
    type Properties = Properties;
    type Call<'a> = Call;
    type Change = Changed;

    fn info(&self) -> &SchemaInfo {
        &self.0.info
    }

    fn create(&self, type_id: u16) -> Option<Properties> {
        Some(Properties { type_id, values: self.entity_at(type_id)?.defaults() })
    }

    fn property<'p>(&self, properties: &'p Properties, index: usize) -> Option<&'p dyn Part> {
        self.entity_at(properties.type_id)?.property_at(index)?;
        Some(&properties.values[index])
    }

    fn edit(
        &self,
        properties: &mut Properties,
        index: usize,
        edit: &mut Edit<'_>,
    ) -> Result<Changed, DecodeError> {
        let property = self.entity_at(properties.type_id).and_then(|it| it.property_at(index));
        let property =
            property.ok_or_else(|| edit.reader().no_such_index(index, properties.values.len()))?;
        let change = property.codec().edit(&mut properties.values[index], edit)?;
        Ok(Changed { index, name: property.name().clone(), change })
    }

    fn decode_call(
        &self,
        type_id: u16,
        index: usize,
        reader: &mut Reader<'_>,
    ) -> Result<Call, DecodeError> {
        let methods = self.entity_at(type_id).map_or(&[][..], |it| it.methods(MethodKind::Client));
        let method =
            methods.get(index).ok_or_else(|| reader.no_such_index(index, methods.len()))?;
        Ok(Call { index, name: method.name().clone(), args: method.read(reader)? })
    }
}
