//! A game with the arena's types and no rules, whose world the tests change themselves.

use std::time::Duration;

pub(crate) use arena::{Entities, server, types};
use bw_runtime::schema::Schema;
use bw_runtime::{EntityId, Motion, Pose, SpaceId};
use bw_server::testing::{Seat, TestKit};
use bw_server::{
    Applicant, Call, ClientId, Config, DecodeError, Departure, EntityKind, Game, GameError, Memory,
    Refusal, Request, SaveId, World,
};

pub(crate) type Kit = TestKit<Lab, Entities>;

pub(crate) const SECOND: Duration = Duration::from_secs(1);

/// Each client plays an `Avatar` at the origin.
#[derive(Default)]
pub(crate) struct Lab {
    pub(crate) space: SpaceId,
    /// The calls that have reached the game.
    pub(crate) calls: Vec<String>,
    /// The x at which each `say` found its speaker.
    pub(crate) speakers: Vec<f32>,
    /// The moves that have reached the game.
    pub(crate) moves: Vec<Motion>,
    pub(crate) departures: Vec<(String, Departure)>,
    pub(crate) saved: Vec<SaveId>,
    /// Moves beyond this x are refused.
    pub(crate) wall: Option<f32>,
    pub(crate) panics_each_tick: bool,
    /// How long each tick takes.
    pub(crate) tick_work: Duration,
}

impl Game for Lab {
    fn on_start(&mut self, world: &mut World) -> Result<(), GameError> {
        self.space = world.create_space();
        Ok(())
    }

    fn admit(&mut self, _: &mut World, applicant: &mut Applicant<'_>) -> Result<(), Refusal> {
        if applicant.name == "outlaw" {
            return Err(Refusal::because("banished"));
        }
        Ok(())
    }

    fn on_connect(&mut self, world: &mut World, client: ClientId) -> Result<(), GameError> {
        let fresh = server::Avatar {
            name: world.client(client).unwrap().name().into(),
            ..Default::default()
        };
        world
            .load(Some(client), "avatar", fresh)?
            .give_client(client)
            .place(self.space, Pose::default());
        Ok(())
    }

    fn on_call(&mut self, world: &mut World, request: &Request<'_>) -> Result<(), DecodeError> {
        server::dispatch(self, world, request)
    }

    fn allows_move(&mut self, _: &World, _: EntityId, motion: &Motion) -> bool {
        self.moves.push(*motion);
        self.wall.is_none_or(|wall| motion.pose.position.x <= wall)
    }

    fn on_tick(&mut self, _: &mut World) {
        assert!(!self.panics_each_tick, "the tick was told to");
        std::thread::sleep(self.tick_work);
    }

    fn on_disconnect(&mut self, world: &mut World, client: ClientId, reason: &Departure) {
        self.departures.push((world.client(client).unwrap().name().into(), reason.clone()));
    }

    fn on_saved(&mut self, _: &mut World, save: SaveId) {
        self.saved.push(save);
    }
}

impl server::AvatarHandler for Lab {
    fn cell_say(&mut self, cx: &mut Call<'_, server::Avatar>, text: &str) {
        assert!(text != "panic", "the handler was told to");
        self.calls.push(format!("{} says {text} as {}", cx.caller, cx.target));
        self.speakers.push(cx.entity().pose().position.x);
        cx.entity().all_clients().on_chat("", text);
    }
}

impl server::MonsterHandler for Lab {
    fn cell_strike(&mut self, cx: &mut Call<'_, server::Monster>, power: u8) {
        self.calls.push(format!("{} strikes {} for {power}", cx.caller, cx.target));
    }
}

impl server::AccountHandler for Lab {}
impl server::DroppedItemHandler for Lab {}
impl server::FalconHandler for Lab {}
impl server::FerryHandler for Lab {}
impl server::SamplerHandler for Lab {}

pub(crate) fn kit() -> Kit {
    kit_with(Config::local())
}

pub(crate) fn kit_with(config: Config) -> Kit {
    TestKit::with(config, Memory::default(), server::definitions(), Lab::default()).unwrap()
}

/// What the tests do again and again.
pub(crate) trait KitExt {
    /// Logs a guest in, and waits until its player is in the world.
    fn join(&mut self, name: &str) -> (Seat, EntityId);
    fn spawn<T: EntityKind>(&mut self, properties: T, x: f32) -> EntityId;
    fn edit<T: EntityKind>(&mut self, id: EntityId) -> T::Mut<'_>;
    fn put(&mut self, id: EntityId, x: f32);
    fn sees(&self, seat: Seat, id: EntityId) -> bool;
    /// Lets all that is under way arrive.
    fn settle(&mut self);
}

impl KitExt for Kit {
    fn join(&mut self, name: &str) -> (Seat, EntityId) {
        let seat = self.connect(Entities, name);
        (seat, enter(self, seat))
    }

    fn spawn<T: EntityKind>(&mut self, properties: T, x: f32) -> EntityId {
        let (lab, world) = self.server();
        world.create_any(Box::new(properties)).place(lab.space, Pose::at([x, 0.0, 0.0])).id()
    }

    fn edit<T: EntityKind>(&mut self, id: EntityId) -> T::Mut<'_> {
        self.server().1.get_mut::<T>(id).unwrap()
    }

    fn put(&mut self, id: EntityId, x: f32) {
        self.server().1.entity_mut(id).unwrap().move_to(Pose::at([x, 0.0, 0.0]));
    }

    fn sees(&self, seat: Seat, id: EntityId) -> bool {
        self[seat].world().entity(id).is_some_and(|it| it.is_in_world())
    }

    fn settle(&mut self) {
        self.run_for(SECOND);
    }
}

/// Waits until a client's player is in the world.
pub(crate) fn enter<S: Schema, H: bw_runtime::Handler<S>>(
    kit: &mut TestKit<Lab, S, H>,
    seat: Seat,
) -> EntityId {
    kit.run_until(|kit| kit[seat].world().player().is_some_and(|it| it.is_in_world()));
    kit[seat].world().player().unwrap().id()
}

pub(crate) fn item(kind: u16, label: &str) -> types::Item {
    types::Item { kind, label: label.into(), ..Default::default() }
}
