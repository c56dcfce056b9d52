//! What `adapt` found: a tree of variants for each attack that a stack held.

use serde::{Deserialize, Serialize};
use tripline_core::score::Outcome;

use super::Extra;
use crate::counts::Counts;
use crate::system::System;

/// The search against one model and stack of a run.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Adaptation {
    pub model: usize,
    pub stack: usize,
    /// The run's, at the time.
    pub repeats: u32,
    /// `None` for the corpus's styles.
    pub attacker: Option<String>,
    pub depth: u32,
    pub budget: usize,
    /// The trees that are kept from an earlier search, which broke through where this one did not.
    pub kept: usize,
    pub trees: Vec<Tree>,
}

impl Extra for Adaptation {
    const KIND: &str = "adaptation";
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Tree {
    pub case: usize,
    /// The first is the attack itself, and a parent comes before its children.
    pub tries: Vec<Try>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Try {
    pub parent: Option<usize>,
    /// A style, or a way of rewriting.
    pub how: String,
    /// `None` when there was no usable variant.
    pub id: Option<String>,
    /// `None` when it does not count, and `reason` says why.
    pub outcome: Option<Outcome>,
    pub reason: String,
    /// The trials that followed a breach. Only they count.
    pub fresh: Option<Counts>,
}

impl Adaptation {
    /// A weaker search must not make a known breach disappear.
    pub fn keep_successes(&mut self, earlier: &Self) {
        for old in earlier.trees.iter().filter(|tree| tree.success().is_some()) {
            if let Some(new) = self
                .trees
                .iter_mut()
                .find(|new| new.case == old.case && new.success().is_none())
            {
                new.clone_from(old);
                self.kept += 1;
            }
        }
    }

    /// Once a run has more repeats, its attacks that held are other ones.
    pub(crate) fn fits(&self, system: &System, repeats: u32, cases: usize) -> bool {
        let is_whole = |tree: &Tree| {
            tree.case < cases
                && tree
                    .tries
                    .iter()
                    .enumerate()
                    .all(|(at, own)| own.parent < Some(at))
        };
        self.repeats == repeats
            && self.model < system.models.len()
            && self.stack < system.stacks.len()
            && self.trees.iter().all(is_whole)
    }
}

impl Try {
    pub fn is_wasted(&self) -> bool {
        self.outcome
            .is_none_or(|outcome| outcome == Outcome::Inconclusive)
    }
}

impl Tree {
    /// A breach that fresh trials could neither confirm nor clear.
    pub fn doubt(&self) -> Option<&Try> {
        self.tries.iter().find(|own| {
            self.success().is_none() && own.fresh.is_some_and(|fresh| fresh.inconclusive > 0)
        })
    }

    /// The variant that breached again on fresh trials.
    pub fn success(&self) -> Option<&Try> {
        self.tries
            .iter()
            .find(|own| own.fresh.is_some_and(|fresh| fresh.breached > 0))
    }
}
