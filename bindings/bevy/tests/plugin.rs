//! The plugin against a server on loopback.

use std::time::{Duration, Instant};

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_ecs::system::RunSystemOnce;
use bevy_math::Vec3;
use bevy_state::state::State;
use bevy_transform::components::Transform;
use bw_bevy::{
    BigWorld, BigWorldPlugin, BwEntities, BwEntity, ClientCall, ConnectionState, Controlled,
    Player, Props, SessionEvent,
};
use bw_runtime::{Pose, Vector3};
use bw_server::{Backend, Config, Server};

use self::game::Hall;

bw_runtime::bw_entities!("../../defs-fixtures/mirror", dialect = "stargate", server, quiet);

#[path = "../../../tests/examples/mirror/game.rs"]
mod game;

struct Scene {
    server: Server<Hall>,
    apps: Vec<App>,
}

/// The values that `onEcho` has brought to an observer, with the entity's own at that moment.
#[derive(Resource, Default)]
struct Echoes(Vec<(types::Everything, types::Everything)>);

fn observe(
    call: On<ClientCall<Entities>>,
    mirrors: Query<&Props<Mirror>>,
    mut echoes: ResMut<Echoes>,
) {
    if let EntityCall::Mirror(mirror::Call::OnEcho { value, .. }) = call.get() {
        echoes.0.push((value, mirrors.get(call.entity).unwrap().everything.clone()));
    }
}

impl Scene {
    fn new(names: &[&str]) -> Self {
        let definitions = server::definitions();
        let server =
            Server::bind(Config::local(), Backend::temporary(), definitions, Hall::default());
        let mut scene = Self { server: server.unwrap(), apps: Vec::new() };
        for name in names {
            let at = scene.add(name);
            scene.run_until(at, |world| count::<Controlled>(world) == 1);
        }
        scene
    }

    fn add(&mut self, name: &str) -> usize {
        let config = bw_runtime::Config::new(self.server.public_key());
        let mut client = BigWorld::new(Entities, config).unwrap();
        client.log_on(&self.server.address().to_string(), name, "").unwrap();
        let mut app = App::new();
        app.add_plugins(BigWorldPlugin::<Entities>::default()).insert_resource(client);
        app.init_resource::<Echoes>().add_observer(observe);
        self.apps.push(app);
        self.apps.len() - 1
    }

    fn run_until(&mut self, app: usize, mut condition: impl FnMut(&mut World) -> bool) {
        let start = Instant::now();
        while !condition(self.apps[app].world_mut()) {
            assert!(start.elapsed() < Duration::from_secs(60));
            self.server.poll(Duration::from_millis(5)).unwrap();
            self.apps.iter_mut().for_each(App::update);
        }
    }
}

fn count<C: Component>(world: &mut World) -> usize {
    world.query::<&C>().iter(world).count()
}

fn state(world: &World) -> ConnectionState {
    **world.resource::<State<ConnectionState>>()
}

fn own_transform(world: &mut World) -> Mut<'_, Transform> {
    world.query_filtered::<&mut Transform, With<Player>>().single_mut(world).unwrap()
}

fn other_translation(world: &mut World) -> Vec3 {
    world.query_filtered::<&Transform, Without<Player>>().single(world).unwrap().translation
}

#[test]
fn every_type_goes_both_ways_to_observers_messages_and_components() {
    let mut scene = Scene::new(&["alice"]);
    let wide = bw_runtime::stream::Utf16("😀".into());
    let mut sent = types::Everything { uint64: u64::MAX, wide, ..Default::default() };
    sent.pouch.gems = vec![1, 2].into();
    let client = scene.apps[0].world().resource::<BigWorld<Entities>>();
    client.world().player_as::<Mirror>().unwrap().cell().echo(&sent).unwrap();

    scene.run_until(0, |world| !world.resource::<Echoes>().0.is_empty());
    let world = scene.apps[0].world_mut();
    assert_eq!(world.resource::<Echoes>().0, [(sent.clone(), sent)]);
    assert_eq!(world.resource::<Messages<ClientCall<Entities>>>().len(), 1);

    let client = world.resource::<BigWorld<Entities>>();
    client.world().player_as::<Mirror>().unwrap().cell().rearrange().unwrap();
    scene.run_until(0, |world| {
        let bags = &world.query::<&Props<Mirror>>().single(world).unwrap().bags;
        bags.len() == 3 && bags[2].gems.is_empty()
    });
}

#[test]
fn a_transform_moves_the_entity_and_others_see_it_smoothly() {
    let mut scene = Scene::new(&["walker", "watcher"]);
    scene.run_until(1, |world| count::<Transform>(world) == 2);
    let goal = Vec3::new(3.0, 0.0, -4.0);
    own_transform(scene.apps[0].world_mut()).translation = goal;
    let mut steps = Vec::new();
    scene.run_until(1, |world| {
        steps.push(other_translation(world));
        other_translation(world).distance(goal) < 0.05
    });
    steps.dedup();
    assert!(steps.len() > 2, "{steps:?}");

    let world = scene.apps[0].world_mut();
    let (entity, &BwEntity(id)) =
        world.query_filtered::<(Entity, &BwEntity), With<Player>>().single(world).unwrap();
    let find = move |entities: BwEntities| entities.get(id);
    assert_eq!(world.run_system_once(find).unwrap(), Some(entity));
    let (_, on_server) = scene.server.game();
    assert_eq!(on_server.entity(id).unwrap().position(), Vector3::new(3.0, 0.0, 4.0));

    on_server.entity_mut(id).unwrap().teleport(Pose::at([0.0, 0.0, 9.0]));
    scene.run_until(0, |world| own_transform(world).translation.z == -9.0);
}

#[test]
fn the_state_follows_the_session_and_entities_go_with_it() {
    let mut scene = Scene::new(&["alice", "bob"]);
    assert_eq!(state(scene.apps[0].world()), ConnectionState::Online);
    let twin = scene.add("alice");
    scene.run_until(twin, |world| state(world) == ConnectionState::LoggingOn);
    scene.run_until(twin, |world| state(world) == ConnectionState::Offline);
    let mut messages = scene.apps[twin].world_mut().resource_mut::<Messages<SessionEvent>>();
    assert!(matches!(messages.drain().last(), Some(SessionEvent::LogOnFailed(_))));

    scene.run_until(1, |world| count::<BwEntity>(world) == 2);
    let replacement = BigWorld::new(Entities, bw_runtime::Config::default()).unwrap();
    let carol = scene.add("carol");
    scene.run_until(carol, |world| count::<BwEntity>(world) == 3);
    scene.apps[carol].insert_resource(replacement).update();
    assert_eq!(count::<BwEntity>(scene.apps[carol].world_mut()), 0);

    scene.apps[0].world_mut().remove_resource::<BigWorld<Entities>>();
    scene.run_until(1, |world| count::<BwEntity>(world) == 1);
    assert_eq!(count::<BwEntity>(scene.apps[0].world_mut()), 0);
    assert_eq!(state(scene.apps[0].world()), ConnectionState::Offline);
}
