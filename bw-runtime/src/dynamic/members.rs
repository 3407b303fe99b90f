//! The codecs of one entity type's members. Their errors name the entity and the member.

use bw_defs::{Entity, MethodKind};

use super::codec::{Codec, Compiler};
use super::error::EncodeError;
use super::names::intern;
use crate::stream::{DecodeError, Edit, Name, Reader, Step};
use crate::{Change, Value};

/// The codecs of one client type.
#[derive(Clone, Debug)]
pub struct EntityCodec {
    pub(super) name: Name,
    /// By client index. A slot can belong to a property that is no longer sent.
    pub(super) properties: Vec<Option<PropertyCodec>>,
    pub(super) client_methods: Vec<MethodCodec>,
    pub(super) base_methods: Vec<MethodCodec>,
    pub(super) cell_methods: Vec<MethodCodec>,
}

impl EntityCodec {
    pub(super) fn new(entity: &Entity, compiler: &mut Compiler) -> Self {
        let name = Name::from(entity.name.clone());
        let mut properties = Vec::new();
        for (client_index, &index) in entity.client_slots.iter().enumerate() {
            let property = &entity.properties[index];
            if !property.flags.is_client() {
                properties.push(None);
                continue;
            }
            properties.push(Some(PropertyCodec {
                entity: name.clone(),
                name: intern(&property.full_name()),
                index: client_index,
                codec: compiler.compile(&property.ty),
                default: property.default.clone(),
            }));
        }
        Self {
            properties,
            client_methods: method_codecs(entity, &name, MethodKind::Client, compiler),
            base_methods: method_codecs(entity, &name, MethodKind::Base, compiler),
            cell_methods: method_codecs(entity, &name, MethodKind::Cell, compiler),
            name,
        }
    }

    /// Its name in the definitions.
    pub fn name(&self) -> &Name {
        &self.name
    }

    /// The exposed methods of one kind, by exposed index.
    pub fn methods(&self, kind: MethodKind) -> &[MethodCodec] {
        match kind {
            MethodKind::Client => &self.client_methods,
            MethodKind::Base => &self.base_methods,
            MethodKind::Cell => &self.cell_methods,
        }
    }

    /// The exposed method with this name.
    pub fn method(&self, kind: MethodKind, name: &str) -> Option<&MethodCodec> {
        self.methods(kind).iter().find(|method| &*method.name == name)
    }

    /// The client property with this name.
    pub fn property(&self, name: &str) -> Option<&PropertyCodec> {
        self.properties.iter().flatten().find(|property| &*property.name == name)
    }

    /// The property with this client index.
    pub fn property_at(&self, index: usize) -> Option<&PropertyCodec> {
        self.properties.get(index)?.as_ref()
    }

    /// Reads the properties in an entity's creation, as a dict: a count, then pairs of a client
    /// index and a value.
    pub fn decode_creation(&self, tagged: &[u8]) -> Result<Value, DecodeError> {
        Reader::whole(tagged, |reader| {
            // With no properties, the count is left out too.
            let count = if reader.is_empty() { 0 } else { reader.read::<u8>()? };
            let mut fields = Vec::new();
            for _ in 0..count {
                let index = usize::from(reader.read::<u8>()?);
                let Some(property) = self.property_at(index) else {
                    return Err(reader.no_such_index(index, self.properties.len()));
                };
                let value = property.codec.read(reader);
                let value = value.map_err(|error| error.in_member(&self.name, &property.name))?;
                fields.push((property.name.clone(), value));
            }
            Ok(Value::Dict(fields))
        })
    }

    /// Reads which property the body of a nested or slice message is for.
    pub fn changed_property(
        &self,
        body: &[u8],
        is_slice: bool,
    ) -> Result<&PropertyCodec, DecodeError> {
        let count = self.properties.len();
        let place = |error: DecodeError| error.within(body).in_member(&self.name, &"?".into());
        let (index, _) = Edit::nested(body, is_slice, count).map_err(place)?;
        self.property_at(index).ok_or_else(|| place(Reader::new(body).no_such_index(index, count)))
    }

    /// Applies the body of a nested or slice message to `value`, which is the present value of
    /// the [property that it is for](Self::changed_property). On an error the value is as it was.
    pub fn apply(
        &self,
        body: &[u8],
        is_slice: bool,
        value: &mut Value,
    ) -> Result<Change<Value>, DecodeError> {
        let property = self.changed_property(body, is_slice)?;
        let (_, mut edit) = Edit::nested(body, is_slice, self.properties.len())?;
        let change = property.codec.edit(value, &mut edit);
        change.map_err(|error| error.within(body).in_member(&self.name, &property.name))
    }

    pub(super) fn defaults(&self) -> Vec<Value> {
        self.properties
            .iter()
            .map(|it| it.as_ref().map_or(Value::None, PropertyCodec::default_value))
            .collect()
    }
}

fn method_codecs(
    entity: &Entity,
    entity_name: &Name,
    kind: MethodKind,
    compiler: &mut Compiler,
) -> Vec<MethodCodec> {
    let mut codecs = Vec::new();
    for (index, method) in entity.exposed_methods(kind).into_iter().enumerate() {
        let mut args = Vec::new();
        for (at, arg) in method.args.iter().enumerate() {
            let is_unique = |name: &String| {
                method.args.iter().filter(|other| other.name.as_ref() == Some(name)).count() == 1
            };
            let name = arg.name.clone().filter(|name| name != "Arg" && is_unique(name));
            let name = name.unwrap_or_else(|| format!("arg{at}"));
            args.push((name.into(), compiler.compile(&arg.ty)));
        }
        codecs.push(MethodCodec {
            entity: entity_name.clone(),
            name: intern(&method.name),
            index,
            args,
            call_stops_server: method.call_stops_server(compiler.dialect),
        });
    }
    codecs
}

/// Reads and writes the arguments of one method.
#[derive(Clone, Debug)]
pub struct MethodCodec {
    pub(super) entity: Name,
    pub(super) name: Name,
    pub(super) index: usize,
    pub(super) args: Vec<(Name, Codec)>,
    pub(super) call_stops_server: bool,
}

impl MethodCodec {
    /// Its name in the definitions.
    pub fn name(&self) -> &Name {
        &self.name
    }

    /// Its exposed index.
    pub fn index(&self) -> usize {
        self.index
    }

    /// The names of its arguments. One that has no name of its own is `arg0`, `arg1` and so on.
    pub fn arg_names(&self) -> impl Iterator<Item = &Name> {
        self.args.iter().map(|(name, _)| name)
    }

    /// The codecs of its arguments.
    pub fn arg_codecs(&self) -> impl Iterator<Item = &Codec> {
        self.args.iter().map(|(_, codec)| codec)
    }

    /// Reads arguments that fill `body` exactly. It has no id, sub-id, target or length.
    pub fn decode(&self, body: &[u8]) -> Result<Vec<Value>, DecodeError> {
        Reader::whole(body, |reader| self.read(reader))
            .map_err(|e| e.in_member(&self.entity, &self.name))
    }

    /// The body of a call with these arguments. It takes values as [`Codec::encode`] does.
    pub fn encode(&self, args: &[Value]) -> Result<Vec<u8>, EncodeError> {
        self.write(args).map_err(|error| error.in_member(&self.entity, &self.name))
    }

    fn write(&self, args: &[Value]) -> Result<Vec<u8>, EncodeError> {
        if args.len() != self.args.len() {
            let names: Vec<_> = self.args.iter().map(|(name, _)| name.to_string()).collect();
            return Err(EncodeError::new(format!(
                "expected the arguments [{}], but got {}",
                names.join(", "),
                args.len()
            )));
        }
        let mut bytes = Vec::new();
        for ((name, codec), value) in self.args.iter().zip(args) {
            codec
                .write(value, &mut bytes)
                .map_err(|error| error.under(Step::Field(name.clone())))?;
        }
        Ok(bytes)
    }

    pub(super) fn read(&self, reader: &mut Reader<'_>) -> Result<Vec<Value>, DecodeError> {
        let mut values = Vec::with_capacity(self.args.len());
        for (name, codec) in &self.args {
            values.push(codec.read(reader).map_err(|error| error.in_field(name.clone()))?);
        }
        Ok(values)
    }
}

/// Reads and writes one client property.
#[derive(Clone, Debug)]
pub struct PropertyCodec {
    pub(super) entity: Name,
    pub(super) name: Name,
    pub(super) index: usize,
    pub(super) codec: Codec,
    pub(super) default: bw_defs::Value,
}

impl PropertyCodec {
    /// Its name in the definitions. A component's property is `component.name`.
    pub fn name(&self) -> &Name {
        &self.name
    }

    /// Its client index.
    pub fn index(&self) -> usize {
        self.index
    }

    /// The codec of its type.
    pub fn codec(&self) -> &Codec {
        &self.codec
    }

    /// The value that it has until one is sent.
    pub fn default_value(&self) -> Value {
        self.codec.default_value(&self.default)
    }

    /// Reads a whole value that fills `body` exactly.
    pub fn decode(&self, body: &[u8]) -> Result<Value, DecodeError> {
        self.codec.decode(body).map_err(|error| error.in_member(&self.entity, &self.name))
    }

    /// The bytes of a whole value. It takes a value as [`Codec::encode`] does.
    pub fn encode(&self, value: &Value) -> Result<Vec<u8>, EncodeError> {
        self.codec.encode(value).map_err(|error| error.in_member(&self.entity, &self.name))
    }
}
