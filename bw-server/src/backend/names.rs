//! Which names are valid, and which spellings are one name.

use std::sync::LazyLock;

use caseless::Caseless;
use regex_syntax::hir::{Class, ClassUnicode, HirKind};
use unicode_normalization::UnicodeNormalization;

/// The characters that are not drawn, such as the zero-width space.
static INVISIBLE: LazyLock<ClassUnicode> = LazyLock::new(|| {
    match regex_syntax::parse(r"\p{Default_Ignorable_Code_Point}").map(|it| it.into_kind()) {
        Ok(HirKind::Class(Class::Unicode(class))) => class,
        other => unreachable!("a Unicode property is a class of characters, not {other:?}"),
    }
});

/// The most bytes in a name or a password, as on a stock server.
pub(crate) const MAX_CREDENTIAL: usize = 256;

pub(crate) fn is_valid_name(name: &str) -> bool {
    (1..=MAX_CREDENTIAL).contains(&name.len())
        && name == name.trim()
        && !name.contains(char::is_control)
}

/// What is equal for names that differ only by case, width or invisible characters: Unicode's
/// NFKC case folding, with no blank at either end. It is empty if nothing in the name shows.
///
/// Keys are stored in `server.db`, so a change to them needs a migration.
pub(crate) fn name_key(name: &str) -> String {
    let visible = name.chars().filter(|&c| !is_invisible(c));
    // Twice, as the standard has it: decomposing `㎒` brings out capitals.
    let folded = visible.nfd().default_case_fold().nfkd().default_case_fold().nfkc();
    // A blank can hide behind an invisible character.
    folded.collect::<String>().trim().into()
}

/// The name of the account that a login as `name` is for, given the accounts with its key. Among
/// several, only the exact spelling can choose.
pub(super) fn stored_spelling(name: &str, namesakes: &[String]) -> String {
    match namesakes {
        [only] => only.clone(),
        _ => name.into(),
    }
}

fn is_invisible(c: char) -> bool {
    INVISIBLE.iter().any(|range| (range.start()..=range.end()).contains(&c))
}

#[cfg(test)]
mod tests {
    use super::name_key;

    #[test]
    fn case_width_and_invisible_characters_are_folded_away() {
        for (name, key) in [
            ("alice", "alice"),
            ("ALICE", "alice"),
            ("Ａｌｉｃｅ", "alice"),
            ("𝐀lice", "alice"),
            ("a\u{200B}l\u{AD}i\u{202E}c\u{FE0F}e\u{E0041}\u{3164}", "alice"),
            ("\u{200B} alice\u{A0}\u{2060}", "alice"),
            ("Mad\u{3000}Hatter", "mad hatter"),
            ("ZOE\u{308}", "zoë"),
            ("Zoe\u{200D}\u{308}", "zoë"),
            ("Straße", "strasse"),
            ("STRAẞE", "strasse"),
            ("Οδυσσεύς", "οδυσσεύσ"),
            ("ｶﾞﾝ", "ガン"),
            ("㎒", "mhz"),
            ("\u{200B}", ""),
            ("\u{3164} \u{FEFF}", ""),
        ] {
            assert_eq!(name_key(name), key, "{name:?}");
        }
    }

    #[test]
    fn accents_scripts_and_inner_blanks_tell_names_apart() {
        for name in ["alicé", "\u{430}lice", "al ice", "al\u{131}ce"] {
            assert_eq!(name_key(name), name);
        }
    }
}
