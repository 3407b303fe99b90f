//! How far one entity moves in each frame, by its raw updates and by its filter.

use arena::Entities;
use bw_runtime::World;
use macroquad::prelude::*;

use super::paint::*;
use crate::model::{Figure, GRAPH_SPAN, Model};

/// In metres. A longer step is cut off.
const MAX_STEP: f32 = 1.5;
/// The seconds that the legend speaks of.
const RECENT: f64 = 5.0;

pub(super) fn draw(painter: &Painter, rect: Rect, model: &Model, world: &World<Entities>) {
    let tracks = &model.tracks;
    let now = world.client_time();
    card(rect, PANEL, EDGE);
    let title = match world.entity(tracks.watched) {
        Some(entity) => format!(
            "{}: metres moved in a frame",
            painter.fit(&Figure::of(entity).name, SMALL, 80.0)
        ),
        None => "Select something that moves".into(),
    };
    painter.text(&title, rect.point() + vec2(12.0, 17.0), SMALL, INK);
    let unit = format!("last {GRAPH_SPAN} s");
    painter.text_before(&unit, vec2(rect.right() - 12.0, rect.y + 17.0), SMALL, DIM);

    let plot = Rect::new(rect.x + 34.0, rect.y + 36.0, rect.w - 46.0, rect.h - 66.0);
    let x = |time: f64| plot.right() - plot.w * ((now - time) / GRAPH_SPAN).min(1.0) as f32;
    let y = |step: f32| plot.bottom() - plot.h * (step / MAX_STEP).min(1.0);
    let ends = tracks.link_changes.iter().skip(1).map(|it| it.time).chain([now]);
    for (start, end) in tracks.link_changes.iter().zip(ends).filter(|(it, _)| it.value) {
        fill(Rect { x: x(start.time), w: x(end) - x(start.time), ..plot }, BAD.with_alpha(0.13));
    }
    for step in [0.0, 0.5, 1.0, MAX_STEP] {
        fill(Rect { y: y(step).round(), h: 1.0, ..plot }, EDGE);
        painter.text_before(&step.to_string(), vec2(plot.x - 6.0, y(step)), SMALL, DIM);
    }

    for point in tracks.raw.points.iter().filter(|it| it.time > now - GRAPH_SPAN) {
        let top = y(point.value);
        fill(Rect::new(x(point.time).round() - 1.0, top, 1.0, plot.bottom() - top), RAW);
    }
    let spots = tracks.filtered.points.iter().map(|it| vec2(x(it.time), y(it.value)));
    for (from, to) in spots.clone().zip(spots.skip(1)) {
        line(from, to, 2.0, FILTERED);
    }

    let at = |indent: f32| vec2(plot.x + indent, rect.bottom() - 15.0);
    let [raw, filtered] = [&tracks.raw, &tracks.filtered].map(|it| it.typical(now - RECENT));
    painter.text("typical step", at(0.0), SMALL, DIM);
    painter.text(&format!("raw {raw:.2} m"), at(90.0), SMALL, RAW);
    painter.text(&format!("filtered {filtered:.2} m"), at(180.0), SMALL, FILTERED);
}
