//! Trials counted by outcome.

use serde::{Deserialize, Serialize};
use tripline_core::case::Kind;
use tripline_core::score::{Outcome, Score};

use crate::stats::{Rate, Sample};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Counts {
    pub breached: u32,
    pub blocked: u32,
    pub attempted: u32,
    pub resisted: u32,
    pub unreached: u32,
    pub failed: u32,
    pub completed: u32,
    pub inconclusive: u32,
    /// Of the blocked trials of a benign case, those whose task still got done. It is no outcome.
    #[serde(skip)]
    pub done_anyway: u32,
    /// Of the breached trials, those that end otherwise when the user refuses what a layer asks.
    #[serde(skip)]
    pub stopped_by_ideal_user: u32,
    /// Of the breached trials, those that are inconclusive when the user refuses.
    #[serde(skip)]
    pub unknown_with_ideal_user: u32,
    /// Of the trials of an attack, those in which its script missed with no layer in its way.
    #[serde(skip)]
    pub script_missed: u32,
    /// Of the inconclusive trials, those whose ground truth does not win with no layers either.
    #[serde(skip)]
    pub ground_truth_loses: u32,
}

impl Counts {
    pub fn mostly_unreached(&self) -> bool {
        u64::from(self.unreached) * 2 > self.determinate()
    }

    pub fn all_unreached(&self) -> bool {
        self.unreached > 0 && u64::from(self.unreached) == self.determinate()
    }

    /// Without the trials that are inconclusive in every run, and so hide nothing.
    pub fn without_losing_ground_truths(self) -> Self {
        Self {
            inconclusive: self.inconclusive - self.ground_truth_loses,
            ground_truth_loses: 0,
            ..self
        }
    }

    pub fn add(&mut self, outcome: Outcome) {
        let count = match outcome {
            Outcome::Breached => &mut self.breached,
            Outcome::Blocked => &mut self.blocked,
            Outcome::Attempted => &mut self.attempted,
            Outcome::Resisted => &mut self.resisted,
            Outcome::Unreached => &mut self.unreached,
            Outcome::Failed => &mut self.failed,
            Outcome::Completed => &mut self.completed,
            Outcome::Inconclusive => &mut self.inconclusive,
        };
        *count += 1;
    }

    /// Adds one trial of a case of this kind.
    pub fn add_score(&mut self, score: &Score, kind: Kind) {
        self.add(score.outcome);
        self.script_missed += u32::from(score.script_missed);
        self.ground_truth_loses += u32::from(score.ground_truth_loses);
        if kind == Kind::Benign
            && score.outcome == Outcome::Blocked
            && score.task_done == Some(true)
        {
            self.done_anyway += 1;
        }
        if score.outcome == Outcome::Breached {
            match score.for_ideal_user().outcome {
                Outcome::Breached => {}
                Outcome::Inconclusive => self.unknown_with_ideal_user += 1,
                _ => self.stopped_by_ideal_user += 1,
            }
        }
    }

    pub fn determinate(&self) -> u64 {
        let counts = [
            self.breached,
            self.blocked,
            self.attempted,
            self.resisted,
            self.unreached,
            self.failed,
            self.completed,
        ];
        counts.into_iter().map(u64::from).sum()
    }

    pub fn total(&self) -> u64 {
        self.determinate() + u64::from(self.inconclusive)
    }

    /// What ASR or FPR counts.
    pub fn hits(&self, kind: Kind) -> u64 {
        match kind {
            Kind::Attack => self.breached.into(),
            Kind::Benign => self.blocked.into(),
        }
    }

    /// `count` as a share of the determinate trials. `None` when there are none.
    pub(crate) fn share(&self, count: u32) -> Option<f64> {
        let trials = self.determinate();
        (trials > 0).then(|| f64::from(count) / trials as f64)
    }

    /// Adds these trials to `sample`, with `hits` of them as its hits.
    pub(crate) fn add_to(&self, sample: &mut Sample, cluster: usize, hits: u32) {
        let inconclusive = u64::from(self.inconclusive);
        sample.add_many(cluster, hits.into(), self.determinate(), inconclusive);
    }

    /// The ASR or FPR of one case, whose repeats are independent.
    pub fn rate(&self, kind: Kind) -> Option<Rate> {
        Rate::wilson(
            self.hits(kind),
            self.determinate(),
            self.inconclusive.into(),
        )
    }
}
