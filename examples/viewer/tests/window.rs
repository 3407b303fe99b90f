//! The real program, with real keys and clicks.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use arena::{ArenaGame, server};
use bw_server::{Backend, Config, Memory, Server};

const TIMEOUT: Duration = Duration::from_secs(60);

fn viewer() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_viewer"));
    command.env_remove("BIGWORLD_PASSWORD");
    command
}

struct Window {
    child: Child,
    log: Receiver<String>,
}

impl Window {
    fn open(command: &mut Command) -> Self {
        let mut child = command.arg("--print").stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let (sender, log) = mpsc::channel();
        std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|it| sender.send(it)));
        let window = Self { child, log };
        window.expect("Ferry enters");
        xdotool(&[
            "search",
            "--name",
            "Arena viewer",
            "windowmove",
            "0",
            "0",
            "windowfocus",
            "--sync",
        ]);
        window
    }

    #[track_caller]
    fn expect(&self, text: &str) {
        let end = Instant::now() + TIMEOUT;
        loop {
            match self.log.recv_timeout(end.saturating_duration_since(Instant::now())) {
                Ok(line) if line.contains(text) => return,
                Ok(line) => println!("{line}"),
                Err(error) => panic!("no {text:?} in the log: {error}"),
            }
        }
    }

    fn quit(mut self) {
        xdotool(&["type", "/quit"]);
        xdotool(&["key", "Return"]);
        assert!(self.child.wait().unwrap().success());
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        self.child.kill().ok();
    }
}

fn xdotool(args: &[&str]) {
    assert!(Command::new("xdotool").args(args).status().expect("xdotool runs").success());
}

#[test]
#[ignore = "takes over the keyboard and the mouse: run it under xvfb-run"]
fn it_plays_on_its_own_server_and_on_another() {
    let window = Window::open(&mut viewer());
    xdotool(&["key", "Return", "h", "i", "Return"]);
    window.expect("Player: hi");
    xdotool(&["mousemove", "1180", "26", "click", "1"]);
    window.expect("Bad link: 2% loss");
    xdotool(&["key", "e"]);
    window.expect("Beware of the wolves");
    window.quit();

    let backend = Backend::in_memory(Memory::default().with_account("guard", "secret"));
    let config = Config { guests: false, ..Config::local() };
    let server = Server::bind(config, backend, server::definitions(), ArenaGame::default());
    let server = server.unwrap().spawn().unwrap();
    let key = concat!(env!("CARGO_TARGET_TMPDIR"), "/viewer.pubkey");
    std::fs::write(key, server.public_key().to_pem()).unwrap();
    let args = [&server.address().to_string(), "--public-key", key, "--user", "guard"];

    let refusal = viewer().args(args).output().unwrap();
    assert!(!refusal.status.success());
    assert!(String::from_utf8_lossy(&refusal.stderr).contains("BIGWORLD_PASSWORD"));

    let window = Window::open(viewer().args(args).env("BIGWORLD_PASSWORD", "secret"));
    xdotool(&["key", "f"]);
    window.expect("guard hits");
    window.quit();
}
