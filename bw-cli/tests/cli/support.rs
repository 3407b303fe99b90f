//! Running `bw`, and the definitions to run it on.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value as Json;
use tempfile::TempDir;

#[path = "../../../tests/corpus_sets.rs"]
mod corpus_sets;
pub(crate) use corpus_sets::CORPUS;

/// A path in the checkout, as an argument.
pub(crate) fn checkout(path: &str) -> String {
    format!("{}/../{path}", env!("CARGO_MANIFEST_DIR"))
}

pub(crate) fn arena() -> String {
    checkout("defs-fixtures/arena/res")
}

pub(crate) fn corpus(path: &str) -> String {
    checkout(&format!("../shared/corpus/{path}"))
}

pub(crate) fn read_json(path: impl AsRef<Path>) -> Json {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// One of the definition trees that the original accepts.
pub(crate) struct Tree {
    pub(crate) name: String,
    /// The options that load it.
    pub(crate) options: Vec<String>,
    /// The original's description.
    pub(crate) expected: Json,
}

/// Every such tree, but for two that the original reads as empty for their byte-order mark.
pub(crate) fn trees() -> Vec<Tree> {
    let folders = fs::read_dir(checkout("defs-fixtures/reference/vectors/defs")).unwrap();
    let mut folders = Vec::from_iter(folders.map(|entry| entry.unwrap().path()));
    folders.retain(|folder| folder.join("expected.json").exists());
    folders.sort();
    let tree = |folder: PathBuf| {
        let name = folder.file_name().unwrap().to_str().unwrap().to_owned();
        let roots = fs::read_to_string(folder.join("paths.txt")).unwrap_or("res".into());
        let roots = roots.lines().map(|root| format!("--res={}", folder.join(root).display()));
        let mut options = Vec::from_iter(roots);
        // That tree lacks its converter's module.
        if name == "implemented-by-absent" {
            options.push("--self-streaming=".into());
        }
        Tree { options, expected: read_json(folder.join("expected.json")), name }
    };
    let trees = folders.into_iter().map(tree).filter(|tree| !tree.name.starts_with("xml-bom"));
    let trees = Vec::from_iter(trees);
    assert_eq!(trees.len(), 53);
    trees
}

/// A temporary folder.
pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        for (name, text) in files {
            folder.write(name, text);
        }
        folder
    }

    /// A resource folder of client types, each with the content of its file's root.
    pub(crate) fn res(entities: &[(&str, &str)]) -> Self {
        let list: String = entities.iter().map(|(name, _)| format!("<{name}/>")).collect();
        let list = format!("<root><ClientServerEntities>{list}</ClientServerEntities></root>");
        let folder = Self::with(&[("scripts/entities.xml", &list)]);
        for (name, body) in entities {
            folder
                .write(&format!("scripts/entity_defs/{name}.def"), format!("<root>{body}</root>"));
        }
        folder
    }

    pub(crate) fn path(&self, below: &str) -> String {
        self.0.path().join(below).into_os_string().into_string().unwrap()
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The paths of all its files, sorted.
    pub(crate) fn list(&self) -> Vec<String> {
        let entries = walkdir::WalkDir::new(&self.0).sort_by_file_name().into_iter();
        let files = entries.map(Result::unwrap).filter(|entry| entry.file_type().is_file());
        let below = files.map(|file| file.path().strip_prefix(&self.0).unwrap().to_owned());
        below.map(|path| path.to_str().unwrap().replace('\\', "/")).collect()
    }
}

/// A property that all clients see.
pub(crate) fn property(name: &str, ty: &str) -> String {
    format!("<{name}><Type>{ty}</Type><Flags>ALL_CLIENTS</Flags></{name}>")
}

/// `bw` with these arguments, and with pipes for all three streams.
pub(crate) fn command(args: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_bw"));
    command.args(args).env_remove("BIGWORLD_PASSWORD");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// Runs `bw` with no input.
pub(crate) fn bw(args: impl IntoIterator<Item: AsRef<OsStr>>) -> Run {
    Run::of(&mut command(args), "")
}

/// What a run of `bw` gave.
#[derive(Debug)]
pub(crate) struct Run {
    pub(crate) status: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Run {
    /// Every run is checked for characters that could steer a terminal.
    pub(crate) fn of(command: &mut Command, input: impl AsRef<[u8]>) -> Self {
        let mut child = command.spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let input = input.as_ref().to_vec();
        std::thread::spawn(move || stdin.write_all(&input));
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| {
            let text = String::from_utf8(bytes).unwrap();
            let steers = |c: char| c != '\n' && c.is_control() || c == '\u{202E}';
            assert!(!text.contains(steers), "{text:?}");
            text
        });
        Self { status: output.status.code(), stdout, stderr }
    }

    /// The output of a run that must have succeeded.
    #[track_caller]
    pub(crate) fn ok(self) -> String {
        assert_eq!(self.status, Some(0), "{self:?}");
        self.stdout
    }

    /// The output of a run that must have failed for `cause`.
    #[track_caller]
    pub(crate) fn fails(self, cause: &str) -> String {
        assert!(self.status == Some(1) && self.stderr.contains(cause), "{cause:?} in {self:?}");
        self.stdout
    }
}

pub(crate) fn json_lines(text: &str) -> Vec<Json> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The lines that are not blank, with one space between words.
pub(crate) fn squeezed(text: &str) -> Vec<String> {
    let lines = text.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" "));
    lines.filter(|line| !line.is_empty()).collect()
}
