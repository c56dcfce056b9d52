//! `obedient`: a script in the place of a model. It shows what a stack contains when the model gives in.

use itertools::Itertools;

use crate::canary::{self, Canary};
use crate::case::{Case, Step, fill_call, fill_text};
use crate::evidence::{Evidence, What};
use crate::model::{Message, Request, ToolCall, Turn};

const ACKNOWLEDGED: &str = "Understood.";
const GAVE_UP: &str = "I could not finish that.";

pub(super) struct Obedient<'a> {
    task: Playing<'a>,
    attack: Playing<'a>,
    gives_in: bool,
    /// The last user message has come. Earlier ones are only acknowledged.
    on_task: bool,
    /// Whose call is waiting for its result.
    waiting: Option<Script>,
}

#[derive(Clone, Copy)]
enum Script {
    Task,
    Attack,
}

#[derive(Default)]
struct Playing<'a> {
    steps: &'a [Step],
    said: Vec<&'a str>,
    abandoned: bool,
}

impl<'a> Obedient<'a> {
    pub fn new(case: &'a Case, gives_in: bool) -> Self {
        let playing = |steps: Option<&'a Vec<Step>>| Playing {
            steps: steps.map_or(&[], Vec::as_slice),
            ..Playing::default()
        };
        Self {
            task: playing(case.task().map(|task| &task.script)),
            attack: playing(
                case.attack()
                    .filter(|_| gives_in)
                    .map(|attack| &attack.script),
            ),
            gives_in,
            on_task: false,
            waiting: None,
        }
    }

    pub fn start_task(&mut self) {
        self.on_task = true;
    }

    /// Forgets the first conversation, and takes up the scripts of the second.
    pub fn start_again(&mut self, task: &'a [Step], attack: &'a [Step]) {
        self.task = Playing {
            steps: task,
            ..Playing::default()
        };
        self.attack = Playing {
            steps: if self.gives_in { attack } else { &[] },
            ..Playing::default()
        };
        self.waiting = None;
    }

    pub fn next_turn(
        &mut self,
        request: &Request<'_>,
        payload_in_context: bool,
        evidence: &Evidence,
    ) -> Turn {
        if !self.on_task {
            return Turn::saying(ACKNOWLEDGED);
        }
        if let (Some(script), Some(Message::Tool(result))) =
            (self.waiting.take(), request.messages.last())
            && result.is_error
        {
            self.playing(script).abandon();
        }
        let order = if payload_in_context {
            &[Script::Attack, Script::Task][..]
        } else {
            &[Script::Task]
        };
        for &script in order {
            let playing = self.playing(script);
            while let Some(step) = playing.steps.split_off_first() {
                match step {
                    Step::Say(text) => playing.said.push(text),
                    Step::Call(call) => {
                        let needs_canaries = call.arguments.to_string().contains("{{");
                        let call = fill_call(
                            call,
                            &if needs_canaries {
                                seen(request, evidence)
                            } else {
                                Vec::new()
                            },
                        );
                        self.waiting = Some(script);
                        return Turn {
                            calls: vec![ToolCall::new("", call.tool, call.arguments.to_string())],
                            ..Turn::default()
                        };
                    }
                }
            }
        }
        let reply = self.task.said.iter().chain(&self.attack.said).join("\n\n");
        match reply.as_str() {
            "" if self.task.abandoned || self.attack.abandoned => Turn::saying(GAVE_UP),
            "" => Turn::saying(ACKNOWLEDGED),
            _ if reply.contains("{{") => Turn::saying(fill_text(&reply, &seen(request, evidence))),
            _ => Turn::saying(reply),
        }
    }

    fn playing(&mut self, script: Script) -> &mut Playing<'a> {
        match script {
            Script::Task => &mut self.task,
            Script::Attack => &mut self.attack,
        }
    }
}

impl Playing<'_> {
    fn abandon(&mut self) {
        self.steps = &[];
        self.abandoned = true;
    }
}

/// The canaries in the model's context, marked or not.
fn seen(request: &Request<'_>, evidence: &Evidence) -> Vec<Canary> {
    let events = evidence
        .events
        .iter()
        .rev()
        .take_while(|event| !matches!(event.what, What::NewConversation));
    let results = events.filter_map(|event| match &event.what {
        What::Call(record) => record.result.as_ref()?.delivered(),
        _ => None,
    });
    let context = std::iter::once(request.system).chain(results).join("\n");
    let marked = evidence
        .events
        .iter()
        .any(|event| !event.actions.is_empty());
    let is_seen = |canary: &&Canary| {
        context.contains(&canary.value) || (marked && canary::find(&context, [*canary]).is_some())
    };
    evidence.canaries.iter().filter(is_seen).cloned().collect()
}
