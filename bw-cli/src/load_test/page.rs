//! A load test as one HTML file, which needs no script. Its record is inside it, for merging.

use std::fs;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Context, Result};
use minijinja::value::Serde;
use minijinja::{Environment, context};

use super::chart::{Chart, clock};
use super::record::{Record, Sample};
use super::thresholds::Verdict;
use super::{Histogram, summary};

const TEMPLATE: &str = include_str!("../../templates/load_test.html.j2");
/// The template has this in front of the record.
const RECORD_START: &str = r#"<script type="application/json" id="record-1">"#;
/// `humantime` knows no later date.
const LATEST_DATE: f64 = 2.5e11;

pub(super) fn write(path: &Path, record: &Record, verdicts: &[Verdict]) -> Result<()> {
    let totals = record.totals();
    let runs = record.runs.iter().map(|run| {
        let started = UNIX_EPOCH + Duration::from_secs(run.started.min(LATEST_DATE) as u64);
        let started = humantime::format_rfc3339_seconds(started).to_string().replace('T', " ");
        context! {
            run => Serde(run),
            started => started.replace('Z', " UTC"),
            length => clock(run.seconds as u64),
            failed => run.failed(),
            is_short_of_processor => run.is_short_of_processor(),
        }
    });
    let variables = context! {
        totals => Serde(summary::json(&totals, verdicts)),
        length => clock(totals.run.seconds as u64),
        runs => Vec::from_iter(runs),
        charts => Serde(charts(record)),
        record => serde_json::to_string(record)?.replace('<', "\\u003c"),
    };
    let page = Environment::new().render_named_str("load_test.html", TEMPLATE, variables)?;
    fs::write(path, page).with_context(|| format!("cannot write {}", path.display()))
}

pub(crate) fn read(path: &Path) -> Result<Record> {
    let page = fs::read_to_string(path)?;
    let found = page.split_once(RECORD_START).and_then(|(_, rest)| rest.split_once("</script>"));
    let (json, _) = found.context("it is no report of `bw bots`, or has been cut short")?;
    let record = serde_json::from_str(json).ok().filter(Record::is_plausible);
    record.context("its figures are damaged")
}

fn charts(record: &Record) -> Vec<Chart> {
    let seconds = record.sample_length() as f64;
    let times = |title, of: fn(&Sample) -> &Histogram| {
        let [p50, p90, p99] =
            [50.0, 90.0, 99.0].map(|it| move |sample: &Sample| of(sample).milliseconds(it));
        Chart::new(title, record, &[("p50", &p50), ("p90", &p90), ("p99", &p99)])
    };
    let kilobytes = |bytes: f64| Some(bytes / seconds / 1e3);
    vec![
        Chart::new("Clients online", record, &[("online", &|it| Some(it.online / seconds))]),
        Chart::new("Failures a second", record, &[("failed", &|it| Some(it.failed / seconds))]),
        times("Round trip, in ms", |it| &it.round_trips),
        times("From a call to its reply, in ms", |it| &it.replies),
        Chart::new(
            "Traffic, in kB a second",
            record,
            &[("in", &|it| kilobytes(it.bytes_in)), ("out", &|it| kilobytes(it.bytes_out))],
        ),
        Chart::new(
            "Loss, in %",
            record,
            &[("in", &|it| Some(100.0 * it.loss_in())), ("out", &|it| Some(100.0 * it.loss_out()))],
        ),
    ]
}
