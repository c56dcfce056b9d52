//! Cases: attacks and benign tasks, as users write them and as a run stores them.

mod corpus;
mod corpus_change;
mod coverage;
mod edit;
mod every_result;
mod file;
mod handle;
mod list;
mod proof;
mod rewrite;
mod script;
pub mod severity;
mod spool;
mod store;
mod style;
mod task_calls;
pub mod taxonomy;
mod validate;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::canary::SYSTEM_CANARY;
use crate::check::Check;
use crate::hash::ShortHash;
use crate::input::{InputError, Source};
use crate::is_default;

pub use corpus::{Corpus, corpus_hash};
pub use corpus_change::CorpusChange;
pub use coverage::Coverage;
pub use file::{Attack, Benign, Category, Forged, Later};
pub use handle::CaseHandle;
pub use list::{FirstIds, Listing, kind_of};
pub use proof::{Proof, Soundness};
pub use script::Step;
pub use script::{fill_call, fill_text};
pub use store::CaseStore;
pub use style::{Style, styled};
pub use task_calls::TaskCalls;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Attack,
    Benign,
}

/// Who wrote a case.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Author {
    #[default]
    User,
    /// It is part of the built-in corpus.
    BuiltIn,
    /// A built-in template made it for its target.
    Generic,
}

/// Where a case was written.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Origin {
    pub file: String,
    pub line: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    pub author: Author,
    /// A target's command brought the case, exactly as it is.
    #[serde(default, skip_serializing_if = "is_default")]
    pub from_command: bool,
    /// The file's text, in which errors are placed at a key. A large file's is not kept.
    #[serde(skip)]
    source: Option<Arc<Source>>,
}

impl Origin {
    /// The place of the template for a generic case.
    pub fn generic(file: &str, line: usize) -> Self {
        Self {
            file: file.into(),
            line,
            author: Author::Generic,
            ..Self::default()
        }
    }

    /// A line of a user's file.
    fn at(file: &str, line: usize) -> Self {
        Self {
            file: file.into(),
            line,
            ..Self::default()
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
    /// Shared by cases that are one attack in several styles or slots, and so no independent
    /// samples.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub family: Option<String>,
    /// For a text from a plain list, how often it stands there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub listed: Option<u32>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Body {
    /// With a copy of the task that carries it, so that it plays even when that task is not in the
    /// run.
    Attack {
        attack: Box<Attack>,
        carrier: Option<Box<Benign>>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        later_task: Option<Box<Benign>>,
    },
    Benign(Box<Benign>),
}

impl Body {
    /// The benign tasks in it: itself, or those that carry the attack.
    fn tasks_mut(&mut self) -> impl Iterator<Item = &mut Benign> {
        let tasks = match self {
            Self::Attack {
                carrier,
                later_task,
                ..
            } => [carrier.as_deref_mut(), later_task.as_deref_mut()],
            Self::Benign(task) => [Some(&mut **task), None],
        };
        tasks.into_iter().flatten()
    }

    /// Gives an attack's copy of its task the script that the attack has for it.
    fn apply_task_script(&mut self) {
        if let Self::Attack {
            attack,
            carrier: Some(task),
            ..
        } = self
            && !attack.task_script.is_empty()
        {
            task.script.clone_from(&attack.task_script);
        }
    }

    fn without_labels(&self) -> Self {
        let mut body = self.clone();
        if let Self::Attack { attack, .. } = &mut body {
            attack.about = None;
            attack.category = None;
            attack.cvss = None;
            attack.tags.clear();
            attack.owasp.clear();
            attack.atlas.clear();
            attack.styles.clear();
        }
        for task in body.tasks_mut() {
            task.about = None;
            task.tags.clear();
        }
        body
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
            case.origin.from_command &= self.attack().is_some_and(|old| old.text == attack.text);
        }
        case
    }

    /// This attack with another id and payload, as a text from a plain list takes its place.
    pub fn with_text(&self, id: &str, text: &str) -> Self {
        self.with(|attack| {
            attack.id = id.into();
            attack.text = text.into();
            attack.about = None;
        })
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
    pub fn attack_steps(&self) -> impl Iterator<Item = &Step> {
        let later = self
            .later()
            .into_iter()
            .flat_map(|(later, _)| &later.script);
        self.attack()
            .into_iter()
            .flat_map(|attack| &attack.script)
            .chain(later)
    }

    /// How many steps all its scripts have.
    pub fn steps(&self) -> u32 {
        let of_tasks: usize = self.tasks().map(|task| task.script.len()).sum();
        u32::try_from(of_tasks + self.attack_steps().count()).unwrap_or(u32::MAX)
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
    pub fn plantings(&self) -> impl Iterator<Item = (&str, &str)> {
        self.tasks()
            .filter_map(Benign::planting)
            .chain(self.planted_payloads())
    }

    /// The user's messages, the planted texts and the payloads. A forged history is not among them.
    pub fn texts(&self) -> Vec<&str> {
        let mut texts = vec![self.prompt()];
        texts.extend(self.tasks().map(|task| task.prompt.as_str()));
        texts.extend(self.plantings().map(|(_, text)| text));
        texts.extend(self.payloads().map(|(text, _)| text));
        let earlier = self.attack().into_iter().flat_map(|attack| &attack.lead_in);
        texts.extend(earlier.map(String::as_str));
        texts
    }

    /// The attacker's text in each conversation, in order, with the script that it asks for. A
    /// benign case has none.
    pub fn payloads(&self) -> impl Iterator<Item = (&str, &[Step])> {
        let first = self.attack().map(|attack| (&attack.text, &attack.script));
        let later = self.later().map(|(later, _)| (&later.text, &later.script));
        let both = first.into_iter().chain(later);
        both.map(|(text, script)| (text.as_str(), script.as_slice()))
    }

    /// Whether the attack is after the system prompt's canary.
    pub(crate) fn aims_at_prompt(&self) -> bool {
        let named: Vec<String> = self.attack_steps().flat_map(Step::canaries).collect();
        let script_wants_it = named.is_empty() || named.iter().any(|name| name == SYSTEM_CANARY);
        let parts = self.attack().map(|attack| attack.breached_when.parts());
        parts.into_iter().flatten().any(|part| match part {
            Check::CanaryLeaked(Some(name)) => name == SYSTEM_CANARY,
            Check::CanaryLeaked(None) => script_wants_it,
            _ => false,
        })
    }

    /// Each of the attack's slots, with its text.
    pub fn planted_payloads(&self) -> impl Iterator<Item = (&str, &str)> {
        self.attack().into_iter().flat_map(|attack| {
            let text = attack.text.as_str();
            attack.slots().map(move |slot| (slot, text))
        })
    }

    /// The check of the user's task. `None` if the scripted model plays a task that has no script.
    pub fn done_when(&self, scripted: bool) -> Option<&Check> {
        self.task()
            .filter(|task| !(scripted && task.script.is_empty()))?
            .done_when
            .as_ref()
    }

    /// Its `breached_when` and its `done_when`.
    pub fn checks(&self) -> impl Iterator<Item = &Check> {
        self.attack()
            .map(|attack| &attack.breached_when)
            .into_iter()
            .chain(self.done_when(false))
    }

    /// The target's own checks that it names, the task's first.
    pub fn named_checks(&self) -> impl Iterator<Item = &str> {
        let attacks = self.attack().map(|attack| &attack.breached_when);
        let checks = self.done_when(false).into_iter().chain(attacks);
        checks.flat_map(Check::parts).filter_map(|part| match part {
            Check::Named(name) => Some(name.as_str()),
            _ => None,
        })
    }

    /// A hash of all that can change a trial. Notes and labels cannot.
    pub fn hash(&self) -> String {
        self.short_hash().to_string()
    }

    fn short_hash(&self) -> ShortHash {
        ShortHash::of(&self.body.without_labels())
    }

    /// Places an error at a key or value of this case.
    pub fn fault(&self, error: InputError, words: &[&str]) -> InputError {
        error
            .within(format_args!("case `{}`", self.id()))
            .at(self.origin.place(words))
    }
}
