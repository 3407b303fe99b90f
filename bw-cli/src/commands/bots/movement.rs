//! How a bot walks about the place where the server put it.

use std::f32::consts::TAU;
use std::time::Duration;

use anyhow::{Context, Result};
use bw_runtime::dynamic::Dynamic;
use bw_runtime::{Vector3, World};
use clap::{Args, ValueEnum};

#[derive(Args, Clone, Copy)]
pub(super) struct Movement {
    /// How each bot moves about the place where the server puts it
    #[arg(long, value_enum, default_value_t = Pattern::Wander)]
    pattern: Pattern,

    /// In metres a second
    #[arg(long, value_name = "N", default_value = "4", value_parser = metres)]
    speed: f32,

    /// How far from that place it goes, in metres
    #[arg(long, value_name = "N", default_value = "40", value_parser = metres)]
    range: f32,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Pattern {
    /// From one random point to the next
    Wander,
    /// Round and round
    Circle,
    /// To and fro
    Line,
    /// Not at all, and with no moves sent
    Still,
}

fn metres(text: &str) -> Result<f32> {
    text.parse().ok().filter(|it| (0.0..=1e6).contains(it)).context("expected 0 to 1000000")
}

pub(super) struct Walker {
    movement: Movement,
    random: fastrand::Rng,
    /// Where it started, and where it is going.
    route: Option<(Vector3, Vector3)>,
    bearing: f32,
}

impl Walker {
    /// The bot's number is the seed, so it walks the same way in every run.
    pub(super) fn new(movement: Movement, number: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(number as u64);
        Self { movement, bearing: random.f32() * TAU, random, route: None }
    }

    pub(super) fn forget_home(&mut self) {
        self.route = None;
    }

    pub(super) fn step(&mut self, world: &World<Dynamic>, dt: Duration) {
        let Movement { pattern, speed, range } = self.movement;
        if pattern == Pattern::Still {
            return;
        }
        let player = world.player().filter(|it| it.is_in_world() && it.is_controlled());
        let Some(player) = player else { return };
        let pose = player.pose();
        let (home, goal) = self.route.get_or_insert((pose.position, pose.position));
        if pose.position == *goal {
            let (turn, share) = match pattern {
                Pattern::Circle => (TAU / 24.0, 1.0),
                Pattern::Line => (TAU / 2.0, 1.0),
                _ => (self.random.f32() * TAU, self.random.f32().sqrt()),
            };
            self.bearing = (self.bearing + turn) % TAU;
            *goal =
                *home + Vector3::new(self.bearing.sin(), 0.0, self.bearing.cos()) * (range * share);
        }
        player.move_to(pose.step_toward(*goal, speed * dt.as_secs_f32())).ok();
    }
}
