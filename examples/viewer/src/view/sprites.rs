//! Each kind of entity, drawn from above out of plain shapes.

use macroquad::prelude::*;

use super::paint::*;
use crate::model::{Figure, Kind};

const SHADOW: Color = Color::new(0.0, 0.0, 0.0, 0.28);
const WOOD: Color = Color::from_hex(0xc79a62);
const DARK_WOOD: Color = Color::from_hex(0x7d5a36);

/// The radius of a circle round it, in bodies.
pub(super) fn extent(kind: Kind) -> f32 {
    match kind {
        Kind::Ferry => 2.9,
        Kind::Wolf => 1.9,
        Kind::Avatar | Kind::Player => 1.6,
        Kind::Signpost | Kind::Item | Kind::Other => 1.3,
    }
}

/// `body` is the radius of a creature in pixels.
pub(super) fn draw(figure: &Figure, at: Vec2, yaw: f32, body: f32) {
    // Shapes are given in bodies: x to the right, y ahead.
    let (sin, cos) = yaw.sin_cos();
    let place = |x: f32, y: f32| at + (vec2(cos, sin) * x + vec2(sin, -cos) * y) * body;
    let mirrored = |half: &[(f32, f32)], color: Color| {
        let right = half.iter().map(|&(x, y)| place(x, y));
        let left = half.iter().rev().map(|&(x, y)| place(-x, y));
        polygon(&Vec::from_iter(right.chain(left)), color);
    };
    match figure.kind {
        Kind::Player | Kind::Avatar => {
            let color =
                if figure.kind == Kind::Player { ACCENT } else { Color::from_hex(0x86b6ff) };
            disc(at + vec2(1.5, 2.0), body, SHADOW);
            mirrored(&[(0.0, 1.5), (0.6, 0.7)], INK);
            disc(at, body * 0.95, INK);
            disc(at, body * 0.78, color);
        }
        Kind::Wolf => {
            let [coat, head] =
                if figure.is_enraged { [0xc25a55, 0xf0908a] } else { [0x8f99a6, 0xc9d0d9] }
                    .map(Color::from_hex);
            disc(at + vec2(1.5, 2.0), body * 0.85, SHADOW);
            mirrored(&[(0.0, -0.8), (0.24, -1.35), (0.0, -1.85)], head);
            mirrored(&[(0.35, 0.75), (0.66, 0.25), (0.55, -0.7), (0.22, -1.1)], coat);
            mirrored(&[(0.0, 1.75), (0.16, 1.65), (0.5, 0.95), (0.6, 0.3), (0.2, 0.55)], head);
            disc(place(0.0, 1.66), body * 0.13, BAR);
            for x in [-0.2, 0.2] {
                disc(place(x, 1.05), body * 0.09, BAR);
            }
        }
        Kind::Ferry => {
            mirrored(&[(0.7, -2.0), (1.3, -4.2)], WHITE.with_alpha(0.07));
            mirrored(&[(0.0, 2.6), (0.8, 1.7), (1.15, 0.6), (1.15, -1.5), (0.85, -2.2)], DARK_WOOD);
            mirrored(&[(0.0, 2.2), (0.6, 1.5), (0.9, 0.55), (0.9, -1.4), (0.68, -1.95)], WOOD);
            for y in [-1.2, -0.3, 0.6] {
                line(place(-0.9, y), place(0.9, y), body * 0.16, DARK_WOOD);
            }
        }
        Kind::Signpost => {
            let part = |x, y, w, h| Rect::new(at.x + x * body, at.y + y * body, w * body, h * body);
            fill(part(-0.14, 0.0, 0.28, 1.0), DARK_WOOD);
            rounded(part(-0.9, -0.85, 1.8, 1.1), 2.0, WOOD);
            fill(part(-0.6, -0.55, 1.2, 0.13), DARK_WOOD);
            fill(part(-0.6, -0.2, 0.8, 0.13), DARK_WOOD);
        }
        Kind::Item => {
            let color = Color::from_hex(0xd9a8ff);
            disc(at, body, color.with_alpha(0.18));
            draw_poly(at.x, at.y, 4, body * 0.65, 0.0, color);
        }
        Kind::Other => draw_poly(at.x, at.y, 6, body * 0.8, 0.0, DIM),
    }
}

pub(super) fn tree(at: Vec2, radius: f32) {
    disc(at + radius * 0.2, radius, Color::from_hex(0x162721));
    disc(at, radius, Color::from_hex(0x223d31));
    disc(at - radius * 0.2, radius * 0.6, Color::from_hex(0x284838));
}
