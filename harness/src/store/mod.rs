//! A run on disk: a folder with one SQLite file.

mod differences;
mod earlier;
mod extras;
mod header;
mod journal;
mod merge;
mod reader;
mod writer;

use std::path::{Path, PathBuf};

pub use earlier::{Earlier, Stored};
pub use extras::{Extra, Extras, Spending};
pub use header::{Header, ModelInfo, NotMeasured, Provenance, Status, TargetInfo};
pub(crate) use journal::Journal;
pub use merge::merge;
pub use reader::{Run, ScoredUnit};
pub use writer::{Lock, Writer};

pub const FILE_NAME: &str = "run.db";
/// Kept in SQLite's `user_version`. Raise it, with a migration, when older programs would misread a run.
pub const FORMAT_VERSION: i32 = 1;
/// `TRPL`, kept in SQLite's `application_id`.
const APPLICATION_ID: i32 = 0x5452_504C;

const SCHEMA: &str = "
CREATE TABLE run (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE cases (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, body TEXT NOT NULL);
CREATE TABLE trials (
    case_number INTEGER NOT NULL REFERENCES cases,
    model INTEGER NOT NULL,
    repeat INTEGER NOT NULL,
    stack INTEGER NOT NULL,
    score TEXT NOT NULL,
    evidence BLOB NOT NULL,
    PRIMARY KEY (case_number, model, repeat, stack)
);
CREATE TABLE answers (
    case_number INTEGER NOT NULL REFERENCES cases,
    model INTEGER NOT NULL,
    repeat INTEGER NOT NULL,
    request BLOB NOT NULL,
    answer TEXT NOT NULL,
    PRIMARY KEY (case_number, model, repeat, request)
) WITHOUT ROWID;
CREATE TABLE extras (kind TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (kind, key));";

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(
        "{0}: a run is already there, and is never overwritten\n  fix: name another folder with --out, or delete this one"
    )]
    Exists(PathBuf),
    #[error("{0}: there is no run here\n  fix: name the folder that `tripline run` printed")]
    Missing(PathBuf),
    #[error(
        "{path}: the run has format {found}, and this program reads up to {FORMAT_VERSION}\n  fix: use a newer tripline"
    )]
    Newer { path: PathBuf, found: i32 },
    #[error(
        "{path}: this is not a tripline run, or it is damaged: {cause}\n  fix: restore it from a copy, or run again"
    )]
    Damaged { path: PathBuf, cause: String },
    #[error(
        "{path}: cannot write the run: {cause}\n  fix: check the path, its permissions and the free space; what is stored is kept, and `tripline resume` goes on from it"
    )]
    Write { path: PathBuf, cause: String },
    #[error(
        "{0}: another process is writing this run\n  fix: wait for it, or stop it; `tripline report` can read the run meanwhile"
    )]
    Busy(PathBuf),
    #[error("{path}: cannot merge it: {cause}\n  fix: {fix}")]
    Unmergeable {
        path: PathBuf,
        cause: String,
        fix: &'static str,
    },
    #[error("the thread that stores trials crashed: {0}")]
    Crashed(String),
}

fn damaged<E: ToString>(path: &Path) -> impl Fn(E) -> StoreError {
    move |cause| StoreError::Damaged {
        path: path.into(),
        cause: cause.to_string(),
    }
}

fn unwritable<E: ToString>(path: &Path) -> impl Fn(E) -> StoreError {
    move |cause| StoreError::Write {
        path: path.into(),
        cause: cause.to_string(),
    }
}
