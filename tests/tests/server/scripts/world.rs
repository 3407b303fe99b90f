//! What a script can do with the world.

use super::{Rig, SECOND, server};

#[test]
fn hooks_tell_an_entity_of_its_life_whoever_has_made_it() {
    let hooks = r#"
        local Type = {}
        for _, hook in ipairs({ "on_create", "on_client", "on_client_lost", "on_destroy" }) do
            Type[hook] = function(self, detail) print(self, hook, detail) end
        end
        return Type"#;
    let main = r#"return {
        on_start = function() print("start", world.create("Rock").weight) end,
        admit = function(name) return name ~= "mallory", "not you" end,
        on_disconnect = function(session, reason, is_lost) print(session.name, reason, is_lost) end,
        on_stop = function() print("stop") end,
    }"#;
    let mut rig = Rig::new(&[
        ("scripts/Player.lua", hooks),
        ("scripts/Rock.lua", hooks),
        ("scripts/main.lua", main),
    ]);
    let mallory = rig.join("mallory");
    assert!(rig.kit[mallory].has_heard("not you"));
    assert_eq!(rig.kit.world().of::<server::Rock>().count(), 1, "it is of the game's own type");
    rig.kit.stop();
    let log = rig.take_log();
    let expected = [
        "Rock 1 on_create nil",
        "start 2.5",
        "Player 2 on_create nil",
        "Player 2 on_client session 1",
        "Player 2 on_client_lost the server is stopping",
        "alice the server is stopping false",
        "Player 2 on_destroy nil",
        "stop",
    ];
    assert_eq!(
        Vec::from_iter(log.lines().filter_map(|line| Some(line.split_once(" script: ")?.1))),
        expected
    );
}

#[test]
fn timers_triggers_and_moves_call_back() {
    let mut rig = Rig::new(&[]);
    let told = rig.run(
        "local rock = world.create('Rock')
         rock:place(self.space, { 4, 0, 0 })
         self:after(0.1, function() say('cancelled') end):cancel()
         self:on_proximity(2, function(_, other, has_entered) say(other, has_entered) end)
         rock:move_to_entity(self, 1, 10, function(_, has_arrived)
             say(rock.position, has_arrived)
             rock:turn_to(0, 10, function() say(rock.yaw); rock:destroy(); say(rock.exists) end)
         end)",
    );
    assert_eq!(told, "Rock 2 true; [1.0, 0.0, 0.0] true; 0.0; false; nil false");
}

#[test]
fn a_client_is_handed_over_and_its_moves_are_judged() {
    let mut rig = Rig::new(&[]);
    rig.run(
        "local twin = world.load(self.session, 'twin', 'Player', { name = 'twin' })
         twin:give_client(select(2, world.caller()))
         twin:place(world.space('cave'), { 1, 0, 0 })
         self:destroy()",
    );
    assert_eq!(rig.seen().name, "twin");
    rig.edit(
        "scripts/Player.lua",
        "return { allows_move = function(to, from) return to.x > from.x end }",
    );
    for (x, expected) in [(5.0, 5.0), (4.0, 5.0)] {
        rig.kit[rig.alice]
            .world()
            .player()
            .unwrap()
            .move_to(bw_runtime::Pose::at([x, 0.0, 0.0]))
            .unwrap();
        rig.kit.run_for(SECOND);
        assert_eq!(rig.kit[rig.alice].world().player().unwrap().position().x, expected);
    }
}

#[test]
fn a_transaction_is_undone_by_an_error_or_by_false() {
    let mut rig = Rig::new(&[]);
    let told = rig.run(
        "local function trade(outcome)
             self.goldCoins = self.goldCoins + 1
             table.insert(self.bag, {})
             world.create('Rock')
             say('inside')
             if outcome == 'error' then self.goldCoins = -1 end
             return outcome == 'kept', outcome
         end
         say(world.transaction(trade, 'refused'))
         say((pcall(world.transaction, trade, 'error')))
         say(world.transaction(trade, 'kept'))
         say(self.goldCoins, #self.bag, #world.entities('Rock'))",
    );
    assert_eq!(told, "false refused; false; inside; true kept; 1 1 1");
    assert_eq!((rig.seen().gold_coins, rig.seen().bag.len()), (1, 1));
}

#[test]
fn saves_are_found_changed_and_ranked_while_their_owners_are_away() {
    let mut rig = Rig::new(&[]);
    let bob = rig.join("bob");
    rig.kit[bob].session.log_off();
    let told = rig.run(
        "say(world.load(nil, 'impostor', 'Player', { name = 'bob' }))
         world.find('Player', 'nobody', say)
         world.find('Player', 'bob', function(found)
             found:edit(function(bob) bob.goldCoins = 7; table.insert(bob.bag, { kind = 2 }) end)
             self.temp.found = found
             world.query('Player', { highest = 'goldCoins', count = 9 }, function(all)
                 say(#all, all[1].account, all[1].props.goldCoins, all[1].entity, all[2].entity)
             end)
         end)",
    );
    assert_eq!(
        told,
        "nil that value of Player.name is taken; nil there is no such save; 2 bob 7 nil Player 1"
    );
    assert!(rig.fail("self.temp.found:delete()").contains("lasts only for its callback"));
    rig.alice = rig.join("bob");
    assert_eq!((rig.seen().gold_coins, rig.seen().bag.len()), (7, 1));
}
