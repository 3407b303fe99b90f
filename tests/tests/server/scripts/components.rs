//! Components of extensions that are scripts.

use super::{Rig, SECOND};

const MANIFEST: &str = r#"<Extension>
    <Variable name="motto" type="text">Fight fair</Variable>
    <LifecycleHandler handle="life" script="life.lua"/>
    <ObjectFactory handle="counter" script="counter.lua"/>
    <ServerPlugin handle="info" script="info.lua"/>
    <LoginHandler handle="door" script="guard.lua"/>
    <LogoutHandler handle="exit" script="guard.lua"/>
    <UserVariableHandler handle="variables" script="guard.lua"/>
    <PrivateMessageHandler handle="mail" script="guard.lua"/>
    <BuddyListHandler handle="buddies" script="guard.lua"/>
    <StreamHandler handle="voice" script="guard.lua"/>
    <RoomPlugin handle="match" script="match.lua"/>
</Extension>"#;

const LIFE: &str = "return {
    start = function(_, cx) visits = (visits or 0) + 1; print('start', cx.extension, visits) end,
    stop = function(_, cx) print('stop', cx.extension) end,
}";
const COUNTER: &str = "return {
    start = function(self) self.object = { count = 0 } end,
    acquire = function(self) return self.object end,
    release = function(_, object) object.count = object.count + 1 end,
}";
const INFO: &str = "return { on_request = function(_, cx, session, message)
    if message == 'fail' then error('a secret') end
    local count = cx:with_object('counter', function(object) return object.count end)
    return table.concat({ cx.variables.motto, cx:user(session).variables.rank, message, count }, ' ')
end }";
const GUARD: &str = "return {
    on_login = function(_, _, login) login.variables.rank = #login.name; return login.name ~= 'mallory', 'not you' end,
    on_logout = function(_, _, user) print('bye', user.name) end,
    on_variable = function(_, _, _, name) return name ~= 'rank', 'ranks are earned' end,
    on_message = function(_, _, _, _, text) return text:upper() end,
    on_buddy = function(_, _, user, buddy) return buddy ~= user.name, 'not yourself' end,
    on_publish = function(_, _, user, stream) return stream == user.name, 'only your own' end,
    on_subscribe = function(_, _, user) return user.name ~= 'eve', 'no listening' end,
    on_unpublish = function(_, _, user, stream) print('silent', user.name, stream) end,
    on_unsubscribe = function(_, _, user, stream) print('deaf', user.name, stream) end,
}";
const MATCH: &str = "return {
    on_enter = function(_, cx, session) print('enter', session.name, #cx:members()) end,
    on_request = function(_, cx, session) cx:send_out(session) end,
}";

fn rig() -> Rig {
    Rig::new(&[
        ("extensions/club/Extension.xml", MANIFEST),
        ("extensions/club/scripts/life.lua", LIFE),
        ("extensions/club/scripts/counter.lua", COUNTER),
        ("extensions/club/scripts/info.lua", INFO),
        ("extensions/club/scripts/guard.lua", GUARD),
        ("extensions/club/scripts/match.lua", MATCH),
        (
            "extensions/other/Extension.xml",
            r#"<Extension><LifecycleHandler handle="a" script="life"/></Extension>"#,
        ),
        ("extensions/other/scripts/life.lua", LIFE),
        (
            "scripts/main.lua",
            "return { on_left_room = function(session) print('out', session.name) end }",
        ),
    ])
}

fn printed(rig: &mut Rig) -> Vec<String> {
    let log = rig.take_log();
    let lines = log.lines().filter_map(|line| Some(line.split_once(" script: ")?.1));
    lines.filter(|line| !line.contains("reloaded")).map(String::from).collect()
}

#[test]
fn each_kind_of_component_can_be_a_script_and_each_extension_has_its_own_globals() {
    let mut rig = rig();
    assert_eq!(printed(&mut rig), ["start club 1", "start other 1"]);
    let mallory = rig.join("mallory");
    assert!(rig.kit[mallory].has_heard("not you"));
    let told = rig.run(
        "local session = self.session
         say(extensions.request(session, 'club/info', 'a'), extensions.request(session, 'club/info', 'b'))
         say(extensions.set_variable(session, 'rank', 9))
         say(extensions.set_variable(session, 'mood', 'calm'), extensions.user(session).variables.mood)
         say(extensions.set_buddy(session, 'alice', true))
         say(extensions.private_message(session, 'alice', 'hi'))",
    );
    let expected = "Fight fair 5 a 0 Fight fair 5 b 1; nil ranks are earned; true calm; nil not yourself; session 1 HI";
    assert_eq!(told, expected);

    rig.define("say(extensions.request(self.session, 'club/info', 'fail'))");
    assert_eq!(rig.call(rig.alice, ""), "nil the extension has failed");
    assert!(rig.take_log().contains("info.lua:2: a secret"));
    rig.kit.stop();
    assert_eq!(printed(&mut rig), ["bye alice", "stop other", "stop club"]);
}

#[test]
fn a_stream_goes_to_the_subscribers_in_its_room_until_they_or_its_publisher_leave() {
    let mut rig = rig();
    let seats = [rig.alice, rig.join("bob"), rig.join("eve"), rig.join("outsider")];
    rig.define(
        "local session = self.session
         if text == 'join' then
             room = room or extensions.open_room('club/match')
             if self.name ~= 'outsider' then extensions.join(room, session) end
             say(extensions.publish(session, 'alice'))
             say(extensions.subscribe(session, 'alice'))
         elseif text == 'leave' then
             extensions.request(session, 'club/match')
         else
             local listeners, problem = extensions.subscribers(session, 'alice')
             for _, listener in ipairs(listeners or {}) do listener.player.client:onText(text) end
             say(problem)
         end",
    );
    printed(&mut rig);
    let no_room = "nil streams are for the members of a room";
    let taken = "nil \"alice\" has a publisher";
    let expected = [
        "true; true".into(),
        format!("{taken}; true"),
        format!("{taken}; nil no listening"),
        format!("{no_room}; {no_room}"),
    ];
    assert_eq!(seats.map(|seat| rig.call(seat, "join")), expected);
    assert_eq!(rig.call(seats[1], "forged"), r#""bob" does not publish "alice""#);
    rig.call(seats[0], "a word");
    assert_eq!(seats.map(|seat| rig.told(seat)), ["", "a word", "", ""]);

    rig.call(seats[0], "leave");
    let expected = [
        "enter alice 1",
        "enter bob 2",
        "enter eve 3",
        "silent alice alice",
        "deaf alice alice",
        "out alice",
    ];
    assert_eq!(printed(&mut rig), expected);
    assert_eq!(rig.call(seats[1], "join"), "nil only your own; true");
}

#[test]
fn a_reload_runs_the_new_code_in_a_new_interpreter_and_ends_the_old_ones_timers() {
    let script = |word| {
        format!(
            "return {{ start = function() world.every(1, function() print('{word}', known) end) known = known or '{word}' end }}"
        )
    };
    let manifest = r#"<Extension><LifecycleHandler handle="a" script="a.lua"/></Extension>"#;
    let mut rig = Rig::new(&[
        ("extensions/x/Extension.xml", manifest),
        ("extensions/x/scripts/a.lua", &script("old")),
    ]);
    for (content, expected) in [(script("new"), "new new"), ("return {".into(), "new new")] {
        rig.edit("extensions/x/scripts/a.lua", content);
        rig.kit.run_for(2 * SECOND);
        rig.take_log();
        rig.kit.run_for(2 * SECOND);
        assert_eq!(printed(&mut rig), [expected; 2]);
    }
}

#[test]
fn a_handler_that_lacks_its_function_stops_the_start() {
    let manifest = r#"<Extension><LoginHandler handle="a" script="a.lua"/></Extension>"#;
    let files = [
        ("extensions/x/Extension.xml", manifest),
        ("extensions/x/scripts/a.lua", "return { onLogin = print }"),
    ];
    assert!(Rig::start(&files).err().unwrap().contains("a.lua has no function on_login"));
}
