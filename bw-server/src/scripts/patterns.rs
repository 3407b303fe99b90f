//! Counts the steps of a string search before Lua makes it.
//!
//! Lua's library counts none, and a pattern that backtracks can take years on a short text.

/// Lua refuses a pattern that goes deeper.
const MAX_DEPTH: usize = 200;
/// The end of a capture of a position, which as a reference matches no text.
const POSITION: usize = usize::MAX;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Search {
    /// `find` with no special characters.
    Plain,
    /// `find` and `match`.
    First,
    /// `gsub`.
    All,
    /// `gmatch`, for which `^` is no anchor.
    Each,
}

/// The steps that a search from `start` takes. It gives up once they pass `limit`.
pub(super) fn steps(
    text: &[u8],
    pattern: &[u8],
    start: usize,
    search: Search,
    limit: usize,
) -> usize {
    let mut matcher = Matcher { text, captures: Vec::new(), steps: 0, limit };
    // For a malformed pattern, Lua stops at the same place with its own error.
    matcher.search(pattern, start, search).ok();
    matcher.steps
}

/// The limit is passed, or the pattern is malformed.
struct Stop;

struct Matcher<'a> {
    text: &'a [u8],
    /// Each one's start, and its end once it is closed.
    captures: Vec<(usize, Option<usize>)>,
    steps: usize,
    limit: usize,
}

impl Matcher<'_> {
    fn spend(&mut self, steps: usize) -> Result<(), Stop> {
        self.steps += steps;
        if self.steps > self.limit { Err(Stop) } else { Ok(()) }
    }

    fn search(&mut self, pattern: &[u8], mut at: usize, search: Search) -> Result<(), Stop> {
        let anchored =
            pattern.strip_prefix(b"^").filter(|_| matches!(search, Search::First | Search::All));
        let mut last_end = None;
        while at <= self.text.len() {
            self.captures.clear();
            let end = match search {
                Search::Plain => self.literal(at, pattern)?,
                _ => self.rest(at, anchored.unwrap_or(pattern), 0)?,
            };
            let is_done = end.is_some() && matches!(search, Search::Plain | Search::First);
            if is_done || anchored.is_some() {
                break;
            }
            at = end.filter(|_| end != last_end).unwrap_or(at + 1);
            last_end = end.or(last_end);
        }
        Ok(())
    }

    /// Where a match of the rest of a pattern ends, if there is one at `at`.
    fn rest(
        &mut self,
        mut at: usize,
        mut pattern: &[u8],
        depth: usize,
    ) -> Result<Option<usize>, Stop> {
        if depth > MAX_DEPTH {
            return Err(Stop);
        }
        loop {
            self.spend(1)?;
            let (end, after) = match *pattern {
                [] => return Ok(Some(at)),
                [b'$'] => return Ok((at == self.text.len()).then_some(at)),
                [b'(' | b')', ..] => return self.capture(at, pattern, depth + 1),
                [b'%', b'b', open, close, ref after @ ..] => {
                    (self.balanced(at, open, close)?, after)
                }
                [b'%', b'f', ref after @ ..] => {
                    let (set, after) = split_item(after)?;
                    self.spend(set.len())?;
                    let is_in = |at: usize| holds(set, self.text.get(at).copied().unwrap_or(0));
                    ((!is_in(at.wrapping_sub(1)) && is_in(at)).then_some(at), after)
                }
                [b'%', digit @ b'0'..=b'9', ref after @ ..] => {
                    let index = usize::from(digit.wrapping_sub(b'1'));
                    let Some(&(start, Some(end))) = self.captures.get(index) else {
                        return Err(Stop);
                    };
                    let Some(captured) = self.text.get(start..end) else { return Ok(None) };
                    (self.literal(at, captured)?, after)
                }
                _ => match split_item(pattern)? {
                    (item, [b'?' | b'*' | b'-', after @ ..]) if !self.is_at(at, item)? => {
                        (Some(at), after)
                    }
                    (item, [kind @ (b'*' | b'+' | b'-'), after @ ..]) => {
                        return self.repeated(at, item, *kind, after, depth + 1);
                    }
                    (_, [b'?', after @ ..]) => match self.rest(at + 1, after, depth + 1)? {
                        None => (Some(at), after),
                        found => return Ok(found),
                    },
                    (item, after) => (self.is_at(at, item)?.then_some(at + 1), after),
                },
            };
            let Some(end) = end else { return Ok(None) };
            at = end;
            pattern = after;
        }
    }

    /// `pattern` starts with a bracket.
    fn capture(&mut self, at: usize, pattern: &[u8], depth: usize) -> Result<Option<usize>, Stop> {
        let mut after = &pattern[1..];
        let index = if pattern[0] == b'(' {
            let is_position = after.first() == Some(&b')');
            after = &after[usize::from(is_position)..];
            self.captures.push((at, is_position.then_some(POSITION)));
            None
        } else {
            let index = self.captures.iter().rposition(|(_, end)| end.is_none()).ok_or(Stop)?;
            self.captures[index].1 = Some(at);
            Some(index)
        };
        let end = self.rest(at, after, depth)?;
        match index {
            _ if end.is_some() => {}
            Some(index) => self.captures[index].1 = None,
            None => drop(self.captures.pop()),
        }
        Ok(end)
    }

    /// `-` tries the fewest repeats first, and the other kinds the most.
    fn repeated(
        &mut self,
        start: usize,
        item: &[u8],
        kind: u8,
        after: &[u8],
        depth: usize,
    ) -> Result<Option<usize>, Stop> {
        let mut at = start;
        if kind == b'-' {
            loop {
                let end = self.rest(at, after, depth)?;
                if end.is_some() || !self.is_at(at, item)? {
                    return Ok(end);
                }
                at += 1;
            }
        }
        while self.is_at(at, item)? {
            at += 1;
        }
        for at in (start + usize::from(kind == b'+')..=at).rev() {
            if let Some(end) = self.rest(at, after, depth)? {
                return Ok(Some(end));
            }
        }
        Ok(None)
    }

    fn balanced(&mut self, at: usize, open: u8, close: u8) -> Result<Option<usize>, Stop> {
        if self.text.get(at) != Some(&open) {
            return Ok(None);
        }
        let mut depth = 1;
        for (at, &byte) in self.text.iter().enumerate().skip(at + 1) {
            self.spend(1)?;
            depth += if byte == close { -1 } else { i64::from(byte == open) };
            if depth == 0 {
                return Ok(Some(at + 1));
            }
        }
        Ok(None)
    }

    fn literal(&mut self, at: usize, wanted: &[u8]) -> Result<Option<usize>, Stop> {
        let same = self.text[at..].iter().zip(wanted).take_while(|(a, b)| a == b).count();
        self.spend(1 + same)?;
        Ok((same == wanted.len()).then_some(at + same))
    }

    fn is_at(&mut self, at: usize, item: &[u8]) -> Result<bool, Stop> {
        self.spend(1 + item.len() / 4)?;
        Ok(self.text.get(at).is_some_and(|&byte| holds(item, byte)))
    }
}

/// Splits off what stands for one character: itself, a class or a set.
fn split_item(pattern: &[u8]) -> Result<(&[u8], &[u8]), Stop> {
    let mut length = 1 + usize::from(matches!(pattern, [b'%', ..] | [b'[', b'^', ..]));
    if let [b'[', ..] = pattern {
        // A set's first member may be a `]`.
        loop {
            length += 1 + usize::from(*pattern.get(length).ok_or(Stop)? == b'%');
            if pattern.get(length) == Some(&b']') {
                break;
            }
        }
        length += 1;
    }
    pattern.split_at_checked(length).ok_or(Stop)
}

fn holds(item: &[u8], byte: u8) -> bool {
    match item {
        [b'.'] => true,
        [b'[', b'^', members @ .., b']'] => !is_among(members, byte),
        [b'[', members @ .., b']'] => is_among(members, byte),
        _ => is_among(item, byte),
    }
}

fn is_among(mut members: &[u8], byte: u8) -> bool {
    loop {
        let (is_it, later) = match *members {
            [] => return false,
            [b'%', class, ref later @ ..] => (is_in_class(class, byte), later),
            [low, b'-', high, ref later @ ..] => ((low..=high).contains(&byte), later),
            [only, ref later @ ..] => (only == byte, later),
        };
        if is_it {
            return true;
        }
        members = later;
    }
}

fn is_in_class(class: u8, byte: u8) -> bool {
    let is_in = match class.to_ascii_lowercase() {
        b'a' => byte.is_ascii_alphabetic(),
        b'c' => byte.is_ascii_control(),
        b'd' => byte.is_ascii_digit(),
        b'g' => byte.is_ascii_graphic(),
        b'l' => byte.is_ascii_lowercase(),
        b'p' => byte.is_ascii_punctuation(),
        b's' => matches!(byte, b' ' | b'\t'..=b'\r'),
        b'u' => byte.is_ascii_uppercase(),
        b'w' => byte.is_ascii_alphanumeric(),
        b'x' => byte.is_ascii_hexdigit(),
        b'z' => byte == 0,
        _ => return class == byte,
    };
    is_in != class.is_ascii_uppercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_goes_the_way_that_lua_goes() {
        let lua = mlua::Lua::new();
        let find = "local ok, _, last = pcall(string.find, ...) return ok, ok and last or nil";
        let find = lua.load(find).into_function().unwrap();
        let pieces = "a b . %a %S %( [ab] [^a] [a-c] []%d] * + - ? ( ) %b() %f[a] %1 $ [ %";
        let pieces = Vec::from_iter(pieces.split(' '));
        let mut random = fastrand::Rng::with_seed(1);
        let mut found = 0;
        for _ in 0..30_000 {
            let pattern: String =
                (0..random.usize(..7)).map(|_| *random.choice(&pieces).unwrap()).collect();
            let text: String = (0..random.usize(..9))
                .map(|_| *random.choice(b"aab()] 1").unwrap() as char)
                .collect();
            let mut matcher =
                Matcher { text: text.as_bytes(), captures: Vec::new(), steps: 0, limit: 1 << 20 };
            let ours = matcher.rest(0, pattern.as_bytes(), 0).ok();
            let (is_valid, end): (bool, Option<usize>) =
                find.call((&*text, format!("^{pattern}"))).unwrap();
            if is_valid {
                assert_eq!(ours, Some(end), "{pattern:?} in {text:?}");
                found += usize::from(end.is_some());
            }
        }
        assert!(found > 3000);
    }
}
