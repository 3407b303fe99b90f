//! Every recording, datagram by datagram, against what the original client reported and sent.

use std::collections::VecDeque;

use bw_runtime::login::{LoginMessage, LoginParams, VERSION};
use bw_runtime::mercury::{Message, REPLY};
use bw_runtime::schema::{Call, PropertyChange, Schema};
use bw_runtime::stream::{Decode, Reader, ToValue};
use bw_runtime::{AnyEntity, EntityId, Event, Handler, LogOnError, Status, Value, World};
use bw_tests::KEY;
use bw_tests::arena::*;
use bw_tests::json::{Expect, same_bytes, same_value};
use bw_tests::playback::{Caller, Playback, call_by_index};
use bw_tests::recording::{Recording, Sent};
use serde_json::{Value as Json, json};

use super::packing::with_markers;

/// Holds each event against the next one that the original reported.
pub(super) struct Checker<'r> {
    name: &'r str,
    pub(super) expected: VecDeque<Json>,
    /// The creation or the restore whose entity is checked when it has its place.
    placing: Option<Json>,
}

impl<'r> Checker<'r> {
    fn new(recording: &'r Recording) -> Self {
        Self::of(recording.name(), recording.from("client"))
    }

    pub(super) fn of<'j>(name: &'r str, reported: impl Iterator<Item = &'j Json>) -> Self {
        let mut expected = VecDeque::new();
        for event in reported {
            match event["event"].text() {
                // An enter shows in the request that it draws, and a space's end in its data.
                "onEntityCacheTest" | "spaceGone" => {}
                "onEntityProperties" => {
                    let properties = event["properties"].as_object().unwrap().iter();
                    expected.extend(properties.map(|_| event.clone()));
                }
                _ => expected.push_back(event.clone()),
            }
        }
        Self { name, expected, placing: None }
    }

    #[track_caller]
    fn next(&mut self, kinds: &[&str], id: EntityId) -> Json {
        let next = self.expected.pop_front().unwrap_or_default();
        let is_it = kinds.iter().any(|kind| next["event"] == *kind)
            && next.get("entity").is_none_or(|it| *it == id.0);
        assert!(is_it, "{}: {kinds:?} of entity {id}, where the original had {next}", self.name);
        next
    }

    fn is_next(&self, kind: &str, id: EntityId) -> bool {
        self.expected.front().is_some_and(|next| next["event"] == kind && next["entity"] == id.0)
    }

    #[track_caller]
    fn check(&self, holds: bool, ours: impl std::fmt::Debug, expected: &Json) {
        assert!(holds, "{}: {ours:.600?} is not {:.600}", self.name, expected.to_string());
    }

    fn check_properties<S: Schema>(&self, entity: AnyEntity<'_, S>, expected: &Json) {
        self.check(expected["type"] == *entity.type_info().name, entity, expected);
        for (name, value) in expected["properties"].as_object().unwrap() {
            self.check(same_value(&entity.value(name).unwrap(), value), entity, expected);
        }
    }

    fn check_change<S: Schema>(&mut self, entity: AnyEntity<'_, S>, change: &S::Change) {
        let (index, nested) = change.describe();
        let name = &*entity.type_info().properties[index].name;
        let value = entity.value_at(index).unwrap();
        let expected = self.next(
            &["onEntityProperty", "onNestedEntityProperty", "onEntityProperties"],
            entity.id(),
        );
        let holds = match expected.get("properties") {
            Some(properties) => nested.is_none() && same_value(&value, &properties[name]),
            None => {
                expected["index"] == index
                    && expected["property"] == name
                    && same_value(&value, &expected["value"])
            }
        };
        let path = json!(nested.map_or(&[][..], |nested| nested.path()));
        let is_same_part = path == *expected.get("path").unwrap_or(&json!([]))
            && nested.is_none_or(|it| {
                expected["is_slice"] == it.is_slice()
                    && same_value(&it.old_value(), &expected["old"])
            });
        self.check(holds && is_same_part, (name, value, change), &expected);
    }

    fn check_session_event<S: Schema>(&mut self, world: &World<S>, event: &Event<'_, S>) {
        let mut next = |kind| self.next(&[kind], EntityId::NONE);
        let (holds, expected) = match *event {
            Event::LoggedOn { message } => {
                let expected = next("onLoggedOn");
                (message == expected["server_message"].text(), expected)
            }
            Event::LogOnFailed(LogOnError::Refused { status, message, .. }) => {
                let expected = next("onLogOnFailure");
                // Where the server gave no words, the original client makes some up.
                (
                    expected["status"] == status.0
                        && (message.is_empty() || message == expected["server_message"].text()),
                    expected,
                )
            }
            Event::LoggedOff(reason) => (reason.is_orderly(), next("onLoggedOff")),
            Event::EntitiesReset => {
                let expected = next("onEntitiesReset");
                (expected["keep_player_on_base"] == world.player().is_some(), expected)
            }
            Event::SpaceData { space, entry, is_added } => {
                let expected = next("spaceData");
                let is_same = if is_added {
                    expected["key"] == entry.key && same_bytes(&entry.bytes, &expected["payload"])
                } else {
                    expected["key"] == 0xFFFF
                };
                (
                    is_same
                        && expected["space"] == space.0
                        && expected["entry_id"].bytes() == entry.id.to_le_bytes(),
                    expected,
                )
            }
            Event::Download { id, description, data } => {
                let expected = next("onStreamComplete");
                (
                    expected["stream"] == id
                        && description == expected["description"].text()
                        && same_bytes(data, &expected["payload"]),
                    expected,
                )
            }
            _ => (false, Json::Null),
        };
        self.check(holds, event_name(event), &expected);
    }
}

fn event_name<S: Schema>(event: &Event<'_, S>) -> String {
    match event {
        Event::Skipped(error) => error.to_string(),
        Event::LoggedOff(reason) => reason.to_string(),
        Event::LogOnFailed(error) => error.to_string(),
        _ => "the event".into(),
    }
}

impl<S: Schema> Handler<S> for Checker<'_> {
    fn handle(&mut self, world: &World<S>, id: EntityId, event: &Event<'_, S>) {
        if let Some(restore) = self.expected.pop_front_if(|next| next["event"] == "onRestoreClient")
        {
            self.placing = Some(restore);
        }
        let Some(entity) = world.entity(id) else { return self.check_session_event(world, event) };
        match event {
            Event::Created => {
                if let Some(restore) = self.placing.take_if(|it| it["event"] == "onRestoreClient") {
                    self.check_properties(world.player().unwrap(), &restore);
                }
                let expected = self.next(&["onBasePlayerCreate", "onEntityCreate"], id);
                self.check_properties(entity, &expected);
                self.placing = expected.get("position").is_some().then_some(expected);
            }
            Event::EnterAoi => {
                if self.is_next("onCellPlayerCreate", id) {
                    self.placing = self.expected.pop_front();
                }
                let expected = self.placing.take().unwrap();
                let place =
                    (entity.space().0, entity.vehicle().unwrap_or_default().0, entity.local_pose());
                self.check(
                    place == (expected["space"].int(), expected["vehicle"].int(), expected.pose()),
                    place,
                    &expected,
                );
                self.check_properties(entity, &expected);
            }
            Event::Destroyed if self.is_next("onEntityLeave", id) => {
                self.expected.pop_front();
            }
            Event::ChangeControl { is_controlled, .. } if !self.is_next("onEntityLeave", id) => {
                let expected = self.next(&["onEntityControl"], id);
                self.check(expected["control"] == *is_controlled, is_controlled, &expected);
            }
            Event::Call(call) => {
                let expected = self.next(&["onEntityMethod"], id);
                let (index, args) = call.describe();
                let is_named = expected["index"] == index
                    && expected["method"] == *entity.type_info().client_methods[index].name;
                self.check(
                    is_named && same_value(&Value::List(args), &expected["args"]),
                    call,
                    &expected,
                );
            }
            Event::Changed(change) => self.check_change(entity, change),
            Event::ServerMove(moved) => {
                let expected = self.next(&["onEntityMoveWithError"], id);
                let angles = ["yaw", "pitch", "roll"].map(|angle| expected[angle].float());
                let holds = with_markers(moved) == (expected["position"].floats(), angles)
                    && moved.error.to_array() == expected["position_error"].floats()
                    && expected["vehicle"] == moved.vehicle.0
                    && expected["is_volatile"] == moved.is_volatile;
                self.check(holds, moved, &expected);
            }
            Event::Moved => {
                self.check(entity.position().y > -1000.0, entity, &json!("above the marker"))
            }
            _ => {}
        }
    }
}

/// Makes a recorded call with typed arguments, through the generated mailbox.
#[allow(clippy::needless_borrows_for_generic_args)]
fn call_typed(world: &World<Entities>, action: &Json, args: &[u8]) {
    let entity = world.entity(action["entity"].int::<i32>()).unwrap();
    let method = (action["type"].text(), action["part"].text(), action["method"].text());
    let mut reader = Reader::new(args);
    let mut values = Vec::new();
    let mut seen = |arg: &dyn ToValue| values.push(arg.to_value());
    let sent = include!(concat!(env!("OUT_DIR"), "/arena_calls.rs"));
    assert!(
        sent.is_ok() && same_value(&Value::List(values), &action["args"]),
        "{sent:?}: {action}"
    );
}

fn check_logins(recording: &Recording, ours: &[Sent], theirs: &[Sent]) {
    assert_eq!(ours.len(), theirs.len(), "{}", recording.name());
    let plain = recording.datagrams.iter().find_map(|it| it.get("login_params")).map(Expect::bytes);
    for (ours, theirs) in ours.iter().zip(theirs) {
        assert_eq!(
            (ours.id, ours.reply_id, ours.body.len()),
            (theirs.id, theirs.reply_id, theirs.body.len())
        );
        match LoginMessage::decode(Message {
            id: ours.id,
            reply_id: ours.reply_id,
            body: &ours.body,
        })
        .unwrap()
        {
            LoginMessage::Login { version: VERSION, params, .. }
                if recording.session["rsa"] == true =>
            {
                let params = KEY.decrypt(params).unwrap();
                assert_eq!(
                    LoginParams::from_bytes(&params).unwrap().user,
                    recording.session["user"].text()
                );
                assert!(
                    plain.as_ref().is_none_or(|plain| *plain == params),
                    "{}",
                    recording.name()
                );
            }
            // The first four bytes are the time that solving took.
            LoginMessage::Solution { solution, .. } => assert_eq!(solution, &theirs.body[4..]),
            _ => assert_eq!(ours, theirs),
        }
    }
}

/// The messages that do not depend on how sends are timed, with what cannot be compared blanked.
fn comparable(sent: &[Sent]) -> Vec<Sent> {
    // The original also replies to a switch that was no request.
    let is_kept = |it: &&Sent| it.id != 1 && !(it.id == REPLY && it.body == [0xFF; 4]);
    let mut sent: Vec<_> = sent.iter().filter(is_kept).cloned().collect();
    for message in sent.iter_mut().filter(|message| message.id == 5) {
        // It leaves a ward's space uninitialised.
        message.body[4..8].fill(0);
    }
    sent
}

fn play<S: Schema>(schema: S, recording: &Recording, call: Caller<S>) {
    let mut playback = Playback::new(schema, recording);
    let mut checker = Checker::new(recording);
    let name = recording.name();
    playback.run(&mut checker, call);
    assert_eq!(checker.expected.front(), None, "{name}: not reported");
    assert_eq!(playback.session.status(), Status::Offline, "{name}");
    let failures =
        recording.from("client").filter(|event| event["event"] == "onLogOnFailure").count();
    assert_eq!(playback.errors.len(), failures, "{name}: {:?}", playback.errors);

    check_logins(recording, &playback.ours.to_login_app, &playback.theirs.to_login_app);
    let ours = comparable(&playback.ours.to_base_app);
    let theirs = comparable(&playback.theirs.to_base_app);
    let first_difference =
        (0..ours.len().max(theirs.len())).find(|&at| ours.get(at) != theirs.get(at));
    if let Some(at) = first_difference {
        panic!("{name}: message {at} is {:?}, and was {:?}", ours.get(at), theirs.get(at));
    }
    let keys = |sent: &[Sent]| {
        let mut keys: Vec<_> =
            sent.iter().filter(|it| it.id == 1).map(|it| it.body.clone()).collect();
        keys.dedup();
        keys
    };
    assert_eq!(keys(&playback.ours.to_base_app), keys(&playback.theirs.to_base_app), "{name}");
}

fn with_logins() -> Vec<Recording> {
    let recordings: Vec<_> = Recording::all().into_iter().filter(Recording::has_login).collect();
    assert!(!recordings.is_empty());
    recordings
}

#[test]
fn through_generated_types() {
    assert_eq!(DIGEST.to_string(), "1D05986063935D0D95E4793A26CA455B");
    for recording in with_logins() {
        play(Entities, &recording, call_typed);
    }
}

#[test]
fn through_definitions_loaded_at_run_time() {
    let schema = bw_tests::dynamic_arena();
    for recording in with_logins() {
        play(schema.clone(), &recording, call_by_index);
    }
}
