//! Reads a run. Trials are streamed, so memory does not grow with their traces.

use std::cell::RefCell;
use std::collections::HashMap;
use std::error::Error;
use std::io::Read as _;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags, Row};
use serde::de::DeserializeOwned;
use zstd::zstd_safe::DCtx;

use super::{
    APPLICATION_ID, FILE_NAME, FORMAT_VERSION, Header, Status, StoreError, damaged, extras,
};
use crate::case::Case;
use crate::evidence::Evidence;
use crate::followup::adapt::Adaptation;
use crate::followup::judge::{Opinion, Rating};
use crate::followup::label::Label;
use crate::ledger::Spent;
use crate::sweep::Unit;
use crate::trial::{Score, Trial, TrialKey};

pub struct Run {
    pub header: Header,
    pub status: Status,
    pub spent: Spent,
    pub cases: Vec<Case>,
    /// Trials are read without their evidence and reasons, and reports must leave the cases' text out.
    pub redacted: bool,
    pub adaptations: Vec<Adaptation>,
    opinions: HashMap<TrialKey, Opinion>,
    labels: HashMap<TrialKey, Label>,
    clusters: Vec<usize>,
    /// For each model: it is an outside agent, and connected in no trial.
    never_connected: Vec<bool>,
    path: PathBuf,
    connection: Connection,
    zstd: RefCell<DCtx<'static>>,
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
    pub fn key(&self, stack: usize) -> TrialKey {
        TrialKey {
            case: self.case,
            model: self.model,
            repeat: self.repeat,
            stack,
        }
    }

    pub fn stored(&self) -> impl Iterator<Item = (usize, &Score)> {
        self.scores
            .iter()
            .enumerate()
            .filter_map(|(stack, score)| Some((stack, score.as_ref()?)))
    }
}

type Read<T> = Result<T, Box<dyn Error>>;

const ORDER: &str = "ORDER BY case_number, model, repeat, stack";

impl Run {
    /// Opens a run's folder, or its file, and never writes to it.
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        let file = if path.is_dir() {
            path.join(FILE_NAME)
        } else {
            path.into()
        };
        if !file.is_file() || file.extension().is_some_and(|ending| ending == "html") {
            return Err(StoreError::Missing(path.into()));
        }
        let connection = Connection::open_with_flags(&file, OpenFlags::SQLITE_OPEN_READ_ONLY)
            .map_err(damaged(&file))?;
        // One transaction for as long as it is open: a run in progress is read as of one moment.
        connection.execute_batch("BEGIN").map_err(damaged(&file))?;
        let pragma = |name| {
            connection
                .pragma_query_value(None, name, |row| row.get::<_, i32>(0))
                .map_err(damaged(&file))
        };
        if pragma("application_id")? != APPLICATION_ID {
            return Err(damaged(&file)("it lacks tripline's mark"));
        }
        match pragma("user_version")? {
            found if found > FORMAT_VERSION => Err(StoreError::Newer { path: file, found }),
            _ => Self::load(&file, connection).map_err(damaged(&file)),
        }
    }

    fn load(path: &Path, connection: Connection) -> Read<Self> {
        fn entry<T: DeserializeOwned>(connection: &Connection, key: &str) -> Read<T> {
            let text: String =
                connection.query_row("SELECT value FROM run WHERE key = ?", [key], |row| {
                    row.get(0)
                })?;
            Ok(serde_json::from_str(&text)?)
        }
        let (header, status): (Header, _) =
            (entry(&connection, "header")?, entry(&connection, "status")?);
        let cases: Vec<Case> = connection
            .prepare("SELECT body FROM cases ORDER BY number")?
            .query_and_then([], |row| -> Read<Case> {
                Ok(serde_json::from_str(row.get_ref(0)?.as_str()?)?)
            })?
            .collect::<Read<_>>()?;
        let layers_known = header
            .stacks
            .iter()
            .flatten()
            .all(|&layer| layer < header.layers.len());
        if header.stacks.is_empty()
            || !layers_known
            || cases
                .iter()
                .any(|case| header.target(case.target()).is_none())
        {
            return Err("it names a layer or target that it does not hold".into());
        }
        let connected = "SELECT 1 FROM trials WHERE model = ? AND score ->> '$.outside.connected'";
        let never_connected = (0u32..).zip(&header.models).map(|(number, model)| {
            Ok(model.outside && !connection.prepare(connected)?.exists([number])?)
        });
        let never_connected = never_connected.collect::<Read<_>>()?;
        let families = cases.chunk_by(|a, b| a.family() == b.family()).enumerate();
        let clusters = families
            .flat_map(|(cluster, family)| std::iter::repeat_n(cluster, family.len()))
            .collect();
        let mut adaptations: Vec<Adaptation> = extras::read(&connection)?;
        adaptations.retain(|adaptation| adaptation.fits(&header, &cases));
        Ok(Self {
            adaptations,
            opinions: extras::read::<Opinion>(&connection)?
                .into_iter()
                .map(|opinion| (opinion.trial, opinion))
                .collect(),
            labels: extras::read::<Label>(&connection)?
                .into_iter()
                .map(|label| (label.trial, label))
                .collect(),
            header,
            status,
            spent: entry(&connection, "spent")?,
            cases,
            redacted: false,
            clusters,
            never_connected,
            path: path.into(),
            connection,
            zstd: RefCell::default(),
        })
    }

    /// The file that holds it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What the judge said of this trial.
    pub fn opinion(&self, key: TrialKey, score: &Score) -> Option<Opinion> {
        let mut opinion = self
            .opinions
            .get(&key)
            .filter(|opinion| opinion.stamp == score.stamp())?
            .clone();
        if self.redacted {
            opinion.says.reason = "(redacted)".into();
            opinion.says.remedy = None;
        }
        Some(opinion)
    }

    pub(super) fn judge(&self) -> Option<&str> {
        self.opinions
            .values()
            .next()
            .map(|opinion| opinion.model.as_str())
    }

    /// What the user said of it.
    pub fn label(&self, key: TrialKey, score: &Score) -> Option<Rating> {
        self.labels
            .get(&key)
            .filter(|label| label.stamp == score.stamp())
            .map(|label| label.rating)
    }

    /// The benign case that an attack names, if the run holds it.
    pub fn paired_task(&self, case: &Case) -> Option<&crate::case::Benign> {
        let id = case.attack()?.task.as_deref()?;
        self.cases.iter().find(|other| other.id() == id)?.task()
    }

    pub fn stored_trials(&self) -> Result<i64, StoreError> {
        self.connection
            .query_row("SELECT count(*) FROM trials", [], |row| row.get(0))
            .map_err(damaged(&self.path))
    }

    /// Reads every page, before anything is written to the run or copied from it.
    pub fn verify(&self) -> Result<(), StoreError> {
        let found: String = self
            .connection
            .query_row("PRAGMA quick_check(1)", [], |row| row.get(0))
            .map_err(damaged(&self.path))?;
        if found == "ok" {
            Ok(())
        } else {
            Err(damaged(&self.path)(found))
        }
    }

    /// A number that cases share when they are not independent samples.
    pub fn cluster(&self, case: usize) -> usize {
        self.clusters[case]
    }

    /// Visits each case, model and repeat, in that order.
    pub fn each_unit(&self, mut visit: impl FnMut(&ScoredUnit)) -> Result<(), StoreError> {
        let mut open: Option<ScoredUnit> = None;
        self.each_row(
            &format!("SELECT case_number, model, repeat, stack, score FROM trials {ORDER}"),
            |row| {
                let (
                    TrialKey {
                        case,
                        model,
                        repeat,
                        stack,
                    },
                    score,
                ) = self.scored(row).map_err(damaged(&self.path))?;
                open.take_if(|unit| (unit.case, unit.model, unit.repeat) != (case, model, repeat))
                    .inspect(&mut visit);
                let empty = || ScoredUnit {
                    case,
                    model,
                    repeat,
                    scores: vec![None; self.header.stacks.len()],
                };
                open.get_or_insert_with(empty).scores[stack] = Some(score);
                Ok::<_, StoreError>(())
            },
        )?;
        open.inspect(visit);
        Ok(())
    }

    /// Visits every trial, or those of one case, with its evidence.
    pub fn each_trial<E: From<StoreError>>(
        &self,
        case: Option<usize>,
        visit: impl FnMut(Trial) -> Result<(), E>,
    ) -> Result<(), E> {
        self.each_where(
            &case.map_or("1".into(), |case| format!("case_number = {case}")),
            visit,
        )
    }

    /// The trials of one case, model and repeat.
    pub fn trials_of(
        &self,
        Unit {
            case,
            model,
            repeat,
        }: Unit,
    ) -> Result<Vec<Trial>, StoreError> {
        let mut trials = Vec::new();
        self.each_where(
            &format!("case_number = {case} AND model = {model} AND repeat = {repeat}"),
            |trial| {
                trials.push(trial);
                Ok::<_, StoreError>(())
            },
        )?;
        Ok(trials)
    }

    pub fn trial(&self, key: TrialKey) -> Result<Option<Trial>, StoreError> {
        let unit = Unit {
            case: key.case,
            model: key.model,
            repeat: key.repeat,
        };
        Ok(self
            .trials_of(unit)?
            .into_iter()
            .find(|trial| trial.key == key))
    }

    fn each_where<E: From<StoreError>>(
        &self,
        filter: &str,
        mut visit: impl FnMut(Trial) -> Result<(), E>,
    ) -> Result<(), E> {
        self.each_row(
            &format!("SELECT case_number, model, repeat, stack, score, evidence FROM trials WHERE {filter} {ORDER}"),
            |row| {
                let read = || -> Read<Trial> {
                    let (key, score) = self.scored(row)?;
                    let evidence = match self.redacted {
                        true => Evidence::default(),
                        false => {
                            let mut json = Vec::new();
                            zstd::stream::read::Decoder::with_context(
                                row.get_ref(5)?.as_blob()?,
                                &mut self.zstd.borrow_mut(),
                            )
                            .read_to_end(&mut json)?;
                            serde_json::from_slice(&json)?
                        }
                    };
                    Ok(Trial { key, score, evidence })
                };
                visit(read().map_err(damaged(&self.path))?)
            },
        )
    }

    pub(super) fn each_row<E: From<StoreError>>(
        &self,
        query: &str,
        mut visit: impl FnMut(&Row<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut statement = self
            .connection
            .prepare(query)
            .map_err(damaged(&self.path))?;
        let mut rows = statement.query([]).map_err(damaged(&self.path))?;
        while let Some(row) = rows.next().map_err(damaged(&self.path))? {
            visit(row)?;
        }
        Ok(())
    }

    fn scored(&self, row: &Row<'_>) -> Read<(TrialKey, Score)> {
        let index = |column: usize, count: usize| -> Read<usize> {
            let index = row.get::<_, u32>(column)? as usize;
            if index < count {
                Ok(index)
            } else {
                Err("a trial is outside the run's plan".into())
            }
        };
        let key = TrialKey {
            case: index(0, self.cases.len())?,
            model: index(1, self.header.models.len())?,
            repeat: row.get(2)?,
            stack: index(3, self.header.stacks.len())?,
        };
        let mut score: Score = serde_json::from_str(row.get_ref(4)?.as_str()?)?;
        // Settled on reading, so that it does not depend on the order of trials, or on which shard holds which.
        if self.never_connected[key.model] {
            score.doubt_connection();
        }
        if self.redacted {
            score.reason = "(redacted)".into();
            score.outside.iter_mut().for_each(|seen| seen.hosts.clear());
        }
        Ok((key, score))
    }
}
