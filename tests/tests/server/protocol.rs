//! Downloads, compressed creation and `IsManualAoI`.

use bw_runtime::{BadLink, EntityId, Event, Handler, Way, World};
use bw_server::Config;
use bw_server::testing::TestKit;

use crate::capture::{captured, join_captured};
use crate::lab;
use crate::rpg::server::{self, Secret, Wolf};
use crate::rpg::{Entities, Kit, KitExt, Rpg, SECOND, accounts, hero, start};

#[derive(Default)]
struct Downloads(Vec<(u16, String, Vec<u8>)>);

impl Handler<Entities> for Downloads {
    fn handle(&mut self, _: &World<Entities>, _: EntityId, event: &Event<'_, Entities>) {
        if let Event::Download { id, description, data } = event {
            self.0.push((*id, description.to_string(), data.to_vec()));
        }
    }
}

#[test]
fn downloads_arrive_whole_within_their_bandwidth_and_across_a_hand_over() {
    let config = Config { download_bandwidth: 80_000, ..Config::local() };
    let mut kit = TestKit::with(config, accounts(), server::definitions(), Rpg::default()).unwrap();
    let seat = kit.connect_with(Entities, "alice", "pw", Downloads::default(), Default::default());
    kit.run_until(|kit| kit[seat].world().player().is_some());
    let client = kit.world().clients().next().unwrap().id();
    let map = Vec::from_iter((0..100_000u32).map(|it| (it * 7 % 251) as u8));
    let world = kit.server().1;
    world.send_download(client, 1, "nothing", []);
    world.send_download(client, 2, "map", map.clone());
    world.send_download(client, 2, "again", *b"short");

    let before = kit.bytes_sent(Way::ToClient);
    kit.run_for(3 * SECOND);
    let sent = kit.bytes_sent(Way::ToClient) - before;
    assert!((28_000..34_000).contains(&sent), "{sent}");
    kit.server().1.create(hero("another", 1)).give_client(client);
    kit.simulate(BadLink::POOR);
    kit.run_until(|kit| kit[seat].handler.0.len() == 3);
    let expected = [(1, "nothing", &[][..]), (2, "map", &map), (2, "again", b"short")];
    assert!(
        kit[seat].handler.0.iter().map(|(id, text, data)| (*id, &**text, &**data)).eq(expected)
    );
}

#[test]
fn a_creation_is_compressed_at_the_level_that_is_set() {
    use lab::KitExt;

    let mut kit = lab::kit_with(Config { compression: 6, ..Config::local() });
    let (seat, _) = join_captured(&mut kit, "alice");
    let lines = vec!["Beware of the wolves".into(); 20];
    let sign = kit.spawn(lab::server::Signpost { lines: lines.clone() }, 1.0);
    kit.settle();
    let creations =
        captured(&kit, seat).into_iter().filter(|it| it.name.starts_with("createEntity"));
    let levels = Vec::from_iter(creations.map(|it| (it.body[0], it.body.len() < 100)));
    assert_eq!(levels, [(6, true)]);
    assert_eq!(kit[seat].world().get::<arena::Signpost>(sign).unwrap().props().lines, lines);
}

#[test]
fn a_manual_entity_is_seen_only_by_those_who_are_shown_it_however_far() {
    let mut kit = start(accounts());
    let [(alice, player), (bob, _)] = ["alice", "bob"].map(|name| kit.enter(name));
    let ids = [
        kit.spawn(Secret::default(), 1.0),
        kit.spawn(Secret::default(), 9000.0),
        kit.spawn(Wolf::default(), 9000.0),
        kit.spawn(Wolf::default(), 1.0),
    ];
    let seen = |kit: &mut Kit| {
        kit.run_for(SECOND);
        [alice, bob].map(|seat| ids.map(|id| kit[seat].world().entity(id).is_some()))
    };
    let by_distance = [false, false, false, true];
    assert_eq!(seen(&mut kit), [by_distance; 2]);
    for id in ids {
        kit.hero_mut(player).add_to_aoi(id);
    }
    assert_eq!(seen(&mut kit), [[true; 4], by_distance]);
    assert_eq!(kit[alice].world().entity(ids[2]).unwrap().position().x, 9000.0);
    for id in ids {
        kit.hero_mut(player).remove_from_aoi(id);
    }
    assert_eq!(seen(&mut kit), [by_distance; 2]);
}
