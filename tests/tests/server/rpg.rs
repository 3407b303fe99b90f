//! A game with saves that are indexed. Each client plays the `Hero` that has its name.

use std::time::Duration;

use bw_runtime::{EntityId, Pose};
use bw_server::testing::{Seat, TestKit};
use bw_server::{
    Authenticator, ClientId, Config, DecodeError, Departure, EntityKind, Game, GameError, Memory,
    Request, Storage, World,
};

pub(crate) use self::generated::{Entities, server};
pub(crate) use crate::lab::SECOND;

#[allow(unreachable_pub)]
pub(crate) mod generated {
    bw_runtime::bw_entities!("../defs-fixtures/rpg/res", server);
}

pub(crate) type Kit = TestKit<Rpg, Entities>;

#[derive(Default)]
pub(crate) struct Rpg {
    /// How long a hero stays after its client has gone without logging off.
    pub(crate) linger: Option<Duration>,
}

impl Game for Rpg {
    fn on_start(&mut self, world: &mut World) -> Result<(), GameError> {
        world.named_space("field");
        world.named_space("cave");
        Ok(())
    }

    fn on_connect(&mut self, world: &mut World, client: ClientId) -> Result<(), GameError> {
        let fresh = server::Hero { gold: 10, ..hero(world.client(client).unwrap().name(), 1) };
        let mut hero = world.load(Some(client), "hero", fresh)?;
        hero.give_client(client).place_as_saved("field", Pose::default());
        Ok(())
    }

    fn on_call(&mut self, world: &mut World, request: &Request<'_>) -> Result<(), DecodeError> {
        server::dispatch(self, world, request)
    }

    fn on_disconnect(&mut self, world: &mut World, client: ClientId, reason: &Departure) {
        if let Some(time) = self.linger.filter(|_| *reason != Departure::LoggedOff)
            && let Some(player) = world.client(client).and_then(|it| it.player())
        {
            world.entity_mut(player).unwrap().linger(time);
        }
    }
}

pub(crate) fn hero(name: &str, level: u16) -> server::Hero {
    server::Hero { name: name.into(), level, ..Default::default() }
}

pub(crate) fn accounts() -> Memory {
    ["alice", "bob", "carol"]
        .iter()
        .fold(Memory::default(), |all, name| all.with_account(name, "pw"))
}

pub(crate) fn start(backend: impl Authenticator + Storage + Clone + 'static) -> Kit {
    start_with(Config::local(), backend)
}

pub(crate) fn start_with(
    config: Config,
    backend: impl Authenticator + Storage + Clone + 'static,
) -> Kit {
    TestKit::with(config, backend, server::definitions(), Rpg::default()).unwrap()
}

/// What the tests do again and again.
pub(crate) trait KitExt {
    /// Logs in, and waits until the player is in the world.
    fn enter(&mut self, name: &str) -> (Seat, EntityId);
    fn leave(&mut self, seat: Seat);
    fn world_mut(&mut self) -> &mut World;
    fn spawn<T: EntityKind>(&mut self, properties: T, x: f32) -> EntityId;
    fn hero(&self, id: EntityId) -> &server::Hero;
    fn hero_mut(&mut self, id: EntityId) -> server::hero::Mut<'_>;
    fn wolf_mut(&mut self, id: EntityId) -> server::wolf::Mut<'_>;
    /// Takes what callbacks have [noted](note).
    fn notes(&mut self) -> Vec<String>;
}

impl KitExt for Kit {
    fn enter(&mut self, name: &str) -> (Seat, EntityId) {
        let seat = self.log_in(Entities, name, "pw");
        assert!(self[seat].is_active(), "{:?}", self[seat].error);
        self.run_until(|kit| kit[seat].world().player().is_some_and(|it| it.is_in_world()));
        (seat, self[seat].world().player().unwrap().id())
    }

    fn leave(&mut self, seat: Seat) {
        self[seat].session.log_off();
        self.run_for(SECOND);
    }

    fn world_mut(&mut self) -> &mut World {
        self.server().1
    }

    fn spawn<T: EntityKind>(&mut self, properties: T, x: f32) -> EntityId {
        let world = self.world_mut();
        let field = world.named_space("field");
        world.create_any(Box::new(properties)).place(field, Pose::at([x, 0.0, 0.0])).id()
    }

    fn hero(&self, id: EntityId) -> &server::Hero {
        self.world().get(id).unwrap()
    }

    fn hero_mut(&mut self, id: EntityId) -> server::hero::Mut<'_> {
        self.world_mut().get_mut::<server::Hero>(id).unwrap()
    }

    fn wolf_mut(&mut self, id: EntityId) -> server::wolf::Mut<'_> {
        self.world_mut().get_mut::<server::Wolf>(id).unwrap()
    }

    fn notes(&mut self) -> Vec<String> {
        std::mem::take(self.world_mut().shared())
    }
}

pub(crate) fn note(world: &mut World, text: impl ToString) {
    world.shared::<Vec<String>>().push(text.to_string());
}
