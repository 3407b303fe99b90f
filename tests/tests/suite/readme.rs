//! The README's client, with only its paths and its address changed, against the arena's server.

use std::path::PathBuf;
use std::sync::OnceLock;

use bw_server::{Backend, Config, Memory, Server};

/// The key's file, and the address.
static SERVER: OnceLock<(PathBuf, String)> = OnceLock::new();

mod client {
    include!(concat!(env!("OUT_DIR"), "/readme.rs"));
}

#[test]
fn the_readmes_client_enters_speaks_and_leaves() {
    let backend = Backend::in_memory(Memory::default().with_account("alice", "wonderland"));
    let mut server = Server::bind(
        Config::local(),
        backend,
        arena::server::definitions(),
        arena::ArenaGame::default(),
    )
    .unwrap();
    let key = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&key, server.public_key().to_pem()).unwrap();
    SERVER.set((key.path().into(), server.address().to_string())).unwrap();

    let client = std::thread::spawn(|| client::main().unwrap());
    while !client.is_finished() {
        server.poll(std::time::Duration::from_millis(20)).unwrap();
    }
    client.join().unwrap();
    assert_eq!((server.stats().calls, server.stats().dropped), (3, 0));
}
