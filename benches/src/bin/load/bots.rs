//! The bots' process. It starts a server, measures both, and prints one [`Run`].

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::thread::sleep;
use std::time::Duration;

use arena::Entities;
use bw_runtime::swarm::{Bot, BotError, Plan, Swarm};
use bw_runtime::{Config, EntityId, Event, Handler, PublicKey, Vector3, World};
use serde::{Deserialize, Serialize};

use crate::{Outcome, Sample, this_program};

/// Time for every view to fill.
const WARM_UP: Duration = Duration::from_secs(5);
const SPEED: f32 = 4.0;
const RANGE: f32 = 40.0;

/// The entities in all bots' worlds, their players included.
static SEEN: AtomicUsize = AtomicUsize::new(0);
/// The most ticks for which the first bot has had no move of an entity in its view.
static LONGEST_WAIT: AtomicU32 = AtomicU32::new(0);

#[derive(Serialize, Deserialize)]
pub(crate) struct Run {
    pub(crate) clients: usize,
    pub(crate) in_view: f64,
    pub(crate) bytes_per_tick: f64,
    pub(crate) logins_per_second: f64,
    pub(crate) failed: usize,
    /// In seconds.
    pub(crate) longest_wait: f64,
    /// The bots, then the server.
    pub(crate) sides: [Side; 2],
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Side {
    pub(crate) microseconds: f64,
    pub(crate) kibibytes: f64,
    pub(crate) growth: f64,
    pub(crate) on_time: f64,
}

struct Wanderer {
    random: fastrand::Rng,
    /// Where it started, and where it is going.
    route: Option<(Vector3, Vector3)>,
    /// The first bot notes the tick of each entity's last move.
    last_moves: Option<HashMap<EntityId, u32>>,
}

impl Handler<Entities> for Wanderer {
    #[inline]
    fn handle(&mut self, world: &World<Entities>, id: EntityId, event: &Event<'_, Entities>) {
        match event {
            Event::Entered => {
                SEEN.fetch_add(1, Ordering::Relaxed);
            }
            Event::Left => {
                SEEN.fetch_sub(1, Ordering::Relaxed);
                if let Some(last_moves) = &mut self.last_moves {
                    last_moves.remove(&id);
                }
            }
            Event::Moved => {
                if let Some(last_moves) = &mut self.last_moves {
                    last_moves.insert(id, world.tick());
                }
            }
            _ => {}
        }
    }

    fn wants_server_moves(&self) -> bool {
        false
    }
}

impl Bot<Entities> for Wanderer {
    fn tick(&mut self, world: &World<Entities>, dt: Duration) -> Result<(), BotError> {
        let Some(player) = world.player().filter(|it| it.is_in_world()) else { return Ok(()) };
        if let Some(&oldest) = self.last_moves.iter().flat_map(|it| it.values()).min() {
            LONGEST_WAIT.fetch_max(world.tick() - oldest + 1, Ordering::Relaxed);
        }
        let pose = player.pose();
        let (home, goal) = self.route.get_or_insert((pose.position, pose.position));
        if pose.position == *goal {
            let x = (self.random.f32() * 2.0 - 1.0) * RANGE;
            let z = (self.random.f32() * 2.0 - 1.0) * RANGE;
            *goal = *home + Vector3::new(x, 0.0, z);
        }
        Ok(player.move_to(pose.step_toward(*goal, SPEED * dt.as_secs_f32()))?)
    }
}

pub(crate) fn run(seconds: u64, clients: usize, bandwidth: &str, layout: &str) -> Outcome {
    let mut server = this_program(&["server", &clients.to_string(), bandwidth, layout])?
        .stdin(Stdio::piped())
        .spawn()?;
    let mut input = server.stdin.take().ok_or("no pipes")?;
    let output = server.stdout.take().ok_or("no pipes")?;
    let mut lines = BufReader::new(output).lines();
    let (address, key): (String, String) =
        serde_json::from_str(&lines.next().ok_or("no server")??)?;
    let mut sample = move |swarm: Option<&Swarm>| -> Outcome<[Sample; 2]> {
        writeln!(input)?;
        let theirs = serde_json::from_str(&lines.next().ok_or("the server has gone")??)?;
        let report = swarm.map(Swarm::report).unwrap_or_default();
        Ok([Sample::of_this_process(report.ticks, report.late_ticks, 0), theirs])
    };

    let empty = sample(None)?;
    let plan =
        Plan { duration: Duration::MAX, logins_per_second: 2000.0, ..Plan::new(address, clients) };
    let ticks_per_second = 1.0 / plan.tick.as_secs_f64();
    let config = Config::new(PublicKey::from_pem(&key)?);
    let swarm = Swarm::start(Entities, config, plan, |number| Wanderer {
        random: fastrand::Rng::with_seed(number as u64),
        route: None,
        last_moves: (number == 1).then(HashMap::new),
    })?;
    while swarm.report().ramp.is_none() {
        sleep(Duration::from_millis(100));
    }
    let mut after = |time| {
        sleep(time);
        sample(Some(&swarm)).map(|samples| (samples, swarm.report()))
    };
    let half = Duration::from_secs(seconds) / 2;
    let (first, before) = after(WARM_UP)?;
    LONGEST_WAIT.store(0, Ordering::Relaxed);
    let (middle, _) = after(half)?;
    let (last, report) = after(half)?;

    let client_ticks =
        (report.elapsed - before.elapsed).as_secs_f64() * ticks_per_second * clients as f64;
    let side = |at: usize| Side {
        microseconds: (last[at].cpu_seconds - first[at].cpu_seconds) * 1e6 / client_ticks,
        kibibytes: (last[at].resident_bytes - empty[at].resident_bytes) / 1024.0 / clients as f64,
        growth: last[at].resident_bytes / middle[at].resident_bytes - 1.0,
        on_time: 1.0
            - (last[at].late_ticks - first[at].late_ticks) as f64
                / (last[at].ticks - first[at].ticks) as f64,
    };
    let run = Run {
        clients,
        in_view: SEEN.load(Ordering::Relaxed) as f64 / clients as f64 - 1.0,
        bytes_per_tick: (report.link.bytes_received - before.link.bytes_received) as f64
            / client_ticks,
        logins_per_second: report.logins_per_second(),
        failed: report.failed().max(last[1].dropped as usize),
        longest_wait: f64::from(LONGEST_WAIT.load(Ordering::Relaxed)) / ticks_per_second,
        sides: [side(0), side(1)],
    };
    println!("{}", serde_json::to_string(&run)?);
    swarm.stop();
    swarm.wait();
    // This closes the server's input, which ends it.
    drop(sample);
    server.wait()?;
    Ok(())
}
