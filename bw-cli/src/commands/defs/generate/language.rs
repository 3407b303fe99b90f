//! What the generator needs to know of a language, and names that are safe in any.

use std::collections::HashSet;

use bw_defs::Encoding;

/// The rules by which one language spells names and types.
pub(super) trait Language {
    /// Whether nothing at all may have this name.
    fn is_keyword(&self, name: &str) -> bool;
    /// The names that no entity type or dict may have.
    fn taken_types(&self) -> Vec<&str>;
    /// The names that an entity type's own name is followed by, in the types that are made for it.
    fn entity_suffixes(&self) -> &[&str];
    /// The names that no method of a stub may have.
    fn taken_in_stubs(&self) -> Vec<&str>;
    /// The spelling of a field, a property or a mailbox's method, if it needs no identifier.
    fn key(&self, name: &str) -> Option<String>;
    fn scalar(&self, encoding: Encoding) -> String;
    fn sequence(&self, element: &str, length: Option<usize>) -> String;
    fn optional(&self, dict: &str) -> String;
    /// How code refers to the type that was generated for a dict.
    fn dict(&self, id: &str) -> String;
}

/// Identifiers that must differ from each other.
pub(super) struct Scope<'l> {
    language: &'l dyn Language,
    taken: HashSet<String>,
    /// Types have files of their own, and some systems do not tell letter case apart.
    ignores_case: bool,
}

impl<'l> Scope<'l> {
    pub(super) fn of_members(language: &'l dyn Language, taken: &[&str]) -> Self {
        Self { language, taken: taken.iter().map(|&it| it.into()).collect(), ignores_case: false }
    }

    pub(super) fn of_types(language: &'l dyn Language) -> Self {
        let taken = language.taken_types().into_iter().map(str::to_lowercase).collect();
        Self { language, taken, ignores_case: true }
    }

    /// The first of `name`, `name_`, `name_2`, `name_3`, … that is free, as an identifier.
    pub(super) fn claim(&mut self, name: &str) -> String {
        self.claim_with(name, &[])
    }

    /// Claims an identifier that is also free with each of `suffixes` after it.
    pub(super) fn claim_with(&mut self, name: &str, suffixes: &[&str]) -> String {
        let wanted = identifier(name);
        let numbered = (2..).map(|number| format!("{wanted}_{number}"));
        for id in [wanted.clone(), format!("{wanted}_")].into_iter().chain(numbered) {
            let forms = [""].iter().chain(suffixes).map(|suffix| format!("{id}{suffix}"));
            let forms = Vec::from_iter(forms.map(|form| self.fold(form)));
            if !self.language.is_keyword(&id) && !forms.iter().any(|it| self.taken.contains(it)) {
                self.taken.extend(forms);
                return id;
            }
        }
        unreachable!("the numbers do not run out")
    }

    /// The spelling of a field, a property or a mailbox's method.
    pub(super) fn key(&mut self, name: &str) -> String {
        self.language.key(name).unwrap_or_else(|| self.claim(name))
    }

    fn fold(&self, name: String) -> String {
        if self.ignores_case { name.to_lowercase() } else { name }
    }
}

/// A name in ASCII letters, digits and underscores, of a form that no compiler keeps for itself.
pub(super) fn identifier(name: &str) -> String {
    let spell = |letter: char| match letter {
        _ if letter.is_ascii_alphanumeric() => letter.to_string(),
        _ if letter.is_ascii() => "_".into(),
        _ => format!("u{:04x}", u32::from(letter)),
    };
    let spelled = String::from_iter(name.chars().map(spell));
    match spelled.as_bytes() {
        [b'a'..=b'z' | b'A'..=b'Z', ..] | [b'_', b'a'..=b'z', ..] => spelled,
        _ => format!("n{spelled}"),
    }
}

/// Text from the definitions as one line that cannot end a `/** */` comment or steer a compiler.
pub(super) fn comment(text: &str) -> String {
    let is_visible = |letter: &char| letter.is_ascii_graphic() || letter.is_alphanumeric();
    let words = text.split_whitespace().map(|word| word.chars().filter(is_visible).collect());
    let line = words.collect::<Vec<String>>().join(" ");
    line.replace("*/", "* /").replace("/*", "/ *").replace('@', "\\@")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_becomes_an_identifier() {
        let names = ["maxHealth", "_hp", "__FILE__", "2nd", "tank.fuel", "größe"];
        let expected = ["maxHealth", "_hp", "n__FILE__", "n2nd", "tank_fuel", "gru00f6u00dfe"];
        assert_eq!(names.map(identifier), expected);
    }

    #[test]
    fn a_comment_stays_a_comment() {
        assert_eq!(comment("a */*/ b\n\u{202e}@ts-ignore 体力"), "a * / * / b \\@ts-ignore 体力");
    }
}
