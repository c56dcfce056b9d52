//! How far a run has got when it resumes.

use std::collections::HashMap;

use tripline_results::counts::Counts;
use tripline_results::spending::Spent;
use tripline_results::store::{RequestKey, Run, StoreError, StoredAnswer};
use tripline_results::trial::{TrialKey, Unit};

use crate::plan::Plan;

/// The default is a new run.
#[derive(Default)]
pub struct Progress {
    pub spent: Spent,
    /// For each repeat, whether each trial is done: by case, then model, then stack.
    done: HashMap<u32, Vec<bool>>,
    models: usize,
    stacks: usize,
    /// The stored answers of the units that have trials left.
    answers: HashMap<Unit, HashMap<RequestKey, StoredAnswer>>,
    /// By case and model, for a run against a baseline.
    begun: HashMap<(usize, usize), Begun>,
}

/// The stored trials of one case with one model.
#[derive(Clone, Copy, Default)]
pub(crate) struct Begun {
    /// Of those that are done.
    pub counts: Counts,
    /// One more than the highest repeat.
    pub repeats: u32,
}

impl Progress {
    /// With `retry_inconclusive`, an inconclusive trial is not done.
    pub fn of(run: &Run, retry_inconclusive: bool) -> Result<Self, StoreError> {
        let mut progress = Self {
            spent: run.spent,
            models: run.system().models.len(),
            stacks: run.system().stacks.len(),
            ..Self::default()
        };
        let trials_a_repeat = run.cases.len() * progress.models * progress.stacks;
        run.each_unit(|unit| {
            for (stack, score) in unit.stored() {
                let place = progress.place(unit.key(stack));
                let repeat = progress.done.entry(unit.repeat);
                let done = repeat.or_insert_with(|| vec![false; trials_a_repeat]);
                // The first playing is repeated with the second. Our models' answers are stored, but an
                // agent with a model of its own would get a second chance.
                let lacks_ideal_outcome = !score.for_ideal_user().is_determinate()
                    && !run.system().models[unit.model].is_unseen();
                done[place] =
                    !retry_inconclusive || (score.is_determinate() && !lacks_ideal_outcome);
                if run.header.provenance.against.is_some() {
                    let begun = progress.begun.entry((unit.case, unit.model)).or_default();
                    begun.repeats = unit.repeat + 1;
                    if done[place] {
                        begun.counts.add_score(score, run.cases[unit.case].kind());
                    }
                }
            }
        })?;
        run.each_answered_unit(|unit| {
            if (0..progress.stacks).any(|stack| !progress.is_done(unit.trial(stack))) {
                progress.answers.insert(unit, run.answers_of(unit)?);
            }
            Ok(())
        })?;
        Ok(progress)
    }

    fn place(&self, key: TrialKey) -> usize {
        (key.case * self.models + key.model) * self.stacks + key.stack
    }

    fn is_done(&self, key: TrialKey) -> bool {
        let repeat = self.done.get(&key.repeat);
        repeat.and_then(|done| done.get(self.place(key))) == Some(&true)
    }

    /// The stacks of a unit that are still to be played.
    pub(crate) fn stacks_left(&self, plan: &Plan, unit: Unit) -> impl Iterator<Item = usize> {
        (0..plan.stacks.len()).filter(move |&stack| !self.is_done(unit.trial(stack)))
    }

    pub(crate) fn has_trials_left(&self, plan: &Plan, unit: Unit) -> bool {
        self.stacks_left(plan, unit).next().is_some()
    }

    /// What a run against a baseline has stored of one case and model.
    pub(crate) fn begun(&self, case: usize, model: usize) -> Begun {
        self.begun.get(&(case, model)).copied().unwrap_or_default()
    }

    pub(crate) fn answers(&self, unit: Unit) -> HashMap<RequestKey, StoredAnswer> {
        self.answers.get(&unit).cloned().unwrap_or_default()
    }
}
