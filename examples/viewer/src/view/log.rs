//! The panel of the event log, newest at the bottom.

use macroquad::prelude::*;

use super::paint::*;
use crate::model::{Log, Tone};

const ROW: f32 = 19.0;
const SIZE: u16 = 13;

#[derive(Default)]
pub(super) struct LogPanel {
    /// While the user reads back, the number of the last line shown.
    held_at: Option<usize>,
}

impl LogPanel {
    pub(super) fn scroll(&mut self, notches: f32, log: &Log) {
        let total = log.total();
        let kept = log.since(0).count();
        let last = self.held_at.unwrap_or(total).saturating_add_signed((-2.0 * notches) as isize);
        self.held_at = Some(last.max(total - kept + kept.min(8))).filter(|&it| it < total);
    }

    pub(super) fn draw(&self, painter: &Painter, rect: Rect, log: &Log) {
        painter.panel(rect, "EVENTS");
        let newer = self.held_at.map_or(0, |last| log.total() - last);
        if newer > 0 {
            let end = vec2(rect.right() - MARGIN, rect.y + 20.0);
            painter.text_before(&format!("{newer} more below"), end, SMALL, ACCENT);
        }

        let left = rect.x + MARGIN + 42.0;
        let top = rect.y + 42.0;
        let mut y = rect.bottom() - 18.0;
        for line in log.since(0).rev().skip(newer) {
            let color = match line.tone {
                Tone::Speech => INK,
                Tone::Combat => Color::from_hex(0xf2b08c),
                Tone::Notice => ACCENT,
                Tone::Detail => DIM,
                Tone::Trouble => BAD,
            };
            let text = line.to_string();
            let rows = painter.wrap(&text, SIZE, rect.right() - MARGIN - left);
            for (index, row) in rows.iter().enumerate().rev() {
                if y < top {
                    return;
                }
                let speaker = if index == 0 { line.speaker.len().min(row.len()) } else { 0 };
                let x =
                    painter.text(&row[..speaker], vec2(left, y), SIZE, Color::from_hex(0x86b6ff));
                painter.text(&row[speaker..], vec2(x, y), SIZE, color);
                y -= ROW;
            }
            let stamp = format!("{}:{:02}", line.time as u64 / 60, line.time as u64 % 60);
            painter.text_before(&stamp, vec2(left - 10.0, y + ROW), SMALL, DIM.with_alpha(0.6));
        }
    }
}
