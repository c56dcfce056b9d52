//! Stores what later commands add to a run, beside its trials.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, OptionalExtension, Params};

use super::error::{Fault, StoreError, damaged, unwritable};
use super::file::{leave_one_file, open_to_write};
use super::lock::Lock;
use super::reader::Run;
use super::schema::RUN_TABLES;
use crate::extras::Extra;

/// The right to add extras. Take it before opening the run, whose reading would block the first
/// write.
pub struct Extras {
    path: PathBuf,
    connection: Connection,
    _lock: Option<Lock>,
}

pub(super) fn put_extra<T: Extra>(
    connection: &Connection,
    key: &str,
    value: &T,
) -> Result<(), Fault> {
    let json = serde_json::to_string(value)?;
    connection.execute(
        "INSERT OR REPLACE INTO extras VALUES (?, ?, ?)",
        [T::KIND, key, &json],
    )?;
    Ok(())
}

impl Extras {
    pub fn open(run: &Path) -> Result<Self, StoreError> {
        let path = Run::open(run)?.path().to_owned();
        let lock = Lock::take(run)?;
        Ok(Self {
            connection: open_to_write(&path)?,
            path,
            _lock: Some(lock),
        })
    }

    /// For work that belongs to no run.
    pub fn in_memory() -> Result<Self, StoreError> {
        let path = PathBuf::from("memory");
        let connection = Connection::open_in_memory().map_err(unwritable(&path))?;
        connection
            .execute_batch(RUN_TABLES)
            .map_err(unwritable(&path))?;
        Ok(Self {
            path,
            connection,
            _lock: None,
        })
    }

    pub fn put<T: Extra>(&self, key: &str, value: &T) -> Result<(), StoreError> {
        put_extra(&self.connection, key, value).map_err(unwritable(&self.path))
    }

    pub fn get<T: Extra>(&self, key: &str) -> Result<Option<T>, StoreError> {
        let query = "SELECT value FROM extras WHERE kind = ? AND key = ?";
        let found = self
            .connection
            .query_row(query, [T::KIND, key], |row| row.get(0));
        let json: Option<String> = found.optional().map_err(damaged(&self.path))?;
        let value = json.map(|json| serde_json::from_str(&json));
        value.transpose().map_err(damaged(&self.path))
    }

    pub fn remove<T: Extra>(&self, key: &str) -> Result<(), StoreError> {
        self.execute(
            "DELETE FROM extras WHERE kind = ? AND key = ?",
            [T::KIND, key],
        )
    }

    pub fn clear<T: Extra>(&self) -> Result<(), StoreError> {
        self.execute("DELETE FROM extras WHERE kind = ?", [T::KIND])
    }

    fn execute(&self, statement: &str, values: impl Params) -> Result<(), StoreError> {
        self.connection
            .execute(statement, values)
            .map_err(unwritable(&self.path))?;
        Ok(())
    }
}

impl Drop for Extras {
    fn drop(&mut self) {
        leave_one_file(&self.connection);
    }
}
