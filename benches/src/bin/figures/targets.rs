//! The ratios that the project aims for.

use crate::micro::{Groups, peers};

/// How far behind a peer still counts as level. Runs of the same code differ by this much.
const LEVEL: f64 = 0.95;

enum Aim {
    AtLeast(f64),
    AtMost(f64),
}

pub(crate) fn table(groups: &Groups) -> String {
    let mut table = String::from(
        "| Group | Ratio | Measured | Target | Result |\n| --- | --- | ---: | --- | --- |\n",
    );
    for (name, times) in groups {
        let ours = times["bw"];
        let mut row = |what: &str, ratio: f64, aim| {
            let (target, is_met) = match aim {
                Aim::AtLeast(least) => (format!("≥ {least}"), ratio >= least),
                Aim::AtMost(most) => (format!("≤ {most}"), ratio <= most),
            };
            let result = if is_met { "met" } else { "**missed**" };
            table += &format!("| `{name}` | {what} | {ratio:.2} | {target} | {result} |\n");
        };
        if let Some((peer, time)) = peers(times).first() {
            let lead = match name.as_str() {
                "channel-plain" => 5.0,
                "channel-bundled" | "channel-encrypted" => 1.5,
                _ if name.starts_with("cipher") => 2.2,
                _ if name.starts_with("stream-inventory") => 1.3,
                _ => LEVEL,
            };
            row(&format!("{peer} ÷ `bw`"), time / ours, Aim::AtLeast(lead));
        }
        if let Some(limit) = times.get("limit") {
            let most = if name == "tick" { 1.8 } else { 1.2 };
            row("`bw` ÷ `limit`", ours / limit, Aim::AtMost(most));
        }
        if name == "filter-10000" {
            row("`bw` ÷ `bw` at 1,000", ours / groups["filter-1000"]["bw"], Aim::AtMost(1.2));
        }
    }
    table
}
