//! Runs criterion and collects what it found.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::{Result, cargo, checkout, figure, scratch};

/// Other load can only slow a benchmark down, so the best of several rounds counts.
const ROUNDS: usize = 3;

/// Each group's functions, with the nanoseconds that an iteration, or one element of it, takes.
pub(crate) type Groups = BTreeMap<String, Times>;
pub(crate) type Times = BTreeMap<String, f64>;

pub(crate) fn measure() -> Result<Groups> {
    let mut groups = Groups::new();
    for _ in 0..ROUNDS {
        let home = scratch("criterion")?;
        let mut bench = cargo(checkout(), "bench -p bw-benches --bench micro -- --quiet");
        if !bench.env("CRITERION_HOME", &home).status()?.success() {
            return Err("the benchmarks failed".into());
        }
        for group in fs::read_dir(home)? {
            let group = group?;
            let times = groups.entry(group.file_name().display().to_string()).or_default();
            for function in fs::read_dir(group.path())? {
                let function = function?;
                let time = median(&function.path().join("new"))?;
                let best = times.entry(function.file_name().display().to_string()).or_insert(time);
                *best = best.min(time);
            }
        }
    }
    Ok(groups)
}

fn median(folder: &Path) -> Result<f64> {
    let read = |name| Result::Ok(serde_json::from_slice::<Value>(&fs::read(folder.join(name))?)?);
    let time = read("estimates.json")?["median"]["point_estimate"].as_f64();
    let elements = read("benchmark.json")?["throughput"]["Elements"].as_f64();
    Ok(time.ok_or("criterion gave no median")? / elements.unwrap_or(1.0))
}

/// The peers of a group, fastest first.
pub(crate) fn peers(times: &Times) -> Vec<(&str, f64)> {
    let all = times.iter().map(|(id, &time)| (id.as_str(), time));
    let mut peers = Vec::from_iter(all.filter(|(id, _)| !["bw", "limit"].contains(id)));
    peers.sort_by(|a, b| a.1.total_cmp(&b.1));
    peers
}

pub(crate) fn tables(groups: &Groups) -> String {
    let mut table =
        String::from("| Group | `bw` | `limit` | Peers |\n| --- | ---: | ---: | --- |\n");
    for (name, times) in groups {
        let [ours, limit] = ["bw", "limit"].map(|id| times.get(id).map(|&time| figure(time)));
        let [ours, limit] = [ours, limit].map(Option::unwrap_or_default);
        let peers = peers(times).into_iter().map(|(id, time)| format!("{id} {}", figure(time)));
        let peers = Vec::from_iter(peers).join(", ");
        table += &format!("| `{name}` | {ours} | {limit} | {peers} |\n");
    }
    table
}
