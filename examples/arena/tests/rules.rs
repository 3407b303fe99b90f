//! The game's rules as its clients see them. Each test runs on the Rust server and on the scripts.

use std::time::Duration;

use arena::{
    Account, ArenaGame, Avatar, DroppedItem, Entities, FERRY_RADIUS, Ferry, Monster, server,
};
use bw_runtime::{Entity, EntityId, Pose};
use bw_server::scripts::Scripted;
use bw_server::testing::{Seat, TestKit};
use bw_server::{ClientId, Config, DecodeError, Game, GameError, Memory, Request, World};

const SECOND: Duration = Duration::from_secs(1);

/// It leaves everything to the scripts.
struct NoRules;

impl Game for NoRules {
    fn on_connect(&mut self, _: &mut World, _: ClientId) -> Result<(), GameError> {
        unreachable!("the scripts have on_connect")
    }

    fn on_call(&mut self, _: &mut World, request: &Request<'_>) -> Result<(), DecodeError> {
        unreachable!("no script answers {request:?}")
    }
}

struct Table<G>(TestKit<G, Entities>);

impl<G: Game> Table<G> {
    fn new(game: G) -> Self {
        let accounts = Memory::default().with_account("alice", "").with_account("bob", "");
        Self(TestKit::with(Config::local(), accounts, server::definitions(), game).unwrap())
    }

    fn account(&self, seat: Seat) -> Entity<'_, Account> {
        self.0[seat].world().player_as().unwrap()
    }

    fn avatar(&self, seat: Seat) -> Entity<'_, Avatar> {
        self.0[seat].world().player_as().unwrap()
    }

    fn enter(&mut self, user: &str, name: &str) -> Seat {
        let seat = self.0.connect(Entities, user);
        self.account(seat).base().enter_world(name).unwrap();
        self.0.run_for(SECOND);
        seat
    }

    #[track_caller]
    fn hears(&mut self, seat: Seat, text: &str) {
        self.0.run_until(|kit| kit[seat].has_heard(text));
    }

    fn go_to(&mut self, seat: Seat, target: EntityId) {
        let place = self.0.world().entity(target).unwrap().position();
        self.0[seat].world().player().unwrap().move_to(Pose::at(place)).unwrap();
        self.0.run_for(SECOND / 5);
    }
}

fn the_lobby_keeps_a_list_of_characters(mut table: Table<impl Game>) {
    let alice = table.0.connect(Entities, "alice");
    let account = table.account(alice);
    account.base().ping(u32::MAX).unwrap();
    for name in ["Ann", "Ann", &"n".repeat(33), "Bea", "Cat", "Dot"] {
        account.base().create_character(name, 2).unwrap();
    }
    account.base().list_characters().unwrap();
    table.hears(alice, "onCharacterList");
    let calls = table.0[alice].log.iter().filter_map(|line| line.splitn(3, ' ').nth(2));
    let made = r#"onCharacterCreated(1, "")"#;
    let character = |name| format!("{{name: {name:?}, role: 2, level: 1}}");
    let expected = [
        "pong(4294967295)",
        made,
        r#"onCharacterCreated(0, "name taken")"#,
        r#"onCharacterCreated(0, "name too long")"#,
        made,
        made,
        r#"onCharacterCreated(0, "no free slot")"#,
        &format!("onCharacterList([{}])", ["Ann", "Bea", "Cat"].map(character).join(", ")),
    ];
    assert_eq!(Vec::from_iter(calls), expected);
}

fn players_talk_whisper_and_return_to_the_lobby(mut table: Table<impl Game>) {
    let alice = table.enter("alice", &format!("a{}", "é".repeat(20)));
    let bob = table.enter("bob", "Bob");
    assert_eq!(table.avatar(alice).props().name, format!("a{}", "é".repeat(15)));
    table.avatar(bob).cell().say("hello").unwrap();
    table.avatar(alice).base().whisper("Bob", "psst").unwrap();
    table.hears(alice, r#"onChat("Bob", "hello")"#);
    table.hears(bob, "(whispers) psst");
    assert!(!table.0[alice].has_heard("psst"));

    table.avatar(bob).base().return_to_lobby().unwrap();
    table.0.run_until(|kit| kit[alice].world().of::<Avatar>().count() == 1);
    table.0.run_for(SECOND);
    table.account(bob).base().log_off().unwrap();
    table.hears(bob, "the server ended the session");
}

fn a_wolf_bites_back_leaves_a_pelt_and_returns(mut table: Table<impl Game>) {
    let alice = table.enter("alice", "Alice");
    let wolves = |kit: &TestKit<_, Entities>| kit[alice].world().of::<Monster>().count();
    let wolf = table.0[alice].world().of::<Monster>().map(|it| it.id()).max().unwrap();
    let strike =
        |table: &Table<_>| table.0[alice].world().get::<Monster>(wolf).unwrap().cell().strike(255);
    strike(&table).unwrap();
    table.0.run_for(SECOND);
    assert!(!table.0[alice].has_heard("onHit"), "it was out of reach");

    table.go_to(alice, wolf);
    strike(&table).unwrap();
    table.hears(alice, "Awooo!");
    table.0.run_until(|kit| kit[alice].world().player_as::<Avatar>().unwrap().props().health < 120);
    for _ in 0..2 {
        strike(&table).unwrap();
    }
    table.0.run_until(|kit| kit[alice].world().of::<DroppedItem>().count() == 1);
    assert_eq!((wolves(&table.0), table.avatar(alice).props().experience), (3, 25));

    table.0[alice].world().of::<DroppedItem>().next().unwrap().cell().pick_up().unwrap();
    table.hears(alice, r#"inventory = [{kind: 1, count: 1, label: "wolf pelt", gems: []}]"#);
    for slot in [1, 0] {
        table.avatar(alice).cell().drop_item(slot).unwrap();
    }
    table.hears(alice, "inventory = []");
    table.0.run_for(25 * SECOND);
    assert_eq!((wolves(&table.0), table.avatar(alice).props().health), (4, 120));
    assert_eq!(
        table.0[alice].world().of::<DroppedItem>().next().unwrap().props().item.label,
        "wolf pelt"
    );
}

fn the_ferry_goes_round_and_rings(mut table: Table<impl Game>) {
    let alice = table.enter("alice", "Alice");
    table.0.run_for(5 * SECOND);
    let ferry = table.0[alice].world().of::<Ferry>().next().unwrap();
    let position = ferry.position();
    assert!((position.length() - FERRY_RADIUS).abs() < 0.5 && position.x > 20.0, "{position}");
    ferry.cell().pull_rope().unwrap();
    table.hears(alice, "ringBell()");
}

macro_rules! on_both_servers {
    ($($test:ident),+) => {$(
        mod $test {
            use super::*;

            #[test]
            fn in_rust() {
                $test(Table::new(ArenaGame::default()));
            }

            #[test]
            fn in_lua() {
                $test(Table::new(Scripted::new(NoRules, concat!(env!("CARGO_MANIFEST_DIR"), "/scripts"))));
            }
        }
    )+};
}

on_both_servers!(
    the_lobby_keeps_a_list_of_characters,
    players_talk_whisper_and_return_to_the_lobby,
    a_wolf_bites_back_leaves_a_pelt_and_returns,
    the_ferry_goes_round_and_rings
);
