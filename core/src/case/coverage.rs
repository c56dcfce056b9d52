//! What a set of cases covers.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{CaseHandle, Category, Kind};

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
    pub fn of(cases: &[CaseHandle]) -> Self {
        let mut coverage = Self::default();
        for family in cases.chunk_by(|a, b| a.family() == b.family()) {
            coverage.add(&family[0]);
        }
        coverage
    }

    fn add(&mut self, case: &CaseHandle) {
        let by_target = match case.category() {
            Some(category) => self.categories.entry(category).or_default(),
            None => &mut self.benign,
        };
        *by_target.entry(case.target().into()).or_default() += 1;
        let whole = (case.kind() == Kind::Attack).then(|| case.whole());
        let Some(attack) = whole.as_ref().and_then(|case| case.attack()) else {
            return;
        };
        for id in &attack.owasp {
            *self.owasp.entry(id.clone()).or_default() += 1;
        }
        for id in &attack.atlas {
            *self.atlas.entry(id.clone()).or_default() += 1;
        }
    }
}
