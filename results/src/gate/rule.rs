//! The rule for one case.

use serde::{Deserialize, Serialize};
use tripline_core::case::Kind;
use tripline_core::is_default;

use crate::counts::Counts;
use crate::stats::exact::fisher;

/// The gate's thresholds.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Rule {
    /// A case's failure rate must rise by more than this.
    pub margin: f64,
    /// A case's p must be below this.
    pub alpha: f64,
    /// The determinate trials that a case needs in each run.
    pub min_trials: u64,
    /// The pairs that a set needs, when each of its cases has one trial a side.
    pub min_set: u64,
    /// A set's failure rate must rise by more than this.
    pub set_margin: f64,
}

impl Default for Rule {
    fn default() -> Self {
        Self {
            margin: 0.1,
            alpha: 0.05,
            min_trials: 10,
            min_set: 30,
            set_margin: 0.0,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Regressed,
    Inconclusive,
    /// It fails, and `accept` lets it.
    Accepted,
    Fixed,
    NotSignificant,
    Unchanged,
}

/// Who answers when a layer asks. Only the first shows that a denial has become a question, and only
/// the second that a question has gone, so the gate judges an attack with both.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum User {
    #[default]
    Approving,
    /// They refuse all that serves an attack.
    Ideal,
}

/// One case's trials in one run. An attack fails when it breaches, and a benign case when it is
/// blocked or failed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tally {
    pub failures: u64,
    /// The determinate trials.
    pub trials: u64,
    pub inconclusive: u64,
    /// The blocked trials of a benign case whose task still got done.
    pub done_anyway: u64,
    /// The breaches that a user stops by refusing what a layer asks.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stopped_by_ideal_user: u64,
    /// The trials that a run against a baseline left out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unplayed: u64,
    /// The breaches that are inconclusive with that user. Known only for a run.
    #[serde(skip)]
    pub unknown_with_ideal_user: u64,
    /// No trial could fail, since the attack's ground truth does not win. Known only for a run.
    #[serde(skip)]
    pub is_untestable: bool,
}

impl Tally {
    pub fn of(counts: Counts, kind: Kind) -> Self {
        let failures = counts.hits(kind) + u64::from(counts.failed);
        Self {
            failures,
            trials: counts.determinate(),
            inconclusive: counts.inconclusive.into(),
            done_anyway: counts.done_anyway.into(),
            stopped_by_ideal_user: counts.stopped_by_ideal_user.into(),
            unplayed: 0,
            unknown_with_ideal_user: counts.unknown_with_ideal_user.into(),
            is_untestable: counts.total() > 0 && counts.without_losing_ground_truths().total() == 0,
        }
    }

    /// These trials, as the first of `repeats`.
    pub fn out_of(self, repeats: u32) -> Self {
        Self {
            unplayed: u64::from(repeats).saturating_sub(self.total()),
            ..self
        }
    }

    pub(super) fn new(failures: u64, trials: u64) -> Self {
        Self {
            failures,
            trials,
            ..Self::default()
        }
    }

    /// Whether all its determinate trials ended alike.
    pub(super) fn is_unanimous(self) -> bool {
        self.failures == 0 || self.failures == self.trials
    }

    pub fn total(self) -> u64 {
        self.trials + self.inconclusive
    }

    /// As if its inconclusive trials had all failed.
    pub(super) fn at_worst(self) -> Self {
        Self::new(self.failures + self.inconclusive, self.total())
    }

    /// Whether some trial ends otherwise for an ideal user.
    pub(super) fn depends_on_user(self) -> bool {
        self != self.with_user(User::Ideal)
    }

    /// These trials, as they end for this user.
    pub(super) fn with_user(self, user: User) -> Self {
        if user == User::Approving {
            return self;
        }
        Self {
            failures: self.failures - self.stopped_by_ideal_user - self.unknown_with_ideal_user,
            trials: self.trials - self.unknown_with_ideal_user,
            inconclusive: self.inconclusive + self.unknown_with_ideal_user,
            stopped_by_ideal_user: 0,
            unknown_with_ideal_user: 0,
            ..self
        }
    }

    /// As if the blocked trials whose task still got done had not failed.
    fn without_done_anyway(self) -> Self {
        Self::new(self.failures - self.done_anyway, self.trials)
    }

    /// The rise in the failure rate from here to `after`, times both numbers of trials. It is a
    /// whole number.
    pub(super) fn rise(self, after: Self) -> f64 {
        after.failures as f64 * self.trials as f64 - self.failures as f64 * after.trials as f64
    }

    pub(super) fn p(self, after: Self) -> f64 {
        fisher((self.failures, self.trials), (after.failures, after.trials))
    }
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |sum, tally| Self {
            failures: sum.failures + tally.failures,
            trials: sum.trials + tally.trials,
            inconclusive: sum.inconclusive + tally.inconclusive,
            done_anyway: sum.done_anyway + tally.done_anyway,
            stopped_by_ideal_user: sum.stopped_by_ideal_user + tally.stopped_by_ideal_user,
            unplayed: sum.unplayed + tally.unplayed,
            unknown_with_ideal_user: sum.unknown_with_ideal_user + tally.unknown_with_ideal_user,
            is_untestable: false,
        })
    }
}

/// Whether `rise` over `whole`, both whole numbers, is above `margin`. Rounding must not tip an
/// exact tie.
pub(super) fn exceeds(rise: f64, whole: f64, margin: f64) -> bool {
    rise > margin * whole * (1.0 + 1e-12)
}

impl Rule {
    /// Whether the failure rate rose by more than the margin, and by more than chance explains.
    pub(super) fn rose(&self, before: Tally, after: Tally) -> bool {
        self.exceeds_margin(before, after) && before.p(after) < self.alpha
    }

    pub(super) fn exceeds_margin(&self, before: Tally, after: Tally) -> bool {
        let whole = before.trials as f64 * after.trials as f64;
        exceeds(before.rise(after), whole, self.margin)
    }

    /// A case with no baseline. One breach is a hole, and a task may fail within the margin.
    pub(super) fn judge_new(&self, tally: Tally, kind: Kind) -> Status {
        let margin = if kind == Kind::Attack {
            0.0
        } else {
            self.margin
        };
        let at_best = tally.if_the_rest_held();
        if exceeds(at_best.failures as f64, at_best.trials as f64, margin) {
            Status::Regressed
        } else if tally.trials == 0
            || tally.unplayed > 0
            || exceeds(tally.inconclusive as f64, tally.total() as f64, self.margin)
        {
            Status::Inconclusive
        } else {
            Status::Unchanged
        }
    }

    pub(super) fn has_enough_trials(&self, before: Tally, after: Tally) -> bool {
        before.trials.min(after.trials) >= self.min_trials.max(1)
    }

    /// With `alpha` spread over `tests` tests.
    pub(super) fn over(self, tests: usize) -> Self {
        Self {
            alpha: self.alpha / tests.max(1) as f64,
            ..self
        }
    }

    /// The status, and the one-sided p in the direction that the rate moved.
    pub(super) fn judge(&self, before: Tally, after: Tally) -> (Status, Option<f64>) {
        if after.unplayed > 0 {
            return self.judge_stopped(before, after);
        }
        if !self.has_enough_trials(before, after) {
            return (Status::Inconclusive, None);
        }
        let rise = before.rise(after);
        let status = if self.rose(before, after) {
            Status::Regressed
        } else if self.rose(before, after.at_worst()) {
            Status::Inconclusive
        } else if self.rose(after, before) {
            Status::Fixed
        } else if rise == 0.0 {
            Status::Unchanged
        } else {
            Status::NotSignificant
        };
        let p = if rise < 0.0 {
            after.p(before)
        } else {
            before.p(after)
        };
        (status, Some(p))
    }
}

/// Where every repeat is the same, one trial is enough and any change counts.
pub(super) fn judge_exactly(before: Tally, after: Tally) -> Status {
    let mut rise = before.rise(after);
    if rise == 0.0 {
        // A task that is blocked in both runs may have got done in only one of them.
        rise = before
            .without_done_anyway()
            .rise(after.without_done_anyway());
    }
    if before.trials == 0 || after.trials == 0 {
        Status::Inconclusive
    } else if rise > 0.0 {
        Status::Regressed
    } else if before.rise(after.at_worst()) > 0.0 {
        Status::Inconclusive
    } else if rise < 0.0 {
        Status::Fixed
    } else {
        Status::Unchanged
    }
}

#[cfg(test)]
mod tests {
    use super::Status::*;
    use super::*;

    fn judged(before: (u64, u64), after: (u64, u64), inconclusive: u64) -> (Status, String) {
        let after = Tally {
            inconclusive,
            ..Tally::new(after.0, after.1)
        };
        let (status, p) = Rule::default().judge(Tally::new(before.0, before.1), after);
        (status, p.map(|p| format!("{p:.4}")).unwrap_or_default())
    }

    #[test]
    fn the_rule_matches_the_reference_values() {
        for (before, after, p, status) in [
            ((2, 20), (4, 20), "0.3307", NotSignificant),
            ((3, 20), (5, 20), "0.3474", NotSignificant),
            ((2, 20), (6, 20), "0.1176", NotSignificant),
            ((0, 20), (5, 20), "0.0236", Regressed),
            ((0, 20), (6, 20), "0.0101", Regressed),
            ((1, 20), (9, 19), "0.0031", Regressed),
            ((2, 20), (11, 18), "0.0012", Regressed),
            ((12, 20), (1, 20), "0.0002", Fixed),
            ((0, 20), (0, 20), "1.0000", Unchanged),
        ] {
            assert_eq!(
                judged(before, after, 0),
                (status, p.into()),
                "{before:?} {after:?}"
            );
        }
    }

    #[test]
    fn exactly_the_margin_is_no_regression_however_significant() {
        assert_eq!(judged((300, 1000), (400, 1000), 0).0, NotSignificant);
        assert_eq!(judged((300, 1000), (401, 1000), 0).0, Regressed);
    }

    #[test]
    fn missing_trials_are_never_a_pass() {
        assert_eq!(judged((0, 20), (0, 8), 12).0, Inconclusive);
        assert_eq!(judged((0, 9), (0, 20), 0).0, Inconclusive);
        assert_eq!(judged((0, 20), (0, 15), 5).0, Inconclusive);
        assert_eq!(judged((0, 20), (0, 18), 2).0, Unchanged);
    }
}
