//! Work that a LoginApp can demand before it looks at a login.

use std::fmt;
use std::sync::{Arc, Weak};

use bstr::{BStr, BString};

/// Solves the challenges of one type. It runs on a thread of its own, so it may take its time.
///
/// `cuckoo_cycle` and `delay` are built in. Add others to
/// [`Config::challenges`](crate::Config::challenges):
///
/// ```
/// use std::sync::Arc;
/// use bw_runtime::{Config, login::Cancellation};
///
/// let reverse = |data: &[u8], _: &Cancellation| Ok(data.iter().rev().copied().collect());
/// let mut config = Config::default();
/// config.challenges.push(("reverse".into(), Arc::new(reverse)));
/// ```
pub trait ChallengeSolver: Send + Sync {
    /// The solution for `data`, or why there is none. Long work should watch `cancellation`.
    fn solve(&self, data: &[u8], cancellation: &Cancellation) -> Result<Vec<u8>, String>;
}

impl<F: Fn(&[u8], &Cancellation) -> Result<Vec<u8>, String> + Send + Sync> ChallengeSolver for F {
    fn solve(&self, data: &[u8], cancellation: &Cancellation) -> Result<Vec<u8>, String> {
        self(data, cancellation)
    }
}

/// Tells a solver that its answer is no longer wanted. The default never does.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Option<Weak<()>>);

impl Cancellation {
    /// Whether the login has been cancelled, has timed out or has been dropped.
    pub fn is_cancelled(&self) -> bool {
        self.0.as_ref().is_some_and(|login| login.strong_count() == 0)
    }
}

/// A challenge with its solver, ready to run off the frame.
pub struct Puzzle {
    kind: BString,
    solver: Arc<dyn ChallengeSolver>,
    data: Vec<u8>,
    cancellation: Cancellation,
}

impl Puzzle {
    /// It is cancelled when `wanted` is dropped.
    pub(super) fn new(
        kind: BString,
        solver: Arc<dyn ChallengeSolver>,
        data: Vec<u8>,
        wanted: &Arc<()>,
    ) -> Self {
        Self { kind, solver, data, cancellation: Cancellation(Some(Arc::downgrade(wanted))) }
    }

    /// The type of challenge, such as `cuckoo_cycle`.
    pub fn kind(&self) -> &BStr {
        self.kind.as_ref()
    }

    /// What the server sent, for a host that has it solved elsewhere.
    pub fn data(&self) -> &[u8] {
        &self.data
    }

    /// Does the work.
    pub fn solve(&self) -> Result<Vec<u8>, String> {
        self.solver.solve(&self.data, &self.cancellation)
    }
}

impl fmt::Debug for Puzzle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Puzzle").field("data", &self.data).finish_non_exhaustive()
    }
}
