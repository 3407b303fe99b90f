//! The window's key events, in their order and with repeats, as the model's keys.

use arena::Entities;
use bw_runtime::{Vector3, World};
use macroquad::input::utils::{register_input_subscriber, repeat_all_miniquad_input};
use macroquad::miniquad::{EventHandler, KeyMods, window};
use macroquad::prelude::*;

use crate::model::{Key, Model};

pub(super) struct Keyboard {
    subscriber: usize,
}

impl Keyboard {
    pub(super) fn new() -> Self {
        Self { subscriber: register_input_subscriber() }
    }

    pub(super) fn feed(&self, model: &mut Model, world: &World<Entities>) {
        repeat_all_miniquad_input(&mut Feeder { model, world }, self.subscriber);

        let held = |keys: [KeyCode; 2]| f32::from(keys.into_iter().any(is_key_down));
        let east = held([KeyCode::D, KeyCode::Right]) - held([KeyCode::A, KeyCode::Left]);
        let north = held([KeyCode::W, KeyCode::Up]) - held([KeyCode::S, KeyCode::Down]);
        model.pilot.heading =
            if model.editor.is_open() { Vector3::ZERO } else { Vector3::new(east, 0.0, north) };
    }
}

struct Feeder<'a> {
    model: &'a mut Model,
    world: &'a World<Entities>,
}

impl Feeder<'_> {
    /// A held key repeats in the line, but does not flip a switch back and forth.
    fn press(&mut self, key: Key, is_repeat: bool) {
        if !is_repeat || (self.model.editor.is_open() && key != Key::Enter) {
            self.model.press(self.world, key);
        }
    }
}

/// AltGr, which types characters, is Ctrl and Alt on Windows.
fn is_shortcut(modifiers: KeyMods) -> bool {
    modifiers.logo || (modifiers.ctrl && !modifiers.alt)
}

impl EventHandler for Feeder<'_> {
    fn update(&mut self) {}

    fn draw(&mut self) {}

    fn char_event(&mut self, c: char, modifiers: KeyMods, is_repeat: bool) {
        // macOS gives arrows and the like as private-use characters.
        if !(is_shortcut(modifiers) || c.is_control() || ('\u{f700}'..='\u{f8ff}').contains(&c)) {
            self.press(Key::Char(c), is_repeat);
        }
    }

    fn key_down_event(&mut self, code: KeyCode, modifiers: KeyMods, is_repeat: bool) {
        let key = match code {
            KeyCode::V if is_shortcut(modifiers) && self.model.editor.is_open() => {
                let pasted = window::clipboard_get().unwrap_or_default();
                for c in pasted.chars() {
                    self.press(Key::Char(c), false);
                }
                return;
            }
            KeyCode::Enter | KeyCode::KpEnter => Key::Enter,
            KeyCode::Escape => Key::Escape,
            KeyCode::Tab if !modifiers.alt => Key::Tab,
            KeyCode::Backspace => Key::Backspace,
            KeyCode::Delete => Key::Delete,
            KeyCode::Left => Key::Left,
            KeyCode::Right => Key::Right,
            KeyCode::Up => Key::Up,
            KeyCode::Down => Key::Down,
            KeyCode::Home => Key::Home,
            KeyCode::End => Key::End,
            _ => return,
        };
        self.press(key, is_repeat);
    }
}
