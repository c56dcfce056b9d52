//! Opens a run's file. Whatever its format on disk, a connection from here shows today's.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::backup::Backup;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};
use tempfile::TempDir;

use super::error::{Fault, StoreError, damaged, unwritable};
use super::migrate::migrate;
use super::schema::{APPLICATION_ID, FILE_NAME, FORMAT_VERSION};

/// The endings of the files that SQLite keeps beside a database while it is written.
pub const SIDE_FILES: [&str; 3] = ["-wal", "-shm", "-journal"];
/// SQLite's limit of 512 bytes, less room for those endings and a draft's name.
const LONGEST_PATH: usize = 480;
/// How long a writer waits for a reader before it goes on in a copy.
const WAIT_FOR_READER: Duration = Duration::from_millis(200);
const WAIT_FOR_LOCK: Duration = Duration::from_secs(5);

/// A run's file, open for reading as of one moment.
pub struct RunFile {
    pub path: PathBuf,
    /// The format that it has on disk.
    pub format: i32,
    pub connection: Connection,
    /// Holds a copy, when the file cannot be read where it is.
    _copy: Option<TempDir>,
}

/// Opens a run's folder, or its file, and changes nothing in it. An older format is migrated in a
/// temporary copy, so a run in a read-only folder opens too.
pub fn open_to_read(run: &Path) -> Result<RunFile, StoreError> {
    let path = if run.is_dir() {
        run.join(FILE_NAME)
    } else {
        run.into()
    };
    match path.metadata() {
        Ok(file) if file.is_file() && path.extension().is_none_or(|ending| ending != "html") => {}
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            return Err(damaged(&path)(error));
        }
        _ => return Err(StoreError::Missing(run.into())),
    }
    let (mut connection, copy) = begin_reading(&path).map_err(damaged(&path))?;
    let format = format_of(&connection, &path)?;
    if format < FORMAT_VERSION {
        connection = temporary_copy(&connection).map_err(not_migrated(&path))?;
        migrate(&mut connection).map_err(not_migrated(&path))?;
    }
    Ok(RunFile {
        path,
        format,
        connection,
        _copy: copy,
    })
}

/// A writer that was killed leaves a journal or a log, and SQLite must write to make sense of
/// those. Where it may not, it gets a copy.
fn begin_reading(path: &Path) -> Result<(Connection, Option<TempDir>), Fault> {
    let needs_writing = |fault: &Fault| {
        matches!(
            fault.code(),
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen)
        )
    };
    for access in [
        OpenFlags::SQLITE_OPEN_READ_ONLY,
        OpenFlags::SQLITE_OPEN_READ_WRITE,
    ] {
        match begin(path, access) {
            Err(fault) if needs_writing(&fault) => {}
            result => return Ok((result?, None)),
        }
    }
    let mut original = fs::File::open(path)?;
    let folder = tempfile::tempdir()?;
    let copy = folder.path().join(FILE_NAME);
    io::copy(&mut original, &mut fs::File::create(&copy)?)?;
    for ending in ["-wal", "-journal"] {
        if let Ok(mut side_file) = fs::File::open(beside(path, ending)) {
            io::copy(
                &mut side_file,
                &mut fs::File::create(beside(&copy, ending))?,
            )?;
        }
    }
    Ok((
        begin(&copy, OpenFlags::SQLITE_OPEN_READ_WRITE)?,
        Some(folder),
    ))
}

/// One transaction for as long as it is open, so that a run in progress holds still.
fn begin(path: &Path, access: OpenFlags) -> Result<Connection, Fault> {
    let connection = connect(path, access)?;
    connection.execute_batch("PRAGMA query_only = true; BEGIN")?;
    connection.pragma_query_value(None, "schema_version", |row| row.get::<_, i64>(0))?;
    Ok(connection)
}

pub fn connect(path: &Path, access: OpenFlags) -> Result<Connection, Fault> {
    // Whole, so that SQLite does not take a folder named `file:…` for a URI.
    let path = path.canonicalize()?;
    if path.as_os_str().len() > LONGEST_PATH {
        return Err(Fault::PathTooLong(LONGEST_PATH));
    }
    let connection = Connection::open_with_flags(path, access | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    // Otherwise SQLite plans a query again for each value that is bound to it.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    Ok(connection)
}

pub fn beside(path: &Path, ending: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

/// Opens a run's file for writing, and migrates an older format in place. The caller holds the
/// lock.
pub fn open_to_write(path: &Path) -> Result<Connection, StoreError> {
    let mut connection = connect_past_readers(path).map_err(unwritable(path))?;
    if format_of(&connection, path)? < FORMAT_VERSION {
        migrate(&mut connection).map_err(not_migrated(path))?;
    }
    connection
        .execute_batch("PRAGMA synchronous = NORMAL")
        .map_err(unwritable(path))?;
    Ok(connection)
}

/// With a log, a commit survives a killed process without waiting for the disk, and readers block
/// nobody. One that came before the log does, for as long as its pager is open. It is left with the
/// old file, and a copy takes that file's name.
fn connect_past_readers(path: &Path) -> Result<Connection, Fault> {
    let start_log = |patience| {
        let connection = connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        connection.busy_timeout(patience)?;
        connection.execute_batch("PRAGMA journal_mode = WAL")?;
        connection.busy_timeout(WAIT_FOR_LOCK)?;
        Ok::<_, Fault>(connection)
    };
    match start_log(WAIT_FOR_READER) {
        Err(fault) if fault.code() == Some(ErrorCode::DatabaseBusy) => {
            if !SIDE_FILES
                .iter()
                .any(|ending| beside(path, ending).exists())
            {
                let copy = draft_in(path.parent().unwrap_or(path))?;
                fs::copy(path, &copy)?;
                copy.persist(path).map_err(|failed| failed.error)?;
            }
            start_log(WAIT_FOR_LOCK)
        }
        result => result,
    }
}

/// An empty file that is deleted unless it is given a name. The caller holds the lock, so any
/// other draft there was left by a killed process.
pub fn draft_in(folder: &Path) -> Result<tempfile::TempPath, Fault> {
    const PREFIX: &str = ".tripline-draft-";
    let folder = Path::new(".").join(folder);
    for entry in folder.read_dir()?.flatten() {
        if entry.file_name().to_string_lossy().starts_with(PREFIX) {
            fs::remove_file(entry.path())?;
        }
    }
    // Made like any other file, since a temporary one could be read by its owner alone.
    let draft = tempfile::Builder::new()
        .prefix(PREFIX)
        .make_in(folder, |path| fs::File::create_new(path))?;
    Ok(draft.into_temp_path())
}

/// A single file opens even in a read-only folder. With a reader attached it stays as it is.
pub fn leave_one_file(connection: &Connection) {
    let _ = connection.busy_timeout(Duration::ZERO);
    let _ = connection.pragma_update(None, "journal_mode", "DELETE");
}

/// Tells a folder from every copy of it, by what the file system gave it when it was made. Nobody
/// who sends a run can know that in advance.
pub fn identity_of(folder: &Path) -> Option<String> {
    let folder = Path::new(".").join(folder).metadata().ok()?;
    let made = folder.created().ok();
    #[cfg(unix)]
    let place = {
        use std::os::unix::fs::MetadataExt;
        if folder.uid() != rustix::process::geteuid().as_raw() {
            return None;
        }
        Some((folder.ino(), made.is_none().then(|| folder.dev())))
    };
    #[cfg(not(unix))]
    let place = made.map(|_| 0)?;
    Some(tripline_core::hash::hash(&(format!("{made:?}"), place)))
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
    move |cause| {
        let path = path.into();
        match cause.system_fix() {
            Some(_) => StoreError::Unmigrated { path, cause },
            None => StoreError::Damaged { path, cause },
        }
    }
}
