//! Either kind of schema behind one interface, so that the checks are compiled once.

use bw_runtime::protocol::ServerCall;
use bw_runtime::schema::{Call, EntityType, PropertyChange, Schema, SchemaInfo};
use bw_runtime::stream::{DecodeError, Encode, Reader, Step};
use bw_runtime::support::Edit;
use bw_runtime::{AnyEntity, Pose, SendError, SpaceId, Value, World};

/// Reads typed arguments, and gives them to a mailbox's method.
pub(crate) type Sender<S> = fn(AnyEntity<'_, S>, &mut Reader<'_>) -> Result<(), SendError>;

/// The parts of generated code that can only be reached by name. `build.rs` implements it.
pub(crate) trait TypedAccess: Schema + Copy {
    fn write_property(properties: &Self::Properties, index: usize, out: &mut Vec<u8>);
    fn write_call(call: &Self::Call<'_>, out: &mut Vec<u8>);
    fn play(world: &mut World<Self>, type_id: u16);
    fn sender(type_id: u16, side: &str, index: usize) -> Option<Sender<Self>>;
}

pub(crate) fn append(value: &impl Encode, out: &mut Vec<u8>) {
    value.append_to(out).unwrap();
}

pub(crate) fn play<T: EntityType>(world: &mut World<T::Schema>, player: T) {
    world.play_offline(player, SpaceId(1), Pose::default(), &mut ());
}

/// The body of a message that changes a property.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Message<'a> {
    Whole(&'a [u8]),
    Nested { body: &'a [u8], is_slice: bool },
}

/// A value, with the bytes that the same schema writes for it.
#[derive(Debug, PartialEq)]
pub(crate) struct Decoded {
    pub(crate) value: Value,
    pub(crate) bytes: Vec<u8>,
}

/// The path of a nested change and what it replaced, or nothing for a whole value.
pub(crate) type ChangeResult = Result<Option<(Vec<Step>, Value)>, DecodeError>;

pub(crate) trait GeneratedSchema {
    fn tables(&self) -> &SchemaInfo;
    /// The arguments of a client method, as a list.
    fn call(&self, type_id: u16, index: usize, body: &[u8]) -> Result<Decoded, DecodeError>;
    /// One property of a new entity after these messages, and the result of the last.
    fn property(
        &self,
        type_id: u16,
        index: usize,
        messages: &[Message<'_>],
    ) -> (Decoded, ChangeResult);
    /// What the player's mailbox sends, if it has the method.
    fn send(&self, type_id: u16, call: &ServerCall<Vec<u8>>) -> Option<Vec<ServerCall<Vec<u8>>>>;
}

impl<S: TypedAccess> GeneratedSchema for S {
    fn tables(&self) -> &SchemaInfo {
        self.info()
    }

    fn call(&self, type_id: u16, index: usize, body: &[u8]) -> Result<Decoded, DecodeError> {
        let call = Reader::whole(body, |reader| self.decode_call(type_id, index, reader))?;
        let (described, args) = call.describe();
        let mut bytes = Vec::new();
        assert_eq!(described, index);
        S::write_call(&call, &mut bytes);
        Ok(Decoded { value: Value::List(args), bytes })
    }

    fn property(
        &self,
        type_id: u16,
        index: usize,
        messages: &[Message<'_>],
    ) -> (Decoded, ChangeResult) {
        let (properties, value, result) = apply_messages(self, type_id, index, messages);
        let mut bytes = Vec::new();
        S::write_property(&properties, index, &mut bytes);
        (Decoded { value, bytes }, result)
    }

    fn send(&self, type_id: u16, call: &ServerCall<Vec<u8>>) -> Option<Vec<ServerCall<Vec<u8>>>> {
        let sender = S::sender(type_id, &call.side.to_string(), call.index)?;
        let mut world = World::new(*self);
        S::play(&mut world, type_id);
        let mut reader = Reader::new(&call.args);
        Some(world.record_calls(|world| sender(world.player().unwrap(), &mut reader).unwrap()))
    }
}

/// A new entity's properties after these messages, one of them as a value, and the last result.
pub(crate) fn apply_messages<S: Schema>(
    schema: &S,
    type_id: u16,
    index: usize,
    messages: &[Message<'_>],
) -> (S::Properties, Value, ChangeResult) {
    let mut properties = schema.create(type_id).unwrap();
    let mut result = Ok(None);
    let count = schema.info().get(type_id).unwrap().properties.len();
    for &message in messages {
        let edit = match message {
            Message::Whole(body) => Ok((index, Edit::whole(body))),
            Message::Nested { body, is_slice } => Edit::nested(body, is_slice, count),
        };
        result = edit.and_then(|(index, mut edit)| {
            let change = schema.edit(&mut properties, index, &mut edit)?;
            let (described, nested) = change.describe();
            assert_eq!(described, index);
            Ok(nested.map(|nested| (nested.path().to_vec(), nested.old_value())))
        });
    }
    let value = schema.property(&properties, index).unwrap().to_value();
    (properties, value, result)
}
