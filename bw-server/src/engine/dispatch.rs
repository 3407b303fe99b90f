//! From a client's bundle to the game's hooks, within the client's limits.

use std::time::Duration;

use bw_runtime::mercury::Messages;
use bw_runtime::protocol::ClientMessage;

use super::panics::catch_panic;
use super::stats::ServerStats;
use crate::rates::{Bucket, Rate};
use crate::world::{CheckedMove, Inbound};
use crate::{ClientId, Config, Departure, Game, Request, World};

/// The client that a bundle is from, and what is left of its allowances.
pub(super) struct ClientAllowance {
    pub(super) client: ClientId,
    session_key: u32,
    messages: Bucket,
    bytes: Bucket,
    caused_bytes: Bucket,
}

impl ClientAllowance {
    pub(super) fn new(client: ClientId, session_key: u32) -> Self {
        Self {
            client,
            session_key,
            messages: Bucket::default(),
            bytes: Bucket::default(),
            caused_bytes: Bucket::default(),
        }
    }
}

/// What handling a bundle needs of the engine.
pub(super) struct Dispatcher<'a, G> {
    pub(super) game: &'a mut G,
    pub(super) world: &'a mut World,
    pub(super) stats: &'a mut ServerStats,
    pub(super) config: &'a Config,
    pub(super) now: Duration,
    /// How far back the client's unused allowance still counts.
    pub(super) excused: Duration,
    /// How long the oldest packet to the client has waited for its acknowledgement.
    pub(super) lag: Duration,
}

impl<G: Game> Dispatcher<'_, G> {
    /// Handles a bundle's messages in order. An error is a fault that ends the client's session.
    #[inline]
    pub(super) fn dispatch(
        &mut self,
        allowance: &mut ClientAllowance,
        mut messages: Messages<'_>,
    ) -> Result<(), Departure> {
        let limits = &self.config.limits;
        let byte_rate = self.rate(limits.bytes_per_second, 8);
        if !allowance.bytes.take(self.now, messages.remaining().max(1), byte_rate) {
            return Err(Departure::Flooding);
        }
        let mut is_authentic = false;
        while !self.world.clients.is_leaving(allowance.client) {
            let message = match messages.next(|id| Some(ClientMessage::length(id))) {
                Ok(Some(message)) => message,
                Ok(None) => break,
                Err(error) => return Err(Departure::Broken(error.to_string())),
            };
            if message.body.len() > limits.max_call {
                let fault = format!("a message is over the limit of {} bytes", limits.max_call);
                return Err(Departure::Broken(fault));
            }
            let decoded = ClientMessage::decode(message.id, message.body);
            if let Ok(Some(ClientMessage::Authenticate { key })) = decoded {
                is_authentic = key == allowance.session_key;
                continue;
            }
            let inbound = if is_authentic {
                self.world.receive(allowance.client, message)?
            } else {
                Inbound::Refused
            };
            let is_free = matches!(inbound, Inbound::Answer | Inbound::LogOff);
            let message_rate = self.rate(limits.messages_per_second, 2);
            if !is_free && !allowance.messages.take(self.now, 1, message_rate) {
                return Err(Departure::Flooding);
            }
            match inbound {
                Inbound::Answer => {}
                Inbound::Refused => self.stats.refused += 1,
                Inbound::Connect => self.connect(allowance.client)?,
                Inbound::Call(request) => self.call(allowance, &request)?,
                Inbound::Move(moved) => self.move_entity(&moved)?,
                Inbound::LogOff => {
                    self.world.clients.disconnect(allowance.client, Departure::LoggedOff)
                }
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn rate(&self, per_second: impl Into<u64>, burst_seconds: u64) -> Rate {
        Rate::per_second(per_second.into(), burst_seconds).excusing(self.excused)
    }

    fn connect(&mut self, client: ClientId) -> Result<(), Departure> {
        let outcome = catch_panic(self.world, |world| {
            self.game.on_connect(world, client).map_err(|error| error.to_string())
        });
        outcome.flatten().map_err(game_failed)
    }

    #[inline]
    fn call(
        &mut self,
        allowance: &mut ClientAllowance,
        request: &Request<'_>,
    ) -> Result<(), Departure> {
        self.stats.calls += 1;
        self.world.caused_bytes = 0;
        match catch_panic(self.world, |world| self.game.on_call(world, request)) {
            Ok(Ok(())) => {}
            Ok(Err(error)) => return Err(Departure::Broken(error.to_string())),
            Err(panic) => return Err(game_failed(panic)),
        }
        let per_second = self.config.limits.caused_bytes_per_second;
        let caused = self.world.caused_bytes.min(per_second as usize);
        if !allowance.caused_bytes.take(self.now, caused, self.rate(per_second, 4)) {
            return Err(Departure::Flooding);
        }
        Ok(())
    }

    #[inline]
    fn move_entity(&mut self, moved: &CheckedMove) -> Result<(), Departure> {
        let outcome = catch_panic(self.world, |world| {
            world.is_within_speed(moved, self.now, self.lag)
                && self.game.allows_move(world, moved.entity, &moved.motion)
        });
        if outcome.map_err(game_failed)? {
            self.world.accept_move(moved);
        } else {
            self.stats.refused += 1;
            self.world.reject_move(moved);
        }
        Ok(())
    }
}

fn game_failed(message: String) -> Departure {
    tracing::error!(reason = ?message, "the game failed, and a client is dropped for it");
    Departure::GameFailed(message)
}
