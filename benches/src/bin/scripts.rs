//! What a client's call costs the server when Rust answers it, and when a script does.
//!
//! `cargo run --profile bench -p bw-benches --bin scripts`
//!
//! Only the time inside `Game::on_call` counts: reading the arguments, the handler, and writing its
//! answer into the clients' bundles.

use std::time::{Duration, Instant};

use arena::{Account, ArenaGame, Avatar, Entities, server};
use bw_server::scripts::Scripted;
use bw_server::testing::{TestClient, TestKit};
use bw_server::{ClientId, DecodeError, Game, GameError, Request, World};

const ROUNDS: u32 = 2000;
/// In each tick. That is within a client's limits.
const CALLS: u32 = 30;

struct Timed<G> {
    game: G,
    time: Duration,
}

impl<G: Game> Game for Timed<G> {
    fn on_start(&mut self, world: &mut World) -> Result<(), GameError> {
        self.game.on_start(world)
    }

    fn on_connect(&mut self, world: &mut World, client: ClientId) -> Result<(), GameError> {
        self.game.on_connect(world, client)
    }

    fn on_call(&mut self, world: &mut World, request: &Request<'_>) -> Result<(), DecodeError> {
        let start = Instant::now();
        let outcome = self.game.on_call(world, request);
        self.time += start.elapsed();
        outcome
    }
}

/// It has no rules, so that only the scripts' are at work.
struct Empty;

impl Game for Empty {
    fn on_connect(&mut self, _: &mut World, _: ClientId) -> Result<(), GameError> {
        unreachable!("the scripts have on_connect")
    }

    fn on_call(&mut self, _: &mut World, _: &Request<'_>) -> Result<(), DecodeError> {
        unreachable!("the scripts answer every call")
    }
}

fn main() {
    let scripts = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/arena/scripts");
    println!("{:<8}{:>12}{:>12}", "", "ping", "say");
    for (name, [ping, say]) in
        [("Rust", measure(ArenaGame::default())), ("Lua", measure(Scripted::new(Empty, scripts)))]
    {
        println!("{name:<8}{ping:>12.2?}{say:>12.2?}");
    }
}

fn measure(game: impl Game) -> [Duration; 2] {
    let mut kit = TestKit::new(server::definitions(), Timed { game, time: Duration::ZERO });
    let seat = kit.connect(Entities, "alice");
    let time = |kit: &mut TestKit<Timed<_>, Entities>, call: fn(&TestClient<Entities, ()>)| {
        kit.server().0.time = Duration::ZERO;
        for _ in 0..ROUNDS {
            (0..CALLS).for_each(|_| call(&kit[seat]));
            kit.run_for(kit.world().tick_length());
        }
        kit.run_for(Duration::from_secs(1));
        assert!(
            kit[seat].log.drain(..).count() >= (ROUNDS * CALLS) as usize,
            "the calls are answered"
        );
        kit.game().time / (ROUNDS * CALLS)
    };
    let ping =
        time(&mut kit, |it| it.world().player_as::<Account>().unwrap().base().ping(7).unwrap());
    kit[seat].world().player_as::<Account>().unwrap().base().enter_world("Alice").unwrap();
    kit.run_for(Duration::from_secs(1));
    let say = time(&mut kit, |it| {
        it.world().player_as::<Avatar>().unwrap().cell().say("hello, all").unwrap()
    });
    [ping, say]
}
