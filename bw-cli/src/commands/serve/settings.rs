//! The settings file of `bw serve`: a server's own, and starting values for properties.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use bw_runtime::Value;
use bw_runtime::dynamic::Dynamic;
use bw_server::Config;
use bw_server::dynamic::DynamicState;
use serde::Deserialize;
use toml::de::{DeTable, Deserializer, ValueDeserializer};

use crate::{input, terminal};

/// By entity type, then by property.
type StartingValues = BTreeMap<String, BTreeMap<String, Value>>;

#[derive(Default)]
pub(super) struct Settings {
    pub(super) config: Config,
    properties: StartingValues,
}

impl Settings {
    pub(super) fn read(path: &Path) -> Result<Self> {
        let text = input::read_text(path)?;
        Self::parse(&text).map_err(|mut error| {
            error.set_input(Some(&text));
            anyhow!("{}: {}", path.display(), error.to_string().trim_end())
        })
    }

    fn parse(text: &str) -> Result<Self, toml::de::Error> {
        let mut table = DeTable::parse(text)?;
        let properties = match table.get_mut().remove("properties") {
            Some(values) => StartingValues::deserialize(ValueDeserializer::from(values))?,
            None => StartingValues::new(),
        };
        Ok(Self { config: Config::deserialize(Deserializer::from(table))?, properties })
    }

    /// The properties of a new player. It names those that clients would get as no bytes.
    pub(super) fn default_player(
        &self,
        schema: &Dynamic,
        player_type: &str,
    ) -> Result<DynamicState> {
        // A mistake in another type's values should not lie hidden until that type is played.
        for type_name in self.properties.keys() {
            self.default_state(schema, type_name)?;
        }
        let player = self.default_state(schema, player_type)?;
        let types = schema.definitions().client_types().filter(|it| it.name == player_type);
        for property in types.flat_map(|it| &it.properties).filter(|it| it.flags.is_client()) {
            let name = property.full_name();
            let is_given =
                self.properties.get(player_type).is_some_and(|it| it.contains_key(&name));
            if !is_given && lacks_bytes(&property.ty, &property.default) {
                terminal::warning(format_args!(
                    "{player_type}.{name} has a value that only its Python converter can make, so it \
                     is sent as no bytes, which a client may refuse\n  give it one in the --config \
                     file: [properties.{player_type}] {name:?} = {{ hex = \"..\" }}"
                ));
            }
        }
        Ok(player)
    }

    fn default_state(&self, schema: &Dynamic, type_name: &str) -> Result<DynamicState> {
        let state = schema.entity(type_name).and_then(|_| DynamicState::new(schema, type_name));
        let mut state = state.with_context(|| {
            let known = Vec::from_iter(schema.definitions().client_types().map(|it| &*it.name));
            format!("there is no client type {type_name:?}; there are: {}", known.join(", "))
        })?;
        for (name, value) in self.properties.get(type_name).into_iter().flatten() {
            let set = state.set(name, value).map_err(|error| anyhow!(error));
            set.with_context(|| format!("the starting value of {type_name}.{name}"))?;
        }
        Ok(state)
    }
}

/// Whether a default has a part whose bytes only a converter knows.
fn lacks_bytes(ty: &bw_defs::Type, default: &bw_defs::Value) -> bool {
    use bw_defs::{Type, Value};
    match (ty, default) {
        (Type::Dict(_), Value::None) => false,
        (Type::User(_), _) => true,
        (Type::Dict(dict), _) if dict.self_streamed => true,
        (Type::Dict(dict), Value::Dict(values)) => {
            dict.fields.iter().zip(&**values).any(|(field, value)| lacks_bytes(&field.ty, value))
        }
        (Type::Sequence(sequence), Value::List(list)) => {
            list.iter().any(|element| lacks_bytes(&sequence.element, element))
        }
        _ => false,
    }
}
