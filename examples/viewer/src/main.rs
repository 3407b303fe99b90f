//! A top-down window on the arena game.
//!
//! `model` decides everything and draws nothing. `view` draws it, and turns keys and clicks into
//! its input. This file joins the two to a `Connection`.

mod companion;
mod host;
mod model;
mod view;

use std::error::Error;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use arena::Entities;
use bw_runtime::{BadLink, Config, Connection, PublicKey};
use clap::Parser;
use macroquad::prelude::{is_quit_requested, next_frame, prevent_quit};

use crate::host::Host;
use crate::model::{Model, Request, Tone, printable};
use crate::view::{LinkState, View};

/// Keeps a display that has no vertical sync from taking a whole core.
const MIN_FRAME: Duration = Duration::from_millis(8);

/// A top-down window on the arena game
///
/// With no address, it starts a server of its own on loopback.
#[derive(Parser)]
struct Options {
    /// Another server's host, with a port unless that is 20013. The password comes from the
    /// environment variable BIGWORLD_PASSWORD
    #[arg(requires = "public_key")]
    address: Option<String>,

    /// That server's public key, such as loginapp.pubkey
    #[arg(long, value_name = "FILE", requires = "address")]
    public_key: Option<PathBuf>,

    /// The name of the account, and of its avatar
    #[arg(short, long, value_name = "NAME", default_value = "Player")]
    user: String,

    /// How many bots join the viewer's own server, up to 100
    #[arg(long, value_name = "COUNT", default_value_t = 4, conflicts_with = "address")]
    #[arg(value_parser = clap::value_parser!(u8).range(..=100))]
    bots: u8,

    /// Also print the event log on standard output
    #[arg(long)]
    print: bool,
}

struct App {
    connection: Connection<Entities>,
    model: Model,
    address: String,
    password: String,
    options: Options,
    /// Last, so that it outlives the connection.
    _host: Option<Host>,
}

fn main() -> ExitCode {
    match App::start(Options::parse()) {
        Ok(app) => {
            macroquad::Window::from_config(view::window(), app.run());
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {}", printable(&error.to_string()));
            ExitCode::FAILURE
        }
    }
}

impl App {
    fn start(options: Options) -> Result<Self, Box<dyn Error>> {
        let (host, address, key, password) = match (&options.address, &options.public_key) {
            (Some(address), Some(key)) => {
                let key = PublicKey::from_file(key)?;
                let password = std::env::var("BIGWORLD_PASSWORD").map_err(
                    |_| "set BIGWORLD_PASSWORD to the password, or to nothing for a guest",
                )?;
                (None, address.clone(), key, password)
            }
            _ => {
                let host = Host::start(options.bots)?;
                let address = host.address();
                let key = host.public_key();
                (Some(host), address, key, String::new())
            }
        };
        let mut connection = Connection::new(Entities, Config::new(key))?;
        connection.log_on(&address, &options.user, &password)?;
        let model = Model::new(&options.user);
        Ok(Self { connection, model, address, password, options, _host: host })
    }

    async fn run(mut self) {
        prevent_quit();
        let mut view = View::new();
        let mut last_frame = Instant::now();
        let mut printed = 0;
        while !is_quit_requested() {
            std::thread::sleep(MIN_FRAME.saturating_sub(last_frame.elapsed()));
            let now = Instant::now();
            let dt = now - last_frame;
            last_frame = now;

            // The model hears of a failure as an event, and shows it.
            self.connection.update(dt, &mut self.model).ok();
            let world = self.connection.world();
            view.take_input(&mut self.model, world);
            self.model.advance(world, dt);
            let status = self.connection.status();
            let stats = self.connection.stats();
            view.draw(&self.model, world, &LinkState { address: &self.address, status, stats });

            if self.options.print {
                for line in self.model.log.since(printed) {
                    writeln!(std::io::stdout(), "{line}").ok();
                }
                printed = self.model.log.total();
            }
            if !self.serve_requests() {
                break;
            }
            next_frame().await;
        }
        // Or the goodbye would be left in the simulated link.
        self.connection.simulate(BadLink::default());
    }

    /// Returns whether to go on.
    fn serve_requests(&mut self) -> bool {
        for request in self.model.take_requests() {
            match request {
                Request::Simulate(link) => self.connection.simulate(link),
                Request::LogOn => {
                    let user = &self.options.user;
                    let password = &self.password;
                    if let Err(error) = self.connection.log_on(&self.address, user, password) {
                        self.model.log.add(Tone::Trouble, error);
                    }
                }
                Request::Quit => return false,
            }
        }
        true
    }
}
