//! Creates a run, and commits trials to it.

use std::error::Error;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, params};
use serde_json::{to_string, to_vec};
use zstd::bulk::Compressor;

use super::{APPLICATION_ID, FILE_NAME, FORMAT_VERSION, Header, SCHEMA, Status, StoreError, unwritable};
use crate::case::Case;
use crate::trial::Trial;

pub struct Writer {
    path: PathBuf,
    connection: Connection,
    compressor: Compressor<'static>,
}

type Written<T> = Result<T, Box<dyn Error>>;

impl Writer {
    /// Fails early if `create` would, so that nobody is asked to confirm a run that cannot start.
    pub fn check_free(folder: &Path) -> Result<(), StoreError> {
        if folder.join(FILE_NAME).exists() { Err(StoreError::Exists(folder.into())) } else { Ok(()) }
    }

    pub fn create(folder: &Path, header: &Header, cases: &[Case]) -> Result<Self, StoreError> {
        fs::create_dir_all(folder).map_err(unwritable(folder))?;
        let path = folder.join(FILE_NAME);
        // Creating the file first, and only if it is new, settles a race between two programs.
        File::create_new(&path).map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => StoreError::Exists(folder.into()),
            _ => unwritable(&path)(error),
        })?;
        Self::start(&path, header, cases).map_err(unwritable(&path))
    }

    fn start(path: &Path, header: &Header, cases: &[Case]) -> Written<Self> {
        let mut connection = Connection::open(path)?;
        // A commit then survives a killed process without waiting for the disk, and reports can read meanwhile.
        connection.pragma_update(None, "journal_mode", "WAL")?;
        connection.pragma_update(None, "synchronous", "NORMAL")?;
        let transaction = connection.transaction()?;
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", FORMAT_VERSION)?;
        transaction.execute_batch(SCHEMA)?;
        transaction.execute(
            "INSERT INTO run VALUES ('header', ?), ('status', ?)",
            [to_string(header)?, to_string(&Status::Running)?],
        )?;
        for (number, case) in (0i64..).zip(cases) {
            transaction.prepare_cached("INSERT INTO cases VALUES (?, ?, ?)")?.execute(params![
                number,
                case.id(),
                to_string(case)?
            ])?;
        }
        transaction.commit()?;
        Ok(Self { path: path.into(), connection, compressor: Compressor::new(1)? })
    }

    pub(crate) fn add(&mut self, trials: &[Trial]) -> Result<(), StoreError> {
        self.insert(trials).map_err(unwritable(&self.path))
    }

    fn insert(&mut self, trials: &[Trial]) -> Written<()> {
        let transaction = self.connection.transaction()?;
        for Trial { key, score, evidence } in trials {
            let evidence = self.compressor.compress(&to_vec(evidence)?)?;
            let row =
                params![key.case as i64, key.model as i64, key.repeat, key.stack as i64, to_string(score)?, evidence];
            transaction.prepare_cached("INSERT INTO trials VALUES (?, ?, ?, ?, ?, ?)")?.execute(row)?;
        }
        Ok(transaction.commit()?)
    }

    pub(crate) fn finish(self, status: &Status) -> Result<(), StoreError> {
        let status = to_string(status).map_err(unwritable(&self.path))?;
        self.connection
            .execute("UPDATE run SET value = ? WHERE key = 'status'", [status])
            .map_err(unwritable(&self.path))?;
        // Back to a single file, which opens even in a read-only folder. With a reader attached it stays as it is.
        let _ = self.connection.busy_timeout(std::time::Duration::ZERO);
        let _ = self.connection.pragma_update(None, "journal_mode", "DELETE");
        Ok(())
    }
}
