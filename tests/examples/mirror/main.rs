//! The server for the tests of the bindings.
//!
//! `mirror KEY_FILE [SETTINGS]` writes its public key, and prints its address. `SETTINGS` is TOML.

mod game;

use std::error::Error;

use bw_server::{Backend, Config, Server};

use self::game::Hall;

bw_runtime::bw_entities!("../defs-fixtures/mirror", dialect = "stargate", server, quiet);

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let key_file = arguments.next().ok_or("usage: mirror KEY_FILE [SETTINGS]")?;
    let settings = Config::from_toml(&arguments.next().unwrap_or_default())?;
    let config = Config { address: Config::local().address, guests: true, ..settings };
    let server =
        Server::bind(config, Backend::temporary(), server::definitions(), Hall::default())?;
    std::fs::write(key_file, server.public_key().to_pem())?;
    println!("listening on {}", server.address());
    server.run()?;
    Ok(())
}
