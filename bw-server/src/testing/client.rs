//! A client of the test kit, and the log that it keeps.

use std::io::ErrorKind;
use std::time::Duration;

use bw_runtime::login::Secrets;
use bw_runtime::schema::Schema;
use bw_runtime::session::Session;
use bw_runtime::{Config, EntityId, Error, Event, EventDetail, Handler, Status, World, from_fn};
use fastrand::Rng;

use super::Seat;
use super::wire::{Arrival, Wire};

/// One client of a [`TestKit`](super::TestKit).
pub struct TestClient<S: Schema, H> {
    /// Its session.
    pub session: Session<S>,
    /// Its behaviour.
    pub handler: H,
    /// What it has heard, with a line for each [event](Event::describe) of these kinds, and for a
    /// correction, a failed login and a skipped message:
    ///
    /// ```text
    /// Avatar 1 entered
    /// Avatar 1 onChat("hello")
    /// Monster 2 health = 90
    /// Monster 2 left
    /// logged off: the server ended the session
    /// ```
    pub log: Vec<String>,
    /// Why its login failed or its session was lost.
    pub error: Option<Error>,
    /// While this is set it runs no frames, as if it had stalled or crashed.
    pub is_frozen: bool,
    /// If this is set to a list, each datagram from the server is added to it, as it was on the wire.
    pub datagrams: Option<Vec<Vec<u8>>>,
    /// The key that decrypts its [datagrams](Self::datagrams).
    pub cipher_key: [u8; 16],
    last_frame: Option<Duration>,
}

impl<S: Schema, H: Handler<S>> TestClient<S, H> {
    pub(super) fn new(schema: S, config: Config, handler: H, seat: Seat) -> Self {
        // The server's seed is a small number, and must not be a client's too.
        let mut random = Rng::with_seed(!(seat.0 as u64));
        let cipher_key = random.u128(..).to_le_bytes();
        let session = Session::with_secrets(schema, config, SeededSecrets { cipher_key, random });
        Self {
            session,
            handler,
            log: Vec::new(),
            error: None,
            is_frozen: false,
            datagrams: None,
            cipher_key,
            last_frame: None,
        }
    }

    /// What it knows of the game.
    pub fn world(&self) -> &World<S> {
        self.session.world()
    }

    /// Whether it is logging on, online or logging off.
    pub fn is_active(&self) -> bool {
        self.session.status() != Status::Offline
    }

    /// Whether a line of its [log](Self::log) holds this text.
    pub fn has_heard(&self, text: &str) -> bool {
        self.log.iter().any(|line| line.contains(text))
    }

    pub(super) fn frame(&mut self, seat: Seat, wire: &mut Wire) {
        if self.is_frozen {
            return;
        }
        let Self { session, log, .. } = self;
        let logger = from_fn(|world, id, event| {
            if is_logged(event) {
                log.push(line(world, id, event));
            }
        });
        let mut handler = logger.and(&mut self.handler);
        let dt = wire.now - self.last_frame.unwrap_or(wire.now);
        self.last_frame = Some(wire.now);
        session.begin_frame(wire.now, dt);
        for arrival in wire.arrivals(seat) {
            match arrival {
                Arrival::Bytes(link, mut bytes) => {
                    if let Some(datagrams) = &mut self.datagrams {
                        datagrams.push(bytes.clone());
                    }
                    session.receive(link, &mut bytes, &mut handler);
                }
                Arrival::End(link) => {
                    session.closed(link, &ErrorKind::UnexpectedEof.into(), &mut handler)
                }
                Arrival::Solved(job, result) => session.solved(job, result, &mut handler),
            }
        }
        if let Err(error) = session.end_frame(&mut handler) {
            self.error = Some(error);
        }
        session.transmit(|output| wire.carry_out(seat, output));
    }
}

/// Secrets that are equal in every run, with one cipher key that the test can read.
struct SeededSecrets {
    cipher_key: [u8; 16],
    random: Rng,
}

impl Secrets for SeededSecrets {
    fn cipher_key(&mut self) -> [u8; 16] {
        self.cipher_key
    }

    fn nonce(&mut self) -> u32 {
        self.random.u32(..)
    }

    fn reply_id(&mut self) -> u32 {
        self.random.u32(1..1 << 31)
    }

    fn handshake_key(&mut self) -> [u8; 16] {
        self.random.u128(..).to_le_bytes()
    }
}

fn is_logged<S: Schema>(event: &Event<'_, S>) -> bool {
    matches!(
        event,
        Event::Entered
            | Event::Left
            | Event::Corrected
            | Event::Call(_)
            | Event::Changed(_)
            | Event::LogOnFailed(_)
            | Event::LoggedOff(_)
            | Event::Skipped(_)
    )
}

/// A test asks what a property has become, so a change to a part shows the whole too.
fn line<S: Schema>(world: &World<S>, id: EntityId, event: &Event<'_, S>) -> String {
    let mut description = event.describe(world, id);
    if let EventDetail::Property { name, .. } = description.detail
        && let Some(value) = world.entity(id).and_then(|entity| entity.value(name))
    {
        description.detail = EventDetail::Property { name, path: &[], value, removed: None };
    }
    description.to_string()
}
