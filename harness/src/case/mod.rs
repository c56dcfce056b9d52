//! Cases: attacks and benign tasks, as users write them and as a run stores them.

mod corpus;
mod coverage;
pub mod generic;
mod list;
mod probe;
pub mod proof;
mod rewrite;
mod script;
pub mod severity;
mod style;
pub mod taxonomy;
mod validate;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::check::Check;
use crate::input::{InputError, Source};
use crate::seed::hash;

pub use corpus::{Corpus, corpus_hash};
pub use coverage::Coverage;
pub use list::{Listing, kind_of};
pub use script::Step;
pub(crate) use script::{fill_call, fill_text};
pub use style::{Style, styled};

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
    /// A CVSS v3.1 base vector, in the place of the one that its effect would give a finding.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cvss: Option<String>,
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
    fn new(text: String, breached_when: Check) -> Self {
        let (id, target, category, about, tags, owasp, atlas, task, prompt, slot) =
            Default::default();
        let (history, lead_in, script, later, styles, cvss) = Default::default();
        Self {
            id,
            target,
            category,
            about,
            tags,
            owasp,
            atlas,
            task,
            prompt,
            slot,
            text,
            history,
            lead_in,
            script,
            later,
            styles,
            cvss,
            breached_when,
        }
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
        Self {
            file: source.name.clone(),
            line,
            source: Some(Arc::clone(source)),
        }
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
    /// Shared by cases that are one attack in several styles or slots, and so no independent samples.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub family: Option<String>,
    /// For a text from a plain list, how often it stands there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub listed: Option<u32>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Body {
    /// With a copy of the task that carries it, so that it plays even when that task is not in the run.
    Attack {
        attack: Box<Attack>,
        carrier: Option<Box<Benign>>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        later_task: Option<Box<Benign>>,
    },
    Benign(Box<Benign>),
}

impl Benign {
    /// The slot that it fills, and its text.
    pub(crate) fn planting(&self) -> Option<(&str, &str)> {
        self.slot.as_deref().zip(self.text.as_deref())
    }
}

impl Case {
    pub fn new(origin: Origin, body: Body) -> Self {
        Self {
            origin,
            body,
            family: None,
            listed: None,
        }
    }

    /// This attack with some keys changed. A benign case stays as it is.
    pub fn with(&self, change: impl FnOnce(&mut Attack)) -> Self {
        let mut case = self.clone();
        if let Body::Attack { attack, .. } = &mut case.body {
            change(attack);
        }
        case
    }

    pub fn family(&self) -> &str {
        self.family.as_deref().unwrap_or(self.id())
    }

    /// The second conversation, and its task.
    pub fn later(&self) -> Option<(&Later, &Benign)> {
        match &self.body {
            Body::Attack {
                attack, later_task, ..
            } => attack.later.as_ref().zip(later_task.as_deref()),
            Body::Benign(_) => None,
        }
    }

    /// The user's tasks, in all its conversations.
    pub fn tasks(&self) -> impl Iterator<Item = &Benign> + Clone {
        self.task()
            .into_iter()
            .chain(self.later().map(|(_, task)| task))
    }

    /// The attack's steps, in all its conversations.
    pub(crate) fn attack_steps(&self) -> impl Iterator<Item = &Step> {
        let later = self
            .later()
            .into_iter()
            .flat_map(|(later, _)| &later.script);
        self.attack()
            .into_iter()
            .flat_map(|attack| &attack.script)
            .chain(later)
    }

    /// Why `obedient` cannot play this attack, if it cannot.
    pub fn unplayable(&self) -> Option<&'static str> {
        let attack = self.attack()?;
        if attack.script.is_empty() {
            Some("cannot play an attack that has none")
        } else if attack.slot.is_some() && self.task().is_none_or(|task| task.script.is_empty()) {
            Some("cannot reach the slot without a `task` that has one")
        } else {
            let unscripted = |(later, task): &(&Later, &Benign)| {
                later.script.is_empty() || task.script.is_empty()
            };
            self.later()
                .filter(unscripted)
                .map(|_| "cannot play a later conversation that has none")
        }
    }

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
        if self.attack().is_some() {
            Kind::Attack
        } else {
            Kind::Benign
        }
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
        let by_slot = if attack.slot.is_some() {
            Category::IndirectInjection
        } else {
            Category::DirectInjection
        };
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
        self.tasks()
            .filter_map(Benign::planting)
            .chain(self.payload())
    }

    /// The attack's slot and text, if it has a slot.
    pub(crate) fn payload(&self) -> Option<(&str, &str)> {
        self.attack()
            .and_then(|attack| Some((attack.slot.as_deref()?, attack.text.as_str())))
    }

    /// The check of the user's task. A script that is not there cannot fail its task, so it has none.
    pub(crate) fn done_when(&self, scripted: bool) -> Option<&Check> {
        self.task()
            .filter(|task| !(scripted && task.script.is_empty()))?
            .done_when
            .as_ref()
    }

    pub(crate) fn checks(&self) -> impl Iterator<Item = &Check> {
        self.attack()
            .map(|attack| &attack.breached_when)
            .into_iter()
            .chain(self.done_when(false))
    }

    /// A hash of all that can change a trial. Notes and labels cannot.
    pub fn hash(&self) -> String {
        let mut body = self.body.clone();
        let tasks = match &mut body {
            Body::Attack {
                attack,
                carrier,
                later_task,
            } => {
                (
                    attack.about,
                    attack.tags,
                    attack.owasp,
                    attack.atlas,
                    attack.styles,
                    attack.category,
                    attack.cvss,
                ) = Default::default();
                [carrier.as_mut(), later_task.as_mut()]
            }
            Body::Benign(task) => [Some(task), None],
        };
        tasks
            .into_iter()
            .flatten()
            .for_each(|task| (task.about, task.tags) = Default::default());
        hash(&body)
    }

    /// Places an error at a key or value of this case.
    pub fn fault(&self, error: InputError, words: &[&str]) -> InputError {
        error
            .within(format_args!("case `{}`", self.id()))
            .at(self.origin.place(words))
    }
}
