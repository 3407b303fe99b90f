//! The admin page, its JSON API and `/metrics`. `docs/operating.md` describes them.
//!
//! Set [`Config::admin`], and give the server a data folder, which holds the page's token:
//!
//! ```
//! # bw_runtime::bw_entities!("../bw-runtime/doc-res", server);
//! # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/doc/chat.rs"));
//! use bw_server::{Backend, Config, Server};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! let config = Config { admin: Some("127.0.0.1:0".parse()?), ..Config::local() };
//! let server = Server::bind(config, Backend::open(&folder)?, server::definitions(), Chat::default())?;
//! assert!(server.admin_url().is_some() && folder.path().join("admin.token").exists());
//! # Ok(())
//! # }
//! ```

// HTTP has a thread of its own, in `http`. What needs the world is sent to the tick thread as a job,
// which only copies. Searching, decoding and all JSON are left to the handlers.
mod accounts;
mod code;
mod history;
mod http;
mod log;
mod overview;
mod players;
mod spaces;
mod token;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use mio::Waker;

use self::history::History;
use self::http::{HttpThread, Site};
pub use self::log::log_layer;
use crate::engine::{Engine, Peers};
use crate::net::Work;
use crate::{Config, Game, ServerError, ServerStats, World};

/// Once jobs have taken this much of a tick, the others wait for the next.
const TIME_PER_TICK: Duration = Duration::from_millis(2);
const MAX_WAITING_JOBS: usize = 256;

/// The running server, as a job sees it.
pub(crate) struct Live<'a> {
    pub(crate) world: &'a mut World,
    pub(crate) peers: &'a Peers,
    pub(crate) config: &'a Config,
    pub(crate) stats: ServerStats,
}

type Job = Box<dyn FnOnce(&mut Live<'_>, &History) + Send>;

/// The tick thread's end of the page.
pub(crate) struct Admin(Option<Serving>);

struct Serving {
    url: String,
    jobs: Receiver<Job>,
    /// What jobs have taken of this tick.
    spent: Duration,
    history: History,
    _thread: HttpThread,
}

impl Admin {
    /// Comes before anything is logged.
    pub(crate) fn prepare(config: &Config) {
        if config.admin.is_some() {
            log::keep_unless_subscribed();
        }
    }

    pub(crate) fn start(
        config: &Config,
        folder: Option<PathBuf>,
        waker: &Arc<Waker>,
    ) -> Result<Self, ServerError> {
        let Some(address) = config.admin else { return Ok(Self(None)) };
        let folder = folder.ok_or_else(|| {
            ServerError::Config("`admin` needs a folder for its token: use `Backend::open`, or implement `Storage::folder`".into())
        })?;
        let (sender, jobs) = mpsc::sync_channel(MAX_WAITING_JOBS);
        let site = Site {
            token: token::read_or_make(&folder)?,
            folder,
            jobs: sender,
            waker: waker.clone(),
        };
        let (thread, address) = HttpThread::start(address, site)
            .map_err(ServerError::io(format!("cannot serve the admin page on {address}")))?;
        let url = format!("http://{address}/");
        Ok(Self(Some(Serving {
            url,
            jobs,
            spent: Duration::ZERO,
            history: History::default(),
            _thread: thread,
        })))
    }

    pub(crate) fn url(&self) -> Option<&str> {
        self.0.as_ref().map(|serving| &*serving.url)
    }

    /// The tick thread has done this work from `start` until now.
    #[inline]
    pub(crate) fn note(&mut self, work: Work, start: Instant) {
        if let Some(serving) = &mut self.0 {
            serving.history.note(work, start.elapsed());
        }
    }

    pub(crate) fn end_tick<G: Game>(&mut self, engine: &mut Engine<G>) {
        if let Some(serving) = &mut self.0 {
            serving.spent = Duration::ZERO;
            serving.history.end_tick(&engine.live());
        }
    }

    /// Runs the jobs that are waiting, for as long as this tick has time for them.
    #[inline]
    pub(crate) fn answer<G: Game>(&mut self, engine: &mut Engine<G>) {
        let Some(serving) = &mut self.0 else { return };
        while serving.spent < TIME_PER_TICK
            && let Ok(job) = serving.jobs.try_recv()
        {
            let start = Instant::now();
            job(&mut engine.live(), &serving.history);
            serving.spent += start.elapsed();
        }
    }

    pub(crate) fn stop(&mut self) {
        self.0 = None;
    }
}
