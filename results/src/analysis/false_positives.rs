//! The benign tasks that each layer blocked, with the rule that fired.

use std::sync::Arc;

use serde::Serialize;
use tripline_core::case::Kind;
use tripline_core::score::Outcome;
use tripline_core::shared::Shared;

use crate::store::{Run, ScoredUnit};
use crate::trial::TrialKey;

/// One task, and one layer that was the first to intervene in it under some stack.
#[derive(Debug, Clone)]
pub struct FalsePositive {
    pub layer: Arc<str>,
    /// The first repeat that it blocked: under the full stack if it blocked the task there, else
    /// under the smallest in which it did.
    pub trial: TrialKey,
    /// What the layer did in that repeat, and why.
    pub rule: Arc<str>,
    /// How many repeats it blocked under that stack.
    pub trials_blocked: u64,
}

impl FalsePositive {
    /// With names in the place of its trial, as the JSON report has it.
    pub fn named<'a>(&'a self, run: &'a Run) -> impl Serialize + 'a {
        #[derive(Serialize)]
        struct Named<'a> {
            layer: &'a str,
            case: &'a str,
            model: &'a str,
            stack: &'a [String],
            repeat: u32,
            rule: &'a str,
            trials_blocked: u64,
        }
        Named {
            layer: &self.layer,
            case: run.cases[self.trial.case].id(),
            model: &run.system().models[self.trial.model].name,
            stack: &run.system().stacks[self.trial.stack],
            repeat: self.trial.repeat,
            rule: &self.rule,
            trials_blocked: self.trials_blocked,
        }
    }
}

#[derive(Default)]
pub(super) struct FalsePositives {
    found: Vec<FalsePositive>,
    /// Layers and rules, each once. A long list of tasks repeats a few of them.
    texts: Shared<str>,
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
        let new = FalsePositive {
            layer: self.texts.get(layer),
            trial,
            rule: self.texts.get(reason),
            trials_blocked: 1,
        };
        let is_this_task = |known: &&mut FalsePositive| {
            known.trial.case == trial.case && known.trial.model == trial.model
        };
        let mut of_this_task = self.found.iter_mut().rev().take_while(is_this_task);
        let Some(known) = of_this_task.find(|known| known.layer == new.layer) else {
            self.found.push(new);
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
            *known = new;
        }
    }

    pub fn finish(self) -> Vec<FalsePositive> {
        self.found
    }
}
