//! A swarm's figures, for people and for programs.

use bw_runtime::swarm::Report;
use serde_json::{Map, Value, json};

const PERCENTILES: [(&str, f64); 4] = [("p50", 50.0), ("p90", 90.0), ("p99", 99.0), ("max", 100.0)];

fn milliseconds(report: &Report, percentile: f64) -> Option<f64> {
    report.round_trip(percentile).map(|time| time.as_micros() as f64 / 1e3)
}

/// The bytes a second in and out between two reports.
fn bandwidth(before: &Report, after: &Report) -> [f64; 2] {
    let seconds = (after.elapsed - before.elapsed).as_secs_f64();
    // A bot's counts start again when it moves to another BaseApp.
    let received = after.link.bytes_received.saturating_sub(before.link.bytes_received);
    let sent = after.link.bytes_sent.saturating_sub(before.link.bytes_sent);
    [received, sent].map(|bytes| bytes as f64 / seconds)
}

fn in_and_out(before: &Report, after: &Report) -> String {
    let [received, sent] = bandwidth(before, after).map(|bytes| bytes / 1e3);
    format!("{received:.1} kB/s in, {sent:.1} kB/s out")
}

pub(super) fn progress(before: &Report, now: &Report, count: usize) -> String {
    let round_trip = milliseconds(now, 99.0).map(|it| format!(", round trip p99 {it:.0} ms"));
    let seconds = now.elapsed.as_secs();
    let online = now.online;
    let failed = now.failed();
    let silent = match now.silent {
        0 => String::new(),
        silent => format!(" {silent} hear nothing,"),
    };
    format!(
        "{seconds:4} s  {online} of {count} online,{silent} {failed} failed, {}{}",
        in_and_out(before, now),
        round_trip.unwrap_or_default()
    )
}

pub(super) fn text(report: &Report, count: usize) -> Vec<String> {
    let Report { logged_on, dropped, link, late_ticks, ticks, .. } = report;
    let mut lines = vec![
        format!("logged on   {logged_on} of {count}, {:.0} a second", report.logins_per_second()),
        format!("dropped     {dropped}"),
        format!("failed      {}", report.failed()),
    ];
    lines.extend(report.failures.iter().map(|(cause, count)| format!("  {count:>8}  {cause}")));
    let times =
        PERCENTILES.map(|(name, it)| Some(format!("{name} {:.0} ms", milliseconds(report, it)?)));
    let times = times.into_iter().collect::<Option<Vec<_>>>();
    if let Some(times) = times {
        lines.push(format!("round trip  {}", times.join(", ")));
    }
    lines.push(format!(
        "loss        {:.2}% in, {:.2}% out",
        link.loss_in() * 100.0,
        link.loss_out() * 100.0
    ));
    lines.push(format!("bandwidth   {}", in_and_out(&Report::default(), report)));
    if *late_ticks > ticks / 100 {
        lines.push(format!(
            "late        {late_ticks} of {ticks} ticks: the bots themselves are short of processor"
        ));
    }
    lines
}

pub(super) fn json(report: &Report, count: usize) -> Value {
    let times =
        PERCENTILES.map(|(name, it)| Some((name.to_owned(), milliseconds(report, it)?.into())));
    let [received, sent] = bandwidth(&Report::default(), report).map(|bytes| bytes as u64);
    json!({
        "count": count,
        "logged_on": report.logged_on,
        "dropped": report.dropped,
        "failed": report.failed(),
        "failures": report.failures,
        "seconds": report.elapsed.as_secs_f64(),
        "ramp_seconds": report.ramp.map(|it| it.as_secs_f64()),
        "logins_per_second": report.logins_per_second(),
        "round_trip_ms": times.into_iter().collect::<Option<Map<_, _>>>(),
        "loss": { "in": report.link.loss_in(), "out": report.link.loss_out() },
        "bytes_per_second": { "in": received, "out": sent },
        "ticks": report.ticks,
        "late_ticks": report.late_ticks,
    })
}
