//! A server and its clients in one process, on simulated time, with no sockets.
//!
//! ```
//! # bw_runtime::bw_entities!("../bw-runtime/doc-res", server);
//! # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/doc/chat.rs"));
//! use bw_server::testing::TestKit;
//!
//! # fn main() -> Result<(), bw_runtime::SendError> {
//! let mut kit = TestKit::new(server::definitions(), Chat::default());
//! let alice = kit.connect(Entities, "alice");
//! let bob = kit.connect(Entities, "bob");
//! kit.run_until(|kit| kit[bob].world().of::<Avatar>().count() == 2);
//!
//! kit[alice].world().player_as::<Avatar>().unwrap().cell().say("hello")?;
//! kit.run_until(|kit| kit[bob].has_heard(r#"Avatar 1 onChat("hello")"#));
//! # Ok(())
//! # }
//! ```

mod client;
mod wire;

use std::ops::{Index, IndexMut};
use std::sync::Arc;
use std::time::Duration;

use bw_runtime::schema::Schema;
use bw_runtime::{BadLink, Handler, Way};

pub use self::client::TestClient;
use self::wire::{SERVER, Wire};
use crate::backend::BufferedStorage;
use crate::engine::{Engine, LoginChecker};
use crate::{
    Authenticator, Config, Definitions, Game, Memory, ServerError, ServerStats, Storage, World,
};

/// The time between clients' frames.
const FRAME: Duration = Duration::from_millis(20);
const MAX_WAIT: Duration = Duration::from_secs(600);
/// The server's keys and challenges come from this, so that a test runs the same way each time.
const SECRETS_SEED: u64 = 0;
/// So does the date, which bans and replays need. This is the start of 2027.
const STARTED: Duration = Duration::from_secs(1_798_761_600);

/// Names one client of a [`TestKit`]. `kit[seat]` is that client.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seat(usize);

/// A real server and real client sessions, joined by a link that a test controls. Only RSA is
/// left out. `H` is the handler that each client has. See the [module](self).
pub struct TestKit<G, S: Schema, H = ()> {
    engine: Engine<G>,
    wire: Wire,
    clients: Vec<TestClient<S, H>>,
    next_tick: Duration,
}

impl<G: Game, S: Schema, H: Handler<S>> TestKit<G, S, H> {
    /// A server that lets guests in and has no accounts.
    ///
    /// # Panics
    ///
    /// If the game does not start.
    pub fn new(definitions: Definitions, game: G) -> Self {
        Self::with(Config::local(), Memory::default(), definitions, game)
            .expect("the server starts")
    }

    /// A server with these settings, and with the accounts and saves of `backend`.
    pub fn with(
        config: Config,
        mut backend: impl Authenticator + Storage + Clone + 'static,
        definitions: Definitions,
        game: G,
    ) -> Result<Self, ServerError> {
        let checker =
            LoginChecker::new(None, Arc::new(backend.clone()), definitions.client.digest, &config);
        let world = World::open(definitions, &config, &mut backend, &game.migrations(), STARTED)?;
        let storage = BufferedStorage::new(Box::new(backend));
        let secrets = Box::new(fastrand::Rng::with_seed(SECRETS_SEED));
        let engine = Engine::start(config, world, game, None, secrets)?;
        Ok(Self {
            engine,
            wire: Wire::new(checker, storage),
            clients: Vec::new(),
            next_tick: Duration::ZERO,
        })
    }

    /// Adds a client with this handler and these settings, and starts its login. Each client has
    /// an IP address of its own.
    pub fn connect_with(
        &mut self,
        schema: S,
        name: &str,
        password: &str,
        handler: H,
        config: bw_runtime::Config,
    ) -> Seat {
        let config =
            bw_runtime::Config { public_key: None, allows_unencrypted_login: true, ..config };
        let seat = Seat(self.clients.len());
        let mut client = TestClient::new(schema, config, handler, seat);
        client.session.log_on(&SERVER.to_string(), name, password).expect("a login can start");
        self.clients.push(client);
        seat
    }

    /// Makes all UDP traffic suffer these conditions, in each direction.
    pub fn simulate(&mut self, conditions: BadLink) {
        self.simulate_each_way(conditions, BadLink { seed: !conditions.seed, ..conditions });
    }

    /// Gives each direction its own conditions. All clients share a direction's bottleneck.
    pub fn simulate_each_way(&mut self, to_server: BadLink, to_clients: BadLink) {
        self.wire.up.set(to_server);
        self.wire.down.set(to_clients);
    }

    /// The bytes that wait for the bottleneck in one direction.
    pub fn queued(&self, way: Way) -> usize {
        match way {
            Way::ToServer => self.wire.up.queued(),
            Way::ToClient => self.wire.down.queued(),
        }
    }

    /// The bytes of all the datagrams that have been sent in one direction, lost or not, with
    /// their IP and UDP headers.
    pub fn bytes_sent(&self, way: Way) -> u64 {
        match way {
            Way::ToServer => self.wire.bytes_up,
            Way::ToClient => self.wire.bytes_down,
        }
    }

    /// The simulated time since the start.
    pub fn now(&self) -> Duration {
        self.wire.now
    }

    /// The game.
    pub fn game(&self) -> &G {
        &self.engine.game
    }

    /// The server's world.
    pub fn world(&self) -> &World {
        &self.engine.world
    }

    /// The game and its world, to change.
    pub fn server(&mut self) -> (&mut G, &mut World) {
        (&mut self.engine.game, &mut self.engine.world)
    }

    /// The server's counts.
    pub fn stats(&self) -> ServerStats {
        self.engine.stats()
    }

    /// Runs for this much simulated time.
    pub fn run_for(&mut self, time: Duration) {
        let end = self.now() + time;
        while self.now() < end {
            self.step();
        }
    }

    /// Runs until `condition` holds.
    ///
    /// # Panics
    ///
    /// If it does not within ten simulated minutes.
    #[track_caller]
    pub fn run_until(&mut self, mut condition: impl FnMut(&Self) -> bool) {
        let end = self.now() + MAX_WAIT;
        while !condition(self) {
            assert!(self.now() < end, "the condition did not come to hold");
            self.step();
        }
    }

    /// Runs one frame of every client, and of the server.
    pub fn step(&mut self) {
        self.run_clients();
        self.wire.deliver(&mut self.engine);
        while self.next_tick <= self.wire.now {
            self.wire.tick(&mut self.engine, 1);
            self.next_tick += self.engine.config().tick();
        }
    }

    /// Holds the server up for this long while clients run on. Then it runs one tick and skips
    /// the others that it has missed, as an overloaded server does.
    pub fn stall(&mut self, time: Duration) {
        let end = self.now() + time;
        let length = self.engine.config().tick();
        while self.now() < end {
            self.run_clients();
        }
        self.wire.deliver(&mut self.engine);
        if let Some(overdue) = self.now().checked_sub(self.next_tick) {
            let ticks = 1 + overdue.div_duration_f64(length) as u32;
            self.wire.tick(&mut self.engine, ticks);
            self.next_tick += length * ticks;
        }
    }

    fn run_clients(&mut self) {
        self.wire.now += FRAME;
        for (seat, client) in self.clients.iter_mut().enumerate() {
            client.frame(Seat(seat), &mut self.wire);
        }
    }

    /// Stops the server as Ctrl-C would: it logs everyone off and saves.
    pub fn stop(&mut self) {
        self.engine.stop(&mut self.wire);
        self.step();
        self.run_until(|kit| !kit.engine.is_closing());
        self.engine.save_all(&mut self.wire);
        self.step();
    }
}

impl<G: Game, S: Schema> TestKit<G, S> {
    /// Adds a guest with default settings, and runs until it has its player or has been refused.
    #[track_caller]
    pub fn connect(&mut self, schema: S, name: &str) -> Seat {
        self.log_in(schema, name, "")
    }

    /// Adds a client with a password and default settings, and runs until it has its player or has
    /// been refused.
    #[track_caller]
    pub fn log_in(&mut self, schema: S, name: &str, password: &str) -> Seat {
        let seat = self.connect_with(schema, name, password, (), bw_runtime::Config::default());
        self.run_until(|kit| kit[seat].world().player().is_some() || !kit[seat].is_active());
        seat
    }
}

impl<G, S: Schema, H> Index<Seat> for TestKit<G, S, H> {
    type Output = TestClient<S, H>;

    fn index(&self, seat: Seat) -> &Self::Output {
        &self.clients[seat.0]
    }
}

impl<G, S: Schema, H> IndexMut<Seat> for TestKit<G, S, H> {
    fn index_mut(&mut self, seat: Seat) -> &mut Self::Output {
        &mut self.clients[seat.0]
    }
}
