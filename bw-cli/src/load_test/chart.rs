//! Figures over time, laid out for the page's SVG.

use std::fmt::Write;

use serde::Serialize;

use super::record::{Record, Sample};

/// The size of the plot. The page's template has the same.
const WIDTH: f64 = 480.0;
const HEIGHT: f64 = 150.0;
const ROUND_TIMES: [u64; 12] = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800];

/// A line's name, and its value in a sample.
pub(super) type Series<'a> = (&'a str, &'a dyn Fn(&Sample) -> Option<f64>);

#[derive(Serialize)]
pub(super) struct Chart {
    title: String,
    lines: Vec<Line>,
    is_empty: bool,
    /// Each mark's place and label.
    levels: Vec<(f64, String)>,
    times: Vec<(f64, String)>,
}

#[derive(Serialize)]
struct Line {
    name: String,
    path: String,
}

impl Chart {
    pub(super) fn new(title: &str, record: &Record, series: &[Series<'_>]) -> Self {
        let values =
            || series.iter().flat_map(|(_, value)| record.samples.values().filter_map(value));
        let greatest = values().fold(0.0, f64::max);
        let level = round_up(if greatest > 0.0 { greatest / 4.0 } else { 1.0 });
        let level_count = (greatest / level).ceil().max(1.0);
        let y = |value: f64| HEIGHT * (1.0 - value / (level * level_count));
        let span = record.span().max(1);
        let x = |seconds: u64| WIDTH * seconds as f64 / span as f64;

        let first = record.samples.keys().next().copied().unwrap_or(0);
        let line = |(name, value): &Series<'_>| {
            let mut path = String::new();
            let mut next = None;
            for (&start, sample) in &record.samples {
                let Some(value) = value(sample) else { continue };
                // A gap stays a gap. `h0` makes a point that stands alone a dot.
                let verb = if next == Some(start) { 'L' } else { 'M' };
                write!(path, "{verb}{:.1} {:.1}h0", x(start - first), y(value)).ok();
                next = start.checked_add(record.sample_length());
            }
            Line { name: (*name).into(), path }
        };
        let decimals = (-level.log10().floor()).max(0.0) as usize;
        let levels = (0..=level_count as u32).map(|at| f64::from(at) * level);
        let hours = (span / 5).max(1).next_multiple_of(3600);
        let interval = ROUND_TIMES.into_iter().find(|it| span / it <= 6).unwrap_or(hours);
        let times = (0..=span / interval).map(|at| at * interval);
        Self {
            title: title.into(),
            lines: series.iter().map(line).collect(),
            is_empty: values().next().is_none(),
            levels: levels.map(|value| (y(value), format!("{value:.decimals$}"))).collect(),
            times: times.map(|seconds| (x(seconds), clock(seconds))).collect(),
        }
    }
}

/// To 1, 2 or 5 times a power of ten.
fn round_up(value: f64) -> f64 {
    let power = 10f64.powf(value.log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|it| it * power).find(|&it| it >= value).unwrap_or(10.0 * power)
}

pub(super) fn clock(seconds: u64) -> String {
    match seconds / 3600 {
        0 => format!("{}:{:02}", seconds / 60, seconds % 60),
        hours => format!("{hours}:{:02}:{:02}", seconds / 60 % 60, seconds % 60),
    }
}
