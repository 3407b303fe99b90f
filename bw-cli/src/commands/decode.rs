//! `bw decode`.

use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use bw_defs::MethodKind;
use bw_runtime::Value;
use bw_runtime::dynamic::{Dynamic, EntityCodec};
use bw_runtime::stream::Name;
use clap::Args;
use serde::{Deserialize, Deserializer, Serialize, de};

use crate::events::step_value;
use crate::input::Lines;
use crate::resources::Resources;
use crate::terminal::Output;

/// Turn message bodies into values
///
/// Reads JSON lines such as {"entity":"Account","kind":"method","index":0,"hex":"07000000"} and
/// writes one line for each: {"name":..,"value":..} or {"error":..}. The kinds are method,
/// property, nested, slice, create, base_method and cell_method. Nested and slice need no index,
/// and "before_hex" is the whole property before the change.
#[derive(Args)]
pub(crate) struct Decode {
    /// The file to read, in place of standard input
    file: Option<PathBuf>,

    #[command(flatten)]
    resources: Resources,
}

/// One message. Other keys are ignored.
#[derive(Deserialize)]
#[serde(expecting = "an object with entity, kind, index and hex")]
struct Message {
    entity: Value,
    kind: Kind,
    #[serde(default, deserialize_with = "whole_number")]
    index: Option<usize>,
    hex: String,
    before_hex: Option<String>,
}

/// Data frames write a column of whole numbers as `1.0` once it has had a gap.
fn whole_number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<usize>, D::Error> {
    match Option::<f64>::deserialize(deserializer) {
        Ok(None) => Ok(None),
        Ok(Some(number)) if number as usize as f64 == number => Ok(Some(number as usize)),
        _ => Err(de::Error::custom("`index` is not a whole number")),
    }
}

/// A message that is well formed, and that the definitions cannot read.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Mismatch(String);

fn mismatch(cause: impl ToString) -> Mismatch {
    Mismatch(cause.to_string())
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Method,
    Property,
    Nested,
    Slice,
    Create,
    BaseMethod,
    CellMethod,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Answer {
    Decoded { name: Name, value: Value },
    Changed { name: Name, value: Value, path: Vec<Value>, after_hex: String },
    Created { value: Value },
    Failed { error: String },
}

impl Decode {
    pub(crate) fn run(self, out: &mut Output) -> Result<()> {
        let schema = self.resources.schema()?;
        let path = self.file.filter(|path| path.as_os_str() != "-");
        let unreadable = || match &path {
            Some(path) => format!("cannot read {}", path.display()),
            None => "cannot read the input".into(),
        };
        let source: Box<dyn Read> = match &path {
            Some(path) => Box::new(File::open(path).with_context(unreadable)?),
            None => Box::new(io::stdin()),
        };

        let mut lines = Lines::new(source);
        let mut count = 0;
        let mut failures = 0;
        let mut has_mismatch = false;
        let mut first_failure = None;
        while let Some(line) = lines.next().transpose().with_context(unreadable)? {
            count += 1;
            let answer = match decode(&schema, &line.bytes) {
                Ok(answer) => answer,
                Err(error) => {
                    has_mismatch |= error.is::<Mismatch>();
                    let error = format!("{error:#}");
                    failures += 1;
                    if first_failure.is_none() {
                        first_failure = Some(format!("line {}: {error}", line.number));
                    }
                    Answer::Failed { error }
                }
            };
            out.json(&answer)?;
            // The writer may be waiting for this answer before it sends more.
            if !lines.is_ready() {
                out.flush()?;
            }
        }
        let Some(first) = first_failure else { return Ok(()) };
        let hint = if has_mismatch {
            "\nthe definitions or the dialect probably do not match the version that sent them"
        } else {
            ""
        };
        bail!("{failures} of {count} messages failed, first on {first}{hint}")
    }
}

fn decode(schema: &Dynamic, line: &[u8]) -> Result<Answer> {
    let message: Message = serde_json::from_slice(line).map_err(|error| {
        let rule = if error.is_data() { "" } else { "each line must be one JSON object: " };
        anyhow!("{rule}{}", error.to_string().replace(" at line 1 column ", " at column "))
    })?;
    let by_name = || schema.entity(message.entity.as_str()?);
    let by_id = || schema.entity_at(message.entity.as_i64()?.try_into().ok()?);
    let entity = by_name().or_else(by_id);
    let entity =
        entity.ok_or_else(|| mismatch(format!("there is no client type {}", message.entity)))?;
    let body = hex::decode(&message.hex).context("`hex` is not bytes in hex")?;

    let index = || message.index.context("missing field `index`");
    match message.kind {
        Kind::Method => method(entity, MethodKind::Client, index()?, &body),
        Kind::BaseMethod => method(entity, MethodKind::Base, index()?, &body),
        Kind::CellMethod => method(entity, MethodKind::Cell, index()?, &body),
        Kind::Property => property(entity, index()?, &body),
        Kind::Nested | Kind::Slice => change(entity, &message, &body),
        Kind::Create => {
            Ok(Answer::Created { value: entity.decode_creation(&body).map_err(mismatch)? })
        }
    }
}

fn method(entity: &EntityCodec, kind: MethodKind, index: usize, body: &[u8]) -> Result<Answer> {
    let method = entity.methods(kind).get(index).ok_or_else(|| {
        mismatch(format!("{} has no {} method with index {index}", entity.name(), kind.name()))
    })?;
    let args = method.decode(body).map_err(mismatch)?;
    Ok(Answer::Decoded { name: method.name().clone(), value: args.into() })
}

fn property(entity: &EntityCodec, index: usize, body: &[u8]) -> Result<Answer> {
    let property = entity.property_at(index).ok_or_else(|| {
        mismatch(format!("{} has no client property with index {index}", entity.name()))
    })?;
    let value = property.decode(body).map_err(mismatch)?;
    Ok(Answer::Decoded { name: property.name().clone(), value })
}

fn change(entity: &EntityCodec, message: &Message, body: &[u8]) -> Result<Answer> {
    let is_slice = message.kind == Kind::Slice;
    let property = entity.changed_property(body, is_slice).map_err(mismatch)?;
    if let Some(index) = message.index {
        ensure!(
            property.index() == index,
            "the path in `hex` leads to {}, which has index {}, not {index}",
            property.name(),
            property.index(),
        );
    }
    let mut value = Value::None;
    let change = if let Some(before) = &message.before_hex {
        let before = hex::decode(before).context("`before_hex` is not bytes in hex")?;
        value = property.decode(&before).map_err(mismatch).context("in `before_hex`")?;
        entity.apply(body, is_slice, &mut value).map_err(mismatch)?
    } else {
        // A property with no message id of its own comes whole, as a change with an empty path.
        let change = entity.apply(body, is_slice, &mut value);
        change.context("a change to a part needs `before_hex`")?
    };
    let steps = change.nested().map_or(&[][..], |nested| nested.path());
    Ok(Answer::Changed {
        name: property.name().clone(),
        path: steps.iter().map(step_value).collect(),
        after_hex: hex::encode(property.encode(&value)?),
        value,
    })
}
