//! A game's replay as an iterator of events.

use std::collections::{HashSet, VecDeque};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bw_runtime::dynamic::Dynamic;
use bw_runtime::from_fn;
use bw_runtime::game_replay::{self, GameReplay, GameReplayError, GameReplayFile};
use pyo3::exceptions::{PyOSError, PyTypeError};
use pyo3::prelude::*;

use crate::definitions::Roots;
use crate::event::{Event, Note, Options};
use crate::{ReplayError, lock, value_error};

/// So many events are read each time that the GIL is released.
const BATCH: usize = 2048;

/// The definitions of many versions of a game, each loaded once.
#[pyclass(frozen, from_py_object, module = "bigworld")]
#[derive(Clone)]
pub(crate) struct Versions(Arc<game_replay::Versions>);

#[pymethods]
impl Versions {
    #[new]
    fn new(folder: PathBuf) -> Self {
        Self(Arc::new(game_replay::Versions::new(folder)))
    }
}

#[derive(FromPyObject)]
enum VersionsArgument {
    Loaded(Versions),
    Folder(PathBuf),
}

/// A replay of Warships, Korabli, Tanks or Warplanes. Iterate over it for its events.
#[pyclass(frozen, module = "bigworld")]
pub(crate) struct Replay(Mutex<Source>);

enum Source {
    /// No definitions were given.
    Header(Box<GameReplayFile>),
    Playing(Box<Player>),
}

struct Player {
    replay: GameReplay<Dynamic>,
    options: Options,
    notes: VecDeque<Note>,
    /// It is raised once the events before it have been taken.
    failure: Option<GameReplayError>,
}

#[pymethods]
impl Replay {
    #[new]
    #[pyo3(signature = (
        path, *, versions = None, res = None, types = None, members = None,
        moves = true, raw = false, unpack = false, named_args = false,
    ))]
    #[allow(clippy::too_many_arguments, reason = "they are Python's keywords")]
    fn new(
        py: Python<'_>,
        path: PathBuf,
        versions: Option<VersionsArgument>,
        res: Option<Roots>,
        types: Option<Vec<String>>,
        members: Option<Vec<String>>,
        moves: bool,
        raw: bool,
        unpack: bool,
        named_args: bool,
    ) -> PyResult<Self> {
        let versions = match (versions, res) {
            (Some(_), Some(_)) => {
                return Err(PyTypeError::new_err("give versions or res, not both"));
            }
            (Some(VersionsArgument::Loaded(versions)), _) => Some(versions.0),
            (Some(VersionsArgument::Folder(folder)), _) => Some(Versions::new(folder).0),
            (None, res) => res.map(|res| game_replay::Versions::one_set(res.into_vec()).into()),
        };
        let types = types.map(HashSet::from_iter);
        let members = members.map(HashSet::from_iter);
        let options = Options { moves, raw, unpack, named_args, types, members };
        let source = py.detach(|| {
            let file = GameReplayFile::open(&path)?;
            let Some(versions) = versions else { return Ok(Source::Header(file.into())) };
            let mut replay = GameReplay::new(versions.schema_for(&file)?, file)?;
            replay.world_mut().set_smoothing(|_| None);
            let player = Player { replay, options, notes: VecDeque::new(), failure: None };
            Ok(Source::Playing(player.into()))
        });
        match source {
            Ok(source) => Ok(Self(Mutex::new(source))),
            Err(GameReplayError::Io(error)) => Err(PyOSError::new_err((
                error.raw_os_error(),
                error.kind().to_string(),
                path.into_os_string(),
            ))),
            Err(error) => Err(ReplayError::new_err(format!("{}: {error}", path.display()))),
        }
    }

    #[getter]
    fn game(&self, py: Python<'_>) -> String {
        lock(py, &self.0).file().game().to_string()
    }

    #[getter]
    fn version(&self, py: Python<'_>) -> String {
        lock(py, &self.0).file().version().to_string()
    }

    #[getter]
    fn metadata<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let json = lock(py, &self.0).file().metadata().to_string();
        py.import("json")?.call_method1("loads", (json,))
    }

    #[getter]
    fn results<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let json = lock(py, &self.0).file().results().map(ToString::to_string);
        json.map(|json| py.import("json")?.call_method1("loads", (json,))).transpose()
    }

    fn seek(&self, py: Python<'_>, seconds: f64) -> PyResult<()> {
        let time = Duration::try_from_secs_f64(seconds).map_err(value_error)?;
        let mut source = lock(py, &self.0);
        let player = source.player()?;
        player.notes.clear();
        // A failure beyond this time will be met again, after the events before it.
        let earlier = player.failure.take().filter(|_| time >= player.replay.time());
        player.failure = py.detach(|| player.replay.seek(time, &mut ())).err().or(earlier);
        Ok(())
    }

    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__(&self, py: Python<'_>) -> PyResult<Option<Event>> {
        let mut source = lock(py, &self.0);
        let player = source.player()?;
        if player.notes.is_empty() {
            py.detach(|| player.read_batch());
        }
        let Some(note) = player.notes.pop_front() else {
            return player
                .failure
                .take()
                .map_or(Ok(None), |it| Err(ReplayError::new_err(it.to_string())));
        };
        // Making objects can start the garbage collector, and with it any Python code.
        drop(source);
        note.into_event(py).map(Some)
    }
}

impl Source {
    fn file(&self) -> &GameReplayFile {
        match self {
            Self::Header(file) => file,
            Self::Playing(player) => player.replay.file(),
        }
    }

    fn player(&mut self) -> PyResult<&mut Player> {
        match self {
            Self::Header(file) => Err(ReplayError::new_err(format!(
                "events need the definitions of {} {}: give versions or res",
                file.game(),
                file.version()
            ))),
            Self::Playing(player) => Ok(player),
        }
    }
}

impl Player {
    fn read_batch(&mut self) {
        while self.notes.len() < BATCH && self.replay.is_active() {
            let time = self.replay.next_time().as_secs_f64();
            let mut handler = from_fn(|world, id, event| {
                self.notes.extend(self.options.note(time, world, id, event));
            });
            self.failure = self.replay.step(&mut handler).err();
        }
    }
}
