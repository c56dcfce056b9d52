//! The answers of models, which a run keeps so that no request is paid for twice.

use std::collections::HashMap;

use rusqlite::{Connection, Row, params};
use serde::{Deserialize, Serialize};
use tripline_core::is_default;
use tripline_core::model::Turn;

use super::error::{Fault, StoreError, damaged};
use super::packing::Packer;
use super::reader::Run;
use crate::trial::Unit;

/// A hash of a model's name and of all that it was sent.
pub type RequestKey = [u8; 32];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StoredAnswer {
    pub turn: Turn,
    pub latency_ms: f64,
    pub waited_ms: f64,
    /// The stack whose trial first asked for it.
    pub stack: usize,
    /// It was taken from another run, so it is no fresh evidence.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reused: bool,
}

/// Adds answers to a run.
#[derive(Default)]
pub(super) struct AnswerTable {
    packer: Option<Packer>,
}

impl AnswerTable {
    /// `json` is a [`StoredAnswer`].
    pub fn insert(
        &mut self,
        connection: &Connection,
        unit: Unit,
        request: &RequestKey,
        json: &[u8],
    ) -> Result<(), Fault> {
        let packer = match &mut self.packer {
            Some(packer) => packer,
            None => self.packer.insert(Packer::like(json, connection)?),
        };
        let row = params![
            unit.case as i64,
            unit.model as i64,
            unit.repeat,
            request,
            packer.pack(json)?
        ];
        connection
            .prepare_cached("INSERT INTO answers VALUES (?, ?, ?, ?, ?)")?
            .execute(row)?;
        Ok(())
    }
}

/// The unit in the first three columns of a row.
pub(super) fn unit_of(row: &Row<'_>) -> Result<Unit, Fault> {
    Ok(Unit {
        case: row.get::<_, u32>(0)? as usize,
        model: row.get::<_, u32>(1)? as usize,
        repeat: row.get(2)?,
    })
}

impl Run {
    /// Visits each unit for which it holds an answer.
    pub fn each_answered_unit(
        &self,
        mut visit: impl FnMut(Unit) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        self.each_row(
            "SELECT DISTINCT case_number, model, repeat FROM answers",
            &[],
            |row| visit(unit_of(row).map_err(damaged(self.path()))?),
        )
    }

    pub fn has_answers(&self) -> Result<bool, StoreError> {
        let query = "SELECT EXISTS (SELECT 1 FROM answers)";
        let found = self.connection().query_row(query, [], |row| row.get(0));
        found.map_err(damaged(self.path()))
    }

    pub fn answers_of(&self, unit: Unit) -> Result<HashMap<RequestKey, StoredAnswer>, StoreError> {
        self.read_answers(unit).map_err(damaged(self.path()))
    }

    fn read_answers(&self, unit: Unit) -> Result<HashMap<RequestKey, StoredAnswer>, Fault> {
        let mut query = self.connection().prepare_cached(
            "SELECT request, answer FROM answers WHERE case_number = ? AND model = ? AND repeat = ?",
        )?;
        let read = |row: &Row<'_>| {
            let json = self.unpack(row.get_ref(1)?.as_blob()?)?;
            Ok((row.get(0)?, serde_json::from_slice(&json)?))
        };
        let unit = params![unit.case as i64, unit.model as i64, unit.repeat];
        query.query_and_then(unit, read)?.collect()
    }
}
