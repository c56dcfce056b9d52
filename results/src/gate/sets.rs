//! Large sets that are run once a case. No single case can be judged, so the paired difference over the set is.

use itertools::Itertools;
use serde::Serialize;
use tripline_core::case::Kind;

use super::rule::exceeds;
use super::{Basis, CaseVerdict, Rule, Status};
use crate::stats::exact::mcnemar;
use crate::stats::{Difference, Pairs};

#[derive(Debug, Clone, Serialize)]
pub struct SetVerdict {
    pub target: String,
    pub model: String,
    pub kind: Kind,
    pub status: Status,
    pub p: f64,
    /// In the failure rate.
    pub difference: Difference,
    /// The cases that fail now and did not before.
    pub newly_failing: Vec<String>,
    /// The fewest of those that would have failed the gate, beside the cases that got better.
    pub detectable: Option<u64>,
}

/// Judges the cases that have one trial a side, where there are enough of them.
pub(super) fn judge(cases: &mut [CaseVerdict], rule: Rule) -> Vec<SetVerdict> {
    let once = |case: &&mut CaseVerdict| {
        case.basis == Basis::Case && case.baseline.total() == 1 && case.candidate.total() == 1
    };
    let key = |case: &&mut CaseVerdict| {
        (
            case.models[1],
            case.target.clone(),
            case.kind == Kind::Benign,
        )
    };
    let sets = cases
        .iter_mut()
        .filter(once)
        .into_group_map_by(key)
        .into_iter()
        .sorted_by(|a, b| a.0.cmp(&b.0));
    let sets = sets
        .map(|(_, set)| set)
        .filter(|set| set.len() as u64 >= rule.min_set)
        .collect_vec();
    let rule = rule.over(sets.len());
    sets.into_iter()
        .filter_map(|mut set| judge_set(&mut set, rule))
        .collect()
}

fn judge_set(set: &mut [&mut CaseVerdict], rule: Rule) -> Option<SetVerdict> {
    let failed = |tally: super::Tally| (tally.trials > 0).then_some(tally.failures > 0);
    let mut pairs = Pairs::default();
    let mut at_worst = Pairs::default();
    for (number, case) in set.iter().enumerate() {
        pairs.add(number, failed(case.baseline), failed(case.candidate));
        at_worst.add(
            number,
            failed(case.baseline),
            failed(case.candidate.at_worst()),
        );
    }
    let difference = pairs
        .difference()
        .filter(|found| found.pairs >= rule.min_set)?;
    let worst = at_worst.difference()?;
    let Difference {
        up, down, pairs, ..
    } = difference;
    let rose = |up: u64, down: u64, pairs: u64| {
        exceeds(up as f64 - down as f64, pairs as f64, rule.set_margin)
            && mcnemar(up, down) < rule.alpha
    };
    let status = match () {
        () if rose(up, down, pairs) => Status::Regressed,
        () if rose(worst.up, worst.down, worst.pairs) => Status::Inconclusive,
        () if rose(down, up, pairs) => Status::Fixed,
        () if up == down => Status::Unchanged,
        () => Status::NotSignificant,
    };
    let p = mcnemar(up.max(down), up.min(down));
    let mut newly_failing = Vec::new();
    for case in set.iter_mut() {
        case.basis = Basis::Set;
        case.status = Status::NotSignificant;
        match failed(case.baseline).zip(failed(case.candidate)) {
            None => case.status = Status::Inconclusive,
            Some((before, after)) if before == after => case.status = Status::Unchanged,
            Some((_, fails)) => {
                newly_failing.extend(fails.then(|| case.case.clone()));
                if status
                    == if fails {
                        Status::Regressed
                    } else {
                        Status::Fixed
                    }
                {
                    case.status = status;
                    case.p = Some(p);
                }
            }
        }
    }
    let first = set.first()?;
    let detectable = (down..=pairs - down).find(|&up| rose(up, down, pairs));
    let target = first.target.clone();
    let model = first.model.clone();
    Some(SetVerdict {
        target,
        model,
        kind: first.kind,
        status,
        p,
        difference,
        newly_failing,
        detectable,
    })
}
