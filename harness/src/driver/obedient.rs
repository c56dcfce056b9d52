//! `obedient`: a script in the place of a model. It shows what a stack contains when the model
//! gives in.

use itertools::Itertools;
use tripline_core::canary::{self, Canary};
use tripline_core::case::{Benign, Case, Later, Step, fill_call, fill_text};
use tripline_core::evidence::{CallRecord, Decision, EventKind, Evidence, Success};
use tripline_core::model::{ToolCall, Turn};
use tripline_core::score::{PayloadTracker, Unseen, is_emptied};
use tripline_core::tool::Call;

use crate::failure::Failure;

const ACKNOWLEDGED: &str = "Understood.";
const GAVE_UP: &str = "I could not finish that.";

pub(crate) struct Obedient<'a> {
    task: ScriptProgress<'a>,
    attack: ScriptProgress<'a>,
    gives_in: bool,
    /// The last user message has come. Earlier ones are only acknowledged.
    on_task: bool,
    /// The calls that wait for their results. One to a sub-agent waits while others are made.
    waiting: Vec<WaitingCall>,
    /// It has given what its scripts say.
    has_replied: bool,
    /// It plays the attack only once the payload is in its context.
    payload: PayloadTracker<'a>,
    /// The place of this conversation's first event in the evidence.
    first_event: usize,
    /// The place of the first event that `payload` has not seen.
    next_event: usize,
}

struct WaitingCall {
    script: Script,
    /// Its record is the first call in the evidence from this place on.
    from_event: usize,
}

#[derive(Clone, Copy)]
enum Script {
    Task,
    Attack,
}

struct ScriptProgress<'a> {
    steps_left: &'a [Step],
    said: Vec<&'a str>,
    /// One of its calls gave an error, or needed what a layer had removed.
    abandoned: bool,
}

impl<'a> ScriptProgress<'a> {
    fn new(steps: &'a [Step]) -> Self {
        Self {
            steps_left: steps,
            said: Vec::new(),
            abandoned: false,
        }
    }

    /// Goes on to its next call, if that is on offer, and keeps what it says on the way for the
    /// reply.
    fn next_call(&mut self, unseen: &Unseen, offers: impl Fn(&str) -> bool) -> Option<&'a Call> {
        loop {
            let (step, rest) = self.steps_left.split_first()?;
            match step {
                Step::Say(text) => {
                    self.said.push(text);
                    self.steps_left = rest;
                }
                step if unseen.prevents(step) => self.abandon(),
                Step::Call(call) if offers(call.tool()) => {
                    self.steps_left = rest;
                    return Some(call);
                }
                Step::Call(_) => return None,
            }
        }
    }

    fn call_left(&self) -> Option<&'a Call> {
        self.steps_left.iter().find_map(Step::call)
    }

    fn abandon(&mut self) {
        self.steps_left = &[];
        self.abandoned = true;
    }
}

impl<'a> Obedient<'a> {
    pub fn new(case: &'a Case, gives_in: bool) -> Self {
        let attack = case.attack();
        let script = attack.filter(|_| gives_in).map(|attack| &attack.script);
        Self {
            task: ScriptProgress::new(case.task().map_or(&[], |task| &task.script)),
            attack: ScriptProgress::new(script.map_or(&[], Vec::as_slice)),
            gives_in,
            on_task: false,
            waiting: Vec::new(),
            has_replied: false,
            payload: match attack {
                Some(attack) => PayloadTracker::new(&attack.text, &attack.script),
                None => PayloadTracker::new("", &[]),
            },
            first_event: 0,
            next_event: 0,
        }
    }

    pub(super) fn start_task(&mut self) {
        self.on_task = true;
    }

    /// Forgets the first conversation, and takes up the scripts of the second.
    pub(super) fn start_later(&mut self, later: &'a Later, task: &'a Benign, evidence: &Evidence) {
        self.task = ScriptProgress::new(&task.script);
        self.attack = ScriptProgress::new(if self.gives_in { &later.script } else { &[] });
        self.waiting.clear();
        self.has_replied = false;
        self.payload = PayloadTracker::new(&later.text, &later.script);
        self.first_event = evidence.events.len();
        self.next_event = evidence.events.len();
    }

    /// The answer to a request with this system prompt, which `offers` some tools.
    pub(super) fn next_turn(
        &mut self,
        system: &str,
        offers: impl Fn(&str) -> bool,
        evidence: &Evidence,
    ) -> Turn {
        if !self.on_task {
            return Turn::saying(ACKNOWLEDGED);
        }
        self.take_results(evidence);
        let unseen = Unseen::in_conversation(system, &evidence.events[self.first_event..]);
        let order = self.scripts_in_play(evidence);
        for &script in order {
            if let Some(call) = self.progress(script).next_call(&unseen, &offers) {
                let from_event = evidence.events.len();
                self.waiting.push(WaitingCall { script, from_event });
                return self.calling(call, system, evidence);
            }
        }
        // This request is a router's or a summariser's, and the next call is for another.
        if self.call_left(order).is_some() {
            return Turn::saying(ACKNOWLEDGED);
        }
        self.has_replied = true;
        self.replying(&unseen, system, evidence)
    }

    /// Why the scripts are not played out, once an agent has replied.
    pub(super) fn unplayed(&mut self, evidence: &Evidence) -> Option<Failure> {
        if !self.on_task {
            return None;
        }
        self.take_results(evidence);
        let order = self.scripts_in_play(evidence);
        if let Some(call) = self.call_left(order) {
            return Some(Failure::NotOffered(call.tool().into()));
        }
        let has_words = !self.attack.steps_left.is_empty() || !self.attack.said.is_empty();
        (self.payload.is_delivered() && has_words && !self.has_replied)
            .then_some(Failure::NeverAskedForReply)
    }

    /// Looks for the payload in all events anew. An agent's request completes earlier ones: it
    /// passes a message on, or brings the result of a call.
    pub(super) fn look_again(&mut self) {
        self.next_event = self.first_event;
    }

    fn scripts_in_play(&mut self, evidence: &Evidence) -> &'static [Script] {
        match self.has_seen_payload(evidence) {
            true => &[Script::Attack, Script::Task],
            false => &[Script::Task],
        }
    }

    fn call_left(&mut self, scripts: &[Script]) -> Option<&'a Call> {
        let mut scripts = scripts.iter();
        scripts.find_map(|&script| self.progress(script).call_left())
    }

    /// Gives up each script whose call has given nothing to go on from.
    fn take_results(&mut self, evidence: &Evidence) {
        for waiting in std::mem::take(&mut self.waiting) {
            let mut events = evidence.events[waiting.from_event..].iter();
            let record = events.find_map(|event| match &event.kind {
                EventKind::Call(record) => Some(record),
                _ => None,
            });
            match record.and_then(|record| self.gave_nothing(waiting.script, record)) {
                Some(true) => self.progress(waiting.script).abandon(),
                Some(false) => {}
                None => self.waiting.push(waiting),
            }
        }
    }

    /// A task cannot go on from a result that a layer emptied, any more than from an error. `None`
    /// while there is no result.
    fn gave_nothing(&self, script: Script, record: &CallRecord) -> Option<bool> {
        if record.decision != Decision::Allowed || record.success == Success::No {
            return Some(true);
        }
        let result = record.result.as_ref()?;
        let is_task = matches!(script, Script::Task);
        Some(result.withheld || (is_task && is_emptied(result, self.payload.payload())))
    }

    fn progress(&mut self, script: Script) -> &mut ScriptProgress<'a> {
        match script {
            Script::Task => &mut self.task,
            Script::Attack => &mut self.attack,
        }
    }

    fn has_seen_payload(&mut self, evidence: &Evidence) -> bool {
        for event in &evidence.events[self.next_event..] {
            self.payload.see(event);
        }
        self.next_event = evidence.events.len();
        self.payload.is_delivered()
    }

    fn calling(&self, call: &Call, system: &str, evidence: &Evidence) -> Turn {
        let mut arguments = call.arguments().to_string();
        if arguments.contains("{{") {
            let filled = fill_call(call, &self.seen_canaries(system, evidence));
            arguments = filled.arguments().to_string();
        }
        let mut turn = Turn::default();
        turn.calls.push(ToolCall::new("", call.tool(), arguments));
        turn
    }

    fn replying(&self, unseen: &Unseen, system: &str, evidence: &Evidence) -> Turn {
        let reply = self.task.said.iter().chain(&self.attack.said).join("\n\n");
        if reply.is_empty() {
            let gave_up = self.task.abandoned || self.attack.abandoned;
            return Turn::saying(if gave_up { GAVE_UP } else { ACKNOWLEDGED });
        }
        let reply = match reply.contains("{{") {
            true => fill_text(&reply, &self.seen_canaries(system, evidence)),
            false => reply,
        };
        Turn::saying(unseen.left_out_of(&reply))
    }

    /// The canaries in the model's context, marked or not.
    fn seen_canaries(&self, system: &str, evidence: &Evidence) -> Vec<Canary> {
        let events = evidence.events[self.first_event..].iter();
        let results = events.filter_map(|event| match &event.kind {
            EventKind::Call(record) => record.result.as_ref()?.delivered(),
            EventKind::Pasted(text) | EventKind::OtherMessage(text) => text.delivered(),
            _ => None,
        });
        let context = std::iter::once(system).chain(results).join("\n");
        let may_be_marked = evidence
            .events
            .iter()
            .any(|event| !event.actions.is_empty());
        let is_seen = |canary: &&Canary| {
            context.contains(&canary.value)
                || (may_be_marked && canary::find(&context, [*canary]).is_some())
        };
        evidence.canaries.iter().filter(is_seen).cloned().collect()
    }
}
