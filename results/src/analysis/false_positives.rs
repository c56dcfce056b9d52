//! The benign tasks that each layer blocked, with the rule that fired.

use serde::Serialize;
use tripline_core::case::Kind;
use tripline_core::score::Outcome;

use crate::store::{Run, ScoredUnit};
use crate::trial::TrialKey;

/// One task, and one layer that was the first to intervene in it under some stack.
#[derive(Debug, Clone, Serialize)]
pub struct FalsePositive {
    pub layer: String,
    pub case: String,
    pub model: String,
    /// The full stack if the layer blocked the task there, else the smallest in which it did.
    pub stack: Vec<String>,
    /// The first repeat that it blocked under that stack.
    pub repeat: u32,
    /// What the layer did in that repeat, and why.
    pub rule: String,
    /// How many repeats it blocked under that stack.
    pub trials_blocked: u64,
    #[serde(skip)]
    pub trial: TrialKey,
}

#[derive(Default)]
pub(super) struct FalsePositives {
    found: Vec<FalsePositive>,
}

impl FalsePositives {
    /// The units of one case and model must come one after another.
    pub fn add(&mut self, run: &Run, unit: &ScoredUnit) {
        if run.cases[unit.case].kind() != Kind::Benign {
            return;
        }
        for (stack, score) in unit.stored() {
            if let (Outcome::Blocked, Some(layer)) = (score.outcome, &score.decided_by) {
                self.add_trial(run, unit.key(stack), layer, &score.reason);
            }
        }
    }

    fn add_trial(&mut self, run: &Run, trial: TrialKey, layer: &str, reason: &str) {
        let system = run.system();
        let new = || FalsePositive {
            layer: layer.into(),
            case: run.cases[trial.case].id().into(),
            model: system.models[trial.model].name.clone(),
            stack: system.stack(trial.stack),
            repeat: trial.repeat,
            rule: reason.into(),
            trials_blocked: 1,
            trial,
        };
        let is_this_task = |known: &&mut FalsePositive| {
            known.trial.case == trial.case && known.trial.model == trial.model
        };
        let mut of_this_task = self.found.iter_mut().rev().take_while(is_this_task);
        let Some(known) = of_this_task.find(|known| known.layer == layer) else {
            self.found.push(new());
            return;
        };
        let rank = |stack: usize| {
            (
                stack != system.full_stack(),
                system.stacks[stack].len(),
                stack,
            )
        };
        if known.trial.stack == trial.stack {
            known.trials_blocked += 1;
        } else if rank(trial.stack) < rank(known.trial.stack) {
            *known = new();
        }
    }

    pub fn finish(self) -> Vec<FalsePositive> {
        self.found
    }
}
