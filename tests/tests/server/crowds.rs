//! Views that are far larger than a tick's bytes, and clients that are updated on several threads.

use std::time::Duration;

use arena::Monster;
use bw_runtime::{BadLink, EntityId, Pose, Way};
use bw_server::Config;
use bw_server::testing::Seat;

use crate::lab::{Entities, Kit, KitExt, SECOND, kit, kit_with, server};

/// A survey comes at least this often, and its news then has to arrive.
const SURVEY: Duration = Duration::from_millis(1300);

/// A player among 1,200 monsters, from 0 to 300 metres away.
fn crowd() -> (Kit, Seat, Vec<EntityId>) {
    let mut kit = kit();
    let (seat, _) = kit.join("alice");
    let spawn = |at| kit.spawn(server::Monster::default(), at as f32 / 4.0);
    let monsters = Vec::from_iter((0..1200).map(spawn));
    kit.run_until(|kit| kit[seat].world().of::<Monster>().count() == 1200);
    (kit, seat, monsters)
}

#[test]
fn in_a_crowd_every_change_arrives_and_nobody_leaves_for_lost_events() {
    let (mut kit, seat, monsters) = crowd();
    kit[seat].log.clear();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..100 {
        for _ in 0..20 {
            let id = *random.choice(&monsters).unwrap();
            let mut monster = kit.edit::<server::Monster>(id);
            monster
                .set_enraged(random.u8(..))
                .set_species(format!("kind {}", random.u8(..)).into());
            monster.all_clients().on_death();
            kit.put(id, random.f32() * 300.0);
        }
        kit.run_for(SECOND / 10);
    }
    kit.run_for(60 * SECOND);
    let count = |text| kit[seat].log.iter().filter(|line| line.contains(text)).count();
    assert_eq!((count("onDeath"), count(" left")), (2000, 0));
    for id in monsters {
        let seen = kit[seat].world().get::<Monster>(id).unwrap();
        let x = kit.world().entity(id).unwrap().position().x;
        let real = kit.world().get::<server::Monster>(id).unwrap();
        assert!((seen.position().x - x).abs() < 2.0, "{id} is starved");
        assert_eq!(seen.props().species, real.species);
        // That property has a detail level which ends at 150 metres.
        assert!(x >= 149.0 || seen.props().enraged == real.enraged, "{id} at {x}");
    }
}

#[test]
fn in_a_crowd_what_comes_and_goes_is_noticed_within_a_survey() {
    let (mut kit, seat, monsters) = crowd();
    let newcomer = kit.spawn(server::Monster::default(), 1.0);
    kit.put(monsters[1198], 2000.0);
    kit.edit::<server::Monster>(monsters[1199]).all_clients().on_death();
    kit.server().1.destroy(monsters[1199]);
    kit.run_for(SURVEY);
    assert!(kit.sees(seat, newcomer) && kit[seat].has_heard("onDeath"));
    assert!(!kit.sees(seat, monsters[1198]) && !kit.sees(seat, monsters[1199]));
}

#[test]
fn any_number_of_threads_gives_the_same_run() {
    let run = |threads| {
        let mut kit = kit_with(Config { threads, radius: 40.0, ..Config::local() });
        let join = |at| kit.connect_with(Entities, &format!("p{at}"), "", (), Default::default());
        let seats = Vec::from_iter((0..400).map(join));
        kit.run_until(|kit| kit.world().of::<server::Avatar>().count() == 400);
        kit.simulate(BadLink::POOR);
        let players = Vec::from_iter(kit.world().entities().map(|it| it.id()));
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..4 {
            for &id in &players {
                kit.put(id, random.f32() * 4000.0);
                kit.edit::<server::Avatar>(id).all_clients().on_chat("", "here");
            }
            kit.run_for(SECOND / 2);
        }
        let logs = Vec::from_iter(seats.iter().map(|&seat| kit[seat].log.clone()));
        (kit.bytes_sent(Way::ToClient), logs)
    };
    let alone = run(1);
    assert!(alone.1.iter().flatten().filter(|line| line.contains("here")).count() > 400);
    assert!(alone == run(3));
}

#[test]
fn a_call_with_a_range_reaches_one_who_is_teleported_along() {
    let mut kit = kit();
    let (seat, alice) = kit.join("alice");
    let monster = kit.spawn(server::Monster::default(), 2.0);
    kit.settle();
    kit.edit::<server::Monster>(monster).other_clients().glance_at(Default::default());
    for id in [alice, monster] {
        kit.server().1.entity_mut(id).unwrap().teleport(Pose::at([300.0, 0.0, 0.0]));
    }
    kit.settle();
    assert!(kit[seat].has_heard("glanceAt"));
}

#[test]
fn a_dismissed_client_gets_a_last_call_by_where_its_player_is_now() {
    let mut kit = kit();
    let (seat, alice) = kit.join("alice");
    let monster = kit.spawn(server::Monster::default(), 300.0);
    kit.settle();
    kit.server().1.entity_mut(alice).unwrap().teleport(Pose::at([298.0, 0.0, 0.0]));
    kit.edit::<server::Monster>(monster).other_clients().glance_at(Default::default());
    let client = kit.world().entity(alice).unwrap().client().unwrap();
    kit.server().1.disconnect(client);
    kit.settle();
    assert!(kit[seat].has_heard("glanceAt"));
}
