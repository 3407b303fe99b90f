//! A schema as bytes, for programs in other languages to carry in place of the XML.
//!
//! The bytes are a signature, a SHA-256 of the rest, the set's digest and constants, a table of
//! data types, and the entity types. A data type refers to others by their places in the table, so
//! a dict is written once however often it is used.

use std::collections::HashMap;
use std::sync::Arc;

use bw_defs::{Encoding, List, Value as DefaultValue};
use sha2::{Digest as _, Sha256};

use super::codec::{Codec, Count, Shape};
use super::members::{EntityCodec, MethodCodec, PropertyCodec};
use super::names::{field_keys, intern};
use super::schema::{Dynamic, Inner};
use crate::mercury::Length;
use crate::schema::{ExposedInfo, MemberInfo, SchemaInfo, TypeInfo};
use crate::stream::{Decode, DecodeError, Encode, Name, Reader, TooLong};
use crate::{Constants, Hash};

/// The last byte is the version of the format.
const SIGNATURE: [u8; 4] = *b"BWD\x01";

/// A schema that was read from the bytes of [`Dynamic::embed`].
///
/// They hold only what a client needs. A program that uses no other schema leaves the XML reader
/// out when it is linked. Where a dict has two fields of one name, the later has `_` after it.
///
/// ```
/// use bw_runtime::dynamic::{Dynamic, Embedded, Loader};
///
/// let bytes = Dynamic::new(Loader::new().root("doc-res").load()?).embed()?;
/// let schema = Embedded::from_bytes(&bytes)?;
/// assert!(schema.entity("Avatar").is_some());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub type Embedded = Dynamic<()>;

/// Bytes that are not the whole of what [`Dynamic::embed`] gave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the embedded definitions are damaged, or were made for another version of this library; \
     run `bw defs generate` again"
)]
pub struct EmbeddedError;

impl From<DecodeError> for EmbeddedError {
    fn from(_: DecodeError) -> Self {
        Self
    }
}

impl<D> Dynamic<D> {
    /// The bytes from which [`Embedded::from_bytes`] makes the same schema.
    pub fn embed(&self) -> Result<Vec<u8>, TooLong> {
        let Inner { info, counts_components, entities, .. } = &*self.0;
        let mut writer = SchemaWriter::default();
        for (info, entity) in info.types.iter().flatten().zip(entities.iter().flatten()) {
            writer.entity(info, entity)?;
        }
        let constants = info.constants;
        let counts = [
            constants.max_exposed_client_method_count,
            constants.max_exposed_base_method_count,
            constants.max_exposed_cell_method_count,
            constants.max_client_server_property_count,
        ];
        let head = ((info.digest.0, info.fingerprint.0), (counts, *counts_components));
        let body = [(head, writer.count).to_bytes()?, writer.table, writer.entities].concat();
        Ok([&SIGNATURE, &Sha256::digest(&body)[..], &body].concat())
    }
}

impl Embedded {
    /// Reads what [`Dynamic::embed`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, EmbeddedError> {
        let signed = bytes.strip_prefix(&SIGNATURE).ok_or(EmbeddedError)?;
        let (hash, body) = signed.split_first_chunk::<32>().ok_or(EmbeddedError)?;
        if Sha256::digest(body)[..] != hash[..] {
            return Err(EmbeddedError);
        }
        let mut reader = SchemaReader { bytes: Reader::new(body), table: Vec::new() };
        let digest = Hash(reader.read()?);
        let fingerprint = Hash(reader.read()?);
        let constants = Constants {
            max_exposed_client_method_count: reader.read()?,
            max_exposed_base_method_count: reader.read()?,
            max_exposed_cell_method_count: reader.read()?,
            max_client_server_property_count: reader.read()?,
        };
        let counts_components = reader.read()?;
        for _ in 0..reader.read::<u32>()? {
            let shape = reader.shape()?;
            reader.table.push(Codec(shape));
        }
        let mut types = Vec::new();
        let mut entities = Vec::new();
        while !reader.bytes.is_empty() {
            let (info, entity) = reader.entity()?;
            types.resize(info.id.into(), None);
            entities.resize(info.id.into(), None);
            types.push(Some(info));
            entities.push(Some(entity));
        }
        let info = SchemaInfo { digest, fingerprint, constants, types: types.into() };
        Ok(Self(Arc::new(Inner { definitions: (), info, counts_components, entities })))
    }
}

/// A scalar is written as its place here.
const ENCODINGS: [Encoding; 20] = {
    use Encoding::*;
    [
        Int(1),
        Int(2),
        Int(4),
        Int(8),
        UInt(1),
        UInt(2),
        UInt(4),
        UInt(8),
        Float32,
        Float64,
        Vector(2),
        Vector(3),
        Vector(4),
        String,
        Utf8,
        Utf16,
        Blob,
        Pickle,
        Mailbox,
        Guid,
    ]
};

/// The first byte of a data type that is no scalar, and of a default.
mod tag {
    pub(super) const FIXED_SEQUENCE: u8 = 128;
    pub(super) const PACKED_SEQUENCE: u8 = 129;
    pub(super) const LONG_SEQUENCE: u8 = 130;
    pub(super) const OPTIONAL: u8 = 131;
    pub(super) const DICT: u8 = 132;
    pub(super) const INT: u8 = 133;
    pub(super) const UINT: u8 = 134;
    pub(super) const FLOAT: u8 = 135;
    pub(super) const BYTES: u8 = 136;
    pub(super) const LIST: u8 = 137;
    pub(super) const NONE: u8 = 138;
    pub(super) const NEEDS_PYTHON: u8 = 139;
}

#[derive(Default)]
struct SchemaWriter {
    table: Vec<u8>,
    count: u32,
    /// The place in the table of each entry, by its bytes.
    places: HashMap<Vec<u8>, u32>,
    entities: Vec<u8>,
}

impl SchemaWriter {
    fn put(&mut self, value: impl Encode) -> Result<(), TooLong> {
        value.append_to(&mut self.entities)
    }

    fn entity(&mut self, info: &TypeInfo, entity: &EntityCodec) -> Result<(), TooLong> {
        self.put((&*info.name, info.id))?;
        self.put(info.own_properties as u32)?;
        self.put((&*info.base_properties, &*info.cell_properties))?;
        self.put(info.properties.len() as u32)?;
        for (member, property) in info.properties.iter().zip(&entity.properties) {
            self.member(member)?;
            self.put(property.is_some())?;
            if let Some(property) = property {
                let place = self.place(&property.codec)?;
                self.put(place)?;
                self.default_value(&property.default)?;
            }
        }
        self.put(info.client_methods.len() as u32)?;
        for (member, method) in info.client_methods.iter().zip(&entity.client_methods) {
            self.member(member)?;
            self.method(method)?;
        }
        for (exposed, methods) in
            [(&info.base_methods, &entity.base_methods), (&info.cell_methods, &entity.cell_methods)]
        {
            self.put(exposed.len() as u32)?;
            for (exposed, method) in exposed.iter().zip(methods) {
                self.put((&*exposed.name, exposed.is_own_client_only))?;
                self.method(method)?;
            }
        }
        Ok(())
    }

    fn member(&mut self, member: &MemberInfo) -> Result<(), TooLong> {
        self.put(&*member.name)?;
        match member.length {
            Length::Fixed(size) => self.put((true, size)),
            Length::Variable(width) => self.put((false, width)),
        }
    }

    fn method(&mut self, method: &MethodCodec) -> Result<(), TooLong> {
        let args = self.fields(&method.args)?;
        self.entities.extend(args);
        self.put(method.call_stops_server)
    }

    fn fields(&mut self, fields: &[(Name, Codec)]) -> Result<Vec<u8>, TooLong> {
        let mut bytes = (fields.len() as u32).to_bytes()?;
        let keys = field_keys(fields.iter().map(|(name, _)| &**name));
        for (key, (_, codec)) in keys.iter().zip(fields) {
            (&**key, self.place(codec)?).append_to(&mut bytes)?;
        }
        Ok(bytes)
    }

    /// The place of a data type in the table, to which it is added if it is new.
    fn place(&mut self, codec: &Codec) -> Result<u32, TooLong> {
        let entry = match &codec.0 {
            Shape::Scalar(encoding) => {
                let position = ENCODINGS.iter().position(|other| other == encoding);
                vec![position.expect("every encoding is listed") as u8]
            }
            Shape::Sequence { element, count, has_parts } => {
                let (kind, length) = match *count {
                    Count::Fixed(length) => (tag::FIXED_SEQUENCE, length as u32),
                    Count::Packed => (tag::PACKED_SEQUENCE, 0),
                    Count::Long => (tag::LONG_SEQUENCE, 0),
                };
                ((kind, length), (self.place(element)?, *has_parts)).to_bytes()?
            }
            Shape::Optional(inner) => (tag::OPTIONAL, self.place(inner)?).to_bytes()?,
            Shape::Dict(fields) => [vec![tag::DICT], self.fields(fields)?].concat(),
        };
        let place = self.places.entry(entry).or_insert_with_key(|entry| {
            self.table.extend(entry);
            self.count += 1;
            self.count - 1
        });
        Ok(*place)
    }

    fn default_value(&mut self, value: &DefaultValue) -> Result<(), TooLong> {
        match value {
            DefaultValue::Int(number) => self.put((tag::INT, number)),
            DefaultValue::UInt(number) => self.put((tag::UINT, number)),
            DefaultValue::Float(number) => self.put((tag::FLOAT, number)),
            DefaultValue::Bytes(bytes) => self.put((tag::BYTES, &**bytes)),
            DefaultValue::None => self.put(tag::NONE),
            DefaultValue::NeedsPython => self.put(tag::NEEDS_PYTHON),
            DefaultValue::Dict(fields) => {
                self.put((tag::DICT, fields.len() as u32))?;
                fields.iter().try_for_each(|field| self.default_value(field))
            }
            DefaultValue::List(List { head, tail }) => {
                self.put((tag::LIST, head.len() as u32))?;
                head.iter().try_for_each(|element| self.default_value(element))?;
                let Some((element, count)) = tail else { return self.put(0u32) };
                self.put(*count as u32)?;
                self.default_value(element)
            }
        }
    }
}

struct SchemaReader<'a> {
    bytes: Reader<'a>,
    table: Vec<Codec>,
}

impl<'a> SchemaReader<'a> {
    fn read<T: Decode<'a>>(&mut self) -> Result<T, EmbeddedError> {
        Ok(self.bytes.read()?)
    }

    fn count(&mut self) -> Result<usize, EmbeddedError> {
        Ok(self.read::<u32>()? as usize)
    }

    fn name(&mut self) -> Result<Name, EmbeddedError> {
        self.read().map(intern)
    }

    fn entity(&mut self) -> Result<(TypeInfo, EntityCodec), EmbeddedError> {
        let name = self.name()?;
        let id = self.read()?;
        let own_properties = self.count()?;
        let base_properties: Vec<u8> = self.read()?;
        let cell_properties: Vec<u8> = self.read()?;

        let mut property_infos = Vec::new();
        let mut properties = Vec::new();
        for index in 0..self.count()? {
            let member = self.member()?;
            let mut property = None;
            if self.read()? {
                property = Some(PropertyCodec {
                    entity: name.clone(),
                    name: member.name.clone(),
                    index,
                    codec: self.codec()?,
                    default: self.default_value()?,
                });
            }
            property_infos.push(member);
            properties.push(property);
        }
        let mut client_infos = Vec::new();
        let mut client_methods = Vec::new();
        for index in 0..self.count()? {
            let member = self.member()?;
            client_methods.push(self.method(&name, &member.name, index)?);
            client_infos.push(member);
        }
        let (base_infos, base_methods) = self.exposed_methods(&name)?;
        let (cell_infos, cell_methods) = self.exposed_methods(&name)?;

        let info = TypeInfo {
            name: name.clone(),
            id,
            properties: property_infos.into(),
            own_properties,
            base_properties: base_properties.into(),
            cell_properties: cell_properties.into(),
            client_methods: client_infos.into(),
            base_methods: base_infos.into(),
            cell_methods: cell_infos.into(),
        };
        Ok((info, EntityCodec { name, properties, client_methods, base_methods, cell_methods }))
    }

    fn exposed_methods(
        &mut self,
        entity: &Name,
    ) -> Result<(Vec<ExposedInfo>, Vec<MethodCodec>), EmbeddedError> {
        let mut infos = Vec::new();
        let mut methods = Vec::new();
        for index in 0..self.count()? {
            let info = ExposedInfo { name: self.name()?, is_own_client_only: self.read()? };
            methods.push(self.method(entity, &info.name, index)?);
            infos.push(info);
        }
        Ok((infos, methods))
    }

    fn member(&mut self) -> Result<MemberInfo, EmbeddedError> {
        let name = self.name()?;
        let is_fixed = self.read()?;
        let length =
            if is_fixed { Length::Fixed(self.read()?) } else { Length::Variable(self.read()?) };
        Ok(MemberInfo { name, length })
    }

    fn method(
        &mut self,
        entity: &Name,
        name: &Name,
        index: usize,
    ) -> Result<MethodCodec, EmbeddedError> {
        Ok(MethodCodec {
            entity: entity.clone(),
            name: name.clone(),
            index,
            args: self.fields()?,
            call_stops_server: self.read()?,
        })
    }

    fn fields(&mut self) -> Result<Vec<(Name, Codec)>, EmbeddedError> {
        (0..self.count()?).map(|_| Ok((self.name()?, self.codec()?))).collect()
    }

    fn codec(&mut self) -> Result<Codec, EmbeddedError> {
        let place = self.count()?;
        self.table.get(place).cloned().ok_or(EmbeddedError)
    }

    fn shape(&mut self) -> Result<Shape, EmbeddedError> {
        Ok(match self.read()? {
            kind @ (tag::FIXED_SEQUENCE | tag::PACKED_SEQUENCE | tag::LONG_SEQUENCE) => {
                let length = self.count()?;
                let count = match kind {
                    tag::FIXED_SEQUENCE => Count::Fixed(length),
                    tag::PACKED_SEQUENCE => Count::Packed,
                    _ => Count::Long,
                };
                Shape::Sequence { element: self.codec()?.into(), count, has_parts: self.read()? }
            }
            tag::OPTIONAL => Shape::Optional(self.codec()?.into()),
            tag::DICT => Shape::Dict(self.fields()?.into()),
            scalar => Shape::Scalar(*ENCODINGS.get(usize::from(scalar)).ok_or(EmbeddedError)?),
        })
    }

    fn default_value(&mut self) -> Result<DefaultValue, EmbeddedError> {
        Ok(match self.read()? {
            tag::INT => DefaultValue::Int(self.read()?),
            tag::UINT => DefaultValue::UInt(self.read()?),
            tag::FLOAT => DefaultValue::Float(self.read()?),
            tag::BYTES => DefaultValue::Bytes(self.read::<Vec<u8>>()?.into()),
            tag::NONE => DefaultValue::None,
            tag::NEEDS_PYTHON => DefaultValue::NeedsPython,
            tag::DICT => DefaultValue::Dict(self.default_values()?),
            tag::LIST => {
                let head = self.default_values()?;
                let tail = match self.count()? {
                    0 => None,
                    count => Some((self.default_value()?.into(), count)),
                };
                DefaultValue::List(List { head, tail })
            }
            _ => return Err(EmbeddedError),
        })
    }

    fn default_values(&mut self) -> Result<Arc<[DefaultValue]>, EmbeddedError> {
        (0..self.count()?).map(|_| self.default_value()).collect()
    }
}
