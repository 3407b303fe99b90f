//! The bar at the top, with the link and its switches, and the one below, for actions and chat.

use bw_runtime::Status;
use macroquad::prelude::*;

use super::paint::*;
use super::{Layout, LinkState};
use crate::model::{Action, Editor, Model, printable};

const HEIGHT: f32 = 32.0;
const GAP: f32 = 8.0;

struct Button {
    rect: Rect,
    key: &'static str,
    label: &'static str,
    action: Action,
    /// For a switch, whether it is on, and its colour then.
    switch: Option<(bool, Color)>,
}

fn buttons(layout: &Layout, model: &Model) -> [Button; 6] {
    let slot = |bar: Rect, width: f32, from_right: f32| {
        let x = bar.right() - 12.0 - width - from_right * (width + GAP);
        Rect::new(x, bar.center().y - HEIGHT / 2.0, width, HEIGHT)
    };
    let switch = |place, key, label, action, state| Button {
        rect: slot(layout.header, 168.0, place),
        key,
        label,
        action,
        switch: Some(state),
    };
    let deed = |place, key, label, action| Button {
        rect: slot(layout.footer, 80.0, place),
        key,
        label,
        action,
        switch: None,
    };
    [
        switch(1.0, "R", "Raw updates", Action::ToggleRaw, (model.shows_raw, RAW)),
        switch(0.0, "B", "Bad link", Action::ToggleLink, (model.is_link_bad, BAD)),
        deed(3.0, "F", "Fight", Action::Fight),
        deed(2.0, "E", "Use", Action::Use),
        deed(1.0, "G", "Drop", Action::Drop),
        deed(0.0, "H", "Help", Action::Help),
    ]
}

fn line_rect(layout: &Layout) -> Rect {
    let Rect { y, w, h, .. } = layout.footer;
    Rect::new(12.0, y + (h - HEIGHT) / 2.0, w - 32.0 - 4.0 * (80.0 + GAP), HEIGHT)
}

pub(super) fn action_at(layout: &Layout, model: &Model, mouse: Vec2) -> Option<Action> {
    let button = buttons(layout, model).into_iter().find(|it| it.rect.contains(mouse));
    button.map(|it| it.action).or(line_rect(layout).contains(mouse).then_some(Action::Type("")))
}

pub(super) fn draw(painter: &Painter, layout: &Layout, model: &Model, link: &LinkState<'_>) {
    fill(layout.header, BAR);
    fill(Rect { y: layout.header.bottom(), h: 1.0, ..layout.header }, EDGE);
    fill(layout.footer, BAR);
    fill(Rect { h: 1.0, ..layout.footer }, EDGE);

    let buttons = buttons(layout, model);
    status(painter, Rect { w: buttons[0].rect.x - MARGIN, ..layout.header }, link);
    for it in &buttons {
        button(painter, it);
    }
    typed_line(painter, line_rect(layout), &model.editor);
    if let Some(failure) = &model.failure {
        banner(painter, layout.area, failure);
    }
}

fn status(painter: &Painter, rect: Rect, link: &LinkState<'_>) {
    let y = rect.center().y;
    let x = painter.text("Arena", vec2(MARGIN, y), LARGE, INK) + 24.0;
    let (word, color) = match link.status {
        Status::Online => ("Online", GOOD),
        Status::LoggingOn => ("Logging on", ACCENT),
        Status::Switching => ("Switching", ACCENT),
        Status::LoggingOff => ("Logging off", ACCENT),
        Status::Offline => ("Offline", BAD),
    };
    disc(vec2(x, y), 4.0, color);
    let mut x = painter.text(word, vec2(x + 11.0, y), NORMAL, color);

    let stats = link.stats;
    let round_trip = stats.round_trip.map_or("–".into(), |it| format!("{} ms", it.as_millis()));
    for (name, value, least_width) in [
        ("server", printable(link.address), 0.0),
        ("round trip", round_trip, 120.0),
        ("resent", stats.resent.to_string(), 64.0),
        ("in", format!("{} kB", stats.bytes_received / 1000), 64.0),
        ("out", format!("{} kB", stats.bytes_sent / 1000), 0.0),
    ] {
        let start = x + 22.0;
        let value = painter.fit(&value, NORMAL, 220.0);
        if start + painter.width(name, NORMAL) + painter.width(&value, NORMAL) > rect.right() {
            break;
        }
        x = painter.text(name, vec2(start, y), NORMAL, DIM) + 6.0;
        x = painter.text(&value, vec2(x, y), NORMAL, INK).max(start + least_width);
    }
}

fn button(painter: &Painter, &Button { rect, key, label, switch, .. }: &Button) {
    let y = rect.center().y;
    let is_hovered = rect.contains(mouse_position().into());
    card(rect, if is_hovered { EDGE } else { RAISED }, EDGE);
    let cap = Rect::new(rect.x + 7.0, y - 9.0, 18.0, 18.0);
    rounded(cap, 4.0, BAR);
    painter.centred(key, cap.center(), SMALL, DIM);
    painter.text(label, vec2(cap.right() + 8.0, y), NORMAL, INK);
    if let Some((is_on, color)) = switch {
        let track = Rect::new(rect.right() - 38.0, y - 8.0, 30.0, 16.0);
        rounded(track, 8.0, if is_on { color } else { BAR });
        let (x, knob) = if is_on { (track.right() - 8.0, WHITE) } else { (track.x + 8.0, DIM) };
        disc(vec2(x, y), 6.0, knob);
    }
}

fn typed_line(painter: &Painter, rect: Rect, editor: &Editor) {
    card(rect, PANEL, if editor.is_open() { ACCENT } else { EDGE });
    let start = vec2(rect.x + 12.0, rect.center().y);
    let room = rect.w - 24.0;
    if !editor.is_open() {
        let hint =
            "Enter to chat, / for a command. Walk with WASD or a click, and click to select.";
        painter.text(&painter.fit(hint, NORMAL, room), start, NORMAL, DIM);
        return;
    }
    let (before, after) = editor.halves();
    let before = printable(before);
    let after = printable(after);
    // The start of a long line gives way, to keep the cursor in sight.
    let mut used = 0.0;
    let mut first = 0;
    for (at, c) in before.char_indices().rev() {
        used += painter.advance(c, NORMAL);
        if used >= room - 40.0 {
            break;
        }
        first = at;
    }
    let x = painter.text(&before[first..], start, NORMAL, INK);
    fill(Rect::new(x.round(), start.y - 9.0, 1.0, 18.0), ACCENT);
    painter.text(&painter.fit(&after, NORMAL, start.x + room - x), vec2(x, start.y), NORMAL, INK);
}

fn banner(painter: &Painter, area: Rect, failure: &str) {
    let lines = painter.wrap(failure, NORMAL, 440.0);
    let rect =
        Rect::new(area.center().x - 240.0, area.y + 40.0, 480.0, lines.len() as f32 * 20.0 + 54.0);
    card(rect, PANEL, BAD);
    let middle = |row: usize| vec2(rect.center().x, rect.y + 24.0 + row as f32 * 20.0);
    for (row, text) in lines.iter().enumerate() {
        painter.centred(text, middle(row), NORMAL, INK);
    }
    painter.centred("/reconnect tries again", middle(lines.len()) + vec2(0.0, 6.0), NORMAL, DIM);
}
