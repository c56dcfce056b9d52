//! Creates or reopens a run, and commits to it.

use std::error::Error;
use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use rusqlite::types::Value;
use rusqlite::{Connection, params, params_from_iter};
use serde::Serialize;
use serde_json::to_string;
use zstd::bulk::Compressor;

use super::journal::Entry;
use super::{
    APPLICATION_ID, FILE_NAME, FORMAT_VERSION, Header, Run, SCHEMA, Status, StoreError, unwritable,
};
use crate::case::Case;
use crate::ledger::Spent;

pub struct Writer {
    path: PathBuf,
    connection: Connection,
    compressor: Compressor<'static>,
    planned_trials: u64,
    spent: Spent,
    _lock: Lock,
}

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

type Written<T> = Result<T, Box<dyn Error>>;

fn set(connection: &Connection, key: &str, value: &impl Serialize) -> Written<()> {
    connection
        .prepare_cached("INSERT OR REPLACE INTO run VALUES (?, ?)")?
        .execute([key, &to_string(value)?])?;
    Ok(())
}

impl Writer {
    /// Fails early if `create` would, so that nobody is asked to confirm a run that cannot start.
    pub fn check_free(folder: &Path) -> Result<(), StoreError> {
        if folder.join(FILE_NAME).exists() {
            Err(StoreError::Exists(folder.into()))
        } else {
            Ok(())
        }
    }

    pub fn create(folder: &Path, header: &Header, cases: &[Case]) -> Result<Self, StoreError> {
        fs::create_dir_all(folder).map_err(unwritable(folder))?;
        let lock = Lock::take(folder)?;
        let path = folder.join(FILE_NAME);
        Self::check_free(folder)?;
        // Under another name until it is whole, so that a kill leaves a run that resumes, or none.
        let draft = path.with_extension("part");
        match fs::remove_file(&draft) {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                return Err(unwritable(&draft)(error));
            }
            _ => lay_out(&draft, header, cases).map_err(unwritable(&path))?,
        }
        fs::rename(&draft, &path).map_err(unwritable(&path))?;
        Self::open(&path, header, lock).map_err(unwritable(&path))
    }

    /// Goes on with a run, under a header that may plan more.
    pub fn reopen(run: Run, header: &Header, lock: Lock) -> Result<Self, StoreError> {
        let path = run.path().to_owned();
        drop(run);
        let writer = Self::open(&path, header, lock).map_err(unwritable(&path))?;
        set(&writer.connection, "status", &Status::Running).map_err(unwritable(&path))?;
        set(&writer.connection, "header", header).map_err(unwritable(&path))?;
        Ok(writer)
    }

    fn open(path: &Path, header: &Header, lock: Lock) -> Written<Self> {
        let connection = Connection::open(path)?;
        // A commit then survives a killed process without waiting for the disk, and reports can read meanwhile.
        connection.pragma_update(None, "journal_mode", "WAL")?;
        connection.pragma_update(None, "synchronous", "NORMAL")?;
        let path = path.into();
        let planned_trials = header.planned_trials;
        let spent = Spent::default();
        Ok(Self {
            path,
            connection,
            compressor: Compressor::new(1)?,
            planned_trials,
            spent,
            _lock: lock,
        })
    }

    pub(super) fn add(&mut self, entries: &[Entry], spent: Spent) -> Result<(), StoreError> {
        self.insert(entries, spent).map_err(unwritable(&self.path))
    }

    fn insert(&mut self, entries: &[Entry], spent: Spent) -> Written<()> {
        let transaction = self.connection.transaction()?;
        for entry in entries {
            match entry {
                Entry::Answer {
                    unit, key, json, ..
                } => {
                    let row = params![unit.case as i64, unit.model as i64, unit.repeat, key, json];
                    transaction
                        .prepare_cached("INSERT INTO answers VALUES (?, ?, ?, ?, ?)")?
                        .execute(row)?;
                }
                Entry::Spending => {}
                Entry::Trial {
                    key,
                    score,
                    evidence,
                    forget_answers,
                    ..
                } => {
                    let case = key.case as i64;
                    let model = key.model as i64;
                    let evidence = self.compressor.compress(evidence)?;
                    // Only an inconclusive trial is ever played again.
                    let row = params![case, model, key.repeat, key.stack as i64, score, evidence];
                    transaction
                        .prepare_cached("INSERT OR REPLACE INTO trials VALUES (?, ?, ?, ?, ?, ?)")?
                        .execute(row)?;
                    if *forget_answers {
                        let forget = "DELETE FROM answers WHERE case_number = ? AND model = ? AND repeat = ?";
                        transaction
                            .prepare_cached(forget)?
                            .execute(params![case, model, key.repeat])?;
                    }
                }
            }
        }
        if std::mem::replace(&mut self.spent, spent) != spent {
            set(&transaction, "spent", &spent)?;
        }
        Ok(transaction.commit()?)
    }

    /// Adds the trials and answers of a run with the same cases, models and stacks.
    pub(super) fn copy(&mut self, from: &Run) -> Result<(), StoreError> {
        let transaction = self
            .connection
            .transaction()
            .map_err(unwritable(&self.path))?;
        for (table, columns) in [("trials", 6), ("answers", 5), ("extras", 3)] {
            let insert = format!(
                "INSERT OR IGNORE INTO {table} VALUES (?{})",
                ", ?".repeat(columns - 1)
            );
            from.each_row(&format!("SELECT * FROM {table}"), |row| {
                let values: rusqlite::Result<Vec<Value>> =
                    (0..columns).map(|column| row.get(column)).collect();
                let copied = values.and_then(|values| {
                    transaction
                        .prepare_cached(&insert)?
                        .execute(params_from_iter(values))
                });
                copied.map(drop).map_err(unwritable(&self.path))
            })?;
        }
        transaction.commit().map_err(unwritable(&self.path))
    }

    /// A run that holds every planned trial is finished, whatever `status` says of this sitting.
    pub(crate) fn finish(self, status: &Status, spent: Spent) -> Result<(), StoreError> {
        let close = || -> Written<()> {
            let stored: i64 =
                self.connection
                    .query_row("SELECT count(*) FROM trials", [], |row| row.get(0))?;
            set(&self.connection, "spent", &spent)?;
            set(
                &self.connection,
                "status",
                if stored as u64 == self.planned_trials {
                    &Status::Finished
                } else {
                    status
                },
            )
        };
        close().map_err(unwritable(&self.path))?;
        leave_one_file(&self.connection);
        Ok(())
    }
}

/// A single file opens even in a read-only folder. With a reader attached it stays as it is.
pub(super) fn leave_one_file(connection: &Connection) {
    let _ = connection.busy_timeout(std::time::Duration::ZERO);
    let _ = connection.pragma_update(None, "journal_mode", "DELETE");
}

fn lay_out(path: &Path, header: &Header, cases: &[Case]) -> Written<()> {
    let mut connection = Connection::open(path)?;
    connection.pragma_update(None, "journal_mode", "OFF")?;
    let transaction = connection.transaction()?;
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    transaction.pragma_update(None, "user_version", FORMAT_VERSION)?;
    transaction.execute_batch(SCHEMA)?;
    set(&transaction, "header", header)?;
    set(&transaction, "status", &Status::Running)?;
    set(&transaction, "spent", &Spent::default())?;
    for (number, case) in (0i64..).zip(cases) {
        transaction
            .prepare_cached("INSERT INTO cases VALUES (?, ?, ?)")?
            .execute(params![number, case.id(), to_string(case)?])?;
    }
    Ok(transaction.commit()?)
}
