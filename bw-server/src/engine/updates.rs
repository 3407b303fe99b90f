//! The end of a tick for every client: its view, its packets and their cipher, on several threads.
//!
//! Threads take batches of clients in turn. What a batch leaves to be done is done afterwards, in the
//! order of the batches, so the result is the same with any number of threads.

use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use bw_runtime::support::prefetch;

use super::io::{Held, Io, Outlet};
use super::peers::{Peer, Peers};
use crate::world::{Outcome, Scene, Scratch, Viewer};
use crate::{Config, World};

const BATCH: usize = 64;
/// For fewer, starting a thread costs more than it saves.
const MIN_CLIENTS_PER_THREAD: usize = 128;

struct Target<'a> {
    peer: &'a mut Peer,
    viewer: Viewer<'a>,
    is_backlogged: bool,
}

struct Batch<'a, 't> {
    targets: &'t mut [Target<'a>],
    outcome: Outcome,
    held: Held,
}

#[derive(Default)]
pub(super) struct Updater {
    /// One for each thread.
    scratches: Vec<Scratch>,
}

impl Updater {
    /// Updates every client, and disconnects those whose links are past saving.
    pub(super) fn run(
        &mut self,
        world: &mut World,
        peers: &mut Peers,
        now: Duration,
        config: &Config,
        io: &mut impl Io,
    ) {
        let backlogged = peers.backlogged(io);
        let (scene, mut viewers) = world.begin_updates();
        let mut targets = Vec::from_iter(peers.all_mut().map(move |(key, peer)| {
            let viewer = viewers.find(|it| it.id().key == key).expect("a peer has its client");
            Target { peer, is_backlogged: backlogged.contains(&viewer.id()), viewer }
        }));
        targets.sort_by_cached_key(|target| target.viewer.neighbourhood(&scene));

        let threads = config.threads.min(targets.len() / MIN_CLIENTS_PER_THREAD).max(1);
        self.scratches.resize_with(threads, Scratch::default);
        let mut batches = Vec::from_iter(targets.chunks_mut(BATCH).map(Batch::new));
        let queue = Mutex::new(batches.iter_mut());
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let work = |scratch: &mut Scratch, mut outlet: Option<Box<dyn Outlet>>| {
            scratch.begin_tick();
            while let Some(batch) = next() {
                batch.update(&scene, scratch, &mut outlet, now, config.timeout);
            }
        };
        thread::scope(|scope| {
            let (own, others) = self.scratches.split_at_mut(1);
            for scratch in others {
                let outlet = io.open_outlet();
                // If no thread can be started, the others do its share.
                let builder = thread::Builder::new().name("bw-update".into());
                builder.spawn_scoped(scope, || work(scratch, outlet)).ok();
            }
            work(&mut own[0], io.open_outlet());
        });

        let results = Vec::from_iter(batches.into_iter().map(|it| (it.outcome, it.held)));
        for (outcome, held) in results {
            world.apply_outcome(outcome);
            io.send_held(held);
        }
    }
}

impl<'a, 't> Batch<'a, 't> {
    fn new(targets: &'t mut [Target<'a>]) -> Self {
        Self { targets, outcome: Outcome::default(), held: Held::default() }
    }

    fn update(
        &mut self,
        scene: &Scene<'_>,
        scratch: &mut Scratch,
        outlet: &mut Option<Box<dyn Outlet>>,
        now: Duration,
        timeout: Duration,
    ) {
        let Self { targets, outcome, held } = self;
        let mut rest = &mut **targets;
        while let Some(Target { peer, viewer, is_backlogged }) = rest.split_off_first_mut() {
            viewer.prefetch_lists();
            peer.prefetch_for_sending();
            peer.send_update(
                now,
                *is_backlogged,
                |channel| {
                    match channel {
                        Some(channel) => {
                            viewer.update(scene, scratch, outcome, |it| channel.send(it))
                        }
                        None => viewer.defer(scene, outcome),
                    }
                    prefetch_later(rest);
                },
                |route, bytes| match outlet {
                    Some(outlet) if route.stream.is_none() => outlet.send(route, bytes),
                    _ => held.push(route, bytes),
                },
            );
            outcome.departures.extend(peer.expiry(now, timeout).map(|it| (viewer.id(), it)));
        }
    }
}

/// Starts to load the next two targets, each by one more stage.
#[inline]
fn prefetch_later(later: &[Target<'_>]) {
    if let Some(second) = later.get(1) {
        prefetch(&*second.peer);
        second.viewer.prefetch_itself();
    }
    if let Some(next) = later.first() {
        next.viewer.prefetch_lists();
        next.peer.prefetch_channel();
    }
}
