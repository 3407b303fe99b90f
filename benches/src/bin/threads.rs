//! The server's work for its clients at the end of a tick, on one thread and on two, with no sockets.
//!
//! `cargo run --profile bench -p bw-benches --bin threads -- [CLIENTS]`

#[path = "load/crowd.rs"]
mod crowd;

use std::time::Duration;

use arena::{Entities, server};
use bw_server::testing::{Seat, TestKit};
use bw_server::{Config, Memory};

use self::crowd::Crowd;

const TICKS: usize = 60;

struct Rig {
    kit: TestKit<Crowd, Entities>,
    seats: Vec<Seat>,
    times: Vec<Duration>,
}

impl Rig {
    fn new(clients: usize, threads: usize) -> Self {
        let config = Config { max_clients: clients, threads, ..Config::local() };
        let game = Crowd::spread(clients, config.radius);
        let mut kit =
            TestKit::with(config, Memory::default(), server::definitions(), game).unwrap();
        let mut seats = Vec::new();
        for number in 0..clients {
            let config = bw_runtime::Config::default();
            let seat = kit.connect_with(Entities, &format!("bot{number}"), "", (), config);
            kit[seat].session.world_mut().set_smoothing(|_| None);
            seats.push(seat);
            if number % 500 == 499 {
                kit.run_for(Duration::from_millis(100));
            }
        }
        kit.run_for(Duration::from_secs(2));
        assert_eq!(kit.stats().clients, clients);
        Self { kit, seats, times: Vec::new() }
    }

    /// Every player takes a step, and the server's tick is timed from the end of the game's part.
    fn tick(&mut self) {
        for &seat in &self.seats {
            self.kit[seat].log.clear();
            let player = self.kit[seat].world().player().unwrap();
            let pose = player.pose();
            player.move_to(pose.step_toward(pose.position + [1.0, 0.0, 0.0].into(), 0.4)).unwrap();
        }
        self.kit.server().0.ticked = None;
        while self.kit.game().ticked.is_none() {
            self.kit.step();
        }
        self.times.extend(self.kit.game().ticked.map(|start| start.elapsed()));
    }
}

fn main() -> Result<(), std::num::ParseIntError> {
    let clients = std::env::args().nth(1).map_or(Ok(4000), |it| it.parse())?;
    let mut rigs = [1, 2].map(|threads| Rig::new(clients, threads));
    for _ in 0..TICKS {
        rigs.iter_mut().for_each(Rig::tick);
    }
    let [one, two] = rigs.map(|mut rig| *rig.times.select_nth_unstable(TICKS / 2).1);
    let ratio = one.div_duration_f64(two);
    println!(
        "{clients} clients: {one:.1?} on one thread, {two:.1?} on two, {ratio:.2} times as fast"
    );
    Ok(())
}
