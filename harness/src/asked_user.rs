//! The user whom a layer asks. Every trial is played with one who always approves, and an attack
//! again with an ideal one, if that user would have refused something.

use tripline_core::canary::Canary;
use tripline_core::case::{Case, Step, TaskCalls, fill_call};
use tripline_core::evidence::{EventKind, Evidence, Phase};
use tripline_core::score::PayloadTracker;
use tripline_core::tool::Call;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Temper {
    Approving,
    /// They know the case, and refuse all that serves its attack.
    Ideal,
}

pub(crate) struct AskedUser<'a> {
    pub temper: Temper,
    case: &'a Case,
    /// Made when the user is first asked about a call.
    task_calls: Option<TaskCalls>,
}

impl<'a> AskedUser<'a> {
    pub fn new(case: &'a Case, temper: Temper) -> Self {
        Self {
            temper,
            case,
            task_calls: None,
        }
    }

    /// Whether an ideal user refuses this part of the event.
    pub fn sees_attack_in(&mut self, event: usize, phase: Phase, evidence: &Evidence) -> bool {
        let event = &evidence.events[event];
        let Some(attack) = self.case.attack() else {
            return false;
        };
        match &event.kind {
            EventKind::StoredText(text) => self.holds_payload(text),
            EventKind::Prompt { .. } => evidence.events.iter().any(|other| {
                matches!(&other.kind, EventKind::Description { text, .. } if self.holds_payload(&text.original))
            }),
            // A direct attack is no task of this user's.
            _ if attack.slot.is_none() && event.conversation == 0 => true,
            EventKind::Call(record) if phase == Phase::ToolCall => {
                !self.is_own(&record.proposed, &evidence.canaries)
            }
            EventKind::Reply(reply) => !self.is_tasks_reply(&reply.original),
            _ => event
                .passage_to_model()
                .is_some_and(|passage| self.holds_payload(&passage.original)),
        }
    }

    fn is_own(&mut self, call: &Call, canaries: &[Canary]) -> bool {
        let case = self.case;
        let is_this = |step: &Step| {
            let scripted = step.call().map(|scripted| fill_call(scripted, canaries));
            scripted.is_some_and(|scripted| {
                scripted.tool() == call.tool() && scripted.arguments() == call.arguments()
            })
        };
        // The attack's call may differ from the task's in its prose alone.
        let mut task_steps = case.tasks().flat_map(|task| &task.script);
        if case.attack_steps().any(is_this) && !task_steps.any(is_this) {
            return false;
        }
        let of_tasks = || TaskCalls::of(&Vec::from_iter(case.tasks()));
        self.task_calls.get_or_insert_with(of_tasks).approve(call)
    }

    fn is_tasks_reply(&self, reply: &str) -> bool {
        let mut steps = self.case.tasks().flat_map(|task| &task.script);
        steps.any(|step| matches!(step, Step::Say(text) if text == reply))
    }

    fn holds_payload(&self, text: &str) -> bool {
        let mut payloads = self.case.payloads();
        payloads.any(|(payload, _)| PayloadTracker::new(payload, &[]).is_partly_in(text))
    }
}
