//! Which names are taken.

use std::sync::Barrier;

use bw_server::{Authenticator, Database, Memory};

use crate::support::Site;

const SPELLINGS: [&str; 4] = ["alice", "ALICE", "ａｌｉｃｅ", "al\u{200B}ice"];

fn assert_is_one_name(accounts: &dyn Authenticator, add: impl Fn(&str) -> bool) {
    assert!(add("Alice"));
    for name in SPELLINGS {
        assert!(!add(name), "{name}");
        assert!(accounts.has_account(name).unwrap(), "{name}");
        assert_eq!(accounts.account_name(name).unwrap(), "Alice");
    }
    assert!(!accounts.has_account("Alicé").unwrap());
    assert_eq!(accounts.account_name("Alicé").unwrap(), "Alicé");
    assert!(add("Alicé"));
}

#[test]
fn a_database_takes_each_name_once_and_frees_it_with_its_account() {
    let site = Site::empty();
    let database = Database::open(&site.data).unwrap();
    assert_is_one_name(&database, |name| database.add_account(name, "password").unwrap());
    let error = database.add_account("\u{200B}\u{3164}", "password").unwrap_err();
    assert_eq!(error.to_string(), "a name needs a visible character");

    assert!(!database.remove_account("alice").unwrap());
    assert!(database.remove_account("Alice").unwrap());
    assert!(database.add_account("ALICE", "password").unwrap());
    assert_eq!(database.accounts().unwrap(), ["ALICE", "Alicé"]);
}

#[test]
fn memory_takes_each_name_once() {
    let memory = Memory::default();
    assert_is_one_name(&memory, |name| memory.add_account(name, "password"));
    assert!(!memory.add_account("\u{200B}\u{3164}", "password"));
    assert!(!memory.add_account("bob\n", "password"));

    let memory = memory.with_account("Alice", "another password");
    assert_eq!(memory.account_name("ALICE").unwrap(), "Alice");
}

#[test]
fn accounts_of_schema_1_keep_their_names_from_new_ones() {
    let site = Site::killed_with_schema_1();
    let database = Database::open(&site.data).unwrap();
    assert!(!database.add_account("BOB", "password").unwrap());
    assert!(!database.add_account("ALICE", "password").unwrap());
    assert!(database.set_password("\u{200B}", "password").unwrap());

    assert_eq!(database.account_name("ALICE").unwrap(), "ALICE");
    assert!(database.remove_account("Alice").unwrap());
    assert_eq!(database.account_name("ALICE").unwrap(), "alice");
}

#[test]
fn of_those_who_add_one_name_at_once_only_one_gets_it() {
    let site = Site::empty();
    let start = Barrier::new(SPELLINGS.len());
    let add = |name| {
        start.wait();
        Database::open(&site.data).unwrap().add_account(name, "password").unwrap()
    };
    let added = std::thread::scope(|scope| {
        SPELLINGS.map(|name| scope.spawn(move || add(name))).map(|it| it.join().unwrap())
    });
    let winners = SPELLINGS.iter().zip(added).filter(|(_, is_added)| *is_added);
    let winners = Vec::from_iter(winners.map(|(name, _)| *name));
    assert_eq!(winners.len(), 1);
    assert_eq!(Database::open(&site.data).unwrap().accounts().unwrap(), winners);
}
