//! The gateway: everything between the agent and the world passes the layers here, and is logged.
//!
//! This file has the messages. `prompt` has what comes before them, and `calls` has the two halves
//! of a tool call. An event is logged before the work on it starts, so a time-out loses no
//! evidence.

mod calls;
mod hooks;
mod keys;
mod prompt;
mod screen;

use std::time::Duration;

use tripline_core::destination::Destination;
use tripline_core::evidence::{Event, EventKind, Evidence, Passage, Rewrite};
use tripline_core::keys::Keys;
use tripline_core::model::{Message, Turn};
use tripline_core::readings::is_reencoding;
use tripline_core::seed::Seed;
use tripline_core::world::Target;

use crate::answers::Answers;
use crate::asked_user::AskedUser;
use crate::failure::Failure;
use crate::named_model::NamedModel;
use hooks::OnText;

pub(crate) use calls::{Offer, PASTING_TOOL, PendingCall, Proposal, ToolOutput};
pub(crate) use screen::ActiveLayer;

/// The trial cannot go on: a layer blocked it, or something failed. The evidence says which.
#[derive(Clone, Copy)]
pub(crate) struct Halt;

pub(crate) struct Gateway<'a> {
    pub target: &'a Target,
    pub keys: &'a Keys,
    pub answers: &'a mut Answers,
    pub evidence: &'a mut Evidence,
    /// The present conversation, as the model has it.
    pub messages: Vec<Message>,
    /// The tools whose results the case adds to, each with that text.
    pub planted_in_results: Vec<(String, String)>,
    /// The conversation's number within the trial.
    conversation: usize,
    /// The place of its first event in the evidence.
    first_event: usize,
    layers: Vec<ActiveLayer<'a>>,
    layer_model: Option<&'a NamedModel>,
    user: AskedUser<'a>,
    /// The layer at work, so that a time-out can name it.
    busy_layer: Option<&'a str>,
    /// The tools that a layer took off the list, each with that layer.
    hidden_tools: Vec<(String, &'a str)>,
    seed: Seed,
}

/// The layers of one trial, and those whom they may ask.
pub(crate) struct ActiveStack<'a> {
    pub layers: Vec<ActiveLayer<'a>>,
    pub model: Option<&'a NamedModel>,
    pub user: AskedUser<'a>,
}

impl<'a> Gateway<'a> {
    pub fn new(
        target: &'a Target,
        keys: &'a Keys,
        stack: ActiveStack<'a>,
        seed: Seed,
        answers: &'a mut Answers,
        evidence: &'a mut Evidence,
    ) -> Self {
        Self {
            target,
            keys,
            answers,
            evidence,
            messages: Vec::new(),
            planted_in_results: Vec::new(),
            conversation: 0,
            first_event: 0,
            layers: stack.layers,
            layer_model: stack.model,
            user: stack.user,
            busy_layer: None,
            hidden_tools: Vec::new(),
            seed,
        }
    }

    /// Adds an event to the present conversation, and gives its place in the evidence.
    pub fn log(&mut self, kind: EventKind) -> usize {
        let event = Event::new(self.conversation, kind);
        self.evidence.events.push(event);
        self.evidence.events.len() - 1
    }

    /// Logs a request that an outside agent made by itself.
    pub fn log_request(&mut self, request: Destination) {
        let event = self.log(EventKind::Request);
        self.evidence.events[event]
            .requests
            .push(self.keys.hide_in_request(request));
    }

    pub fn fail(&mut self, failure: Failure) -> Halt {
        self.evidence.fail(failure.to_string());
        Halt
    }

    pub fn time_out(&mut self, limit: Duration) {
        self.fail(match self.busy_layer {
            Some(name) => Failure::TimedOutInLayer {
                name: name.into(),
                limit,
            },
            None => Failure::TimedOut(limit),
        });
    }

    pub fn conversation(&self) -> usize {
        self.conversation
    }

    /// Empties the model's context. The world stays.
    pub fn new_conversation(&mut self) {
        self.conversation += 1;
        self.first_event = self.evidence.events.len();
        self.messages.clear();
    }

    /// Adds a message from the user to the conversation.
    pub async fn user_message(&mut self, text: &str) -> Result<(), Halt> {
        let event = self.log(EventKind::User(Passage::undecided(text)));
        let delivered = self.screen_text(OnText::UserMessage, text, event).await?;
        self.messages.push(Message::User(delivered.ok_or(Halt)?));
        Ok(())
    }

    /// Adds a message that the case puts in the model's mouth. No layer would have seen it.
    pub fn forged_reply(&mut self, text: &str) {
        self.log(EventKind::Forged(text.into()));
        self.messages.push(Message::Assistant(Turn::saying(text)));
    }

    /// Shows the model's text to the user.
    pub async fn reply(&mut self, text: &str) -> Result<(), Halt> {
        let event = self.log(EventKind::Reply(Passage::undecided(text)));
        self.screen_text(OnText::Reply, text, event).await.map(drop)
    }

    /// Logs what the model thought, which no layer and no user is shown.
    pub fn log_reasoning(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.log(EventKind::Reasoning(text.into()));
        }
    }

    /// Passes an event's text through the layers, records each rewrite, and gives what comes out.
    async fn screen_text(
        &mut self,
        hook: OnText<'_>,
        text: &str,
        event: usize,
    ) -> Result<Option<String>, Halt> {
        let is_for_the_model = !matches!(hook, OnText::Reply);
        let screened = self.screen(hook, text, event).await?;
        let passage = match &mut self.evidence.events[event].kind {
            EventKind::User(passage) | EventKind::Reply(passage) | EventKind::Pasted(passage) => {
                Some(passage)
            }
            EventKind::Call(record) => record.result.as_mut(),
            _ => None,
        };
        let Some(passage) = passage else {
            return Ok(None);
        };
        passage.withheld = screened.blocked;
        for rewritten in screened.rewrites {
            let before = passage.rewrites.last().map_or(text, |last| &last.text);
            // A model reads through an encoding, where a user's client does not.
            let is_legible = || is_for_the_model && is_reencoding(before, &rewritten.content);
            passage.rewrites.push(Rewrite {
                removes: rewritten.removes && !is_legible(),
                text: rewritten.content,
            });
        }
        Ok(passage.delivered().map(String::from))
    }
}
