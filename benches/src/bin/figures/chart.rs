//! A panel of bars for each group that has peers.

use crate::figure;
use crate::micro::{Groups, Times, peers};

const COLUMNS: usize = 2;
const PANEL_WIDTH: usize = 400;
const LINE: usize = 18;
const LABEL_WIDTH: usize = 90;
const MAX_BAR: f64 = 240.0;
/// A bar is cut off at this many times ours, so that the close ones can be told apart.
const MAX_TIMES: f64 = 8.0;

pub(crate) fn draw(groups: &Groups) -> String {
    let panels = Vec::from_iter(groups.iter().filter(|(_, times)| !peers(times).is_empty()));
    let mut body = String::new();
    let mut top = 3 * LINE;
    for row in panels.chunks(COLUMNS) {
        for (column, (name, times)) in row.iter().enumerate() {
            let left = LINE + column * PANEL_WIDTH;
            let panel = panel(name, times);
            body += &format!("<g transform='translate({left} {top})'>\n{panel}</g>\n");
        }
        top += LINE * (2 + row.iter().map(|(_, times)| times.len()).max().unwrap_or_default());
    }
    let width = LINE + COLUMNS * PANEL_WIDTH;
    let height = top - LINE;
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' \
         font-family='sans-serif' font-size='12' fill='#222'>\n\
         <rect width='100%' height='100%' fill='white'/>\n\
         <text x='{LINE}' y='24'>Nanoseconds of CPU time; shorter is better. \
         Each panel has its own scale, and a bar with a point is cut off.</text>\n{body}</svg>\n"
    )
}

fn panel(name: &str, times: &Times) -> String {
    let own = ["bw", "limit"].into_iter().filter_map(|id| Some((id, *times.get(id)?)));
    let bars = Vec::from_iter(own.chain(peers(times)));
    let most = times.values().copied().fold(0.0, f64::max).min(times["bw"] * MAX_TIMES);
    let mut panel = format!("<text font-weight='bold'>{name}</text>\n");
    for (at, (id, time)) in bars.into_iter().enumerate() {
        let colour = match id {
            "bw" => "#1f6feb",
            "limit" => "#b6d0fa",
            _ => "#9aa0a6",
        };
        let baseline = LINE * (at + 1);
        let length = MAX_BAR * time.min(most) / most;
        let end = if time > most { "l8 -6 -8 -6" } else { "v-12" };
        panel += &format!(
            "<text y='{baseline}'>{id}</text>\
             <path d='M{LABEL_WIDTH} {} h{length:.1} {end} H{LABEL_WIDTH}z' fill='{colour}'/>\
             <text x='{:.1}' y='{baseline}'>{}</text>\n",
            baseline + 2,
            LABEL_WIDTH as f64 + length + 12.0,
            figure(time),
        );
    }
    panel
}
