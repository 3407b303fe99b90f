//! Applies a file's packets to a world, when they are due.

use std::fmt;
use std::time::Duration;

use super::error::GameReplayError;
use super::file::GameReplayFile;
use super::packet::Packet;
use crate::protocol::{ProtocolError, Update};
use crate::schema::Schema;
use crate::stream::Reader;
use crate::{Event, Handler, ReplayEvent, World};

/// No match lasts a day, so a later time is damage.
const MAX_SECONDS: f32 = 86_400.0;

/// Plays a [`GameReplayFile`] into a [`World`]. See the [module](super).
///
/// The player who recorded the match is the world's player, and calls to the server give
/// [`SendError::Offline`](crate::SendError::Offline). An error ends the playing and is returned
/// once. The world keeps all that came before it.
pub struct GameReplay<S: Schema> {
    file: GameReplayFile,
    world: World<S>,
    first_type_id: u16,
    /// Where the next packet starts, and how many came before it.
    offset: usize,
    played: usize,
    time: Duration,
    is_active: bool,
}

impl<S: Schema> GameReplay<S> {
    /// A replay at its start. `schema` must be that of the file's game and version.
    pub fn new(schema: S, file: GameReplayFile) -> Result<Self, GameReplayError> {
        let ours = schema.info().digest.to_string();
        if let Some(recorded) = file.digest()
            && !recorded.eq_ignore_ascii_case(&ours)
        {
            return Err(mismatch(
                &file,
                format!("it has the digest {recorded:?}, and they have {ours}"),
            ));
        }
        let first_type_id = schema.info().types.iter().flatten().next().map_or(0, |info| info.id);
        Ok(Self {
            file,
            world: World::new(schema),
            first_type_id,
            offset: 0,
            played: 0,
            time: Duration::ZERO,
            is_active: true,
        })
    }

    /// Runs one frame: plays the packets that fall due in `dt`, and moves entities.
    pub fn update(
        &mut self,
        dt: Duration,
        handler: &mut impl Handler<S>,
    ) -> Result<(), GameReplayError> {
        self.seek(self.time.saturating_add(dt), handler)
    }

    /// Plays the next packets that share one time.
    pub fn step(&mut self, handler: &mut impl Handler<S>) -> Result<(), GameReplayError> {
        self.seek(self.next_time(), handler)
    }

    /// Goes to a time, and plays every packet on the way.
    ///
    /// The format has no key frames, so going back clears the world and plays from the start.
    pub fn seek(
        &mut self,
        time: Duration,
        handler: &mut impl Handler<S>,
    ) -> Result<(), GameReplayError> {
        if time < self.time {
            self.world.clear(handler);
            self.offset = 0;
            self.played = 0;
            self.time = Duration::ZERO;
            self.is_active = true;
        }
        let outcome = self.play_until(time, handler);
        if outcome.is_err() {
            self.is_active = false;
        } else if self.is_active {
            advance_clock(&mut self.time, &mut self.world, time);
        }
        self.world.end_frame(handler);
        outcome
    }

    /// How far it has played. Only [`Self::seek`] takes it back.
    pub fn time(&self) -> Duration {
        self.time
    }

    /// The time of the packets that [`Self::step`] would play.
    pub fn next_time(&self) -> Duration {
        let next = Packet::read(&mut Reader::new(&self.file.stream[self.offset..]));
        next.map_or(self.time, |packet| self.time.max(due(&packet)))
    }

    /// Whether it has neither finished nor failed. Seeking back makes it active again.
    pub fn is_active(&self) -> bool {
        self.is_active
    }

    /// The file, with its metadata and results.
    pub fn file(&self) -> &GameReplayFile {
        &self.file
    }

    /// The entities.
    pub fn world(&self) -> &World<S> {
        &self.world
    }

    /// The world, to set its terrain or smoothing.
    pub fn world_mut(&mut self) -> &mut World<S> {
        &mut self.world
    }

    fn play_until(
        &mut self,
        end: Duration,
        handler: &mut impl Handler<S>,
    ) -> Result<(), GameReplayError> {
        let mut last_time = None;
        while self.is_active {
            let Ok(packet) = Packet::read(&mut Reader::new(&self.file.stream[self.offset..]))
            else {
                self.is_active = false;
                self.file.check_end(self.played, self.offset)?;
                self.world.announce(handler, Event::Replay(ReplayEvent::Finished));
                break;
            };
            // Runs of packets share a time, and converting it is not free.
            if last_time != Some(packet.time) {
                last_time = Some(packet.time);
                let due = due(&packet);
                if due > end {
                    break;
                }
                advance_clock(&mut self.time, &mut self.world, due);
            }
            let number = self.played;
            self.offset += packet.length();
            self.played += 1;
            let update = packet.decode(&self.file.layout, self.first_type_id);
            let update = update.map_err(|error| GameReplayError::BadPacket {
                packet: number,
                error: error.into(),
            })?;
            let Some(update) = &update else {
                self.world
                    .announce(handler, Event::RawPacket { kind: packet.kind, body: packet.body });
                continue;
            };
            let applied = self.world.apply_borrowed(update, handler);
            if matches!(update, Update::CreateCellPlayer { .. }) {
                self.world.disown_player();
            }
            if let Err(error) = applied {
                self.skip_or_fail(number, error, handler)?;
            }
        }
        Ok(())
    }

    #[cold]
    fn skip_or_fail(
        &self,
        packet: usize,
        error: ProtocolError,
        handler: &mut impl Handler<S>,
    ) -> Result<(), GameReplayError> {
        match error {
            // Wrong definitions often decode under wrong names, so their first error ends the playing.
            ProtocolError::Decode(_) | ProtocolError::UnknownType(_) => {
                Err(mismatch(&self.file, error.to_string()))
            }
            ProtocolError::OverLimit(_) => Err(GameReplayError::BadPacket { packet, error }),
            _ => {
                self.world.announce(handler, Event::Skipped(&error));
                Ok(())
            }
        }
    }
}

/// When a packet is due. One whose time is damaged is due at once.
#[inline]
fn due(packet: &Packet<'_>) -> Duration {
    let is_sound = (0.0..=MAX_SECONDS).contains(&packet.time);
    if is_sound { Duration::from_secs_f32(packet.time) } else { Duration::ZERO }
}

fn advance_clock<S: Schema>(clock: &mut Duration, world: &mut World<S>, time: Duration) {
    if time > *clock {
        world.begin_frame(time - *clock);
        *clock = time;
    }
}

fn mismatch(file: &GameReplayFile, cause: String) -> GameReplayError {
    GameReplayError::Mismatch { game: file.game(), version: file.version().clone(), cause }
}

impl<S: Schema> fmt::Debug for GameReplay<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GameReplay")
            .field("file", &self.file)
            .field("time", &self.time)
            .finish_non_exhaustive()
    }
}
