//! The server's process. It prints its address and key, then a sample for each line of input.

use std::f32::consts::PI;
use std::sync::mpsc::{self, TryRecvError};
use std::time::Duration;

use arena::server;
use bw_runtime::{Pose, SpaceId};
use bw_server::{Backend, ClientId, Config, DecodeError, Game, GameError, Request, Server, World};

use crate::{Outcome, Sample};

const IN_VIEW: f32 = 60.0;

/// Players stand like a sunflower's seeds, as densely as gives each `IN_VIEW` others on average.
struct Crowd {
    space: SpaceId,
    spacing: f32,
    arrived: f32,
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

    fn on_call(&mut self, _: &mut World, _: &Request<'_>) -> Result<(), DecodeError> {
        Ok(())
    }
}

pub(crate) fn run(clients: usize, bandwidth: u32) -> Outcome {
    let config = Config { max_clients: clients, bandwidth, ..Config::local() };
    // Those near the rim see fewer, so those within must see more.
    let rim = |inner: f32| 4.0 / (3.0 * PI) * (inner / clients as f32).sqrt().min(1.0);
    let inner = (0..8).fold(IN_VIEW, |inner, _| (IN_VIEW + 1.0) / (1.0 - rim(inner)));
    let crowd = Crowd { space: SpaceId::NONE, spacing: config.radius / inner.sqrt(), arrived: 0.0 };
    let mut server = Server::bind(config, Backend::temporary(), server::definitions(), crowd)?;
    println!("{}", serde_json::to_string(&(server.address(), server.public_key().to_pem()))?);

    let (asking, asked) = mpsc::channel();
    std::thread::spawn(move || std::io::stdin().lines().try_for_each(|_| asking.send(())));
    loop {
        server.poll(Duration::from_secs(1))?;
        match asked.try_recv() {
            Ok(()) => {
                let stats = server.stats();
                let sample = Sample::of_this_process(stats.ticks, stats.late_ticks, stats.dropped);
                println!("{}", serde_json::to_string(&sample)?);
            }
            Err(TryRecvError::Empty) => {}
            Err(TryRecvError::Disconnected) => return Ok(()),
        }
    }
}
