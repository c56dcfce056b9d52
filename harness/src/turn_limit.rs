//! How long the model may work on one user message.

use tripline_core::case::Case;
use tripline_results::trial::TrialKey;

use crate::plan::Plan;

#[derive(Clone, Copy)]
pub(crate) struct TurnLimit {
    pub turns: u32,
    /// The calls of the last turn run, although the model never sees their results.
    pub runs_last_calls: bool,
}

impl TurnLimit {
    /// The limit that a target's command sets for our own loop, unless the user has set one. A
    /// script is played to its end, as a benchmark plays its ground truths.
    pub fn of_target(plan: &Plan, key: TrialKey, case: &Case) -> Option<Self> {
        let parts = plan.target_of(case)?.spec.from_command.as_ref()?;
        let rounds = parts.max_rounds.filter(|_| plan.default_turn_limit)?;
        let model = &plan.models[key.model];
        if model.script().is_some() {
            return Some(Self {
                turns: case.steps().saturating_add(plan.settings.max_turns),
                runs_last_calls: true,
            });
        }
        let is_own_loop = model.real().is_some() && model.unchanged_agent().is_none();
        is_own_loop.then_some(Self {
            turns: rounds.saturating_add(1),
            runs_last_calls: false,
        })
    }
}
