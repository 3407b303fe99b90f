//! What one call into a script may use before it is stopped.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicUsize};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use mlua::{Error, Lua, Result};

/// Steps are counted, and not time, so that a test stops at the same place on any machine.
const MAX_STEPS: i64 = 20_000_000;
/// For loops whose few steps each take long.
const MAX_TIME: Duration = Duration::from_secs(1);
const MAX_GROWTH: usize = 64 << 20;
const MAX_MEMORY: usize = 256 << 20;
/// Calls from Lua through Rust into Lua. Each takes much more of the stack than Lua reckons with.
const MAX_DEPTH: usize = 32;

/// How many of Lua's instructions lie between two checks.
pub(super) const CHECK_INTERVAL: u16 = 200;
/// What something that stays in the world costs, such as an entity or a timer.
pub(super) const OBJECT_COST: usize = 200;
/// What each number, string and table costs that passes from Lua to the world.
pub(super) const VALUE_COST: usize = 16;

#[derive(Default)]
pub(super) struct Budget {
    /// How many calls are under way, one inside another. They share the budget of the outermost.
    depth: AtomicUsize,
    steps_left: AtomicI64,
    memory_at_start: AtomicUsize,
    progress: Mutex<Progress>,
}

/// What only a call that is long enough to be checked has.
#[derive(Default)]
struct Progress {
    deadline: Option<Instant>,
    /// Where it last was while it grew. Lua gives no traceback when memory runs out.
    place: Option<String>,
}

/// A call that is under way. It ends even if the server's own code panics under it.
pub(super) struct Call<'a>(&'a Budget);

impl Drop for Call<'_> {
    fn drop(&mut self) {
        self.0.depth.fetch_sub(1, Relaxed);
    }
}

impl Budget {
    #[inline]
    pub(super) fn begin(&self, lua: &Lua) -> Result<Call<'_>> {
        let depth = self.depth.fetch_add(1, Relaxed);
        let call = Call(self);
        if depth >= MAX_DEPTH {
            return Err(Error::runtime(format!(
                "stack overflow: hooks and transactions may lie {MAX_DEPTH} deep"
            )));
        }
        if depth == 0 {
            self.steps_left.store(MAX_STEPS, Relaxed);
            *self.progress() = Progress::default();
            let used = lua.used_memory();
            self.memory_at_start.store(used, Relaxed);
            lua.set_memory_limit(MAX_MEMORY.min(used + MAX_GROWTH))?;
        }
        Ok(call)
    }

    pub(super) fn steps_left(&self) -> usize {
        self.steps_left.load(Relaxed).max(0) as usize
    }

    pub(super) fn is_spent(&self) -> bool {
        self.steps_left.load(Relaxed) < 0
    }

    #[inline]
    pub(super) fn charge(&self, steps: usize) -> Result<()> {
        let left = self.steps_left.load(Relaxed).saturating_sub_unsigned(steps as u64);
        self.steps_left.store(left, Relaxed);
        if left >= 0 {
            return Ok(());
        }
        Err(Error::runtime(format!(
            "the script was stopped: one call may take {MAX_STEPS} steps and {MAX_TIME:?}"
        )))
    }

    pub(super) fn charge_bytes(&self, bytes: usize) -> Result<()> {
        self.charge(bytes / 4)
    }

    /// Runs every [`CHECK_INTERVAL`] instructions.
    pub(super) fn check(&self, lua: &Lua) -> Result<()> {
        let mut progress = self.progress();
        let now = Instant::now();
        if now > *progress.deadline.get_or_insert(now + MAX_TIME) {
            self.steps_left.store(-1, Relaxed);
        }
        if lua.used_memory() > self.memory_at_start.load(Relaxed) + MAX_GROWTH / 16 {
            let place = lua.inspect_stack(1, |frame| {
                let (file, line) = frame.source().short_src.zip(frame.current_line())?;
                file.ends_with(".lua").then(|| format!("{file}:{line}"))
            });
            progress.place = place.flatten().or(progress.place.take());
        }
        self.charge(CHECK_INTERVAL.into())
    }

    /// The message for a call that has run out of memory, and where that was if it is known.
    pub(super) fn out_of_memory(&self) -> (Option<String>, String) {
        let [growth, all] = [MAX_GROWTH, MAX_MEMORY].map(|bytes| bytes >> 20);
        let message = format!(
            "the script was stopped: one call may take {growth} MiB of memory, and all together {all} MiB"
        );
        (self.progress().place.clone(), message)
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
