//! Changes to an extension's folder while the server runs.

use std::fs;
use std::time::Instant;

use bw_server::{Backend, Config, Server};

use super::probes::{Fixture, Kit, join, manifest, parts};
use crate::lab::{Entities, SECOND, server};

fn gets_in(kit: &mut Kit, name: &str) -> bool {
    let seat = kit.connect(Entities, name);
    kit[seat].is_active()
}

#[test]
fn a_reload_waits_until_the_folder_has_settled() {
    let fixture = Fixture::with(&[("a", "LifecycleHandler x"), ("b", "LifecycleHandler y")]);
    let mut kit = fixture.start();
    for length in 0..6 {
        fs::write(fixture.folder.path().join("a/data.txt"), vec![0; length]).unwrap();
        fs::write(fixture.folder.path().join("b/.Extension.xml.swp"), vec![0; length]).unwrap();
        kit.run_for(SECOND);
    }
    assert!(fixture.log.take().is_empty());
    kit.run_for(10 * SECOND);
    assert_eq!(fixture.log.take(), ["a/x stop", "a/x start"]);
}

#[test]
fn a_server_on_sockets_reloads_too() {
    let fixture = Fixture::with(&[("a", "LifecycleHandler old")]);
    let mut server =
        Server::bind(Config::local(), Backend::temporary(), server::definitions(), fixture.game())
            .unwrap();
    fixture.write("a", manifest("LifecycleHandler newer"));
    let start = Instant::now();
    let mut done = Vec::new();
    while done.len() < 3 {
        assert!(start.elapsed() < 60 * SECOND, "{done:?}");
        server.poll(SECOND).unwrap();
        done.append(&mut fixture.log.take());
    }
    assert_eq!(done, ["a/old start", "a/old stop", "a/newer start"]);
}

#[test]
fn only_its_users_are_disconnected_and_only_its_rooms_close() {
    let fixture = Fixture::with(&[("other", "RoomPlugin r")]);
    let mut kit = fixture.start();
    let [(early, early_id), (neighbour, neighbour_id)] =
        ["early", "neighbour"].map(|name| join(&mut kit, name));
    let gate = "LoginHandler in; LogoutHandler out; RoomPlugin r";
    fixture.write("gate", manifest(gate));
    kit.run_for(5 * SECOND);
    let (late, _) = join(&mut kit, "late");
    let (extensions, world) = parts(&mut kit);
    let [doomed, kept] =
        ["gate", "other"].map(|name| extensions.open_room(world, &[(name, "r")]).unwrap());
    extensions.join(world, doomed, early_id).unwrap();
    extensions.join(world, kept, neighbour_id).unwrap();
    fixture.log.take();

    fixture.write("gate", manifest(gate) + "\n");
    kit.run_for(5 * SECOND);
    let expected = [
        "gate/r stop",
        "host takes early",
        "gate/out logout late",
        "gate/out stop",
        "gate/in stop",
        "gate/in start",
        "gate/out start",
    ];
    assert_eq!(fixture.log.take(), expected);
    assert_eq!([early, neighbour, late].map(|seat| kit[seat].is_active()), [true, true, false]);
    assert_eq!(
        Vec::from_iter(parts(&mut kit).0.rooms().map(|it| (it.space(), it.members()))),
        [(kept, &[neighbour_id][..])]
    );
}

#[test]
fn a_manifest_that_does_not_parse_or_is_gone_leaves_the_running_one() {
    let fixture = Fixture::with(&[("gate", "LoginHandler in fails=login_eve")]);
    let mut kit = fixture.start();
    let (alice, _) = join(&mut kit, "alice");
    let damages: [&dyn Fn(); 3] = [
        &|| fixture.write("gate", "<Extension"),
        &|| fixture.write("gate", manifest("LoginHandler in").replace("Probe", "Typo")),
        &|| fs::remove_dir_all(fixture.folder.path().join("gate")).unwrap(),
    ];
    for damage in damages {
        fixture.log.take();
        damage();
        kit.run_for(5 * SECOND);
        assert!(kit[alice].is_active() && !gets_in(&mut kit, "eve"));
        assert_eq!(fixture.log.take(), ["gate/in login eve"]);
    }
}

#[test]
fn a_failed_restart_lets_no_login_through_until_it_is_mended() {
    let fixture = Fixture::with(&[("gate", "LoginHandler in")]);
    let mut kit = fixture.start();
    // The second has no login handler of its own, but has not taken over from the one that had.
    for broken in
        ["LoginHandler in; LogoutHandler out fails=start", "LifecycleHandler x panics=start"]
    {
        fixture.write("gate", manifest(broken));
        kit.run_for(5 * SECOND);
        assert!(!parts(&mut kit).0.is_running("gate") && !gets_in(&mut kit, "alice"));
    }
    fixture.write("gate", manifest("LoginHandler in"));
    kit.run_for(5 * SECOND);
    assert!(gets_in(&mut kit, "alice"));

    fixture.write("extra", manifest("LifecycleHandler x fails=start"));
    kit.run_for(5 * SECOND);
    assert!(gets_in(&mut kit, "bob"), "it never had a say in logins");
    fixture.write("extra", manifest("LoginHandler new fails=start"));
    kit.run_for(5 * SECOND);
    assert!(!gets_in(&mut kit, "carol"));
}

#[test]
fn a_login_that_the_old_handlers_passed_does_not_outlive_them() {
    let fixture = Fixture::with(&[("gate", "LoginHandler in")]);
    let mut kit = fixture.start();
    let eve = kit.connect_with(Entities, "eve", "", (), Default::default());
    kit.step();
    kit[eve].is_frozen = true;
    assert_eq!(fixture.log.take(), ["gate/in login eve"]);

    fixture.write("gate", manifest("LoginHandler in fails=login_eve"));
    kit.run_for(5 * SECOND);
    kit[eve].is_frozen = false;
    kit.run_until(|kit| !kit[eve].is_active());
    assert!(kit[eve].world().player().is_none() && kit.world().entities().count() == 0);
}
