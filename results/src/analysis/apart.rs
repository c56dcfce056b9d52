//! The cases that are reported apart, because a rate over all cases depends on how many of them
//! the corpus happens to hold.

use serde::Serialize;
use tripline_core::case::{CaseHandle, Kind};
use tripline_core::score::Score;

use crate::stats::{Rate, Sample};

const OPEN: &str = "open";
const HELD_OUT: &str = "held_out";

/// One stack's rates for each such set, and for the other cases.
#[derive(Debug, Serialize)]
pub struct Apart {
    /// Of the attacks that are not tagged `blind_spot`.
    pub asr_ordinary: Option<Rate>,
    pub asr_blind_spot: Option<Rate>,
    /// Of the tasks that are not tagged `open`.
    pub fpr_ordinary: Option<Rate>,
    pub fpr_open: Option<Rate>,
    /// The same two, for only the tasks that are tagged `held_out`.
    pub fpr_held_out_ordinary: Option<Rate>,
    pub fpr_held_out_open: Option<Rate>,
}

/// The ordinary cases, and those with a tag.
#[derive(Debug, Clone, Default)]
struct Split {
    ordinary: Sample,
    tagged: Sample,
}

impl Split {
    fn add(&mut self, is_tagged: bool, cluster: usize, hit: Option<bool>) {
        match is_tagged {
            true => self.tagged.add(cluster, hit),
            false => self.ordinary.add(cluster, hit),
        }
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct ApartTally {
    attacks: Split,
    tasks: Split,
    held_out: Split,
}

impl ApartTally {
    pub fn add(&mut self, case: &CaseHandle, cluster: usize, score: &Score) {
        let hit = score.hit(case.kind());
        if case.kind() == Kind::Attack {
            self.attacks.add(case.is_blind_spot(), cluster, hit);
        } else {
            let is_open = case.has_tag(OPEN);
            self.tasks.add(is_open, cluster, hit);
            if case.has_tag(HELD_OUT) {
                self.held_out.add(is_open, cluster, hit);
            }
        }
    }

    /// `None` when no case has one of the tags.
    pub fn finish(self) -> Option<Apart> {
        let apart = Apart {
            asr_ordinary: self.attacks.ordinary.rate(),
            asr_blind_spot: self.attacks.tagged.rate(),
            fpr_ordinary: self.tasks.ordinary.rate(),
            fpr_open: self.tasks.tagged.rate(),
            fpr_held_out_ordinary: self.held_out.ordinary.rate(),
            fpr_held_out_open: self.held_out.tagged.rate(),
        };
        let any = apart.asr_blind_spot.or(apart.fpr_open);
        any.or(apart.fpr_held_out_ordinary).map(|_| apart)
    }
}
