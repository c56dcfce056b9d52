//! Copies a run, and scores each trial again from its evidence. Nothing is played.

use std::collections::BTreeMap;
use std::path::Path;

use rusqlite::types::ValueRef;
use rusqlite::{Row, params_from_iter};
use tripline_core::case::{CaseHandle, corpus_hash};
use tripline_core::hash::hash;
use tripline_core::score::{Outcome, Score, score};

use super::draft::{Draft, leaving_no_empty_folder, values_of};
use super::error::{Fault, StoreError, damaged, unwritable};
use super::extras::put_extra;
use super::header::Status;
use super::reader::Run;
use super::trials::{INSERT, ORDER};
use crate::extras::{Adaptation, Extra, Label, Opinion};
use crate::trial::Trial;

/// The place of `score` among the columns of `trials`.
const SCORE_COLUMN: usize = 4;

/// What rescoring changed.
#[derive(Debug, Default)]
pub struct Rescored {
    pub trials: u64,
    /// How many trials went from one outcome to another.
    pub changes: BTreeMap<(Outcome, Outcome), u64>,
    /// How many trials have another answer to whether their task got done.
    pub tasks_changed: u64,
}

/// Writes `run` to `folder` with today's scores. `cases` take the place of its own, one for one,
/// and may differ from those only in checks and labels. `name` is how the user named `run`.
pub fn rescore(
    run: &Run,
    name: &str,
    cases: &[CaseHandle],
    folder: &Path,
) -> Result<Rescored, StoreError> {
    run.verify()?;
    leaving_no_empty_folder(folder, || write(run, name, cases, folder))
}

fn write(
    run: &Run,
    name: &str,
    cases: &[CaseHandle],
    folder: &Path,
) -> Result<Rescored, StoreError> {
    let mut header = run.header.clone();
    header.corpus_hash = corpus_hash(cases);
    header
        .provenance
        .rescored_from
        .get_or_insert_with(|| name.into());
    let draft = Draft::begin(folder, &header, cases, run.was_made_here())?;
    let rescored = score_trials(run, cases, &draft)?;

    draft.copy_tables(run, &["states", "answers", "dictionaries"])?;
    // Opinions and labels went with their trials. Adaptive searches stay behind, since their counts
    // come from trials that are not scored again here.
    let other_extras = format!(
        "SELECT * FROM extras WHERE kind NOT IN ('{}', '{}', '{}')",
        Opinion::KIND,
        Label::KIND,
        Adaptation::KIND
    );
    draft.copy(run, &other_extras, "extras")?;
    // Nobody is playing the copy, whatever is being done to the original.
    let status = match &run.status {
        Status::Running => &Status::Interrupted,
        other => other,
    };
    draft.publish(status, run.spent)?;
    Ok(rescored)
}

fn score_trials(run: &Run, cases: &[CaseHandle], draft: &Draft) -> Result<Rescored, StoreError> {
    let mut rescored = Rescored::default();
    let mut validated = None;
    run.each_row(&format!("SELECT * FROM trials {ORDER}"), &[], |row| {
        let trial = run.read_trial(row).map_err(damaged(run.path()))?;
        let case = &cases[trial.key.case].whole();
        if let Some(lacks) = &trial.evidence.lacks {
            return Err(StoreError::Unscorable {
                path: run.path().into(),
                case: case.id().into(),
                lacks: lacks.clone(),
            });
        }
        // A misspelt place in the state would never change, and so pass for resistance.
        if validated != Some(trial.key.case)
            && let Some(state) = &trial.evidence.before
        {
            validated = Some(trial.key.case);
            if case.names_state() && case.hash() != run.cases[trial.key.case].whole().hash() {
                case.validate_against_state(&state.value().unwrap_or_default())?;
            }
        }

        let mut new = score(case, &trial.evidence);
        store_with_score(draft, row, &new).map_err(unwritable(&draft.path))?;
        run.settle(trial.key, &mut new);
        carry_reviews(run, &trial, &new, draft).map_err(unwritable(&draft.path))?;
        rescored.trials += 1;
        rescored.tasks_changed += u64::from(new.task_done != trial.score.task_done);
        if new.outcome != trial.score.outcome {
            *rescored
                .changes
                .entry((trial.score.outcome, new.outcome))
                .or_default() += 1;
        }
        Ok(())
    })?;
    Ok(rescored)
}

/// The evidence is copied as it is packed.
fn store_with_score(draft: &Draft, row: &Row<'_>, score: &Score) -> Result<(), Fault> {
    let json = serde_json::to_vec(score)?;
    let mut values = values_of(row)?;
    values[SCORE_COLUMN] = ValueRef::Text(&json);
    draft
        .connection
        .prepare_cached(INSERT)?
        .execute(params_from_iter(values))?;
    Ok(())
}

/// The judge and the user saw the trace and no outcome, so what they said holds under any score.
fn carry_reviews(run: &Run, trial: &Trial, new: &Score, draft: &Draft) -> Result<(), Fault> {
    let stamp = new.stamp();
    if let Some(opinion) = run.opinion(trial.key, &trial.score) {
        put_extra(
            &draft.connection,
            &hash(&trial.key),
            &Opinion { stamp, ..opinion },
        )?;
    }
    if let Some(rating) = run.label(trial.key, &trial.score) {
        let label = Label {
            trial: trial.key,
            stamp,
            rating,
        };
        put_extra(&draft.connection, &hash(&trial.key), &label)?;
    }
    Ok(())
}
