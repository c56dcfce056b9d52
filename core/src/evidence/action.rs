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
