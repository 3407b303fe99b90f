//! The panel of the selected entity's properties.

use bw_runtime::EntityId;
use macroquad::prelude::*;

use super::paint::*;
use crate::model::{ArenaEntity, Figure, rows};

const ROW: f32 = 21.0;

#[derive(Default)]
pub(super) struct Inspector {
    shown: EntityId,
    first_row: f32,
}

impl Inspector {
    pub(super) fn scroll(&mut self, notches: f32) {
        self.first_row -= notches * 2.0;
    }

    pub(super) fn draw(&mut self, painter: &Painter, rect: Rect, entity: Option<ArenaEntity<'_>>) {
        painter.panel(rect, "ENTITY");
        let Some(entity) = entity else { return };
        if self.shown != entity.id() {
            self.shown = entity.id();
            self.first_row = 0.0;
        }
        let top = summary(painter, rect, entity);

        let left = rect.x + MARGIN;
        let right = rect.right() - MARGIN;
        let rows = rows(entity);
        let room = ((rect.bottom() - top - 6.0) / ROW) as usize;
        self.first_row = self.first_row.clamp(0.0, rows.len().saturating_sub(room) as f32);
        let first = self.first_row as usize;
        let column = left + 124.0;
        for (index, row) in rows.iter().enumerate().skip(first).take(room) {
            let y = top + (index - first) as f32 * ROW;
            if index % 2 == 0 {
                rounded(
                    Rect::new(left - 6.0, y, right - left + 12.0, ROW),
                    3.0,
                    RAISED.with_alpha(0.6),
                );
            }
            let x = left + f32::from(row.depth) * 12.0;
            let y = y + ROW / 2.0;
            painter.text(
                &painter.fit(&row.name, NORMAL, column - x - 6.0),
                vec2(x, y),
                NORMAL,
                DIM,
            );
            painter.text(
                &painter.fit(&row.value, NORMAL, right - column),
                vec2(column, y),
                NORMAL,
                INK,
            );
        }
        if rows.len() > room {
            let share = room as f32 * ROW / rows.len() as f32;
            let y = top + first as f32 * share;
            let h = room as f32 * share;
            rounded(Rect::new(rect.right() - 7.0, y, 4.0, h), 2.0, DIM.with_alpha(0.5));
        }
    }
}

/// Draws the name, the place and the health, and returns where they end.
fn summary(painter: &Painter, rect: Rect, entity: ArenaEntity<'_>) -> f32 {
    let left = rect.x + MARGIN;
    let right = rect.right() - MARGIN;
    let figure = Figure::of(entity);
    painter.text_before(&entity.to_string(), vec2(right, rect.y + 20.0), SMALL, DIM);
    let name = painter.fit(&figure.name, LARGE, right - left);
    painter.text(&name, vec2(left, rect.y + 46.0), LARGE, INK);

    let at = entity.position();
    let yaw = entity.direction().yaw.to_degrees().rem_euclid(360.0);
    let place = format!("x {:.1}    y {:.1}    z {:.1}    yaw {yaw:.0}°", at.x, at.y, at.z);
    let place = if entity.is_in_world() { &place } else { "Not in a space" };
    painter.text(&painter.fit(place, SMALL, right - left), vec2(left, rect.y + 70.0), SMALL, DIM);

    let Some(((health, most), share)) = figure.health.zip(figure.health_share()) else {
        return rect.y + 88.0;
    };
    painter.text_before(&format!("{health} / {most}"), vec2(right, rect.y + 91.0), SMALL, INK);
    health_bar(Rect::new(left, rect.y + 87.0, right - left - 66.0, 8.0), share);
    rect.y + 108.0
}
