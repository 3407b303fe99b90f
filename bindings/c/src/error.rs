//! Error codes and messages, and the guard that keeps a panic from reaching C.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::pointers::c_string;

/// How a function ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub enum BwResult {
    /// It succeeded.
    BW_OK = 0,
    /// An argument is NULL, out of range, or of the wrong type.
    BW_ERROR_ARGUMENT,
    /// There is no such entity, member, field or element.
    BW_ERROR_NOT_FOUND,
    /// It cannot be called from a callback.
    BW_ERROR_BUSY,
    /// The login failed.
    BW_ERROR_LOG_ON,
    /// The session ended, and neither end asked for that.
    BW_ERROR_DISCONNECTED,
    /// A call or a move was refused, and none of it was sent.
    BW_ERROR_SEND,
    /// The operating system refused something.
    BW_ERROR_SYSTEM,
    /// The library has a fault. Free the object that it was given.
    BW_ERROR_PANIC,
}

#[derive(Clone)]
pub(crate) struct Failure(BwResult, String);

impl BwResult {
    pub(crate) fn because(self, reason: impl Display) -> Failure {
        Failure(self, reason.to_string())
    }
}

impl From<bw_runtime::Error> for Failure {
    fn from(error: bw_runtime::Error) -> Self {
        let code = match error {
            bw_runtime::Error::LogOn(_) => BwResult::BW_ERROR_LOG_ON,
            bw_runtime::Error::Disconnected(_) => BwResult::BW_ERROR_DISCONNECTED,
            _ => BwResult::BW_ERROR_SYSTEM,
        };
        code.because(error)
    }
}

pub(crate) fn bad_argument(reason: impl Display) -> Failure {
    BwResult::BW_ERROR_ARGUMENT.because(reason)
}

pub(crate) fn not_found(reason: impl Display) -> Failure {
    BwResult::BW_ERROR_NOT_FOUND.because(reason)
}

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

/// Runs the body of an exported function.
pub(crate) fn guard(body: impl FnOnce() -> Result<(), Failure>) -> BwResult {
    let Failure(code, message) = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return BwResult::BW_OK,
        Ok(Err(failure)) => failure,
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
            BwResult::BW_ERROR_PANIC.because(format_args!("the library panicked: {text}"))
        }
    };
    // C++ runs the destructors of its globals after the thread's storage has gone.
    MESSAGE.try_with(|last| last.replace(c_string(&message))).ok();
    code
}

/// Explains the last error on this thread, in UTF-8. It is never NULL.
///
/// The text is the library's, and is valid until the thread's next error. Any thread may call this.
#[unsafe(no_mangle)]
pub extern "C" fn bw_error_message() -> *const c_char {
    MESSAGE.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_code_and_a_message() {
        assert_eq!(guard(|| panic!("a\0b {}", 7)), BwResult::BW_ERROR_PANIC);
        assert_eq!(MESSAGE.take().to_str(), Ok("the library panicked: a\\0b 7"));
    }
}
