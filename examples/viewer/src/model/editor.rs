//! The line that the user types in.

use super::Key;

/// In bytes, and well within the largest call.
const MAX_LINE: usize = 400;

#[derive(Default)]
pub(crate) struct Editor {
    is_open: bool,
    before: String,
    after: String,
    history: Vec<String>,
    /// How many lines back the user has gone.
    recalled: usize,
}

impl Editor {
    pub(crate) fn is_open(&self) -> bool {
        self.is_open
    }

    /// The text on each side of the cursor.
    pub(crate) fn halves(&self) -> (&str, &str) {
        (&self.before, &self.after)
    }

    pub(super) fn open(&mut self, start: &str) {
        if !self.is_open {
            self.is_open = true;
            self.recalled = 0;
            self.before = start.into();
            self.after = String::new();
        }
    }

    /// Returns the line once it is entered.
    pub(super) fn press(&mut self, key: Key) -> Option<String> {
        let Self { before, after, .. } = self;
        match key {
            Key::Char(c) if !c.is_control() && before.len() + after.len() < MAX_LINE => {
                before.push(c)
            }
            Key::Backspace => {
                before.pop();
            }
            Key::Delete if !after.is_empty() => {
                after.remove(0);
            }
            Key::Left => {
                if let Some(c) = before.pop() {
                    after.insert(0, c);
                }
            }
            Key::Right if !after.is_empty() => before.push(after.remove(0)),
            Key::Home => after.insert_str(0, &std::mem::take(before)),
            Key::End => before.push_str(&std::mem::take(after)),
            Key::Up => self.recall(self.recalled + 1),
            Key::Down if self.recalled > 0 => self.recall(self.recalled - 1),
            Key::Escape => self.is_open = false,
            Key::Enter => {
                let line = format!("{before}{after}").trim().to_owned();
                self.is_open = false;
                if !line.is_empty() {
                    self.history.push(line.clone());
                    return Some(line);
                }
            }
            _ => {}
        }
        None
    }

    fn recall(&mut self, back: usize) {
        if let Some(index) = self.history.len().checked_sub(back) {
            self.before = self.history.get(index).cloned().unwrap_or_default();
            self.after = String::new();
            self.recalled = back;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn enter(editor: &mut Editor, start: &str, keys: &[Key]) -> Option<String> {
        editor.open(start);
        for &key in keys {
            editor.press(key);
        }
        editor.press(Key::Enter)
    }

    #[test]
    fn it_edits_by_character_and_recalls() {
        use Key::*;
        let editor = &mut Editor::default();
        let keys = [Left, Backspace, Char('ü'), Home, Left, Delete, End, Right, Char('\u{1b}')];
        assert_eq!(enter(editor, "xéжz", &keys).as_deref(), Some("éüz"));
        assert_eq!(enter(editor, "two", &[]).as_deref(), Some("two"));
        assert_eq!(enter(editor, "", &[Up, Up, Up]).as_deref(), Some("éüz"));
        assert_eq!(enter(editor, "", &[Up, Down]), None);
        assert_eq!(enter(editor, "", &[Char('a'); 1000]).unwrap().len(), MAX_LINE);
    }
}
