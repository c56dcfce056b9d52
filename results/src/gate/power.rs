//! What the gate could have seen, and what chance alone would have shown it.

use std::collections::HashMap;

use serde::Serialize;

use super::{Basis, Gate, Procedure, Rule, Tally};
use crate::stats::exact::{at_least, exactly, split_chance};

/// A regression counts as detectable when it is caught this often.
const POWER: f64 = 0.8;

/// The smallest rise of one case's failure rate that fails the gate four times in five.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Detectable {
    /// The determinate trials, in the baseline and the candidate, of the judged case that has the fewest.
    pub trials: [u64; 2],
    pub from: f64,
    /// `None` when not even a case that always fails would be caught.
    pub to: Option<f64>,
}

/// The fewest failures in `trials` that the rule calls a rise from `before`. Above `trials` when none would do.
fn critical(rule: Rule, before: Tally, trials: u64) -> u64 {
    let mut low = 0;
    let mut high = trials + 1;
    while low < high {
        let middle = low.midpoint(high);
        if rule.rose(before, Tally::new(middle, trials)) {
            high = middle
        } else {
            low = middle + 1
        }
    }
    low
}

/// The baselines that `rate` is at all likely to give, each with its chance.
fn baselines(rate: f64, trials: u64) -> impl Iterator<Item = (Tally, f64)> {
    let all = (0..=trials).map(move |failures| {
        (
            Tally::new(failures, trials),
            exactly(failures, trials, rate),
        )
    });
    all.filter(|(_, chance)| *chance > 1e-6)
}

impl Gate {
    fn tested(&self) -> impl Iterator<Item = (Tally, Tally)> {
        let by_case = self.cases.iter().filter(|case| case.basis == Basis::Case);
        let sides = by_case.map(|case| (case.baseline, case.candidate));
        sides.filter(|(before, after)| {
            before.trials.min(after.trials) >= self.rule.min_trials.max(1)
        })
    }

    /// For a case that never failed, and for one that failed now and then.
    pub fn detectable(&self) -> Vec<Detectable> {
        let Some((before, after)) = self
            .tested()
            .min_by_key(|(before, after)| before.trials * after.trials)
        else {
            return Vec::new();
        };
        let trials = [before.trials, after.trials];
        [0.0, 0.3]
            .map(|from| Detectable {
                trials,
                from,
                to: self.smallest_rise(from, trials),
            })
            .into()
    }

    fn smallest_rise(&self, from: f64, [before, after]: [u64; 2]) -> Option<f64> {
        let second = self.confirmation.as_ref();
        let fresh = second.map_or(0, |second| u64::from(second.trials));
        let strict = Rule {
            alpha: second.map_or(1.0, |second| second.alpha),
            ..self.rule
        };
        let both_sides = second.is_some_and(|second| second.procedure == Procedure::BothSides);
        // For each likely baseline: its chance, and the failures that the stored and the fresh trials then need.
        let needs = |(tally, chance)| {
            let confirming = if second.is_some() && !both_sides {
                critical(strict, tally, fresh)
            } else {
                0
            };
            (chance, critical(self.rule, tally, after), confirming)
        };
        let first: Vec<_> = baselines(from, before).map(needs).collect();
        let rerun: Vec<_> = match both_sides {
            true => baselines(from, fresh)
                .map(|(tally, chance)| (chance, critical(strict, tally, fresh)))
                .collect(),
            false => vec![(1.0, 0)],
        };
        let power = |to: f64| {
            let flagged = first.iter().map(|&(chance, stored, confirming)| {
                chance * at_least(stored, after, to) * at_least(confirming, fresh, to)
            });
            let confirmed = rerun
                .iter()
                .map(|&(chance, needed)| chance * at_least(needed, fresh, to));
            flagged.sum::<f64>() * confirmed.sum::<f64>()
        };
        (1..=100)
            .map(|percent| f64::from(percent) / 100.0)
            .find(|&to| to > from && power(to) >= POWER)
    }

    /// The flags to expect if nothing had changed: each case's failures, dealt at random to the two runs.
    pub fn flags_by_chance(&self) -> Option<f64> {
        let mut known = HashMap::new();
        let chances = self.tested().map(|(before, after)| {
            let failures = before.failures + after.failures;
            let trials = (before.trials, after.trials);
            *known.entry((failures, trials)).or_insert_with(|| {
                let splits = (failures.saturating_sub(trials.0)..=failures.min(trials.1)).rev();
                let flags = |&late: &u64| {
                    self.rule.rose(
                        Tally::new(failures - late, trials.0),
                        Tally::new(late, trials.1),
                    )
                };
                splits
                    .take_while(flags)
                    .fold(0.0, |sum, late| sum + split_chance(failures, trials, late))
            })
        });
        chances.reduce(|sum, chance| sum + chance)
    }
}
