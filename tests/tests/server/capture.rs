//! Reads what a server sent, whether ours or the original.

use arena::Entities;
use bw_runtime::mercury::Blowfish;
use bw_runtime::protocol::ServerMessage;
use bw_runtime::support::{PassiveChannel, Resolver};
use bw_runtime::{EntityId, World};
use bw_server::testing::{Seat, TestClient};
use bw_tests::json::Expect;
use bw_tests::recording::Recording;

use crate::lab::{Kit, enter};

/// A message's name in BigWorld, its id and its body.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Captured {
    pub(crate) name: &'static str,
    pub(crate) id: u8,
    pub(crate) body: Vec<u8>,
}

/// Logs in a client whose traffic is kept from its first datagram.
pub(crate) fn join_captured(kit: &mut Kit, name: &str) -> (Seat, EntityId) {
    let seat = kit.connect_with(Entities, name, "", (), Default::default());
    kit[seat].datagrams = Some(Vec::new());
    (seat, enter(kit, seat))
}

pub(crate) fn captured(kit: &Kit, seat: Seat) -> Vec<Captured> {
    from_kit(&kit[seat]).concat()
}

pub(crate) fn from_kit(client: &TestClient<Entities, ()>) -> Vec<Vec<Captured>> {
    bundles(Blowfish::new(&client.cipher_key).unwrap(), client.datagrams.clone().unwrap())
}

pub(crate) fn from_recording(name: &str) -> Vec<Vec<Captured>> {
    let recording = Recording::named(name);
    let datagrams =
        recording.datagrams.iter().filter(|it| it["direction"] == "s2c" && it["peer"] == "baseapp");
    bundles(recording.cipher(), datagrams.map(|it| it["hex"].bytes()).collect())
}

fn bundles(cipher: Blowfish, datagrams: Vec<Vec<u8>>) -> Vec<Vec<Captured>> {
    let mut channel = PassiveChannel::new(Some(cipher), usize::MAX);
    let mut resolver = Resolver::new(&arena::CONSTANTS);
    let mut world = World::new(Entities);
    let mut bundles = Vec::new();
    for mut datagram in datagrams {
        let received = channel.receive(&mut datagram, |mut messages| {
            let mut bundle = Vec::new();
            while let Some(message) = resolver.next(&mut messages, &world).unwrap() {
                bundle.push(Captured {
                    name: ServerMessage::name(message.id),
                    id: message.id,
                    body: message.body.into(),
                });
                if let Some(update) = resolver.resolve(message).unwrap() {
                    world.apply(update, &mut ()).unwrap();
                }
            }
            bundles.push(bundle);
        });
        received.unwrap();
    }
    bundles
}
