//! A load test's totals, for people and for programs.

use serde_json::{Map, Value, json};

use super::Histogram;
use super::histogram::PERCENTILES;
use super::record::Totals;
use super::thresholds::Verdict;

pub(super) fn text(Totals { run, sample, replies }: &Totals<'_>) -> Vec<String> {
    let pace = run.logins_per_second();
    let mut lines = vec![
        format!("logged on   {} of {}, {pace:.0} a second", run.logged_on, run.count),
        format!("dropped     {}", run.dropped),
        format!("failed      {}", run.failed()),
    ];
    lines.extend(run.failures.iter().map(|(cause, count)| format!("  {count:>8}  {cause}")));
    lines.extend(times_in_words(&sample.round_trips).map(|it| format!("round trip  {it}")));
    for (name, times) in *replies {
        lines.extend(times_in_words(times).map(|it| format!("reply       {it}: {name}")));
    }
    let [loss_in, loss_out] = [sample.loss_in(), sample.loss_out()].map(|it| it * 100.0);
    lines.push(format!("loss        {loss_in:.2}% in, {loss_out:.2}% out"));
    let [received, sent] = [sample.bytes_in, sample.bytes_out].map(|it| it / run.seconds / 1e3);
    lines.push(format!("bandwidth   {received:.1} kB/s in, {sent:.1} kB/s out"));
    if run.is_short_of_processor() {
        lines.push(format!(
            "late        {} of {} ticks: the bots themselves are short of processor",
            run.late_ticks, run.ticks
        ));
    }
    lines
}

pub(super) fn json(Totals { run, sample, replies }: &Totals<'_>, verdicts: &[Verdict]) -> Value {
    let [received, sent] = [sample.bytes_in, sample.bytes_out].map(|it| (it / run.seconds) as u64);
    let replies = replies.iter().filter_map(|(name, times)| {
        let mut figures = percentiles(times)?;
        figures.insert("count".into(), times.count().into());
        Some((name.clone(), figures.into()))
    });
    json!({
        "count": run.count,
        "logged_on": run.logged_on,
        "dropped": run.dropped,
        "failed": run.failed(),
        "failures": run.failures,
        "seconds": run.seconds,
        "ramp_seconds": run.ramp_seconds,
        "logins_per_second": run.logins_per_second(),
        "round_trip_ms": percentiles(&sample.round_trips),
        "reply_ms": Map::from_iter(replies),
        "loss": { "in": sample.loss_in(), "out": sample.loss_out() },
        "bytes_per_second": { "in": received, "out": sent },
        "ticks": run.ticks,
        "late_ticks": run.late_ticks,
        "thresholds": verdicts,
    })
}

fn percentiles(times: &Histogram) -> Option<Map<String, Value>> {
    PERCENTILES
        .iter()
        .map(|&(name, it)| Some((name.into(), times.milliseconds(it)?.into())))
        .collect()
}

fn times_in_words(times: &Histogram) -> Option<String> {
    let words =
        PERCENTILES.map(|(name, it)| Some(format!("{name} {:.0} ms", times.milliseconds(it)?)));
    Some(words.into_iter().collect::<Option<Vec<_>>>()?.join(", "))
}
