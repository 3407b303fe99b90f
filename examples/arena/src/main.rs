//! Starts the arena's server on loopback, and plays a short game against it over UDP.

mod hunter;
mod narrator;

use std::error::Error;
use std::time::{Duration, Instant};

use arena::{ArenaGame, Entities, server};
use bw_runtime::{Config, Connection};
use bw_server::{Backend, Memory, Server};

use crate::hunter::Hunter;
use crate::narrator::Story;

const TIMEOUT: Duration = Duration::from_secs(60);

fn main() -> Result<(), Box<dyn Error>> {
    let backend = Backend::in_memory(Memory::default().with_account("alice", "wonderland"));
    let config = bw_server::Config { guests: false, ..bw_server::Config::local() };
    let server =
        Server::bind(config, backend, server::definitions(), ArenaGame::default())?.spawn()?;

    let mut stubs = narrator::stubs();
    let mut story = Story::new();
    let mut hunter = Hunter::default();
    story.tell(format_args!(
        "The server listens on {}, with digest {}",
        server.address(),
        arena::DIGEST
    ));
    let mut connection = Connection::new(Entities, Config::new(server.public_key()))?;
    connection.log_on(&server.address().to_string(), "alice", "wonderland")?;

    let start = Instant::now();
    while connection.is_active() {
        let dt = connection.wait(Duration::from_millis(20))?;
        connection.update(dt, &mut stubs.with(&mut story))?;
        hunter.act(connection.world(), dt, &mut story)?;
        if start.elapsed() > TIMEOUT {
            return Err("the hunt did not end".into());
        }
    }

    let stats = connection.stats();
    story.tell(format_args!(
        "{} packets ({} bytes) came in, and {} ({} bytes) went out",
        stats.packets_received, stats.bytes_received, stats.packets_sent, stats.bytes_sent
    ));
    server.stop()?;
    Ok(())
}
