//! The window: it draws the model, and hands it keys and clicks.

mod area;
mod bars;
mod graph;
mod inspector;
mod keyboard;
mod labels;
mod log;
mod paint;
mod sprites;

use arena::Entities;
use bw_runtime::{LinkStats, Status, World};
use macroquad::prelude::*;

use self::area::Camera;
use self::keyboard::Keyboard;
use self::paint::Painter;
use crate::model::{Action, Errand, Key, Model};

const MIN_SIZE: Vec2 = vec2(900.0, 560.0);
/// How far from an entity a click may be, in pixels.
const AIM: f32 = 20.0;

pub(crate) struct LinkState<'a> {
    pub(crate) address: &'a str,
    pub(crate) status: Status,
    pub(crate) stats: LinkStats,
}

pub(crate) fn window() -> Conf {
    Conf {
        window_title: "Arena viewer".into(),
        window_width: 1280,
        window_height: 800,
        high_dpi: true,
        sample_count: 4,
        ..Conf::default()
    }
}

struct Layout {
    header: Rect,
    area: Rect,
    graph: Rect,
    inspector: Rect,
    log: Rect,
    footer: Rect,
}

impl Layout {
    fn of_window() -> Self {
        let size = vec2(screen_width(), screen_height()).max(MIN_SIZE);
        let bar = 52.0;
        let side = (size.x * 0.29).clamp(320.0, 460.0).round();
        let area = Rect::new(0.0, bar, size.x - side, size.y - 2.0 * bar);
        let inspector = Rect::new(area.w, bar, side, (area.h * 0.52).round());
        Self {
            header: Rect::new(0.0, 0.0, size.x, bar),
            graph: Rect::new(12.0, area.bottom() - 156.0, 330.0, 144.0),
            log: Rect::new(area.w, inspector.bottom(), side, area.h - inspector.h),
            footer: Rect::new(0.0, area.bottom(), size.x, bar),
            area,
            inspector,
        }
    }
}

pub(crate) struct View {
    painter: Painter,
    keyboard: Keyboard,
    camera: Camera,
    inspector: inspector::Inspector,
    log: log::LogPanel,
    /// Whether the mouse was pressed on the ground, and is still held.
    is_leading: bool,
}

impl View {
    pub(crate) fn new() -> Self {
        Self {
            painter: Painter::new(),
            keyboard: Keyboard::new(),
            camera: Camera::default(),
            inspector: inspector::Inspector::default(),
            log: log::LogPanel::default(),
            is_leading: false,
        }
    }

    pub(crate) fn take_input(&mut self, model: &mut Model, world: &World<Entities>) {
        self.keyboard.feed(model, world);

        let layout = Layout::of_window();
        let mouse = Vec2::from(mouse_position());
        // Systems disagree on the size of a notch.
        let notch = mouse_wheel().1.clamp(-1.0, 1.0);
        if layout.inspector.contains(mouse) {
            self.inspector.scroll(notch);
        } else if layout.log.contains(mouse) {
            self.log.scroll(notch, &model.log);
        } else {
            self.camera.zoom(notch);
        }

        let ground = self.camera.to_world(mouse);
        self.is_leading &= is_mouse_button_down(MouseButton::Left);
        if self.is_leading {
            model.pilot.errand = Some(Errand::Walk(ground));
        }
        let [left, right] = [MouseButton::Left, MouseButton::Right].map(is_mouse_button_pressed);
        if layout.area.contains(mouse) && !layout.graph.contains(mouse) && (left || right) {
            if model.editor.is_open() {
                model.press(world, Key::Escape);
            }
            let has_selected = model.click(world, ground, AIM / self.camera.scale());
            self.is_leading = left && !has_selected;
            if right && has_selected {
                model.perform(world, Action::Use);
            }
        } else if left && let Some(action) = bars::action_at(&layout, model, mouse) {
            model.perform(world, action);
        }
        // Typed characters are also queued there, without end. This forgets the clicks too.
        clear_input_queue();
    }

    pub(crate) fn draw(&mut self, model: &Model, world: &World<Entities>, link: &LinkState<'_>) {
        let layout = Layout::of_window();
        let painter = &self.painter;
        self.camera.follow(layout.area, world);
        // The area is not clipped: the panels cover what spills out of it.
        area::draw(painter, &self.camera, model, world);
        graph::draw(painter, layout.graph, model, world);
        self.inspector.draw(painter, layout.inspector, model.selected(world).or(world.player()));
        self.log.draw(painter, layout.log, &model.log);
        bars::draw(painter, &layout, model, link);
    }
}
