//! The viewer's own server, and the thread that plays its bots.

use std::error::Error;
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::time::{Duration, Instant};

use arena::{ArenaGame, Entities, server};
use bw_runtime::{Config, Connection, PublicKey};
use bw_server::{Backend, Memory, Running, Server};

use crate::companion::Companion;

const BOT_FRAME: Duration = Duration::from_millis(25);

/// Dropping it stops the bots and the server.
pub(crate) struct Host {
    _stop_bots: Sender<()>,
    server: Running<ArenaGame>,
}

impl Host {
    pub(crate) fn start(bots: u8) -> Result<Self, Box<dyn Error>> {
        let config = bw_server::Config::local();
        let backend = Backend::in_memory(Memory::default());
        let server =
            Server::bind(config, backend, server::definitions(), ArenaGame::default())?.spawn()?;

        let mut crowd = Vec::new();
        for companion in (0..bots).map(Companion::new) {
            let mut connection = Connection::new(Entities, Config::new(server.public_key()))?;
            connection.log_on(&server.address().to_string(), companion.name(), "")?;
            crowd.push((connection, companion));
        }
        let (stop_bots, stopped) = mpsc::channel();
        std::thread::spawn(move || play(crowd, &stopped));
        Ok(Self { _stop_bots: stop_bots, server })
    }

    pub(crate) fn address(&self) -> String {
        self.server.address().to_string()
    }

    pub(crate) fn public_key(&self) -> PublicKey {
        self.server.public_key()
    }
}

fn play(mut crowd: Vec<(Connection<Entities>, Companion)>, stopped: &Receiver<()>) {
    let mut last_frame = Instant::now();
    while stopped.try_recv() == Err(TryRecvError::Empty) {
        std::thread::sleep(BOT_FRAME);
        let now = Instant::now();
        let dt = now - last_frame;
        last_frame = now;
        crowd.retain_mut(|(connection, companion)| {
            let is_up = connection.update(dt, companion).is_ok();
            companion.act(connection.world(), dt).ok();
            is_up
        });
    }
}
