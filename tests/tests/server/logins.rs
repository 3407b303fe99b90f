//! Who gets in.

use bw_runtime::login::LoginStatus;
use bw_runtime::{Error, Hash, LogOnError, Transport};
use bw_server::testing::{Seat, TestKit};
use bw_server::{Challenge, Config, Departure, Limits, Memory};

use crate::lab::{Entities, Kit, KitExt, Lab, SECOND, enter, item, kit, kit_with, server};

fn with_alice(config: Config) -> Kit {
    let memory = Memory::default().with_account("alice", "wonderland");
    TestKit::with(config, memory, server::definitions(), Lab::default()).unwrap()
}

fn refusal(kit: &Kit, seat: Seat) -> Option<LoginStatus> {
    match kit[seat].error.as_ref()? {
        Error::LogOn(LogOnError::Refused { status, .. }) => Some(*status),
        other => panic!("{other}"),
    }
}

#[test]
fn by_default_only_known_accounts_get_in() {
    let mut kit = with_alice(Config::default());
    let attempts = [
        ("alice", "wrong", Some(LoginStatus::INVALID_PASSWORD)),
        ("nobody", "wonderland", Some(LoginStatus::INVALID_PASSWORD)),
        ("alice", "wonderland", None),
        ("alice", "wrong", Some(LoginStatus::INVALID_PASSWORD)),
    ];
    for (name, password, expected) in attempts {
        let seat = kit.log_in(Entities, name, password);
        assert_eq!(refusal(&kit, seat), expected, "{name} {password}");
    }
    assert_eq!(kit.stats().clients, 1);
}

#[test]
fn the_right_password_takes_over_from_a_crashed_session_with_its_saves() {
    for transport in [Transport::Udp, Transport::Tcp] {
        let mut kit = with_alice(Config { max_clients: 1, ..Config::default() });
        let log_in = |kit: &mut Kit| {
            let config = bw_runtime::Config { transport, ..Default::default() };
            let seat = kit.connect_with(Entities, "alice", "wonderland", (), config);
            (seat, enter(kit, seat))
        };
        let (old, id) = log_in(&mut kit);
        kit.edit::<server::Avatar>(id).edit_inventory(|it| it.push(item(7, "unsaved")));
        kit[old].is_frozen = true;
        let start = kit.now();
        let (new, _) = log_in(&mut kit);
        assert!(kit.now() - start < SECOND);
        let player = kit[new].world().player_as::<arena::Avatar>().unwrap();
        assert_eq!(player.props().inventory, [item(7, "unsaved")]);
        assert_eq!(kit.game().departures, [("alice".into(), Departure::Replaced)]);
        assert_eq!((kit.stats().clients, kit.stats().dropped), (1, 0));
    }
}

/// Whoever replays a login cannot read the answer, and so gets exactly as far as this client.
#[test]
fn a_login_that_never_presents_its_key_takes_nothing_over() {
    let memory = Memory::default().with_account("alice", "wonderland");
    let mut kit: Kit =
        TestKit::with(Config::default(), memory, server::definitions(), Lab::default()).unwrap();
    let alice = kit.log_in(Entities, "alice", "wonderland");
    let id = enter(&mut kit, alice);
    let replay = kit.connect_with(Entities, "alice", "wonderland", (), Default::default());
    kit.step();
    kit[replay].is_frozen = true;
    kit.run_for(40 * SECOND);
    assert_eq!((kit[alice].is_active(), &*kit.game().departures), (true, &[][..]));

    kit.edit::<server::Avatar>(id).edit_inventory(|it| it.push(item(7, "later")));
    let again = kit.log_in(Entities, "alice", "wonderland");
    enter(&mut kit, again);
    assert_eq!(kit[again].world().player_as::<arena::Avatar>().unwrap().props().inventory.len(), 1);
}

#[test]
fn a_guest_takes_nothing_over_in_any_spelling() {
    let mut kit = kit();
    let (bob, _) = kit.join("bob");
    for name in ["bob", "BOB", "ｂｏｂ", "b\u{200B}ob"] {
        let seat = kit.connect(Entities, name);
        assert_eq!(refusal(&kit, seat), Some(LoginStatus::ALREADY_LOGGED_IN), "{name}");
    }
    kit[bob].session.log_off();
    kit.settle();
    kit.join("BOB");
}

#[test]
fn a_guest_cannot_take_an_accounts_name_or_an_unprintable_one() {
    let mut kit = with_alice(Config::local());
    for (name, expected) in [
        ("alice", LoginStatus::INVALID_PASSWORD),
        ("a\x1b[2J", LoginStatus::ILLEGAL_CHARACTERS),
        ("alice ", LoginStatus::ILLEGAL_CHARACTERS),
    ] {
        let seat = kit.connect(Entities, name);
        assert_eq!(refusal(&kit, seat), Some(expected));
    }
}

#[test]
fn the_game_has_the_last_word() {
    let mut kit = kit();
    let seat = kit.connect(Entities, "outlaw");
    assert!(kit[seat].has_heard("banished") && !kit[seat].is_active());
}

#[test]
fn another_digest_is_refused_with_both_named() {
    let mut kit = kit();
    let config = bw_runtime::Config { digest: Some(Hash([0xAB; 16])), ..Default::default() };
    let seat = kit.connect_with(Entities, "alice", "", (), config);
    kit.run_until(|kit| kit[seat].error.is_some());
    let message = kit[seat].error.as_ref().unwrap().to_string();
    for part in [&"AB".repeat(16), &arena::DIGEST.to_string(), "bw defs diff"] {
        assert!(message.contains(part), "{message}");
    }
}

#[test]
fn a_full_server_refuses_until_someone_leaves() {
    let mut kit = kit_with(Config { max_clients: 1, ..Config::local() });
    let (alice, _) = kit.join("alice");
    let bob = kit.connect(Entities, "bob");
    assert_eq!(refusal(&kit, bob), Some(LoginStatus::BASEAPP_OVERLOAD));
    kit[alice].session.log_off();
    kit.settle();
    kit.join("bob");
}

#[test]
fn logins_from_one_address_are_limited_and_others_are_not() {
    let limits = Limits { logins_per_second: 1, ..Limits::default() };
    let mut kit = with_alice(Config { limits, ..Config::default() });
    let guesser = kit.log_in(Entities, "alice", "guess");
    let answers = [(); 5].map(|()| {
        kit[guesser].session.log_on("192.0.2.1", "alice", "guess").unwrap();
        kit.run_until(|kit| !kit[guesser].is_active());
        refusal(&kit, guesser).unwrap()
    });
    assert_eq!(
        answers[2..],
        [LoginStatus::INVALID_PASSWORD, LoginStatus::RATE_LIMITED, LoginStatus::RATE_LIMITED]
    );
    let alice = kit.log_in(Entities, "alice", "wonderland");
    assert_eq!(refusal(&kit, alice), None);
}

#[test]
fn each_transport_works_with_a_challenge() {
    let cases = [
        (Transport::Udp, Challenge::CuckooCycle),
        (Transport::Udp, Challenge::Delay),
        (Transport::Tcp, Challenge::Delay),
        (Transport::WebSocket, Challenge::Delay),
    ];
    for (transport, challenge) in cases {
        let mut kit = kit_with(Config { challenge, ..Config::local() });
        let seat = kit.connect_with(
            Entities,
            "alice",
            "",
            (),
            bw_runtime::Config { transport, ..Default::default() },
        );
        enter(&mut kit, seat);
        assert!(challenge != Challenge::Delay || kit.now().as_secs() >= 1);
        kit[seat].world().player_as::<arena::Avatar>().unwrap().cell().say("hello").unwrap();
        kit.run_until(|kit| kit[seat].has_heard("hello"));
    }
}

#[test]
fn a_transport_that_is_off_lets_nobody_in() {
    for (on, transport) in [
        (Transport::Tcp, Transport::Udp),
        (Transport::Tcp, Transport::WebSocket),
        (Transport::WebSocket, Transport::Tcp),
    ] {
        let mut kit = kit_with(Config { transports: vec![on], ..Config::local() });
        let seat = kit.connect_with(
            Entities,
            "alice",
            "",
            (),
            bw_runtime::Config { transport, ..Default::default() },
        );
        kit.run_until(|kit| kit[seat].error.is_some());
        assert_eq!(kit.stats().logins, 0);
    }
}

#[test]
fn stopping_logs_everyone_off() {
    let mut kit = kit();
    let (alice, _) = kit.join("alice");
    kit.stop();
    assert!(
        kit[alice].has_heard("logged off: the server ended the session")
            && kit[alice].error.is_none()
    );
    assert_eq!(kit.game().departures, [("alice".into(), Departure::Shutdown)]);
}

#[test]
fn the_manual_gives_the_default_settings() {
    let manual =
        include_str!("../../../docs/server.md").split("```").find_map(|it| it.strip_prefix("toml"));
    let config = Config::from_toml(manual.unwrap()).unwrap();
    assert_eq!(config, Config::default());
}
