//! Two hundred bots with typed stubs, which go from the lobby to the field and walk in circles.
//!
//! Run it with `cargo run --release -p arena --example swarm`.

use std::error::Error;
use std::time::Duration;

use arena::{Account, AccountStub, ArenaGame, Entities, EntityFactory, server};
use bw_runtime::swarm::{Bot, BotError, Plan, Swarm};
use bw_runtime::{Config, Context, EntityId, Event, Handler, Pose, Stubs, World};
use bw_server::{Backend, Server};

struct Lobby(usize);

impl AccountStub for Lobby {
    fn on_become_player(&mut self, cx: &mut Context<'_, Account>) {
        cx.base().enter_world(&format!("Walker {}", self.0)).ok();
    }
}

struct Walker {
    stubs: Stubs<Entities>,
    radius: f32,
}

impl Handler<Entities> for Walker {
    fn handle(&mut self, world: &World<Entities>, id: EntityId, event: &Event<'_, Entities>) {
        self.stubs.handle(world, id, event);
    }
}

impl Bot<Entities> for Walker {
    fn tick(&mut self, world: &World<Entities>, _: Duration) -> Result<(), BotError> {
        if let Some(player) = world.player().filter(|it| it.is_in_world()) {
            let (sin, cos) = (world.client_time() as f32 * 4.0 / self.radius).sin_cos();
            player.move_to(Pose::at([sin * self.radius, 0.0, cos * self.radius]))?;
        }
        Ok(())
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let config = bw_server::Config::local();
    let server =
        Server::bind(config, Backend::temporary(), server::definitions(), ArenaGame::default())?
            .spawn()?;

    let plan =
        Plan { duration: Duration::from_secs(3), ..Plan::new(server.address().to_string(), 200) };
    let swarm = Swarm::start(Entities, Config::new(server.public_key()), plan, |number| Walker {
        stubs: EntityFactory::new().account(move |_| Lobby(number)).build(),
        radius: 10.0 * number as f32,
    })?;

    let report = swarm.wait();
    println!("{} logged on, {} failed", report.logged_on, report.failed());
    println!(
        "99% of packets were acknowledged within {:.0?}",
        report.round_trip(99.0).unwrap_or_default()
    );
    Ok(())
}
