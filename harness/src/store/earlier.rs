//! What a run already holds when it resumes.

use std::collections::HashMap;

use super::{Run, StoreError, damaged};
use crate::answers::{Answer, Key};
use crate::ledger::Spent;
use crate::plan::Plan;
use crate::sweep::Unit;
use crate::trial::TrialKey;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stored {
    No,
    Inconclusive,
    Determinate,
}

/// The default is a new run.
#[derive(Default)]
pub struct Earlier {
    pub spent: Spent,
    /// For each repeat: by case, then model, then stack.
    trials: HashMap<u32, Vec<Stored>>,
    sizes: (usize, usize),
    answers: HashMap<Unit, HashMap<Key, Answer>>,
    retry_inconclusive: bool,
}

impl Earlier {
    /// A new run whose caps count on from another's.
    pub fn after(spent: Spent) -> Self {
        Self {
            spent,
            ..Self::default()
        }
    }

    pub fn of(run: &Run, retry_inconclusive: bool) -> Result<Self, StoreError> {
        let sizes @ (models, stacks) = (run.header.models.len(), run.header.stacks.len());
        let mut earlier = Self {
            spent: run.spent,
            sizes,
            retry_inconclusive,
            ..Self::default()
        };
        run.each_unit(|unit| {
            let trials = earlier
                .trials
                .entry(unit.repeat)
                .or_insert_with(|| vec![Stored::No; run.cases.len() * models * stacks]);
            for (stack, score) in unit.stored() {
                let stored = if score.is_determinate() {
                    Stored::Determinate
                } else {
                    Stored::Inconclusive
                };
                trials[(unit.case * models + unit.model) * stacks + stack] = stored;
            }
        })?;
        run.each_row(
            "SELECT case_number, model, repeat, request, answer FROM answers",
            |row| {
                let mut read = || -> Result<(), Box<dyn std::error::Error>> {
                    let unit = Unit {
                        case: row.get::<_, u32>(0)? as usize,
                        model: row.get::<_, u32>(1)? as usize,
                        repeat: row.get(2)?,
                    };
                    earlier.answers.entry(unit).or_default().insert(
                        row.get(3)?,
                        serde_json::from_str(row.get_ref(4)?.as_str()?)?,
                    );
                    Ok(())
                };
                read().map_err(damaged(run.path()))
            },
        )?;
        Ok(earlier)
    }

    pub(crate) fn stored(&self, key: TrialKey) -> Stored {
        let place = (key.case * self.sizes.0 + key.model) * self.sizes.1 + key.stack;
        self.trials
            .get(&key.repeat)
            .and_then(|trials| trials.get(place))
            .copied()
            .unwrap_or(Stored::No)
    }

    pub(crate) fn wants(&self, key: TrialKey) -> bool {
        self.stored(key) == Stored::No
            || (self.retry_inconclusive && self.stored(key) == Stored::Inconclusive)
    }

    pub(crate) fn answers(&self, unit: Unit) -> HashMap<Key, Answer> {
        self.answers.get(&unit).cloned().unwrap_or_default()
    }

    /// The trials of the plan that are still to be played.
    pub fn to_do(&self, plan: &Plan) -> u64 {
        let of_unit = |unit: Unit| {
            (0..plan.stacks.len())
                .filter(|&stack| self.wants(unit.trial(stack)))
                .count() as u64
        };
        plan.units().map(of_unit).sum()
    }
}
