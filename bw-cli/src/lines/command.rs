//! What a line of input asks for.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use bw_runtime::protocol::Side;
use bw_runtime::{Direction, Value, Vector3};

use super::target::Target;
use crate::arguments::seconds;

pub(crate) const HELP: &str = "Lines:
  base.ping [7]              Call the player's base, with the arguments as a JSON list
  cell.say [\"hi\"]            Call the player's cell
  2401.cell.strike [3]       Call the entity with this id
  Monster.cell.strike [3]    Call the player if it is of this type, or else the nearest that is
  move [10,0,20] [1.5,0,0]   Move the player; yaw, pitch and roll may be left out
  2401.move [10,0,20]        Move another entity that this client controls
  wait 1.5                   Pause for so many seconds
  wait pong                  Pause until the server calls this client method
  entities                   Print every entity
  help, quit, # a comment";

#[derive(Debug)]
pub(crate) enum Command {
    Call { target: Target, side: Side, method: String, args: Vec<Value> },
    Move { target: Target, position: Vector3, direction: Option<Direction> },
    Pause(Duration),
    Await(String),
    Entities,
    Help,
    Quit,
    Comment,
}

impl Command {
    pub(crate) fn parse(line: &[u8]) -> Result<Self> {
        if line.starts_with(b"#") {
            return Ok(Self::Comment);
        }
        let line = str::from_utf8(line).context("the line is not UTF-8")?;
        let end = line.find(|c: char| c.is_whitespace() || matches!(c, '[' | '('));
        let (head, rest) = line.split_at(end.unwrap_or(line.len()));
        let rest = rest.trim();

        for side in [Side::Base, Side::Cell] {
            let call = match head.strip_prefix(&format!("{side}.")) {
                Some(method) => Some(("", method)),
                None => head.split_once(&format!(".{side}.")),
            };
            if let Some((target, method)) = call {
                let target = Target::parse(target);
                let method = method.into();
                return Ok(Self::Call { target, side, method, args: arguments(rest)? });
            }
        }
        let (target, verb) = head.rsplit_once('.').unwrap_or(("", head));
        Ok(match (target, verb, rest) {
            (_, "move", _) => movement(Target::parse(target), rest)
                .context("a move is `move [x, y, z]`, and then `[yaw, pitch, roll]` if you like")?,
            ("", "wait", "") => bail!("`wait` needs seconds or the name of a client method"),
            ("", "wait", _) => match seconds(rest) {
                Ok(time) => Self::Pause(time),
                Err(_) => Self::Await(rest.into()),
            },
            ("", "entities", "") => Self::Entities,
            ("", "help", "") => Self::Help,
            ("", "quit", "") => Self::Quit,
            _ => bail!("expected a line such as `base.ping [7]`; `help` lists them all"),
        })
    }
}

fn arguments(text: &str) -> Result<Vec<Value>> {
    serde_json::from_str(if text.is_empty() { "[]" } else { text }).map_err(|error| {
        let error = error.to_string().replace(" at line 1 column ", " at their column ");
        anyhow!("the arguments must be a JSON list, such as [7, \"hi\"]: {error}")
    })
}

fn movement(target: Target, text: &str) -> Option<Command> {
    let triples = serde_json::Deserializer::from_str(text).into_iter::<[f32; 3]>();
    let (position, direction) = match triples.collect::<Result<Vec<_>, _>>().ok()?[..] {
        [position] => (position, None),
        [position, [yaw, pitch, roll]] => (position, Some(Direction { yaw, pitch, roll })),
        _ => return None,
    };
    Some(Command::Move { target, position: position.into(), direction })
}
