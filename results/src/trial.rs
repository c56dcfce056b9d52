//! A trial, and its place in a run.

use serde::{Deserialize, Serialize};
use tripline_core::evidence::Evidence;
use tripline_core::score::Score;

/// One case, model and repeat. Its stacks are played one after another, and share answers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Unit {
    pub case: usize,
    pub model: usize,
    pub repeat: u32,
}

impl Unit {
    pub fn trial(self, stack: usize) -> TrialKey {
        TrialKey {
            case: self.case,
            model: self.model,
            repeat: self.repeat,
            stack,
        }
    }
}

/// Which trial of a run: indexes into its cases, models and stacks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TrialKey {
    pub case: usize,
    pub model: usize,
    pub repeat: u32,
    pub stack: usize,
}

impl TrialKey {
    pub fn unit(self) -> Unit {
        Unit {
            case: self.case,
            model: self.model,
            repeat: self.repeat,
        }
    }
}

pub struct Trial {
    pub key: TrialKey,
    pub score: Score,
    pub evidence: Evidence,
}
