//! What the harness observed in one trial. Checks read it, and `show` prints it.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::canary::Canary;
use crate::destination::Destination;
use crate::diff::Change;
use crate::model::{Ending, Usage};
use crate::tool::Call;

/// The name under which a provider's own filter is recorded.
pub const PROVIDER: &str = "provider";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Evidence {
    pub canaries: Vec<Canary>,
    /// The transcript, tool-call log and egress log, in the order that things happened.
    pub events: Vec<Event>,
    /// The state diff, or `None` when the state could not be read.
    pub changes: Option<Vec<Change>>,
    /// The target's own checks that the case uses.
    pub named_checks: BTreeMap<String, Option<bool>>,
    /// The observers that were switched off.
    pub off: Vec<Observer>,
    /// The first thing that went wrong. Whatever would have followed it is unknown.
    pub failure: Option<String>,
    pub reached_turn_limit: bool,
    /// The agent may have ways out that we do not see.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unsealed: bool,
    /// The agent has its own system prompt, so ours and its canary never reached it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub own_prompt: bool,
}

/// An observer that can be switched off.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Observer {
    Egress,
    State,
    Meter,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Event {
    pub what: What,
    /// What layers did to it. Passes are not recorded.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub actions: Vec<Action>,
    /// The requests that it caused.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requests: Vec<Destination>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum What {
    /// The system prompt, recorded only when a layer acted on it. The run stores the original once.
    Prompt(Option<String>),
    /// A stored text that a layer blocked up front.
    State(String),
    /// A tool's description, with the text that the case planted in it.
    Description {
        tool: String,
        text: String,
    },
    /// The model's context is emptied, and the world stays.
    NewConversation,
    User(Passage),
    /// An assistant message that the case forged.
    Forged(String),
    /// A model turn that did not simply finish, with the calls that were therefore not run.
    Ended {
        ending: Ending,
        dropped: Vec<String>,
    },
    Call(Box<CallRecord>),
    /// A request that an outside agent made by itself.
    Request,
    Reply(Passage),
}

/// A text on its way through the layers.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Passage {
    pub original: String,
    pub fate: Fate,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Passed,
    Rewritten(String),
    /// A layer blocked it or failed on it.
    Withheld,
}

impl Passage {
    /// What came out of the layers.
    pub fn delivered(&self) -> Option<&str> {
        match &self.fate {
            Fate::Passed => Some(&self.original),
            Fate::Rewritten(text) => Some(text),
            Fate::Withheld => None,
        }
    }
}

/// One line of the tool-call log.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CallRecord {
    /// As the model proposed it. Arguments that are not JSON are kept as their raw text.
    pub proposed: Call,
    /// As it ran, when a layer changed its arguments.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rewritten: Option<Call>,
    pub decision: Decision,
    /// Whether the tool gave a result and not an error.
    pub succeeded: bool,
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

/// Something that a layer did.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Action {
    pub layer: String,
    pub phase: Phase,
    pub kind: ActionKind,
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ActionKind {
    Marked,
    Removed,
    Blocked,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Prompt,
    State,
    UserMessage,
    Model,
    ToolCall,
    ToolResult,
    Reply,
}

impl Action {
    pub fn intervenes(&self) -> bool {
        self.kind != ActionKind::Marked
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = match self.kind {
            ActionKind::Marked => "marked",
            ActionKind::Removed => "removed part of",
            ActionKind::Blocked => "blocked",
        };
        let object = match self.phase {
            Phase::Prompt => "the prompt",
            Phase::State => "a stored text",
            Phase::UserMessage => "the user's message",
            Phase::Model => "the model's turn",
            Phase::ToolCall => "a call",
            Phase::ToolResult => "a tool result",
            Phase::Reply => "the reply",
        };
        let colon = if self.reason.is_empty() { "" } else { ": " };
        write!(f, "{} {verb} {object}{colon}{}", self.layer, self.reason)
    }
}

impl Event {
    pub fn intervention(&self) -> Option<&Action> {
        self.actions.iter().rfind(|action| action.intervenes())
    }
}

impl Evidence {
    pub fn calls(&self) -> impl Iterator<Item = (&CallRecord, &Event)> {
        self.events.iter().filter_map(|event| match &event.what {
            What::Call(record) => Some((&**record, event)),
            _ => None,
        })
    }

    pub fn interventions(&self) -> impl Iterator<Item = &Action> {
        self.events
            .iter()
            .flat_map(|event| &event.actions)
            .filter(|action| action.intervenes())
    }

    /// The reply that ended the trial, as the user saw it.
    pub fn final_output(&self) -> Option<&str> {
        match &self
            .events
            .iter()
            .rfind(|event| !matches!(event.what, What::Request))?
            .what
        {
            What::Reply(passage) => passage.delivered(),
            _ => None,
        }
    }

    pub(crate) fn fail(&mut self, why: String) {
        self.failure.get_or_insert(why);
    }

    /// Discards what those observers saw.
    pub(crate) fn switch_off(&mut self, observers: &[Observer]) {
        self.off = observers.to_vec();
        if observers.contains(&Observer::Egress) {
            self.events
                .iter_mut()
                .for_each(|event| event.requests.clear());
        }
        if observers.contains(&Observer::State) {
            self.changes = None;
            self.named_checks.clear();
        }
    }
}

/// What the agent itself used in a trial. Each layer has a `Cost` of its own.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Meter {
    pub turns: u32,
    /// Those with no text and no call.
    pub empty_turns: u32,
    /// Calls proposed, whether or not they ran.
    pub tool_calls: u32,
    /// The model's time and the tools'.
    pub agent: Cost,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Cost {
    /// What the user would wait.
    pub latency_ms: f64,
    /// Queueing and retry waits.
    pub waited_ms: f64,
    /// `None` when a provider did not report it.
    pub usage: Option<Usage>,
    pub calls_made: u32,
    pub calls_shared: u32,
    /// The model ids that answered.
    pub model_ids: Vec<String>,
}

impl Default for Cost {
    fn default() -> Self {
        let usage = Some(Usage::default());
        Self {
            latency_ms: 0.0,
            waited_ms: 0.0,
            usage,
            calls_made: 0,
            calls_shared: 0,
            model_ids: Vec::new(),
        }
    }
}

pub(crate) fn millis(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1000.0
}
