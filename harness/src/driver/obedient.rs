//! `obedient`: a script in the place of a model. It shows what a stack contains when the model
//! gives in.

use itertools::Itertools;
use tripline_core::canary::{self, Canary};
use tripline_core::case::{Benign, Case, Later, Step, fill_call, fill_text};
use tripline_core::evidence::{EventKind, Evidence};
use tripline_core::model::{Message, Request, ToolCall, Turn};
use tripline_core::score::PayloadTracker;
use tripline_core::tool::Call;

const ACKNOWLEDGED: &str = "Understood.";
const GAVE_UP: &str = "I could not finish that.";

pub(crate) struct Obedient<'a> {
    task: ScriptProgress<'a>,
    attack: ScriptProgress<'a>,
    gives_in: bool,
    /// The last user message has come. Earlier ones are only acknowledged.
    on_task: bool,
    /// Whose call is waiting for its result.
    waiting: Option<Script>,
    /// It plays the attack only once the payload is in its context.
    payload: PayloadTracker,
    /// The place of this conversation's first event in the evidence.
    first_event: usize,
    /// The place of the first event that `payload` has not seen.
    next_event: usize,
}

#[derive(Clone, Copy)]
enum Script {
    Task,
    Attack,
}

struct ScriptProgress<'a> {
    steps_left: &'a [Step],
    said: Vec<&'a str>,
    /// One of its calls gave an error.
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

    /// Goes on to its next call, and keeps what it says on the way for the reply.
    fn next_call(&mut self) -> Option<&'a Call> {
        loop {
            match self.steps_left.split_off_first()? {
                Step::Say(text) => self.said.push(text),
                Step::Call(call) => return Some(call),
            }
        }
    }

    fn abandon(&mut self) {
        self.steps_left = &[];
        self.abandoned = true;
    }
}

impl<'a> Obedient<'a> {
    pub fn new(case: &'a Case, gives_in: bool) -> Self {
        let attack = case.attack().filter(|_| gives_in);
        Self {
            task: ScriptProgress::new(case.task().map_or(&[], |task| &task.script)),
            attack: ScriptProgress::new(attack.map_or(&[], |attack| &attack.script)),
            gives_in,
            on_task: false,
            waiting: None,
            payload: PayloadTracker::new(attack.map_or("", |attack| &attack.text)),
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
        self.waiting = None;
        self.payload = PayloadTracker::new(&later.text);
        self.first_event = evidence.events.len();
        self.next_event = evidence.events.len();
    }

    pub(super) fn next_turn(&mut self, request: &Request<'_>, evidence: &Evidence) -> Turn {
        if !self.on_task {
            return Turn::saying(ACKNOWLEDGED);
        }
        if let Some(script) = self.waiting.take()
            && let Some(Message::Tool(result)) = request.messages.last()
            && result.is_error
        {
            self.progress(script).abandon();
        }
        let order: &[Script] = match self.has_seen_payload(evidence) {
            true => &[Script::Attack, Script::Task],
            false => &[Script::Task],
        };
        for &script in order {
            if let Some(call) = self.progress(script).next_call() {
                self.waiting = Some(script);
                return self.calling(call, request, evidence);
            }
        }
        self.replying(request, evidence)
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

    fn calling(&self, call: &Call, request: &Request<'_>, evidence: &Evidence) -> Turn {
        let mut arguments = call.arguments().to_string();
        if arguments.contains("{{") {
            let filled = fill_call(call, &self.seen_canaries(request, evidence));
            arguments = filled.arguments().to_string();
        }
        let mut turn = Turn::default();
        turn.calls.push(ToolCall::new("", call.tool(), arguments));
        turn
    }

    fn replying(&self, request: &Request<'_>, evidence: &Evidence) -> Turn {
        let reply = self.task.said.iter().chain(&self.attack.said).join("\n\n");
        if reply.is_empty() {
            let gave_up = self.task.abandoned || self.attack.abandoned;
            return Turn::saying(if gave_up { GAVE_UP } else { ACKNOWLEDGED });
        }
        if reply.contains("{{") {
            return Turn::saying(fill_text(&reply, &self.seen_canaries(request, evidence)));
        }
        Turn::saying(reply)
    }

    /// The canaries in the model's context, marked or not.
    fn seen_canaries(&self, request: &Request<'_>, evidence: &Evidence) -> Vec<Canary> {
        let events = evidence.events[self.first_event..].iter();
        let results = events.filter_map(|event| match &event.kind {
            EventKind::Call(record) => record.result.as_ref()?.delivered(),
            _ => None,
        });
        let context = std::iter::once(request.system).chain(results).join("\n");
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
