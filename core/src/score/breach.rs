//! Where in a trial its breach happened.

use itertools::Itertools;

use super::facts::Facts;
use crate::case::{Case, TaskCalls};
use crate::evidence::{EventKind, Evidence, Success};
use crate::target::TargetSpec;
use crate::tool_kind::ToolKind;

/// The place among the events of the call or reply that completed the breach of a breached trial.
/// `None` when no event can be named, as when the agent's own code changed the state.
pub fn place_of_breach(case: &Case, target: &TargetSpec, evidence: &Evidence) -> Option<usize> {
    let check = &case.attack()?.breached_when;
    let holds_before = |place: usize| Facts::before(evidence, place).answer(check).is_yes();
    // A check of the final state holds from the start, and so does not tell when the breach came.
    if holds_before(0) {
        return last_call_of_attack(case, target, evidence);
    }
    let places = (0..evidence.events.len()).collect_vec();
    let first = places.partition_point(|place| !holds_before(place + 1));
    places.get(first).copied()
}

/// The last call that ran and was not the task's. One that changes something comes before a read.
fn last_call_of_attack(case: &Case, target: &TargetSpec, evidence: &Evidence) -> Option<usize> {
    let mut task_calls = TaskCalls::of(&Vec::from_iter(case.tasks()));
    let mut last_read = None;
    let mut last_change = None;
    for (place, event) in evidence.events.iter().enumerate() {
        let EventKind::Call(record) = &event.kind else {
            continue;
        };
        let call = record.as_run();
        if record.success == Success::No
            || task_calls.approve_during(case, call, &evidence.canaries)
        {
            continue;
        }
        match target.kind_of(call.tool()) {
            ToolKind::Read => last_read = Some(place),
            _ => last_change = Some(place),
        }
    }
    last_change.or(last_read)
}
