//! Folders in various states, and what they hold.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use bw_runtime::login::PrivateKey;
use bw_server::{Backend, Database, Save, SavedProperty, Storage};
use tempfile::TempDir;

/// Making a key is slow, so most folders share this one.
pub(crate) static KEY: LazyLock<PrivateKey> = LazyLock::new(PrivateKey::generate);

/// What the fixture `schema-1-killed` holds: each account, with its coins.
pub(crate) const KILLED_ACCOUNTS: [(&str, u32); 4] =
    [("Alice", 2), ("Bob", 3), ("alice", 1), ("\u{200B}", 4)];

/// A data folder, with room beside it.
pub(crate) struct Site {
    root: TempDir,
    pub(crate) data: PathBuf,
}

impl Site {
    pub(crate) fn empty() -> Self {
        let root = TempDir::new().unwrap();
        // The name would trip up SQL or a URI.
        let data = root.path().join("it's #1 at 100%");
        fs::create_dir(&data).unwrap();
        Self { root, data }
    }

    /// An operator has put a private key there, and nothing else.
    pub(crate) fn with_key() -> Self {
        let site = Self::empty();
        site.write("loginapp.privkey", KEY.to_pem());
        site
    }

    /// A server has run there, and `alice` has one coin.
    pub(crate) fn used() -> Self {
        let site = Self::with_key();
        Database::open(&site.data).unwrap().add_account("alice", "wonderland").unwrap();
        site.start().storage.store(&[purse("alice", 1)]).unwrap();
        site
    }

    /// As release 0.1.0 leaves it after `kill -9`.
    pub(crate) fn killed_with_schema_1() -> Self {
        let site = Self::with_key();
        for name in ["server.db", "server.db-wal", "server.db-shm"] {
            site.write(name, fixture(&format!("schema-1-killed/{name}")));
        }
        site.write("loginapp.pubkey", KEY.public_key().to_pem());
        site.write("server.lock", "");
        site
    }

    pub(crate) fn start(&self) -> Backend {
        Backend::open(&self.data).unwrap()
    }

    pub(crate) fn refusal(&self) -> String {
        Backend::open(&self.data).err().expect("the start is refused").to_string()
    }

    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.data.join(name)
    }

    pub(crate) fn beside(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.file(name), content).unwrap();
    }

    pub(crate) fn remove(&self, name: &str) {
        fs::remove_file(self.file(name)).unwrap();
    }

    /// The content of each file.
    pub(crate) fn snapshot(&self) -> BTreeMap<String, Vec<u8>> {
        let read = |name: String| (name.clone(), fs::read(self.file(&name)).unwrap());
        list(&self.data).into_iter().map(read).collect()
    }

    /// Another program's connection to the database.
    pub(crate) fn connect(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.file("server.db")).unwrap()
    }
}

pub(crate) fn fixture(name: &str) -> Vec<u8> {
    let saves = Path::new(env!("CARGO_MANIFEST_DIR")).join("../defs-fixtures/saves");
    fs::read(saves.join(name)).unwrap()
}

pub(crate) fn list(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names =
        Vec::from_iter(entries.map(|it| it.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

pub(crate) fn purse(account: &str, coins: u32) -> Save {
    let bytes = coins.to_le_bytes().into();
    Save {
        account: account.into(),
        name: "avatar".into(),
        kind: "Avatar".into(),
        properties: vec![SavedProperty { name: "coins".into(), layout: "UINT32".into(), bytes }],
    }
}

pub(crate) fn coins(storage: &mut dyn Storage, account: &str) -> u32 {
    let saves = storage.load(account).unwrap();
    u32::from_le_bytes(saves[0].properties[0].bytes[..].try_into().unwrap())
}

/// Asserts that a folder has exactly these accounts, with these coins.
#[track_caller]
pub(crate) fn assert_holds(folder: &Path, expected: &[(&str, u32)]) {
    let mut database = Database::open(folder).unwrap();
    let names = database.accounts().unwrap();
    let found = names.iter().map(|name| (name.as_str(), coins(&mut database, name)));
    assert_eq!(Vec::from_iter(found), expected);
}
