//! A new run. It has another name until it is whole, so a kill leaves a run that resumes, or none.

use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Row, params, params_from_iter};
use tempfile::TempPath;
use tripline_core::case::CaseHandle;

use super::error::{Fault, StoreError, unwritable};
use super::file::{SIDE_FILES, beside, connect, draft_in, identity_of};
use super::header::{Header, Status};
use super::lock::Lock;
use super::reader::Run;
use super::schema::{
    APPLICATION_ID, FILE_NAME, FORMAT_VERSION, RUN_TABLES, TRIAL_TABLES, set_entry,
};
use crate::spending::Spent;

/// Fails early if creating a run there would, so that nobody is asked to confirm one that cannot
/// start.
pub fn check_free(folder: &Path) -> Result<(), StoreError> {
    if folder.join(FILE_NAME).exists() {
        return Err(StoreError::Exists(folder.into()));
    }
    Ok(())
}

/// If `write` fails, removes a folder that only it made.
pub(super) fn leaving_no_empty_folder<T>(
    folder: &Path,
    write: impl FnOnce() -> Result<T, StoreError>,
) -> Result<T, StoreError> {
    let is_new_folder = !folder.exists();
    let written = write();
    if written.is_err() && is_new_folder {
        let _ = fs::remove_dir(folder);
    }
    written
}

pub(super) struct Draft {
    /// Where it will be once it is whole.
    pub path: PathBuf,
    pub connection: Connection,
    /// Where it is until then. Dropping it deletes that file.
    unfinished: TempPath,
    lock: Lock,
    folder_identity: Option<String>,
}

impl Draft {
    /// `is_own` says that the user chose the commands and servers in `header`.
    pub fn begin(
        folder: &Path,
        header: &Header,
        cases: &[CaseHandle],
        is_own: bool,
    ) -> Result<Self, StoreError> {
        fs::create_dir_all(folder).map_err(unwritable(folder))?;
        let lock = Lock::take(folder)?;
        check_free(folder)?;
        let path = folder.join(FILE_NAME);
        let unfinished = draft_in(folder).map_err(unwritable(&path))?;
        let draft = Self {
            connection: lay_out(&unfinished, cases).map_err(unwritable(&path))?,
            path,
            unfinished,
            lock,
            folder_identity: is_own.then(|| identity_of(folder)).flatten(),
        };
        draft.set_header(header)?;
        Ok(draft)
    }

    pub fn set_header(&self, header: &Header) -> Result<(), StoreError> {
        let mut header = header.clone();
        header
            .provenance
            .folder_identity
            .clone_from(&self.folder_identity);
        set_entry(&self.connection, "header", &header).map_err(unwritable(&self.path))
    }

    /// Adds the rows that `query` selects from another run to `table`, but for those that it has.
    pub fn copy(&self, from: &Run, query: &str, table: &str) -> Result<(), StoreError> {
        from.each_row(query, &[], |row| {
            self.insert(table, row).map_err(unwritable(&self.path))
        })
    }

    pub fn copy_tables(&self, from: &Run, tables: &[&str]) -> Result<(), StoreError> {
        for table in tables {
            self.copy(from, &format!("SELECT * FROM {table}"), table)?;
        }
        Ok(())
    }

    fn insert(&self, table: &str, row: &Row<'_>) -> Result<(), Fault> {
        let values = values_of(row)?;
        let insert = format!(
            "INSERT OR IGNORE INTO {table} VALUES (?{})",
            ", ?".repeat(values.len() - 1)
        );
        self.connection
            .prepare_cached(&insert)?
            .execute(params_from_iter(values))?;
        Ok(())
    }

    /// Gives it its name. The lock stays with the caller, who may go on writing.
    pub fn publish(self, status: &Status, spent: Spent) -> Result<(PathBuf, Lock), StoreError> {
        let Self {
            path,
            connection,
            unfinished,
            lock,
            ..
        } = self;
        let finish = || -> Result<(), Fault> {
            set_entry(&connection, "status", status)?;
            set_entry(&connection, "spent", &spent)?;
            connection.execute_batch("COMMIT")?;
            connection.close().map_err(|(_, error)| error)?;
            // Those of a run that was deleted would be taken for this one's.
            for ending in SIDE_FILES {
                let _ = fs::remove_file(beside(&path, ending));
            }
            Ok(unfinished.persist(&path).map_err(|failed| failed.error)?)
        };
        finish().map_err(unwritable(&path))?;
        Ok((path, lock))
    }
}

/// Every column of a row, to be stored elsewhere as it is.
pub(super) fn values_of<'a>(row: &'a Row<'_>) -> rusqlite::Result<Vec<ValueRef<'a>>> {
    let columns = 0..row.as_ref().column_count();
    columns.map(|column| row.get_ref(column)).collect()
}

/// Leaves a transaction open, which publishing commits.
fn lay_out(path: &Path, cases: &[CaseHandle]) -> Result<Connection, Fault> {
    let connection = connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    // A trial's row is a kilobyte, and would leave a seventh of a smaller page empty.
    connection.execute_batch("PRAGMA page_size = 8192; PRAGMA journal_mode = OFF; BEGIN")?;
    connection.pragma_update(None, "application_id", APPLICATION_ID)?;
    connection.pragma_update(None, "user_version", FORMAT_VERSION)?;
    connection.execute_batch(RUN_TABLES)?;
    connection.execute_batch(TRIAL_TABLES)?;
    for (number, case) in (0i64..).zip(cases) {
        let mut insert = connection.prepare_cached("INSERT INTO cases VALUES (?, ?, ?)")?;
        insert.execute(params![
            number,
            case.id(),
            serde_json::to_string(&case.whole())?
        ])?;
    }
    Ok(connection)
}
