//! `--map`: where each vehicle went.

mod labels;
mod roster;
mod svg;

use std::collections::BTreeMap;

use anyhow::Result;
use bw_runtime::dynamic::Dynamic;
use bw_runtime::game_replay::{Game, GameReplayFile};
use bw_runtime::{AnyEntity, EntityId, Event, Handler, Value, World};

use self::roster::Roster;

/// East and north.
type Point = [f32; 2];

/// What is known of one vehicle.
#[derive(Default)]
struct Track {
    name: Option<String>,
    team: Option<i64>,
    is_recorder: bool,
    is_destroyed: bool,
    /// A new run starts each time that it comes into sight.
    runs: Vec<Vec<Point>>,
}

/// A handler that follows every vehicle.
pub(super) struct Tracks {
    game: Game,
    tracks: BTreeMap<EntityId, Track>,
    roster: Roster,
    seconds: f64,
}

impl Tracks {
    pub(super) fn new(file: &GameReplayFile) -> Self {
        let roster = Roster::new(file.metadata());
        Self { game: file.game(), tracks: BTreeMap::new(), roster, seconds: 0.0 }
    }

    /// The picture, as an SVG document.
    pub(super) fn draw(mut self, file: &GameReplayFile) -> Result<String> {
        for (&id, track) in &mut self.tracks {
            let name = track.name.take().or_else(|| self.roster.name_of(id));
            track.is_recorder = name.is_some() && name.as_deref() == self.roster.recorder();
            track.name = Some(name.unwrap_or_else(|| format!("Vehicle {id}")));
            track.runs.retain(|run| !run.is_empty());
        }
        let tracks = self.tracks.into_values().filter(|track| !track.runs.is_empty());
        svg::draw(file, self.seconds, &Vec::from_iter(tracks))
    }

    fn is_vehicle(&self, entity: AnyEntity<'_, Dynamic>) -> bool {
        match (self.game, &*entity.type_info().name) {
            (Game::Warplanes, name) => matches!(name, "Avatar" | "AvatarBot"),
            (_, name) => name == "Vehicle",
        }
    }
}

impl Handler<Dynamic> for Tracks {
    fn handle(&mut self, world: &World<Dynamic>, id: EntityId, event: &Event<'_, Dynamic>) {
        if matches!(self.game, Game::Warships | Game::Korabli) {
            self.roster.read(event);
        }
        let Some(entity) = world.entity(id).filter(|&entity| self.is_vehicle(entity)) else {
            return;
        };
        self.seconds = world.client_time();
        let track = self.tracks.entry(id).or_default();
        match event {
            Event::Entered => {
                track.runs.push(Vec::new());
                track.read_state(entity);
                track.extend(entity);
            }
            Event::Changed(change) if matches!(&*change.name, "health" | "isAlive") => {
                let was_destroyed = track.is_destroyed;
                track.read_state(entity);
                // It has come back to life somewhere else.
                if was_destroyed && !track.is_destroyed {
                    track.runs.push(Vec::new());
                }
            }
            Event::Moved if !track.is_destroyed => track.extend(entity),
            _ => {}
        }
    }
}

impl Track {
    /// Each game has its own names for these properties.
    fn read_state(&mut self, entity: AnyEntity<'_, Dynamic>) {
        let value = |name| entity.value(name).unwrap_or(Value::None);
        let tank = value("publicInfo");
        let names = [&tank["name"], &value("objectName")];
        self.name = names.iter().find_map(|name| name.as_str()).map(String::from);
        self.team = [&tank["team"], &value("teamId"), &value("teamIndex")]
            .iter()
            .find_map(|it| it.as_i64());
        let life = value("isAlive").as_f64().or(value("health").as_f64());
        self.is_destroyed = life.is_some_and(|life| life <= 0.0);
    }

    fn extend(&mut self, entity: AnyEntity<'_, Dynamic>) {
        let position = entity.position();
        let point = [position.x, position.z];
        // A vehicle that has yet to be placed is at the origin.
        let is_placed = point != [0.0, 0.0] && point.iter().all(|it| it.is_finite());
        if let Some(run) = self.runs.last_mut()
            && is_placed
            && run.last() != Some(&point)
        {
            run.push(point);
        }
    }
}
