//! Which environment variable a password comes from.

use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use arena::ArenaGame;
use bw_server::{Authenticator, Backend, Config, Credentials, Refusal, Server};

use crate::support::{self, Folder, Run, command};

/// Refuses every login, and keeps the passwords that it was sent.
#[derive(Default)]
struct Recorder(Mutex<Vec<String>>);

impl Authenticator for Recorder {
    fn authenticate(&self, credentials: &Credentials<'_>) -> Result<(), Refusal> {
        self.0.lock().unwrap().push(credentials.password.to_string());
        Err(Refusal::because("closed today"))
    }
}

/// Runs `bw` in a session of its own, where it has no terminal to prompt on.
fn without_terminal(bw: &Command, variable: &str) -> Run {
    let mut setsid = Command::new("setsid");
    setsid.arg("--wait").arg(bw.get_program()).args(bw.get_args());
    setsid.env_remove("BIGWORLD_PASSWORD").env(variable, "secret");
    Run::of(setsid.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()), "")
}

/// Users of Bitwarden's `bw` keep the password of their vault in `BW_PASSWORD`.
#[test]
fn bigworld_password_is_read_and_bw_password_never_is() {
    let recorder = Arc::new(Recorder::default());
    let backend = Backend { authenticator: recorder.clone(), ..Backend::temporary() };
    let game = ArenaGame::default();
    let server =
        Server::bind(Config::local(), backend, arena::server::definitions(), game).unwrap();
    let folder = Folder::with(&[("key", &server.public_key().to_pem())]);
    let server = server.spawn().unwrap();
    let client = |args: &[&str]| {
        let mut client = command(args);
        client.arg(server.address().to_string());
        client.args(["-qr", &support::arena(), "--public-key", &folder.path("key")]);
        client
    };
    let take_passwords = || {
        let mut passwords = std::mem::take(&mut *recorder.0.lock().unwrap());
        // A slow answer makes a client send its login again.
        passwords.dedup();
        passwords
    };

    let connect = client(&["connect", "-ualice"]);
    without_terminal(&connect, "BW_PASSWORD").fails("set BIGWORLD_PASSWORD");
    let add = command(["account", "add", "alice", "--data", &folder.path("data")]);
    without_terminal(&add, "BW_PASSWORD").fails("set BIGWORLD_PASSWORD");
    let bots = client(&["bots", "--count=1", "--duration=0"]);
    without_terminal(&bots, "BW_PASSWORD").fails("1 of 1 bots failed");
    assert_eq!(take_passwords(), [""]);

    without_terminal(&connect, "BIGWORLD_PASSWORD").fails("closed today");
    assert_eq!(take_passwords(), ["secret"]);
    without_terminal(&bots, "BIGWORLD_PASSWORD").fails("1 of 1 bots failed");
    assert_eq!(take_passwords(), ["secret"]);
}
