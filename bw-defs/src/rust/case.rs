//! Turning any name into a Rust identifier that is free in its scope.

use std::collections::{HashMap, HashSet};

const KEYWORDS: &str = "Self abstract as async await become box break const continue crate do dyn \
    else enum extern false final fn for gen if impl in let loop macro match mod move mut override \
    priv pub ref return self static struct super trait true try type typeof unsafe unsized use \
    virtual where while yield";

/// Names that generated code uses as they are, and that users expect to keep their meaning.
pub(super) const PRELUDE: &str = "AsMut AsRef AsyncFn AsyncFnMut AsyncFnOnce Box Clone Copy Default \
    DoubleEndedIterator Drop Eq Err ExactSizeIterator Extend Fn FnMut FnOnce From FromIterator \
    Future Into IntoFuture IntoIterator Iterator None Ok Option Ord PartialEq PartialOrd Result \
    Send Sized Some String Sync ToOwned ToString TryFrom TryInto Unpin Vec G U";

/// Modules that generated code refers to, and the primitive types.
pub(super) const MODULES: &str = "alloc bool bw bw_generated bw_runtime bw_server char core f32 f64 i8 i16 \
    i32 i64 i128 interfaces isize server std str types u8 u16 u32 u64 u128 user_types usize";

/// Splits at punctuation and where the case changes: `onNPCHit2` is on, npc, hit2.
fn words(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.chars().collect();
    let mut words = vec![String::new()];
    for (at, &letter) in letters.iter().enumerate() {
        let follows = |test: fn(&char) -> bool| at > 0 && test(&letters[at - 1]);
        let starts_word = letter.is_ascii_uppercase()
            && (follows(char::is_ascii_lowercase)
                || letters.get(at + 1).is_some_and(char::is_ascii_lowercase));
        if starts_word || !letter.is_ascii_alphanumeric() {
            words.push(String::new());
        }
        let word = words.last_mut().expect("there is always a word");
        match letter {
            _ if letter.is_ascii_alphanumeric() => word.push(letter.to_ascii_lowercase()),
            _ if letter.is_ascii() => {}
            _ => {
                *word = format!("u{:x}", u32::from(letter));
                words.push(String::new());
            }
        }
    }
    words.retain(|word| !word.is_empty());
    if words.is_empty() { vec!["unnamed".into()] } else { words }
}

fn guard_digit(identifier: String) -> String {
    if identifier.starts_with(|first: char| first.is_ascii_digit()) {
        return format!("_{identifier}");
    }
    identifier
}

pub(super) fn snake(name: &str) -> String {
    guard_digit(words(name).join("_"))
}

pub(super) fn camel(name: &str) -> String {
    let capitalise = |word: String| word[..1].to_ascii_uppercase() + &word[1..];
    guard_digit(words(name).into_iter().map(capitalise).collect())
}

/// Names that must differ from each other.
#[derive(Clone, Default)]
pub(super) struct Scope {
    taken: HashSet<String>,
    clashes: HashMap<String, usize>,
}

impl Scope {
    /// A scope in which these space-separated names are taken.
    pub(super) fn reserving(names: &[&str]) -> Self {
        let taken = names.iter().flat_map(|names| names.split_whitespace()).map(String::from);
        Self { taken: taken.collect(), clashes: HashMap::new() }
    }

    /// The first of `wanted`, `wanted_`, `wanted_2`, `wanted_3`, … that is free.
    pub(super) fn claim(&mut self, wanted: String) -> String {
        let is_keyword = KEYWORDS.split_whitespace().any(|keyword| keyword == wanted);
        if !is_keyword && self.taken.insert(wanted.clone()) {
            return wanted;
        }
        loop {
            let clashes = self.clashes.entry(wanted.clone()).or_default();
            *clashes += 1;
            let name =
                if *clashes == 1 { format!("{wanted}_") } else { format!("{wanted}_{clashes}") };
            if self.taken.insert(name.clone()) {
                return name;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_split_into_words() {
        let cases = [
            ("onNPCHit2", "on_npc_hit2", "OnNpcHit2"),
            ("SHOP_OFFER", "shop_offer", "ShopOffer"),
            ("itemID", "item_id", "ItemId"),
            ("VECTOR3D", "vector3d", "Vector3d"),
            ("valueUint8Array", "value_uint8_array", "ValueUint8Array"),
            ("1st.place", "_1st_place", "_1stPlace"),
            ("größe", "gr_uf6_udf_e", "GrUf6UdfE"),
            ("_", "unnamed", "Unnamed"),
        ];
        for (name, in_snake, in_camel) in cases {
            assert_eq!((&*snake(name), &*camel(name)), (in_snake, in_camel));
        }
    }

    #[test]
    fn keywords_and_clashes_get_a_suffix() {
        let mut scope = Scope::reserving(&["cx"]);
        let claimed = ["type", "cx", "a", "a_2", "a", "a"].map(|name| scope.claim(name.into()));
        assert_eq!(claimed, ["type_", "cx_", "a", "a_2", "a_", "a_3"]);
    }
}
