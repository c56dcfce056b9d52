//! Opens a run's file. Whatever its format on disk, a connection from here shows today's.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::backup::Backup;
use rusqlite::{Connection, OpenFlags};

use super::error::{Fault, StoreError, damaged, unwritable};
use super::migrate::migrate;
use super::schema::{APPLICATION_ID, FILE_NAME, FORMAT_VERSION};

/// A run's file, open for reading as of one moment.
pub struct RunFile {
    pub path: PathBuf,
    /// The format that it has on disk.
    pub format: i32,
    pub connection: Connection,
}

/// Opens a run's folder, or its file, and never writes to it. An older format is migrated in a
/// temporary copy, so a run in a read-only folder opens too.
pub fn open_to_read(run: &Path) -> Result<RunFile, StoreError> {
    let path = if run.is_dir() {
        run.join(FILE_NAME)
    } else {
        run.into()
    };
    if !path.is_file() || path.extension().is_some_and(|ending| ending == "html") {
        return Err(StoreError::Missing(run.into()));
    }
    let opened = Connection::open_with_flags(&path, OpenFlags::SQLITE_OPEN_READ_ONLY);
    let mut connection = opened.map_err(damaged(&path))?;
    // One transaction for as long as it is open, so that a run in progress holds still.
    connection.execute_batch("BEGIN").map_err(damaged(&path))?;
    let format = format_of(&connection, &path)?;
    if format < FORMAT_VERSION {
        connection = temporary_copy(&connection).map_err(not_migrated(&path))?;
        migrate(&mut connection).map_err(not_migrated(&path))?;
    }
    Ok(RunFile {
        path,
        format,
        connection,
    })
}

/// Opens a run's file for writing, and migrates an older format in place. The caller holds the
/// lock.
pub fn open_to_write(path: &Path) -> Result<Connection, StoreError> {
    let mut connection = Connection::open(path).map_err(unwritable(path))?;
    if format_of(&connection, path)? < FORMAT_VERSION {
        migrate(&mut connection).map_err(not_migrated(path))?;
    }
    // A commit then survives a killed process without waiting for the disk, and reports can read
    // meanwhile.
    let modes = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL";
    connection.execute_batch(modes).map_err(unwritable(path))?;
    Ok(connection)
}

/// A single file opens even in a read-only folder. With a reader attached it stays as it is.
pub fn leave_one_file(connection: &Connection) {
    let _ = connection.busy_timeout(Duration::ZERO);
    let _ = connection.pragma_update(None, "journal_mode", "DELETE");
}

/// Refuses what is no run, or is newer than this program.
fn format_of(connection: &Connection, path: &Path) -> Result<i32, StoreError> {
    let pragma = |name| {
        let value = connection.pragma_query_value(None, name, |row| row.get::<_, i32>(0));
        value.map_err(damaged(path))
    };
    if pragma("application_id")? != APPLICATION_ID {
        return Err(damaged(path)(Fault::malformed("it lacks tripline's mark")));
    }
    let found = pragma("user_version")?;
    if found > FORMAT_VERSION {
        return Err(StoreError::Newer {
            path: path.into(),
            found,
            known: FORMAT_VERSION,
        });
    }
    Ok(found)
}

fn temporary_copy(original: &Connection) -> Result<Connection, Fault> {
    // With no name, SQLite keeps the database in a file that it deletes on closing.
    let mut copy = Connection::open("")?;
    Backup::new(original, &mut copy)?.run_to_completion(i32::MAX, Duration::ZERO, None)?;
    Ok(copy)
}

/// Tells a lack of room, which leaves the run as it was, from a run that cannot be read.
fn not_migrated(path: &Path) -> impl Fn(Fault) -> StoreError {
    use rusqlite::ErrorCode::{CannotOpen, DatabaseBusy, DiskFull, ReadOnly, SystemIoFailure};
    move |cause| {
        let code = match &cause {
            Fault::Sqlite(error) => error.sqlite_error_code(),
            _ => None,
        };
        let path = path.into();
        match code {
            Some(CannotOpen | DatabaseBusy | DiskFull | ReadOnly | SystemIoFailure) => {
                StoreError::Unmigrated { path, cause }
            }
            _ => StoreError::Damaged { path, cause },
        }
    }
}
