//! The order of callbacks, against the original's entity model fed the same messages.

use bw_runtime::schema::{Call, PropertyChange};
use bw_runtime::{EntityId, Event, SpaceValue, World, from_fn};
use bw_tests::arena::Entities;
use bw_tests::json::{self, Expect};
use bw_tests::playback::{Playback, call_by_index};
use bw_tests::recording::Recording;
use serde_json::Value as Json;

/// An event in the words of the original's log.
pub(crate) fn ours(
    world: &World<Entities>,
    id: EntityId,
    event: &Event<'_, Entities>,
) -> Option<String> {
    let place = || {
        let entity = world.entity(id).unwrap();
        let at = entity.local_pose().position;
        format!("{} {} {} {}", entity.space(), entity.vehicle().unwrap_or_default(), at.x, at.z)
    };
    let (name, details) = match event {
        Event::Created => ("construct", String::new()),
        Event::BecomePlayer => ("onBecomePlayer", String::new()),
        Event::BecomeNonPlayer => ("onBecomeNonPlayer", String::new()),
        Event::EnterAoi => ("onEnterAoI", place()),
        Event::EnterWorld => ("onEnterWorld", String::new()),
        Event::Entered => ("onEntityEnter", String::new()),
        Event::LeaveWorld => ("onLeaveWorld", String::new()),
        Event::Left => ("onEntityLeave", String::new()),
        Event::LeaveAoi => ("onLeaveAoI", String::new()),
        Event::Destroyed => ("onDestroyed", String::new()),
        Event::Moved => ("onPositionUpdated", place()),
        Event::ChangeSpace => ("onChangeSpace", String::new()),
        Event::ChangeVolatile(is_volatile) => {
            ("onChangeReceivingVolatileUpdates", is_volatile.to_string())
        }
        Event::ChangeControl { is_controlled, is_initialising } => {
            ("onChangeControl", format!("{is_controlled} {is_initialising}"))
        }
        Event::Call(call) => ("onMethod", call.describe().0.to_string()),
        Event::Changed(change) => {
            ("onProperty", change.describe().1.is_some_and(|it| it.is_slice()).to_string())
        }
        Event::EntitiesReset => ("onEntitiesReset", String::new()),
        Event::LoggedOn { .. } => ("onLoggedOn", String::new()),
        Event::LoggedOff(_) => ("onLoggedOff", String::new()),
        Event::Download { id, .. } => ("onStreamDataComplete", id.to_string()),
        &Event::SpaceData { entry, is_added, .. } => match (entry.value(), is_added) {
            (SpaceValue::TimeOfDay { initial, rate }, true) => {
                ("onTimeOfDay", format!("{initial} {rate}"))
            }
            (SpaceValue::Geometry { path, transform, .. }, true) => {
                ("onGeometryMapping", format!("{path} {}", transform[3][0]))
            }
            (SpaceValue::Geometry { path, transform, .. }, false) => {
                ("onGeometryMappingDeleted", format!("{path} {}", transform[3][0]))
            }
            (SpaceValue::User(bytes), _) => {
                ("onUserSpaceData", format!("{} {is_added} {}", entry.key, hex::encode(bytes)))
            }
            _ => return None,
        },
        _ => return None,
    };
    Some(format!("{name} {id} {details}"))
}

/// A line of the original's log in the same words, unless it is one that users never hear of.
pub(crate) fn theirs(line: &Json) -> Option<String> {
    let name = line["callback"].text();
    let id = line.get("entity").map_or(0, Expect::int);
    let details = match name {
        _ if name.ends_with("FromStream") => return None,
        "onProperty" | "onNestedProperty" if line["initialising"] == true => return None,
        // The original announces a reset before any login, when there is nothing to reset.
        "onEntitiesReset" if line["message"].is_null() => return None,
        "onProperty" | "onNestedProperty" => {
            return Some(format!("onProperty {id} {}", line["slice"] == true));
        }
        "onEnterAoI" | "onPositionUpdated" => {
            format!(
                "{} {} {} {}",
                line["space"],
                line["vehicle"],
                line["position"][0].float(),
                line["position"][2].float()
            )
        }
        "onChangeReceivingVolatileUpdates" => line["volatile"].to_string(),
        "onChangeControl" => format!("{} {}", line["controlled"], line["initialising"]),
        "onMethod" => line["index"].to_string(),
        "onStreamDataComplete" => line["id"].to_string(),
        "onTimeOfDay" => format!("{} {}", line["initial"].float(), line["rate"].float()),
        "onGeometryMapping" | "onGeometryMappingDeleted" => {
            format!("{} {}", line["path"].text(), line["matrix"][12].float())
        }
        "onUserSpaceData" => format!("{} {} {}", line["key"], line["added"], line["value"].text()),
        _ => String::new(),
    };
    Some(format!("{name} {id} {details}"))
}

#[track_caller]
pub(crate) fn assert_same_order(name: &str, ours: &[String], theirs: &[String]) {
    if let Some(at) = (0..ours.len().max(theirs.len())).find(|&at| ours.get(at) != theirs.get(at)) {
        let around = |log: &[String]| {
            log[at.saturating_sub(2).min(log.len())..log.len().min(at + 6)].join("\n")
        };
        panic!(
            "{name}: callback {at} differs\n\nours:\n{}\n\nthe original's:\n{}",
            around(ours),
            around(theirs)
        );
    }
}

#[test]
fn recordings() {
    let logs = bw_tests::fixture("reference/sessions")
        .read_dir()
        .unwrap()
        .map(|it| it.unwrap().path().join("callbacks.jsonl"));
    let logs = Vec::from_iter(logs.filter(|log| log.exists()));
    assert_eq!(logs.len(), 36);
    for log in &logs {
        let recording =
            Recording::named(log.parent().unwrap().file_name().unwrap().to_str().unwrap());
        let mut playback = Playback::new(Entities, &recording);
        let mut logged = Vec::new();
        playback.session.world_mut().set_smoothing(|_| None);
        let mut logger = from_fn(|world, id, event| {
            if let Some(line) = ours(world, id, event) {
                logged.push(line);
            }
        });
        playback.run(&mut logger, call_by_index);
        drop(logger);
        let expected: Vec<_> = json::read_lines(log).iter().filter_map(theirs).collect();
        assert_same_order(recording.name(), &logged, &expected);
    }
}
