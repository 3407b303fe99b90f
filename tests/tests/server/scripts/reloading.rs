//! Edits while players stay.

use super::{Rig, SECOND};

fn counter(step: u8) -> String {
    format!(
        "local Player = {{}}
         function Player:on_create() self.temp.seen = 0; self:every(1, Player.earn) end
         function Player:earn() self.goldCoins = {step} end
         function Player:base_runTest()
             self.temp.seen = self.temp.seen + 1
             self.client:onText(require('shared.words').greeting .. self.temp.seen)
         end
         return Player"
    )
}

const WORDS: &str = "scripts/shared/words.lua";

#[test]
fn an_edit_reaches_calls_and_timers_and_entities_keep_their_state() {
    let mut rig =
        Rig::new(&[("scripts/Player.lua", &counter(1)), (WORDS, "return { greeting = 'old' }")]);
    assert_eq!((rig.call(rig.alice, ""), rig.seen().gold_coins), ("old1".into(), 1));
    rig.edit(WORDS, "return { greeting = 'new' }");
    rig.edit("scripts/Player.lua", counter(2));
    assert_eq!((rig.seen().gold_coins, rig.call(rig.alice, "")), (2, "new2".into()));
    assert_eq!(rig.kit.stats().logins, 1);
}

#[test]
fn a_script_that_does_not_load_leaves_the_old_one_running_and_stops_a_start() {
    let mut rig =
        Rig::new(&[("scripts/Player.lua", &counter(1)), (WORDS, "return { greeting = 'old' }")]);
    for (file, content, message) in [
        ("Player.lua", "local Player = {}\nfunction (", "Player.lua:2:"),
        ("Player.lua", "local Player = {}", "must end by returning its table"),
        ("Player.lua", "\nworld.create('Rock')", "Player.lua:2: the world cannot be used"),
        ("Player.lua", "while true do end", "Player.lua:1: the script was stopped"),
        ("Player.lua", "return require('Player')", "Player.lua requires itself"),
        ("Player.lua", "\u{1b}Lua", "binary chunk"),
        ("rock.lua", "return {}", "it must be called Rock.lua"),
    ] {
        let file = format!("scripts/{file}");
        rig.edit(&file, content);
        let log = rig.take_log();
        assert!(log.contains("left as they were") && log.contains(message), "{log}");
        assert!(rig.call(rig.alice, "").starts_with("old"));
        assert!(Rig::start(&[(&file, content)]).err().unwrap().contains(message));
        rig.edit("scripts/Player.lua", counter(1));
    }
}

#[test]
fn a_script_as_people_save_it_gives_the_same_result() {
    let mut rig = Rig::new(&[]);
    let text =
        "return {\r\n  base_runTest = function(self) self.client:onText('Zoë') end,\r\n}\r\n";
    let marked = format!("\u{feff}{text}");
    let utf16 = Vec::from_iter(marked.encode_utf16().flat_map(u16::to_le_bytes));
    for content in [marked.as_bytes(), &utf16] {
        rig.edit("scripts/Player.lua", "return {}");
        rig.edit("scripts/.Player.lua.swp", [0xFF]);
        rig.edit("scripts/Player.lua", content);
        assert_eq!(rig.call(rig.alice, ""), "Zoë");
    }
    rig.edit("scripts/Player.lua", b"return {} -- Zo\xEB");
    rig.kit.run_for(SECOND);
    assert!(rig.take_log().contains("Player.lua: stream did not contain valid UTF-8"));
}

#[test]
fn a_misspelt_handler_is_named() {
    let mut rig = Rig::new(&[("scripts/Player.lua", "return { base_pnig = print }")]);
    assert!(rig.take_log().contains("base_pnig is no exposed method of Player"));
}
