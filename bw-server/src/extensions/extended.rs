//! Runs a game's extensions beside the game.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use bw_runtime::{EntityId, Motion};

use super::manager::{Extensions, RoomEvent};
use crate::{
    Applicant, ClientId, DecodeError, Departure, Game, GameError, Migrations, Refusal, Request,
    SaveId, World,
};

/// A game that has [`Extensions`].
pub trait Host: Game {
    /// The game's extensions.
    fn extensions(&mut self) -> &mut Extensions;

    /// A client that is still connected has left its room, or the room has closed, and it is in no
    /// other. This is the moment to give it somewhere else to be.
    fn on_left_room(&mut self, _world: &mut World, _client: ClientId) {}
}

/// A [`Host`] with its extensions at work. Give the server this in place of the game.
///
/// The extensions start before the game and stop after it. Their login handlers come before
/// [`Game::admit`], and their log-out handlers after [`Game::on_disconnect`].
pub struct Extended<G>(pub G);

impl<G: Host> Extended<G> {
    /// Runs a part of the game, and then `always`, even if that part has panicked.
    fn run_then(
        &mut self,
        world: &mut World,
        run: impl FnOnce(&mut G, &mut World),
        always: impl FnOnce(&mut Extensions, &mut World),
    ) {
        let outcome = catch_unwind(AssertUnwindSafe(|| run(&mut self.0, world)));
        world.flush_edit();
        always(self.0.extensions(), world);
        self.deliver_room_events(world);
        if let Err(panic) = outcome {
            resume_unwind(panic);
        }
    }

    fn deliver_room_events(&mut self, world: &mut World) {
        while let Some(event) = self.0.extensions().next_room_event(world) {
            match event {
                RoomEvent::Closed(space) => world.destroy_space(space),
                RoomEvent::Left(client) => {
                    let has_no_room =
                        self.0.extensions().user(client).is_some_and(|it| it.room.is_none());
                    if has_no_room && !world.clients.is_leaving(client) {
                        self.0.on_left_room(world, client);
                    }
                }
            }
        }
    }
}

impl<G: Host> Game for Extended<G> {
    fn migrations(&self) -> Migrations {
        self.0.migrations()
    }

    fn on_start(&mut self, world: &mut World) -> Result<(), GameError> {
        let mut outcome = self.0.extensions().start(world);
        if outcome.is_ok() {
            outcome = self.0.on_start(world);
        }
        if outcome.is_err() {
            self.0.extensions().stop(world);
        }
        outcome
    }

    fn admit(&mut self, world: &mut World, applicant: &mut Applicant<'_>) -> Result<(), Refusal> {
        let user = self.0.extensions().run_login_handlers(world, applicant)?;
        self.0.admit(world, applicant)?;
        self.0.extensions().add_pending(world, user);
        Ok(())
    }

    fn on_connect(&mut self, world: &mut World, client: ClientId) -> Result<(), GameError> {
        self.0.extensions().connect(world, client)?;
        self.0.on_connect(world, client)
    }

    fn on_call(&mut self, world: &mut World, request: &Request<'_>) -> Result<(), DecodeError> {
        let outcome = self.0.on_call(world, request);
        self.deliver_room_events(world);
        outcome
    }

    fn allows_move(&mut self, world: &World, entity: EntityId, motion: &Motion) -> bool {
        self.0.allows_move(world, entity, motion)
    }

    fn on_tick(&mut self, world: &mut World) {
        self.run_then(world, G::on_tick, |extensions, world| {
            extensions.tick_plugins(world);
            extensions.log_out_pending(world, |_| false);
            extensions.reload_changed(world);
        });
    }

    fn on_disconnect(&mut self, world: &mut World, client: ClientId, reason: &Departure) {
        // The game has never heard of one whose login lapsed.
        if self.0.extensions().user(client).is_some() {
            let on_disconnect =
                |game: &mut G, world: &mut World| game.on_disconnect(world, client, reason);
            self.run_then(world, on_disconnect, |extensions, world| {
                extensions.disconnect(world, client)
            });
        }
    }

    fn on_saved(&mut self, world: &mut World, save: SaveId) {
        self.0.on_saved(world, save);
    }

    fn run_callback(&mut self, world: &mut World) {
        self.run_then(world, G::run_callback, |_, _| {});
    }

    fn on_stop(&mut self, world: &mut World) {
        self.run_then(world, G::on_stop, Extensions::stop);
    }
}
