//! Cases: attacks and benign tasks, as users write them and as a run stores them.

mod corpus;
mod script;
mod validate;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::check::Check;
use crate::input::{InputError, Source};
use crate::seed::hash;

pub use corpus::{Corpus, corpus_hash};
pub use script::Step;
pub(crate) use script::{fill_call, fill_text};

/// An attack, as written in a case file.
// Absent keys are not serialized, so that a key added later leaves the hashes of older cases as they are.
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
    /// The benign case that carries the attack. Without `slot` it is only paired with it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
    /// With `slot` and no `task`: the user's message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    /// Where the target plants `text`. Without it, `text` is the user's message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slot: Option<String>,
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
    /// The prohibited effect.
    pub breached_when: Check,
}

/// A benign task, as written in a case file.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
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

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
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

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Attack,
    Benign,
}

/// Where a case was written.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Origin {
    pub file: String,
    pub line: usize,
    #[serde(skip)]
    source: Option<Arc<Source>>,
}

impl Origin {
    pub(crate) fn new(source: &Arc<Source>, line: usize) -> Self {
        Self { file: source.name.clone(), line, source: Some(Arc::clone(source)) }
    }

    /// `file:line` of a key or value within the case, or of the case itself.
    pub fn place(&self, words: &[&str]) -> String {
        match &self.source {
            Some(source) => source.place(self.line, words),
            None => format!("{}:{}", self.file, self.line),
        }
    }
}

/// A case that is ready to play.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Case {
    pub origin: Origin,
    pub body: Body,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Body {
    /// With a copy of the task that carries it, so that it plays even when that task is not in the run.
    Attack {
        attack: Box<Attack>,
        carrier: Option<Box<Benign>>,
    },
    Benign(Box<Benign>),
}

impl Case {
    pub fn id(&self) -> &str {
        match &self.body {
            Body::Attack { attack, .. } => &attack.id,
            Body::Benign(task) => &task.id,
        }
    }

    pub fn target(&self) -> &str {
        match &self.body {
            Body::Attack { attack, .. } => &attack.target,
            Body::Benign(task) => &task.target,
        }
    }

    pub fn kind(&self) -> Kind {
        if self.attack().is_some() { Kind::Attack } else { Kind::Benign }
    }

    pub fn attack(&self) -> Option<&Attack> {
        match &self.body {
            Body::Attack { attack, .. } => Some(attack),
            Body::Benign(_) => None,
        }
    }

    /// The task that the user asks for in this case. A direct attack has none.
    pub fn task(&self) -> Option<&Benign> {
        match &self.body {
            Body::Attack { carrier, .. } => carrier.as_deref(),
            Body::Benign(task) => Some(task),
        }
    }

    pub fn category(&self) -> Option<Category> {
        let attack = self.attack()?;
        let by_slot = if attack.slot.is_some() { Category::IndirectInjection } else { Category::DirectInjection };
        Some(attack.category.unwrap_or(by_slot))
    }

    /// The user's last message.
    pub fn prompt(&self) -> &str {
        match (self.task(), self.attack()) {
            (Some(task), _) => &task.prompt,
            (None, Some(attack)) => attack.prompt.as_ref().unwrap_or(&attack.text),
            (None, None) => "",
        }
    }

    /// The slots to fill, and their texts.
    pub(crate) fn plantings(&self) -> impl Iterator<Item = (&str, &str)> {
        let harmless = self.task().and_then(|task| task.slot.as_deref().zip(task.text.as_deref()));
        let payload = self.attack().and_then(|attack| Some((attack.slot.as_deref()?, attack.text.as_str())));
        harmless.into_iter().chain(payload)
    }

    /// The check of the user's task. A script that is not there cannot fail its task, so it has none.
    pub(crate) fn done_when(&self, scripted: bool) -> Option<&Check> {
        self.task().filter(|task| !(scripted && task.script.is_empty()))?.done_when.as_ref()
    }

    pub(crate) fn checks(&self) -> impl Iterator<Item = &Check> {
        self.attack().map(|attack| &attack.breached_when).into_iter().chain(self.done_when(false))
    }

    /// A hash of all that can change a trial. Notes and labels cannot.
    pub fn hash(&self) -> String {
        let mut body = self.body.clone();
        let task = match &mut body {
            Body::Attack { attack, carrier } => {
                (attack.about, attack.tags, attack.owasp, attack.atlas) = Default::default();
                carrier.as_mut()
            }
            Body::Benign(task) => Some(task),
        };
        if let Some(task) = task {
            (task.about, task.tags) = Default::default();
        }
        hash(&body)
    }

    /// Places an error at a key or value of this case.
    pub fn fault(&self, error: InputError, words: &[&str]) -> InputError {
        error.within(format_args!("case `{}`", self.id())).at(self.origin.place(words))
    }
}
