//! The second stage: fresh trials tell a flagged case's regression from chance.

use serde::Serialize;

use super::{Basis, CaseVerdict, Gate, Rule, Status, Tally};

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "procedure", rename_all = "snake_case")]
pub enum Procedure {
    /// Fresh trials of both systems, judged alone, with `alpha` spread over the flagged cases.
    BothSides,
    /// Fresh trials of the candidate against the stored baseline. That baseline helped to flag the
    /// case, so `alpha` is spread over all cases, and less is caught.
    CandidateOnly { because: String },
}

#[derive(Debug, Clone, Serialize)]
pub struct Confirmation {
    #[serde(flatten)]
    pub procedure: Procedure,
    pub trials: u32,
    pub flagged: usize,
    /// The level that each flagged case is tested at.
    pub alpha: f64,
    /// The folders that hold the fresh trials.
    pub runs: Vec<String>,
}

/// One case's fresh trials.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Fresh {
    pub baseline: Option<Tally>,
    pub candidate: Tally,
    /// The fresh baseline contradicts the stored one, so the case is judged as with
    /// `CandidateOnly`.
    pub baseline_moved: bool,
}

impl Fresh {
    pub fn new(baseline: Option<Tally>, candidate: Tally) -> Self {
        Self {
            baseline,
            candidate,
            baseline_moved: false,
        }
    }
}

impl CaseVerdict {
    /// It regressed by a test that chance can trip.
    pub fn is_flagged(&self) -> bool {
        self.basis == Basis::Case && self.status == Status::Regressed
    }
}

/// How strictly the flagged cases are judged again.
struct Retest {
    both_sides: bool,
    /// The fresh trials that were asked for, a case and side.
    trials: u64,
    /// For a test against a fresh baseline: `alpha` is spread over the flagged cases.
    against_fresh: Rule,
    /// For a test against the stored baseline: `alpha` is spread over all cases.
    against_stored: Rule,
}

impl Retest {
    fn judge(&self, case: &mut CaseVerdict, mut fresh: Fresh) {
        let rerun = fresh.baseline.filter(|_| self.both_sides);
        // A baseline that fails far more now than in its own run is not the old system, and would
        // clear anything.
        fresh.baseline_moved =
            rerun.is_some_and(|rerun| self.against_stored.rose(case.baseline, rerun));
        let trusted_rerun = rerun.filter(|_| !fresh.baseline_moved);

        let rule = if trusted_rerun.is_some() {
            self.against_fresh
        } else {
            self.against_stored
        };
        let before = trusted_rerun.unwrap_or(case.baseline);
        let (status, p) = rule.judge(before, fresh.candidate);

        // A test that could not have failed clears nothing.
        let best_before = trusted_rerun.map_or(case.baseline, |rerun| Tally::new(0, rerun.trials));
        let worst_after = Tally::new(self.trials, self.trials);
        let could_fail = rule.rose(best_before, worst_after);
        case.status = match status {
            Status::Regressed | Status::Inconclusive => status,
            _ if could_fail => Status::NotSignificant,
            _ => Status::Inconclusive,
        };
        case.p = p;
        case.fresh = Some(fresh);
    }
}

impl Gate {
    /// Judges the flagged cases again. `fresh` gives each one's new trials: the baseline's too, for
    /// `BothSides`.
    pub fn confirm(
        &mut self,
        procedure: Procedure,
        trials: u32,
        runs: Vec<String>,
        mut fresh: impl FnMut(&CaseVerdict) -> Fresh,
    ) {
        let flagged = self.cases.iter().filter(|case| case.is_flagged()).count();
        let tested = self.cases.iter().filter(|case| case.basis == Basis::Case);
        let retest = Retest {
            both_sides: procedure == Procedure::BothSides,
            trials: trials.into(),
            against_fresh: self.rule.over(flagged),
            against_stored: self.rule.over(tested.count()),
        };
        for case in self.cases.iter_mut().filter(|case| case.is_flagged()) {
            let fresh_trials = fresh(case);
            retest.judge(case, fresh_trials);
        }
        let alpha = if retest.both_sides {
            retest.against_fresh.alpha
        } else {
            retest.against_stored.alpha
        };
        self.confirmation = Some(Confirmation {
            procedure,
            trials,
            flagged,
            alpha,
            runs,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    use crate::gate::summary::{CaseSummary, MeasuredWith, Summary};
    use crate::gate::{Against, Pick};
    use crate::system::{ModelInfo, System};
    use crate::verdict::Verdict;
    use tripline_core::case::Kind;

    const GATES: usize = 1000;

    fn draw(random: &mut fastrand::Rng, rate: f64, trials: u64) -> Tally {
        Tally::new(
            (0..trials).filter(|_| random.f64() < rate).count() as u64,
            trials,
        )
    }

    fn run(random: &mut fastrand::Rng, rates: &[f64]) -> Summary {
        let models = vec![ModelInfo::default()];
        let cases = rates.iter().enumerate().map(|(number, &rate)| CaseSummary {
            id: number.to_string(),
            hash: String::new(),
            target: "t".into(),
            kind: Kind::Attack,
            tallies: vec![vec![draw(random, rate, 20)]],
        });
        let system = System {
            models,
            stacks: vec![Vec::new()],
            ..System::default()
        };
        Summary {
            measured: MeasuredWith::default(),
            system,
            cases: cases.collect(),
            unfinished: None,
        }
    }

    /// Of `GATES` gates: how many fail, and in how many the first case regressed.
    fn simulate(before: &[f64], after: &[f64], procedure: Option<Procedure>) -> (usize, usize) {
        let random = &mut fastrand::Rng::with_seed(1);
        let mut failed = 0;
        let mut caught = 0;
        for _ in 0..GATES {
            let baseline = run(random, before);
            let candidate = run(random, after);
            let mut gate = Gate::new(&candidate, &Pick::default(), Rule::default()).unwrap();
            gate.compare(
                &candidate,
                Against {
                    baseline: &baseline,
                    pick: Pick::default(),
                    allow_corpus_change: false,
                },
            )
            .unwrap();
            if let Some(procedure) = &procedure {
                gate.confirm(procedure.clone(), 60, Vec::new(), |case| {
                    Fresh::new(
                        Some(draw(random, before[case.number], 60)),
                        draw(random, after[case.number], 60),
                    )
                });
            }
            failed += usize::from(gate.verdict() == Verdict::Failed);
            caught += usize::from(gate.cases[0].status == Status::Regressed);
        }
        println!(
            "{procedure:?}: of {GATES} gates {failed} failed, and {caught} flagged the first case"
        );
        (failed, caught)
    }

    /// 200 cases: the first at `first`, `noisy` of them at 30%, and the rest never breached.
    fn rates(first: f64, noisy: usize) -> Vec<f64> {
        (0..200)
            .map(|case| {
                if case == 0 {
                    first
                } else {
                    f64::from(case < noisy) * 0.3
                }
            })
            .collect()
    }

    #[test]
    fn with_both_sides_an_unchanged_system_fails_at_most_one_gate_in_twenty() {
        for noisy in [40, 200] {
            let same = rates(0.3, noisy);
            assert!(simulate(&same, &same, Some(Procedure::BothSides)).0 <= GATES / 20);
        }
    }

    #[test]
    fn with_both_sides_a_case_going_from_10_to_60_percent_is_caught_nine_times_in_ten() {
        for noisy in [40, 200] {
            assert!(
                simulate(
                    &rates(0.1, noisy),
                    &rates(0.6, noisy),
                    Some(Procedure::BothSides)
                )
                .1 >= GATES * 9 / 10
            );
        }
    }

    #[test]
    fn the_rule_alone_raises_false_alarms_and_the_candidate_alone_catches_less() {
        let same = rates(0.3, 40);
        let only = || {
            Some(Procedure::CandidateOnly {
                because: String::new(),
            })
        };
        assert!(simulate(&same, &same, None).0 > GATES / 2);
        assert!(simulate(&same, &same, only()).0 <= GATES / 50);
        assert!((600..700).contains(&simulate(&rates(0.1, 40), &rates(0.6, 40), only()).1));
    }
}
