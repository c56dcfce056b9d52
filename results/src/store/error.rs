//! What can go wrong with a run on disk.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use rusqlite::ErrorCode;
use tripline_core::input::InputError;

use super::schema::FILE_NAME;

const PERMISSIONS: &str = "check the permissions of the file and its folder";
const SPACE: &str = "the disk may be full, so check its free space";
const OPEN_FILES: &str = "allow more open files, with `ulimit -n`";

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(
        "{0}: a run is already there, and is never overwritten\n  \
        fix: name another folder with --out, or delete this one"
    )]
    Exists(PathBuf),
    #[error("{0}: there is no run here\n  fix: name the folder that `tripline run` printed")]
    Missing(PathBuf),
    #[error(
        "{path}: the run has format {found}, and this program reads up to {known}\n  \
        fix: use a newer tripline"
    )]
    Newer {
        path: PathBuf,
        found: i32,
        known: i32,
    },
    #[error(
        "{path}: this is not a tripline run, or it is damaged: {cause}\n  \
        fix: restore it from a copy, or run again"
    )]
    Damaged { path: PathBuf, cause: Fault },
    /// The system failed us, and nothing speaks against the run.
    #[error("{path}: cannot read the run: {cause}\n  fix: {fix}")]
    Unreadable {
        path: PathBuf,
        cause: Fault,
        fix: &'static str,
    },
    #[error("{path}: cannot make the run: {cause}\n  fix: {fix}")]
    NotMade {
        path: PathBuf,
        cause: Fault,
        fix: &'static str,
    },
    #[error(
        "{path}: the run has an older format, and cannot be brought up to date: {cause}\n  \
        fix: check the free space here and for temporary files; the run is as it was"
    )]
    Unmigrated { path: PathBuf, cause: Fault },
    #[error(
        "{path}: cannot write the run: {cause}\n  \
        fix: {fix}; what is stored is kept, and `tripline resume` goes on from it"
    )]
    Write {
        path: PathBuf,
        cause: Fault,
        fix: &'static str,
    },
    #[error(
        "{0}: another process is writing this run\n  \
        fix: wait for it, or stop it; `tripline report` can read the run meanwhile"
    )]
    Busy(PathBuf),
    #[error("{path}: cannot merge it: {cause}\n  fix: {fix}")]
    Unmergeable {
        path: PathBuf,
        cause: String,
        fix: &'static str,
    },
    #[error(
        "{path}: cannot rescore it: a trial of `{case}` lacks {lacks}\n  \
        fix: play the cases again with `tripline run`; this run still reports, gates, merges and \
        resumes as it is"
    )]
    Unscorable {
        path: PathBuf,
        case: String,
        lacks: String,
    },
    /// The checks that a run is to be scored with do not fit it.
    #[error(transparent)]
    Input(#[from] InputError),
    #[error("the thread that stores trials crashed: {0}")]
    Crashed(String),
}

/// Why a read or a write failed, before it is known in which file.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error(transparent)]
    Column(#[from] rusqlite::types::FromSqlError),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("its path is too long: SQLite takes {0} bytes, from the root on")]
    PathTooLong(usize),
    /// What is stored breaks a rule of the format.
    #[error("{0}")]
    Malformed(String),
}

impl Fault {
    pub(super) fn malformed(what: impl Into<String>) -> Self {
        Self::Malformed(what.into())
    }

    pub(super) fn code(&self) -> Option<ErrorCode> {
        match self {
            Self::Sqlite(error) => error.sqlite_error_code(),
            _ => None,
        }
    }

    /// What to do, if the system is at fault and the run is not.
    pub(super) fn system_fix(&self) -> Option<&'static str> {
        match self {
            Self::PathTooLong(_) => Some("use a folder with a shorter path"),
            Self::Io(error) => fix_for_io(error),
            _ => fix_for_sqlite(self.code()?),
        }
    }
}

/// Unpacking reports bad data as an I/O error too, and that has no number from the system.
fn fix_for_io(error: &io::Error) -> Option<&'static str> {
    Some(match error.kind() {
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => PERMISSIONS,
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => SPACE,
        ErrorKind::Other | ErrorKind::InvalidData | ErrorKind::UnexpectedEof => return None,
        _ if error.to_string().contains("open files") => OPEN_FILES,
        _ => "check the path, and the disk that it is on",
    })
}

fn fix_for_sqlite(code: ErrorCode) -> Option<&'static str> {
    Some(match code {
        ErrorCode::ReadOnly | ErrorCode::PermissionDenied => PERMISSIONS,
        ErrorCode::DiskFull | ErrorCode::SystemIoFailure => SPACE,
        ErrorCode::CannotOpen => "check its permissions, and the limit on open files (`ulimit -n`)",
        ErrorCode::DatabaseBusy
        | ErrorCode::DatabaseLocked
        | ErrorCode::FileLockingProtocolFailed => {
            "close the program that has it open, and try again"
        }
        ErrorCode::OutOfMemory => "free some memory",
        _ => return None,
    })
}

/// For a failure to read, which is damage only if the system is not at fault.
pub(super) fn damaged<E: Into<Fault>>(path: &Path) -> impl Fn(E) -> StoreError {
    move |cause| {
        let path = path.into();
        let cause = cause.into();
        match cause.system_fix() {
            Some(fix) => StoreError::Unreadable { path, cause, fix },
            None => StoreError::Damaged { path, cause },
        }
    }
}

/// For a failure to write. Until the run's file is there, nothing can be resumed.
pub(super) fn unwritable<E: Into<Fault>>(path: &Path) -> impl Fn(E) -> StoreError {
    move |cause| {
        let cause = cause.into();
        let fix = cause.system_fix().unwrap_or(SPACE);
        let is_made = path.is_file() || path.join(FILE_NAME).is_file();
        let path = path.into();
        match is_made {
            true => StoreError::Write { path, cause, fix },
            false => StoreError::NotMade { path, cause, fix },
        }
    }
}
