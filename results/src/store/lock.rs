//! One process writes a run at a time.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

use super::error::{StoreError, unwritable};

/// The right to write a run. The system takes it back when the process ends, however it ends.
pub struct Lock {
    _file: File,
}

impl Lock {
    /// `run` is its folder or its file.
    pub fn take(run: &Path) -> Result<Self, StoreError> {
        let folder = if run.is_dir() {
            run.into()
        } else {
            run.with_file_name(".")
        };
        let file = file_to_lock(&folder).map_err(unwritable(&folder))?;
        match file.try_lock() {
            Ok(()) => Ok(Self { _file: file }),
            Err(TryLockError::WouldBlock) => Err(StoreError::Busy(run.into())),
            Err(TryLockError::Error(error)) => Err(unwritable(&folder)(error)),
        }
    }

    /// Whether some process is writing the run in `folder`.
    pub fn is_held(folder: &Path) -> bool {
        // A shared lock, so that two who ask at once do not take each other for a writer.
        let is_refused =
            |file: File| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
        file_to_lock(folder).is_ok_and(is_refused)
    }
}

/// A lock on the database itself would get in the way of SQLite's own.
fn file_to_lock(folder: &Path) -> io::Result<File> {
    if cfg!(unix) {
        File::open(folder)
    } else {
        File::create(folder.join("run.lock"))
    }
}
