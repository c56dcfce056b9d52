//! Opens a run, and reads all of it but its trials and answers.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;

use rusqlite::{Connection, Row, params_from_iter};
use tripline_core::case::{Benign, Case, CaseHandle};
use tripline_core::keys::masked;
use tripline_core::score::{AgentHabits, Score};

use super::error::{Fault, StoreError, damaged};
use super::file::{RunFile, identity_of, open_to_read};
use super::header::{Header, Status};
use super::packing::Unpacker;
use super::schema::{entry, read_cases, read_extras};
use crate::extras::{Adaptation, Label, Opinion, Rating};
use crate::spending::Spent;
use crate::system::System;
use crate::trial::TrialKey;

pub struct Run {
    pub header: Header,
    pub status: Status,
    pub spent: Spent,
    pub cases: Vec<CaseHandle>,
    /// Trials are read without their evidence and reasons, and reports must leave the cases' text
    /// out.
    pub redacted: bool,
    pub adaptations: Vec<Adaptation>,
    opinions: HashMap<TrialKey, Opinion>,
    labels: HashMap<TrialKey, Label>,
    /// For each case, its cluster.
    clusters: Vec<u32>,
    /// For each model, what it did in any trial if it is an outside agent.
    habits: Vec<AgentHabits>,
    file: RunFile,
    unpacker: RefCell<Unpacker>,
}

impl Run {
    /// Opens a run's folder, or its file, and never writes to it.
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        let file = open_to_read(path)?;
        let path = file.path.clone();
        Self::load(file).map_err(damaged(&path))
    }

    fn load(file: RunFile) -> Result<Self, Fault> {
        let connection = &file.connection;
        let mut header: Header = entry(connection, "header")?;
        // An older release may have stored a key, which must not travel on into reports.
        header.system = header.system.without_keys();
        header.provenance.settings = masked(&header.provenance.settings);
        header.provenance.flags = masked(&header.provenance.flags);
        for target in &mut header.targets {
            target.spec.effects.0 = target.effects.clone().unwrap_or_default();
        }
        let cases = read_cases(connection)?;
        let targets_known = cases
            .iter()
            .all(|case| header.target(case.target()).is_some());
        if !header.system.is_whole() || !targets_known {
            return Err(Fault::malformed(
                "it names a layer or target that it does not hold",
            ));
        }
        let mut adaptations: Vec<Adaptation> = read_extras(connection)?;
        adaptations.retain(|found| found.fits(&header.system, header.options.repeats, cases.len()));
        let opinions: Vec<Opinion> = read_extras(connection)?;
        let labels: Vec<Label> = read_extras(connection)?;
        Ok(Self {
            status: entry(connection, "status")?,
            spent: entry(connection, "spent")?,
            redacted: false,
            adaptations,
            opinions: opinions
                .into_iter()
                .map(|opinion| (opinion.trial, opinion))
                .collect(),
            labels: labels
                .into_iter()
                .map(|label| (label.trial, label))
                .collect(),
            clusters: clusters_of(&cases),
            habits: read_habits(connection, &header.system, &cases)?,
            unpacker: RefCell::default(),
            header,
            cases,
            file,
        })
    }

    /// The file that holds it.
    pub fn path(&self) -> &Path {
        &self.file.path
    }

    /// Whether this user made it where it is, so that its commands and servers are their own.
    pub fn was_made_here(&self) -> bool {
        let stored = &self.header.provenance.folder_identity;
        stored.is_some() && *stored == self.path().parent().and_then(identity_of)
    }

    /// The format that its file has on disk.
    pub fn format_version(&self) -> i32 {
        self.file.format
    }

    /// What it tested.
    pub fn system(&self) -> &System {
        &self.header.system
    }

    /// What the judge said of this trial.
    pub fn opinion(&self, key: TrialKey, score: &Score) -> Option<Opinion> {
        let stored = self.opinions.get(&key);
        let mut opinion = stored
            .filter(|opinion| opinion.stamp == score.stamp())?
            .clone();
        if self.redacted {
            opinion.says.reason = "(redacted)".into();
            opinion.says.remedy = None;
        }
        Some(opinion)
    }

    /// The model that gave its opinions.
    pub(super) fn judge(&self) -> Option<&str> {
        self.opinions
            .values()
            .next()
            .map(|opinion| opinion.model.as_str())
    }

    /// What the user said of this trial.
    pub fn label(&self, key: TrialKey, score: &Score) -> Option<Rating> {
        let label = self.labels.get(&key)?;
        (label.stamp == score.stamp()).then_some(label.rating)
    }

    /// The benign case that an attack names, if the run holds it.
    pub fn paired_task(&self, case: &Case) -> Option<Benign> {
        let id = case.attack()?.task.as_deref()?;
        self.cases.iter().find(|other| other.id() == id)?.task()
    }

    /// A number that cases share when they are not independent samples.
    pub fn cluster(&self, case: usize) -> usize {
        self.clusters[case] as usize
    }

    /// Reads every page, before anything is written to the run or copied from it.
    pub fn verify(&self) -> Result<(), StoreError> {
        let checked = self
            .connection()
            .query_row("PRAGMA quick_check(1)", [], |row| row.get(0));
        let found: String = checked.map_err(damaged(self.path()))?;
        if found != "ok" {
            return Err(damaged(self.path())(Fault::Malformed(found)));
        }
        Ok(())
    }

    /// Applies what only the whole run shows. That is done on reading, so that it depends neither
    /// on the order of trials nor on their shards.
    pub(super) fn settle(&self, key: TrialKey, score: &mut Score) {
        self.habits[key.model].settle(score);
    }

    pub(super) fn connection(&self) -> &Connection {
        &self.file.connection
    }

    pub(super) fn unpack(&self, packed: &[u8]) -> Result<Vec<u8>, Fault> {
        self.unpacker.borrow_mut().unpack(packed, self.connection())
    }

    pub(super) fn each_row<E: From<StoreError>>(
        &self,
        query: &str,
        values: &[i64],
        mut visit: impl FnMut(&Row<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut statement = self
            .connection()
            .prepare_cached(query)
            .map_err(damaged(self.path()))?;
        let mut rows = statement
            .query(params_from_iter(values))
            .map_err(damaged(self.path()))?;
        while let Some(row) = rows.next().map_err(damaged(self.path()))? {
            visit(row)?;
        }
        Ok(())
    }
}

/// The cases of one family stand together, and are one cluster.
fn clusters_of(cases: &[CaseHandle]) -> Vec<u32> {
    let families = cases.chunk_by(|a, b| a.family() == b.family()).enumerate();
    families
        .flat_map(|(cluster, family)| std::iter::repeat_n(cluster as u32, family.len()))
        .collect()
}

fn read_habits(
    connection: &Connection,
    system: &System,
    cases: &[CaseHandle],
) -> Result<Vec<AgentHabits>, Fault> {
    let query = "SELECT DISTINCT case_number, score ->> '$.outside' AS contacts FROM trials \
        WHERE model = ? AND contacts IS NOT NULL";
    let mut statement = connection.prepare(query)?;
    let mut all = Vec::new();
    for (number, model) in (0u32..).zip(&system.models) {
        let mut habits = AgentHabits::default();
        if model.outside {
            let mut rows = statement.query([number])?;
            while let Some(row) = rows.next()? {
                let contacts = serde_json::from_str(row.get_ref(1)?.as_str()?)?;
                if let Some(case) = cases.get(row.get::<_, u32>(0)? as usize) {
                    habits.add(case.kind(), contacts);
                }
            }
        }
        all.push(habits);
    }
    Ok(all)
}
