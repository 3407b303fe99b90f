//! Timers, triggers, moves, top speeds, groups and background work.

use std::collections::BTreeSet;
use std::time::Duration;

use bw_runtime::{BadLink, Bottleneck, EntityId, Pose, Vector3};
use bw_server::testing::Seat;
use bw_server::{Arrival, Backend, Config, Proximity, Server, This, World};

use crate::rpg::server::{self, Hero, Wolf};
use crate::rpg::{Kit, KitExt, Rpg, SECOND, accounts, note, start};

fn note_tick(world: &mut World, what: &str) {
    note(world, format!("{what}@{}", world.tick()));
}

fn note_arrival(this: &mut This<'_, Wolf>, arrival: Arrival) {
    let Pose { position, direction } = this.entity().pose();
    note_tick(
        this.world,
        &format!("{arrival:?} {:.1} {:.1} {:.2}", position.x, position.z, direction.yaw),
    );
}

#[test]
fn timers_fire_in_order_keep_their_beat_and_end_when_cancelled_or_with_their_entity() {
    let mut kit = start(accounts());
    let wolf = kit.spawn(Wolf::default(), 0.0);
    kit.wolf_mut(wolf).every(SECOND / 4, |this| note_tick(this.world, "wolf"));
    kit.wolf_mut(wolf).after(2 * SECOND, |this| note_tick(this.world, "too late"));
    kit.wolf_mut(wolf).every(SECOND / 2, |this| {
        note_tick(this.world, "once");
        this.world.cancel(this.controller);
    });
    let world = kit.world_mut();
    let cancelled = world.after(SECOND, |world| note_tick(world, "cancelled"));
    world.after(SECOND * 9 / 10, move |world| world.cancel(cancelled));
    world.after(SECOND * 11 / 10, move |world| world.destroy(wolf));
    world.after(Duration::MAX, |world| note_tick(world, "never"));
    kit.run_for(3 * SECOND);
    assert_eq!(kit.notes(), ["wolf@3", "wolf@5", "once@5", "wolf@8", "wolf@10"]);
}

#[test]
fn a_repeating_timer_outlives_a_panic_and_does_not_make_up_for_a_stall() {
    let mut kit = start(accounts());
    kit.world_mut().every(SECOND, |world| {
        note_tick(world, "");
        panic!("the timer was told to");
    });
    kit.run_for(SECOND * 3 / 2);
    kit.stall(3 * SECOND);
    kit.run_for(SECOND * 3 / 2);
    assert_eq!(
        (kit.notes(), kit.stats().panics),
        (["@10", "@46", "@50", "@60"].map(String::from).into(), 4)
    );
}

#[test]
fn an_entity_goes_to_a_point_follows_another_and_turns() {
    let mut kit = start(accounts());
    let [wolf, prey] = [0.0, 20.0].map(|x| kit.spawn(Wolf::default(), x));
    kit.wolf_mut(wolf).move_to_point([99.0, 0.0, 0.0], 1.0, note_arrival);
    kit.wolf_mut(wolf).move_to_point([3.0, 0.0, 4.0], 5.0, note_arrival);
    kit.run_for(2 * SECOND);
    assert_eq!(kit.notes(), ["Arrived 3.0 4.0 0.64@9"]);

    // The shorter way from 0.64 to -3 passes π, and is 2.64 long.
    kit.wolf_mut(wolf).turn_to(-3.0, 2.0, note_arrival);
    kit.run_for(2 * SECOND);
    assert_eq!(kit.notes(), ["Arrived 3.0 4.0 -3.00@34"]);

    kit.wolf_mut(wolf).teleport(Pose::default());
    kit.wolf_mut(prey).move_to_point([99.0, 0.0, 0.0], 5.0, |_, _| {});
    kit.wolf_mut(wolf).move_to_entity(prey, 2.25, 10.0, note_arrival);
    kit.run_for(5 * SECOND);
    assert_eq!(kit.notes(), ["Arrived 35.8 0.0 1.57@76"]);

    kit.wolf_mut(wolf).move_to_entity(prey, 0.0, 0.01, note_arrival);
    kit.world_mut().destroy(prey);
    kit.run_for(SECOND);
    assert_eq!(kit.notes(), ["Lost 35.8 0.0 1.57@91"]);
}

/// Each trigger's entity, with each entity that it has been told is inside.
type Inside = BTreeSet<(EntityId, EntityId)>;

#[test]
fn triggers_agree_with_a_search_of_everything() {
    let mut random = fastrand::Rng::with_seed(15);
    let mut kit = start(accounts());
    let spaces = ["field", "cave"].map(|name| kit.world_mut().named_space(name));
    let mut wolves: Vec<(EntityId, Option<f32>)> = Vec::new();
    let mut pairs = 0;
    for _ in 0..400 {
        let world = kit.world_mut();
        for _ in 0..5 {
            let pose = Pose::at([(); 3].map(|()| random.f32() * 120.0 - 60.0));
            let at = random.usize(..=wolves.len().max(25));
            let Some(&(id, _)) = wolves.get(at) else {
                let radius =
                    random.choice([None, Some(9.0), Some(16.0), Some(40.0), Some(1e9)]).unwrap();
                let mut wolf = world.create(Wolf::default());
                wolves.push((wolf.place(spaces[0], pose).id(), radius));
                if let Some(radius) = radius {
                    wolf.on_proximity(radius, |this, event| {
                        let inside = this.world.shared::<Inside>();
                        assert!(match event {
                            Proximity::Entered(other) => inside.insert((this.id, other)),
                            Proximity::Left(other) => inside.remove(&(this.id, other)),
                        });
                    });
                }
                continue;
            };
            let mut wolf = world.entity_mut(id).unwrap();
            match random.u8(..10) {
                0 => {
                    world.destroy(wolves.swap_remove(at).0);
                    world.shared::<Inside>().retain(|&(owner, _)| owner != id);
                }
                1 => _ = wolf.unplace(),
                _ => _ = wolf.place(random.choice(spaces).unwrap(), pose),
            }
        }
        kit.run_for(SECOND / 10);
        let world = kit.world_mut();
        let mut expected = Inside::new();
        for &(id, radius) in &wolves {
            let wolf = world.entity(id).unwrap();
            let Some((space, radius)) = wolf.space().zip(radius) else { continue };
            let near = world.near(space, wolf.position(), radius).into_iter();
            expected.extend(near.map(|other| (id, other.id())).filter(|(id, other)| id != other));
        }
        assert_eq!(*world.shared::<Inside>(), expected);
        pairs += expected.len();
    }
    assert!(pairs > 10_000 && kit.stats().panics == 0, "{pairs}");
}

/// Runs along x for a time, a step in each frame.
fn run(kit: &mut Kit, seat: Seat, speed: f32, time: Duration) {
    let end = kit.now() + time;
    while kit.now() < end {
        let player = kit[seat].world().player().unwrap();
        let position = player.position() + Vector3::new(speed * 0.02, 0.0, 0.0);
        player.move_to(Pose::at(position)).unwrap();
        kit.step();
    }
}

#[test]
fn a_top_speed_never_stops_an_honest_client_on_a_bad_link() {
    let narrow = Some(Bottleneck { bytes_per_second: 300, queue: 3000 });
    for seed in 0..5 {
        let mut kit = start(accounts());
        let (seat, id) = kit.enter("alice");
        kit.hero_mut(id).limit_speed(6.0);
        for (link, seconds) in [
            (BadLink::POOR, 30),
            (BadLink { loss: 1.0, ..BadLink::POOR }, 12),
            (BadLink { loss: 0.6, burst: 5.0, ..BadLink::POOR }, 30),
            (BadLink { latency: 4 * SECOND, ..BadLink::POOR }, 20),
            (BadLink { bottleneck: narrow, ..BadLink::POOR }, 15),
            (BadLink::PERFECT, 20),
        ] {
            kit.simulate(BadLink { seed, ..link });
            run(&mut kit, seat, 6.0, seconds * SECOND);
            assert!(!kit[seat].has_heard("corrected"), "{link:?}");
        }
        kit.stall(5 * SECOND);
        run(&mut kit, seat, 6.0, SECOND);
        let x = kit.world().entity(id).unwrap().position().x;
        assert!(!kit[seat].has_heard("corrected") && x > 6.0 * 127.5, "seed {seed}: {x}");
    }
}

#[test]
fn a_top_speed_holds_a_fast_client_to_it_until_it_is_taken_away() {
    let mut kit = start(accounts());
    let (seat, id) = kit.enter("alice");
    let x = |kit: &Kit| kit.world().entity(id).unwrap().position().x;
    kit.hero_mut(id).limit_speed(6.0);
    run(&mut kit, seat, 12.0, 20 * SECOND);
    assert!(kit[seat].has_heard("corrected") && x(&kit) <= 6.6 * 22.5, "{}", x(&kit));
    kit.hero_mut(id).limit_speed(None);
    let before = x(&kit);
    run(&mut kit, seat, 100.0, 2 * SECOND);
    assert!(x(&kit) > before + 150.0);
}

#[test]
fn a_group_is_called_across_spaces_and_forgets_those_who_are_gone() {
    let mut kit = start(accounts());
    let players = ["alice", "bob", "carol", "dave"].map(|name| kit.enter(name));
    for (_, id) in players {
        kit.hero_mut(id).join_group("guild");
    }
    let cave = kit.world_mut().named_space("cave");
    kit.hero_mut(players[1].1).place(cave, Pose::default());
    kit.hero_mut(players[2].1).leave_group("guild");
    kit.leave(players[3].0);
    kit.world_mut().call_group::<Hero>("guild", |member| member.own_client().on_chat("raid"));
    kit.run_for(SECOND);
    assert_eq!(players.map(|(seat, _)| kit[seat].has_heard("raid")), [true, true, false, false]);
    assert_eq!(kit.world().group("guild").count(), 2);
}

#[test]
fn background_work_holds_up_no_tick_and_its_result_needs_its_entity() {
    let mut server =
        Server::bind(Config::local(), Backend::temporary(), server::definitions(), Rpg::default())
            .unwrap();
    let (release, released) = std::sync::mpsc::channel::<&str>();
    let world = server.game().1;
    world.in_background(move || released.recv().unwrap(), note);
    world.in_background(|| -> &str { panic!("the work was told to") }, note);
    let mut wolf = world.create(Wolf::default());
    wolf.in_background(|| "for the wolf", |this, text| note(this.world, text));
    let wolf = wolf.id();
    world.destroy(wolf);
    while server.stats().ticks < 3 || server.stats().panics == 0 {
        server.poll(SECOND).unwrap();
    }
    release.send("done").unwrap();
    while server.game().1.shared::<Vec<String>>().is_empty() {
        server.poll(SECOND).unwrap();
    }
    assert_eq!(*server.game().1.shared::<Vec<String>>(), ["done"]);
}
