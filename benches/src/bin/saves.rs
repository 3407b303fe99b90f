//! What a game pays for many saves, timers and triggers.
//!
//! `cargo run --profile bench -p bw-benches --bin saves [-- SAVES]`
//!
//! The test kit runs the storage on the tick's thread, so a look-up's time is all that it
//! costs: the tick that asks, SQLite, and the callback.

use std::error::Error;
use std::path::Path;
use std::time::{Duration, Instant};

use bw_runtime::Pose;
use bw_server::testing::TestKit;
use bw_server::{
    Backend, ClientId, Config, Database, DecodeError, Game, GameError, Query, Request, Save,
    SaveStore, Server, World,
};

use self::generated::{Entities, server};

#[allow(unreachable_pub)]
mod generated {
    bw_runtime::bw_entities!("../defs-fixtures/rpg/res", server);
}

type Kit = TestKit<Idle, Entities>;

const ROUNDS: usize = 1000;

struct Idle;

impl Game for Idle {
    fn on_connect(&mut self, _: &mut World, _: ClientId) -> Result<(), GameError> {
        Err("nobody plays".into())
    }

    fn on_call(&mut self, _: &mut World, _: &Request<'_>) -> Result<(), DecodeError> {
        Ok(())
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let count = std::env::args().nth(1).map_or(Ok(1_000_000), |count| count.parse())?;
    println!("{:<52}{:>12}{:>12}", "", "median", "99%");
    controllers();
    let folder = tempfile::tempdir()?;
    fill(folder.path(), count)?;
    for name in ["first start, which indexes", "unchanged start"] {
        let start = Instant::now();
        let server =
            Server::bind(Config::local(), Backend::open(&folder)?, server::definitions(), Idle)?;
        report(&format!("{name}, {count} saves"), vec![start.elapsed()]);
        server.stop()?;
    }

    let mut kit =
        Kit::with(Config::local(), Database::open(&folder)?, server::definitions(), Idle)?;
    let mut random = fastrand::Rng::with_seed(1);
    let by_name = time_ticks(&mut kit, |world| {
        world.find::<server::Hero>(hero_name(random.usize(..count)), |world, found| {
            *world.shared::<usize>() += usize::from(found.is_ok());
        });
    });
    report("look-up by identifier", by_name);
    let best = time_ticks(&mut kit, |world| {
        world.query::<server::Hero>(Query::highest("level", 100), |world, found| {
            *world.shared::<usize>() += found.map_or(0, |found| found.len());
        });
    });
    report("top 100", best);
    assert_eq!(*kit.server().1.shared::<usize>(), 101 * ROUNDS, "every save was found");
    Ok(())
}

/// One hero for each account.
fn fill(folder: &Path, count: usize) -> Result<(), Box<dyn Error>> {
    let account = |number| format!("player{number}");
    Database::open(folder)?.add_accounts((0..count).map(account), "password")?;
    let mut store = SaveStore::open_to_change(folder)?;
    let mut random = fastrand::Rng::with_seed(0);
    let mut saves = Vec::new();
    for number in 0..count {
        let properties = vec![
            store.encode("name", "UNICODE_STRING", &hero_name(number).into())?,
            store.encode("level", "UINT16", &random.u16(..).into())?,
            store.encode("gold", "UINT32", &random.u32(..).into())?,
            store.encode(
                "mail",
                "[UNICODE_STRING]",
                &vec!["Welcome to the realm".into()].into(),
            )?,
        ];
        saves.push(Save {
            account: account(number),
            name: "hero".into(),
            kind: "Hero".into(),
            properties,
        });
    }
    Ok(store.import(saves, &[])?)
}

/// Names are in another order than accounts, as they are in a real game.
fn hero_name(number: usize) -> String {
    format!("Hero {:08x}", (number as u32).wrapping_mul(0x9E37_79B9))
}

fn controllers() {
    let mut kit = Kit::new(server::definitions(), Idle);
    let world = kit.server().1;
    let field = world.create_space();
    let mut wolves = Vec::new();
    for number in 0..10_000u16 {
        let mut wolf = world.create(server::Wolf::default());
        let position = [number % 100, 0, number / 100].map(|step| f32::from(step) * 30.0);
        wolves.push(wolf.place(field, Pose::at(position)).id());
        wolf.on_proximity(10.0, |_, _| {});
        for hours in 1..=10 {
            wolf.after(Duration::from_secs(3600 * hours), |_| {});
        }
    }
    report("a tick, 100,000 idle timers and 10,000 idle triggers", time_ticks(&mut kit, |_| {}));
    for &id in wolves.iter().step_by(10) {
        if let Some(mut wolf) = kit.server().1.get_mut::<server::Wolf>(id) {
            let goal = wolf.pose().position + [1000.0, 0.0, 100.0].into();
            wolf.move_to_point(goal, 5.0, |_, _| {});
        }
    }
    report("a tick, with 1,000 of the triggers moving", time_ticks(&mut kit, |_| {}));
}

/// The real time that each round takes: `ask`, and one tick's length of simulated time.
fn time_ticks(kit: &mut Kit, mut ask: impl FnMut(&mut World)) -> Vec<Duration> {
    let tick = kit.world().tick_length();
    let mut times = Vec::new();
    for _ in 0..ROUNDS {
        let start = Instant::now();
        ask(kit.server().1);
        kit.run_for(tick);
        times.push(start.elapsed());
    }
    kit.run_for(tick);
    times
}

fn report(name: &str, mut times: Vec<Duration>) {
    times.sort_unstable();
    let [median, high] = [50, 99].map(|percent| times[(times.len() - 1) * percent / 100]);
    println!("{name:<52}{median:>12.2?}{high:>12.2?}");
}
