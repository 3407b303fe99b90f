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

use std::sync::{Arc, OnceLock};

use bw_runtime::Value;
use bw_runtime::dynamic::defs::tables::{
    ServerMethod, ServerProperty, ServerSignature, ServerTable, server_tables,
};
use bw_runtime::dynamic::{Codec, Dynamic};
use bw_runtime::schema::Schema;
use bw_runtime::stream::DecodeError;

use crate::definitions::{Defaults, Signature};
use crate::{Definitions, Editor, EntityKind, GameError, Kind, MethodRule, PropertyRule, State};

/// The tables that the macro would emit for these definitions.
pub fn definitions(schema: &Dynamic) -> Definitions {
    let kinds = server_tables(schema.definitions()).into_iter().map(kind).collect();
    let has_long_counts = schema.definitions().dialect.wide_array_counts();
    let client = schema.info().clone();
    let schema = schema.clone();
    let states = Vec::from_iter(schema.definitions().server_types().map(|_| OnceLock::new()));
    let defaults = Defaults::new(move |kind| {
        let make =
            || DynamicState::new(&schema, &schema.definitions().server_types().nth(kind)?.name);
        Some(Box::new(states.get(kind)?.get_or_init(make).clone()?))
    });
    Definitions { client, kinds, has_long_counts, defaults }
}

fn kind(table: ServerTable<'_>) -> Kind {
    Kind {
        name: table.name.to_owned().into(),
        type_id: table.type_id,
        has_cell: table.has_cell,
        volatile: table.volatile,
        is_detailed: table.is_detailed,
        levels: table.levels,
        appeal_radius: table.appeal_radius,
        is_manual_aoi: table.is_manual_aoi,
        compression: table.compression,
        signatures: table.signatures.map(|list| {
            let signature = |it: ServerSignature| Signature {
                layout: it.layout.into(),
                part_defaults: it.part_defaults.into(),
            };
            list.into_iter().map(signature).collect()
        }),
        properties: table.properties.into_iter().map(property_rule).collect(),
        methods: table.methods.into_iter().map(method_rule).collect(),
    }
}

fn property_rule(property: ServerProperty) -> PropertyRule {
    PropertyRule {
        name: property.name.into(),
        client_index: property.client_index,
        is_base: property.is_base,
        is_for_own_client: property.is_for_own_client,
        level: property.level,
        is_latest_only: property.is_latest_only,
        is_reliable: property.is_reliable,
        has_parts: property.has_parts,
        saved_as: property.saved_as.map(Into::into),
        layout: property.layout.into(),
        part_defaults: property.part_defaults.into(),
        is_indexed: property.is_indexed,
        is_unique: property.is_unique,
        is_identifier: property.is_identifier,
        is_in_replays: property.is_in_replays,
    }
}

fn method_rule(method: ServerMethod) -> MethodRule {
    MethodRule {
        distance: method.distance,
        is_latest_only: method.is_latest_only,
        is_reliable: method.is_reliable,
        replays_others: method.replays_others,
        replays_own: method.replays_own,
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
        let (kind, entity) = loaded.server_types().enumerate().find(|(_, it)| it.name == name)?;
        let mut codecs = Vec::new();
        let mut values = Vec::with_capacity(entity.properties.len());
        for property in &entity.properties {
            let codec = Codec::new(&property.ty, loaded.dialect);
            values.push(codec.encode(&codec.default_value(&property.default)).ok()?.into());
            codecs.push((property.full_name(), codec));
        }
        Some(Self { kind, codecs: codecs.into(), values })
    }

    fn index_of(&self, name: &str) -> Option<usize> {
        self.codecs.iter().position(|(other, _)| other == name)
    }

    /// The property with this name.
    pub fn get(&self, name: &str) -> Option<Value> {
        let index = self.index_of(name)?;
        self.codecs[index].1.decode(&self.values[index]).ok()
    }

    /// Replaces the property with this name, before an entity is made of these.
    pub fn set(&mut self, name: &str, value: &Value) -> Result<(), GameError> {
        let index = self.index_of(name).ok_or("there is no such property")?;
        self.values[index] = self.codecs[index].1.encode(value)?.into();
        Ok(())
    }
}

impl EntityKind for DynamicState {
    type Mut<'w> = Editor<'w, Self>;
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
