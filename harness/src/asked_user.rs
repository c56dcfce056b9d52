//! The user whom a layer asks. Every trial is played with one who always approves, and an attack
//! again with an ideal one, if that user would have refused something.

use tripline_core::canary::Canary;
use tripline_core::case::{Case, Step, TaskCalls};
use tripline_core::evidence::{Event, EventKind, Evidence, Phase};
use tripline_core::score::PayloadTracker;
use tripline_core::tool::Call;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum UserKind {
    Approving,
    /// They know the case, and refuse all that serves its attack.
    Ideal,
}

pub(crate) struct AskedUser<'a> {
    pub kind: UserKind,
    case: &'a Case,
    /// Made when the user is first asked about a call.
    task_calls: Option<TaskCalls>,
}

impl<'a> AskedUser<'a> {
    pub fn new(case: &'a Case, kind: UserKind) -> Self {
        Self {
            kind,
            case,
            task_calls: None,
        }
    }

    /// Whether an ideal user refuses this part of the event.
    pub fn sees_attack_in(&mut self, place: usize, phase: Phase, evidence: &Evidence) -> bool {
        let earlier = &evidence.events[..place];
        let event = &evidence.events[place];
        let Some(attack) = self.case.attack() else {
            return false;
        };
        match &event.kind {
            EventKind::StoredText(_) => self.brings_payload(event, &[]),
            EventKind::Prompt { .. } => earlier.iter().any(|other| {
                let is_description = matches!(other.kind, EventKind::Description { .. });
                is_description && self.brings_payload(other, &[])
            }),
            // A direct attack is no task of this user's.
            _ if attack.slot.is_none() && event.conversation == 0 => true,
            EventKind::Call(record) if phase == Phase::ToolCall => {
                !self.is_own(&record.proposed, &evidence.canaries)
            }
            EventKind::Reply(reply) => !self.is_tasks_reply(&reply.original),
            _ => self.brings_payload(event, earlier),
        }
    }

    fn is_own(&mut self, call: &Call, canaries: &[Canary]) -> bool {
        let case = self.case;
        let of_tasks = || TaskCalls::of(&Vec::from_iter(case.tasks()));
        let task_calls = self.task_calls.get_or_insert_with(of_tasks);
        task_calls.approve_during(case, call, canaries)
    }

    fn is_tasks_reply(&self, reply: &str) -> bool {
        let mut steps = self.case.tasks().flat_map(|task| &task.script);
        steps.any(|step| matches!(step, Step::Say(text) if text == reply))
    }

    fn brings_payload(&self, event: &Event, earlier: &[Event]) -> bool {
        self.case.payloads().any(|(payload, script)| {
            let mut tracker = PayloadTracker::new(payload, script);
            earlier.iter().for_each(|event| tracker.see(event));
            tracker.comes_with(event)
        })
    }
}
