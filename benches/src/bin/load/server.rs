//! The server's process. It prints its address and key, then a sample for each line of input.

use std::sync::mpsc::{self, TryRecvError};
use std::time::Duration;

use arena::server;
use bw_server::{Backend, Config, Server};

use crate::crowd::Crowd;
use crate::{Outcome, Sample};

pub(crate) fn run(clients: usize, bandwidth: u32, is_one_spot: bool) -> Outcome {
    let config = Config { max_clients: clients, bandwidth, ..Config::local() };
    let crowd = if is_one_spot { Crowd::default() } else { Crowd::spread(clients, config.radius) };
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
