//! Rustdoc for generated items. Text from the definitions stays text.

use bw_defs::rust::{MethodNames, PropertyNames};
use bw_defs::{Exposure, MethodKind, Origin, Type};
use proc_macro2::TokenStream;
use quote::quote;

/// Longer type strings are cut: the Rust type beside them says the rest.
const LONGEST_TYPE: usize = 120;

/// Keeps any character from being read as Markdown or HTML, or upsetting the compiler.
pub(crate) fn text(raw: &str) -> String {
    let mut escaped = String::with_capacity(raw.len());
    let mut words = raw.split_whitespace().peekable();
    while let Some(word) = words.next() {
        let is_first = escaped.is_empty();
        for letter in word.chars() {
            let is_harmless = !is_first && ".,;'\"()?/%=+-".contains(letter);
            match letter {
                _ if letter.is_ascii_punctuation() && !is_harmless => {
                    escaped.extend(['\\', letter])
                }
                _ if letter.is_ascii_graphic() || letter.escape_debug().len() == 1 => {
                    escaped.push(letter)
                }
                _ => escaped.push(char::REPLACEMENT_CHARACTER),
            }
        }
        escaped.extend(words.peek().map(|_| ' '));
    }
    escaped
}

/// A name or a type in code style.
pub(crate) fn code(raw: &str) -> String {
    let is_safe =
        raw.chars().all(|letter| letter == ' ' || letter.is_ascii_graphic() && letter != '`');
    if is_safe { format!("`{raw}`") } else { text(raw) }
}

pub(crate) fn type_string(ty: &Type) -> String {
    let mut spelled = ty.to_string();
    if spelled.len() > LONGEST_TYPE {
        spelled.truncate(spelled.floor_char_boundary(LONGEST_TYPE));
        spelled.push_str(" ...");
    }
    code(&spelled)
}

/// The author's comment if there is one, then `facts` and where they are declared.
pub(crate) fn item(comment: Option<&str>, facts: &str, origin: &Origin) -> TokenStream {
    let comment = comment.map(|comment| format!(" {}\n\n", text(comment))).unwrap_or_default();
    let doc = format!("{comment} {facts} Declared at {}.", code(&origin.to_string()));
    quote!(#[doc = #doc])
}

pub(crate) fn line(text: &str) -> TokenStream {
    let doc = format!(" {text}");
    quote!(#[doc = #doc])
}

pub(crate) fn property(property: &PropertyNames<'_>) -> TokenStream {
    let def = property.def;
    let wire = match (def.client_index.filter(|_| def.flags.is_client()), def.message_id) {
        (Some(index), Some(id)) => format!(", index {index}, message {id}"),
        (Some(index), None) => format!(", index {index}"),
        (None, _) => String::new(),
    };
    let (name, ty) = (code(&property.full_name), type_string(&def.ty));
    item(
        def.comment.as_deref(),
        &format!("Property {name}: {ty}, `{}`{wire}.", def.flags),
        &def.origin,
    )
}

pub(crate) fn method(method: &MethodNames<'_>) -> TokenStream {
    let def = method.def;
    let types: Vec<_> = def.args.iter().map(|arg| type_string(&arg.ty)).collect();
    let args = if types.is_empty() { String::new() } else { format!(" with {}", types.join(", ")) };
    let callers = match (def.kind, def.exposure) {
        (MethodKind::Cell, Exposure::OwnClient) => ", `OWN_CLIENT`",
        (MethodKind::Cell, _) => ", `ALL_CLIENTS`",
        _ => "",
    };
    let sub_id = def.sub_id.map(|sub_id| format!(" with sub-id {sub_id}")).unwrap_or_default();
    let (side, name, id) = (def.kind.name(), code(&def.name), def.message_id.unwrap_or_default());
    let facts = format!(
        "The {side} method {name}{args}{callers}: index {}, message {id}{sub_id}.",
        method.index
    );
    item(def.comment.as_deref(), &facts, &def.origin)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_stays_text() {
        let hostile = "- [a](b) <img>\n\n```\n    panic!()\u{202e} http://x";
        let expected = "\\- \\[a\\](b) \\<img\\> \\`\\`\\` panic\\!()\u{fffd} http\\://x";
        assert_eq!(text(hostile), expected);
        assert_eq!(code("a`b"), "a\\`b");
    }
}
