//! Backing up, and restoring.

use std::fs;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use bw_server::{Backend, Database};

use crate::support::{KEY, KILLED_ACCOUNTS, Site, assert_holds, coins, list, purse};

/// Leaves the folder as a kill in the middle of a commit would.
fn kill_during_a_commit(site: &Site) {
    let connection = site.connect();
    connection.execute_batch("BEGIN; UPDATE properties SET bytes = x'63000000'").unwrap();
    connection.cache_flush().unwrap();
    let half_written = site.snapshot();
    drop(connection);
    for name in ["server.db", "server.db-journal"] {
        site.write(name, &half_written[name]);
    }
}

#[track_caller]
fn assert_fails_and_leaves_nothing(site: &Site, cause: &str) {
    let before = list(&site.beside(""));
    let error = Backend::back_up(&site.data, site.beside("backup")).unwrap_err().to_string();
    assert!(error.contains(cause), "{error}");
    assert_eq!(list(&site.beside("")), before);
}

#[test]
fn a_backup_is_a_whole_data_folder_for_its_owner_alone() {
    let site = Site::used();
    let backup = site.beside("backups/monday");
    Backend::back_up(&site.data, &backup).unwrap();
    assert_eq!(list(&site.beside("backups")), ["monday"]);
    assert_eq!(list(&backup), ["in-use.txt", "loginapp.privkey", "loginapp.pubkey", "server.db"]);
    #[cfg(unix)]
    for (name, mode) in [(".", 0o700), ("loginapp.privkey", 0o600), ("server.db", 0o600)] {
        let metadata = backup.join(name).metadata().unwrap();
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&metadata) & 0o777, mode, "{name}");
    }
    assert_eq!(Backend::open(&backup).unwrap().key.to_pem(), KEY.to_pem());
    assert_holds(&backup, &[("alice", 1)]);
}

#[test]
fn a_backup_of_a_busy_server_is_of_one_moment_and_has_all_that_was_saved() {
    let site = Site::used();
    let mut server = site.start();
    let accounts = Vec::from_iter((0..300).map(|number| format!("player {number}")));
    let mut save_all = |coins| {
        let saves = Vec::from_iter(accounts.iter().map(|account| purse(account, coins)));
        server.storage.store(&saves).unwrap();
    };
    save_all(0);
    let saved = AtomicU32::new(0);
    let is_over = AtomicBool::new(false);
    let backups = std::thread::scope(|scope| {
        scope.spawn(|| {
            for coins in (1..).take_while(|_| !is_over.load(Ordering::SeqCst)) {
                save_all(coins);
                saved.store(coins, Ordering::SeqCst);
            }
        });
        let mut backups = Vec::new();
        for number in 0..5 {
            let backup = site.beside(&number.to_string());
            let saved_before = saved.load(Ordering::SeqCst);
            backups.push((Backend::back_up(&site.data, &backup), backup, saved_before));
        }
        is_over.store(true, Ordering::SeqCst);
        backups
    });
    for (outcome, backup, saved_before) in backups {
        outcome.unwrap();
        let mut database = Database::open(backup).unwrap();
        let first = coins(&mut database, &accounts[0]);
        assert!(first >= saved_before);
        assert!(accounts.iter().all(|account| coins(&mut database, account) == first));
    }
}

#[test]
fn a_backup_of_a_killed_server_has_its_last_commit() {
    let site = Site::used();
    kill_during_a_commit(&site);
    Backend::back_up(&site.data, site.beside("backup")).unwrap();
    assert_holds(&site.beside("backup"), &[("alice", 1)]);
}

#[test]
fn a_running_server_of_schema_1_is_backed_up_whole_and_not_upgraded() {
    let site = Site::killed_with_schema_1();
    let old_server = site.connect();
    let version = || old_server.pragma_query_value(None, "user_version", |row| row.get(0));
    assert_eq!(version(), Ok(1));
    let backup = site.beside("backup");
    Backend::back_up(&site.data, &backup).unwrap();
    assert_eq!(version(), Ok(1));
    assert_eq!(list(&backup), ["in-use.txt", "loginapp.privkey", "loginapp.pubkey", "server.db"]);
    assert_holds(&backup, &KILLED_ACCOUNTS);
}

#[test]
fn a_backup_replaces_nothing() {
    let site = Site::used();
    fs::write(site.beside("backup"), "notes").unwrap();
    assert_fails_and_leaves_nothing(&site, "exists already");
    assert_eq!(fs::read_to_string(site.beside("backup")).unwrap(), "notes");

    fs::remove_file(site.beside("backup")).unwrap();
    Backend::back_up(&site.data, site.beside("backup")).unwrap();
    site.start().storage.store(&[purse("alice", 2)]).unwrap();
    assert_fails_and_leaves_nothing(&site, "exists already");
    assert_holds(&site.beside("backup"), &[("alice", 1)]);
}

#[test]
fn a_folder_that_is_not_whole_is_not_backed_up() {
    let site = Site::empty();
    assert_fails_and_leaves_nothing(&site, "there is no database in");
    assert!(list(&site.data).is_empty());

    let site = Site::used();
    let mut bytes = fs::read(site.file("server.db")).unwrap();
    // The second page is the table of accounts, which opening does not read.
    bytes[4096..8192].fill(0xFF);
    site.write("server.db", bytes);
    assert_fails_and_leaves_nothing(&site, "the database is damaged");
    site.remove("loginapp.privkey");
    assert_fails_and_leaves_nothing(&site, "loginapp.privkey is missing");
    site.write("server.db", "");
    assert_fails_and_leaves_nothing(&site, "server.db is missing or empty");
}

#[test]
fn a_restored_database_is_kept_from_the_journal_of_the_one_that_it_replaces() {
    let original = Site::used();
    let backup = original.beside("backup");
    Backend::back_up(&original.data, &backup).unwrap();
    original.start().storage.store(&[purse("alice", 2)]).unwrap();
    kill_during_a_commit(&original);

    let old = Site::killed_with_schema_1();
    for (site, journal) in [(&original, "server.db-journal"), (&old, "server.db-wal")] {
        fs::copy(backup.join("server.db"), site.file("server.db")).unwrap();
        let before = site.snapshot();
        let error = site.refusal();
        assert!(error.contains(journal) && error.ends_with("Delete it"), "{error}");
        assert!(site.snapshot() == before);
        site.remove(journal);
        assert_holds(&site.data, &[("alice", 1)]);
    }
}

#[test]
fn a_restored_folder_recovers_from_its_own_journal() {
    let site = Site::used();
    Backend::back_up(&site.data, site.beside("backup")).unwrap();
    fs::remove_dir_all(&site.data).unwrap();
    fs::rename(site.beside("backup"), &site.data).unwrap();
    site.start();
    kill_during_a_commit(&site);
    assert_holds(&site.data, &[("alice", 1)]);
}
