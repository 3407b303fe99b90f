//! The server's work for its clients at the end of a tick, on one thread and on two, with no sockets.
//!
//! `cargo run --profile bench -p bw-benches --bin threads -- [CLIENTS]`

#[path = "load/crowd.rs"]
mod crowd;

use std::hint::black_box;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use arena::{Entities, server};
use bw_runtime::mercury::Blowfish;
use bw_server::testing::{Seat, TestKit};
use bw_server::{Config, Memory};

use self::crowd::Crowd;

const TICKS: usize = 60;
/// About as long as a tick of 4,000 clients.
const CONTROL_ROUNDS: usize = 50_000;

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
        let (timer, times) = mpsc::channel();
        self.kit.server().0.timer = Some(timer);
        let before = self.times.len();
        while self.times.len() == before {
            self.kit.step();
            self.times.extend(times.try_iter());
        }
    }
}

/// Times work that shares nothing. Where two cores are threads of one, even that falls short of 2.
fn time_control(threads: usize) -> Duration {
    let work = || {
        let cipher = Blowfish::new(b"control").expect("a key of a valid length");
        (0..CONTROL_ROUNDS / threads).for_each(|_| cipher.encrypt(black_box(&mut [0; 96]), &mut 0));
    };
    let start = Instant::now();
    thread::scope(|scope| {
        for _ in 1..threads {
            scope.spawn(work);
        }
        work();
    });
    start.elapsed()
}

fn print(what: &str, times: [Vec<Duration>; 2]) {
    let [one, two] = times.map(|mut times| *times.select_nth_unstable(TICKS / 2).1);
    let ratio = one.div_duration_f64(two);
    println!("{what}: {one:.1?} on one thread, {two:.1?} on two, {ratio:.2} times as fast");
}

fn main() -> Result<(), std::num::ParseIntError> {
    let clients = std::env::args().nth(1).map_or(Ok(4000), |it| it.parse())?;
    let mut rigs = [1, 2].map(|threads| Rig::new(clients, threads));
    let mut controls = [Vec::new(), Vec::new()];
    for _ in 0..TICKS {
        rigs.iter_mut().for_each(Rig::tick);
        for (times, threads) in controls.iter_mut().zip(1..) {
            times.push(time_control(threads));
        }
    }
    print(&format!("{clients} clients"), rigs.map(|rig| rig.times));
    print("Work that shares nothing", controls);
    Ok(())
}
