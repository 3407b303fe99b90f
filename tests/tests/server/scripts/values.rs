//! Values between Lua and the definitions' types.

use bw_runtime::stream::ToValue;
use bw_runtime::{Vector3, Way};

use super::generated::types::Item;
use super::{Player, Rig, SECOND, server};

#[test]
fn arguments_and_64_bit_integers_are_exact_and_other_calls_reach_the_game() {
    let script = "return { base_echo = function(self, a, b, c, d) self.client:on_echo(a - 1, b, c * 2, d) end }";
    let mut rig = Rig::new(&[("scripts/Player.lua", script)]);
    let player = rig.kit[rig.alice].world().player_as::<Player>().unwrap();
    let item = Item { kind: 3, count: 4, gems: vec![-5] };
    player.base().echo(u64::MAX, i64::MIN, Vector3::new(1.0, 2.0, 3.5), Some(&item)).unwrap();
    player.base().echo(1 << 63, i64::MAX, Vector3::ZERO, None).unwrap();
    player.base().ping().unwrap();
    rig.kit.run_for(SECOND);
    for expected in [
        "(18446744073709551614, -9223372036854775808, [2.0, 4.0, 7.0], {kind: 3, count: 4, gems: [-5]})",
        "(9223372036854775807, 9223372036854775807, [0.0, 0.0, 0.0], None)",
        "from Rust",
    ] {
        assert!(rig.kit[rig.alice].has_heard(expected), "{:?}", rig.kit[rig.alice].log);
    }
    rig.told(rig.alice);
    let told = rig.run(
        "self.serial = uint64('18446744073709551615')
         say(self.serial, self.serial // 10, self.serial > 5, self.serial == uint64('18446744073709551615'))",
    );
    assert_eq!(told, "18446744073709551615 1844674407370955161 true true");
    assert_eq!(rig.seen().serial, u64::MAX);
}

#[test]
fn a_wrong_value_changes_nothing_and_is_an_error_at_its_line() {
    let mut rig = Rig::new(&[]);
    rig.run("self.bag = { { kind = 1 } }");
    let before = rig.seen().clone();
    for (statement, message) in [
        ("self.goldCoins = 256", "Player.goldCoins: expected an integer from 0 to 255, not 256"),
        ("self.gold_coins = 1.5", "expected an integer, not 1.5"),
        ("self.goldCoins = '1'", "expected an integer, not \"1\""),
        ("self.serial = -1", "expected an integer from 0 to"),
        ("self.serial = 2^60", "expected an integer, not"),
        ("self.name = '\\xFF'", "expected text"),
        ("self.gold = 1", "Player has no property \"gold\""),
        ("self.held = { knid = 1 }", "there is no field \"knid\""),
        ("self.bag = { kind = 1 }", "expected a list"),
        ("self.bag[1].gems[1] = 200", "Player.bag: expected an integer from -128"),
        ("self.bag[3] = {}", "there is no part 3"),
        ("self.bag[1].colour = 1", "there is no part colour"),
        ("table.insert(self.colour, 1)", "no fixed size"),
        ("self.colour = { 1, 2 }", "expected a list of 3"),
        ("self.aim.x = 1", "a vector cannot be changed"),
        ("self.aim = { 1, 2, 3 }", "expected 2 numbers"),
        ("self.client:onText(1)", "Player.onText: text: expected a string, not 1"),
        ("self.client.onText('a')", "call it with `:`"),
        ("self.client:onTxet('a')", "no client method \"onTxet\""),
        ("self:place(99, { 0, 0, 0 })", "there is no space 99"),
        ("self:move_to({ 0 / 0, 0, 0 })", "is no position"),
        ("world.create('Stone')", "there is no entity type \"Stone\""),
        ("local none; none.field = 1", "attempt to index a nil value"),
    ] {
        let log = rig.fail(statement);
        let has_place = log.contains("Player.lua:3: ") && log.contains("stack traceback:");
        assert!(has_place && log.contains(message), "{statement}: {log}");
        rig.kit.run_for(SECOND);
    }
    assert!(*rig.seen() == before && rig.kit.stats().panics == 0);
}

#[test]
fn parts_of_a_property_behave_as_tables_do_and_reach_the_client() {
    let mut rig = Rig::new(&[]);
    let item = |kind, count, gems| format!("{{kind: {kind}, count: {count}, gems: {gems}}}");
    for (statements, told, expected) in [
        ("for kind = 1, 3 do self.bag[#self.bag + 1] = { kind = kind } end", "", [(1, 1, "[]"), (2, 1, "[]"), (3, 1, "[]")].as_slice()),
        ("local bag = self.bag; bag[1], bag[3] = bag[3], bag[1]", "", &[(3, 1, "[]"), (2, 1, "[]"), (1, 1, "[]")]),
        ("table.sort(self.bag, function(a, b) return a.kind % 3 < b.kind % 3 end)", "", &[(3, 1, "[]"), (1, 1, "[]"), (2, 1, "[]")]),
        (
            "local last = self.bag[3]; local first = table.remove(self.bag, 1)
             first.count = 9; last.count = 5; table.insert(last.gems, -1); say(first.kind, first.count)",
            "3 9",
            &[(1, 1, "[]"), (2, 5, "[-1]")],
        ),
        (
            "self.held = self.bag[2]; self.held.count = 6; self.bag[#self.bag] = nil
             local keys = 0; for _ in pairs(self.held) do keys = keys + 1 end
             say(keys, next(self.bag), next(self.bag[1].gems), table.concat(self.held.gems), self.held.count)",
            "3 1 nil -1 6",
            &[(1, 1, "[]")],
        ),
        ("local old = self.bag; self.bag = {}; table.insert(old, 1, self.held); self.bag = old", "", &[(2, 6, "[-1]"), (1, 1, "[]")]),
    ] {
        assert_eq!(rig.run(statements), told);
        let expected = Vec::from_iter(expected.iter().map(|&(kind, count, gems)| item(kind, count, gems)));
        assert_eq!(rig.seen().bag.to_value().to_string(), format!("[{}]", expected.join(", ")), "{statements}");
        assert_eq!(rig.seen().bag, rig.kit.world().of::<server::Player>().next().unwrap().1.bag);
    }
    assert_eq!(
        rig.run("self.bag[1] = false; self.held = nil; say(self.bag[1], #self.bag, self.held)"),
        "false 2 nil"
    );
    assert_eq!((&rig.seen().bag[0], &rig.seen().held), (&None, &None));
}

#[test]
fn only_the_part_that_has_changed_is_sent() {
    let mut rig = Rig::new(&[]);
    rig.run("local bag = {}; for i = 1, 2000 do bag[i] = {} end; self.bag = bag");
    rig.define("self.bag[1000].count = 7; table.remove(self.bag, 1)");
    let before = rig.kit.bytes_sent(Way::ToClient);
    rig.call(rig.alice, "");
    assert!(rig.kit.bytes_sent(Way::ToClient) - before < 1000);
    assert_eq!(rig.seen().bag[998].as_ref().unwrap().count, 7);
}

#[test]
fn a_part_that_others_have_changed_since_cannot_be_written_by_mistake() {
    let mut rig = Rig::new(&[]);
    rig.run("self.bag = { { kind = 1 } }; self.temp.item = self.bag[1]");
    let world = rig.kit.server().1;
    let id = world.entities().next().unwrap().id();
    world.get_mut::<server::Player>(id).unwrap().edit_bag(|bag| bag.splice(0..0, [None]));
    assert!(rig.fail("self.temp.item.count = 2").contains("has changed since this part was read"));
}
