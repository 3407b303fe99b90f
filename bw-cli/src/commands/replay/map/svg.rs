//! Lays tracks out on a page. `templates/map.svg.j2` has the drawing itself.

use std::collections::BTreeSet;
use std::fmt::Write;

use anyhow::{Result, ensure};
use bw_runtime::game_replay::GameReplayFile;
use minijinja::Environment;
use minijinja::value::Serde;
use serde::Serialize;

use super::labels::Placer;
use super::{Point, Track};
use crate::terminal::printable;

/// The side of the square that holds the tracks, and the room that they leave within it.
const SIDE: f32 = 1000.0;
const MARGIN: f32 = 50.0;
/// Points nearer than this to the one before add only bytes.
const MIN_STEP: f32 = 1.5;
/// A longer step was no journey, but a jump while out of sight.
const MAX_STEP: f32 = 60.0;
const MAX_NAME: usize = 32;
const MAX_TRACKS: usize = 500;
/// The recorder's team has the first. Blue and orange differ for the colour-blind too.
const COLOURS: [&str; 6] = ["#4cc3ff", "#ff8c42", "#c792ff", "#7ee787", "#ffe066", "#ff7eb6"];

#[derive(Serialize)]
struct Page {
    title: String,
    subtitle: String,
    teams: Vec<Team>,
    vehicles: Vec<Vehicle>,
}

#[derive(Serialize)]
struct Team {
    name: String,
    colour: &'static str,
}

#[derive(Serialize)]
struct Vehicle {
    name: String,
    colour: &'static str,
    is_recorder: bool,
    is_destroyed: bool,
    /// SVG paths of where it was seen, and of straight lines across the gaps.
    seen: String,
    unseen: String,
    start: [i32; 2],
    end: [i32; 2],
    /// The middle of its label, and the point of the label that is nearest to `end`.
    label: [i32; 2],
    leader: [i32; 2],
}

pub(super) fn draw(file: &GameReplayFile, seconds: f64, tracks: &[Track]) -> Result<String> {
    ensure!(tracks.len() <= MAX_TRACKS, "a map shows at most {MAX_TRACKS} vehicles");
    let own_team = tracks.iter().find(|track| track.is_recorder).map(|track| track.team);
    let mut teams = Vec::from_iter(BTreeSet::from_iter(tracks.iter().map(|track| track.team)));
    teams.sort_by_key(|&team| Some(team) != own_team);
    let colour =
        |team| COLOURS[teams.iter().position(|&it| it == team).unwrap_or(0) % COLOURS.len()];

    let project = projection(tracks);
    let end_of =
        |track: &Track| track.runs.iter().flatten().last().map_or([0.0; 2], |&it| project(it));
    let mut placer = Placer::new([4.0, 4.0, SIDE - 4.0, SIDE - 4.0], tracks.iter().map(end_of));
    let mut vehicles = Vec::new();
    for track in tracks {
        let name = clean(track.name.as_deref().unwrap_or_default());
        let end = end_of(track);
        let [left, top, right, bottom] = placer.place(&name, end);
        let (seen, unseen) = paths(track, &project);
        vehicles.push(Vehicle {
            name,
            colour: colour(track.team),
            is_recorder: track.is_recorder,
            is_destroyed: track.is_destroyed,
            seen,
            unseen,
            start: whole(project(track.runs[0][0])),
            end: whole(end),
            label: whole([left.midpoint(right), top.midpoint(bottom)]),
            leader: whole([end[0].clamp(left, right), end[1].clamp(top, bottom)]),
        });
    }
    // What comes last is drawn on top.
    vehicles.sort_by_key(|vehicle| vehicle.is_recorder);

    let team = |&team: &Option<i64>| {
        let name = match team {
            _ if Some(team) == own_team => "Allies".into(),
            _ if own_team.is_some() && teams.len() == 2 => "Enemies".into(),
            Some(number) => format!("Team {number}"),
            None => "No team".into(),
        };
        Team { name, colour: colour(team) }
    };
    let text = |key: &str| clean(file.metadata()[key].as_str().unwrap_or_default());
    let length = format!("{}:{:02}", seconds as u64 / 60, seconds as u64 % 60);
    let facts = [format!("{} {}", file.game(), file.version()), text("dateTime"), length];
    let page = Page {
        title: text("mapDisplayName"),
        subtitle: Vec::from_iter(facts.into_iter().filter(|it| !it.is_empty())).join(" · "),
        teams: teams.iter().take(COLOURS.len()).map(team).collect(),
        vehicles,
    };
    // The name's ending makes the template escape all text.
    let template = include_str!("../../../../templates/map.svg.j2");
    Ok(Environment::new().render_named_str("map.xml", template, Serde(&page))?)
}

/// From the world to the page, with north up and one scale for both axes.
fn projection(tracks: &[Track]) -> impl Fn(Point) -> Point {
    let range = |axis: usize| {
        let values = tracks.iter().flat_map(|track| track.runs.iter().flatten()).map(|it| it[axis]);
        values.fold([f32::MAX, f32::MIN], |[min, max], it| [min.min(it), max.max(it)])
    };
    let [west, east] = range(0);
    let [south, north] = range(1);
    let scale = (SIDE - 2.0 * MARGIN) / (east - west).max(north - south).max(1.0);
    move |[x, z]| {
        [
            SIDE / 2.0 + (x - west.midpoint(east)) * scale,
            SIDE / 2.0 - (z - south.midpoint(north)) * scale,
        ]
    }
}

fn paths(track: &Track, project: &impl Fn(Point) -> Point) -> (String, String) {
    let mut seen = String::new();
    let mut unseen = String::new();
    let mut last: Option<Point> = None;
    for run in &track.runs {
        for (at, [x, y]) in run.iter().map(|&point| project(point)).enumerate() {
            let step = last.map_or(f32::MAX, |[last_x, last_y]| (x - last_x).hypot(y - last_y));
            if at > 0 && at + 1 < run.len() && step < MIN_STEP {
                continue;
            }
            let is_gap = at == 0 || step > MAX_STEP;
            if is_gap && let Some([last_x, last_y]) = last {
                write!(unseen, "M{last_x:.1} {last_y:.1}L{x:.1} {y:.1}").ok();
            }
            write!(seen, "{}{x:.1} {y:.1}", if is_gap { 'M' } else { 'L' }).ok();
            last = Some([x, y]);
        }
    }
    (seen, unseen)
}

fn whole(point: Point) -> [i32; 2] {
    point.map(|it| it.round() as i32)
}

/// XML cannot hold control characters even when they are escaped.
fn clean(text: &str) -> String {
    printable(text)
        .chars()
        .filter(|c| !matches!(c, '\u{FFFE}' | '\u{FFFF}'))
        .take(MAX_NAME)
        .collect()
}
