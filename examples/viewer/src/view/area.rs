//! The map: the ground, the entities on it, and what they say. North, which is +z, is up.

use arena::{Entities, FERRY_RADIUS};
use bw_runtime::{Vector3, World};
use macroquad::prelude::*;

use super::labels::Labels;
use super::paint::*;
use super::sprites;
use crate::model::{ArenaEntity, Errand, Figure, Model, TRAIL_SPAN};

const FOREST: Color = Color::from_hex(0x1b2f28);
const MEADOW: Color = Color::from_hex(0x28453a);
const BANK: Color = Color::from_hex(0x3d5645);
const WATER: Color = Color::from_hex(0x1f4966);
/// In metres.
const GRID: f32 = 10.0;

pub(super) struct Camera {
    rect: Rect,
    middle: Vector3,
    /// Pixels to a metre.
    scale: f32,
}

impl Default for Camera {
    fn default() -> Self {
        Self { rect: Rect::default(), middle: Vector3::ZERO, scale: 13.0 }
    }
}

impl Camera {
    pub(super) fn scale(&self) -> f32 {
        self.scale
    }

    pub(super) fn zoom(&mut self, notches: f32) {
        self.scale = (self.scale * 1.15_f32.powf(notches)).clamp(4.0, 60.0);
    }

    pub(super) fn follow(&mut self, rect: Rect, world: &World<Entities>) {
        self.rect = rect;
        self.middle = world.player().map_or(self.middle, |it| it.position());
    }

    pub(super) fn to_world(&self, pixel: Vec2) -> Vector3 {
        let offset = (pixel - self.rect.center()) / self.scale;
        self.middle + Vector3::new(offset.x, 0.0, -offset.y)
    }

    fn to_screen(&self, position: Vector3) -> Vec2 {
        let offset = position - self.middle;
        self.rect.center() + vec2(offset.x, -offset.z) * self.scale
    }

    fn can_see(&self, position: Vector3) -> bool {
        let offset = (self.to_screen(position) - self.rect.center()).abs();
        offset.cmplt(self.rect.size() / 2.0 + 100.0).all()
    }

    /// The radius of a creature in pixels. It shrinks less than the map does.
    fn body(&self) -> f32 {
        self.scale.sqrt() * 2.7
    }
}

pub(super) fn draw(painter: &Painter, camera: &Camera, model: &Model, world: &World<Entities>) {
    ground(camera);
    if let Some(Errand::Walk(goal)) = model.pilot.errand {
        ring(camera.to_screen(goal), 6.0, 1.5, ACCENT);
        disc(camera.to_screen(goal), 2.0, ACCENT);
    }

    let in_sight = world.entities().filter(|it| camera.can_see(it.position()));
    let mut figures = Vec::from_iter(in_sight.map(|it| (it, Figure::of(it))));
    figures.sort_by_key(|(_, figure)| figure.kind);
    let body = camera.body();
    let selected = model.selected(world).map(|it| it.id());
    if model.shows_raw {
        for (entity, _) in &figures {
            trail(camera, model, *entity);
        }
    }
    for (entity, figure) in &figures {
        let at = camera.to_screen(entity.position());
        if selected == Some(entity.id()) {
            disc(at, body * sprites::extent(figure.kind), ACCENT.with_alpha(0.12));
            ring(at, body * sprites::extent(figure.kind), 1.5, ACCENT);
        }
        sprites::draw(figure, at, entity.direction().yaw, body);
    }

    let mut labels = Labels::new(painter);
    for (entity, figure) in figures.iter().rev() {
        let at = camera.to_screen(entity.position());
        // Where it would be with no filter.
        if let Some(latest) = model.tracks.trail(entity.id()).last().filter(|_| model.shows_raw) {
            ring(camera.to_screen(latest.value), body * 0.6, 2.0, RAW);
        }
        labels.name_plate(figure, at, body * sprites::extent(figure.kind) + 3.0);
    }
    for caption in model.captions.iter() {
        let place = world.entity(caption.entity).map_or(caption.place, |it| it.position());
        let at = camera.to_screen(place);
        let age = caption.age(world.client_time());
        if caption.is_speech {
            labels.bubble(&caption.text, at - vec2(0.0, body * 1.9 + 26.0), age);
        } else {
            let at = at + vec2(body + 26.0, -age * 26.0);
            painter.label(&caption.text, at, NORMAL, BAD.with_alpha(1.0 - age * age));
        }
    }
    ruler(painter, camera);
}

fn ground(camera: &Camera) {
    clear_background(FOREST);
    let origin = camera.to_screen(Vector3::ZERO);
    let rect = camera.rect;
    let scale = camera.scale;
    disc(origin, FERRY_RADIUS * scale, MEADOW);
    ring(origin, FERRY_RADIUS * scale, 5.6 * scale, BANK);
    ring(origin, FERRY_RADIUS * scale, 4.6 * scale, WATER);
    disc(origin, 2.4 * scale, BANK);

    let step = GRID * scale;
    let color = WHITE.with_alpha(0.045);
    let first = rect.point() + (origin - rect.point()).rem_euclid(Vec2::splat(step));
    for index in 0..=(rect.size().max_element() / step) as u16 {
        let at = first + step * f32::from(index);
        fill(Rect { x: at.x, w: 1.0, ..rect }, color);
        fill(Rect { y: at.y, h: 1.0, ..rect }, color);
    }

    // A fixed seed plants the same wood in every frame.
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..420 {
        let heading = Vec2::from_angle(random.f32() * std::f32::consts::TAU);
        let spot = heading * (FERRY_RADIUS + 6.0 + random.f32().powf(1.3) * 45.0);
        let spot = Vector3::new(spot.x, 0.0, spot.y);
        let radius = (1.1 + random.f32()) * scale;
        if camera.can_see(spot) {
            sprites::tree(camera.to_screen(spot), radius);
        }
    }
}

/// A dot for each recent update.
fn trail(camera: &Camera, model: &Model, entity: ArenaEntity<'_>) {
    let now = entity.world().client_time();
    for point in model.tracks.trail(entity.id()) {
        let freshness = (1.0 - (now - point.time) / TRAIL_SPAN).max(0.0) as f32;
        disc(camera.to_screen(point.value), 2.2, RAW.with_alpha(freshness.sqrt()));
    }
}

fn ruler(painter: &Painter, camera: &Camera) {
    let metres = if camera.scale > 20.0 { 2.0 } else { GRID };
    let end = vec2(camera.rect.right(), camera.rect.bottom()) - MARGIN;
    let start = end - vec2(metres * camera.scale, 0.0);
    line(start, end, 2.0, DIM);
    for at in [start, end] {
        line(at + vec2(0.0, 1.0), at - vec2(0.0, 5.0), 2.0, DIM);
    }
    painter.label(&format!("{metres} m"), start.midpoint(end) - vec2(0.0, 11.0), SMALL, INK);
}
