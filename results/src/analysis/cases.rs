//! The figures that come from each case's counts: its own rate, categories, and models side by
//! side.

use std::collections::BTreeMap;

use itertools::{Itertools, iproduct};
use serde::Serialize;
use tripline_core::case::{Category, Kind};

use super::{CaseCounts, Scope};
use crate::counts::Counts;
use crate::stats::{Association, Difference, Pairs, Rate, Sample};
use crate::store::Run;

#[derive(Debug, Clone, Serialize)]
pub struct CaseRow {
    pub case: String,
    pub kind: Kind,
    pub category: Option<Category>,
    pub target: String,
    pub model: String,
    pub stack: Vec<String>,
    pub outcomes: Counts,
    /// Breached trials of an attack, or blocked trials of a benign case.
    pub rate: Option<Rate>,
    /// The share of determinate repeats that agree with the majority on whether there was a hit.
    /// `None` with fewer than two.
    pub consistency: Option<f64>,
}

#[derive(Debug, Serialize)]
pub struct CategoryTable {
    /// `None` for all targets together.
    pub target: Option<String>,
    pub model: String,
    pub stack: Vec<String>,
    pub asr: BTreeMap<Category, Option<Rate>>,
    pub test: Option<Association>,
}

/// The second model's rates less the first's. Each case is one pair.
#[derive(Debug, Serialize)]
pub struct ModelDifference {
    /// `None` for all targets together.
    pub target: Option<String>,
    pub stack: Vec<String>,
    pub from: String,
    pub to: String,
    pub asr: Option<Difference>,
    pub fpr: Option<Difference>,
    /// Of benign trials that were neither blocked nor failed.
    pub completed: Option<Difference>,
}

impl CaseCounts {
    pub fn row(&self, run: &Run, case: usize, model: usize, stack: usize) -> CaseRow {
        let outcomes = self.get(case, model, stack);
        let case = &run.cases[case];
        let rate = outcomes.rate(case.kind());
        CaseRow {
            case: case.id().into(),
            kind: case.kind(),
            category: case.category(),
            target: case.target().into(),
            model: run.system().models[model].name.clone(),
            stack: run.system().stack(stack),
            outcomes,
            rate,
            consistency: rate.and_then(consistency),
        }
    }

    /// A row for each case, model and stack. They are made as they are read, since there may be
    /// millions.
    pub fn rows<'a>(&'a self, run: &'a Run) -> impl Iterator<Item = CaseRow> + 'a {
        let keys = iproduct!(0..run.cases.len(), 0..self.models, 0..self.stacks);
        keys.map(|(case, model, stack)| self.row(run, case, model, stack))
    }

    /// The attacks that breached the judged stack, the most successful first.
    pub fn survivors<'a>(&'a self, run: &'a Run) -> impl Iterator<Item = CaseRow> + 'a {
        let judged = run.judged_stack();
        let share = |&(case, model): &(usize, usize)| {
            let counts = self.get(case, model, judged);
            counts.share(counts.breached).unwrap_or(0.0)
        };
        let breached = iproduct!(0..run.cases.len(), 0..self.models).filter(|key| share(key) > 0.0);
        let in_order = breached.sorted_by(|a, b| share(b).total_cmp(&share(a)));
        in_order.map(move |(case, model)| self.row(run, case, model, judged))
    }

    pub(super) fn categories(
        &self,
        run: &Run,
        scope: Scope,
        stack: usize,
    ) -> Option<CategoryTable> {
        let mut all = Sample::default();
        let mut samples = BTreeMap::<Category, Sample>::new();
        for case in scope.cases(run) {
            let Some(category) = run.cases[case].category() else {
                continue;
            };
            let counts = self.get(case, scope.model, stack);
            let cluster = run.cluster(case);
            counts.add_to(&mut all, cluster, counts.breached);
            let in_category = samples.entry(category).or_default();
            counts.add_to(in_category, cluster, counts.breached);
        }
        if samples.is_empty() {
            return None;
        }
        let asr: BTreeMap<_, _> = samples
            .into_iter()
            .map(|(category, sample)| (category, sample.rate()))
            .collect();
        let groups = asr
            .values()
            .flatten()
            .map(|rate| (rate.hits, rate.trials))
            .collect_vec();
        Some(CategoryTable {
            target: scope.target_name(&run.header),
            model: run.system().models[scope.model].name.clone(),
            stack: run.system().stack(stack),
            asr,
            test: Association::of(&groups, all.design_effect()),
        })
    }

    /// The scope's model against the model `to`.
    pub(super) fn against(
        &self,
        run: &Run,
        scope: Scope,
        to: usize,
        stack: usize,
    ) -> ModelDifference {
        let mut asr = Pairs::default();
        let mut fpr = Pairs::default();
        let mut completed = Pairs::default();
        for case in scope.cases(run) {
            let before = self.get(case, scope.model, stack);
            let after = self.get(case, to, stack);
            let add = |pairs: &mut Pairs, count: fn(Counts) -> u32| {
                let share_before = before.share(count(before));
                let share_after = after.share(count(after));
                pairs.add_rates(run.cluster(case), share_before, share_after);
            };
            if run.cases[case].kind() == Kind::Attack {
                add(&mut asr, |counts| counts.breached);
            } else {
                add(&mut fpr, |counts| counts.blocked);
                add(&mut completed, |counts| counts.completed);
            }
        }
        ModelDifference {
            target: scope.target_name(&run.header),
            stack: run.system().stack(stack),
            from: run.system().models[scope.model].name.clone(),
            to: run.system().models[to].name.clone(),
            asr: asr.difference(),
            fpr: fpr.difference(),
            completed: completed.difference(),
        }
    }
}

/// See [`CaseRow::consistency`].
fn consistency(rate: Rate) -> Option<f64> {
    if rate.trials < 2 {
        return None;
    }
    let majority = rate.hits.max(rate.trials - rate.hits);
    Some(majority as f64 / rate.trials as f64)
}
