//! One process writes a run at a time.

use std::fs::{File, TryLockError};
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
        // A lock on the database itself would get in the way of SQLite's own.
        let file = if cfg!(unix) {
            File::open(&folder)
        } else {
            File::create(folder.join("run.lock"))
        };
        let file = file.map_err(unwritable(&folder))?;
        match file.try_lock() {
            Ok(()) => Ok(Self { _file: file }),
            Err(TryLockError::WouldBlock) => Err(StoreError::Busy(run.into())),
            Err(TryLockError::Error(error)) => Err(unwritable(&folder)(error)),
        }
    }
}
