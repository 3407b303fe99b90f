//! One match: the plug-in of a room. Actions wait for the tick, and go in the order that they came.

mod objects;

use std::collections::BTreeMap;

use bw_runtime::{EntityId, Pose};
use bw_server::extensions::{Component, Context, Plugin};
use bw_server::{ClientId, GameError, World};

pub(crate) use self::objects::Action;
use self::objects::Objects;
pub use self::objects::operation;
use crate::handover::Entrant;
use crate::scores;
use crate::server::{Fighter, fighter};

pub(crate) struct Match {
    full_health: u8,
    objects: Objects,
    /// Those who still stand.
    fighters: BTreeMap<ClientId, EntityId>,
    actions: Vec<Action>,
}

impl Match {
    pub(crate) fn start(cx: &mut Context<'_>) -> Result<Self, GameError> {
        let full_health = cx.variables().get::<i64>("health")?.try_into()?;
        Ok(Self {
            full_health,
            objects: Objects::new(),
            fighters: BTreeMap::new(),
            actions: Vec::new(),
        })
    }

    pub(crate) fn begin(&mut self, cx: &mut Context<'_>, entrants: &[Entrant]) {
        let Some(room) = cx.room() else { return };
        for &Entrant { client, ref name, team } in entrants {
            let fighter =
                Fighter { name: name.clone(), team, health: self.full_health, objects: Vec::new() };
            let id = cx
                .world
                .create(fighter)
                .give_client(client)
                .place(room.space(), Pose::default())
                .id();
            self.fighters.insert(client, id);
            self.objects.add_fighter(client, name, team);
        }
    }

    pub(crate) fn describe(&self, cx: &mut Context<'_>, client: ClientId, object: u16) {
        let Some(mut fighter) = self.fighter(cx.world, client) else { return };
        match self.objects.detail(client, object) {
            Ok(detail) => fighter.own_client().on_detail(object, &detail),
            Err(reason) => fighter.own_client().on_refused(reason),
        }
    }

    pub(crate) fn queue(&mut self, cx: &mut Context<'_>, action: Action) {
        let Some(mut fighter) = self.fighter(cx.world, action.actor) else { return };
        let is_busy = self.actions.iter().any(|it| it.actor == action.actor);
        match self.objects.check(&action) {
            Ok(()) if is_busy => fighter.own_client().on_refused("one thing at a time"),
            Ok(()) => self.actions.push(action),
            Err(reason) => fighter.own_client().on_refused(reason),
        }
    }

    fn fighter<'w>(&self, world: &'w mut World, client: ClientId) -> Option<fighter::Mut<'w>> {
        world.get_mut::<Fighter>(*self.fighters.get(&client)?)
    }

    fn carry_out(&mut self, cx: &mut Context<'_>, action: Action) {
        let Some(mut actor) = self.fighter(cx.world, action.actor) else { return };
        if self.objects.check(&action).is_err() {
            actor.own_client().on_refused("someone was quicker");
            return;
        }
        let (words, blow) = self.objects.apply(&action);
        // What is done with things is private, or it would show what others cannot see.
        let audience = if blow.is_some() { actor.all_clients() } else { actor.own_client() };
        audience.on_deed(&words);

        let Some((client, damage)) = blow else { return };
        let Some(mut victim) = self.fighter(cx.world, client) else { return };
        let health = victim.props().health.saturating_sub(damage);
        victim.set_health(health);
        if health == 0 {
            victim.own_client().on_result(0);
            self.on_leave(cx, client);
            cx.send_out(client);
        }
    }

    fn finish(&mut self, cx: &mut Context<'_>) -> Result<(), GameError> {
        cx.close_room();
        for &client in self.fighters.keys() {
            let Some(mut winner) = self.fighter(cx.world, client) else { continue };
            winner.own_client().on_result(1);
            let name = winner.props().name.clone();
            scores::add_win(cx, &name)?;
        }
        Ok(())
    }
}

impl Component for Match {}

impl Plugin for Match {
    fn on_tick(&mut self, cx: &mut Context<'_>) -> Result<(), GameError> {
        for action in std::mem::take(&mut self.actions) {
            self.carry_out(cx, action);
        }
        let mut teams = Vec::new();
        for &client in self.fighters.keys() {
            let Some(mut fighter) = self.fighter(cx.world, client) else { continue };
            fighter.set_objects(self.objects.headers(client));
            teams.push(fighter.props().team);
        }
        if teams.iter().all(|&team| team == teams[0]) { self.finish(cx) } else { Ok(()) }
    }

    fn on_leave(&mut self, _: &mut Context<'_>, client: ClientId) {
        self.fighters.remove(&client);
        self.objects.remove_fighter(client);
    }
}
