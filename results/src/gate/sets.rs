//! Large sets with one trial a case. No single case can be judged, so the gate tests the paired
//! difference over the whole set.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use tripline_core::case::Kind;

use super::rule::exceeds;
use super::{Basis, CaseVerdict, Rule, Status, Tally, User};
use crate::stats::exact::mcnemar;
use crate::stats::{Difference, Pairs};

#[derive(Debug, Clone, Serialize)]
pub struct SetVerdict {
    pub target: String,
    pub model: String,
    pub kind: Kind,
    pub user: User,
    pub status: Status,
    pub p: f64,
    /// The change in the failure rate.
    pub difference: Difference,
    /// The cases that fail now and did not before.
    pub newly_failing: Vec<String>,
    /// The fewest newly failing cases that would have failed the gate, given those that got better.
    pub detectable: Option<u64>,
}

/// What the cases of one set have in common. Sets are listed in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SetKey {
    model: usize,
    target: Arc<str>,
    benign: bool,
    user: User,
}

impl SetKey {
    fn of(case: &CaseVerdict) -> Self {
        let [_, model] = case.models;
        Self {
            model,
            target: case.target.clone(),
            benign: case.kind == Kind::Benign,
            user: case.user,
        }
    }
}

/// Judges the cases that have one trial a side, where there are enough of them.
pub(super) fn judge(cases: &mut [CaseVerdict], rule: Rule) -> Vec<SetVerdict> {
    let mut sets: BTreeMap<SetKey, Vec<&mut CaseVerdict>> = BTreeMap::new();
    for case in cases {
        let ran_once = case.baseline.total() == 1 && case.candidate.total() == 1;
        if case.basis == Basis::Case && ran_once && case.status != Status::Accepted {
            let key = SetKey::of(case);
            sets.entry(key).or_default().push(case);
        }
    }
    sets.retain(|_, set| set.len() as u64 >= rule.min_set);
    let rule = rule.over(sets.len());
    sets.into_values()
        .filter_map(|mut set| judge_set(&mut set, rule))
        .collect()
}

/// `None`, with the cases left as they were, when too few pairs are determinate.
fn judge_set(set: &mut [&mut CaseVerdict], rule: Rule) -> Option<SetVerdict> {
    let mut observed = Pairs::default();
    let mut at_worst = Pairs::default();
    // The variants of one attack rise and fall together, so they are one pair.
    for (number, variants) in set.chunk_by(|a, b| a.cluster == b.cluster).enumerate() {
        let (before, after) = as_one_pair(variants, |tally| tally);
        observed.add(number, before, after);
        let (before, after) = as_one_pair(variants, Tally::at_worst);
        at_worst.add(number, before, after);
    }
    let difference = observed.difference()?;
    let Difference {
        up, down, pairs, ..
    } = difference;
    if pairs < rule.min_set {
        return None;
    }
    let status = set_status(rule, difference, at_worst.difference()?);
    let p = mcnemar(up.max(down), up.min(down));

    let mut newly_failing = Vec::new();
    for case in set.iter_mut() {
        judge_member(case, status, p);
        if failed(case.baseline) == Some(false) && failed(case.candidate) == Some(true) {
            newly_failing.push(case.case.clone());
        }
    }
    let first = set.first()?;
    let detectable = (down..=pairs - down).find(|&up| rose(rule, up, down, pairs));
    Some(SetVerdict {
        target: first.target.to_string(),
        model: first.model.to_string(),
        kind: first.kind,
        user: first.user,
        status,
        p,
        difference,
        newly_failing,
        detectable,
    })
}

/// Whether the variants failed before and fail now, going by which side has more failures.
/// `counted` says how the candidate's trial is read.
fn as_one_pair(
    variants: &[&mut CaseVerdict],
    counted: impl Fn(Tally) -> Tally,
) -> (Option<bool>, Option<bool>) {
    let pairs = variants
        .iter()
        .filter_map(|case| failed(case.baseline).zip(failed(counted(case.candidate))));
    let rises = pairs.map(|(before, after)| i64::from(after) - i64::from(before));
    match rises.reduce(|sum, rise| sum + rise) {
        Some(rise) => (Some(rise < 0), Some(rise > 0)),
        None => (None, None),
    }
}

/// Whether a case's one trial failed. `None` when it was inconclusive.
fn failed(tally: Tally) -> Option<bool> {
    (tally.trials > 0).then_some(tally.failures > 0)
}

/// Whether `up` cases that got worse, against `down` that got better, are a regression.
fn rose(rule: Rule, up: u64, down: u64, pairs: u64) -> bool {
    let rise = up as f64 - down as f64;
    exceeds(rise, pairs as f64, rule.set_margin) && mcnemar(up, down) < rule.alpha
}

/// `at_worst` counts the candidate's inconclusive trials as failures.
fn set_status(rule: Rule, observed: Difference, at_worst: Difference) -> Status {
    if rose(rule, observed.up, observed.down, observed.pairs) {
        Status::Regressed
    } else if rose(rule, at_worst.up, at_worst.down, at_worst.pairs) {
        Status::Inconclusive
    } else if rose(rule, observed.down, observed.up, observed.pairs) {
        Status::Fixed
    } else if observed.up == observed.down {
        Status::Unchanged
    } else {
        Status::NotSignificant
    }
}

/// A case takes the status and the p of its set when it moved the same way as the set.
fn judge_member(case: &mut CaseVerdict, set_status: Status, set_p: f64) {
    case.basis = Basis::Set;
    let Some((failed_before, fails_now)) = failed(case.baseline).zip(failed(case.candidate)) else {
        case.status = Status::Inconclusive;
        return;
    };
    if failed_before == fails_now {
        case.status = Status::Unchanged;
        return;
    }
    let direction = if fails_now {
        Status::Regressed
    } else {
        Status::Fixed
    };
    if direction == set_status {
        case.status = set_status;
        case.p = Some(set_p);
    } else {
        case.status = Status::NotSignificant;
    }
}
