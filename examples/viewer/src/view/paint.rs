//! Colours, text and shapes.

use std::borrow::Cow;
use std::f32::consts::{FRAC_PI_2, TAU};

use macroquad::prelude::*;

use crate::model::wrap;

pub(super) const BAR: Color = Color::from_hex(0x11161d);
pub(super) const PANEL: Color = Color::from_hex(0x181f28);
pub(super) const RAISED: Color = Color::from_hex(0x242e3a);
pub(super) const EDGE: Color = Color::from_hex(0x303c4b);
pub(super) const INK: Color = Color::from_hex(0xedf1f6);
pub(super) const DIM: Color = Color::from_hex(0x93a1b3);
pub(super) const GOOD: Color = Color::from_hex(0x6fdc8c);
pub(super) const BAD: Color = Color::from_hex(0xff7570);
pub(super) const ACCENT: Color = Color::from_hex(0xffd76a);
pub(super) const RAW: Color = Color::from_hex(0xffa14a);
pub(super) const FILTERED: Color = Color::from_hex(0x5fd4f5);

pub(super) const SMALL: u16 = 12;
pub(super) const NORMAL: u16 = 14;
pub(super) const LARGE: u16 = 19;
pub(super) const MARGIN: f32 = 16.0;

/// Draws text. A position is that of the left end, at the middle of the line's height.
pub(super) struct Painter {
    font: Font,
}

impl Painter {
    pub(super) fn new() -> Self {
        let font = load_ttf_font_from_bytes(include_bytes!("../../font/OpenSans-Regular.ttf"));
        Self { font: font.expect("the font is sound") }
    }

    /// Returns where the text ends.
    pub(super) fn text(&self, text: &str, at: Vec2, font_size: u16, color: Color) -> f32 {
        let snap = |it: f32| (it * screen_dpi_scale()).round() / screen_dpi_scale();
        let mut x = snap(at.x);
        let baseline = snap(at.y + f32::from(font_size) * 0.36);
        let style = TextParams { font: Some(&self.font), font_size, color, ..Default::default() };
        // A glyph between pixels would be blurred.
        for c in text.chars() {
            x += draw_text_ex(c.encode_utf8(&mut [0; 4]), snap(x), baseline, style.clone()).width;
        }
        x
    }

    /// Returns where the text starts.
    pub(super) fn text_before(&self, text: &str, end: Vec2, size: u16, color: Color) -> f32 {
        let x = end.x - self.width(text, size);
        self.text(text, vec2(x, end.y), size, color);
        x
    }

    pub(super) fn centred(&self, text: &str, middle: Vec2, size: u16, color: Color) {
        self.text(text, middle - vec2(self.width(text, size) / 2.0, 0.0), size, color);
    }

    /// Centred, with a shadow to lift it off the map.
    pub(super) fn label(&self, text: &str, middle: Vec2, size: u16, color: Color) {
        self.centred(text, middle + 1.0, size, BLACK.with_alpha(0.8 * color.a));
        self.centred(text, middle, size, color);
    }

    pub(super) fn width(&self, text: &str, size: u16) -> f32 {
        measure_text(text, Some(&self.font), size, 1.0).width
    }

    pub(super) fn advance(&self, c: char, size: u16) -> f32 {
        self.width(c.encode_utf8(&mut [0; 4]), size)
    }

    pub(super) fn wrap<'t>(&self, text: &'t str, size: u16, width: f32) -> Vec<&'t str> {
        wrap(text, width, |c| self.advance(c, size))
    }

    /// The text, or as much as fits and an ellipsis.
    pub(super) fn fit<'t>(&self, text: &'t str, size: u16, width: f32) -> Cow<'t, str> {
        if self.width(text, size) <= width {
            return text.into();
        }
        let mut used = self.advance('…', size);
        let mut fitting = String::new();
        for c in text.chars() {
            used += self.advance(c, size);
            if used > width {
                break;
            }
            fitting.push(c);
        }
        fitting.push('…');
        fitting.into()
    }

    /// A side panel's background and title.
    pub(super) fn panel(&self, rect: Rect, title: &str) {
        fill(rect, PANEL);
        fill(Rect { h: 1.0, ..rect }, EDGE);
        fill(Rect { w: 1.0, ..rect }, EDGE);
        self.text(title, rect.point() + vec2(MARGIN, 20.0), SMALL, DIM);
    }
}

pub(super) fn fill(rect: Rect, color: Color) {
    draw_rectangle(rect.x, rect.y, rect.w, rect.h, color);
}

pub(super) fn line(from: Vec2, to: Vec2, thickness: f32, color: Color) {
    draw_line(from.x, from.y, to.x, to.y, thickness, color);
}

pub(super) fn disc(middle: Vec2, radius: f32, color: Color) {
    draw_poly(middle.x, middle.y, (radius + 12.0).min(128.0) as u8, radius, 0.0, color);
}

pub(super) fn ring(middle: Vec2, radius: f32, thickness: f32, color: Color) {
    let sides = (radius + 16.0).min(160.0) as u16;
    let corner = |side: u16, edge: f32| {
        middle + Vec2::from_angle(TAU * f32::from(side) / f32::from(sides)) * (radius + edge)
    };
    let half = thickness / 2.0;
    for side in 0..sides {
        let near = side;
        let far = side + 1;
        let quad = [corner(near, -half), corner(near, half), corner(far, half), corner(far, -half)];
        polygon(&quad, color);
    }
}

/// Every corner must be in sight of the first.
pub(super) fn polygon(corners: &[Vec2], color: Color) {
    for pair in corners[1..].windows(2) {
        draw_triangle(corners[0], pair[0], pair[1], color);
    }
}

pub(super) fn rounded(rect: Rect, radius: f32, color: Color) {
    let radius = radius.min(rect.w / 2.0).min(rect.h / 2.0);
    let inner = rect.size() / 2.0 - radius;
    let corners: [Vec2; 24] = std::array::from_fn(|index| {
        let quarter = index / 6;
        let step = index % 6;
        let sign = [vec2(1.0, 1.0), vec2(-1.0, 1.0), vec2(-1.0, -1.0), vec2(1.0, -1.0)][quarter];
        let angle = FRAC_PI_2 * (quarter as f32 + step as f32 / 5.0);
        rect.center() + inner * sign + Vec2::from_angle(angle) * radius
    });
    polygon(&corners, color);
}

/// A rounded box with a thin edge.
pub(super) fn card(rect: Rect, color: Color, edge: Color) {
    rounded(rect, 7.0, edge);
    rounded(Rect::new(rect.x + 1.0, rect.y + 1.0, rect.w - 2.0, rect.h - 2.0), 6.0, color);
}

pub(super) fn health_bar(rect: Rect, share: f32) {
    let color = match share {
        0.6.. => GOOD,
        0.3.. => ACCENT,
        _ => BAD,
    };
    rounded(rect, 4.0, BLACK.with_alpha(0.55));
    rounded(Rect { w: rect.w * share, ..rect }, 4.0, color);
}
