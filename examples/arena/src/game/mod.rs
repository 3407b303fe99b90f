//! The server's side: a field with wolves, and players who come to it through a lobby.

mod avatars;
mod lobby;
mod scenery;
mod wolves;

use std::collections::BTreeMap;

use bw_runtime::{EntityId, SpaceId, Vector3};
use bw_server::{Call, ClientId, DecodeError, Game, GameError, Request, World};

pub use self::scenery::FERRY_RADIUS;
use crate::server;

/// How near a fighter must be to strike, in metres.
pub const REACH: f32 = 3.0;

/// The rules, and all that is not an entity's property.
#[derive(Default)]
pub struct ArenaGame {
    field: SpaceId,
    /// The `Account` of each client, which waits while the client plays an `Avatar`.
    accounts: BTreeMap<ClientId, EntityId>,
}

impl Game for ArenaGame {
    fn on_start(&mut self, world: &mut World) -> Result<(), GameError> {
        self.field = world.create_space();
        scenery::build(world, self.field);
        wolves::fill_dens(world, self.field);
        Ok(())
    }

    fn on_connect(&mut self, world: &mut World, client: ClientId) -> Result<(), GameError> {
        let account_name = world.client(client).ok_or("the client is gone")?.name().into();
        let mut account = world.create(server::Account { account_name, ..Default::default() });
        self.accounts.insert(client, account.give_client(client).id());
        Ok(())
    }

    fn on_call(&mut self, world: &mut World, request: &Request<'_>) -> Result<(), DecodeError> {
        server::dispatch(self, world, request)
    }

    fn on_disconnect(&mut self, _: &mut World, client: ClientId, _: &bw_server::Departure) {
        self.accounts.remove(&client);
    }
}

impl server::FalconHandler for ArenaGame {}
impl server::SamplerHandler for ArenaGame {}

fn position(world: &World, id: EntityId) -> Option<Vector3> {
    world.entity(id).filter(|it| it.space().is_some()).map(|it| it.position())
}

/// The server checks that a target is in view. How near it must be is the game's to say.
fn is_in_reach<T>(cx: &Call<'_, T>) -> bool {
    let ends = position(cx.world, cx.caller).zip(position(cx.world, cx.target));
    ends.is_some_and(|(caller, target)| caller.distance(target) <= REACH)
}

/// A client says how hard it strikes, and may lie.
fn damage(power: u8) -> i16 {
    power.min(40).into()
}
