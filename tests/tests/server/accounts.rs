//! Signing up, kicks, bans, and players who linger.

use bw_runtime::login::LoginStatus;
use bw_runtime::{BadLink, Error, Pose, Transport};
use bw_server::testing::Seat;
use bw_server::{Authenticator, Config, Database, Limits};

use crate::rpg::server::Wolf;
use crate::rpg::{Entities, Kit, KitExt, SECOND, accounts, start, start_with};

fn refusal(kit: &mut Kit, seat: Seat) -> Option<LoginStatus> {
    match kit[seat].error.take()? {
        Error::LogOn(error) => error.status(),
        other => panic!("{other}"),
    }
}

fn try_login(kit: &mut Kit, name: &str, password: &str) -> Option<LoginStatus> {
    let seat = kit.log_in(Entities, name, password);
    kit.leave(seat);
    refusal(kit, seat)
}

#[test]
fn a_login_under_a_new_name_makes_an_account_only_where_that_is_turned_on() {
    let wrong = Some(LoginStatus::INVALID_PASSWORD);
    let folder = tempfile::tempdir().unwrap();
    let database = Database::open(&folder).unwrap();
    let mut kit = start_with(Config::default(), database.clone());
    assert_eq!(try_login(&mut kit, "Zoë", "pw"), wrong);

    let mut kit = start_with(Config { sign_up: true, ..Config::default() }, database.clone());
    let (seat, zoe) = kit.enter("Zoë");
    kit.hero_mut(zoe).set_gold(77);
    assert_eq!(try_login(&mut kit, "ZOË", "another"), wrong);
    assert_eq!(try_login(&mut kit, "no password", ""), wrong);
    kit.leave(seat);
    let (_, zoe) = kit.enter("zoë");
    assert_eq!((kit.hero(zoe).gold, database.accounts().unwrap()), (77, vec!["Zoë".into()]));
}

#[test]
fn a_sign_up_is_within_the_limits_and_takes_no_name_from_a_guest() {
    let memory = accounts();
    let limits = Limits { sign_ups_per_hour: 2, ..Limits::default() };
    let mut kit = start_with(Config { sign_up: true, limits, ..Config::local() }, memory.clone());
    let guest = kit.connect(Entities, "visitor");
    assert_eq!(try_login(&mut kit, "Visitor", "pw"), Some(LoginStatus::ALREADY_LOGGED_IN));
    assert!(kit[guest].is_active() && !memory.has_account("visitor").unwrap());

    kit.leave(guest);
    for (name, expected) in
        [("one", None), ("two", None), ("three", Some(LoginStatus::RATE_LIMITED))]
    {
        kit[guest].session.log_on("192.0.2.1", name, "pw").unwrap();
        kit.run_for(2 * SECOND);
        kit.leave(guest);
        assert_eq!(refusal(&mut kit, guest), expected);
        assert_eq!(memory.has_account(name).unwrap(), expected.is_none());
    }
}

#[test]
fn the_last_calls_before_a_kick_arrive_before_the_log_off() {
    for (seed, transport) in
        (0..12).zip([Transport::Udp, Transport::Udp, Transport::Tcp].iter().cycle())
    {
        let mut kit = start(accounts());
        let config = bw_runtime::Config { transport: *transport, ..Default::default() };
        let seat = kit.connect_with(Entities, "alice", "pw", (), config);
        let wolf = kit.spawn(Wolf::default(), 1.0);
        kit.run_until(|kit| kit[seat].has_heard("Wolf 1 entered"));
        kit.simulate(BadLink { loss: 0.5, seed, ..BadLink::POOR });
        let alice = kit[seat].world().player().unwrap().id();
        let client = kit.world().entity(alice).unwrap().client().unwrap();
        kit.wolf_mut(wolf).client(client).howl(1);
        kit.hero_mut(alice).own_client().on_chat(&"cheating ".repeat(500));
        kit.world_mut().disconnect(client);
        kit.run_until(|kit| !kit[seat].is_active());
        assert!(kit[seat].has_heard("cheating") && kit[seat].has_heard("howl"), "seed {seed}");
        assert!(kit[seat].has_heard("the server ended the session"), "{:?}", kit[seat].log.last());
    }
}

#[test]
fn a_ban_ends_the_session_outlasts_a_restart_and_ends_on_time() {
    let memory = accounts();
    let mut kit = start(memory.clone());
    let (seat, _) = kit.enter("alice");
    kit.world_mut().ban("ALICE", 60 * SECOND, "no cheating");
    kit.world_mut().ban("bob", std::time::Duration::MAX, "");
    kit.run_until(|kit| !kit[seat].is_active());
    kit.stop();

    let mut kit = start(memory);
    let seat = kit.log_in(Entities, "alice", "pw");
    assert!(kit[seat].has_heard("no cheating"), "{:?}", kit[seat].log);
    assert_eq!(refusal(&mut kit, seat), Some(LoginStatus::BAN));
    assert_eq!(kit.world().saves(None).count(), 0);
    kit.run_for(62 * SECOND);
    assert_eq!(try_login(&mut kit, "alice", "pw"), None);
    assert_eq!(try_login(&mut kit, "bob", "pw"), Some(LoginStatus::BAN));
    kit.world_mut().unban("Bob");
    assert_eq!(try_login(&mut kit, "bob", "pw"), None);
}

#[test]
fn a_player_lingers_after_a_lost_connection_and_is_taken_up_by_the_next_login() {
    let mut kit = start(accounts());
    kit.server().0.linger = Some(20 * SECOND);
    let (mut seat, alice) = kit.enter("alice");
    let (watcher, _) = kit.enter("bob");
    let pose = Pose::at([7.0, 0.0, 0.0]);
    kit.hero_mut(alice).teleport(pose);
    // The first time she is back before the server has noticed, and the second time after.
    for away in [5 * SECOND, 45 * SECOND] {
        kit[seat].is_frozen = true;
        kit.run_for(away);
        let id;
        (seat, id) = kit.enter("alice");
        kit.run_for(30 * SECOND);
        assert_eq!((id, kit[seat].world().player().unwrap().position()), (alice, pose.position));
    }
    assert!(!kit[watcher].has_heard("left"));

    kit[seat].is_frozen = true;
    kit.run_for(45 * SECOND);
    kit.hero_mut(alice).set_gold(4);
    kit.run_for(10 * SECOND);
    assert!(kit[watcher].has_heard("left"));
    let (_, again) = kit.enter("alice");
    assert!(again != alice && kit.hero(again).gold == 4);
}
