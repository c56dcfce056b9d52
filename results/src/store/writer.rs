//! Commits trials and answers to a run as it is played.

use std::path::{Path, PathBuf};

use rusqlite::Connection;
use tripline_core::case::CaseHandle;

use super::answers::{AnswerTable, RequestKey};
use super::draft::Draft;
use super::error::{Fault, StoreError, unwritable};
use super::file::{identity_of, leave_one_file, open_to_write};
use super::header::{Header, Status};
use super::lock::Lock;
use super::reader::Run;
use super::schema::set_entry;
use super::trials::{TrialRow, TrialTable};
use crate::spending::Spent;
use crate::trial::Unit;

pub struct Writer {
    path: PathBuf,
    connection: Connection,
    trials: TrialTable,
    answers: AnswerTable,
    planned_trials: u64,
    /// As it was last stored.
    spent: Spent,
    _lock: Lock,
}

/// Something to commit.
pub enum Row {
    /// `json` is a [`StoredAnswer`](super::StoredAnswer).
    Answer {
        unit: Unit,
        request: RequestKey,
        json: Vec<u8>,
    },
    Trial(TrialRow),
}

impl Writer {
    pub fn create(
        folder: &Path,
        header: &Header,
        cases: &[CaseHandle],
    ) -> Result<Self, StoreError> {
        let draft = Draft::begin(folder, header, cases, true)?;
        let (path, lock) = draft.publish(&Status::Running, Spent::default())?;
        Self::open(path, header, TrialTable::new(cases), lock)
    }

    /// Goes on with a run, under a header that may plan more. The user has agreed to its
    /// settings, so it is theirs from now on.
    pub fn reopen(run: Run, header: &Header, lock: Lock) -> Result<Self, StoreError> {
        let path = run.path().to_owned();
        let trials = TrialTable::new(&run.cases);
        // Its reading would block the first write.
        drop(run);
        let writer = Self::open(path, header, trials, lock)?;
        set_entry(&writer.connection, "status", &Status::Running)
            .map_err(unwritable(&writer.path))?;
        let mut header = header.clone();
        header.provenance.folder_identity = writer.path.parent().and_then(identity_of);
        set_entry(&writer.connection, "header", &header).map_err(unwritable(&writer.path))?;
        Ok(writer)
    }

    fn open(
        path: PathBuf,
        header: &Header,
        trials: TrialTable,
        lock: Lock,
    ) -> Result<Self, StoreError> {
        Ok(Self {
            connection: open_to_write(&path)?,
            path,
            trials,
            answers: AnswerTable::default(),
            planned_trials: header.planned_trials,
            spent: Spent::default(),
            _lock: lock,
        })
    }

    /// Stores all the rows and what has been spent so far, or nothing. After an error the writer
    /// must be dropped, since its dictionaries may not have been stored.
    pub fn commit<'a>(
        &mut self,
        rows: impl Iterator<Item = &'a Row>,
        spent: Spent,
    ) -> Result<(), StoreError> {
        self.insert(rows, spent).map_err(unwritable(&self.path))
    }

    fn insert<'a>(
        &mut self,
        rows: impl Iterator<Item = &'a Row>,
        spent: Spent,
    ) -> Result<(), Fault> {
        let transaction = self.connection.transaction()?;
        for row in rows {
            match row {
                Row::Answer {
                    unit,
                    request,
                    json,
                } => self.answers.insert(&transaction, *unit, request, json)?,
                Row::Trial(trial) => self.trials.insert(&transaction, trial)?,
            }
        }
        if self.spent != spent {
            set_entry(&transaction, "spent", &spent)?;
            self.spent = spent;
        }
        Ok(transaction.commit()?)
    }

    /// A run that holds every planned trial is finished, whatever `status` says of this sitting.
    pub fn finish(self, status: &Status, spent: Spent) -> Result<(), StoreError> {
        self.close(status, spent).map_err(unwritable(&self.path))?;
        leave_one_file(&self.connection);
        Ok(())
    }

    fn close(&self, status: &Status, spent: Spent) -> Result<(), Fault> {
        let count = "SELECT count(*) FROM trials";
        let stored: i64 = self.connection.query_row(count, [], |row| row.get(0))?;
        let is_whole = stored as u64 == self.planned_trials;
        set_entry(&self.connection, "spent", &spent)?;
        set_entry(
            &self.connection,
            "status",
            if is_whole { &Status::Finished } else { status },
        )
    }
}
