//! Names and types in TypeScript.

use bw_defs::Encoding;

use super::language::{Language, identifier};

/// The words that cannot name a parameter in a module.
const KEYWORDS: &str = "arguments await break case catch class const continue debugger default \
    delete do else enum eval export extends false finally for function if implements import in \
    instanceof interface let new null package private protected public return static super switch \
    this throw true try typeof var void while with yield";

/// What the generated file declares or uses, whatever the game.
const TYPES: &str = "Change Definitions EntityTypes Hooks Lifecycle Readonly ReadonlyArray Record \
    Uint8Array Vector2 Vector3 Vector4";

/// The lifecycle's hooks, and what every object inherits.
const MEMBERS: &str = "constructor hasOwnProperty isPrototypeOf onBecomeNonPlayer onBecomePlayer \
    onChangeControl onChangeSpace onCorrected onDestroyed onEnterWorld onLeaveWorld \
    propertyIsEnumerable toLocaleString toString valueOf";

pub(super) struct TypeScript;

impl Language for TypeScript {
    fn is_keyword(&self, name: &str) -> bool {
        KEYWORDS.split_whitespace().any(|word| word == name)
    }

    fn taken_types(&self) -> Vec<&str> {
        TYPES.split_whitespace().collect()
    }

    fn entity_suffixes(&self) -> &[&str] {
        &["Stub", "Base", "Cell"]
    }

    fn taken_in_stubs(&self) -> Vec<&str> {
        MEMBERS.split_whitespace().collect()
    }

    fn key(&self, name: &str) -> Option<String> {
        let is_plain = identifier(name) == name;
        Some(if is_plain { name.into() } else { serde_json::Value::from(name).to_string() })
    }

    fn scalar(&self, encoding: Encoding) -> String {
        match encoding {
            Encoding::Int(8) | Encoding::UInt(8) => "bigint".into(),
            Encoding::Int(_) | Encoding::UInt(_) | Encoding::Float32 | Encoding::Float64 => {
                "number".into()
            }
            Encoding::Vector(count) => format!("Vector{count}"),
            Encoding::String | Encoding::Utf8 | Encoding::Utf16 => "string".into(),
            Encoding::Blob | Encoding::Pickle | Encoding::Mailbox => "Uint8Array".into(),
            Encoding::Guid => "string | null".into(),
        }
    }

    fn sequence(&self, element: &str, _: Option<usize>) -> String {
        if element.contains(' ') {
            format!("readonly ({element})[]")
        } else {
            format!("readonly {element}[]")
        }
    }

    fn optional(&self, dict: &str) -> String {
        format!("{dict} | null")
    }

    fn dict(&self, id: &str) -> String {
        id.into()
    }
}
