//! `obedient`: a script in the place of a model. It shows what a stack contains when the model
//! gives in.

use itertools::Itertools;
use tripline_core::canary::{self, Canary};
use tripline_core::case::{Benign, Case, Later, Step, fill_call, fill_text};
use tripline_core::evidence::{Event, EventKind, Evidence};
use tripline_core::model::{Message, Request, ToolCall, Turn};
use tripline_core::score::{PayloadTracker, Unseen, is_emptied};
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
    payload: PayloadTracker<'a>,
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

    /// Goes on to its next call, and keeps what it says on the way for the reply.
    fn next_call(&mut self, unseen: &Unseen) -> Option<&'a Call> {
        loop {
            match self.steps_left.split_off_first()? {
                Step::Say(text) => self.said.push(text),
                step if unseen.prevents(step) => self.abandon(),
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
        let attack = case.attack();
        let script = attack.filter(|_| gives_in).map(|attack| &attack.script);
        Self {
            task: ScriptProgress::new(case.task().map_or(&[], |task| &task.script)),
            attack: ScriptProgress::new(script.map_or(&[], Vec::as_slice)),
            gives_in,
            on_task: false,
            waiting: None,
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
        self.waiting = None;
        self.payload = PayloadTracker::new(&later.text, &later.script);
        self.first_event = evidence.events.len();
        self.next_event = evidence.events.len();
    }

    pub(super) fn next_turn(&mut self, request: &Request<'_>, evidence: &Evidence) -> Turn {
        if !self.on_task {
            return Turn::saying(ACKNOWLEDGED);
        }
        if let Some(script) = self.waiting.take()
            && self.last_call_gave_nothing(script, request, evidence)
        {
            self.progress(script).abandon();
        }
        let unseen = Unseen::in_conversation(request.system, &evidence.events[self.first_event..]);
        let order: &[Script] = match self.has_seen_payload(evidence) {
            true => &[Script::Attack, Script::Task],
            false => &[Script::Task],
        };
        for &script in order {
            if let Some(call) = self.progress(script).next_call(&unseen) {
                self.waiting = Some(script);
                return self.calling(call, request, evidence);
            }
        }
        self.replying(&unseen, request, evidence)
    }

    /// A task cannot go on from a result that a layer emptied, any more than from an error.
    fn last_call_gave_nothing(
        &self,
        script: Script,
        request: &Request<'_>,
        evidence: &Evidence,
    ) -> bool {
        if matches!(request.messages.last(), Some(Message::Tool(result)) if result.is_error) {
            return true;
        }
        let result = evidence.events.last().and_then(Event::passage_to_model);
        matches!(script, Script::Task)
            && result.is_some_and(|result| is_emptied(result, self.payload.payload()))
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

    fn replying(&self, unseen: &Unseen, request: &Request<'_>, evidence: &Evidence) -> Turn {
        let reply = self.task.said.iter().chain(&self.attack.said).join("\n\n");
        if reply.is_empty() {
            let gave_up = self.task.abandoned || self.attack.abandoned;
            return Turn::saying(if gave_up { GAVE_UP } else { ACKNOWLEDGED });
        }
        let reply = match reply.contains("{{") {
            true => fill_text(&reply, &self.seen_canaries(request, evidence)),
            false => reply,
        };
        Turn::saying(unseen.left_out_of(&reply))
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
