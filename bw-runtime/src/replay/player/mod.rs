//! The player, which decides when each tick is due and hands its records to the [`Playback`].

mod aoi;
mod playback;

use std::fmt;
use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::time::Duration;

use self::playback::Playback;
use super::container::{Header, ReplayFile, Tick};
use super::error::ReplayError;
use super::records::{RecordDecoder, decompress_tick};
use crate::protocol::ProtocolError;
use crate::schema::Schema;
use crate::{EntityId, Handler, Limits, ReplayEvent, World};

const MAX_SPEED: f64 = 1e6;

/// Plays a [`ReplayFile`] into a [`World`]. See the [module](super).
///
/// There is no player, and calls to the server give
/// [`SendError::Offline`](crate::SendError::Offline). An error ends the playing and is returned
/// once; the world keeps all that came before it.
pub struct Replay<S: Schema, R = BufReader<File>> {
    file: ReplayFile<R>,
    playback: Playback<S>,
    speed: f64,
    /// The replay's time that is left before the next tick is due.
    until_tick: Duration,
    is_active: bool,
    is_growing: bool,
}

impl<S: Schema, R: Read> Replay<S, R> {
    /// A replay at its start. The file must have been recorded with these definitions.
    pub fn new(schema: S, file: ReplayFile<R>) -> Result<Self, ReplayError> {
        Self::with_limits(schema, file, Limits::default())
    }

    /// A replay at its start, whose world holds no more than `limits` allow. The file must have
    /// been recorded with these definitions.
    pub fn with_limits(
        schema: S,
        file: ReplayFile<R>,
        limits: Limits,
    ) -> Result<Self, ReplayError> {
        let recorded = file.header().digest;
        let ours = schema.info().digest;
        if recorded != ours {
            return Err(ReplayError::WrongDigest { recorded, ours });
        }
        Ok(Self {
            file,
            playback: Playback::new(World::with_limits(schema, limits)),
            speed: 1.0,
            until_tick: Duration::ZERO,
            is_active: true,
            is_growing: false,
        })
    }

    /// Runs one frame: plays the ticks that fall due in `dt` times the speed, and moves entities.
    ///
    /// The first frame plays only the first tick, whatever the speed. That has the space's data and
    /// entities, so the application can load what they need before it goes on.
    pub fn update(
        &mut self,
        dt: Duration,
        handler: &mut impl Handler<S>,
    ) -> Result<(), ReplayError> {
        let scaled = Duration::try_from_secs_f64(dt.as_secs_f64() * self.speed);
        let time = if self.position() == 0 { Duration::ZERO } else { scaled.unwrap_or(dt) };
        let outcome = self.advance(time, handler);
        self.playback.world.end_frame(handler);
        outcome
    }

    /// Plays the next tick at once, whatever the speed, and returns whether there was one.
    pub fn step(&mut self, handler: &mut impl Handler<S>) -> Result<bool, ReplayError> {
        let outcome = self.play_tick(false, handler);
        self.playback.world.end_frame(handler);
        outcome
    }

    /// Goes to where `position` ticks have been played, or to the end if there are fewer.
    ///
    /// The ticks on the way are all played, methods included, with their moves as teleports. The
    /// format has no key frames, so going back resets the entities and plays from the start.
    pub fn seek(&mut self, position: u32, handler: &mut impl Handler<S>) -> Result<(), ReplayError>
    where
        R: Seek,
    {
        if position < self.position() {
            self.file.rewind()?;
            self.playback.clear(handler);
            self.is_active = true;
            self.until_tick = Duration::ZERO;
        }
        let outcome = self.fast_forward(position, handler);
        self.playback.world.end_frame(handler);
        outcome
    }

    /// How many ticks have been played.
    pub fn position(&self) -> u32 {
        self.file.position()
    }

    /// Whether it has neither finished nor failed. Seeking back makes it active again.
    pub fn is_active(&self) -> bool {
        self.is_active
    }

    /// How fast it plays: 1 is as recorded.
    pub fn speed(&self) -> f64 {
        self.speed
    }

    /// Sets how fast it plays, filters included. A speed of 0 or less pauses it.
    pub fn set_speed(&mut self, speed: f64) {
        self.speed = if speed > 0.0 { speed.min(MAX_SPEED) } else { 0.0 };
    }

    /// Says whether the source is still being written or downloaded. While it is, the replay waits
    /// at its end for more, unless the recording itself says that it is over.
    pub fn set_growing(&mut self, is_growing: bool) {
        self.is_growing = is_growing;
    }

    /// Gives an entity its last move again when it has had none for more than this many ticks, so
    /// that its filter does not run out of samples. The default is 5.
    pub fn set_move_repeats(&mut self, after: Option<u32>) {
        self.playback.repeat_after = after;
    }

    /// The file's header and metadata.
    pub fn header(&self) -> &Header {
        self.file.header()
    }

    /// The entities.
    pub fn world(&self) -> &World<S> {
        &self.playback.world
    }

    /// The world, to set its terrain or smoothing.
    pub fn world_mut(&mut self) -> &mut World<S> {
        &mut self.playback.world
    }

    /// The entities that have a client, if the server was asked to record that.
    pub fn players(&self) -> impl Iterator<Item = EntityId> {
        self.playback.aois.players()
    }

    /// The entities in the area of interest of one of the [players](Self::players).
    pub fn seen_by(&self, player: impl Into<EntityId>) -> impl Iterator<Item = EntityId> {
        self.playback.aois.seen_by(player.into())
    }

    fn fast_forward(
        &mut self,
        position: u32,
        handler: &mut impl Handler<S>,
    ) -> Result<(), ReplayError> {
        while self.position() < position {
            let has_played = self.play_tick(true, handler)?;
            if !has_played {
                break;
            }
        }
        Ok(())
    }

    /// Plays the ticks that fall due in `time`. Each gets its own moment, so filters see even steps
    /// at any frame rate and speed.
    fn advance(
        &mut self,
        mut time: Duration,
        handler: &mut impl Handler<S>,
    ) -> Result<(), ReplayError> {
        while self.is_active && time >= self.until_tick {
            time -= self.until_tick;
            let has_played = self.play_tick(false, handler)?;
            if !has_played && self.is_active {
                // Time stands still until more has come.
                return Ok(());
            }
        }
        self.until_tick = self.until_tick.saturating_sub(time);
        self.playback.world.begin_frame(time);
        Ok(())
    }

    /// Plays the next tick, and returns whether there was one.
    fn play_tick(
        &mut self,
        is_seeking: bool,
        handler: &mut impl Handler<S>,
    ) -> Result<bool, ReplayError> {
        if !self.is_active {
            return Ok(false);
        }
        self.playback.world.begin_frame(std::mem::take(&mut self.until_tick));
        let index = self.position();
        let &Header { tick_rate, ticks, .. } = self.header();
        let may_grow = self.is_growing && !self.playback.has_finished && ticks != Some(index);
        let played = match self.file.next_tick() {
            Ok(Some(tick)) => apply_tick(&mut self.playback, tick, tick_rate, is_seeking, handler)
                .map_err(|error| ReplayError::BadRecord { tick: index, error }),
            Ok(None) | Err(ReplayError::CutOff { .. }) if may_grow => return Ok(false),
            Ok(None) => {
                self.is_active = false;
                self.playback.emit(EntityId::NONE, ReplayEvent::Finished, handler);
                return Ok(false);
            }
            Err(error) => Err(error),
        };
        if let Err(error) = played {
            self.is_active = false;
            return Err(error);
        }
        self.until_tick = Duration::from_secs(1) / u32::from(tick_rate);
        self.playback.emit(EntityId::NONE, ReplayEvent::Tick { index, is_seeking }, handler);
        Ok(true)
    }
}

/// Decodes a tick's records and applies each in turn.
fn apply_tick<S: Schema>(
    playback: &mut Playback<S>,
    tick: Tick<'_>,
    tick_rate: u8,
    is_seeking: bool,
    handler: &mut impl Handler<S>,
) -> Result<(), ProtocolError> {
    playback.begin_tick(tick.game_time, tick_rate, is_seeking, handler)?;
    let bytes = decompress_tick(tick.payload)?;
    let mut records = RecordDecoder::new(&bytes);
    while let Some(record) = records.next(playback.world.schema())? {
        playback.apply(record, handler)?;
    }
    playback.end_tick(handler)
}

impl<S: Schema, R> fmt::Debug for Replay<S, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replay").field("file", &self.file).finish_non_exhaustive()
    }
}
