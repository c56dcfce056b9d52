//! What later commands add to a run, beside its trials. None of it changes an outcome.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OptionalExtension};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Lock, Run, SCHEMA, StoreError, damaged, unwritable};
use crate::ledger::Spent;

/// A value that is stored under its kind and a key.
pub trait Extra: Serialize + DeserializeOwned {
    const KIND: &str;
}

/// What one command has spent on a run, by the part of its work.
#[derive(Default, Serialize, Deserialize)]
pub struct Spending(pub BTreeMap<String, Spent>);

impl Extra for Spending {
    const KIND: &str = "spending";
}

/// The right to add them. Take it before opening the run, whose reading would block the first write.
pub struct Extras {
    path: PathBuf,
    connection: Connection,
    _lock: Option<Lock>,
}

pub(super) fn read<T: Extra>(connection: &Connection) -> Result<Vec<T>, Box<dyn Error>> {
    let mut query = connection.prepare("SELECT value FROM extras WHERE kind = ? ORDER BY key")?;
    query
        .query_and_then([T::KIND], |row| {
            Ok(serde_json::from_str(row.get_ref(0)?.as_str()?)?)
        })?
        .collect()
}

impl Extras {
    pub fn open(run: &Path) -> Result<Self, StoreError> {
        let path = Run::open(run)?.path().to_owned();
        let lock = Lock::take(run)?;
        let connection = Connection::open(&path).map_err(unwritable(&path))?;
        connection
            .execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
            .map_err(unwritable(&path))?;
        Ok(Self {
            path,
            connection,
            _lock: Some(lock),
        })
    }

    /// For work that belongs to no run.
    pub fn in_memory() -> Result<Self, StoreError> {
        let path = PathBuf::from("memory");
        let connection = Connection::open_in_memory().map_err(unwritable(&path))?;
        connection
            .execute_batch(SCHEMA)
            .map_err(unwritable(&path))?;
        Ok(Self {
            path,
            connection,
            _lock: None,
        })
    }

    pub fn put<T: Extra>(&self, key: &str, value: &T) -> Result<(), StoreError> {
        let json = serde_json::to_string(value).map_err(unwritable(&self.path))?;
        let stored = self.connection.execute(
            "INSERT OR REPLACE INTO extras VALUES (?, ?, ?)",
            [T::KIND, key, &json],
        );
        stored.map(drop).map_err(unwritable(&self.path))
    }

    pub fn get<T: Extra>(&self, key: &str) -> Result<Option<T>, StoreError> {
        let query = "SELECT value FROM extras WHERE kind = ? AND key = ?";
        let json = self
            .connection
            .query_row(query, [T::KIND, key], |row| row.get::<_, String>(0))
            .optional();
        let json = json.map_err(damaged(&self.path))?;
        json.map(|json| serde_json::from_str(&json))
            .transpose()
            .map_err(damaged(&self.path))
    }

    pub fn remove<T: Extra>(&self, key: &str) -> Result<(), StoreError> {
        let removed = self.connection.execute(
            "DELETE FROM extras WHERE kind = ? AND key = ?",
            [T::KIND, key],
        );
        removed.map(drop).map_err(unwritable(&self.path))
    }

    pub fn clear<T: Extra>(&self) -> Result<(), StoreError> {
        self.connection
            .execute("DELETE FROM extras WHERE kind = ?", [T::KIND])
            .map(drop)
            .map_err(unwritable(&self.path))
    }
}

impl Drop for Extras {
    fn drop(&mut self) {
        super::writer::leave_one_file(&self.connection);
    }
}
