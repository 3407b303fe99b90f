//! Who sails each ship. Ships have no names of their own, and the roster's keys are numbers whose
//! meaning changes with each version, so the names in the metadata show which key is the name.

use bw_runtime::dynamic::Dynamic;
use bw_runtime::game_replay::Data;
use bw_runtime::{EntityId, Event, Value};
use serde_json::Value as Json;

/// The numbers and the texts that are known of one player, by their keys.
type Entry = Vec<(i128, Data)>;

pub(super) struct Roster {
    recorder: Option<String>,
    known_names: Vec<String>,
    entries: Vec<Entry>,
}

impl Roster {
    pub(super) fn new(metadata: &Json) -> Self {
        let recorder = metadata["playerName"].as_str().map(String::from);
        let vehicles = metadata["vehicles"].as_array().into_iter().flatten();
        let names = vehicles.filter_map(|vehicle| vehicle["name"].as_str().map(String::from));
        Self { known_names: names.chain(recorder.clone()).collect(), recorder, entries: Vec::new() }
    }

    pub(super) fn recorder(&self) -> Option<&str> {
        self.recorder.as_deref()
    }

    pub(super) fn read(&mut self, event: &Event<'_, Dynamic>) {
        let blobs = match event {
            Event::Call(call)
                if matches!(&*call.name, "onArenaStateReceived" | "onNewPlayerSpawnedInBattle") =>
            {
                call.args.iter().flat_map(blobs_in).collect()
            }
            Event::RawPacket { body, .. } => Data::within_packet(body),
            _ => return,
        };
        for blob in &blobs {
            self.add(blob);
        }
    }

    pub(super) fn name_of(&self, ship: EntityId) -> Option<String> {
        let id = Data::Int(ship.0.into());
        let entry =
            self.entries.iter().find(|entry| entry.iter().any(|(_, value)| *value == id))?;
        let key = self
            .name_key(entry)
            .or_else(|| self.entries.iter().find_map(|it| self.name_key(it)))?;
        match entry.iter().find(|(other, _)| *other == key)? {
            (_, Data::Text(name)) => Some(name.clone()),
            _ => None,
        }
    }

    fn name_key(&self, entry: &Entry) -> Option<i128> {
        let is_name =
            |value: &Data| matches!(value, Data::Text(text) if self.known_names.contains(text));
        entry.iter().find(|(_, value)| is_name(value)).map(|&(key, _)| key)
    }

    fn add(&mut self, data: &Data) {
        let players = elements(data).unwrap_or_default();
        self.entries.extend(players.iter().filter_map(entry));
    }
}

/// Early versions have the roster in a field of their one argument.
fn blobs_in(value: &Value) -> Vec<Data> {
    match value {
        Value::Dict(fields) => fields.iter().flat_map(|(_, field)| blobs_in(field)).collect(),
        _ => Data::inside(value).into_iter().collect(),
    }
}

/// A player is a list of pairs.
fn entry(player: &Data) -> Option<Entry> {
    let mut entry = Entry::new();
    for pair in elements(player)? {
        if let [Data::Int(key), value @ (Data::Int(_) | Data::Text(_))] = elements(pair)? {
            entry.push((*key, value.clone()));
        }
    }
    Some(entry)
}

fn elements(data: &Data) -> Option<&[Data]> {
    match data {
        Data::List(elements) | Data::Tuple(elements) => Some(elements),
        _ => None,
    }
}
