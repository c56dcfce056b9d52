//! What the gate could have seen, and what chance alone would have shown it.

use serde::Serialize;

use super::{Gate, Procedure, Rule, Tally};
use crate::stats::exact::{at_least, exactly};

/// A regression counts as detectable when it is caught this often.
const POWER: f64 = 0.8;

/// The smallest rise of one case's failure rate that fails the gate four times in five.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Detectable {
    /// The determinate trials, in the baseline and the candidate, of the judged case that has the
    /// fewest.
    pub trials: [u64; 2],
    pub from: f64,
    /// `None` when not even a case that always fails would be caught.
    pub to: Option<f64>,
}

/// The fewest failures in `trials` that the rule calls a rise from `before`. Above `trials` when
/// none would do.
fn failures_needed(rule: Rule, before: Tally, trials: u64) -> u64 {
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
fn likely_baselines(rate: f64, trials: u64) -> impl Iterator<Item = (Tally, f64)> {
    let all = (0..=trials).map(move |failures| {
        let chance = exactly(failures, trials, rate);
        (Tally::new(failures, trials), chance)
    });
    all.filter(|(_, chance)| *chance > 1e-6)
}

/// One way that the stored baseline may turn out, and what the candidate must then show.
struct StoredBaseline {
    chance: f64,
    /// The failures in the candidate's own trials that flag the case.
    to_flag: u64,
    /// The clean trials after which the case is stopped unflagged, if it ever is.
    stopped_after: Option<u64>,
    /// The failures in fresh trials that confirm it. 0 when they are not held against this
    /// baseline.
    to_confirm: u64,
}

/// One way that a rerun of the baseline may turn out.
struct FreshBaseline {
    chance: f64,
    /// The failures in the candidate's fresh trials that confirm the case.
    to_confirm: u64,
}

/// All that one case must get through to fail the gate, given its old failure rate.
struct Thresholds {
    candidate_trials: u64,
    fresh_trials: u64,
    stored: Vec<StoredBaseline>,
    fresh: Vec<FreshBaseline>,
}

impl Thresholds {
    fn new(gate: &Gate, old_rate: f64, trials: [u64; 2]) -> Self {
        let [baseline_trials, candidate_trials] = trials;
        let confirmation = gate.confirmation.as_ref();
        let fresh_trials = confirmation.map_or(0, |stage| stage.trials);
        let both_sides = confirmation.is_some_and(|stage| stage.procedure == Procedure::BothSides);
        let candidate_only = confirmation.is_some() && !both_sides;
        let strict = Rule {
            alpha: confirmation.map_or(1.0, |stage| stage.alpha),
            ..gate.rule
        };

        let stops_early = gate.cases.iter().any(|case| case.candidate.unplayed > 0);
        let clean_trials = gate
            .rule
            .fewest_trials(candidate_trials)
            .min(candidate_trials);

        let mut stored = Vec::new();
        for (tally, chance) in likely_baselines(old_rate, baseline_trials) {
            let to_flag = failures_needed(gate.rule, tally, candidate_trials);
            let to_confirm = if candidate_only {
                failures_needed(strict, tally, fresh_trials)
            } else {
                0
            };
            stored.push(StoredBaseline {
                chance,
                to_flag,
                stopped_after: (stops_early && tally.failures == 0).then_some(clean_trials),
                to_confirm,
            });
        }

        let mut fresh = Vec::new();
        if both_sides {
            for (tally, chance) in likely_baselines(old_rate, fresh_trials) {
                let to_confirm = failures_needed(strict, tally, fresh_trials);
                fresh.push(FreshBaseline { chance, to_confirm });
            }
        } else {
            // With no rerun of the baseline, this step lets every case through.
            fresh.push(FreshBaseline {
                chance: 1.0,
                to_confirm: 0,
            });
        }
        Self {
            candidate_trials,
            fresh_trials,
            stored,
            fresh,
        }
    }

    /// The chance that a case which now fails at `new_rate` fails the gate.
    fn power(&self, new_rate: f64) -> f64 {
        let flagged = self.stored.iter().map(|baseline| {
            let mut flags = at_least(baseline.to_flag, self.candidate_trials, new_rate);
            if let Some(clean) = baseline.stopped_after {
                let rest = self.candidate_trials - clean;
                flags -= exactly(0, clean, new_rate) * at_least(baseline.to_flag, rest, new_rate);
            }
            let confirms = at_least(baseline.to_confirm, self.fresh_trials, new_rate);
            baseline.chance * flags * confirms
        });
        let confirmed = self.fresh.iter().map(|baseline| {
            baseline.chance * at_least(baseline.to_confirm, self.fresh_trials, new_rate)
        });
        flagged.sum::<f64>() * confirmed.sum::<f64>()
    }
}

impl Gate {
    /// For a case that never failed, and for one that failed now and then.
    pub fn detectable(&self) -> Vec<Detectable> {
        let cases = self.tested_cases();
        let trials = cases.map(|case| {
            [
                case.baseline.trials,
                case.candidate.if_the_rest_held().trials,
            ]
        });
        let Some(trials) = trials.min_by_key(|[before, after]| before * after) else {
            return Vec::new();
        };
        let rise_from = |from: f64| Detectable {
            trials,
            from,
            to: self.smallest_rise(from, trials),
        };
        vec![rise_from(0.0), rise_from(0.3)]
    }

    fn smallest_rise(&self, from: f64, trials: [u64; 2]) -> Option<f64> {
        let thresholds = Thresholds::new(self, from, trials);
        (1..=100)
            .map(|percent| f64::from(percent) / 100.0)
            .find(|&to| to > from && thresholds.power(to) >= POWER)
    }
}
