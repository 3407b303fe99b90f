//! Keeping a file or a folder from the machine's other users.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::path::Path;

/// Opens a file for writing. If it is new, only its owner can read it.
pub(crate) fn open_file(path: &Path) -> io::Result<File> {
    let is_new = !path.exists();
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.write(true).create(true).open(path)?;
    if is_new {
        restrict(path)?;
    }
    Ok(file)
}

/// Makes a folder for private files, unless there is one.
///
/// On Windows, the files that SQLite makes take their rights from the folder. One that already
/// holds other files is left as it is.
pub(super) fn create_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)?;
    if fs::read_dir(path.join("."))?.next().is_none() { restrict(path) } else { Ok(()) }
}

/// On Unix, a file gets its mode when it is made.
#[cfg(not(windows))]
pub(super) fn restrict(_: &Path) -> io::Result<()> {
    Ok(())
}

/// Lets only this user and the system use a new file, or a new folder and all that is made in it.
#[cfg(windows)]
pub(super) fn restrict(path: &Path) -> io::Result<()> {
    let inheritance = if path.is_dir() { "OICI" } else { "" };
    let user = windows::current_user()?;
    let list = format!("D:P(A;{inheritance};FA;;;{user})(A;{inheritance};FA;;;SY)");
    windows::set_access_list(path, &list)
}

#[cfg(windows)]
#[expect(unsafe_code)]
mod windows {
    use std::ffi::{CStr, CString};
    use std::io;
    use std::os::windows::ffi::OsStrExt;
    use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
    use std::path::Path;
    use std::ptr::null_mut;

    use windows_sys::Win32::Foundation::LocalFree;
    use windows_sys::Win32::Security::Authorization::{
        ConvertSidToStringSidA, ConvertStringSecurityDescriptorToSecurityDescriptorA,
        SDDL_REVISION_1,
    };
    use windows_sys::Win32::Security::{
        DACL_SECURITY_INFORMATION, GetTokenInformation, PROTECTED_DACL_SECURITY_INFORMATION,
        SetFileSecurityW, TOKEN_QUERY, TOKEN_USER, TokenUser,
    };
    use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

    /// The security identifier of the process's user, as text.
    pub(super) fn current_user() -> io::Result<String> {
        let mut token = null_mut();
        // SAFETY: The call writes only `token`, which we own if it succeeds.
        let token = unsafe {
            check(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token))?;
            OwnedHandle::from_raw_handle(token)
        };
        // Aligned for a `TOKEN_USER`, with room for the longest identifier after it.
        let mut buffer = [0usize; 32];
        let mut size = size_of_val(&buffer) as u32;
        let user = buffer.as_mut_ptr().cast::<TOKEN_USER>();
        let mut text = null_mut();
        // SAFETY: The first call fills at most `size` bytes of the buffer with a `TOKEN_USER` that
        // points into it. The second gives a C string, which is ours to free.
        unsafe {
            let token = token.as_raw_handle();
            check(GetTokenInformation(token, TokenUser, user.cast(), size, &mut size))?;
            check(ConvertSidToStringSidA((*user).User.Sid, &mut text))?;
            let identifier = CStr::from_ptr(text.cast()).to_string_lossy().into_owned();
            LocalFree(text.cast());
            Ok(identifier)
        }
    }

    /// Replaces a file's access list by one that is written in SDDL.
    pub(super) fn set_access_list(path: &Path, list: &str) -> io::Result<()> {
        // The canonical form has no limit on its length.
        let path = Vec::from_iter(path.canonicalize()?.as_os_str().encode_wide().chain([0]));
        let list = CString::new(list)?;
        let parts = DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION;
        let mut descriptor = null_mut();
        // SAFETY: Both strings end in a zero. The descriptor is ours to free once it is made.
        unsafe {
            check(ConvertStringSecurityDescriptorToSecurityDescriptorA(
                list.as_ptr().cast(),
                SDDL_REVISION_1,
                &mut descriptor,
                null_mut(),
            ))?;
            let outcome = check(SetFileSecurityW(path.as_ptr(), parts, descriptor));
            LocalFree(descriptor);
            outcome
        }
    }

    fn check(is_done: i32) -> io::Result<()> {
        if is_done == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
    }
}
