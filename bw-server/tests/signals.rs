//! Signals reach the whole process, so this test is alone in it.
#![cfg(unix)]

use bw_server::{Backend, ClientId, Config, DecodeError, Game, GameError, Request, Server, World};
use nix::sys::signal::{Signal, raise};

bw_runtime::bw_entities!("../bw-runtime/doc-res", server);

/// It asks its own process to terminate in the first tick.
#[derive(Default)]
struct SelfStopping {
    has_asked: bool,
    has_stopped: bool,
}

impl Game for SelfStopping {
    fn on_connect(&mut self, _: &mut World, _: ClientId) -> Result<(), GameError> {
        Ok(())
    }

    fn on_call(&mut self, _: &mut World, _: &Request<'_>) -> Result<(), DecodeError> {
        Ok(())
    }

    fn on_tick(&mut self, _: &mut World) {
        if !self.has_asked {
            self.has_asked = true;
            raise(Signal::SIGTERM).unwrap();
        }
    }

    fn on_stop(&mut self, _: &mut World) {
        self.has_stopped = true;
    }
}

fn bind() -> Server<SelfStopping> {
    Server::bind(
        Config::local(),
        Backend::temporary(),
        server::definitions(),
        SelfStopping::default(),
    )
    .unwrap()
}

#[test]
fn a_program_can_run_one_server_after_another_and_then_poll_a_third() {
    for _ in 0..2 {
        assert!(bind().run().unwrap().has_stopped);
    }
    let signal = bw_server::StopSignal::catch().unwrap();
    assert!(!signal.is_requested());
    let mut server = bind();
    while !signal.is_requested() {
        server.poll(std::time::Duration::MAX).unwrap();
    }
    assert!(server.stop().unwrap().has_stopped);
}
