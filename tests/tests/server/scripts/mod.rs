//! Entity scripts and scripted extensions, in front of a small Rust game.

mod components;
mod deploying;
mod limits;
mod reloading;
mod values;
mod world;

use std::fs;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use bw_runtime::Pose;
use bw_server::extensions::{Extended, Extensions, Registry};
use bw_server::scripts::Scripted;
use bw_server::testing::{Seat, TestKit};
use bw_server::{Call, ClientId, Config, DecodeError, Game, GameError, Memory, Request, World};
use tempfile::TempDir;
use tracing::subscriber::DefaultGuard;

use self::generated::{Entities, Player, server};
use crate::lab::SECOND;

#[allow(unreachable_pub)]
mod generated {
    bw_runtime::bw_entities!("../defs-fixtures/scripted/res", server);
}

struct Behind;

impl Game for Behind {
    fn on_connect(&mut self, world: &mut World, client: ClientId) -> Result<(), GameError> {
        let name = world.client(client).unwrap().name().into();
        let mut player =
            world.load(Some(client), "player", server::Player { name, ..Default::default() })?;
        player.give_client(client).place_as_saved("field", Pose::default());
        Ok(())
    }

    fn on_call(&mut self, world: &mut World, request: &Request<'_>) -> Result<(), DecodeError> {
        server::dispatch(self, world, request)
    }
}

impl server::PlayerHandler for Behind {
    fn base_ping(&mut self, cx: &mut Call<'_, server::Player>) {
        cx.entity().own_client().on_text("from Rust");
    }
}

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<u8>>>);

impl Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A server with the folders `scripts` and `extensions`, on which alice plays.
struct Rig {
    kit: TestKit<Extended<Scripted<Behind>>, Entities>,
    alice: Seat,
    folder: TempDir,
    log: Log,
    _logging: DefaultGuard,
}

fn write(folder: &TempDir, name: &str, content: impl AsRef<[u8]>) {
    let path = folder.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, content).unwrap();
    // Simulated time passes faster than a file's time can show.
    let time = std::time::UNIX_EPOCH + SECOND * fastrand::u32(..1 << 30);
    fs::File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
}

impl Rig {
    fn new(files: &[(&str, &str)]) -> Self {
        Self::start(files).unwrap()
    }

    fn start(files: &[(&str, &str)]) -> Result<Self, String> {
        let folder = tempfile::tempdir().unwrap();
        let [scripts, extensions] = ["scripts", "extensions"].map(|name| folder.path().join(name));
        [&scripts, &extensions].into_iter().try_for_each(fs::create_dir).unwrap();
        for (name, content) in files {
            write(&folder, name, content);
        }
        let log = Log::default();
        let writer = log.clone();
        let subscriber = tracing_subscriber::fmt().with_writer(move || writer.clone()).finish();
        let _logging = tracing::subscriber::set_default(subscriber);
        let game = Scripted::new(Behind, scripts)
            .with_extensions(Extensions::new(Registry::new(), extensions));
        let accounts = Memory::default().with_account("alice", "").with_account("bob", "");
        let kit = TestKit::with(Config::local(), accounts, server::definitions(), game);
        let mut kit = kit.map_err(|error| error.to_string())?;
        let alice = kit.connect(Entities, "alice");
        kit.run_for(SECOND);
        Ok(Self { kit, alice, folder, log, _logging })
    }

    fn join(&mut self, name: &str) -> Seat {
        let seat = self.kit.connect(Entities, name);
        self.kit.run_for(SECOND);
        seat
    }

    fn edit(&mut self, name: &str, content: impl AsRef<[u8]>) {
        write(&self.folder, name, content);
        self.kit.run_for(3 * SECOND);
    }

    /// Makes `body` the handler of `runTest`, from line 3 of `Player.lua` on. It can `say` values.
    fn define(&mut self, body: &str) {
        let say = "local function say(...) local words = table.pack(...) for i = 1, words.n do \
                   words[i] = tostring(words[i]) end self.client:onText(table.concat(words, ' ')) end";
        let head = format!("local Player = {{}}\nfunction Player:base_runTest(text) {say}");
        self.edit("scripts/Player.lua", format!("{head}\n{body}\nend\nreturn Player"));
    }

    /// Has a client call `runTest`, and returns what it is told within a second.
    fn call(&mut self, seat: Seat, text: &str) -> String {
        self.kit[seat].world().player_as::<Player>().unwrap().base().run_test(text).unwrap();
        self.kit.run_for(SECOND);
        self.told(seat)
    }

    fn told(&mut self, seat: Seat) -> String {
        let log = std::mem::take(&mut self.kit[seat].log);
        let texts =
            log.iter().filter_map(|line| line.split_once("onText(\"")?.1.strip_suffix("\")"));
        Vec::from_iter(texts).join("; ").replace("\\\"", "\"").replace("\\'", "'")
    }

    /// Runs `body` for alice. It must not fail.
    #[track_caller]
    fn run(&mut self, body: &str) -> String {
        self.define(body);
        let told = self.call(self.alice, "");
        let log = self.take_log();
        assert!(!log.contains("ERROR"), "{log}");
        told
    }

    /// Runs `body` for alice, and returns the log.
    fn fail(&mut self, body: &str) -> String {
        self.define(body);
        self.call(self.alice, "");
        self.take_log()
    }

    fn take_log(&mut self) -> String {
        String::from_utf8(std::mem::take(&mut *self.log.0.lock().unwrap())).unwrap()
    }

    fn seen(&self) -> &Player {
        self.kit[self.alice].world().player_as::<Player>().unwrap().props()
    }
}
