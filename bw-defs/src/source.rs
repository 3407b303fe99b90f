//! One file's bytes, and the way from an offset to a line.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

const PACKED_MAGIC: &[u8] = &[0x45, 0x4E, 0xA1, 0x62];
const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

pub(crate) struct Source {
    /// The path to show: the root, then `name`.
    pub(crate) path: PathBuf,
    /// The path below the root, with `/` between its parts.
    pub(crate) name: Arc<str>,
    /// The content, after any byte-order mark.
    pub(crate) bytes: Vec<u8>,
    pub(crate) had_byte_order_mark: bool,
    line_starts: Vec<usize>,
}

impl Source {
    pub(crate) fn new(path: PathBuf, name: &str, content: &[u8]) -> Self {
        let bytes = content.strip_prefix(BYTE_ORDER_MARK).unwrap_or(content).to_vec();
        let ends_line = |at: usize| {
            bytes[at] == b'\n' || bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n')
        };
        let line_starts = (0..=bytes.len()).filter(|&at| at == 0 || ends_line(at - 1)).collect();
        let had_byte_order_mark = bytes.len() < content.len();
        Self { path, name: name.into(), bytes, had_byte_order_mark, line_starts }
    }

    /// What follows the magic number, if this is packed XML.
    pub(crate) fn packed(&self) -> Option<&[u8]> {
        self.bytes.strip_prefix(PACKED_MAGIC)
    }

    /// The line, from 1, that holds `offset`. A packed file has no lines.
    pub(crate) fn line(&self, offset: usize) -> Option<usize> {
        self.packed().is_none().then(|| self.line_starts.partition_point(|&start| start <= offset))
    }

    /// The line that holds `offset`, cut in two there.
    pub(crate) fn split_line(&self, offset: usize) -> Option<(&[u8], &[u8])> {
        let line = self.line(offset)?;
        let start = self.line_starts[line - 1];
        let end = self.line_starts.get(line).copied().unwrap_or(self.bytes.len());
        self.bytes[start..end].split_at_checked(offset - start)
    }

    pub(crate) fn origin(&self, offset: usize) -> Origin {
        Origin { file: self.name.clone(), line: self.line(offset) }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(f)
    }
}

/// Where something is declared. Displays as `file:line`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    /// The path below the resource root, such as `scripts/entity_defs/Avatar.def`.
    pub file: Arc<str>,
    /// The line, from 1. Packed files have none.
    pub line: Option<usize>,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}", self.file),
            None => f.write_str(&self.file),
        }
    }
}
