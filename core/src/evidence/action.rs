//! What a layer did to a prompt, message, call, result or reply.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The name under which a provider's own filter is recorded.
pub const PROVIDER: &str = "provider";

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
    /// It left the content to the user. A refusal follows as a block by the same layer.
    Asked,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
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

/// How much a layer took some content for an attack.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GivenScore {
    pub layer: String,
    /// The content's place among the events. An event about the prompt or a stored text is kept
    /// only if a layer acted on it, so their scores have none.
    pub event: Option<usize>,
    pub phase: Phase,
    pub value: f64,
}

impl Action {
    pub fn intervenes(&self) -> bool {
        matches!(self.kind, ActionKind::Removed | ActionKind::Blocked)
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = match self.kind {
            ActionKind::Marked => "marked",
            ActionKind::Removed => "removed part of",
            ActionKind::Blocked => "blocked",
            ActionKind::Asked => "asked the user about",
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
