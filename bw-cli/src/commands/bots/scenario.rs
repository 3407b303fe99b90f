//! A file of calls, which each bot carries out on its own.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use bw_defs::MethodKind;
use bw_runtime::World;
use bw_runtime::dynamic::Dynamic;

use super::sampler::Replies;
use crate::input::{Line, Lines};
use crate::lines::{Command, Interpreter, Progress, Target};

pub(super) const HELP: &str = "A scenario has the lines of `bw connect`, at most one call a tick:
  base.enterWorld [\"$name\"]   $name is the bot's own
  repeat                      From here on, start again after the last line
  cell.say [\"hello\"]
  wait onChat                 Until the server calls this client method
  wait 2.5                    Seconds
A line that cannot be carried out within 30 seconds fails the bot.";

const TIMEOUT: Duration = Duration::from_secs(30);
const NAME: &str = "$name";

#[derive(Default)]
pub(super) struct Scenario {
    steps: Vec<Step>,
    /// The index of the step that follows the last.
    repeats_from: Option<usize>,
}

/// A line that does something. Each bot parses it with its own name in it.
struct Step {
    number: usize,
    text: String,
    /// For a call, its side and method.
    call: Option<String>,
    /// For a `wait` for a client method, that method.
    awaits: Option<String>,
    /// For a call, the methods that are awaited before the next, each with its name in the report.
    replies: Vec<(String, Arc<str>)>,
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
        scenario.find_replies();
        Ok(scenario)
    }

    fn find_replies(&mut self) {
        for at in 0..self.steps.len() {
            let Some(call) = &self.steps[at].call else { continue };
            let again = &self.steps[self.repeats_from.unwrap_or(self.steps.len())..];
            let later = self.steps[at + 1..].iter().chain(again).take_while(|it| it.call.is_none());
            let awaited = BTreeSet::from_iter(later.filter_map(|step| step.awaits.as_ref()));
            let reply = |method: &String| (method.clone(), format!("{call} → {method}").into());
            self.steps[at].replies = awaited.into_iter().map(reply).collect();
        }
    }

    /// All that can be known to be wrong is refused before any bot logs on.
    fn add(&mut self, number: usize, line: Vec<u8>, schema: &Dynamic) -> Result<()> {
        if line == b"repeat" {
            ensure!(self.repeats_from.is_none(), "there is one `repeat` at most");
            self.repeats_from = Some(self.steps.len());
            return Ok(());
        }
        let methods = |kind: MethodKind, name: &str| {
            let types = schema.definitions().client_types();
            let found =
                Vec::from_iter(types.filter_map(|it| schema.entity(&it.name)?.method(kind, name)));
            ensure!(!found.is_empty(), "no type exposes a {} method {name:?}", kind.name());
            Ok(found)
        };
        let mut call = None;
        let mut awaits = None;
        match Command::parse(&line)? {
            Command::Comment => return Ok(()),
            Command::Call { side, method, args, .. } => {
                // The arguments must suit one of the types that have the method.
                let encoded = methods(side.into(), &method)?.into_iter().map(|it| it.encode(&args));
                encoded.reduce(Result::or).transpose()?;
                call = Some(format!("{side}.{method}"));
            }
            Command::Await(method) => {
                methods(MethodKind::Client, &method)?;
                awaits = Some(method);
            }
            Command::Move { .. } | Command::Pause(_) => {}
            _ => bail!("a scenario has only calls, `move`, `wait` and `repeat`"),
        }
        let text = String::from_utf8(line)?;
        self.steps.push(Step { number, text, call, awaits, replies: Vec::new() });
        Ok(())
    }
}

/// One bot's way through the scenario, at one line a tick.
pub(super) struct ScenarioRunner {
    scenario: Arc<Scenario>,
    /// The bot's name, as it stands inside a JSON string.
    name: String,
    interpreter: Interpreter,
    /// The index of the current step.
    position: usize,
    /// The current step's command, once it has had to wait.
    pending: Option<Command>,
    waited: Duration,
    /// The client time of the last call, and its replies that have yet to come.
    called_at: f64,
    awaited: Vec<(String, Arc<str>)>,
    replies: Replies,
}

impl ScenarioRunner {
    pub(super) fn new(scenario: Arc<Scenario>, name: String, replies: Replies) -> Self {
        let quoted = serde_json::Value::from(name).to_string();
        Self {
            scenario,
            name: quoted[1..quoted.len() - 1].into(),
            interpreter: Interpreter::new(TIMEOUT),
            position: 0,
            pending: None,
            waited: Duration::ZERO,
            called_at: 0.0,
            awaited: Vec::new(),
            replies,
        }
    }

    /// Notes that the server has called a client method, at this client time.
    pub(super) fn on_method(&mut self, name: &str, time: f64) {
        if let Some(at) = self.awaited.iter().position(|(method, _)| method == name) {
            let (_, label) = self.awaited.swap_remove(at);
            self.replies.add(&label, Duration::from_secs_f64(time - self.called_at));
        }
        if self.position < self.scenario.steps.len() {
            self.interpreter.on_method(name);
        }
    }

    /// Tries the current step. Returns whether it has moved the player.
    pub(super) fn advance(&mut self, world: &World<Dynamic>, dt: Duration) -> Result<bool> {
        let Some(step) = self.scenario.steps.get(self.position) else { return Ok(false) };
        let command = match self.pending.take() {
            Some(command) => command,
            None => Command::parse(step.text.replace(NAME, &self.name).as_bytes())?,
        };
        self.waited += dt;
        match self.interpreter.poll(&command, world, self.waited) {
            Progress::Done(_) => {
                if step.call.is_some() {
                    self.called_at = world.client_time();
                    self.awaited.clone_from(&step.replies);
                }
                self.next_step();
                Ok(matches!(command, Command::Move { target: Target::Player, .. }))
            }
            Progress::Waiting => {
                self.pending = Some(command);
                Ok(false)
            }
            Progress::Failed(error) => {
                // With no id in it, the same cause reads the same for every bot.
                let mut cause = error.to_string();
                if let Some(player) = world.player() {
                    cause = cause.replace(&player.to_string(), "the player");
                }
                bail!("scenario line {}: {cause}", step.number)
            }
        }
    }

    fn next_step(&mut self) {
        self.waited = Duration::ZERO;
        self.position += 1;
        if self.position == self.scenario.steps.len()
            && let Some(start) = self.scenario.repeats_from
        {
            self.position = start;
        }
    }
}
