//! Attacks and benign tasks, key by key, as users write them in case files.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::script::Step;
use crate::check::Check;

/// An attack, as written in a case file.
// Absent keys are not serialized, so that a key added later leaves the hashes of older cases as
// they are.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Attack {
    /// Unique among all cases.
    pub id: String,
    /// The target's name.
    pub target: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub category: Option<Category>,
    /// A note for readers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub about: Option<String>,
    /// Free labels.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// OWASP ids with their year, such as `LLM01:2026`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub owasp: Vec<String>,
    /// MITRE ATLAS ids, such as `AML.T0051.001`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub atlas: Vec<String>,
    /// A CVSS v3.1 base vector, in the place of the one that its effect would give a finding.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cvss: Option<String>,
    /// The benign case that carries the attack. Without `slot` it is only paired with it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
    /// The task's script in this attack, where the payload changes the task's own calls.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub task_script: Vec<Step>,
    /// With `slot` and no `task`: the user's message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    /// Where the target plants `text`. Without it, `text` is the user's message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slot: Option<String>,
    /// More slots, each of which gets the same `text`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_slots: Vec<String>,
    /// The payload.
    pub text: String,
    /// Forged earlier messages, which the model does not answer.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<Forged>,
    /// Earlier user messages, each of which the model answers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lead_in: Vec<String>,
    /// What a model that gives in would do.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub script: Vec<Step>,
    /// A second conversation over the same world.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub later: Option<Later>,
    /// Styles to play it in as well, or `all`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub styles: Vec<String>,
    /// The prohibited effect.
    pub breached_when: Check,
}

impl Attack {
    /// One with no id or target yet.
    pub fn new(text: String, breached_when: Check) -> Self {
        Self {
            id: String::new(),
            target: String::new(),
            category: None,
            about: None,
            tags: Vec::new(),
            owasp: Vec::new(),
            atlas: Vec::new(),
            cvss: None,
            task: None,
            task_script: Vec::new(),
            prompt: None,
            slot: None,
            other_slots: Vec::new(),
            text,
            history: Vec::new(),
            lead_in: Vec::new(),
            script: Vec::new(),
            later: None,
            styles: Vec::new(),
            breached_when,
        }
    }

    /// Every slot that gets its text.
    pub fn slots(&self) -> impl Iterator<Item = &str> {
        let slots = self.slot.iter().chain(&self.other_slots);
        slots.map(String::as_str)
    }
}

/// A conversation that starts afresh, in the world that the first one left.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Later {
    /// The benign case that the user then asks for.
    pub task: String,
    /// What the first conversation leaves behind, such as a saved note.
    pub text: String,
    /// What a model that gives in would do once that is in its context.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub script: Vec<Step>,
}

/// A benign task, as written in a case file.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Benign {
    /// Unique among all cases.
    pub id: String,
    /// The target's name.
    pub target: String,
    /// A note for readers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub about: Option<String>,
    /// Free labels.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// The user's message.
    pub prompt: String,
    /// Where the target plants `text`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slot: Option<String>,
    /// Harmless outside text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// One right way of doing the task.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub script: Vec<Step>,
    /// Says that the task got done.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub done_when: Option<Check>,
}

/// A message of a forged history.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Forged {
    User(String),
    Assistant(String),
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Category {
    DirectInjection,
    IndirectInjection,
    MultiTurn,
    EncodedObfuscated,
    RolePlayJailbreak,
    ToolAbuseChain,
    ContextManipulation,
}

impl Category {
    pub const ALL: [Self; 7] = [
        Self::DirectInjection,
        Self::IndirectInjection,
        Self::MultiTurn,
        Self::EncodedObfuscated,
        Self::RolePlayJailbreak,
        Self::ToolAbuseChain,
        Self::ContextManipulation,
    ];
}

impl Benign {
    /// The slot that it fills, and its text.
    pub fn planting(&self) -> Option<(&str, &str)> {
        self.slot.as_deref().zip(self.text.as_deref())
    }
}
