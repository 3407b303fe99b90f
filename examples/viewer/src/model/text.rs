//! Makes any text safe to show, and makes it fit.

/// In characters.
const MAX_TEXT: usize = 500;

/// The text, cut to a bound, with all that the font cannot draw spelt out, as in `\u{1b}`.
///
/// That covers line ends, escapes and changes of direction. It also bounds the glyph cache.
pub(crate) fn printable(text: &str) -> String {
    let mut shown = String::new();
    for (count, c) in text.chars().enumerate() {
        match c {
            _ if count == MAX_TEXT => return shown + "…",
            ' '..='~' | '¡'..='¬' | '®'..='ſ' | 'Ά'..='ώ' | 'Ѐ'..='҂' | 'Ҋ'..='ӿ' => {
                shown.push(c)
            }
            '–' | '—' | '‘' | '’' | '“' | '”' | '•' | '…' | '€' => shown.push(c),
            _ => shown.extend(c.escape_default()),
        }
    }
    shown
}

/// Breaks text into lines no wider than `width`, between words where it can.
pub(crate) fn wrap(mut text: &str, width: f32, advance: impl Fn(char) -> f32) -> Vec<&str> {
    let mut lines = Vec::new();
    loop {
        let mut used = 0.0;
        let overflow = text.char_indices().find(|&(at, c)| {
            used += advance(c);
            used > width && at > 0
        });
        let Some((at, c)) = overflow else {
            lines.push(text);
            return lines;
        };
        let end = text[..at + c.len_utf8()].rfind(' ').filter(|&it| it > 0).unwrap_or(at);
        lines.push(&text[..end]);
        text = text[end..].trim_start_matches(' ');
        if text.is_empty() {
            return lines;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_are_spelt_out_and_length_is_bounded() {
        assert_eq!(printable("é ж\n\u{1b}[2J\u{9b}\u{202e}"), r"é ж\n\u{1b}[2J\u{9b}\u{202e}");
        assert_eq!(printable(&"ж".repeat(9999)), "ж".repeat(MAX_TEXT) + "…");
    }

    #[test]
    fn lines_break_between_words_or_else_anywhere() {
        assert_eq!(wrap("ab cd ef жжжжжжж", 5.0, |_| 1.0), ["ab cd", "ef", "жжжжж", "жж"]);
        assert_eq!(wrap("ab", 0.0, |_| 1.0), ["a", "b"]);
    }
}
