//! `server.db` as a file: opening it, and copying it.
//!
//! It has a rollback journal, so a commit is in that one file when it returns. With a write-ahead
//! log, any reader in another process could keep commits out of it.

use std::path::Path;
use std::time::Duration;

use rusqlite::backup::{Backup, StepResult};
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::folder::{DATABASE, Folder, JOURNAL, WAL};
use super::owner_only;
use super::schema;
use crate::{GameError, ServerError};

/// SQLite's own waits grow to 100 ms, and so miss the gaps between a busy server's commits.
const LOCK_POLL: Duration = Duration::from_millis(1);
const MAX_LOCK_POLLS: i32 = 10_000;

/// The `application_id` of a backup, until its first use.
const UNUSED_BACKUP: i32 = i32::from_be_bytes(*b"BWbk");

/// Opens a folder's database for use, and makes one if the folder has never had one.
pub(super) fn open(folder: Folder<'_>) -> Result<Connection, ServerError> {
    let mut connection = match open_existing(folder)? {
        Some(connection) => connection,
        None => {
            owner_only::create_folder(folder.0).map_err(ServerError::io(folder.0.display()))?;
            folder.private_file(DATABASE)?;
            connect(&folder.file(DATABASE)).map_err(failure(folder))?
        }
    };
    prepare(&mut connection).map_err(failure(folder))?;
    Ok(connection)
}

/// Opens a folder's database as it is, or gives `None` if the folder has never had one.
pub(super) fn open_existing(folder: Folder<'_>) -> Result<Option<Connection>, ServerError> {
    let has_had_database = folder.has_had_database();
    // SQLite would delete the log of an empty file, and that log may be all that is left.
    if folder.has_content(DATABASE)? {
        refuse_stale_journal(folder)?;
        let connection = connect(&folder.file(DATABASE)).map_err(failure(folder))?;
        if schema::version(&connection).map_err(failure(folder))? > 0 {
            return Ok(Some(connection));
        }
    }
    if has_had_database { Err(folder.lost_database()) } else { Ok(None) }
}

/// Opens a folder's database as it is. It is an error if there is none.
pub(super) fn open_required(folder: Folder<'_>) -> Result<Connection, ServerError> {
    let missing = || ServerError::Folder(format!("there is no database in {}", folder.0.display()));
    open_existing(folder)?.ok_or_else(missing)
}

pub(super) fn has_saves(folder: Folder<'_>) -> Result<bool, ServerError> {
    let Some(connection) = open_existing(folder)? else { return Ok(false) };
    let found = connection.query_one("SELECT EXISTS (SELECT 1 FROM saves)", [], |row| row.get(0));
    found.map_err(|error| failure(folder)(error.into()))
}

/// Copies a database as of one moment into the empty file `path`, and checks the copy.
pub(super) fn copy(source: &Connection, path: &Path) -> Result<(), GameError> {
    let mut copy = connect(path)?;
    // All pages in one step: between steps, each commit of a server would restart the copy.
    if Backup::new(source, &mut copy)?.step(-1)? != StepResult::Done {
        return Err("another program keeps the database locked".into());
    }
    use_rollback_journal(&copy)?;
    let report: String = copy.query_one("PRAGMA quick_check(1)", [], |row| row.get(0))?;
    if report != "ok" {
        return Err(format!("the database is damaged: {report}").into());
    }
    Ok(copy.pragma_update(None, "application_id", UNUSED_BACKUP)?)
}

/// Names the file in an error, with the remedy if it is damaged.
pub(super) fn failure(folder: Folder<'_>) -> impl FnOnce(GameError) -> ServerError {
    move |error| {
        let path = folder.file(DATABASE);
        match error.downcast_ref().and_then(rusqlite::Error::sqlite_error_code) {
            Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => ServerError::Folder(
                format!("{} is damaged: {error}. Restore it from a backup", path.display()),
            ),
            _ => ServerError::Storage(format!("{}: {error}", path.display()).into()),
        }
    }
}

fn connect(path: &Path) -> Result<Connection, GameError> {
    let flags = OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE;
    // SQLite would take a relative path that starts with `file:` for a URI.
    let mut connection = Connection::open_with_flags(std::path::absolute(path)?, flags)?;
    connection.busy_handler(Some(|polls| {
        std::thread::sleep(LOCK_POLL);
        polls < MAX_LOCK_POLLS
    }))?;
    // With less than EXTRA, a power cut can bring back the journal and undo the last commit.
    connection.execute_batch("PRAGMA synchronous = EXTRA; PRAGMA foreign_keys = ON;")?;
    Ok(connection)
}

fn prepare(connection: &mut Connection) -> Result<(), GameError> {
    if application_id(connection)? == UNUSED_BACKUP {
        // With no journal on disk, so that an unused backup never has one of its own.
        connection.execute_batch("PRAGMA journal_mode = MEMORY; PRAGMA application_id = 0;")?;
    }
    use_rollback_journal(connection)?;
    schema::migrate(connection)
}

/// It also moves the content of a write-ahead log into the database.
fn use_rollback_journal(connection: &Connection) -> Result<(), GameError> {
    connection.pragma_update(None, "journal_mode", "DELETE").map_err(|error| {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy) => "it cannot be upgraded while another program has it \
                                              open, such as a server of an earlier release. Stop \
                                              that program first"
                .into(),
            _ => error.into(),
        }
    })
}

/// SQLite cannot tell that a journal is another database's, and would write its pages into a
/// backup that has been copied in beside it.
fn refuse_stale_journal(folder: Folder<'_>) -> Result<(), ServerError> {
    for journal in [JOURNAL, WAL] {
        if folder.has_content(journal)? && is_unused_backup(&folder.file(DATABASE)) {
            return Err(ServerError::Folder(format!(
                "{} was left by the database that a backup has replaced, and would damage the \
                 backup. Delete it",
                folder.file(journal).display()
            )));
        }
    }
    Ok(())
}

/// A file that cannot be read without its journal is no backup.
fn is_unused_backup(path: &Path) -> bool {
    // `immutable` leaves journals alone. Reading the header ourselves would not do: closing the
    // file would release the locks of this process's other connections.
    let bytes = path.as_os_str().as_encoded_bytes();
    let escaped: String = bytes.iter().map(|byte| format!("%{byte:02X}")).collect();
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let connection = Connection::open_with_flags(format!("file:{escaped}?immutable=1"), flags);
    connection.and_then(|it| application_id(&it)).is_ok_and(|id| id == UNUSED_BACKUP)
}

fn application_id(connection: &Connection) -> rusqlite::Result<i32> {
    connection.pragma_query_value(None, "application_id", |row| row.get(0))
}

pub(super) fn has_earlier_schema(folder: Folder<'_>) -> Result<bool, ServerError> {
    let Some(connection) = open_existing(folder)? else { return Ok(false) };
    Ok(schema::version(&connection).map_err(failure(folder))? < schema::LATEST)
}
