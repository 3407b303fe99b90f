//! Text as people save it: any line ends, and UTF-8 or whatever a byte-order mark says.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

/// Room for the longest value that the wire can carry, in hex, before and after a change.
const MAX_LINE: usize = 128 << 20;

/// Gives the text of `source` as UTF-8. Bytes that are not valid are passed on, never replaced.
pub(crate) fn text<R: Read>(source: R) -> DecodeReaderBytes<R, Vec<u8>> {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

/// The whole text of a file.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let content = File::open(path).and_then(|file| io::read_to_string(text(file)));
    content.with_context(|| format!("cannot read {}", path.display()))
}

/// A line that is not blank.
pub(crate) struct Line {
    /// Its number, from 1.
    pub(crate) number: usize,
    /// Its content, without white space at either end.
    pub(crate) bytes: Vec<u8>,
}

/// The lines of a file or a pipe, each as soon as it is complete.
pub(crate) struct Lines<R> {
    reader: BufReader<DecodeReaderBytes<R, Vec<u8>>>,
    number: usize,
}

impl<R: Read> Lines<R> {
    pub(crate) fn new(source: R) -> Self {
        Self { reader: BufReader::new(text(source)), number: 0 }
    }

    /// Whether the next line can be had without waiting.
    pub(crate) fn is_ready(&self) -> bool {
        self.reader.buffer().trim_ascii_start().contains(&b'\n')
    }

    fn read(&mut self) -> io::Result<Option<Line>> {
        let mut bytes = Vec::new();
        while bytes.trim_ascii().is_empty() {
            bytes.clear();
            self.number += 1;
            match self.reader.by_ref().take(MAX_LINE as u64).read_until(b'\n', &mut bytes)? {
                0 => return Ok(None),
                MAX_LINE => {
                    let number = self.number;
                    let limit = MAX_LINE >> 20;
                    return Err(io::Error::other(format!("line {number} is over {limit} MiB")));
                }
                _ => {}
            }
        }
        Ok(Some(Line { number: self.number, bytes: bytes.trim_ascii().to_vec() }))
    }
}

impl<R: Read> Iterator for Lines<R> {
    type Item = io::Result<Line>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}
