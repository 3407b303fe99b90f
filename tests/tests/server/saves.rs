//! What outlasts a session, a restart and a crash.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bw_runtime::EntityId;
use bw_server::testing::TestKit;
use bw_server::{
    Authenticator, Backend, ClientId, Config, Credentials, Database, DecodeError, Game, GameError,
    Memory, Refusal, Request, Save, SaveId, Server, Storage, World,
};

use crate::lab::{Entities, Kit, KitExt, Lab, SECOND, enter, item, server};

fn start(backend: impl Authenticator + Storage + Clone + 'static) -> Kit {
    TestKit::with(Config::local(), backend, server::definitions(), Lab::default()).unwrap()
}

fn log_alice_in(kit: &mut Kit) -> (bw_server::testing::Seat, EntityId) {
    let seat = kit.log_in(Entities, "alice", "wonderland");
    (seat, enter(kit, seat))
}

fn memory() -> Memory {
    Memory::default().with_account("alice", "wonderland")
}

fn coins_after_restart(memory: &Memory) -> u32 {
    let mut kit = start(memory.clone());
    let (_, id) = log_alice_in(&mut kit);
    kit.world().get::<server::Avatar>(id).unwrap().coins
}

#[test]
fn saves_are_made_at_intervals_at_log_off_and_at_shutdown() {
    let memory = memory();
    let mut kit = start(memory.clone());
    let (alice, id) = log_alice_in(&mut kit);
    kit.edit::<server::Avatar>(id).set_coins(1).set_health(7);
    kit.run_for(61 * SECOND);
    assert_eq!(coins_after_restart(&memory), 1);

    kit.edit::<server::Avatar>(id).set_coins(2).edit_inventory(|it| it.push(item(3, "rope")));
    kit[alice].session.log_off();
    kit.settle();
    assert_eq!(coins_after_restart(&memory), 2);

    let (alice, id) = log_alice_in(&mut kit);
    let seen = kit[alice].world().player_as::<arena::Avatar>().unwrap().props();
    assert_eq!((seen.coins, &seen.inventory[..], seen.health), (2, &[item(3, "rope")][..], 100));
    kit.edit::<server::Avatar>(id).set_coins(3);
    kit.stop();
    assert_eq!(coins_after_restart(&memory), 3);
}

#[test]
fn a_server_that_skips_every_other_tick_still_saves_at_intervals() {
    for head_start in [SECOND / 10, SECOND / 5] {
        let memory = memory();
        let mut kit = start(memory.clone());
        let (_, id) = log_alice_in(&mut kit);
        kit.run_for(head_start);
        kit.edit::<server::Avatar>(id).set_coins(1);
        for _ in 0..305 {
            kit.stall(SECOND / 5);
        }
        assert_eq!(kit.stats().late_ticks, 305);
        assert_eq!(coins_after_restart(&memory), 1);
    }
}

#[test]
fn what_was_loaded_for_a_client_and_never_played_is_free_at_its_next_login() {
    let mut kit = start(memory());
    for coins in [50, 51] {
        let (alice, id) = log_alice_in(&mut kit);
        let world = kit.server().1;
        let client = world.entity(id).unwrap().client();
        let mut twin = world.load(client, "twin", server::Avatar::default()).unwrap();
        assert_eq!(twin.props().coins, coins);
        twin.set_coins(coins + 1);
        kit[alice].session.log_off();
        kit.settle();
    }
}

#[test]
fn a_guest_leaves_nothing_behind() {
    let mut memory = memory();
    let mut kit = start(memory.clone());
    let (_, id) = kit.join("guest");
    assert_eq!(kit.edit::<server::Avatar>(id).set_coins(1).save(), None);
    kit.stop();
    assert_eq!(memory.load("guest").unwrap(), []);
}

#[derive(Clone)]
struct FlakyStorage(Memory, Arc<AtomicBool>);

impl Authenticator for FlakyStorage {
    fn authenticate(&self, credentials: &Credentials<'_>) -> Result<(), Refusal> {
        self.0.authenticate(credentials)
    }
}

impl Storage for FlakyStorage {
    fn load(&mut self, account: &str) -> Result<Vec<Save>, GameError> {
        self.0.load(account)
    }

    fn store(&mut self, saves: &[Save]) -> Result<(), GameError> {
        if self.1.load(Ordering::Relaxed) {
            Err("the disk is full".into())
        } else {
            self.0.store(saves)
        }
    }
}

#[test]
fn a_failed_save_is_not_reported_and_is_tried_again() {
    let memory = memory();
    let is_full = Arc::new(AtomicBool::new(true));
    let mut kit = start(FlakyStorage(memory.clone(), is_full.clone()));
    let (alice, id) = log_alice_in(&mut kit);
    let save = kit.edit::<server::Avatar>(id).set_coins(9).save().unwrap();
    kit[alice].session.log_off();
    kit.settle();
    assert_eq!(kit.game().saved, []);
    let again = kit.log_in(Entities, "alice", "wonderland");
    assert!(kit[again].error.is_some(), "she would have been taken back in time");

    is_full.store(false, Ordering::Relaxed);
    kit.settle();
    assert!(kit.game().saved[0] >= save);
    assert_eq!(coins_after_restart(&memory), 9);
}

#[test]
fn a_database_of_schema_1_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(bw_tests::fixture("saves/schema-1.db"), folder.path().join("server.db")).unwrap();
    let mut kit = start(Database::open(&folder).unwrap());
    let (_, id) = log_alice_in(&mut kit);
    let avatar = kit.world().get::<server::Avatar>(id).unwrap();
    assert_eq!(
        (avatar.coins, &avatar.inventory[..], &avatar.friends[..]),
        (1234, &[item(3, "rope")][..], &["Zoë".into()][..])
    );
}

#[test]
fn a_database_that_release_0_1_0_left_with_its_wal_file_follows_new_definitions() {
    let folder = tempfile::tempdir().unwrap();
    for file in ["server.db", "server.db-wal", "server.db-shm"] {
        let fixture = bw_tests::fixture("saves/schema-1-killed").join(file);
        fs::write(folder.path().join(file), fs::read(fixture).unwrap()).unwrap();
    }
    let mut definitions = server::definitions();
    let properties = definitions.kinds.iter_mut().flat_map(|kind| &mut kind.properties);
    properties.filter(|it| &*it.name == "coins").for_each(|coins| coins.is_indexed = true);
    let database = Database::open(&folder).unwrap();
    let mut kit: Kit =
        TestKit::with(Config::local(), database, definitions, Lab::default()).unwrap();
    let richest = bw_server::Query::highest("coins", 9);
    kit.server().1.query::<server::Avatar>(richest, |world, found| {
        let rows =
            found.unwrap().into_iter().map(|it| format!("{} {}", it.account, it.props.coins));
        *world.shared() = Vec::from_iter(rows);
    });
    kit.settle();
    assert_eq!(
        *kit.server().1.shared::<Vec<String>>(),
        ["\u{200B} 4", "Bob 3", "Alice 2", "alice 1"]
    );
}

#[test]
fn a_database_of_a_later_schema_is_refused_untouched() {
    let folder = tempfile::tempdir().unwrap();
    let mut bytes = fs::read(bw_tests::fixture("saves/schema-1.db")).unwrap();
    // SQLite keeps `user_version` here.
    bytes[60..64].copy_from_slice(&99u32.to_be_bytes());
    fs::write(folder.path().join("server.db"), &bytes).unwrap();
    let error = Database::open(&folder).err().unwrap().to_string();
    assert!(error.contains("version 99"), "{error}");
    assert_eq!(fs::read(folder.path().join("server.db")).unwrap(), bytes);
}

#[test]
fn a_session_that_outlives_its_account_leaves_nothing_to_the_next() {
    let folder = tempfile::tempdir().unwrap();
    let manager = Database::open(&folder).unwrap();
    manager.add_account("alice", "wonderland").unwrap();
    let mut kit = start(Database::open(&folder).unwrap());
    let (alice, id) = log_alice_in(&mut kit);
    kit.edit::<server::Avatar>(id).set_coins(999);
    assert!(
        manager.remove_account("alice").unwrap()
            && manager.add_account("alice", "wonderland").unwrap()
    );
    kit[alice].session.log_off();
    kit.settle();
    let (_, id) = log_alice_in(&mut kit);
    assert_eq!(kit.world().get::<server::Avatar>(id).unwrap().coins, 50);
}

/// Earns a coin and saves each tick, and prints the coins of each save that is done.
#[derive(Default)]
struct SavingGame {
    purse: EntityId,
    under_way: Vec<(SaveId, u32)>,
}

impl Game for SavingGame {
    fn on_start(&mut self, world: &mut World) -> Result<(), GameError> {
        self.purse = world.load(None, "purse", server::Avatar::default())?.id();
        Ok(())
    }

    fn on_connect(&mut self, _: &mut World, _: ClientId) -> Result<(), GameError> {
        Err("nobody plays".into())
    }

    fn on_call(&mut self, _: &mut World, _: &Request<'_>) -> Result<(), DecodeError> {
        Ok(())
    }

    fn on_tick(&mut self, world: &mut World) {
        let mut purse = world.get_mut::<server::Avatar>(self.purse).unwrap();
        let coins = purse.props().coins + 1;
        self.under_way
            .push((purse.set_coins(coins).set_bank_balance(coins).save().unwrap(), coins));
    }

    fn on_saved(&mut self, _: &mut World, done: SaveId) {
        for (_, coins) in self.under_way.extract_if(.., |(save, _)| *save <= done) {
            println!("saved {coins}");
        }
    }
}

/// The server is this same test in another process.
#[test]
fn after_a_kill_every_reported_save_is_there() {
    let bind = |folder: &Path| {
        let config = Config { tick_rate: 250, ..Config::local() };
        Server::bind(
            config,
            Backend::open(folder).unwrap(),
            server::definitions(),
            SavingGame::default(),
        )
        .unwrap()
    };
    if let Some(folder) = std::env::var_os("BW_TEST_VICTIM") {
        bind(folder.as_ref()).run().unwrap();
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    for saves in [1, 20, 45] {
        let mut victim = Command::new(std::env::current_exe().unwrap());
        victim.args(["after_a_kill", "--nocapture"]).env("BW_TEST_VICTIM", folder.path());
        let mut victim = victim.stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(victim.stdout.take().unwrap()).lines().map(Result::unwrap);
        let mut reports = lines.filter_map(|line| line.split_once("saved ")?.1.parse::<u32>().ok());
        let seen = reports.nth(saves).unwrap();
        victim.kill().unwrap();
        victim.wait().unwrap();
        let reported = reports.last().unwrap_or(seen);

        let mut server = bind(folder.path());
        let (game, world) = server.game();
        let purse = world.get::<server::Avatar>(game.purse).unwrap();
        assert!(
            purse.coins >= reported && purse.bank_balance == purse.coins,
            "{reported} {purse:?}"
        );
    }
}
