//! Stopping early: when a case needs no more trials, and how the gate judges one that was stopped.
//!
//! The gate takes no run's word that a case was settled. It works that out again from the counts, so
//! a run that was played against one baseline cannot pass against another on too few trials.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use tripline_core::case::Kind;

use super::{Basis, CaseVerdict, Gate, Limits, Rule, Status, Tally, User};

/// Fewer clean trials than this would often miss a case that now fails a third of the time.
const FEWEST_TRIALS: u64 = 8;

impl Rule {
    /// The determinate trials that any case gets, of `planned`. More repeats are meant to show a
    /// smaller rise, so this grows with them.
    pub(super) fn fewest_trials(&self, planned: u64) -> u64 {
        let is_raised = self.min_trials > Self::default().min_trials;
        let least = if is_raised {
            self.min_trials
        } else {
            FEWEST_TRIALS
        };
        least.max((planned * 2).div_ceil(5))
    }

    /// Whether a case passes without its unplayed trials.
    fn is_cleared(&self, before: Tally, after: Tally) -> bool {
        let is_clean = before.failures + after.failures + after.inconclusive == 0;
        after.trials >= self.fewest_trials(after.planned())
            && self.has_enough_trials(before, after.if_the_rest_held())
            && (is_clean || !self.rose(before, after.if_the_rest_failed().at_worst()))
    }

    /// Whether a case is flagged, whatever its unplayed trials would show.
    fn is_flagged_already(&self, before: Tally, after: Tally) -> bool {
        let at_best = after.if_the_rest_held();
        self.has_enough_trials(before, at_best) && self.rose(before, at_best)
    }

    /// [`Rule::judge`] for a case with unplayed trials. A test of the played ones alone would be
    /// too keen, since they chose when to stop. So a change counts only if no unplayed trial could undo it.
    pub(super) fn judge_stopped(&self, before: Tally, after: Tally) -> (Status, Option<f64>) {
        if self.is_flagged_already(before, after) {
            return (Status::Regressed, Some(before.p(after.if_the_rest_held())));
        }
        if !self.is_cleared(before, after) {
            return (Status::Inconclusive, None);
        }
        let at_worst = after.if_the_rest_failed();
        if self.rose(at_worst, before) {
            (Status::Fixed, Some(at_worst.p(before)))
        } else if before.rise(after) == 0.0 {
            (Status::Unchanged, None)
        } else {
            (Status::NotSignificant, None)
        }
    }
}

/// What the gate must learn of one case with one model.
#[derive(Debug, Clone, Copy)]
enum Question {
    /// Whether it fails more often than in these trials of the baseline.
    Compared(Tally),
    /// Whether this new attack breaches at all.
    NewAttack,
    /// Its rate, which takes every trial.
    Rate,
}

/// Says how many more trials each case needs, while a run is played against a baseline.
#[derive(Debug)]
pub struct Stopping {
    rule: Rule,
    /// A flag under this rule is one that chance cannot explain, whatever the other cases show.
    beyond_chance: Rule,
    /// By case and model. The gate does not judge a case that is not here.
    questions: HashMap<(usize, usize), Question>,
}

impl Stopping {
    /// `gate` has compared the baseline with a candidate that is not played yet.
    pub fn of(gate: &Gate, limits: Limits) -> Self {
        let has_limit = |kind| limits.each().any(|limit| limit.kind == kind);
        let question = |case: &CaseVerdict| match (case.basis, case.kind) {
            (_, kind) if has_limit(kind) => Question::Rate,
            (Basis::New, Kind::Attack) => Question::NewAttack,
            (Basis::New, Kind::Benign) => Question::Rate,
            _ => Question::Compared(case.baseline),
        };
        let cases = gate
            .cases
            .iter()
            .filter(|case| case.user == User::Approving);
        let questions: HashMap<_, _> = cases
            .map(|case| ((case.number, case.models[1]), question(case)))
            .collect();
        // Each case may be tested with two users, and the first stage has at least a quarter of `alpha`.
        let beyond_chance = gate.rule.over(questions.len() * 2 * 4);
        Self {
            rule: gate.rule,
            beyond_chance,
            questions,
        }
    }

    /// The fewest further trials after which the case could be settled, and 0 if it is. They can
    /// all be played at once, so the order in which trials end never decides which are played.
    pub fn trials_to_add(&self, case: usize, model: usize, so_far: Tally) -> u64 {
        // A case that the gate does not compare may still count towards a limit.
        let question = self
            .questions
            .get(&(case, model))
            .unwrap_or(&Question::Rate);
        let could_settle = |more: &u64| {
            let outcomes = [so_far.with_more(*more, 0), so_far.with_more(*more, *more)];
            outcomes
                .into_iter()
                .any(|tally| self.is_settled(*question, tally))
        };
        let fewest = self.rule.fewest_trials(so_far.planned());
        let first = fewest.saturating_sub(so_far.trials);
        (first..so_far.unplayed)
            .find(could_settle)
            .unwrap_or(so_far.unplayed)
    }

    fn is_settled(&self, question: Question, after: Tally) -> bool {
        match question {
            Question::Rate => false,
            Question::NewAttack => after.failures > 0,
            Question::Compared(before) => {
                let users = [User::Approving, User::Ideal];
                let sides = users.map(|user| (before.with_user(user), after.with_user(user)));
                // Any other flag is played to the end, which may save its fresh trials.
                let has_failed = |&(before, after): &(Tally, Tally)| {
                    self.beyond_chance.is_flagged_already(before, after)
                };
                let has_passed =
                    |&(before, after): &(Tally, Tally)| self.rule.is_cleared(before, after);
                sides.iter().any(has_failed) || sides.iter().all(has_passed)
            }
        }
    }
}

impl Tally {
    /// All its trials, played or not.
    pub(super) fn planned(self) -> u64 {
        self.total() + self.unplayed
    }

    /// With `trials` of the unplayed ones played, of which `failures` failed.
    pub(super) fn with_more(self, trials: u64, failures: u64) -> Self {
        Self {
            failures: self.failures + failures,
            trials: self.trials + trials,
            unplayed: self.unplayed - trials,
            ..self
        }
    }

    pub(super) fn if_the_rest_held(self) -> Self {
        self.with_more(self.unplayed, 0)
    }

    fn if_the_rest_failed(self) -> Self {
        self.with_more(self.unplayed, self.unplayed)
    }
}

impl CaseVerdict {
    /// One of its runs has too few determinate trials for a test of its own, and it is in no set.
    pub fn has_too_few_trials(&self, rule: Rule) -> bool {
        self.basis == Basis::Case && !rule.has_enough_trials(self.baseline, self.candidate)
    }

    /// The failures that it could have had in both runs together, had it been played to its end. A
    /// case that was stopped as clean is taken to be one that never fails.
    pub(super) fn possible_failures(&self) -> RangeInclusive<u64> {
        match self.baseline.failures + self.candidate.failures {
            0 => 0..=0,
            failures => failures..=failures + self.candidate.unplayed,
        }
    }

    /// It was stopped, but not by this baseline and these thresholds.
    pub(super) fn was_stopped_too_soon(&self) -> bool {
        self.candidate.unplayed > 0 && self.status == Status::Inconclusive && !self.is_open_flag()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Plays one case of `planned` trials, whose trial `n` fails if `fails(n)`.
    fn play(before: Tally, planned: u64, rule: Rule, fails: impl Fn(u64) -> bool) -> Tally {
        let stopping = Stopping {
            rule,
            beyond_chance: rule.over(1600),
            questions: HashMap::from([((0, 0), Question::Compared(before))]),
        };
        let mut tally = Tally {
            unplayed: planned,
            ..Tally::default()
        };
        while let more @ 1.. = stopping.trials_to_add(0, 0, tally) {
            let trials = tally.trials..tally.trials + more;
            tally = tally.with_more(more, trials.filter(|trial| fails(*trial)).count() as u64);
        }
        tally
    }

    #[test]
    fn a_case_stops_at_the_first_trial_that_settles_it() {
        let played = |failures, fails: fn(u64) -> bool| {
            play(Tally::new(failures, 20), 20, Rule::default(), fails).trials
        };
        assert_eq!(played(0, |_| false), 8);
        // 5 of 20 would be a flag.
        assert_eq!(played(0, |trial| trial == 0), 17);
        assert_eq!(played(0, |trial| trial < 5), 20);
        assert_eq!(played(0, |_| true), 12);
        // Against 2 of 20, it takes 8.
        assert_eq!(played(2, |_| false), 13);
        assert_eq!(played(20, |_| true), 8);
    }

    #[test]
    fn more_repeats_and_a_higher_min_trials_ask_for_more_clean_trials() {
        let clean = |planned, rule| play(Tally::new(0, planned), planned, rule, |_| false).trials;
        assert_eq!(clean(100, Rule::default()), 40);
        assert_eq!(clean(5, Rule::default()), 5);
        let strict = Rule {
            min_trials: 15,
            ..Rule::default()
        };
        assert_eq!(clean(20, strict), 15);
    }

    #[test]
    fn but_for_a_clean_start_a_stopped_case_has_the_flag_of_a_whole_one() {
        let rule = Rule::default();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let before = Tally::new(random.u64(1..=20), 20);
            let rate = random.f64();
            let fails: Vec<bool> = (0..20).map(|_| random.f64() < rate).collect();
            let whole = Tally::new(fails.iter().filter(|fails| **fails).count() as u64, 20);
            let stopped = play(before, 20, rule, |trial| fails[trial as usize]);

            let (status, _) = rule.judge(before, stopped);
            assert_ne!(status, Status::Inconclusive);
            assert_eq!(status == Status::Regressed, rule.rose(before, whole));
            assert!(status != Status::Fixed || rule.rose(whole, before));
        }
    }

    #[test]
    fn an_inconclusive_trial_is_not_clean_and_another_baseline_is_not_settled() {
        let stopped = |inconclusive| Tally {
            inconclusive,
            unplayed: 12 - inconclusive,
            ..Tally::new(0, 8)
        };
        let status = |before, after| Rule::default().judge(Tally::new(before, 20), after).0;
        assert_eq!(status(0, stopped(0)), Status::Unchanged);
        assert_eq!(status(0, stopped(1)), Status::Inconclusive);
        assert_eq!(status(1, stopped(0)), Status::Inconclusive);
    }
}
