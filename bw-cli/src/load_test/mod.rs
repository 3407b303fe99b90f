//! What a run of `bw bots` has measured, and the ways in which that is shown and judged.

mod chart;
mod histogram;
mod page;
mod record;
mod summary;
mod thresholds;

use std::path::Path;

use anyhow::{Result, ensure};

pub(crate) use self::histogram::Histogram;
pub(crate) use self::page::read as read_page;
pub(crate) use self::record::{Record, Run, Sample};
pub(crate) use self::thresholds::Thresholds;
use crate::terminal::Output;

/// Writes the page and prints the summary. It fails if a threshold has been passed.
pub(crate) fn conclude(
    record: &Record,
    thresholds: &Thresholds,
    page: Option<&Path>,
    is_json: bool,
    out: &mut Output,
) -> Result<()> {
    let totals = record.totals();
    let verdicts = thresholds.judge(&totals);
    let written = page.map_or(Ok(()), |path| page::write(path, record, &verdicts));
    let printed = if is_json {
        out.json(&summary::json(&totals, &verdicts))
    } else {
        summary::text(&totals).iter().try_for_each(|line| out.line(line))
    };
    written?;
    // The failure comes first, or a reader that has gone would turn it into a success.
    let breaches = Vec::from_iter(verdicts.iter().filter(|it| !it.is_met).map(|it| &*it.text));
    ensure!(breaches.is_empty(), "{}", breaches.join("; "));
    printed
}
