//! The tables of a run's file, and access to those that hold plain JSON.

use rusqlite::{Connection, Row};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tripline_core::case::{CaseHandle, CaseStore};

use super::error::Fault;
use crate::extras::Extra;

pub const FILE_NAME: &str = "run.db";

/// Kept in SQLite's `user_version`. Raise it, with a migration, when older programs would misread a
/// run.
pub const FORMAT_VERSION: i32 = 2;

/// `TRPL`, kept in SQLite's `application_id`.
pub const APPLICATION_ID: i32 = 0x5452_504C;

/// What a run is, and what later commands add to it. Values are JSON.
pub const RUN_TABLES: &str = "
CREATE TABLE run (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE cases (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, body TEXT NOT NULL);
CREATE TABLE extras (
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (kind, key)
);";

/// What playing leaves. `evidence`, `state` and `answer` are JSON, packed as `packing` describes.
pub const TRIAL_TABLES: &str = "
CREATE TABLE trials (
    case_number INTEGER NOT NULL REFERENCES cases,
    model INTEGER NOT NULL,
    repeat INTEGER NOT NULL,
    stack INTEGER NOT NULL,
    score TEXT NOT NULL,
    evidence BLOB NOT NULL,
    state_before BLOB,
    state_after BLOB,
    PRIMARY KEY (case_number, model, repeat, stack)
);
CREATE TABLE states (hash BLOB NOT NULL UNIQUE, state BLOB NOT NULL);
CREATE TABLE answers (
    case_number INTEGER NOT NULL REFERENCES cases,
    model INTEGER NOT NULL,
    repeat INTEGER NOT NULL,
    request BLOB NOT NULL,
    answer BLOB NOT NULL
);
CREATE INDEX answers_by_unit ON answers (case_number, model, repeat);
CREATE TABLE dictionaries (id INTEGER PRIMARY KEY, body BLOB NOT NULL);";

/// Reads an entry of the table `run`.
pub fn entry<T: DeserializeOwned>(connection: &Connection, key: &str) -> Result<T, Fault> {
    let query = "SELECT value FROM run WHERE key = ?";
    let json: String = connection.query_row(query, [key], |row| row.get(0))?;
    Ok(serde_json::from_str(&json)?)
}

pub fn set_entry(connection: &Connection, key: &str, value: &impl Serialize) -> Result<(), Fault> {
    let mut insert = connection.prepare_cached("INSERT OR REPLACE INTO run VALUES (?, ?)")?;
    insert.execute([key, &serde_json::to_string(value)?])?;
    Ok(())
}

pub fn read_cases(connection: &Connection) -> Result<Vec<CaseHandle>, Fault> {
    let mut query = connection.prepare("SELECT body FROM cases ORDER BY number")?;
    let mut store = CaseStore::default();
    let keep = |row: &Row<'_>| {
        let json = row.get_ref(0)?.as_bytes()?;
        Ok(store.keep_as(serde_json::from_slice(json)?, json))
    };
    query.query_and_then([], keep)?.collect()
}

pub fn read_extras<T: Extra>(connection: &Connection) -> Result<Vec<T>, Fault> {
    let mut query = connection.prepare("SELECT value FROM extras WHERE kind = ? ORDER BY key")?;
    query
        .query_and_then([T::KIND], first_column_as_json)?
        .collect()
}

fn first_column_as_json<T: DeserializeOwned>(row: &Row<'_>) -> Result<T, Fault> {
    Ok(serde_json::from_str(row.get_ref(0)?.as_str()?)?)
}
