//! Carries out one command after another on a world. It has no clock and prints nothing.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::{Error, anyhow};
use bw_defs::MethodKind;
use bw_runtime::dynamic::{CallError, Dynamic};
use bw_runtime::protocol::Side;
use bw_runtime::{AnyEntity, Pose, Value, World};

use super::command::Command;
use super::failure::Failure;
use super::target::{Target, types_exposing};

type Entity<'w> = AnyEntity<'w, Dynamic>;

/// The result of one try at a command.
pub(crate) enum Progress<'a> {
    Done(Effect<'a>),
    /// The command is to be tried again, before any other.
    Waiting,
    Failed(Error),
}

/// What a command did, or leaves to the caller.
pub(crate) enum Effect<'a> {
    None,
    /// A call was queued, with these arguments as the server will read them, of `length` bytes.
    Called {
        entity: Entity<'a>,
        side: Side,
        method: &'a str,
        args: Vec<Value>,
        length: usize,
    },
    Moved {
        entity: Entity<'a>,
        pose: Pose,
    },
    /// These entities are to be printed.
    List(Vec<Entity<'a>>),
    Help,
    Quit,
}

pub(crate) struct Interpreter {
    /// How long a command may wait for its entity or its reply.
    timeout: Duration,
    /// The client methods that have been called since the last call to the server.
    received: HashSet<String>,
    /// Whether the current command has been tried before.
    is_retry: bool,
}

impl Interpreter {
    pub(crate) fn new(timeout: Duration) -> Self {
        Self { timeout, received: HashSet::new(), is_retry: false }
    }

    /// Notes that the server has called a client method, for which a `wait` may be waiting.
    pub(crate) fn on_method(&mut self, name: &str) {
        // Bots get the same few methods again and again, so a repeat is not copied.
        if !self.received.contains(name) {
            self.received.insert(name.into());
        }
    }

    /// Tries a command that has been waiting for `waited`.
    pub(crate) fn poll<'a>(
        &mut self,
        command: &'a Command,
        world: &'a World<Dynamic>,
        waited: Duration,
    ) -> Progress<'a> {
        let progress = match command {
            Command::Pause(time) if waited < *time => Progress::Waiting,
            _ => match self.execute(command, world) {
                Ok(effect) => Progress::Done(effect),
                Err(Failure::Transient(_)) if waited < self.timeout => Progress::Waiting,
                Err(Failure::Transient(error) | Failure::Permanent(error)) => {
                    Progress::Failed(error)
                }
            },
        };
        self.is_retry = matches!(progress, Progress::Waiting);
        progress
    }

    fn execute<'a>(
        &mut self,
        command: &'a Command,
        world: &'a World<Dynamic>,
    ) -> Result<Effect<'a>, Failure> {
        match command {
            Command::Call { target, side, method, args } => {
                let effect = call(world, target, *side, method, args)?;
                self.received.clear();
                Ok(effect)
            }
            Command::Move { target, position, direction } => {
                let entity = target.find(world)?;
                let direction = direction.unwrap_or(entity.direction());
                let pose = Pose { position: *position, direction };
                entity.move_to(pose)?;
                Ok(Effect::Moved { entity, pose })
            }
            Command::Await(method) => {
                self.take_received(world.schema(), method)?;
                Ok(Effect::None)
            }
            Command::Entities => {
                let player = Target::Player.find(world)?;
                let mut entities = Vec::from_iter(world.entities());
                if !player.is_in_world() {
                    entities.insert(0, player);
                }
                Ok(Effect::List(entities))
            }
            Command::Help => Ok(Effect::Help),
            Command::Quit => Ok(Effect::Quit),
            Command::Pause(_) | Command::Comment => Ok(Effect::None),
        }
    }

    fn take_received(&mut self, schema: &Dynamic, method: &str) -> Result<(), Failure> {
        if self.received.remove(method) {
            return Ok(());
        }
        // The search of all types is too slow to repeat in each tick of each bot.
        if !self.is_retry && !is_client_method(schema, method) {
            return Err(Failure::Permanent(anyhow!("no type has a client method {method:?}")));
        }
        Err(Failure::Transient(anyhow!("the server did not call {method}")))
    }
}

fn is_client_method(schema: &Dynamic, name: &str) -> bool {
    let types = schema.definitions().client_types();
    types.flat_map(|it| it.methods(MethodKind::Client)).any(|it| it.name == name)
}

fn call<'a>(
    world: &'a World<Dynamic>,
    target: &Target,
    side: Side,
    method: &'a str,
    args: &[Value],
) -> Result<Effect<'a>, Failure> {
    let entity = target.find(world)?;
    let info = entity.type_info();
    let codec = world.schema().entity_at(info.id).and_then(|it| it.method(side.into(), method));
    let Some(codec) = codec else {
        let known = Vec::from_iter(info.exposed(side).iter().map(|it| &*it.name)).join(", ");
        let known = if known.is_empty() { "none" } else { &known };
        let error = anyhow!("{entity} exposes no {side} method {method:?}; it has {known}");
        // The server may yet give the client a player of another type.
        let may_come = *target == Target::Player && types_exposing(world, side, method) > 0;
        return Err(if may_come { Failure::Transient(error) } else { Failure::Permanent(error) });
    };
    entity.call(side, method, args).map_err(|error| match error {
        CallError::Send(error) => error.into(),
        error => Failure::Permanent(error.into()),
    })?;
    let bytes = codec.encode(args).unwrap_or_default();
    let args = codec.decode(&bytes).unwrap_or_else(|_| args.into());
    Ok(Effect::Called { entity, side, method, args, length: bytes.len() })
}

#[cfg(test)]
mod tests {
    use bw_runtime::dynamic::Loader;

    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    /// A world with no player, whose one type has the client method `pong`.
    fn empty_world() -> World<Dynamic> {
        let list = b"<root><ClientServerEntities><Thing/></ClientServerEntities></root>";
        let thing = b"<root><ClientMethods><pong/></ClientMethods></root>";
        let files = [("scripts/entities.xml", &list[..]), ("scripts/entity_defs/Thing.def", thing)];
        World::new(Dynamic::new(Loader::new().files(files).load().unwrap()))
    }

    fn poll(interpreter: &mut Interpreter, line: &str, waited: Duration) -> String {
        let command = Command::parse(line.as_bytes()).unwrap();
        match interpreter.poll(&command, &empty_world(), waited) {
            Progress::Done(_) => "done".into(),
            Progress::Waiting => "waiting".into(),
            Progress::Failed(error) => error.to_string(),
        }
    }

    #[test]
    fn a_line_waits_until_the_timeout_and_a_pause_beyond_it() {
        let interpreter = &mut Interpreter::new(2 * SECOND);
        assert_eq!(poll(interpreter, "base.ping", SECOND), "waiting");
        assert_eq!(poll(interpreter, "base.ping", 2 * SECOND), "there is no player");
        assert_eq!(poll(interpreter, "wait 5", 4 * SECOND), "waiting");
        assert_eq!(poll(interpreter, "wait 5", 5 * SECOND), "done");
    }

    #[test]
    fn a_wait_takes_each_method_once_and_an_unknown_one_fails_at_once() {
        let interpreter = &mut Interpreter::new(2 * SECOND);
        assert_eq!(poll(interpreter, "wait pong", SECOND), "waiting");
        interpreter.on_method("pong");
        assert_eq!(poll(interpreter, "wait pong", SECOND), "done");
        assert_eq!(poll(interpreter, "wait pong", 2 * SECOND), "the server did not call pong");
        assert_eq!(poll(interpreter, "wait pang", SECOND), r#"no type has a client method "pang""#);
    }
}
