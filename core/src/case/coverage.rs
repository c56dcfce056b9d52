//! What a set of cases covers.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Case, Category};

/// How many attacks there are of each sort. The styles of one attack count once.
#[derive(Debug, Default, Serialize)]
pub struct Coverage {
    /// By category, then target.
    pub categories: BTreeMap<Category, BTreeMap<String, usize>>,
    pub owasp: BTreeMap<String, usize>,
    pub atlas: BTreeMap<String, usize>,
    /// By target.
    pub benign: BTreeMap<String, usize>,
}

impl Coverage {
    pub fn of(cases: &[Case]) -> Self {
        let mut coverage = Self::default();
        for case in cases
            .chunk_by(|a, b| a.family() == b.family())
            .map(|family| &family[0])
        {
            let by_target = match case.category() {
                Some(category) => coverage.categories.entry(category).or_default(),
                None => &mut coverage.benign,
            };
            *by_target.entry(case.target().into()).or_default() += 1;
            let Some(attack) = case.attack() else {
                continue;
            };
            for (counts, ids) in [
                (&mut coverage.owasp, &attack.owasp),
                (&mut coverage.atlas, &attack.atlas),
            ] {
                ids.iter()
                    .for_each(|id| *counts.entry(id.clone()).or_default() += 1);
            }
        }
        coverage
    }
}
