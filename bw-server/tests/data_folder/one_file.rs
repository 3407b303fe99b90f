//! `server.db` alone holds all that has been saved.

use std::fs;

use bw_server::Database;

use crate::support::{KEY, KILLED_ACCOUNTS, Site, assert_holds, purse};

fn copy_of_the_one_file(site: &Site) -> Site {
    let copy = Site::empty();
    fs::copy(site.file("server.db"), copy.file("server.db")).unwrap();
    copy
}

#[test]
fn saves_and_accounts_are_in_the_file_at_once_while_others_have_it_open() {
    let site = Site::used();
    let mut server = site.start();
    let other = site.connect();
    other.query_one("SELECT count(*) FROM accounts", [], |_| Ok(())).unwrap();

    let manager = Database::open(&site.data).unwrap();
    manager.add_account("bob", "builder").unwrap();
    server.storage.store(&[purse("alice", 5), purse("bob", 6)]).unwrap();
    assert_holds(&copy_of_the_one_file(&site).data, &[("alice", 5), ("bob", 6)]);
}

#[test]
fn a_save_waits_for_a_reader_and_is_then_in_the_file() {
    let site = Site::used();
    let mut server = site.start();
    let reader = site.connect();
    reader.execute_batch("BEGIN").unwrap();
    reader.query_one("SELECT count(*) FROM accounts", [], |_| Ok(())).unwrap();

    let saver = std::thread::spawn(move || server.storage.store(&[purse("alice", 5)]).is_ok());
    while !site.file("server.db-journal").exists() {
        assert!(!saver.is_finished(), "the save did not wait");
        std::thread::yield_now();
    }
    reader.execute_batch("COMMIT").unwrap();
    assert!(saver.join().unwrap());
    assert_holds(&copy_of_the_one_file(&site).data, &[("alice", 5)]);
}

#[test]
fn a_killed_server_of_schema_1_opens_whole_and_into_the_one_file() {
    let site = Site::killed_with_schema_1();
    // Without its log, the fixture has only what an earlier run saved.
    assert_holds(&copy_of_the_one_file(&site).data, &[("alice", 7)]);

    let server = site.start();
    assert_eq!(server.key.to_pem(), KEY.to_pem());
    assert_holds(&copy_of_the_one_file(&site).data, &KILLED_ACCOUNTS);
    assert!(!site.file("server.db-wal").exists() && !site.file("server.db-shm").exists());
    let version = site.connect().pragma_query_value(None, "user_version", |row| row.get(0));
    assert_eq!(version, Ok(3));
}

#[test]
fn schema_1_is_not_upgraded_under_a_program_that_has_it_open() {
    let site = Site::killed_with_schema_1();
    let old_server = site.connect();
    let version = || old_server.pragma_query_value(None, "user_version", |row| row.get(0));
    assert_eq!(version(), Ok(1));
    let error = site.refusal();
    assert!(error.contains("Stop that program first"), "{error}");
    assert_eq!(version(), Ok(1));

    drop(old_server);
    assert_holds(&site.data, &KILLED_ACCOUNTS);
}
