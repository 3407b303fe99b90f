//! A running `bw serve`, and commands aimed at it.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, ChildStderr, ChildStdout, Command, Stdio};

use serde_json::Value as Json;

use crate::support::{Folder, Run, command, json_lines};

pub(crate) struct Serving {
    pub(crate) child: Child,
    pub(crate) output: BufReader<ChildStdout>,
    errors: BufReader<ChildStderr>,
    pub(crate) address: String,
    res: String,
    pub(crate) data: Folder,
}

impl Serving {
    pub(crate) fn start(res: &str, player: &str, options: &[&str]) -> Self {
        Self::start_after("true", res, player, options)
    }

    /// Starts it from a shell that has run `setup`.
    pub(crate) fn start_after(setup: &str, res: &str, player: &str, options: &[&str]) -> Self {
        let mut serving =
            Self::with_options(setup, &[&["-r", res, "--player", player], options].concat());
        serving.res = res.into();
        serving
    }

    pub(crate) fn with_options(setup: &str, options: &[&str]) -> Self {
        let data = Folder::with(&[]);
        let mut serve = Command::new("sh");
        serve.args(["-c", &format!(r#"{setup} && exec "$0" "$@""#), env!("CARGO_BIN_EXE_bw")]);
        serve.args(["serve", "-q", "--listen=127.0.0.1:0"]);
        serve.args(["--data", &data.path("")]).args(options);
        let mut child = serve.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap());
        let mut line = String::new();
        output.read_line(&mut line).unwrap();
        let errors = BufReader::new(child.stderr.take().unwrap());
        let Some(address) = line.trim().strip_prefix("listening on ") else {
            panic!("{options:?}: {}", std::io::read_to_string(errors).unwrap());
        };
        Self { child, output, errors, address: address.into(), res: String::new(), data }
    }

    pub(crate) fn client(&self, kind: &str, options: &[&str]) -> Command {
        let mut client = command([kind, &self.address, "-qr", &self.res, "--json"]);
        client.args(["--public-key", &self.data.path("loginapp.pubkey")]).args(options);
        client.env("BIGWORLD_PASSWORD", "wonderland");
        client
    }

    pub(crate) fn account(&self, args: &[&str]) -> Run {
        let mut account = command(["account", "--data", &self.data.path("")]);
        Run::of(account.args(args).env("BIGWORLD_PASSWORD", "wonderland"), "")
    }

    /// Reads on until it has printed this many lines that hold the text, and gives the last.
    pub(crate) fn wait_for(&mut self, text: &str, count: usize) -> String {
        let lines = self.output.by_ref().lines().map(Result::unwrap);
        lines.filter(|it| it.contains(text)).nth(count - 1).unwrap()
    }

    /// Reads its standard error up to a line that holds the text.
    pub(crate) fn wait_for_log(&mut self, text: &str) {
        let mut lines = self.errors.by_ref().lines().map(Result::unwrap);
        assert!(lines.any(|it| it.contains(text)));
    }

    /// Presses Ctrl-C, and returns all that it has printed.
    pub(crate) fn interrupt(&mut self) -> String {
        signal(&self.child, "INT");
        let mut printed = String::new();
        self.output.read_to_string(&mut printed).unwrap();
        assert!(self.child.wait().unwrap().success());
        printed
    }

    /// Its standard error, once it has ended.
    pub(crate) fn log(&mut self) -> String {
        std::io::read_to_string(&mut self.errors).unwrap()
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

pub(crate) fn signal(child: &Child, name: &str) {
    let kill = format!("kill -{name} {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

/// The last line of JSON.
pub(crate) fn report(output: &str) -> Json {
    json_lines(output).pop().unwrap()
}
