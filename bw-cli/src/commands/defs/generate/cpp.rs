//! Names and types in C++.

use bw_defs::Encoding;

use super::language::Language;
use crate::commands::defs::file_names::is_device;

/// Those of C++20, and the extensions of compilers.
const KEYWORDS: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char \
    char8_t char16_t char32_t class co_await co_return co_yield compl concept const const_cast \
    consteval constexpr constinit continue decltype default delete do double dynamic_cast else enum \
    explicit export extern false float for friend goto if inline int long mutable namespace new \
    noexcept not not_eq nullptr operator or or_eq private protected public register \
    reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast \
    struct switch template this thread_local throw true try typedef typeid typename typeof union \
    unsigned using virtual void volatile wchar_t while xor xor_eq";

/// The macros of the standard headers, `windows.h`, Unreal and Qt that a game might use as names.
const MACROS: &str = "BIG_ENDIAN BUFSIZ BYTE_ORDER CLOCKS_PER_SEC CONST DELETE DOMAIN E2BIG EACCES \
    EAGAIN EBADF EBUSY ECHILD EDOM EEXIST EFAULT EFBIG EINTR EINVAL EIO ELOOP ENOENT ENOMEM EOF \
    EPERM EPIPE ERANGE ERROR ETIME FALSE FAR IGNORE IN INFINITE INFINITY LITTLE_ENDIAN NAN NEAR \
    NULL OPTIONAL OUT OVERFLOW PI SIZE_MAX TEXT TIME_UTC TRUE VOID WEOF alloca assert check emit \
    ensure errno far foreach forever i386 interface linux major max min minor near offsetof pascal \
    setjmp signals slots small stderr stdin stdout unix va_arg va_copy va_end va_start verify";

/// The prefixes of whole families of such macros.
const MACRO_PREFIXES: &str =
    "BW_ CLOCK_ EXIT_ FD_ INT8_ INT16_ INT32_ INT64_ INT_ LC_ PTHREAD_ RAND_ SEEK_ UINT WCHAR_";

/// The global names and the files that are always there, besides the C library's `Bw` types.
const TYPES: &str = "BW BWConnection BWEntity BWTypes BWValues BaseMB CellMB DefsDigest \
    EntityFactory FILE GeneratedTypes";

/// The members of `BW::BWEntity` and of every stub.
const MEMBERS: &str = "BWEntity Properties TYPE_ID base cell connection connection_ direction \
    entityID entityTypeName id_ info isControlled isInWorld isPlayer onBecomeNonPlayer \
    onBecomePlayer onChangeControl onChangeReceivingVolatileUpdates onChangeSpace onCorrected \
    onCreated onDestroyed onEnterAoI onEnterWorld onLeaveAoI onLeaveWorld onMethod onMoveLocally \
    onPositionUpdated onProperty position properties_ readProperties readProperty setFilter \
    spaceID vehicleID velocity client_";

pub(super) struct Cpp<'a> {
    pub(super) base_class: Option<&'a str>,
}

impl Language for Cpp<'_> {
    fn is_keyword(&self, name: &str) -> bool {
        // A clash is settled by `_`, `_2` and so on, which no macro or type ends in.
        let is_settled = name.trim_end_matches(|it: char| it.is_ascii_digit()).ends_with('_');
        let is_macro_form = !is_settled && !name.contains(char::is_lowercase);
        let is_library_type = !is_settled
            && name.strip_prefix("Bw").is_some_and(|rest| rest.starts_with(char::is_uppercase));
        KEYWORDS.split_whitespace().chain(MACROS.split_whitespace()).any(|word| word == name)
            || is_macro_form && MACRO_PREFIXES.split(' ').any(|prefix| name.starts_with(prefix))
            || is_library_type
            || name.starts_with(char::is_uppercase) && is_device(name)
    }

    fn taken_types(&self) -> Vec<&str> {
        TYPES.split_whitespace().chain(self.base_class.map(unqualified)).collect()
    }

    fn entity_suffixes(&self) -> &[&str] {
        &["_Stub", "_BaseMB", "_CellMB"]
    }

    fn taken_in_stubs(&self) -> Vec<&str> {
        MEMBERS.split_whitespace().collect()
    }

    fn key(&self, _: &str) -> Option<String> {
        None
    }

    fn scalar(&self, encoding: Encoding) -> String {
        match encoding {
            Encoding::Int(size) => format!("std::int{}_t", 8 * size),
            Encoding::UInt(size) => format!("std::uint{}_t", 8 * size),
            Encoding::Float32 => "float".into(),
            Encoding::Float64 => "double".into(),
            Encoding::Vector(count) => format!("BW::Vector{count}"),
            Encoding::Guid => "BW::UniqueID".into(),
            Encoding::String
            | Encoding::Utf8
            | Encoding::Utf16
            | Encoding::Blob
            | Encoding::Pickle
            | Encoding::Mailbox => "std::string".into(),
        }
    }

    fn sequence(&self, element: &str, length: Option<usize>) -> String {
        match length {
            Some(length) => format!("std::array<{element}, {length}>"),
            None => format!("std::vector<{element}>"),
        }
    }

    fn optional(&self, dict: &str) -> String {
        format!("std::optional<{dict}>")
    }

    /// A member may have the same name.
    fn dict(&self, id: &str) -> String {
        format!("::{id}")
    }
}

pub(super) fn unqualified(class: &str) -> &str {
    class.rsplit("::").next().unwrap_or(class)
}

pub(super) fn class_name(text: &str) -> Result<String, &'static str> {
    let is_identifier = |part: &str| {
        part.starts_with(|first: char| !first.is_ascii_digit())
            && part.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
    };
    let is_class = text.trim_start_matches("::").split("::").all(is_identifier);
    if is_class { Ok(text.into()) } else { Err("give a class's name, such as game::Actor") }
}

pub(super) fn header_name(text: &str) -> Result<String, &'static str> {
    if text.contains(|letter: char| letter == '"' || letter.is_control()) {
        return Err("give the header's path without quotes");
    }
    Ok(text.replace('\\', "/"))
}

/// A string literal whose bytes do not depend on the compiler's character set.
pub(super) fn string_literal(text: &str) -> String {
    let spell = |byte: u8| match byte {
        b'_' | b'.' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", String::from_iter(text.bytes().map(spell)))
}
