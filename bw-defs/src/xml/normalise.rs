//! Rewrites the engine's lax XML as XML that roxmltree takes.
//!
//! The engine allows any bytes in names, values and comments, so all three are spelt here in ASCII
//! letters and digits, with `_XX` for any other byte. Attributes become the children that the engine
//! makes of them. Whether the tags form a tree is left to the parser.

use std::sync::Arc;

use super::node::{name_too_long, nested_too_deep};
use crate::source::Source;
use crate::{Error, Warning, limits};

#[derive(Default)]
pub(super) struct Normalised {
    /// Pure ASCII, with the line breaks that stood between tokens.
    pub(super) xml: String,
    /// Where each token begins, in `xml` and in the source.
    tokens: Vec<(usize, usize)>,
}

impl Normalised {
    /// Where the token that holds this offset of `xml` begins in the source.
    pub(super) fn source_offset(&self, offset: usize) -> usize {
        let following = self.tokens.partition_point(|&(start, _)| start <= offset);
        following.checked_sub(1).map_or(0, |token| self.tokens[token].1)
    }

    fn push(&mut self, source_offset: usize, open: &str, content: &[u8], close: &str) {
        self.tokens.push((self.xml.len(), source_offset));
        self.xml.push_str(open);
        for &byte in content {
            if byte.is_ascii_alphanumeric() {
                self.xml.push(byte.into());
            } else {
                let digit = |nibble: u8| char::from(b"0123456789ABCDEF"[usize::from(nibble)]);
                self.xml.extend(['_', digit(byte >> 4), digit(byte & 15)]);
            }
        }
        self.xml.push_str(close);
    }

    /// The `n` lets a name begin with a digit, or be empty.
    fn start_tag(&mut self, source_offset: usize, name: &[u8]) {
        self.push(source_offset, "<n", name, ">");
    }

    fn end_tag(&mut self, source_offset: usize, name: &[u8]) {
        self.push(source_offset, "</n", name, ">");
    }

    /// The instruction keeps the parser from joining two runs of text that touch.
    fn value(&mut self, source_offset: usize, value: &[u8]) {
        self.push(source_offset, "<?value?>", value, "");
    }
}

/// The bytes that a normalised value or comment stands for.
pub(super) fn decode(text: &str) -> Vec<u8> {
    let mut pieces = text.split('_');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for (hex, rest) in pieces.filter_map(|piece| piece.split_at_checked(2)) {
        if let Ok(byte) = u8::from_str_radix(hex, 16) {
            bytes.push(byte);
        }
        bytes.extend(rest.as_bytes());
    }
    bytes
}

pub(super) fn decode_name(name: &str) -> String {
    String::from_utf8_lossy(&decode(name.strip_prefix('n').unwrap_or(name))).into_owned()
}

/// Stops where the root ends: the engine ignores whatever follows.
pub(super) fn normalise(
    source: &Arc<Source>,
    warnings: &mut Vec<Warning>,
) -> Result<Normalised, Error> {
    let mut scanner = Scanner { source, warnings, at: 0, depth: 0, out: Normalised::default() };
    loop {
        scanner.blanks();
        let rest = scanner.rest();
        if rest.is_empty() {
            return scanner.end_of_file();
        } else if rest.starts_with(b"<!--") {
            scanner.comment()?;
        } else if rest.starts_with(b"<?") {
            scanner.enclosed("<?", "?>")?;
        } else if rest.starts_with(b"<!") {
            scanner.declaration()?;
        } else if rest.starts_with(b"<") {
            scanner.tag()?;
            if scanner.depth == 0 {
                return Ok(scanner.out);
            }
        } else {
            scanner.text()?;
        }
    }
}

struct Scanner<'a> {
    source: &'a Arc<Source>,
    warnings: &'a mut Vec<Warning>,
    at: usize,
    depth: usize,
    out: Normalised,
}

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.source.bytes[self.at..]
    }

    fn error(&self, message: impl AsRef<str>) -> Error {
        Error::at(self.source, self.at, message)
    }

    fn blanks(&mut self) {
        while let [blank @ (b' ' | b'\t' | b'\r' | b'\n'), following @ ..] = self.rest() {
            if *blank == b'\n' || *blank == b'\r' && following.first() != Some(&b'\n') {
                self.out.xml.push('\n');
            }
            self.at += 1;
        }
    }

    /// Closes what is still open with a wrong name, so that the parser reports the first mismatch in
    /// the file, which is nearer to the mistake than the end is.
    fn end_of_file(mut self) -> Result<Normalised, Error> {
        if self.depth == 0 {
            return Err(Error::at(self.source, 0, "the file has no root element"));
        }
        self.out.end_tag(self.at, b"/");
        Ok(self.out)
    }

    /// Consumes and gives what lies between `open` and the next `close`.
    fn enclosed(&mut self, open: &str, close: &str) -> Result<&'a [u8], Error> {
        let body = &self.rest()[open.len()..];
        let len = body
            .windows(close.len())
            .position(|window| window == close.as_bytes())
            .ok_or_else(|| self.error(format!("this `{open}` has no `{close}`")))?;
        self.at += open.len() + len + close.len();
        Ok(&body[..len])
    }

    fn comment(&mut self) -> Result<(), Error> {
        let body = &self.rest()["<!--".len()..];
        let mut depth = 1_usize;
        for end in 1..=body.len() {
            match body[..end] {
                [.., b'-', b'-', b'>'] => depth -= 1,
                [.., b'<', b'!', b'-', b'-'] => depth += 1,
                _ => continue,
            }
            if depth == 0 {
                self.out.push(self.at, "<!--", &body[..end - "-->".len()], "-->");
                self.at += "<!--".len() + end;
                return Ok(());
            }
        }
        Err(self
            .error("this comment is never closed")
            .with_help("comments nest in definition files: each `<!--` needs its own `-->`"))
    }

    fn declaration(&mut self) -> Result<(), Error> {
        let start = self.at;
        if self.depth == 0 {
            let message =
                "a DOCTYPE or other `<!` declaration cannot stand before the root element";
            return Err(self.error(message).with_help("remove it: the engine refuses it too"));
        } else if self.rest().starts_with(b"<![CDATA[") {
            let value = self.enclosed("<![CDATA[", "]]>")?;
            self.out.value(start, value);
        } else if let [_, _, b'-' | b'[', ..] | [_, _] = self.rest() {
            return Err(self.error("expected `<!--` or `<![CDATA[`"));
        } else {
            let message = "this is not a comment; the engine reads what follows as text and tags";
            self.warnings.push(self.error(message));
            self.at += 3;
        }
        Ok(())
    }

    fn text(&mut self) -> Result<(), Error> {
        if self.depth == 0 {
            return Err(self.error("the file is neither XML nor packed XML").with_help(
                "a text file must begin with `<` and be in an encoding that extends ASCII, such as \
                 UTF-8; the engine cannot read UTF-16",
            ));
        }
        let run = trim_end(split_before(self.rest(), |byte| byte == b'<').0);
        self.out.value(self.at, &resolve_references(run));
        self.at += run.len();
        Ok(())
    }

    fn tag(&mut self) -> Result<(), Error> {
        let start = self.at;
        let content = trim_end(self.enclosed("<", ">")?);
        if let Some(name) = content.strip_prefix(b"/") {
            if self.depth == 0 {
                return Err(Error::at(self.source, start, "the file begins with an end tag"));
            }
            self.check_name(start, name)?;
            self.out.end_tag(start, name);
            self.depth -= 1;
            return Ok(());
        }

        if self.depth >= limits::XML_DEPTH {
            return Err(Error::at(self.source, start, nested_too_deep()));
        }
        let unclosed = content.strip_suffix(b"/");
        let (name, attributes) =
            split_before(unclosed.unwrap_or(content), |byte| byte == b'/' || is_blank(byte));
        self.check_name(start, name)?;
        self.out.start_tag(start, name);
        self.attributes(start + 1 + name.len() + attributes.len(), attributes)?;
        match unclosed {
            Some(_) => self.out.end_tag(start, name),
            None => self.depth += 1,
        }
        Ok(())
    }

    /// `list` begins with the byte that ended the tag's name, and ends at the offset `end`.
    fn attributes(&mut self, end: usize, list: &[u8]) -> Result<(), Error> {
        let mut rest = trim_start(list.get(1..).unwrap_or_default());
        while !rest.is_empty() {
            let start = end - rest.len();
            let Some((name, value, following)) = split_attribute(rest) else {
                let message =
                    "this attribute lacks `=` or quotes, so it and those after it are ignored";
                self.warnings.push(Warning::at(self.source, start, message));
                break;
            };
            self.check_name(start, name)?;
            self.out.start_tag(start, name);
            self.out.value(start, &resolve_references(value));
            self.out.end_tag(start, name);
            rest = trim_start(following);
        }
        Ok(())
    }

    fn check_name(&self, start: usize, name: &[u8]) -> Result<(), Error> {
        if name.len() > limits::NAME_BYTES {
            return Err(Error::at(self.source, start, name_too_long()));
        }
        Ok(())
    }
}

/// The name and value of the first attribute, and what follows it.
fn split_attribute(list: &[u8]) -> Option<(&[u8], &[u8], &[u8])> {
    let (name, rest) = split_before(list, |byte| byte == b'=' || is_blank(byte));
    let [quote @ (b'"' | b'\''), rest @ ..] = trim_start(trim_start(rest).strip_prefix(b"=")?)
    else {
        return None;
    };
    let (value, rest) = split_before(rest, |byte| byte == *quote);
    Some((name, value, rest.get(1..)?))
}

/// An unknown reference stays as it is written, and the last one of a value needs no `;`.
fn resolve_references(mut text: &[u8]) -> Vec<u8> {
    const MAX_REFERENCE: usize = 29;
    let mut resolved = Vec::with_capacity(text.len());
    while let [first, rest @ ..] = text {
        text = rest;
        let mut byte = *first;
        if byte == b'&' {
            let near = &rest[..rest.len().min(MAX_REFERENCE + 1)];
            let (name, _) = split_before(near, |byte| byte == b';');
            if let Some(meant) = referenced_byte(name).filter(|_| name.len() <= MAX_REFERENCE) {
                byte = meant;
                text = rest.get(name.len() + 1..).unwrap_or_default();
            }
        }
        resolved.push(byte);
    }
    resolved
}

/// To the engine a number is one byte, not a code point.
fn referenced_byte(name: &[u8]) -> Option<u8> {
    let number = |digits, radix| u32::from_str_radix(str::from_utf8(digits).ok()?, radix).ok();
    match name {
        b"amp" => Some(b'&'),
        b"lt" => Some(b'<'),
        b"gt" => Some(b'>'),
        b"quot" => Some(b'"'),
        b"apos" => Some(b'\''),
        [b'#', b'x', digits @ ..] => number(digits, 16).map(|code| code as u8),
        [b'#', digits @ ..] => number(digits, 10).map(|code| code as u8),
        _ => None,
    }
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

fn split_before(bytes: &[u8], stop: impl Fn(u8) -> bool) -> (&[u8], &[u8]) {
    bytes.split_at(bytes.iter().position(|&byte| stop(byte)).unwrap_or(bytes.len()))
}

fn trim_start(bytes: &[u8]) -> &[u8] {
    split_before(bytes, |byte| !is_blank(byte)).1
}

fn trim_end(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().rposition(|&byte| !is_blank(byte)).map_or(0, |last| last + 1)]
}
