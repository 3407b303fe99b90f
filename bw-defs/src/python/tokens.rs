//! Cuts Python 2 source into logical lines of tokens.
//!
//! It works on bytes. Names are ASCII, so the encoding of comments and strings does not matter.

use super::undecidable::Undecidable;
use crate::source::Source;

const TAB_WIDTH: usize = 8;

/// A name, a number, an operator or a whole string with its quotes.
pub(super) type Token = String;

/// A line, together with those that brackets or a backslash join to it.
pub(super) struct Line {
    pub(super) indent: usize,
    /// Where its first token begins.
    pub(super) offset: usize,
    /// Never empty.
    pub(super) tokens: Vec<Token>,
}

pub(super) fn lines(source: &Source) -> Result<Vec<Line>, Undecidable> {
    let mut lexer = Lexer { source, at: 0 };
    let mut lines = Vec::new();
    while lexer.at < source.bytes.len() {
        let indent = lexer.indent();
        let offset = lexer.at;
        let tokens = lexer.rest_of_line()?;
        if !tokens.is_empty() {
            lines.push(Line { indent, offset, tokens });
        }
    }
    Ok(lines)
}

pub(super) fn is_name(token: &str) -> bool {
    token.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
}

pub(super) fn is_string(token: &str) -> bool {
    token.starts_with(['"', '\''])
}

pub(super) fn is_opening(token: &str) -> bool {
    matches!(token, "(" | "[" | "{")
}

pub(super) fn is_closing(token: &str) -> bool {
    matches!(token, ")" | "]" | "}")
}

/// The parts between each `separator` that is outside all brackets. There is at least one.
pub(super) fn split<'t>(tokens: &'t [Token], separator: &str) -> Vec<&'t [Token]> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate() {
        if is_opening(token) {
            depth += 1;
        } else if is_closing(token) {
            depth -= 1;
        } else if depth == 0 && token == separator {
            parts.push(&tokens[start..index]);
            start = index + 1;
        }
    }
    parts.push(&tokens[start..]);
    parts
}

/// The names of `a.b.c`, if the tokens are just that.
pub(super) fn dotted_name(tokens: &[Token]) -> Option<Vec<&str>> {
    let mut names = Vec::new();
    for part in split(tokens, ".") {
        match part {
            [name] if is_name(name) => names.push(name.as_str()),
            _ => return None,
        }
    }
    Some(names)
}

/// What stands before the brackets of `callee(arguments)` and what is in them, if the tokens are
/// just that.
pub(super) fn call(tokens: &[Token]) -> Option<(&[Token], &[Token])> {
    let open = tokens.iter().position(|token| token == "(")?;
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate().skip(open) {
        if is_opening(token) {
            depth += 1;
        } else if is_closing(token) {
            depth -= 1;
        }
        if depth == 0 {
            let is_last = index + 1 == tokens.len();
            return is_last.then(|| (&tokens[..open], &tokens[open + 1..index]));
        }
    }
    None
}

struct Lexer<'a> {
    source: &'a Source,
    at: usize,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.source.bytes[self.at..]
    }

    fn skip_while(&mut self, is_skipped: impl Fn(u8) -> bool) {
        self.at += self.rest().iter().take_while(|&&byte| is_skipped(byte)).count();
    }

    fn indent(&mut self) -> usize {
        let mut column = 0;
        loop {
            match self.rest() {
                [b' ', ..] => column += 1,
                [b'\t', ..] => column += TAB_WIDTH - column % TAB_WIDTH,
                [b'\x0C', ..] => column = 0,
                _ => return column,
            }
            self.at += 1;
        }
    }

    fn rest_of_line(&mut self) -> Result<Vec<Token>, Undecidable> {
        let start = self.at;
        let mut tokens = Vec::new();
        let mut depth = 0;
        loop {
            match self.rest() {
                [] => break,
                [b'\r' | b'\n', ..] if depth == 0 => {
                    self.at += 1;
                    break;
                }
                [b'#', ..] => self.skip_while(|byte| byte != b'\r' && byte != b'\n'),
                [b'\\', b'\r', b'\n', ..] => self.at += 3,
                [b'\\', b'\r' | b'\n', ..] => self.at += 2,
                [byte, ..] if byte.is_ascii_whitespace() => self.at += 1,
                _ => {
                    let token = self.token()?;
                    if is_opening(&token) {
                        depth += 1;
                    } else if is_closing(&token) {
                        depth -= 1;
                    }
                    tokens.push(token);
                }
            }
        }
        if depth != 0 {
            return Err(Undecidable::at(
                self.source,
                start,
                "the brackets of this line do not match",
            ));
        }
        Ok(tokens)
    }

    fn token(&mut self) -> Result<Token, Undecidable> {
        let start = self.at;
        let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
        match self.rest() {
            [b'"' | b'\'', ..] => self.skip_string()?,
            [byte, ..] if is_word(*byte) => self.skip_while(is_word),
            // Kept whole, so that a lone `=` always assigns.
            [b'=' | b'!' | b'<' | b'>', b'=', ..] => self.at += 2,
            [byte, ..] if byte.is_ascii_punctuation() => self.at += 1,
            _ => return Err(Undecidable::at(self.source, start, "this line is not Python 2")),
        }
        Ok(String::from_utf8_lossy(&self.source.bytes[start..self.at]).into_owned())
    }

    /// A prefix such as `r` needs no care: a backslash keeps a quote from ending any string.
    fn skip_string(&mut self) -> Result<(), Undecidable> {
        let start = self.at;
        let is_triple = self.rest().starts_with(b"'''") || self.rest().starts_with(b"\"\"\"");
        let quote = &self.rest()[..if is_triple { 3 } else { 1 }];
        self.at += quote.len();
        while !self.rest().starts_with(quote) {
            match self.rest() {
                [b'\\', b'\r', b'\n', ..] => self.at += 3,
                [b'\\', _, ..] => self.at += 2,
                [byte, ..] if is_triple || !b"\r\n".contains(byte) => self.at += 1,
                _ => return Err(Undecidable::at(self.source, start, "a string does not end")),
            }
        }
        self.at += quote.len();
        Ok(())
    }
}
