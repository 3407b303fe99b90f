//! A file of calls, which each bot carries out on its own.

use std::collections::HashSet;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use bw_defs::MethodKind;
use bw_runtime::dynamic::Dynamic;
use bw_runtime::stream::Name;
use bw_runtime::{Pose, World};

use crate::input::{Line, Lines};
use crate::lines::Command;
use crate::lines::target::{self, Refusal, Target};

pub(super) const HELP: &str = "A scenario has the lines of `bw connect`, at most one call a tick:
  base.enterWorld [\"$name\"]   $name is the bot's own
  repeat                      From here on, start again after the last line
  cell.say [\"hello\"]
  wait onChat                 Until the server calls this client method
  wait 2.5                    Seconds
A line that cannot be carried out within 30 seconds fails the bot.";

const PATIENCE: Duration = Duration::from_secs(30);
const NAME: &str = "$name";

#[derive(Default)]
pub(super) struct Scenario {
    /// Each with its line's number.
    steps: Vec<(usize, String)>,
    repeats_from: Option<usize>,
}

impl Scenario {
    pub(super) fn read(path: &Path, schema: &Dynamic) -> Result<Self> {
        let mut scenario = Self::default();
        let name = path.display();
        for line in Lines::new(File::open(path).with_context(|| format!("cannot open {name}"))?) {
            let Line { number, bytes } = line.with_context(|| format!("cannot read {name}"))?;
            scenario
                .add(number, bytes, schema)
                .with_context(|| format!("{name}, line {number}"))?;
        }
        Ok(scenario)
    }

    /// All that can be known to be wrong is refused before any bot logs on.
    fn add(&mut self, number: usize, line: Vec<u8>, schema: &Dynamic) -> Result<()> {
        if line == b"repeat" {
            ensure!(
                self.repeats_from.replace(self.steps.len()).is_none(),
                "there is one `repeat` at most"
            );
            return Ok(());
        }
        let methods = |kind: MethodKind, name: &str| {
            let types = schema.definitions().client_types();
            let found =
                Vec::from_iter(types.filter_map(|it| schema.entity(&it.name)?.method(kind, name)));
            ensure!(!found.is_empty(), "no type exposes a {} method {name:?}", kind.name());
            Ok(found)
        };
        match Command::parse(&line)? {
            Command::Comment => return Ok(()),
            Command::Call { side, method, args, .. } => {
                let encoded = methods(side.into(), &method)?.into_iter().map(|it| it.encode(&args));
                encoded.reduce(Result::or).transpose()?;
            }
            Command::Await(method) => drop(methods(MethodKind::Client, &method)?),
            Command::Move { .. } | Command::Pause(_) => {}
            _ => bail!("a scenario has only calls, `move`, `wait` and `repeat`"),
        }
        self.steps.push((number, String::from_utf8(line)?));
        Ok(())
    }
}

/// One bot's way through the scenario.
pub(super) struct Player {
    scenario: Arc<Scenario>,
    /// As it stands inside a JSON string.
    name: String,
    at: usize,
    command: Option<Command>,
    waited: Duration,
    /// The client methods that have been called since the last call to the server.
    heard: HashSet<String>,
}

impl Player {
    pub(super) fn new(scenario: Arc<Scenario>, name: String) -> Self {
        let quoted = serde_json::Value::from(name).to_string();
        let name = quoted[1..quoted.len() - 1].into();
        Self { scenario, name, at: 0, command: None, waited: Duration::ZERO, heard: HashSet::new() }
    }

    pub(super) fn hear(&mut self, method: &Name) {
        if self.at < self.scenario.steps.len() && !self.heard.contains(&**method) {
            self.heard.insert(method.to_string());
        }
    }

    /// Tries the line whose turn it is. Returns whether it has moved the player.
    pub(super) fn advance(&mut self, world: &World<Dynamic>, dt: Duration) -> Result<bool> {
        let Some(&(number, ref line)) = self.scenario.steps.get(self.at) else { return Ok(false) };
        let command = self
            .command
            .take()
            .map_or_else(|| Command::parse(line.replace(NAME, &self.name).as_bytes()), Ok)?;
        self.waited += dt;
        let is_pause = matches!(command, Command::Pause(_));
        match self.carry_out(&command, world) {
            Ok(()) => {
                let is_last = self.at + 1 == self.scenario.steps.len();
                self.at = self.scenario.repeats_from.filter(|_| is_last).unwrap_or(self.at + 1);
                self.waited = Duration::ZERO;
                return Ok(matches!(command, Command::Move { target: Target::Player, .. }));
            }
            Err(Refusal::NotYet(_)) if is_pause || self.waited < PATIENCE => {
                self.command = Some(command)
            }
            Err(Refusal::NotYet(error) | Refusal::Never(error)) => {
                // With no id in it, the same cause reads the same for every bot.
                let cause = error.to_string();
                let player = world.player().map(|it| it.to_string());
                let cause =
                    player.map_or(cause.clone(), |player| cause.replace(&player, "the player"));
                bail!("scenario line {number}: {cause}");
            }
        }
        Ok(false)
    }

    fn carry_out(&mut self, command: &Command, world: &World<Dynamic>) -> Result<(), Refusal> {
        match command {
            Command::Call { target, side, method, args } => {
                target::call(target, target.find(world)?, (*side, method), args)?;
                self.heard.clear();
            }
            Command::Move { target, position, direction } => {
                let entity = target.find(world)?;
                entity.move_to(Pose {
                    position: *position,
                    direction: direction.unwrap_or(entity.direction()),
                })?;
            }
            Command::Pause(time) if self.waited < *time => {
                return Err(Refusal::NotYet(anyhow!("pausing")));
            }
            Command::Await(method) if !self.heard.remove(method) => {
                return Err(Refusal::NotYet(anyhow!("the server did not call {method}")));
            }
            _ => {}
        }
        Ok(())
    }
}
