//! The game of the load benchmarks.

use std::f32::consts::PI;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use arena::server;
use bw_runtime::{Pose, SpaceId};
use bw_server::{ClientId, DecodeError, Game, GameError, Request, World};

const IN_VIEW: f32 = 60.0;

/// Players stand like a sunflower's seeds, as densely as gives each `IN_VIEW` others on average.
/// By default they all stand in one spot.
#[derive(Default)]
pub(crate) struct Crowd {
    space: SpaceId,
    spacing: f32,
    arrived: f32,
    /// In the test kit, it is told how long the server took after the game's part of each tick.
    pub(crate) timer: Option<Sender<Duration>>,
}

impl Crowd {
    pub(crate) fn spread(clients: usize, radius: f32) -> Self {
        // Those near the rim see fewer, so those within must see more.
        let rim = |inner: f32| 4.0 / (3.0 * PI) * (inner / clients as f32).sqrt().min(1.0);
        let inner = (0..8).fold(IN_VIEW, |inner, _| (IN_VIEW + 1.0) / (1.0 - rim(inner)));
        Self { spacing: radius / inner.sqrt(), ..Self::default() }
    }
}

impl Game for Crowd {
    fn on_start(&mut self, world: &mut World) -> Result<(), GameError> {
        self.space = world.create_space();
        Ok(())
    }

    fn on_connect(&mut self, world: &mut World, client: ClientId) -> Result<(), GameError> {
        self.arrived += 1.0;
        let (sin, cos) = (self.arrived * PI * (3.0 - 5f32.sqrt())).sin_cos();
        let distance = self.spacing * self.arrived.sqrt();
        let avatar = server::Avatar { name: format!("Bot {}", self.arrived), ..Default::default() };
        world
            .create(avatar)
            .give_client(client)
            .place(self.space, Pose::at([distance * sin, 0.0, distance * cos]));
        Ok(())
    }

    fn on_tick(&mut self, world: &mut World) {
        if let Some(timer) = self.timer.clone() {
            // The kit runs a background job as the last thing in a tick.
            let start = Instant::now();
            world.in_background(move || timer.send(start.elapsed()), |_, _| {});
        }
    }

    fn on_call(&mut self, _: &mut World, _: &Request<'_>) -> Result<(), DecodeError> {
        Ok(())
    }
}
