//! A lost file stops the start, and a first start never looks like a loss.

use std::fs;

use bw_server::{Backend, Database};

use crate::support::{KEY, KILLED_ACCOUNTS, Site, assert_holds, fixture, list, purse};

const LOST_DATABASE: &str = "server.db is missing or empty";
const LOST_KEY: &str = "loginapp.privkey is missing or empty";

/// Both ways to open the database fail, and leave every file as it was.
#[track_caller]
fn assert_database_is_refused(site: &Site, cause: &str) {
    let before = site.snapshot();
    for error in [site.refusal(), Database::open(&site.data).err().unwrap().to_string()] {
        assert!(error.contains(cause) && error.contains("Restore it from a backup"), "{error}");
    }
    assert!(site.snapshot() == before);
}

/// As release 0.1.0 leaves it after Ctrl-C.
fn stopped_with_schema_1() -> Site {
    let site = Site::killed_with_schema_1();
    site.write("server.db", fixture("schema-1.db"));
    site.remove("server.db-wal");
    site.remove("server.db-shm");
    site
}

#[test]
fn a_deleted_or_emptied_database_is_not_made_afresh() {
    for site in [Site::used(), stopped_with_schema_1(), Site::killed_with_schema_1()] {
        site.write("server.db", "");
        assert_database_is_refused(&site, LOST_DATABASE);
        site.remove("server.db");
        assert_database_is_refused(&site, LOST_DATABASE);
    }
}

#[test]
fn deleting_the_lock_as_well_hides_nothing() {
    for site in [Site::used(), Site::killed_with_schema_1()] {
        site.remove("server.db");
        site.remove("server.lock");
        assert_database_is_refused(&site, LOST_DATABASE);
    }
}

#[test]
fn a_database_with_no_tables_counts_as_emptied() {
    let site = Site::used();
    site.remove("server.db");
    site.connect().execute_batch("VACUUM").unwrap();
    assert!(site.file("server.db").metadata().unwrap().len() > 0);
    assert_database_is_refused(&site, LOST_DATABASE);
}

#[test]
fn a_database_that_is_cut_short_or_overwritten_is_damaged() {
    let site = Site::used();
    let whole = fs::read(site.file("server.db")).unwrap();
    for content in [&whole[..whole.len() / 2], &vec![0; whole.len()]] {
        site.write("server.db", content);
        assert_database_is_refused(&site, "server.db is damaged");
    }
}

/// Windows lets nobody delete it.
#[cfg(unix)]
#[test]
fn a_database_that_is_deleted_under_a_server_takes_no_more_saves() {
    let site = Site::used();
    let mut server = site.start();
    site.remove("server.db");
    assert!(server.storage.store(&[purse("alice", 2)]).is_err());
}

#[test]
fn a_lost_private_key_is_not_made_afresh() {
    let without_saves = Site::with_key();
    without_saves.start();
    for site in [Site::used(), without_saves, stopped_with_schema_1()] {
        let assert_refused = || {
            let before = site.snapshot();
            let error = site.refusal();
            assert!(error.contains(LOST_KEY) && error.contains("Restore it"), "{error}");
            assert!(site.snapshot() == before);
        };
        site.write("loginapp.privkey", "");
        assert_refused();
        site.remove("loginapp.privkey");
        assert_refused();
        site.remove("loginapp.pubkey");
        assert_refused();

        site.write("loginapp.privkey", KEY.to_pem());
        site.start();
        let public_key = fs::read_to_string(site.file("loginapp.pubkey")).unwrap();
        assert_eq!(public_key, KEY.public_key().to_pem());
    }
}

#[test]
fn a_database_in_a_new_folder_gets_a_new_key() {
    let site = Site::killed_with_schema_1();
    for name in ["loginapp.privkey", "loginapp.pubkey", "server.lock"] {
        site.remove(name);
    }
    assert_ne!(site.start().key.to_pem(), KEY.to_pem());
    assert_holds(&site.data, &KILLED_ACCOUNTS);
}

#[test]
fn a_first_start_keeps_the_accounts_that_were_added_before_it() {
    let site = Site::empty();
    let folder = site.beside("not/yet/there");
    assert!(Database::open(&folder).unwrap().add_account("alice", "wonderland").unwrap());
    assert!(Backend::open(&folder).unwrap().authenticator.has_account("alice").unwrap());
    assert_eq!(
        list(&folder),
        ["in-use.txt", "loginapp.privkey", "loginapp.pubkey", "server.db", "server.lock"]
    );
}

#[test]
fn a_first_start_uses_the_operators_key_or_pair_of_keys() {
    let with_pair = Site::with_key();
    with_pair.write("loginapp.pubkey", KEY.public_key().to_pem());
    for site in [Site::with_key(), with_pair] {
        assert_eq!(site.start().key.to_pem(), KEY.to_pem());
    }
}

#[test]
fn a_first_start_that_was_killed_at_any_step_is_finished_by_the_next() {
    let finished = Site::with_key();
    finished.start();
    let whole = finished.snapshot();
    let order = ["server.db", "loginapp.privkey", "server.lock", "loginapp.pubkey"];
    let mut states = Vec::from_iter((1..=order.len()).map(|count| &order[..count]));
    // Release 0.1.0 made its lock before its key.
    states.push(&["server.db", "server.lock"]);
    for names in states {
        let site = Site::empty();
        for &name in names {
            site.write(name, &whole[name]);
        }
        if names.ends_with(&["server.lock"]) {
            site.write("loginapp.new", "half a public key");
        }
        let key = site.start().key;
        assert_eq!(key.to_pem() == KEY.to_pem(), names.contains(&"loginapp.privkey"));
        assert_eq!(list(&site.data), list(&finished.data));
    }

    let before_the_tables = Site::with_key();
    before_the_tables.write("server.db", "");
    before_the_tables.write("server.db-journal", [0; 512]);
    before_the_tables.start();
    assert_eq!(list(&before_the_tables.data), list(&finished.data));
}
