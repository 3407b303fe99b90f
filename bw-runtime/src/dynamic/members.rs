//! The codecs of one entity type's members. Their errors name the entity and the member.

use bw_defs::{Entity, Exposure, MethodKind, StreamSize};

use super::codec::Compiler;
use super::{Codec, EncodeError};
use crate::mercury::Length;
use crate::schema::{ExposedInfo, MemberInfo, TypeInfo};
use crate::stream::{DecodeError, Edit, Name, Reader, Step};
use crate::{Change, Value};

/// The codecs of one client type.
#[derive(Clone, Debug)]
pub struct EntityCodec {
    name: Name,
    /// By client index. A slot can belong to a property that is no longer sent.
    properties: Vec<Option<PropertyCodec>>,
    client_methods: Vec<MethodCodec>,
    base_methods: Vec<MethodCodec>,
    cell_methods: Vec<MethodCodec>,
}

impl EntityCodec {
    pub(super) fn new(entity: &Entity, compiler: &mut Compiler) -> Self {
        let name = Name::from(entity.name.clone());
        let slots = entity.client_slots.iter().map(|&index| &entity.properties[index]);
        let properties = slots.enumerate().map(|(index, property)| {
            property.flags.is_client().then(|| PropertyCodec {
                entity: name.clone(),
                name: property.full_name().into(),
                index,
                codec: compiler.compile(&property.ty),
                default: property.default.clone(),
            })
        });
        let properties = properties.collect();
        let [client_methods, base_methods, cell_methods] = MethodKind::ALL.map(|kind| {
            let methods =
                entity.exposed_methods(kind).into_iter().enumerate().map(|(index, method)| {
                    let args = method.args.iter().enumerate().map(|(at, arg)| {
                        (
                            arg.name.clone().unwrap_or_else(|| format!("arg{at}")).into(),
                            compiler.compile(&arg.ty),
                        )
                    });
                    MethodCodec {
                        entity: name.clone(),
                        name: method.name.clone().into(),
                        index,
                        args: args.collect(),
                        has_return_values: method.return_values.is_some(),
                    }
                });
            methods.collect()
        });
        Self { name, properties, client_methods, base_methods, cell_methods }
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

    /// Reads which property the body of a nested or slice message is for.
    pub fn changed_property(
        &self,
        body: &[u8],
        is_slice: bool,
    ) -> Result<&PropertyCodec, DecodeError> {
        let count = self.properties.len();
        let found = Edit::nested(body, is_slice, count).and_then(|(index, _)| {
            self.property_at(index).ok_or_else(|| Reader::new(body).no_such_index(index, count))
        });
        found.map_err(|error| error.within(body).in_member(&self.name, &"?".into()))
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

    pub(super) fn info(&self, entity: &Entity) -> TypeInfo {
        let member = |name, size| MemberInfo {
            name,
            length: match size {
                StreamSize::Fixed(size) => Length::Fixed(size as u32),
                StreamSize::Variable(width) => Length::Variable(width),
            },
        };
        let slots = entity.client_slots.iter().map(|&index| &entity.properties[index]);
        let indices = |is_base| {
            let properties = entity.client_properties().filter(|it| it.flags.is_base() == is_base);
            properties.filter_map(|it| it.client_index).map(|index| index as u8).collect()
        };
        let methods = |kind| {
            self.methods(kind).iter().map(|it| it.name.clone()).zip(entity.exposed_methods(kind))
        };
        let exposed = |kind| {
            methods(kind)
                .map(|(name, it)| ExposedInfo {
                    name,
                    is_own_client_only: it.exposure == Exposure::OwnClient,
                })
                .collect()
        };
        TypeInfo {
            name: self.name.clone(),
            id: entity.type_id.unwrap_or_default(),
            properties: slots.map(|it| member(it.full_name().into(), it.stream_size)).collect(),
            base_properties: indices(true),
            cell_properties: indices(false),
            client_methods: methods(MethodKind::Client)
                .map(|(name, it)| member(name, it.stream_size))
                .collect(),
            base_methods: exposed(MethodKind::Base),
            cell_methods: exposed(MethodKind::Cell),
        }
    }
}

/// Reads and writes the arguments of one method.
#[derive(Clone, Debug)]
pub struct MethodCodec {
    entity: Name,
    name: Name,
    index: usize,
    args: Vec<(Name, Codec)>,
    pub(super) has_return_values: bool,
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

    /// Reads arguments that fill `body` exactly. It has no id, sub-id, target or length.
    pub fn decode(&self, body: &[u8]) -> Result<Vec<Value>, DecodeError> {
        Reader::whole(body, |reader| self.read(reader))
            .map_err(|e| e.in_member(&self.entity, &self.name))
    }

    /// The reverse of [`Self::decode`]. It takes values as [`Codec::encode`] does.
    pub fn encode(&self, args: &[Value]) -> Result<Vec<u8>, EncodeError> {
        let mut bytes = Vec::new();
        let written = if args.len() == self.args.len() {
            self.args.iter().zip(args).try_for_each(|((name, codec), value)| {
                codec
                    .write(value, &mut bytes)
                    .map_err(|error| error.under(Step::Field(name.clone())))
            })
        } else {
            let names: Vec<_> = self.args.iter().map(|(name, _)| name.to_string()).collect();
            Err(EncodeError::new(format!(
                "expected the arguments [{}], but got {}",
                names.join(", "),
                args.len()
            )))
        };
        written.map(|()| bytes).map_err(|error| error.in_member(&self.entity, &self.name))
    }

    pub(super) fn read(&self, reader: &mut Reader<'_>) -> Result<Vec<Value>, DecodeError> {
        self.args
            .iter()
            .map(|(name, codec)| codec.read(reader).map_err(|e| e.in_field(name.clone())))
            .collect()
    }
}

/// Reads and writes one client property.
#[derive(Clone, Debug)]
pub struct PropertyCodec {
    entity: Name,
    name: Name,
    index: usize,
    codec: Codec,
    default: bw_defs::Value,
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

    /// The reverse of [`Self::decode`]. It takes a value as [`Codec::encode`] does.
    pub fn encode(&self, value: &Value) -> Result<Vec<u8>, EncodeError> {
        self.codec.encode(value).map_err(|error| error.in_member(&self.entity, &self.name))
    }
}
