//! `bw bots`.

mod movement;
mod sampler;
mod scenario;

use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use bw_runtime::dynamic::Dynamic;
use bw_runtime::swarm::{Bot, BotError, Plan, Report, Swarm};
use bw_runtime::{EntityId, Event, Handler, World};
use bw_server::StopSignal;
use clap::Args;

use self::movement::{Movement, Walker};
use self::sampler::{Replies, Sampler};
use self::scenario::{Scenario, ScenarioRunner};
use crate::arguments::{Server, seconds};
use crate::load_test::{self, Thresholds};
use crate::resources::Resources;
use crate::terminal::{self, Output};
use crate::{Exit, interrupt};

/// Load your own server with many clients, and report how it went
///
/// Their password is the environment variable BIGWORLD_PASSWORD, or none. The exit status is 1 if
/// any bot failed, or if a threshold is passed.
#[derive(Args)]
#[command(after_long_help = scenario::HELP)]
pub(crate) struct Bots {
    #[command(flatten)]
    server: Server,

    /// How many bots
    #[arg(short = 'n', long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    count: u32,

    /// How long they stay once the last has logged on, such as 10s or 5m
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = seconds)]
    duration: Duration,

    /// The most logins a second. The ramp slows down by itself for a server that cannot keep up
    #[arg(long, value_name = "N", default_value_t = 200.0)]
    ramp: f64,

    /// Names are this and a number from 1
    #[arg(long, value_name = "TEXT", default_value = "bot")]
    user_prefix: String,

    /// A file of calls for each bot to make
    #[arg(long, value_name = "FILE")]
    scenario: Option<PathBuf>,

    #[command(flatten)]
    movement: Movement,

    /// Sends a second of each bot
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u8).range(1..))]
    tick_rate: u8,

    /// How many threads [default: one for each 5,000 bots]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,

    /// Write a page with graphs here. `bw report` merges those of several machines
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,

    #[command(flatten)]
    thresholds: Thresholds,

    /// Print the summary as one line of JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    resources: Resources,
}

impl Bots {
    pub(crate) fn run(self, out: &mut Output) -> Result<()> {
        let schema = self.resources.schema()?;
        let count = self.count as usize;
        let scenario = Arc::new(match &self.scenario {
            Some(path) => Scenario::read(path, &schema)?,
            None => Scenario::default(),
        });
        let config = self.server.config()?;
        // A wrong path is better known now than after an hour's run.
        if let Some(path) = &self.report {
            let opened = File::options().create(true).append(true).open(path);
            opened.with_context(|| format!("cannot write {}", path.display()))?;
        }
        let movement = self.movement;
        let prefix = self.user_prefix.clone();
        let defaults = Plan::new(&self.server.address, count);
        let plan = Plan {
            user_prefix: self.user_prefix,
            password: std::env::var_os("BIGWORLD_PASSWORD")
                .unwrap_or_default()
                .into_encoded_bytes()
                .into(),
            logins_per_second: self.ramp,
            duration: self.duration,
            tick: Duration::from_secs(1) / u32::from(self.tick_rate),
            threads: self.threads.unwrap_or(defaults.threads),
            ..defaults
        };
        let signal = interrupt::catch(|| {})?;
        let replies = Replies::default();
        let mut sampler = Sampler::new(&self.server.address, &prefix, count, replies.clone());
        let swarm = Swarm::start(schema, config, plan, move |number| {
            let name = format!("{prefix}{number}");
            let scenario = ScenarioRunner::new(scenario.clone(), name, replies.clone());
            ScriptedBot { scenario, walker: Walker::new(movement, number) }
        })?;

        watch(&swarm, count, &signal, &mut sampler);
        let record = sampler.finish(&swarm.wait());
        load_test::conclude(&record, &self.thresholds, self.report.as_deref(), self.json, out)?;
        if signal.is_requested() {
            bail!(Exit(interrupt::STATUS));
        }
        Ok(())
    }
}

/// Prints progress on standard error until the swarm has finished.
fn watch(swarm: &Swarm, count: usize, signal: &StopSignal, sampler: &mut Sampler) {
    let interval = Duration::from_secs(if io::stderr().is_terminal() { 1 } else { 5 });
    let mut last = swarm.report();
    while !swarm.is_finished() {
        std::thread::sleep(Duration::from_millis(50));
        if signal.is_requested() {
            swarm.stop();
        }
        let now = swarm.report();
        sampler.look(&now);
        if now.elapsed >= last.elapsed + interval {
            terminal::note(progress(&last, &now, count));
            last = now;
        }
    }
}

fn progress(before: &Report, now: &Report, count: usize) -> String {
    let interval = (now.elapsed - before.elapsed).as_secs_f64();
    let rate = |of: fn(&Report) -> u64| of(now).saturating_sub(of(before)) as f64 / interval / 1e3;
    let mut line = format!("{:4} s  {} of {count} online,", now.elapsed.as_secs(), now.online);
    if now.silent > 0 {
        line += &format!(" {} hear nothing,", now.silent);
    }
    let received = rate(|it| it.link.bytes_received);
    let sent = rate(|it| it.link.bytes_sent);
    line += &format!(" {} failed, {received:.1} kB/s in, {sent:.1} kB/s out", now.failed());
    if let Some(time) = now.round_trip(99.0) {
        line += &format!(", round trip p99 {} ms", time.as_millis());
    }
    line
}

struct ScriptedBot {
    scenario: ScenarioRunner,
    walker: Walker,
}

impl Handler<Dynamic> for ScriptedBot {
    #[inline]
    fn handle(&mut self, world: &World<Dynamic>, _: EntityId, event: &Event<'_, Dynamic>) {
        match event {
            Event::Call(call) => self.scenario.on_method(&call.name, world.client_time()),
            Event::Corrected | Event::BecomePlayer => self.walker.forget_home(),
            _ => {}
        }
    }

    fn wants_server_moves(&self) -> bool {
        false
    }
}

impl Bot<Dynamic> for ScriptedBot {
    fn tick(&mut self, world: &World<Dynamic>, dt: Duration) -> Result<(), BotError> {
        let has_moved_player = self.scenario.advance(world, dt)?;
        if has_moved_player {
            self.walker.forget_home();
        }
        self.walker.step(world, dt);
        Ok(())
    }
}
