//! The plugin's one system.

use std::collections::{BTreeMap, BTreeSet};
use std::marker::PhantomData;

use bevy_ecs::prelude::*;
use bevy_state::state::{NextState, State};
use bevy_time::{Real, Time};
use bevy_transform::components::Transform;
use bw_runtime::schema::EntityType;
use bw_runtime::support::{Generated, PropertiesVisitor};
use bw_runtime::{AnyEntity, EntityId, Event, Handler, Motion, World};

use crate::{
    BigWorld, BwEntity, ClientCall, ConnectionState, Controlled, OnGround, Player, Props,
    SessionEvent, to_pose, to_transform,
};

/// Bevy's entity for each of the server's.
#[derive(Resource, Default)]
pub(crate) struct Spawned(BTreeMap<EntityId, Entity>);

impl Spawned {
    pub(crate) fn get(&self, id: EntityId) -> Option<Entity> {
        self.0.get(&id).copied()
    }
}

type Placed = (&'static BwEntity, &'static mut Transform, Has<Controlled>, Has<OnGround>);

pub(crate) fn run<S: Generated>(
    mut commands: Commands,
    client: Option<ResMut<BigWorld<S>>>,
    mut spawned: ResMut<Spawned>,
    mut placed: Query<Placed>,
    time: Res<Time<Real>>,
    state: Res<State<ConnectionState>>,
    mut next_state: ResMut<NextState<ConnectionState>>,
) {
    if client.as_ref().is_none_or(|client| client.is_new) {
        for entity in std::mem::take(&mut spawned.0).into_values() {
            commands.entity(entity).try_despawn();
        }
    }
    let mut current = ConnectionState::Offline;
    if let Some(mut client) = client {
        client.is_new = false;
        send_moves(client.world(), &mut placed);
        let mut mirror = Mirror {
            commands: &mut commands,
            spawned: &mut spawned,
            changed: BTreeSet::new(),
            schema: PhantomData,
        };
        // A failure is also an event, which has become a message.
        client.update(time.delta(), &mut mirror).ok();
        mirror.copy_changed(client.world());
        place(client.world(), &mut placed);
        current = client.status().into();
    }
    if current != **state {
        next_state.set(current);
    }
}

/// Tells the server of each controlled entity whose transform another system has changed.
fn send_moves<S: Generated>(world: &World<S>, placed: &mut Query<Placed>) {
    for (id, transform, is_controlled, on_ground) in placed {
        if !(is_controlled && transform.is_changed()) {
            continue;
        }
        let Some(entity) = world.entity(id.0) else { continue };
        // A transform that has only just been put there is no move.
        if to_transform(entity.pose()).with_scale(transform.scale) == *transform {
            continue;
        }
        let pose = to_pose(&transform);
        let motion = match entity.vehicle().and_then(|vehicle| world.entity(vehicle)) {
            Some(vehicle) => {
                Motion { pose: vehicle.pose().to_inner(pose), vehicle: vehicle.id(), on_ground }
            }
            None => Motion { on_ground, ..pose.into() },
        };
        // A move that is refused is undone by `place`.
        entity.move_to(motion).ok();
    }
}

fn place<S: Generated>(world: &World<S>, placed: &mut Query<Placed>) {
    for (id, mut transform, is_controlled, _) in placed {
        let Some(entity) = world.entity(id.0) else { continue };
        // Going to angles and back is not exact, so the game's own transform is left as it is.
        if is_controlled && to_pose(&transform) == entity.pose() {
            continue;
        }
        let scale = transform.scale;
        transform.set_if_neq(to_transform(entity.pose()).with_scale(scale));
    }
}

/// Turns one update's events into commands.
struct Mirror<'a, 'w, 's, S> {
    commands: &'a mut Commands<'w, 's>,
    spawned: &'a mut Spawned,
    /// The entities whose properties are to be copied, once, when the update ends.
    changed: BTreeSet<EntityId>,
    schema: PhantomData<S>,
}

impl<S: Generated> Mirror<'_, '_, '_, S> {
    fn copy_changed(&mut self, world: &World<S>) {
        for id in std::mem::take(&mut self.changed) {
            if let Some((entity, spawned)) = world.entity(id).zip(self.spawned.get(id)) {
                S::visit(entity.properties(), CopyProperties(self.commands.entity(spawned)));
            }
        }
    }

    /// Spawns an entity unless it has been, and gives it its present properties.
    fn show(&mut self, entity: AnyEntity<'_, S>) -> EntityCommands<'_> {
        let id = entity.id();
        let spawn = || self.commands.spawn(BwEntity(id)).id();
        let spawned = *self.spawned.0.entry(id).or_insert_with(spawn);
        // The transform comes first, so that an observer of the properties finds it.
        if entity.is_in_world() {
            self.commands.entity(spawned).try_insert(to_transform(entity.pose()));
        }
        S::visit(entity.properties(), CopyProperties(self.commands.entity(spawned)));
        self.commands.entity(spawned)
    }

    fn despawn(&mut self, id: EntityId) {
        if let Some(spawned) = self.spawned.0.remove(&id) {
            self.commands.entity(spawned).try_despawn();
        }
    }

    fn handle_entity(&mut self, entity: AnyEntity<'_, S>, event: &Event<'_, S>) {
        let id = entity.id();
        match (event, self.spawned.get(id)) {
            (Event::BecomePlayer, _) => {
                self.show(entity).try_insert(Player);
            }
            (Event::EnterWorld, _) => {
                self.show(entity).try_insert_if(Controlled, || entity.is_controlled());
            }
            (Event::Changed(_) | Event::PropertiesReset, _) => {
                self.changed.insert(id);
            }
            (Event::LeaveWorld, Some(spawned)) if entity.is_player() => {
                self.commands.entity(spawned).try_remove::<(Transform, Controlled)>();
            }
            (Event::BecomeNonPlayer, Some(spawned)) if entity.is_in_world() => {
                self.commands.entity(spawned).try_remove::<Player>();
            }
            (Event::LeaveWorld | Event::BecomeNonPlayer, _) => self.despawn(id),
            (Event::ChangeControl { is_controlled: true, .. }, Some(spawned)) => {
                self.commands.entity(spawned).try_insert_if(Controlled, || entity.is_in_world());
            }
            (Event::ChangeControl { .. }, Some(spawned)) => {
                self.commands.entity(spawned).try_remove::<Controlled>();
            }
            _ => {}
        }
    }
}

impl<S: Generated> Handler<S> for Mirror<'_, '_, '_, S> {
    fn handle(&mut self, world: &World<S>, id: EntityId, event: &Event<'_, S>) {
        let message = match event {
            Event::Moved => return,
            Event::LoggedOn { .. } => SessionEvent::LoggedOn,
            &Event::LogOnFailed(error) => SessionEvent::LogOnFailed(error.clone()),
            &Event::LoggedOff(reason) => SessionEvent::LoggedOff(reason.clone()),
            &Event::SpaceData { entry, is_added, .. } => {
                SessionEvent::SpaceData { entry: entry.clone(), is_added }
            }
            &Event::Download { id, description, data } => {
                SessionEvent::Download { id, description: description.into(), data: data.into() }
            }
            _ => {
                if let Some(entity) = world.entity(id) {
                    self.handle_entity(entity, event);
                }
                return;
            }
        };
        self.commands.write_message(message);
    }

    fn wants_server_moves(&self) -> bool {
        false
    }

    fn keep_call(&mut self, entity: AnyEntity<'_, S>, index: usize, args: &[u8]) {
        let id = entity.id();
        let Some(spawned) = self.spawned.get(id) else { return };
        // An observer must see the properties that were set before the call.
        if self.changed.remove(&id) {
            S::visit(entity.properties(), CopyProperties(self.commands.entity(spawned)));
        }
        let schema = *entity.world().schema();
        let type_id = entity.type_info().id;
        let call = ClientCall { entity: spawned, id, schema, type_id, index, args: args.into() };
        self.commands.write_message(call.clone());
        self.commands.trigger(call);
    }
}

struct CopyProperties<'a>(EntityCommands<'a>);

impl<S> PropertiesVisitor<S> for CopyProperties<'_> {
    fn visit<T: EntityType<Schema = S> + Clone + Send + Sync>(mut self, properties: &T) {
        self.0.try_insert(Props(properties.clone()));
    }
}
