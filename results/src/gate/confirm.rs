//! The second stage: fresh trials tell a flagged case's regression from chance.

use serde::Serialize;

use super::{Basis, CaseVerdict, Gate, Rule, Status, Tally};
use crate::verdict::Verdict;

/// Enough to confirm a rise from 10% to 60% nearly every time.
pub const USUAL_FRESH_TRIALS: u32 = 60;

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "procedure", rename_all = "snake_case")]
pub enum Procedure {
    /// Fresh trials of both systems, judged alone, with `alpha` spread over the flagged cases.
    BothSides,
    /// Fresh trials of the candidate against the stored baseline. That baseline helped to flag the
    /// case, so `alpha` is spread over all cases that ever fail, and less is caught.
    CandidateOnly { because: String },
}

#[derive(Debug, Clone, Serialize)]
pub struct Confirmation {
    #[serde(flatten)]
    pub procedure: Procedure,
    /// The fresh trials of a case on one side.
    pub trials: u64,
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

/// Which flags get fresh trials.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Retested {
    /// Those that chance could explain. The two stages then share `alpha`.
    OpenFlags,
    /// Every flag, so that the fresh trials alone decide, and have all of `alpha`.
    AllFlags,
}

impl CaseVerdict {
    /// It got worse by a test that chance can trip, and has had no fresh trials.
    fn is_flagged(&self) -> bool {
        self.p_over_all_cases.is_some() && self.fresh.is_none()
    }

    /// A flag that chance could explain.
    pub fn is_open_flag(&self) -> bool {
        self.is_flagged() && self.status == Status::Inconclusive
    }

    fn is_retested(&self, retested: Retested) -> bool {
        self.is_open_flag() || (retested == Retested::AllFlags && self.is_flagged())
    }
}

/// How strictly the flagged cases are judged again.
struct Retest {
    both_sides: bool,
    /// For a test against a fresh baseline: `alpha` is spread over the flagged cases.
    against_fresh: Rule,
    /// For a test against the stored baseline: `alpha` is spread over all cases that ever fail.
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
        let worst_after = Tally::new(fresh.candidate.total(), fresh.candidate.total());
        let could_fail = rule.rose(best_before, worst_after);
        case.status = match status {
            Status::Regressed | Status::Inconclusive => status,
            _ if could_fail => Status::NotSignificant,
            _ => Status::Inconclusive,
        };
        case.p = p;
        case.fresh = Some(Box::new(fresh));
    }
}

impl Gate {
    /// The cases to give fresh trials. Open flags are not worth paying for once the gate has failed.
    pub fn to_retest(&self, retested: Retested) -> impl Iterator<Item = &CaseVerdict> {
        let is_settled = retested == Retested::OpenFlags && self.verdict() == Verdict::Failed;
        let cases = self.cases.iter();
        cases.filter(move |case| !is_settled && case.is_retested(retested))
    }

    /// Judges the flagged cases again. `fresh` gives each one's new trials: the baseline's too, for
    /// `BothSides`.
    pub fn confirm(
        &mut self,
        procedure: Procedure,
        retested: Retested,
        runs: Vec<String>,
        mut fresh: impl FnMut(&CaseVerdict) -> Fresh,
    ) {
        let flagged = self.to_retest(retested).count();
        // A case that has never failed cannot raise a false alarm, so it takes no share of `alpha`.
        let tested = self.cases.iter().filter(|case| {
            case.basis == Basis::Case && case.baseline.failures + case.candidate.failures > 0
        });
        let alpha = match retested {
            Retested::OpenFlags => self.alpha_for_fresh_trials(),
            Retested::AllFlags => self.alpha_for_cases(),
        };
        let rule = Rule { alpha, ..self.rule };
        let retest = Retest {
            both_sides: procedure == Procedure::BothSides,
            against_fresh: rule.over(flagged),
            against_stored: rule.over(tested.count()),
        };
        let mut trials = 0;
        for case in self
            .cases
            .iter_mut()
            .filter(|case| flagged > 0 && case.is_retested(retested))
        {
            let mut fresh_trials = fresh(case);
            fresh_trials.baseline = fresh_trials.baseline.map(|old| old.with_user(case.user));
            fresh_trials.candidate = fresh_trials.candidate.with_user(case.user);
            trials = trials.max(fresh_trials.candidate.total());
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
