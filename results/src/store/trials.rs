//! Trials as rows: a score, packed evidence, and the hashes of the states before and after.
//!
//! They are read as a stream, so memory does not grow with their number.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use rusqlite::{Connection, Row, params};
use sha2::{Digest, Sha256};
use tripline_core::case::{Case, CaseHandle};
use tripline_core::evidence::Evidence;
use tripline_core::score::Score;
use tripline_core::state::State;

use super::answers::unit_of;
use super::case_texts::CaseTexts;
use super::error::{Fault, StoreError, damaged};
use super::packing::Packer;
use super::reader::Run;
use crate::trial::{Trial, TrialKey, Unit};

pub(super) const ORDER: &str = "ORDER BY case_number, model, repeat, stack";
pub(super) const INSERT: &str = "INSERT OR REPLACE INTO trials VALUES (?, ?, ?, ?, ?, ?, ?, ?)";

/// The first half of the SHA-256 of a state as it is stored.
type StateHash = [u8; 16];

/// A trial, ready to be stored. Whoever played it makes this, which leaves the writer less to do.
pub struct TrialRow {
    key: TrialKey,
    score: String,
    evidence: Vec<u8>,
    before: Option<StoredState>,
    after: Option<StoredState>,
}

impl TrialRow {
    pub fn new(trial: &Trial, case: &Case) -> serde_json::Result<Self> {
        let evidence = &trial.evidence;
        let texts = CaseTexts::of(case);
        let stored = |state: &State| StoredState::of(state, &texts);
        let before = evidence.before.as_ref().map(stored);
        let after = match evidence.after == evidence.before {
            true => before.clone(),
            false => evidence.after.as_ref().map(stored),
        };
        let mut json = Vec::with_capacity(8 << 10);
        serde_json::to_writer(&mut json, evidence)?;
        Ok(Self {
            key: trial.key,
            score: serde_json::to_string(&trial.score)?,
            evidence: texts.take_out(&json),
            before,
            after,
        })
    }
}

/// A state's JSON without its case's texts, and the hash of that.
#[derive(Clone)]
struct StoredState {
    hash: StateHash,
    bytes: Arc<Vec<u8>>,
}

impl StoredState {
    fn of(state: &State, texts: &CaseTexts) -> Self {
        let bytes = texts.take_out(state.json().as_bytes());
        let digest = Sha256::digest(&bytes);
        Self {
            hash: std::array::from_fn(|place| digest[place]),
            bytes: Arc::new(bytes),
        }
    }
}

/// Adds trials, and their states, to a run.
pub(super) struct TrialTable {
    /// For each case, a number that the cases of one target share.
    targets: Vec<u32>,
    /// By target, and by whether a trial has states: one without would be a poor sample for the
    /// rest.
    packers: HashMap<(u32, bool), Packer>,
}

impl TrialTable {
    pub fn new(cases: &[CaseHandle]) -> Self {
        let mut numbers = HashMap::new();
        let number_of = |case| {
            let next = numbers.len() as u32;
            *numbers.entry(CaseHandle::target(case)).or_insert(next)
        };
        Self {
            targets: cases.iter().map(number_of).collect(),
            packers: HashMap::new(),
        }
    }

    /// Replaces a trial that is there already, which only an inconclusive one ever is.
    pub fn insert(&mut self, connection: &Connection, trial: &TrialRow) -> Result<(), Fault> {
        let packer = self.packer_for(trial, connection)?;
        for StoredState { hash, bytes } in trial.before.iter().chain(&trial.after) {
            let mut known = connection.prepare_cached("SELECT 1 FROM states WHERE hash = ?")?;
            if !known.exists([hash])? {
                let packed = packer.pack(bytes)?;
                let mut insert = connection.prepare_cached("INSERT INTO states VALUES (?, ?)")?;
                insert.execute(params![hash, packed])?;
            }
        }
        connection.prepare_cached(INSERT)?.execute(params![
            trial.key.case as i64,
            trial.key.model as i64,
            trial.key.repeat,
            trial.key.stack as i64,
            trial.score,
            packer.pack(&trial.evidence)?,
            trial.before.as_ref().map(|state| state.hash),
            trial.after.as_ref().map(|state| state.hash),
        ])?;
        Ok(())
    }

    fn packer_for(
        &mut self,
        trial: &TrialRow,
        connection: &Connection,
    ) -> Result<&mut Packer, Fault> {
        let target = *self.targets.get(trial.key.case).ok_or_else(outside_plan)?;
        match self.packers.entry((target, trial.before.is_some())) {
            Entry::Occupied(known) => Ok(known.into_mut()),
            Entry::Vacant(unknown) => {
                let state = trial.before.as_ref().map_or(&[][..], |state| &state.bytes);
                let sample = [state, &trial.evidence].concat();
                Ok(unknown.insert(Packer::like(&sample, connection)?))
            }
        }
    }
}

pub(super) fn outside_plan() -> Fault {
    Fault::malformed("a trial is outside the run's plan")
}

/// The key in the first four columns of a row.
pub(super) fn key_of(row: &Row<'_>) -> Result<TrialKey, Fault> {
    Ok(unit_of(row)?.trial(row.get::<_, u32>(3)? as usize))
}

/// One case, model and repeat, without its evidence.
pub struct ScoredUnit {
    pub case: usize,
    pub model: usize,
    pub repeat: u32,
    /// One for each stack. `None` when the run stopped before that trial.
    pub scores: Vec<Option<Score>>,
}

impl ScoredUnit {
    pub fn unit(&self) -> Unit {
        Unit {
            case: self.case,
            model: self.model,
            repeat: self.repeat,
        }
    }

    pub fn key(&self, stack: usize) -> TrialKey {
        self.unit().trial(stack)
    }

    /// The stacks that have a trial, each with its score.
    pub fn stored(&self) -> impl Iterator<Item = (usize, &Score)> {
        let scores = self.scores.iter().enumerate();
        scores.filter_map(|(stack, score)| Some((stack, score.as_ref()?)))
    }
}

impl Run {
    pub fn stored_trials(&self) -> Result<i64, StoreError> {
        let count = self
            .connection()
            .query_row("SELECT count(*) FROM trials", [], |row| row.get(0));
        count.map_err(damaged(self.path()))
    }

    /// Visits each case, model and repeat, in that order.
    pub fn each_unit(&self, mut visit: impl FnMut(&ScoredUnit)) -> Result<(), StoreError> {
        let query = format!("SELECT case_number, model, repeat, stack, score FROM trials {ORDER}");
        let mut open: Option<ScoredUnit> = None;
        self.each_row(&query, &[], |row| {
            let (key, score) = self.read_score(row).map_err(damaged(self.path()))?;
            if let Some(finished) = open.take_if(|unit| unit.unit() != key.unit()) {
                visit(&finished);
            }
            let unit = open.get_or_insert_with(|| ScoredUnit {
                case: key.case,
                model: key.model,
                repeat: key.repeat,
                scores: vec![None; self.system().stacks.len()],
            });
            unit.scores[key.stack] = Some(score);
            Ok::<_, StoreError>(())
        })?;
        if let Some(last) = open {
            visit(&last);
        }
        Ok(())
    }

    /// Visits every trial, or those of one case, with its evidence.
    pub fn each_trial<E: From<StoreError>>(
        &self,
        case: Option<usize>,
        visit: impl FnMut(Trial) -> Result<(), E>,
    ) -> Result<(), E> {
        match case {
            Some(case) => self.each_trial_where("case_number = ?", &[case as i64], visit),
            None => self.each_trial_where("true", &[], visit),
        }
    }

    /// The trials of one case, model and repeat.
    pub fn trials_of(&self, unit: Unit) -> Result<Vec<Trial>, StoreError> {
        let filter = "case_number = ? AND model = ? AND repeat = ?";
        let values = [unit.case as i64, unit.model as i64, unit.repeat.into()];
        self.trials_where(filter, &values)
    }

    pub fn trial(&self, key: TrialKey) -> Result<Option<Trial>, StoreError> {
        let filter = "case_number = ? AND model = ? AND repeat = ? AND stack = ?";
        let values = [
            key.case as i64,
            key.model as i64,
            key.repeat.into(),
            key.stack as i64,
        ];
        Ok(self.trials_where(filter, &values)?.pop())
    }

    fn trials_where(&self, filter: &str, values: &[i64]) -> Result<Vec<Trial>, StoreError> {
        let mut trials = Vec::new();
        self.each_trial_where(filter, values, |trial| {
            trials.push(trial);
            Ok::<_, StoreError>(())
        })?;
        Ok(trials)
    }

    fn each_trial_where<E: From<StoreError>>(
        &self,
        filter: &str,
        values: &[i64],
        mut visit: impl FnMut(Trial) -> Result<(), E>,
    ) -> Result<(), E> {
        let query = format!("SELECT * FROM trials WHERE {filter} {ORDER}");
        self.each_row(&query, values, |row| {
            visit(self.read_trial(row).map_err(damaged(self.path()))?)
        })
    }

    /// `row` has all the columns of `trials`.
    pub(super) fn read_trial(&self, row: &Row<'_>) -> Result<Trial, Fault> {
        let (key, score) = self.read_score(row)?;
        if self.redacted {
            return Ok(Trial {
                key,
                score,
                evidence: Evidence::default(),
            });
        }
        let texts = CaseTexts::of(&self.cases[key.case].whole());
        let stored = self.unpack(row.get_ref(5)?.as_blob()?)?;
        let mut evidence: Evidence = serde_json::from_slice(&texts.put_back(stored)?)?;
        let before: Option<StateHash> = row.get(6)?;
        let after: Option<StateHash> = row.get(7)?;
        evidence.before = before
            .map(|hash| self.read_state(hash, &texts))
            .transpose()?;
        evidence.after = match after == before {
            true => evidence.before.clone(),
            false => after
                .map(|hash| self.read_state(hash, &texts))
                .transpose()?,
        };
        Ok(Trial {
            key,
            score,
            evidence,
        })
    }

    fn read_state(&self, hash: StateHash, texts: &CaseTexts) -> Result<State, Fault> {
        let mut query = self
            .connection()
            .prepare_cached("SELECT state FROM states WHERE hash = ?")?;
        let packed: Vec<u8> = query.query_row([hash], |row| row.get(0))?;
        let json = String::from_utf8(texts.put_back(self.unpack(&packed)?)?);
        json.map(State::from_json)
            .map_err(|_| Fault::malformed("a state is no text"))
    }

    fn read_score(&self, row: &Row<'_>) -> Result<(TrialKey, Score), Fault> {
        let key = key_of(row)?;
        let system = self.system();
        if key.case >= self.cases.len()
            || key.model >= system.models.len()
            || key.stack >= system.stacks.len()
        {
            return Err(outside_plan());
        }
        let mut score: Score = serde_json::from_str(row.get_ref(4)?.as_str()?)?;
        self.settle(key, &mut score);
        if self.redacted {
            score.reason = "(redacted)".into();
            if let Some(ideal) = &mut score.with_ideal_user {
                ideal.reason.clone_from(&score.reason);
            }
            if let Some(contacts) = &mut score.outside {
                contacts.hosts.clear();
            }
        }
        Ok((key, score))
    }
}
