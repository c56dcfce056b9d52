//! How often chance alone would flag some case, and the flags that it cannot explain.
//!
//! Each case's failures are dealt at random to its two runs. A case that never fails can raise no
//! flag, so it costs nothing, where dividing `alpha` by the number of cases would count it.

use std::collections::HashMap;

use super::{Basis, CaseVerdict, Gate, Rule, Status, Tally};
use crate::stats::exact::split_chance;

/// Rounding must not keep a p from counting as equal to itself.
const TOLERANCE: f64 = 1e-9;

/// The chance of a flag under `rule` when `failures` are dealt at random to the trials of two runs.
fn chance_of_flag(rule: Rule, failures: u64, trials: (u64, u64)) -> f64 {
    let (baseline_trials, candidate_trials) = trials;
    let fewest = failures.saturating_sub(baseline_trials);
    let most = failures.min(candidate_trials);
    let mut chance = 0.0;
    for in_candidate in (fewest..=most).rev() {
        let before = Tally::new(failures - in_candidate, baseline_trials);
        let after = Tally::new(in_candidate, candidate_trials);
        // The sum so far is Fisher's p for this split.
        let p = chance + split_chance(failures, trials, in_candidate);
        if p >= rule.alpha || !rule.exceeds_margin(before, after) {
            break;
        }
        chance = p;
    }
    chance
}

impl Gate {
    /// The cases that have enough trials for a test of their own.
    pub(super) fn tested_cases(&self) -> impl Iterator<Item = &CaseVerdict> {
        self.cases.iter().filter(|case| {
            case.basis == Basis::Case
                && case.status != Status::Accepted
                && self
                    .rule
                    .has_enough_trials(case.baseline, case.candidate.if_the_rest_held())
        })
    }

    /// For each tested case, the chance that it shows a p below `alpha`.
    fn chances(&self, alpha: f64) -> impl Iterator<Item = f64> {
        let rule = Rule { alpha, ..self.rule };
        // Most cases have the same counts as many others.
        let mut known: HashMap<_, f64> = HashMap::new();
        self.tested_cases().map(move |case| {
            let failures = case.possible_failures();
            let trials = (
                case.baseline.trials,
                case.candidate.if_the_rest_held().trials,
            );
            // A stopped case counts at its highest, so that stopping never makes a flag look rarer.
            let highest = || {
                let chances = failures
                    .clone()
                    .map(|failures| chance_of_flag(rule, failures, trials));
                chances.fold(0.0, f64::max)
            };
            *known
                .entry((failures.clone(), trials))
                .or_insert_with(highest)
        })
    }

    fn chance_of_any(&self, alpha: f64) -> f64 {
        1.0 - self
            .chances(alpha)
            .map(|chance| 1.0 - chance)
            .product::<f64>()
    }

    /// The flags to expect if nothing had changed.
    pub fn flags_by_chance(&self) -> Option<f64> {
        self.chances(self.rule.alpha)
            .reduce(|sum, chance| sum + chance)
    }

    /// The part of `alpha` that the cases have. Sets, if there are any, have the rest.
    pub(super) fn alpha_for_cases(&self) -> f64 {
        match self.sets.is_empty() {
            true => self.rule.alpha,
            false => self.rule.alpha / 2.0,
        }
    }

    /// The part of that which fresh trials have when the first stage has had its say.
    pub(super) fn alpha_for_fresh_trials(&self) -> f64 {
        self.alpha_for_cases() / 2.0
    }

    /// The first stage. A flag that chance could explain is inconclusive until it has fresh trials.
    pub(super) fn weigh_flags(&mut self) {
        // Fresh trials can raise a false alarm only after a flag, so they use up little of `alpha`
        // where flags are rare.
        let used_later = self.chance_of_any(self.rule.alpha) * self.alpha_for_fresh_trials();
        let alpha = self.alpha_for_cases() - used_later;
        let mut corrected: HashMap<u64, f64> = HashMap::new();
        for place in 0..self.cases.len() {
            let case = &self.cases[place];
            let is_flag = case.basis == Basis::Case && case.status == Status::Regressed;
            let Some(p) = case.p.filter(|_| is_flag) else {
                continue;
            };
            let over_all = *corrected
                .entry(p.to_bits())
                .or_insert_with(|| self.chance_of_any(p * (1.0 + TOLERANCE)));
            let case = &mut self.cases[place];
            case.p_over_all_cases = Some(over_all);
            if over_all >= alpha {
                case.status = Status::Inconclusive;
            }
        }
    }
}
