//! Pointers from C, checked, and strings for it.

use std::ffi::{CStr, CString, c_char, c_void};

use crate::error::{Failure, bad_argument};

pub(crate) fn required<T>(pointer: Option<T>, name: &str) -> Result<T, Failure> {
    pointer.ok_or_else(|| bad_argument(format_args!("`{name}` is NULL")))
}

/// # Safety
///
/// Unless it is NULL, `pointer` leads to a string that ends in a zero and outlives `'a`.
pub(crate) unsafe fn string<'a>(pointer: *const c_char, name: &str) -> Result<&'a CStr, Failure> {
    // SAFETY: The caller vouches for a pointer that is not NULL.
    required((!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }), name)
}

/// # Safety
///
/// As for [`string`].
pub(crate) unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str, Failure> {
    // SAFETY: The caller vouches for it.
    let text = unsafe { string(pointer, name) }?.to_str();
    text.map_err(|_| bad_argument(format_args!("`{name}` is not UTF-8")))
}

/// # Safety
///
/// Unless it is NULL, `data` leads to `length` bytes that outlive `'a`.
pub(crate) unsafe fn bytes<'a>(
    data: *const c_void,
    length: usize,
    name: &str,
) -> Result<&'a [u8], Failure> {
    if length == 0 {
        return Ok(&[]);
    }
    if data.is_null() || isize::try_from(length).is_err() {
        return Err(bad_argument(format_args!("`{name}` is NULL, or its length is impossible")));
    }
    // SAFETY: The caller vouches for a pointer that is not NULL.
    Ok(unsafe { std::slice::from_raw_parts(data.cast(), length) })
}

pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}
