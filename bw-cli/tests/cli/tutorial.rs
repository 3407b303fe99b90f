//! Follows `docs/tutorial.md` in an empty folder: writes its files, and runs its commands.

use std::io::{BufRead, BufReader};
use std::net::UdpSocket;
use std::process::{Child, Command, Stdio};

use crate::support::{Folder, checkout, command};

/// A command that goes on running.
struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

struct Reader {
    folder: Folder,
    server: Option<Server>,
    commands: usize,
}

impl Reader {
    /// Each line with a `-` is replaced by the lines with a `+` that follow it.
    fn patch(&self, file: &str, diff: &str) {
        let mut text = self.folder.read(file);
        for hunk in format!("\n{diff}").split("\n-").skip(1) {
            let (old, new) = hunk.trim_end().split_once("\n+").unwrap();
            assert_eq!(text.matches(old).count(), 1, "{old}");
            text = text.replace(old, &new.replace("\n+", "\n"));
        }
        self.folder.write(file, text);
    }

    fn run(&mut self, line: &str, expected: &str) {
        self.commands += 1;
        let mut command = match *Vec::from_iter(line.split(' ')) {
            ["bw", ref args @ ..] => command(args),
            ["cargo", action, ref args @ ..] => {
                let target = concat!(env!("CARGO_TARGET_TMPDIR"), "/tutorial");
                let mut cargo = Command::new(env!("CARGO"));
                cargo.args([action, "--offline", "--target-dir", target]).args(args);
                cargo.env("CARGO_PROFILE_DEV_DEBUG", "0").env("CARGO_INCREMENTAL", "0");
                cargo
            }
            _ => panic!("no such command: {line}"),
        };
        command.current_dir(self.folder.path(""));
        if line.ends_with("server") {
            self.server = None;
        }
        let printed = if expected.starts_with("listening") {
            let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
            let first = BufReader::new(child.stdout.take().unwrap()).lines().next();
            self.server = Some(Server(child));
            first.expect("the server starts").unwrap()
        } else {
            let output = command.output().unwrap();
            let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            assert_eq!(output.status.success(), !expected.starts_with("Error"), "{printed}");
            assert!(!printed.contains("warning"), "{printed}");
            printed
        };
        for part in expected.split("...\n") {
            assert!(printed.contains(part.trim_end()), "`{line}` printed:\n{printed}");
        }
    }
}

#[test]
fn the_tutorial_works_as_it_is_written() {
    let address = UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let mut page = std::fs::read_to_string(checkout("docs/tutorial.md")).unwrap();
    page = page.replace("127.0.0.1:20013", &address);
    page = page.replace(
        "sign_up: true,",
        &format!("sign_up: true, address: {address:?}.parse().unwrap(),"),
    );
    for name in ["bw-runtime", "bw-server"] {
        let by_url = format!("{name} = {{ git = \"<the URL of this repository>\" }}");
        page = page.replace(&by_url, &format!("{name} = {{ path = {:?} }}", checkout(name)));
    }
    let lock = std::fs::read_to_string(checkout("Cargo.lock")).unwrap();
    let folder = Folder::with(&[("Cargo.lock", &lock)]);
    let mut reader = Reader { folder, server: None, commands: 0 };

    for [prose, block] in Vec::from_iter(page.split("```")).as_chunks().0 {
        let (language, content) = block.split_once('\n').unwrap();
        let file = || prose.rsplit('`').nth(1).unwrap();
        match language {
            "diff" => reader.patch(file(), content),
            "console" => {
                for step in content.split("$ ").skip(1) {
                    let (line, expected) = step.split_once('\n').unwrap();
                    reader.run(line, expected);
                }
            }
            _ => reader.folder.write(file(), content),
        }
    }
    assert_eq!(reader.commands, page.matches("\n$ ").count());
}
