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

use crate::input::Lines;
use crate::resources::Resources;
use crate::terminal::Output;

/// Turn message bodies into values
///
/// Reads JSON lines such as {"entity":"Account","kind":"method","index":0,"hex":"07000000"} and
/// writes one line for each: {"name":..,"value":..} or {"error":..}. The kinds are method,
/// property, nested, slice, base_method and cell_method. For nested and slice, "before_hex" is the
/// whole property before the change.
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
    #[serde(deserialize_with = "whole_number")]
    index: usize,
    hex: String,
    before_hex: Option<String>,
}

/// Data frames write a column of whole numbers as `1.0` once it has had a gap.
fn whole_number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<usize, D::Error> {
    let number = f64::deserialize(deserializer).ok();
    let whole = number.filter(|&number| number as usize as f64 == number);
    whole.map(|it| it as usize).ok_or_else(|| de::Error::custom("`index` is not a whole number"))
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Method,
    Property,
    Nested,
    Slice,
    BaseMethod,
    CellMethod,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Answer {
    Decoded { name: Name, value: Value },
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
        let mut first_failure = None;
        while let Some(line) = lines.next().transpose().with_context(unreadable)? {
            count += 1;
            let answer = match decode(&schema, &line.bytes) {
                Ok(answer) => answer,
                Err(error) => {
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
        match first_failure {
            Some(first) => bail!("{failures} of {count} messages failed, first on {first}"),
            None => Ok(()),
        }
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
    let entity = entity.with_context(|| format!("there is no client type {}", message.entity))?;
    let body = hex::decode(&message.hex).context("`hex` is not bytes in hex")?;

    let kind = match message.kind {
        Kind::Method => MethodKind::Client,
        Kind::BaseMethod => MethodKind::Base,
        Kind::CellMethod => MethodKind::Cell,
        Kind::Property | Kind::Nested | Kind::Slice => return property(entity, &message, &body),
    };
    let method = entity.methods(kind).get(message.index).with_context(|| {
        format!("{} has no {} method with index {}", entity.name(), kind.name(), message.index)
    })?;
    Ok(Answer::Decoded { name: method.name().clone(), value: method.decode(&body)?.into() })
}

fn property(entity: &EntityCodec, message: &Message, body: &[u8]) -> Result<Answer> {
    let property = entity.property_at(message.index).with_context(|| {
        format!("{} has no client property with index {}", entity.name(), message.index)
    })?;
    let name = property.name().clone();
    if message.kind == Kind::Property {
        return Ok(Answer::Decoded { name, value: property.decode(body)? });
    }

    let is_slice = message.kind == Kind::Slice;
    let changed = entity.changed_property(body, is_slice)?;
    ensure!(
        changed.index() == message.index,
        "the path in `hex` leads to {}, which has index {}, not {}",
        changed.name(),
        changed.index(),
        message.index
    );
    let mut value = Value::None;
    if let Some(before) = &message.before_hex {
        let before = hex::decode(before).context("`before_hex` is not bytes in hex")?;
        value = property.decode(&before).context("in `before_hex`")?;
        entity.apply(body, is_slice, &mut value)?;
    } else {
        // A property with no message id of its own comes whole, as a change with an empty path.
        entity
            .apply(body, is_slice, &mut value)
            .context("a change to a part needs `before_hex`")?;
    }
    Ok(Answer::Decoded { name, value })
}
