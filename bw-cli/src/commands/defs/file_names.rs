//! Entity names as file names. Definitions are other people's files, and a name can be `../x`.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// A name for each entity type's files: one part of a path on any system, and unique even where
/// letter case does not count.
#[derive(Clone)]
pub(super) struct FileNames(Arc<HashMap<String, String>>);

impl FileNames {
    pub(super) fn new<'n>(names: impl Iterator<Item = &'n str>) -> Self {
        let mut taken = HashSet::new();
        let mut files = HashMap::new();
        for (index, name) in names.enumerate() {
            let file = escape(name);
            let is_free = taken.insert(file.to_lowercase()) && !is_device(&file);
            files.insert(name.to_owned(), if is_free { file } else { format!("{file}~~{index}") });
        }
        Self(Arc::new(files))
    }

    pub(super) fn get(&self, name: &str) -> String {
        self.0.get(name).cloned().unwrap_or_else(|| escape(name))
    }
}

/// With `~`, where `%` is usual, the result can stand in a URL as it is.
fn escape(name: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-');
    let spell = |c: char| c.to_string().bytes().map(|byte| format!("~{byte:02X}")).collect();
    name.chars().map(|c| if is_plain(c) { c.to_string() } else { spell(c) }).collect()
}

/// Windows takes these for devices, in any folder and with any extension.
pub(super) fn is_device(name: &str) -> bool {
    let name = name.to_lowercase();
    let port = name.strip_prefix("com").or(name.strip_prefix("lpt"));
    ["con", "prn", "aux", "nul"].contains(&&*name)
        || port.is_some_and(|port| port.chars().count() == 1 && port.starts_with(char::is_numeric))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_becomes_one_harmless_part_of_a_path() {
        let cases = [
            ("Avatar", "Avatar"),
            ("AVATAR", "AVATAR~~1"),
            ("../up", "~2E~2E~2Fup"),
            ("..", "~2E~2E"),
            ("C:\\x", "C~3A~5Cx"),
            ("a~2E", "a~7E2E"),
            ("Con", "Con~~6"),
            ("COM1", "COM1~~7"),
            ("Combat", "Combat"),
            ("Größe", "Größe"),
        ];
        let names = FileNames::new(cases.iter().map(|(name, _)| *name));
        assert_eq!(cases.map(|(name, _)| names.get(name)), cases.map(|(_, file)| file));
    }
}
