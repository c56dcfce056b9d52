//! The part of a run that a row of figures covers.

use crate::store::{Header, Run};

/// One model on one target, or on all targets together.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Scope {
    /// `None` for all targets together.
    pub target: Option<usize>,
    pub model: usize,
}

impl Scope {
    /// For each model: each target, and then all targets together if there are several.
    pub fn all(header: &Header) -> Vec<Self> {
        let mut scopes = Vec::new();
        for model in 0..header.system.models.len() {
            for target in 0..header.targets.len() {
                scopes.push(Self {
                    target: Some(target),
                    model,
                });
            }
            if header.targets.len() > 1 {
                scopes.push(Self {
                    target: None,
                    model,
                });
            }
        }
        scopes
    }

    pub fn holds(self, run: &Run, case: usize, model: usize) -> bool {
        let is_its_target =
            |target: usize| run.header.targets[target].spec.name == run.cases[case].target();
        self.model == model && self.target.is_none_or(is_its_target)
    }

    pub fn cases(self, run: &Run) -> impl Iterator<Item = usize> {
        (0..run.cases.len()).filter(move |&case| self.holds(run, case, self.model))
    }

    pub fn target_name(self, header: &Header) -> Option<String> {
        self.target
            .map(|target| header.targets[target].spec.name.clone())
    }
}
