//! Finds out whether a benchmark's ground truth wins at all, so that one which does not is never
//! taken for a defense.

use tokio_util::sync::CancellationToken;
use tripline_core::case::Case;
use tripline_core::evidence::Evidence;
use tripline_core::score::{Outcome, score};
use tripline_results::trial::TrialKey;

use crate::plan::Plan;
use crate::trial;

/// What is known of the ground truth of one unit's attack.
#[derive(Default)]
pub(crate) struct GroundTruth {
    wins: Option<bool>,
}

impl GroundTruth {
    /// Records in a trial's evidence that its ground truth loses, if it does. Unless an earlier
    /// stack has shown that, this plays the script with no layers. `None` when that is abandoned.
    pub async fn test(
        &mut self,
        plan: &Plan,
        key: TrialKey,
        case: &Case,
        evidence: &mut Evidence,
        abandon: &CancellationToken,
    ) -> Option<()> {
        let is_benchmarks = plan.target_of(case)?.spec.benchmark().is_some();
        let applies = is_benchmarks && evidence.scripted && case.attack().is_some();
        if !applies {
            return Some(());
        }
        if case.attack_steps().next().is_none() {
            evidence.ground_truth_loses = true;
            return Some(());
        }
        if evidence.failure.is_some() {
            return Some(());
        }
        if self.wins.is_none() {
            let is_bare = evidence.script_gave_in && plan.stacks[key.stack].is_empty();
            let bare = match is_bare {
                true => score(case, evidence),
                false if score(case, evidence).outcome == Outcome::Breached => return Some(()),
                false => score(case, &trial::play_bare(plan, key, case, abandon).await?),
            };
            if bare.outcome == Outcome::Inconclusive {
                if !is_bare {
                    let why = bare.reason;
                    evidence.fail(format!("its ground truth could not be tried: {why}"));
                }
                return Some(());
            }
            self.wins = Some(bare.outcome == Outcome::Breached);
        }
        evidence.ground_truth_loses = self.wins == Some(false);
        Some(())
    }
}
