//! `bw bots`.

mod movement;
mod report;
mod scenario;

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use bw_runtime::dynamic::Dynamic;
use bw_runtime::swarm::{Bot, BotError, Plan, Swarm};
use bw_runtime::{EntityId, Event, Handler, World};
use bw_server::StopSignal;
use clap::Args;

use self::movement::{Movement, Walker};
use self::scenario::{Scenario, ScenarioRunner};
use crate::arguments::{Server, seconds};
use crate::resources::Resources;
use crate::terminal::{self, Output};
use crate::{Exit, interrupt};

/// Load your own server with many clients, and report how it went
///
/// Their password is the environment variable BIGWORLD_PASSWORD, or none. The exit status is 1 if
/// any bot failed.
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

    /// Print the report as one line of JSON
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
        let swarm = Swarm::start(schema, self.server.config()?, plan, move |number| ScriptedBot {
            scenario: ScenarioRunner::new(scenario.clone(), format!("{prefix}{number}")),
            walker: Walker::new(movement, number),
        })?;

        watch(&swarm, count, &signal);
        let report = swarm.wait();
        let printed = if self.json {
            out.json(&report::json(&report, count))
        } else {
            report::text(&report, count).iter().try_for_each(|line| out.line(line))
        };
        // The failure comes first, or a reader that has gone would turn it into a success.
        ensure!(report.failed() == 0, "{} of {count} bots failed", report.failed());
        printed?;
        if signal.is_requested() {
            bail!(Exit(interrupt::STATUS));
        }
        Ok(())
    }
}

/// Prints progress on standard error until the swarm has finished.
fn watch(swarm: &Swarm, count: usize, signal: &StopSignal) {
    let interval = Duration::from_secs(if io::stderr().is_terminal() { 1 } else { 5 });
    let mut last = swarm.report();
    while !swarm.is_finished() {
        std::thread::sleep(Duration::from_millis(50));
        if signal.is_requested() {
            swarm.stop();
        }
        let now = swarm.report();
        if now.elapsed >= last.elapsed + interval {
            terminal::note(report::progress(&last, &now, count));
            last = now;
        }
    }
}

struct ScriptedBot {
    scenario: ScenarioRunner,
    walker: Walker,
}

impl Handler<Dynamic> for ScriptedBot {
    #[inline]
    fn handle(&mut self, _: &World<Dynamic>, _: EntityId, event: &Event<'_, Dynamic>) {
        match event {
            Event::Call(call) => self.scenario.on_method(&call.name),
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
