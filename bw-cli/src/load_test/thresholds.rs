//! Limits that decide the exit status of a load test.

use anyhow::{Context, Result, bail};
use clap::Args;
use serde::Serialize;

use super::Histogram;
use super::histogram::PERCENTILES;
use super::record::Totals;
use crate::arguments::seconds;

const NAMES: &str = "failed, loss, and round_trip or reply with .p50, .p90, .p99 or .max";

#[derive(Args)]
pub(crate) struct Thresholds {
    /// Fail above this limit: round_trip.p99=250ms, reply.p50=0.2s, loss=1% or failed=5. Repeat it
    /// for more [default: failed=0]
    #[arg(long = "threshold", value_name = "FIGURE=LIMIT", value_parser = Threshold::parse)]
    all: Vec<Threshold>,
}

#[derive(Clone)]
struct Threshold {
    name: String,
    figure: Figure,
    /// In bots, percent or milliseconds.
    limit: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Figure {
    Failed,
    Loss,
    RoundTrip(f64),
    Reply(f64),
}

#[derive(Serialize)]
pub(super) struct Verdict {
    figure: String,
    limit: f64,
    measured: Option<f64>,
    pub(super) is_met: bool,
    pub(super) text: String,
}

impl Thresholds {
    pub(super) fn judge(&self, totals: &Totals<'_>) -> Vec<Verdict> {
        let no_failure = Threshold { name: "failed".into(), figure: Figure::Failed, limit: 0.0 };
        let is_implied = self.all.iter().all(|it| it.figure != Figure::Failed);
        let all = is_implied.then_some(&no_failure).into_iter().chain(&self.all);
        all.map(|threshold| threshold.judge(totals)).collect()
    }
}

impl Threshold {
    fn parse(text: &str) -> Result<Self> {
        let (name, limit) = text.split_once('=').context("expected FIGURE=LIMIT")?;
        let (kind, part) = name.split_once('.').unwrap_or((name, ""));
        let percentile = PERCENTILES.iter().find(|it| it.0 == part).map(|it| it.1);
        let figure = match (name, kind, percentile) {
            ("failed", ..) => Figure::Failed,
            ("loss", ..) => Figure::Loss,
            (_, "round_trip", Some(percentile)) => Figure::RoundTrip(percentile),
            (_, "reply", Some(percentile)) => Figure::Reply(percentile),
            _ => bail!("the figures are {NAMES}"),
        };
        let limit = match figure {
            Figure::Failed => limit.parse::<u32>().context("expected a number of bots")?.into(),
            Figure::Loss => {
                let percent = limit.strip_suffix('%').and_then(|it| it.parse().ok());
                percent
                    .filter(|it| (0.0..=100.0).contains(it))
                    .context("expected a share such as 1%")?
            }
            // A bare 250 would be seconds, and so would let everything pass.
            _ if limit.parse::<f64>().is_ok() => bail!("give the time a unit, as in 250ms"),
            _ => seconds(limit)?.as_secs_f64() * 1e3,
        };
        Ok(Self { name: name.into(), figure, limit })
    }

    fn judge(&self, Totals { run, sample, replies }: &Totals<'_>) -> Verdict {
        let Self { name, figure, limit } = self.clone();
        let (measured, unit) = match figure {
            Figure::Failed => (Some(run.failed() as f64), ""),
            Figure::Loss => (Some(100.0 * sample.loss_in().max(sample.loss_out())), "%"),
            Figure::RoundTrip(percentile) => (sample.round_trips.milliseconds(percentile), " ms"),
            // Many quick replies of one kind must not hide the slow ones of another.
            Figure::Reply(percentile) => {
                let time = |times: &Histogram| times.milliseconds(percentile);
                (replies.values().filter_map(time).reduce(f64::max), " ms")
            }
        };
        let is_met = measured.is_some_and(|it| it <= limit);
        let side = if is_met { "within" } else { "above" };
        let text = match measured {
            Some(failed) if figure == Figure::Failed => {
                let allowed = if limit > 0.0 { format!(", {side} {limit}") } else { String::new() };
                format!("{failed} of {} bots failed{allowed}", run.count)
            }
            Some(value) => format!("{name} was {value:.1}{unit}, {side} {limit}{unit}"),
            None => format!("{name} has a threshold, and was never measured"),
        };
        Verdict { figure: name, limit, measured, is_met, text }
    }
}
