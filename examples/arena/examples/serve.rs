//! Runs the arena's server alone, for clients in other programs. Any name and password get in.
//!
//! `cargo run -p arena --example serve -- KEY_FILE [ADDRESS]` writes the public key to `KEY_FILE`.

use std::error::Error;

use arena::{ArenaGame, server};
use bw_server::{Backend, Config, Server};

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let key_file = arguments.next().ok_or("usage: serve KEY_FILE [ADDRESS]")?;
    let mut config = Config { guests: true, ..Config::default() };
    if let Some(address) = arguments.next() {
        config.address = address.parse()?;
    }
    let server =
        Server::bind(config, Backend::temporary(), server::definitions(), ArenaGame::default())?;
    std::fs::write(key_file, server.public_key().to_pem())?;
    println!("listening on {}", server.address());
    server.run()?;
    Ok(())
}
