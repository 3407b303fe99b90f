//! Holds generated code and [`Dynamic`] to the same answers.

pub(crate) mod generated;
mod random;

use std::fmt::Debug;

use bw_runtime::dynamic::defs::{Entity, Method, Property};
use bw_runtime::dynamic::{Dynamic, Embedded, Loader, MethodKind};
use bw_runtime::protocol::{ServerCall, Side};
use bw_runtime::schema::Schema;
use bw_runtime::stream::DecodeError;
use bw_runtime::support::PathWriter;
use bw_runtime::{EntityId, Limits, Value};
use fastrand::Rng;

use self::generated::{ChangeResult, Decoded, GeneratedSchema, Message};

/// Random values for each member.
const ROUNDS: usize = 12;

/// Both schemas of one set of definitions.
pub(crate) struct SchemaPair {
    pub(crate) name: &'static str,
    pub(crate) dynamic: Dynamic,
    generated: Box<dyn GeneratedSchema>,
    server: bw_server::Definitions,
}

/// How much a comparison covered, so that a test can tell that it was not empty.
#[derive(Debug, Default)]
pub(crate) struct Coverage {
    pub(crate) accepted: usize,
    pub(crate) refused: usize,
    pub(crate) nested: usize,
    pub(crate) sent: usize,
}

impl Coverage {
    fn count_decode(&mut self, is_accepted: bool) {
        if is_accepted {
            self.accepted += 1;
        } else {
            self.refused += 1;
        }
    }
}

impl SchemaPair {
    pub(crate) fn new(
        name: &'static str,
        generated: impl GeneratedSchema + 'static,
        server: bw_server::Definitions,
        roots: &[&str],
        dialect: &str,
        self_streaming: &[&str],
    ) -> Self {
        let loader = Loader::new().roots(roots).dialect(dialect.parse().unwrap());
        let definitions = loader.self_streaming(self_streaming.iter().copied()).load().unwrap();
        Self { name, dynamic: Dynamic::new(definitions), generated: Box::new(generated), server }
    }

    /// What both make of a client method's body.
    pub(crate) fn call(
        &self,
        type_id: u16,
        index: usize,
        body: &[u8],
    ) -> Result<Decoded, DecodeError> {
        let codec = &self.dynamic.entity_at(type_id).unwrap().methods(MethodKind::Client)[index];
        let dynamic = codec
            .decode(body)
            .map(|args| Decoded { bytes: codec.encode(&args).unwrap(), value: Value::List(args) });
        let generated = self.generated.call(type_id, index, body);
        let place = (self.name, type_id, codec.name(), body);
        assert_same(&generated.as_ref().ok(), &dynamic.as_ref().ok(), &place);
        dynamic
    }

    /// What both make of these messages for one property of a new entity.
    pub(crate) fn property(
        &self,
        type_id: u16,
        index: usize,
        messages: &[Message<'_>],
    ) -> (Decoded, ChangeResult) {
        let codec = self.dynamic.entity_at(type_id).unwrap().property_at(index).unwrap();
        let (_, value, result) = generated::apply_messages(&self.dynamic, type_id, index, messages);
        let decoded = Decoded { bytes: codec.encode(&value).unwrap(), value };
        let (generated, generated_result) = self.generated.property(type_id, index, messages);
        let place = (self.name, type_id, codec.name(), messages);
        assert_same(&(&generated, generated_result.ok()), &(&decoded, result.clone().ok()), &place);
        (decoded, result)
    }

    /// What both start a property with.
    pub(crate) fn default(&self, entity: &Entity, property: &Property) -> Decoded {
        self.property(entity.type_id.unwrap(), property.client_index.unwrap(), &[]).0
    }

    /// Compares the tables, the defaults, and seeded traffic of every member.
    pub(crate) fn compare(&self, coverage: &mut Coverage) {
        assert_eq!(self.generated.tables(), self.dynamic.info(), "{}", self.name);
        self.compare_embedded();
        let server = bw_server::dynamic::definitions(&self.dynamic);
        assert_eq!(self.server.kinds.len(), server.kinds.len(), "{}", self.name);
        for (generated, dynamic) in self.server.kinds.iter().zip(&server.kinds) {
            assert_eq!(generated, dynamic, "{}", self.name);
        }
        let rng = &mut Rng::with_seed(1441);
        for entity in self.dynamic.definitions().client_types() {
            for property in entity.client_properties() {
                self.default(entity, property);
                for _ in 0..ROUNDS {
                    self.compare_property(entity, property, rng, coverage);
                }
            }
            for method in MethodKind::ALL.into_iter().flat_map(|kind| entity.exposed_methods(kind))
            {
                for _ in 0..ROUNDS {
                    self.compare_method(entity, method, rng, coverage);
                }
            }
        }
    }

    /// A schema keeps its tables, defaults and codecs on the way through its embedded form.
    fn compare_embedded(&self) {
        let bytes = self.dynamic.embed().unwrap();
        let embedded = Embedded::from_bytes(&bytes).unwrap();
        assert_eq!(embedded.info(), self.dynamic.info(), "{}", self.name);
        assert_eq!(embedded.embed().unwrap(), bytes, "{}", self.name);
        assert!(Embedded::from_bytes(&bytes[..bytes.len() - 1]).is_err());
        let rng = &mut Rng::with_seed(1441);
        for entity in self.dynamic.definitions().client_types() {
            let type_id = entity.type_id.unwrap();
            for property in entity.client_properties() {
                let index = property.client_index.unwrap();
                let original = self.dynamic.entity_at(type_id).unwrap().property_at(index).unwrap();
                let copy = embedded.entity_at(type_id).unwrap().property_at(index).unwrap();
                let default = original.encode(&original.default_value());
                assert_eq!(copy.encode(&copy.default_value()), default);
                let sent = original.encode(&random::value(&property.ty, rng)).unwrap();
                assert_eq!(copy.encode(&copy.decode(&sent).unwrap()).unwrap(), sent);
            }
        }
    }

    fn compare_method(
        &self,
        entity: &Entity,
        method: &Method,
        rng: &mut Rng,
        coverage: &mut Coverage,
    ) {
        let type_id = entity.type_id.unwrap();
        let index = method.exposed_index.unwrap();
        let place = (self.name, &entity.name, &method.name);
        let args = Vec::from_iter(method.args.iter().map(|arg| random::value(&arg.ty, rng)));
        let codec = &self.dynamic.entity_at(type_id).unwrap().methods(method.kind)[index];
        let bytes = codec.encode(&args).unwrap();
        if method.kind == MethodKind::Client {
            coverage.count_decode(self.call(type_id, index, &random::damage(&bytes, rng)).is_ok());
            let decoded = self.call(type_id, index, &bytes);
            assert_same(&decoded, &Ok(Decoded { value: Value::List(args), bytes }), &place);
            return;
        }
        assert_same(&codec.decode(&bytes), &Ok(args), &place);
        // The target and a sub-id count too.
        if bytes.len() + 5 > Limits::default().max_call {
            return;
        }
        let side = if method.kind == MethodKind::Base { Side::Base } else { Side::Cell };
        let call = ServerCall { side, target: EntityId::NONE, index, args: bytes };
        match self.generated.send(type_id, &call) {
            Some(sent) => assert_same(&sent, &vec![call], &place),
            None => {
                assert!(method.return_values.is_some(), "{place:?}");
                return;
            }
        }
        coverage.sent += 1;
    }

    fn compare_property(
        &self,
        entity: &Entity,
        property: &Property,
        rng: &mut Rng,
        coverage: &mut Coverage,
    ) {
        let type_id = entity.type_id.unwrap();
        let index = property.client_index.unwrap();
        let place = (self.name, &entity.name, &property.name);
        let mut value = random::value(&property.ty, rng);
        let codec = self.dynamic.entity_at(type_id).unwrap().property_at(index).unwrap();
        let bytes = codec.encode(&value).unwrap();
        let first = Message::Whole(&bytes);
        let before = Decoded { value: value.clone(), bytes: bytes.clone() };
        let (decoded, result) = self.property(type_id, index, &[first]);
        assert_same(&(&decoded, result), &(&before, Ok(None)), &place);

        let mut try_damaged = |message| {
            let (decoded, result) = self.property(type_id, index, &[first, message]);
            assert!(result.is_ok() || decoded == before, "a refused change altered {place:?}");
            coverage.count_decode(result.is_ok());
        };
        let damaged = random::damage(&bytes, rng);
        try_damaged(Message::Whole(&damaged));
        let path = PathWriter::default().enter(index, entity.client_slots.len());
        let dialect = self.dynamic.definitions().dialect;
        let Some(change) = random::change(&property.ty, dialect, &mut value, path.clone(), rng)
        else {
            let body = random::stray_change(path, rng);
            try_damaged(Message::Nested { body: &body, is_slice: rng.bool() });
            return;
        };
        let body = &change.body;
        let is_slice = change.is_slice;
        let damaged = random::damage(&change.body, rng);
        try_damaged(Message::Nested { body: &damaged, is_slice });
        try_damaged(Message::Nested { body, is_slice: !is_slice });
        let (decoded, result) =
            self.property(type_id, index, &[first, Message::Nested { body, is_slice }]);
        assert_same(
            &(decoded.value, result),
            &(value, Ok(Some((change.path, change.old)))),
            &place,
        );
        coverage.nested += 1;
    }
}

/// Damage can make a NaN, which equals nothing but prints the same.
#[track_caller]
fn assert_same<T: Debug + PartialEq>(left: &T, right: &T, place: &dyn Debug) {
    assert!(
        left == right || format!("{left:?}") == format!("{right:?}"),
        "{place:?}:\n{left:?}\n{right:?}"
    );
}
