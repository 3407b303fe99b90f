//! What the user can ask for, with a key or with a typed line.

use std::str::FromStr;
use std::time::Duration;

use bw_runtime::{BadLink, Pose, Vector3};

pub(super) const HELP: [&str; 8] = [
    "WASD, arrows or a click: walk. Wheel: zoom.",
    "Click or Tab: select. Right click: use. Esc: stop.",
    "/select NAME, TYPE or ID",
    "/fight  /use  /drop  /go X Z",
    "/w NAME TEXT: whisper",
    "/raw  /link  /link LOSS% DELAY_MS JITTER_MS",
    "/filter UPDATES: how far the filter stays behind",
    "/reconnect  /quit",
];
const MAX_DELAY_MS: f32 = 5000.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Key {
    Char(char),
    Enter,
    Escape,
    Tab,
    Backspace,
    Delete,
    Left,
    Right,
    Up,
    Down,
    Home,
    End,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Action {
    /// Opens the line, with this in it.
    Type(&'static str),
    Say(String),
    Whisper {
        to: String,
        text: String,
    },
    Go(Vector3),
    Select(String),
    SelectNext,
    Cancel,
    Fight,
    Use,
    Drop,
    ToggleRaw,
    ToggleLink,
    Link(BadLink),
    /// How many updates the filter stays behind.
    Filter(f32),
    Help,
    Reconnect,
    Quit,
}

impl Action {
    /// What a key does while the line is closed.
    pub(super) fn of_key(key: Key) -> Option<Self> {
        Some(match key {
            Key::Enter => Self::Type(""),
            Key::Tab => Self::SelectNext,
            Key::Escape => Self::Cancel,
            Key::Char(letter) => match letter.to_ascii_lowercase() {
                '/' => Self::Type("/"),
                'f' | ' ' => Self::Fight,
                'e' => Self::Use,
                'g' => Self::Drop,
                'r' => Self::ToggleRaw,
                'b' => Self::ToggleLink,
                'h' | '?' => Self::Help,
                _ => return None,
            },
            _ => return None,
        })
    }
}

/// A line is chat, unless it starts with a slash.
impl FromStr for Action {
    type Err = String;

    fn from_str(line: &str) -> Result<Self, String> {
        let Some(command) = line.strip_prefix('/') else { return Ok(Self::Say(line.into())) };
        Ok(match first_word(command) {
            ("w", rest) => match first_word(rest) {
                (_, "") => return Err("Usage: /w NAME TEXT".into()),
                (to, text) => Self::Whisper { to: to.into(), text: text.into() },
            },
            ("go", rest) => {
                let goal = numbers(rest).map(|[x, z]| Vector3::new(x, 0.0, z));
                let goal = goal.filter(|&it| Pose::at(it).is_possible());
                Self::Go(goal.ok_or("Usage: /go X Z, in metres")?)
            }
            ("select", "") => return Err("Usage: /select NAME, TYPE or ID".into()),
            ("select", name) => Self::Select(name.into()),
            ("link", "") => Self::ToggleLink,
            ("link", rest) => Self::Link(conditions(rest).ok_or(format!(
                "Usage: /link LOSS% DELAY_MS JITTER_MS, up to 100% and {MAX_DELAY_MS} ms"
            ))?),
            ("filter", rest) => match numbers(rest) {
                Some([updates @ 0.0..=7.0]) => Self::Filter(updates),
                _ => return Err("Usage: /filter UPDATES, from 0 to 7. It starts at 2".into()),
            },
            ("fight", "") => Self::Fight,
            ("use", "") => Self::Use,
            ("drop", "") => Self::Drop,
            ("raw", "") => Self::ToggleRaw,
            ("help", "") => Self::Help,
            ("reconnect", "") => Self::Reconnect,
            ("quit", "") => Self::Quit,
            _ => return Err(format!("{line} is no command. /help lists them")),
        })
    }
}

fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
    (word, rest.trim())
}

fn numbers<const N: usize>(text: &str) -> Option<[f32; N]> {
    let parsed = text.split_whitespace().map(|word| word.trim_end_matches('%').parse().ok());
    parsed.collect::<Option<Vec<_>>>()?.try_into().ok()
}

fn conditions(text: &str) -> Option<BadLink> {
    let [loss, latency, jitter] = numbers(text)?;
    let time =
        |ms: f32| (0.0..=MAX_DELAY_MS).contains(&ms).then(|| Duration::from_millis(ms as u64));
    Some(BadLink {
        loss: (0.0..=100.0).contains(&loss).then_some(loss / 100.0)?,
        latency: time(latency)?,
        jitter: time(jitter)?,
        ..BadLink::POOR
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_chat_or_commands() {
        let parse = |line: &str| line.parse::<Action>().unwrap();
        assert_eq!(parse("go /quit"), Action::Say("go /quit".into()));
        assert_eq!(parse("/go -3 4.5"), Action::Go(Vector3::new(-3.0, 0.0, 4.5)));
        assert_eq!(parse("/select Old Snarl"), Action::Select("Old Snarl".into()));
        assert_eq!(
            parse("/w Scout  a b"),
            Action::Whisper { to: "Scout".into(), text: "a b".into() }
        );
        let latency = Duration::from_millis(200);
        let jitter = Duration::ZERO;
        let link = BadLink { loss: 0.25, latency, jitter, ..BadLink::POOR };
        assert_eq!(parse("/link 25% 200 0"), Action::Link(link));
    }

    #[test]
    fn bad_commands_say_what_is_wanted() {
        for line in [
            "/go 1",
            "/go nan 0",
            "/go 1e30 0",
            "/w Scout",
            "/link 101 0 0",
            "/link 1 -1 0",
            "/filter 8",
        ] {
            assert!(line.parse::<Action>().unwrap_err().starts_with("Usage"), "{line}");
        }
        assert!("/quit now".parse::<Action>().unwrap_err().contains("/help"));
    }
}
