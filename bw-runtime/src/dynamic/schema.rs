//! The [`Schema`] of definitions that are loaded at run time.

use std::sync::Arc;

use bw_defs::{Definitions, MethodKind};

use super::codec::Compiler;
use super::members::EntityCodec;
use super::tables;
use crate::schema::{self, Schema, SchemaInfo};
use crate::stream::{DecodeError, Edit, Name, Nested, Part, Reader};
use crate::{Change, Value};

/// A schema made of [`Definitions`]. Clones are cheap. See the [module](crate::dynamic).
///
/// `D` is what it keeps of its source. An [`Embedded`](super::Embedded) one keeps nothing.
#[derive(Clone, Debug)]
pub struct Dynamic<D = Definitions>(pub(super) Arc<Inner<D>>);

#[derive(Debug)]
pub(super) struct Inner<D> {
    pub(super) definitions: D,
    pub(super) info: SchemaInfo,
    pub(super) counts_components: bool,
    /// By type id.
    pub(super) entities: Vec<Option<EntityCodec>>,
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
        let counts_components = definitions.dialect.counts_components();
        Self(Arc::new(Inner { definitions, info, counts_components, entities }))
    }

    /// The definitions that it was made of.
    pub fn definitions(&self) -> &Definitions {
        &self.0.definitions
    }
}

impl<D> Dynamic<D> {
    /// The client type with this name.
    pub fn entity(&self, name: &str) -> Option<&EntityCodec> {
        self.entity_at(self.0.info.find(name)?.id)
    }

    /// The client type with this id.
    pub fn entity_at(&self, type_id: u16) -> Option<&EntityCodec> {
        self.0.entities.get(usize::from(type_id))?.as_ref()
    }
}

/// The properties of an entity, by client index.
#[derive(Clone, Debug, PartialEq)]
pub struct Properties {
    type_id: u16,
    values: Vec<Value>,
}

impl Properties {
    /// The value with this client index.
    pub fn get(&self, index: usize) -> Option<&Value> {
        self.values.get(index)
    }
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

impl<D: Send + Sync + 'static> Schema for Dynamic<D> {
    type Properties = Properties;
    type Call<'a> = Call;
    type Change = Changed;

    fn info(&self) -> &SchemaInfo {
        &self.0.info
    }

    fn counts_components(&self) -> bool {
        self.0.counts_components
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
