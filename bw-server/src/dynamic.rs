//! A server for definitions that are loaded at run time.
//!
//! ```
//! use bw_runtime::dynamic::{Dynamic, Loader};
//! use bw_server::dynamic::{DynamicState, definitions};
//!
//! let schema = Dynamic::new(Loader::new().root("../bw-runtime/doc-res").load()?);
//! assert_eq!(&*definitions(&schema).kinds[1].name, "Monster");
//! let monster = DynamicState::new(&schema, "Monster").unwrap();
//! assert_eq!(monster.get("health"), Some(100.into()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::sync::Arc;

use bw_runtime::Value;
use bw_runtime::dynamic::defs::{self, Entity, MethodKind};
use bw_runtime::dynamic::{Codec, Dynamic};
use bw_runtime::schema::Schema;
use bw_runtime::stream::DecodeError;

use crate::{Definitions, GameError, Kind, MethodRule, PropertyRule, State};

/// The tables that the macro would emit for these definitions.
pub fn definitions(schema: &Dynamic) -> Definitions {
    let loaded = schema.definitions();
    Definitions { client: schema.info().clone(), kinds: kinds(loaded).map(kind).collect() }
}

/// Client types come first, as they do among generated types.
fn kinds(loaded: &defs::Definitions) -> impl Iterator<Item = &Entity> {
    loaded
        .client_types()
        .chain(loaded.entities.iter().filter(|it| !it.is_client_type() && !it.is_service))
}

fn kind(entity: &Entity) -> Kind {
    let property = |it: &defs::Property| PropertyRule {
        name: it.full_name().into(),
        client_index: it.client_index.filter(|_| it.flags.is_client()).map(|index| index as u8),
        is_base: it.flags.is_base(),
        is_for_own_client: it.flags.is_own_client() && it.flags.is_cell(),
        level: it.detail_level.filter(|_| it.flags.is_other_client()).map(|level| level as u8),
        is_latest_only: it.send_latest_only,
        is_reliable: it.reliable,
        has_parts: !it.ty.has_tuple(),
        saved_as: (entity.is_saved && it.persistent).then(|| it.ty.layout().into()),
    };
    let method = |it: &defs::Method| MethodRule {
        distance: it.detail_distance.unwrap_or(f32::MAX),
        is_latest_only: it.send_latest_only,
        is_reliable: it.reliable,
    };
    Kind {
        name: entity.name.clone().into(),
        type_id: entity.type_id,
        has_cell: entity.has_cell,
        volatile: entity.volatile.distances(),
        is_detailed: entity.detailed_position,
        levels: entity.lod_levels.iter().map(|level| (level.distance, level.hysteresis)).collect(),
        appeal_radius: entity.appeal_radius,
        properties: entity.properties.iter().map(property).collect(),
        methods: entity.exposed_methods(MethodKind::Client).into_iter().map(method).collect(),
    }
}

/// The properties of an entity of any type. Clones share what does not change.
#[derive(Clone, Debug)]
pub struct DynamicState {
    kind: usize,
    codecs: Arc<[(String, Codec)]>,
    /// Each property's bytes.
    values: Vec<Arc<[u8]>>,
}

impl DynamicState {
    /// The defaults of the type with this name.
    pub fn new(schema: &Dynamic, name: &str) -> Option<Self> {
        let loaded = schema.definitions();
        let (kind, entity) = kinds(loaded).enumerate().find(|(_, entity)| entity.name == name)?;
        let codecs =
            entity.properties.iter().map(|it| (it.full_name(), Codec::new(&it.ty, loaded.dialect)));
        let codecs: Arc<[_]> = codecs.collect();
        let values = entity.properties.iter().zip(&*codecs).map(|(property, (_, codec))| {
            codec.encode(&codec.default_value(&property.default)).ok().map(Arc::from)
        });
        Some(Self { kind, values: values.collect::<Option<_>>()?, codecs })
    }

    /// The property with this name.
    pub fn get(&self, name: &str) -> Option<Value> {
        let index = self.codecs.iter().position(|(other, _)| other == name)?;
        self.codecs[index].1.decode(&self.values[index]).ok()
    }

    /// Replaces the property with this name, before an entity is made of these.
    pub fn set(&mut self, name: &str, value: &Value) -> Result<(), GameError> {
        let index = self.codecs.iter().position(|(other, _)| other == name);
        let index = index.ok_or("there is no such property")?;
        self.values[index] = self.codecs[index].1.encode(value)?.into();
        Ok(())
    }
}

impl State for DynamicState {
    fn kind(&self) -> usize {
        self.kind
    }

    fn write(&self, index: usize, bytes: &mut Vec<u8>) {
        bytes.extend_from_slice(&self.values[index]);
    }

    fn read(&mut self, index: usize, bytes: &[u8]) -> Result<(), DecodeError> {
        self.codecs[index].1.decode(bytes)?;
        self.values[index] = bytes.into();
        Ok(())
    }
}
