//! Enters the arena, says hello, hunts the nearest monster and leaves.
//!
//! Usage: `arena-bevy ADDRESS KEY_FILE NAME`

use std::time::Duration;

use bevy_app::{App, AppExit, ScheduleRunnerPlugin, Update};
use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use bevy_state::prelude::*;
use bevy_time::Time;
use bevy_time::common_conditions::on_timer;
use bevy_transform::components::Transform;
use bw_bevy::{
    BigWorld, BigWorldPlugin, BwEntity, ClientCall, ConnectionState, Controlled, Props,
    SessionEvent,
};
use bw_runtime::{ByteSlice, Config, PublicKey};

bw_runtime::bw_entities!("../../defs-fixtures/arena/res");

type Client = BigWorld<Entities>;
type IsMonster = (With<Props<Monster>>, Without<Controlled>);

const SPEED: f32 = 8.0;
const REACH: f32 = 2.0;

fn main() -> Result<AppExit> {
    let [_, address, key_file, name] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: arena-bevy ADDRESS KEY_FILE NAME".into());
    };
    let mut client = BigWorld::new(Entities, Config::new(PublicKey::from_file(key_file)?))?;
    client.log_on(address, name, "")?;
    let hunt = (chase, strike.run_if(on_timer(Duration::from_millis(500))));
    Ok(App::new()
        .add_plugins(ScheduleRunnerPlugin::run_loop(Duration::from_secs(1) / 60))
        .add_plugins(BigWorldPlugin::<Entities>::default())
        .insert_resource(client)
        .add_systems(Update, (enter_world, greet, report_wounds, quit))
        .add_systems(Update, hunt.run_if(in_state(ConnectionState::Online)))
        .add_observer(hear)
        .run())
}

fn enter_world(
    client: Res<Client>,
    account: Single<&Props<Account>, Added<Props<Account>>>,
) -> Result {
    println!("{:?}", account.greeting);
    if let Some(player) = client.world().player_as::<Account>() {
        player.base().enter_world(&account.account_name.to_str_lossy())?;
    }
    Ok(())
}

fn greet(client: Res<Client>, me: Single<&BwEntity, Added<Controlled>>) -> Result {
    if let Some(avatar) = client.world().get::<Avatar>(me.0) {
        avatar.cell().say("hello from Bevy")?;
    }
    Ok(())
}

fn chase(
    time: Res<Time>,
    mut me: Single<&mut Transform, With<Controlled>>,
    monsters: Query<&Transform, IsMonster>,
) {
    let distance = |place: &Vec3| place.distance(me.translation);
    let places = monsters.iter().map(|monster| monster.translation);
    let nearest = places.min_by(|a, b| distance(a).total_cmp(&distance(b)));
    if let Some(prey) = nearest.filter(|prey| distance(prey) > REACH) {
        me.look_at(prey, Vec3::Y);
        me.translation = me.translation.move_towards(prey, SPEED * time.delta_secs());
    }
}

fn strike(
    client: Res<Client>,
    me: Single<&Transform, With<Controlled>>,
    monsters: Query<(&BwEntity, &Transform), IsMonster>,
) -> Result {
    for (id, place) in monsters {
        if place.translation.distance(me.translation) <= REACH
            && let Some(monster) = client.world().get::<Monster>(id.0)
        {
            monster.cell().strike(40)?;
        }
    }
    Ok(())
}

fn report_wounds(monsters: Query<&Props<Monster>, Changed<Props<Monster>>>) {
    for monster in monsters.iter().filter(|monster| monster.health < monster.max_health) {
        println!("{:?}: health {}", monster.name, monster.health);
    }
}

fn hear(call: On<ClientCall<Entities>>, mut client: ResMut<Client>) {
    match call.get() {
        EntityCall::Avatar(avatar::Call::OnChat { speaker, text }) => {
            println!("{speaker:?} says {text:?}");
        }
        EntityCall::Monster(monster::Call::OnDeath { .. }) => {
            println!("the monster falls");
            client.log_off();
        }
        _ => {}
    }
}

fn quit(mut events: MessageReader<SessionEvent>, mut exit: MessageWriter<AppExit>) {
    for event in events.read() {
        let failure = match event {
            SessionEvent::LoggedOff(reason) => (!reason.is_orderly()).then(|| reason.to_string()),
            SessionEvent::LogOnFailed(error) => Some(error.to_string()),
            _ => continue,
        };
        if let Some(failure) = &failure {
            eprintln!("{failure}");
        }
        exit.write(if failure.is_some() { AppExit::error() } else { AppExit::Success });
    }
}
