//! What can go wrong with a run on disk.

use std::io;
use std::path::{Path, PathBuf};

use tripline_core::input::InputError;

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
    #[error(
        "{path}: the run has an older format, and cannot be brought up to date: {cause}\n  \
        fix: check the free space here and for temporary files; the run is as it was"
    )]
    Unmigrated { path: PathBuf, cause: Fault },
    #[error(
        "{path}: cannot write the run: {cause}\n  \
        fix: check the path, its permissions and the free space; what is stored is kept, and \
        `tripline resume` goes on from it"
    )]
    Write { path: PathBuf, cause: Fault },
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
    /// What is stored breaks a rule of the format.
    #[error("{0}")]
    Malformed(String),
}

impl Fault {
    pub(super) fn malformed(what: impl Into<String>) -> Self {
        Self::Malformed(what.into())
    }
}

pub(super) fn damaged<E: Into<Fault>>(path: &Path) -> impl Fn(E) -> StoreError {
    move |cause| StoreError::Damaged {
        path: path.into(),
        cause: cause.into(),
    }
}

pub(super) fn unwritable<E: Into<Fault>>(path: &Path) -> impl Fn(E) -> StoreError {
    move |cause| StoreError::Write {
        path: path.into(),
        cause: cause.into(),
    }
}
