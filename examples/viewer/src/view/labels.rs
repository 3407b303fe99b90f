//! Names and speech over the map, kept off each other.

use macroquad::prelude::*;

use super::paint::*;
use crate::model::{Figure, Kind};

const BUBBLE_ROW: f32 = 16.0;

/// One frame's labels. The first to be drawn has the best place.
pub(super) struct Labels<'a> {
    painter: &'a Painter,
    taken: Vec<Rect>,
}

impl<'a> Labels<'a> {
    pub(super) fn new(painter: &'a Painter) -> Self {
        Self { painter, taken: Vec::new() }
    }

    /// Goes `clearance` above the entity, or else below it. In a crowd it is left out.
    pub(super) fn name_plate(&mut self, figure: &Figure, at: Vec2, clearance: f32) {
        let name = self.painter.fit(&figure.name, SMALL, 130.0);
        let width = self.painter.width(&name, SMALL).max(40.0);
        let height = if figure.health.is_some() { 21.0 } else { 15.0 };
        let tops = [-clearance - height, clearance, -clearance - 2.0 * height - 3.0];
        let places = tops.map(|top| Rect::new(at.x - width / 2.0, at.y + top, width, height));
        let Some(plate) = self.claim(places) else { return };

        let color = match figure.kind {
            Kind::Player => ACCENT,
            _ if figure.is_enraged => BAD,
            _ => INK,
        };
        self.painter.label(&name, vec2(at.x, plate.y + 7.0), SMALL, color);
        if let Some(share) = figure.health_share() {
            health_bar(Rect::new(at.x - 20.0, plate.bottom() - 4.0, 40.0, 4.0), share);
        }
    }

    /// Points at `tip`, from one side or higher up if need be. It fades as `age` nears 1.
    pub(super) fn bubble(&mut self, text: &str, tip: Vec2, age: f32) {
        let mut rows = self.painter.wrap(text, SMALL, 190.0);
        rows.truncate(3);
        let width = rows.iter().map(|it| self.painter.width(it, SMALL)).fold(0.0, f32::max) + 18.0;
        let height = rows.len() as f32 * BUBBLE_ROW + 10.0;
        let aside = (width / 2.0 - 14.0).max(0.0);
        let places =
            [(0.0, 6.0), (aside, 6.0), (-aside, 6.0), (0.0, 22.0), (0.0, 38.0)].map(|(x, lift)| {
                Rect::new(tip.x + x - width / 2.0, tip.y - lift - height, width, height)
            });
        let bubble = self.claim(places).unwrap_or(places[0]);

        let alpha = ((1.0 - age) * 12.0).min(1.0);
        let foot = vec2(tip.x, bubble.bottom());
        rounded(bubble, 8.0, INK.with_alpha(alpha));
        let tail = [vec2(0.0, 6.0), vec2(-5.0, 0.0), vec2(5.0, 0.0)].map(|it| foot + it);
        polygon(&tail, INK.with_alpha(alpha));
        for (index, row) in rows.iter().enumerate() {
            let middle = vec2(tip.x, bubble.y + 13.0 + index as f32 * BUBBLE_ROW);
            self.painter.centred(row, middle, SMALL, BLACK.with_alpha(alpha));
        }
    }

    fn claim(&mut self, places: impl IntoIterator<Item = Rect>) -> Option<Rect> {
        let free = places.into_iter().find(|it| !self.taken.iter().any(|other| other.overlaps(it)));
        if let Some(place) = free {
            self.taken.push(place);
        }
        free
    }
}
