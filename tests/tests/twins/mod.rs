//! Holds generated code and [`Dynamic`] to the same answers.

pub(crate) mod probe;
mod random;

use std::fmt::Debug;

use bw_runtime::dynamic::defs::{Entity, Method, Property};
use bw_runtime::dynamic::{Dynamic, Loader, MethodKind};
use bw_runtime::protocol::{ServerCall, Side};
use bw_runtime::schema::Schema;
use bw_runtime::stream::{DecodeError, PathWriter};
use bw_runtime::{EntityId, Limits, Value};
use fastrand::Rng;

use self::probe::{Message, Report, Seen, Subject};

/// Random values for each member.
const ROUNDS: usize = 12;

/// Both schemas of one set of definitions.
pub(crate) struct Twins {
    pub(crate) name: &'static str,
    pub(crate) dynamic: Dynamic,
    generated: Box<dyn Subject>,
    server: bw_server::Definitions,
}

/// How much a comparison covered, so that a test can tell that it was not empty.
#[derive(Debug, Default)]
pub(crate) struct Tally {
    pub(crate) accepted: usize,
    pub(crate) refused: usize,
    pub(crate) nested: usize,
    pub(crate) sent: usize,
}

impl Tally {
    fn verdict(&mut self, is_accepted: bool) {
        *(if is_accepted { &mut self.accepted } else { &mut self.refused }) += 1;
    }
}

impl Twins {
    pub(crate) fn new(
        name: &'static str,
        generated: impl Subject + 'static,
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
    ) -> Result<Seen, DecodeError> {
        let codec = &self.dynamic.entity_at(type_id).unwrap().methods(MethodKind::Client)[index];
        let dynamic = codec
            .decode(body)
            .map(|args| Seen { bytes: codec.encode(&args).unwrap(), value: Value::List(args) });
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
    ) -> (Seen, Report) {
        let codec = self.dynamic.entity_at(type_id).unwrap().property_at(index).unwrap();
        let (_, value, report) = probe::after(&self.dynamic, type_id, index, messages);
        let seen = Seen { bytes: codec.encode(&value).unwrap(), value };
        let (generated, generated_report) = self.generated.property(type_id, index, messages);
        let place = (self.name, type_id, codec.name(), messages);
        assert_same(&(&generated, generated_report.ok()), &(&seen, report.clone().ok()), &place);
        (seen, report)
    }

    /// What both start a property with.
    pub(crate) fn default(&self, entity: &Entity, property: &Property) -> Seen {
        self.property(entity.type_id.unwrap(), property.client_index.unwrap(), &[]).0
    }

    /// Compares the tables, the defaults, and seeded traffic of every member.
    pub(crate) fn compare(&self, tally: &mut Tally) {
        assert_eq!(self.generated.tables(), self.dynamic.info(), "{}", self.name);
        let server = bw_server::dynamic::definitions(&self.dynamic);
        assert_eq!(self.server.kinds.len(), server.kinds.len(), "{}", self.name);
        for (generated, dynamic) in self.server.kinds.iter().zip(&server.kinds) {
            assert_eq!(generated, dynamic, "{}", self.name);
        }
        let rng = &mut Rng::with_seed(1441);
        for entity in self.dynamic.definitions().client_types() {
            for property in entity.client_properties() {
                self.default(entity, property);
                (0..ROUNDS).for_each(|_| self.compare_property(entity, property, rng, tally));
            }
            for method in MethodKind::ALL.into_iter().flat_map(|kind| entity.exposed_methods(kind))
            {
                (0..ROUNDS).for_each(|_| self.compare_method(entity, method, rng, tally));
            }
        }
    }

    fn compare_method(&self, entity: &Entity, method: &Method, rng: &mut Rng, tally: &mut Tally) {
        let type_id = entity.type_id.unwrap();
        let index = method.exposed_index.unwrap();
        let place = (self.name, &entity.name, &method.name);
        let args = Vec::from_iter(method.args.iter().map(|arg| random::value(&arg.ty, rng)));
        let codec = &self.dynamic.entity_at(type_id).unwrap().methods(method.kind)[index];
        let bytes = codec.encode(&args).unwrap();
        if method.kind == MethodKind::Client {
            tally.verdict(self.call(type_id, index, &random::damage(&bytes, rng)).is_ok());
            let seen = self.call(type_id, index, &bytes);
            return assert_same(&seen, &Ok(Seen { value: Value::List(args), bytes }), &place);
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
            None => return assert!(method.return_values.is_some(), "{place:?}"),
        }
        tally.sent += 1;
    }

    fn compare_property(
        &self,
        entity: &Entity,
        property: &Property,
        rng: &mut Rng,
        tally: &mut Tally,
    ) {
        let type_id = entity.type_id.unwrap();
        let index = property.client_index.unwrap();
        let place = (self.name, &entity.name, &property.name);
        let mut value = random::value(&property.ty, rng);
        let codec = self.dynamic.entity_at(type_id).unwrap().property_at(index).unwrap();
        let bytes = codec.encode(&value).unwrap();
        let first = Message::Whole(&bytes);
        let before = Seen { value: value.clone(), bytes: bytes.clone() };
        let (seen, report) = self.property(type_id, index, &[first]);
        assert_same(&(&seen, report), &(&before, Ok(None)), &place);

        let mut try_damaged = |message| {
            let (seen, report) = self.property(type_id, index, &[first, message]);
            assert!(report.is_ok() || seen == before, "a refused change altered {place:?}");
            tally.verdict(report.is_ok());
        };
        let damaged = random::damage(&bytes, rng);
        try_damaged(Message::Whole(&damaged));
        let path = PathWriter::default().enter(index, entity.client_slots.len());
        let ty = (&property.ty, self.dynamic.definitions().dialect);
        let Some(change) = random::change(ty, &mut value, path.clone(), rng) else {
            let body = random::stray_change(path, rng);
            return try_damaged(Message::Nested { body: &body, is_slice: rng.bool() });
        };
        let body = &change.body;
        let is_slice = change.is_slice;
        let damaged = random::damage(&change.body, rng);
        try_damaged(Message::Nested { body: &damaged, is_slice });
        try_damaged(Message::Nested { body, is_slice: !is_slice });
        let (seen, report) =
            self.property(type_id, index, &[first, Message::Nested { body, is_slice }]);
        assert_same(&(seen.value, report), &(value, Ok(Some((change.path, change.old)))), &place);
        tally.nested += 1;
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
