//! The spaces that are being recorded.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::thread::JoinHandle;

use bw_runtime::protocol::ServerMessage;
use bw_runtime::replay::ReplaySigningKey;
use bw_runtime::stream::{Encode, Rest};
use bw_runtime::support::{PathWriter, RecordEncoder};
use bw_runtime::{Motion, SpaceId};

use super::Happening;
use super::file::FileThread;
use crate::world::entities::Entities;
use crate::world::parts::PartChange;
use crate::world::spaces::DELETE_KEY;
use crate::{Audience, Definitions, World};

struct Recorder {
    file: FileThread,
    records: RecordEncoder,
    /// Each entity's last recorded motion, by slot.
    motions: BTreeMap<usize, Motion>,
}

#[derive(Default)]
pub(crate) struct Recorders {
    by_space: BTreeMap<SpaceId, Recorder>,
    /// The threads of recordings that have been stopped.
    closing: Vec<JoinHandle<()>>,
}

impl World {
    /// Starts to record a space to a new file, which BigWorld's player and ours can both play. It
    /// needs the `replay` feature.
    ///
    /// The file has the space's data, its entities' moves, and the members that are exposed for
    /// replay. It ends at [`Self::stop_recording`], with the space, or when the server stops.
    ///
    /// ```
    /// use bw_runtime::replay::ReplaySigningKey;
    ///
    /// fn record(world: &mut bw_server::World, arena: bw_runtime::SpaceId) -> Result<(), bw_server::GameError> {
    ///     let key = ReplaySigningKey::from_file("replay.privkey")?;
    ///     Ok(world.start_recording(arena, "final.replay", &key, &[("match", "the final")])?)
    /// }
    /// ```
    pub fn start_recording(
        &mut self,
        space: SpaceId,
        path: impl AsRef<Path>,
        key: &ReplaySigningKey,
        metadata: &[(&str, &str)],
    ) -> io::Result<()> {
        if self.spaces.get(space).is_none() || self.recorders.by_space.contains_key(&space) {
            return Err(io::Error::other(format!("space {space} is gone, or is being recorded")));
        }
        let path = path.as_ref();
        let metadata = metadata.iter().map(|&(key, value)| (key.into(), value.into())).collect();
        let file = FileThread::start(self, path, key, &metadata).map_err(|error| {
            io::Error::new(error.kind(), format!("{}: {error}", path.display()))
        })?;
        let path = path.to_owned();
        self.on_rollback(|_| drop(std::fs::remove_file(path)));
        self.at_commit(move |world| world.add_recorder(space, file));
        Ok(())
    }

    /// Ends the recording of a space. Another thread then finishes the file.
    pub fn stop_recording(&mut self, space: SpaceId) {
        self.at_commit(move |world| world.recorders.stop(space, &world.entities));
    }

    fn add_recorder(&mut self, space: SpaceId, file: FileThread) {
        if self.spaces.get(space).is_none() {
            return;
        }
        let mut records = RecordEncoder::default();
        let mut has_data = false;
        for message in self.spaces.data_messages(space) {
            if let ServerMessage::SpaceData { entry, key, value: Rest(value), .. } = message {
                records.space_data(entry, key, value);
                has_data = true;
            }
        }
        // BigWorld's player refuses a first tick with no space data. This deletes no entry.
        if !has_data {
            records.space_data(0, DELETE_KEY, &[]);
        }
        self.recorders.by_space.insert(space, Recorder { file, records, motions: BTreeMap::new() });
        for slot in self.spaces.entities_in(space) {
            self.record(slot, Happening::Entered);
        }
    }
}

impl Recorders {
    #[inline]
    pub(in crate::world) fn note(
        &mut self,
        slot: usize,
        happening: Happening<'_>,
        entities: &Entities,
        definitions: &Definitions,
    ) {
        if let Some(recorder) = self.by_space.get_mut(&entities.headers[slot].space) {
            recorder.note(slot, happening, entities, definitions);
        }
    }

    pub(in crate::world) fn space_data(
        &mut self,
        space: SpaceId,
        entry: u64,
        key: u16,
        value: &[u8],
    ) {
        if let Some(recorder) = self.by_space.get_mut(&space) {
            recorder.records.space_data(entry, key, value);
        }
    }

    pub(in crate::world) fn end_tick(&mut self, ticks: u32, entities: &Entities) {
        self.closing.retain(|thread| !thread.is_finished());
        let has_failed = |_: &SpaceId, recorder: &mut Recorder| {
            recorder.note_moves(entities);
            !recorder.file.add_tick(recorder.records.take(), ticks)
        };
        let failed = self.by_space.extract_if(.., has_failed);
        self.closing.extend(failed.map(|(_, recorder)| recorder.file.close()));
    }

    pub(in crate::world) fn stop(&mut self, space: SpaceId, entities: &Entities) {
        let Some(mut recorder) = self.by_space.remove(&space) else { return };
        recorder.note_moves(entities);
        recorder.records.finish();
        recorder.file.add_tick(recorder.records.take(), 1);
        self.closing.push(recorder.file.close());
    }

    /// Waits until the files of all stopped recordings are whole.
    pub(crate) fn finish_files(&mut self) {
        for thread in self.closing.drain(..) {
            thread.join().ok();
        }
    }
}

impl Recorder {
    fn note(
        &mut self,
        slot: usize,
        happening: Happening<'_>,
        entities: &Entities,
        definitions: &Definitions,
    ) {
        let header = &entities.headers[slot];
        let kind = header.kind(definitions);
        let Some(type_id) = kind.type_id else { return };
        let state = &entities.record(slot).state;
        match happening {
            Happening::Entered => {
                let mut tagged = vec![0];
                for (index, rule) in kind.properties.iter().enumerate() {
                    if let Some(client_index) = rule.client_index.filter(|_| rule.is_in_replays) {
                        tagged[0] += 1;
                        tagged.push(client_index);
                        state.write(index, &mut tagged);
                    }
                }
                self.records.create(header.id, type_id, header.motion(), &tagged);
                self.motions.insert(slot, header.motion());
            }
            Happening::Alighted => {
                self.records.move_entity(header.id, header.motion());
                self.motions.insert(slot, header.motion());
            }
            Happening::Leaving => {
                self.records.delete(header.id);
                self.motions.remove(&slot);
            }
            Happening::Changed { index, parts } => {
                let rule = &kind.properties[index];
                let Some(client_index) = rule.client_index.filter(|_| rule.is_in_replays) else {
                    return;
                };
                let Some(parts) = parts.filter(|_| rule.has_parts) else {
                    let info = definitions.client_type(state.kind());
                    let count = info.map_or(0, |info| info.properties.len());
                    let path = PathWriter::default().replace(client_index.into(), count);
                    let mut body = path.to_bytes().unwrap_or_default();
                    state.write(index, &mut body);
                    return self.records.property(header.id, false, &body);
                };
                for part in parts {
                    match part {
                        PartChange::Nested(body) => self.records.property(header.id, false, body),
                        PartChange::Slice(body) => self.records.property(header.id, true, body),
                    }
                }
            }
            Happening::Called { index, audience, message } => {
                let rule = &kind.methods[index];
                let is_recorded = match audience {
                    Audience::Others | Audience::All => rule.replays_others,
                    Audience::Own => rule.replays_own,
                    Audience::One(_) => false,
                };
                if is_recorded {
                    self.records.method(header.id, message.id, &message.body);
                }
            }
        }
    }

    fn note_moves(&mut self, entities: &Entities) {
        for (&slot, recorded) in &mut self.motions {
            let header = &entities.headers[slot];
            if *recorded != header.motion() {
                *recorded = header.motion();
                self.records.move_entity(header.id, *recorded);
            }
        }
    }
}
