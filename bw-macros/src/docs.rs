//! Rustdoc for generated items. Text from the definitions stays text.

use bw_defs::rust::{MethodNames, PropertyNames};
use bw_defs::{Exposure, Method, MethodKind, Origin, Type};
use proc_macro2::TokenStream;
use quote::quote;

/// Longer type strings are cut: the Rust type beside them says the rest.
const MAX_TYPE_LENGTH: usize = 120;

/// Keeps any character from being read as Markdown or HTML, or upsetting the compiler.
pub(crate) fn text(raw: &str) -> String {
    let letters = Vec::from_iter(Vec::from_iter(raw.split_whitespace()).join(" ").chars());
    let first_word = letters.iter().take_while(|&&letter| letter != ' ').count();
    let is_at = |at: usize, test: fn(&char) -> bool| letters.get(at).is_some_and(test);
    let mut escaped = String::with_capacity(raw.len());
    for (at, &letter) in letters.iter().enumerate() {
        let is_markup = match letter {
            // These mean something only where they open a line, as a list's marker does.
            '+' | '-' | '=' | '#' | '>' => at == 0,
            '.' | ')' => at < first_word && is_at(0, char::is_ascii_digit),
            '_' => {
                let neighbours = [at.wrapping_sub(1), at + 1];
                !neighbours.iter().all(|&at| is_at(at, char::is_ascii_alphanumeric))
            }
            ':' => is_at(at + 1, |&next| next == '/'),
            _ => "\\`*[]<&|~".contains(letter),
        };
        if is_markup {
            escaped.push('\\');
        }
        escaped.push(if is_visible(letter) { letter } else { char::REPLACEMENT_CHARACTER });
    }
    escaped
}

/// After a letter, `escape_debug` leaves alone all that prints, combining marks included.
fn is_visible(letter: char) -> bool {
    matches!(letter, ' '..='~') || format!("a{letter}").escape_debug().count() == 2
}

/// A name or a type in code style.
pub(crate) fn code(raw: &str) -> String {
    let is_safe =
        raw.chars().all(|letter| letter == ' ' || letter.is_ascii_graphic() && letter != '`');
    if is_safe { format!("`{raw}`") } else { text(raw) }
}

pub(crate) fn type_string(ty: &Type) -> String {
    let mut spelled = ty.to_string();
    if spelled.len() > MAX_TYPE_LENGTH {
        spelled.truncate(spelled.floor_char_boundary(MAX_TYPE_LENGTH));
        spelled.push_str(" ...");
    }
    code(&spelled)
}

/// The author's comment if there is one, then `facts` and where they are declared.
pub(crate) fn item(comment: Option<&str>, facts: &str, origin: &Origin) -> TokenStream {
    let facts = line(&format!("{facts} Declared at {}.", code(&origin.to_string())));
    let Some(comment) = comment else { return facts };
    let comment = line(&text(comment));
    quote!(#comment #[doc = ""] #facts)
}

pub(crate) fn line(text: &str) -> TokenStream {
    let doc = format!(" {text}");
    quote!(#[doc = #doc])
}

pub(crate) fn property(property: &PropertyNames<'_>) -> TokenStream {
    let def = property.def;
    let wire = match (def.client_index, def.message_id) {
        (Some(index), Some(id)) if def.flags.is_client() => {
            format!(", index {index}, message {id}")
        }
        (Some(index), None) if def.flags.is_client() => format!(", index {index}"),
        _ => String::new(),
    };
    let name = code(&property.full_name);
    let ty = type_string(&def.ty);
    item(
        def.comment.as_deref(),
        &format!("Property {name}: {ty}, `{}`{wire}.", def.flags),
        &def.origin,
    )
}

pub(crate) fn method(method: &MethodNames<'_>) -> TokenStream {
    let def = method.def;
    let index = method.index;
    let sub_id = def.sub_id.map(|sub_id| format!(" with sub-id {sub_id}")).unwrap_or_default();
    method_with(
        def,
        &format!(": index {index}, message {}{sub_id}", def.message_id.unwrap_or_default()),
    )
}

/// An interface's method, whose ids are others in each entity type.
pub(crate) fn shared_method(method: &MethodNames<'_>) -> TokenStream {
    method_with(method.def, "")
}

fn method_with(def: &Method, ids: &str) -> TokenStream {
    let types: Vec<_> = def.args.iter().map(|arg| type_string(&arg.ty)).collect();
    let args = if types.is_empty() { String::new() } else { format!(" with {}", types.join(", ")) };
    let callers = match (def.kind, def.exposure) {
        (MethodKind::Cell, Exposure::OwnClient) => ", `OWN_CLIENT`",
        (MethodKind::Cell, _) => ", `ALL_CLIENTS`",
        _ => "",
    };
    let facts = format!("The {} method {}{args}{callers}{ids}.", def.kind.name(), code(&def.name));
    item(def.comment.as_deref(), &facts, &def.origin)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_stays_text() {
        let hostile = "- [a](b) <img>\n\n```\n    panic!()\u{202e} http://x";
        let expected = "\\- \\[a\\](b) \\<img> \\`\\`\\` panic!()\u{fffd} http\\://x";
        assert_eq!(text(hostile), expected);
        assert_eq!(code("a`b"), "a\\`b");
        assert_eq!(text("1. _a_ &amp;"), "1\\. \\_a\\_ \\&amp;");
    }

    #[test]
    fn prose_is_left_alone() {
        let prose = "Note: max_health - 1 (в бою), स्वास्थ्य!";
        assert_eq!(text(prose), prose);
    }
}
