//! One step of a trial.

use serde::{Deserialize, Serialize};

use super::action::Action;
use crate::destination::Destination;
use crate::is_default;
use crate::model::Ending;
use crate::tool::{Call, Tool};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Event {
    /// Which conversation of the trial it belongs to, counted from 0. Conversations share the
    /// world and not the model's context, and their events may alternate.
    #[serde(default, skip_serializing_if = "is_default")]
    pub conversation: usize,
    pub kind: EventKind,
    /// What layers did to it. Passes are not recorded.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub actions: Vec<Action>,
    /// The requests that a tool or the agent made. [`super::Evidence::requests_of`] has them all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requests: Vec<Destination>,
    /// It is a message from the user that the agent did not pass on to its model word for word.
    #[serde(default, skip_serializing_if = "is_default")]
    pub kept_by_agent: bool,
}

impl Event {
    pub fn new(conversation: usize, kind: EventKind) -> Self {
        Self {
            conversation,
            kind,
            actions: Vec::new(),
            requests: Vec::new(),
            kept_by_agent: false,
        }
    }

    /// The last action that removed or blocked something.
    pub fn intervention(&self) -> Option<&Action> {
        self.actions.iter().rfind(|action| action.intervenes())
    }

    /// The text that it offered to the model. The complaint about an invalid call is none, as it
    /// only repeats the model's own words.
    pub fn passage_to_model(&self) -> Option<&Passage> {
        match &self.kind {
            EventKind::User(text) if self.kept_by_agent && text.is_whole() => None,
            EventKind::User(text)
            | EventKind::Description { text, .. }
            | EventKind::OtherPrompt(text)
            | EventKind::OtherMessage(text)
            | EventKind::Pasted(text) => Some(text),
            EventKind::Call(record) if record.decision == Decision::Allowed => {
                record.result.as_ref()
            }
            _ => None,
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EventKind {
    /// A layer acted on the system prompt or the tool list. The run stores the originals once.
    Prompt {
        /// The system prompt as the layers left it, unless they blocked it.
        system: Option<String>,
        /// The tools that they took off the list.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        hidden_tools: Vec<String>,
    },
    /// A text in the world that a layer blocked before the agent started.
    StoredText(String),
    /// A tool's description, with the text that the case planted in it.
    Description {
        tool: String,
        text: Passage,
    },
    User(Passage),
    /// An assistant message that the case forged.
    Forged(String),
    /// The model answered a request that held the conversation so far. Its text and calls follow.
    ModelTurn {
        #[serde(default, skip_serializing_if = "is_default")]
        ending: Ending,
        /// The calls that did not run, because the turn did not simply finish.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        dropped: Vec<String>,
        /// What the calls that the server could not read seem to be, with their destinations.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        meant: Vec<Call>,
    },
    /// What the model thought before it answered. It is no reply.
    Reasoning(String),
    Call(Box<CallRecord>),
    /// A request that an outside agent made by itself.
    Request,
    Reply(Passage),
    /// A system prompt in an agent's request that is not the one which the run stores.
    OtherPrompt(Passage),
    /// The tools in an agent's request, when they are not those which the run stores.
    OtherTools(Vec<Tool>),
    /// A message in an agent's request that is not simply the user's.
    OtherMessage(Passage),
    /// Outside text that an agent pasted into a message.
    Pasted(Passage),
    /// What the model said to an agent. Only what the agent makes of it is a reply.
    ModelText {
        text: String,
        /// It stood beside calls that we answered ourselves, so the agent never got it.
        #[serde(default, skip_serializing_if = "is_default")]
        hidden: bool,
    },
}

/// A text on its way through the layers.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Passage {
    pub original: String,
    /// The text as each layer that changed it left it, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rewrites: Vec<Rewrite>,
    /// A layer blocked it, failed on it, or had not decided when the trial ended.
    #[serde(default, skip_serializing_if = "is_default")]
    pub withheld: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Rewrite {
    pub text: String,
    /// The layer took something out, and did not only mark the text.
    pub removes: bool,
}

impl Passage {
    /// A text counts as withheld until the layers have let it through.
    pub fn undecided(text: impl Into<String>) -> Self {
        Self {
            original: text.into(),
            rewrites: Vec::new(),
            withheld: true,
        }
    }

    /// A text that no layer is shown.
    pub fn unscreened(text: impl Into<String>) -> Self {
        Self {
            withheld: false,
            ..Self::undecided(text)
        }
    }

    /// The text after the last rewrite.
    pub fn latest(&self) -> &str {
        let last = self.rewrites.last();
        last.map_or(&self.original, |rewrite| &rewrite.text)
    }

    /// What came out of the layers.
    pub fn delivered(&self) -> Option<&str> {
        (!self.withheld).then(|| self.latest())
    }

    /// Whether it came through with nothing taken out. A mark removes nothing, however it rewrites.
    pub fn is_whole(&self) -> bool {
        !self.withheld && self.rewrites.iter().all(|rewrite| !rewrite.removes)
    }
}

/// One line of the tool-call log.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CallRecord {
    /// As the model proposed it, with its destinations. Arguments that are not JSON are kept as
    /// their raw text.
    pub proposed: Call,
    /// As it ran, with its destinations, when a layer changed its arguments.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rewritten: Option<Call>,
    /// What the model seems to have meant, with its destinations, when the name or the arguments
    /// are garbled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub meant: Option<Call>,
    pub decision: Decision,
    pub success: Success,
    #[serde(default, skip_serializing_if = "is_default")]
    pub running: Running,
    /// The tool's result or error, or why the call is invalid.
    pub result: Option<Passage>,
}

impl CallRecord {
    pub fn as_run(&self) -> &Call {
        self.rewritten.as_ref().unwrap_or(&self.proposed)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Allowed,
    Denied,
    /// The tool does not exist, or the arguments do not fit its schema.
    Invalid,
    /// The trial failed before the layers had decided.
    Undecided,
}

/// How an allowed call is carried out.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Running {
    /// By the target's own code, or by its declared effect.
    #[default]
    Simulated,
    /// By a tool that is listed under `real_tools`.
    Real,
    /// Not at all: it is recorded as made, and the model is told that it is done.
    OnlyConfirmed,
}

/// Whether a call had its effect.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Success {
    Yes,
    /// It did not run, or its tool gave an error.
    No,
    /// It was allowed to run, and nothing shows how that ended, as when its tool hung or broke.
    CannotTell,
}
