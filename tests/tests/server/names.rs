//! Logins under other spellings of a name.

use std::fs;

use bw_runtime::login::LoginStatus;
use bw_runtime::{Error, LogOnError};
use bw_server::testing::TestKit;
use bw_server::{
    Authenticator, Config, Credentials, Database, GameError, Memory, Refusal, Save, SavedProperty,
    Storage,
};

use crate::lab::{Entities, Kit, Lab, enter, server};

/// The name, password and coins of each account in the fixture `schema-1-killed`.
const ACCOUNTS: [(&str, &str, u32); 4] = [
    ("alice", "wonderland", 1),
    ("Alice", "looking-glass", 2),
    ("Bob", "builder", 3),
    ("\u{200B}", "unseen", 4),
];

/// A server that admits guests.
fn start(backend: impl Authenticator + Storage + Clone + 'static) -> Kit {
    TestKit::with(Config::local(), backend, server::definitions(), Lab::default()).unwrap()
}

fn memory() -> Memory {
    let mut memory = Memory::default();
    for (name, password, coins) in ACCOUNTS {
        memory = memory.with_account(name, password);
        let bytes = coins.to_le_bytes().into();
        let save = Save {
            account: name.into(),
            name: "avatar".into(),
            kind: "Avatar".into(),
            properties: vec![SavedProperty {
                name: "coins".into(),
                layout: "UINT32".into(),
                bytes,
            }],
        };
        memory.store(&[save]).unwrap();
    }
    memory
}

fn with_each_store(test: impl Fn(&mut Kit)) {
    test(&mut start(memory()));
    let folder = tempfile::tempdir().unwrap();
    for name in ["server.db", "server.db-wal"] {
        let fixture = bw_tests::fixture(&format!("saves/schema-1-killed/{name}"));
        fs::copy(fixture, folder.path().join(name)).unwrap();
    }
    test(&mut start(Database::open(&folder).unwrap()));
}

/// Logs in and stays, and returns the name that the game is given and the coins that it loads.
fn play(kit: &mut Kit, name: &str, password: &str) -> Result<(String, u32), LoginStatus> {
    let seat = kit.log_in(Entities, name, password);
    if let Some(Error::LogOn(LogOnError::Refused { status, .. })) = &kit[seat].error {
        return Err(*status);
    }
    let id = enter(kit, seat);
    let client = kit.world().entity(id).unwrap().client().unwrap();
    let name = kit.world().client(client).unwrap().name().into();
    Ok((name, kit.world().get::<server::Avatar>(id).unwrap().coins))
}

#[test]
fn accounts_that_collide_are_online_together_each_with_its_own_password_and_saves() {
    with_each_store(|kit| {
        assert_eq!(play(kit, "Alice", "wonderland"), Err(LoginStatus::INVALID_PASSWORD));
        // It could mean either.
        assert_eq!(play(kit, "ALICE", "wonderland"), Err(LoginStatus::INVALID_PASSWORD));
        for (name, password, coins) in ACCOUNTS {
            assert_eq!(play(kit, name, password), Ok((name.into(), coins)));
        }
    });
}

#[test]
fn another_spelling_is_no_guest_and_with_the_password_is_the_account() {
    with_each_store(|kit| {
        for name in ["bob", "ＢＯＢ", "B\u{AD}ob", "Bob \u{200B}"] {
            assert_eq!(play(kit, name, "a guess"), Err(LoginStatus::INVALID_PASSWORD), "{name}");
        }
        assert_eq!(play(kit, "BOB", "builder"), Ok(("Bob".into(), 3)));
    });
}

#[test]
fn a_guest_keeps_its_spelling_and_needs_a_visible_character() {
    let mut kit = start(Memory::default());
    assert_eq!(play(&mut kit, "\u{200B}\u{3164}", ""), Err(LoginStatus::ILLEGAL_CHARACTERS));
    assert_eq!(play(&mut kit, "ＣＡＲＯＬ", ""), Ok(("ＣＡＲＯＬ".into(), 50)));
}

/// A user's own authenticator, with only the method that it must have.
#[derive(Clone)]
struct Wrapper(Memory);

impl Authenticator for Wrapper {
    fn authenticate(&self, credentials: &Credentials<'_>) -> Result<(), Refusal> {
        self.0.authenticate(credentials)
    }
}

impl Storage for Wrapper {
    fn load(&mut self, account: &str) -> Result<Vec<Save>, GameError> {
        self.0.load(account)
    }

    fn store(&mut self, saves: &[Save]) -> Result<(), GameError> {
        self.0.store(saves)
    }
}

/// To let `BOB` in would give one account a second set of saves.
#[test]
fn without_account_name_only_the_exact_spelling_gets_in() {
    let mut kit = start(Wrapper(memory()));
    assert_eq!(play(&mut kit, "BOB", "builder"), Err(LoginStatus::INVALID_PASSWORD));
    assert_eq!(play(&mut kit, "Bob", "builder"), Ok(("Bob".into(), 3)));
}
