//! `admin.token`.

use std::io::{self, Write};
use std::path::Path;

use bw_runtime::login::SystemSecrets;

use crate::ServerError;
use crate::backend::owner_only;
use crate::watcher::read_text;

const FILE: &str = "admin.token";
const MIN_LENGTH: usize = 16;

pub(super) fn read_or_make(folder: &Path) -> Result<String, ServerError> {
    let path = folder.join(FILE);
    let text = keep_private(&path)
        .and_then(|()| read_text(&path))
        .map_err(ServerError::io(path.display()))?;
    let token = text.trim();
    if token.len() < MIN_LENGTH || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(ServerError::Folder(format!(
            "{} must hold one word of at least {MIN_LENGTH} ASCII characters. Delete it to get a new one",
            path.display()
        )));
    }
    Ok(token.into())
}

/// Makes the file if there is none. One that an operator has written may be open to others.
fn keep_private(path: &Path) -> io::Result<()> {
    if !path.exists() {
        let token: String =
            SystemSecrets::bytes::<32>().iter().map(|byte| format!("{byte:02x}")).collect();
        let mut file = owner_only::open_file(path)?;
        writeln!(file, "{token}")?;
        return file.sync_all();
    }
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        if path.metadata()?.permissions().mode() & 0o077 != 0 {
            std::fs::set_permissions(path, PermissionsExt::from_mode(0o600))?;
        }
    }
    Ok(())
}
