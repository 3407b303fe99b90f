//! What a script cannot reach, and where it is stopped.

use super::{Rig, SECOND};

#[test]
fn a_script_has_no_way_to_a_file_a_socket_or_a_process() {
    let mut rig = Rig::new(&[]);
    let told = rig.run(
        "local names = {}
         for name in pairs(_G) do names[#names + 1] = name end
         table.sort(names)
         say(table.concat(names, ' '), string.dump, ('').dump)
         say(pcall(require, '../extensions/x'))
         say(pcall(setmetatable, {}, { __gc = print }))",
    );
    let (globals, refusals) = told.split_once("; ").unwrap();
    let expected = "_G _VERSION assert error extensions getmetatable ipairs math next pairs pcall print \
                    rawequal rawget rawlen rawset require select setmetatable string table tonumber \
                    tostring type uint64 utf8 vector world xpcall nil nil";
    assert_eq!(globals, expected);
    assert!(
        refusals.starts_with("false there is no script") && refusals.contains("__gc"),
        "{refusals}"
    );
}

#[test]
fn a_runaway_call_is_stopped_its_client_is_dropped_and_others_play_on() {
    let mut rig = Rig::new(&[]);
    for runaway in [
        "while true do end",
        "while true do pcall(function() while true do end end) end",
        "xpcall(function() while true do end end, function() while true do end end)",
        "local guard <close> = setmetatable({}, { __close = function() while true do end end }) while true do end",
        "local all = {} while true do all[#all + 1] = ('x'):rep(1000) .. #all end",
        "hoard = {} while true do hoard[#hoard + 1] = {} end",
        "local text = 'x' while true do text = text .. text end",
        "string.find(('a'):rep(500), '.-.-.-.-.-b')",
        "string.gsub('b' .. ('a'):rep(50), ('a?'):rep(50) .. ('a'):rep(50), '')",
        "string.find(('a'):rep(1e7), ('a'):rep(1e6) .. 'b', 1, true)",
        "string.rep('', math.maxinteger)",
        "table.move({}, 1, 1 << 60, 2)",
        "while true do world.transaction(function() world.create('Rock') return false end) end",
        "local gems = {} for i = 1, 1e5 do gems[i] = 1 end local bag = {} for i = 1, 1e5 do bag[i] = { gems = gems } end self.bag = bag",
    ] {
        rig.define(&format!("if text == '' then say('alive') else {runaway} end"));
        let mallory = rig.join("mallory");
        rig.call(mallory, "run away");
        let log = rig.take_log();
        let has_place = log.contains("Player.lua:3: ") || log.contains("Player.lua:2: ");
        assert!(log.contains("the script was stopped") && has_place, "{runaway}: {log}");
        assert!(!rig.kit[mallory].is_active());
        assert_eq!(rig.call(rig.alice, ""), "alive");
    }
}

#[test]
fn endless_recursion_is_an_error_and_no_crash() {
    let mut rig = Rig::new(&[(
        "scripts/Rock.lua",
        "return { on_create = function() world.create('Rock') end }",
    )]);
    for body in [
        "local function again() world.transaction(again) end again()",
        "world.create('Rock')",
        "local loop = setmetatable({}, { __tostring = function(it) print(it) end }) print(loop)",
    ] {
        assert!(rig.fail(body).contains("stack overflow"), "{body}");
    }
    assert_eq!(rig.run("say('alive')"), "alive");
}

#[test]
fn a_timer_or_a_tick_that_runs_away_does_so_only_once() {
    let main = "local function spin() while true do end end
                return { on_tick = spin, on_start = function() world.every(0, spin) end }";
    let mut rig = Rig::new(&[("scripts/main.lua", main)]);
    rig.kit.run_for(10 * SECOND);
    assert_eq!(rig.take_log().matches("the script was stopped").count(), 2);
}

#[test]
fn ordinary_searches_of_long_text_are_within_the_limit() {
    let told = Rig::new(&[]).run(
        "local text = '  ' .. ('word '):rep(20000)
         local words = 0
         for _ in text:gmatch('%a*') do words = words + 1 end
         say(words, #text:match('^%s*(.-)%s*$'), select(2, text:gsub('o', '0')), text:find('d w', -12, true))",
    );
    assert_eq!(told, "20003 99999 20000 99991 99993");
}
