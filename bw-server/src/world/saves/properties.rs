//! From an entity's state to the properties of a save, and back.

use bw_runtime::stream::{Decode, Encode};
use bw_runtime::{Direction, Pose, Vector3};

use super::SaveError;
use crate::{Kind, Save, SavedProperty, State};

const PLACE: &str = "~place";
const PLACE_LAYOUT: &str =
    "{space: UNICODE_STRING, position: VECTOR3, yaw: FLOAT32, pitch: FLOAT32, roll: FLOAT32}";

pub(super) fn persistent_properties(kind: &Kind, state: &dyn State) -> Vec<SavedProperty> {
    let mut properties = Vec::new();
    for (index, rule) in kind.properties.iter().enumerate() {
        let Some(layout) = rule.saved_as.as_deref() else { continue };
        let bytes = property_bytes(state, index);
        properties.push(SavedProperty { name: (*rule.name).into(), layout: layout.into(), bytes });
    }
    properties
}

pub(in crate::world) fn property_bytes(state: &dyn State, index: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    state.write(index, &mut bytes);
    bytes
}

/// Reads the properties of a save that has the present layouts into `state`.
pub(super) fn restore(save: &Save, kind: &Kind, state: &mut dyn State) -> Result<(), SaveError> {
    for (index, rule) in kind.properties.iter().enumerate() {
        if rule.saved_as.is_some()
            && let Some(saved) = save.property(&rule.name)
            && let Err(error) = state.read(index, &saved.bytes)
        {
            let reason = format!("{}.{}: {error}", kind.name, rule.name);
            return Err(SaveError::Mismatch { name: save.name.clone(), reason });
        }
    }
    Ok(())
}

/// A pose in a named space, as a save holds it.
pub(super) fn place_property(space: &str, pose: Pose) -> SavedProperty {
    let Direction { yaw, pitch, roll } = pose.direction;
    let bytes = (space, (pose.position, [yaw, pitch, roll])).to_bytes();
    let bytes = bytes.expect("a space's name is under 16 MiB");
    SavedProperty { name: PLACE.into(), layout: PLACE_LAYOUT.into(), bytes }
}

pub(super) fn saved_place(save: &Save) -> Option<(String, Pose)> {
    let mut reader = bw_runtime::stream::Reader::new(&save.property(PLACE)?.bytes);
    let space = reader.read().ok()?;
    let position: Vector3 = reader.read().ok()?;
    let [yaw, pitch, roll] = Decode::from_bytes(reader.rest()).ok()?;
    let pose = Pose { position, direction: Direction { yaw, pitch, roll } };
    pose.is_possible().then_some((space, pose))
}
