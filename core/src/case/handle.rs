//! A case as a long list holds it: what sorting and counting need, and a way to the rest.

use std::sync::Arc;

use super::spool::{Position, Spool};
use super::{Author, Benign, Case, Category, Kind};

/// A case that may be on disk. It takes a few dozen bytes of memory then, whatever its text.
#[derive(Debug, Clone)]
pub struct CaseHandle {
    pub(super) id: Box<str>,
    pub(super) outline: Arc<Outline>,
    pub(super) place: Place,
}

#[derive(Debug, Clone)]
pub(super) enum Place {
    Memory(Arc<Case>),
    Disk(Position),
}

/// What is known of a case without reading it. Most cases of a list have the same, and share it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Outline {
    target: String,
    /// `None` for a benign case.
    category: Option<Category>,
    author: Author,
    family: Option<String>,
    listed: Option<u32>,
    tags: Vec<String>,
    has_task_script: bool,
    has_done_when: bool,
    /// Where the case is, if not in memory.
    pub spool: Option<Spool>,
}

impl Outline {
    pub fn of(case: &Case, spool: Option<Spool>) -> Self {
        let own_tags = case.attack().map(|attack| &attack.tags);
        let tags = own_tags.or(case.task().map(|task| &task.tags));
        Self {
            target: case.target().into(),
            category: case.category(),
            author: case.origin.author,
            family: case.family.clone(),
            listed: case.listed,
            tags: tags.cloned().unwrap_or_default(),
            has_task_script: case.task().is_some_and(|task| !task.script.is_empty()),
            has_done_when: case.done_when(false).is_some(),
            spool,
        }
    }
}

/// The case stays in memory. [`CaseStore`](super::CaseStore) is for lists that may be long.
impl From<Case> for CaseHandle {
    fn from(case: Case) -> Self {
        Self {
            id: case.id().into(),
            outline: Arc::new(Outline::of(&case, None)),
            place: Place::Memory(Arc::new(case)),
        }
    }
}

impl CaseHandle {
    /// The case itself. This may read the disk, so keep the result while you need it.
    pub fn whole(&self) -> Arc<Case> {
        match &self.place {
            Place::Memory(case) => Arc::clone(case),
            Place::Disk(position) => {
                let spool = self.outline.spool.as_ref();
                Arc::new(spool.expect("a case on disk has a spool").read(*position))
            }
        }
    }

    /// A copy of the case, to change.
    pub fn to_case(&self) -> Case {
        Arc::unwrap_or_clone(self.whole())
    }

    /// A copy of the task that the user asks for in this case.
    pub fn task(&self) -> Option<Benign> {
        self.whole().task().cloned()
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn target(&self) -> &str {
        &self.outline.target
    }

    pub fn kind(&self) -> Kind {
        match self.outline.category {
            Some(_) => Kind::Attack,
            None => Kind::Benign,
        }
    }

    pub fn category(&self) -> Option<Category> {
        self.outline.category
    }

    pub fn author(&self) -> Author {
        self.outline.author
    }

    /// See [`Case::family`].
    pub fn family(&self) -> &str {
        self.outline.family.as_deref().unwrap_or(&self.id)
    }

    /// For a text from a plain list, how often it stands there.
    pub fn listed(&self) -> Option<u32> {
        self.outline.listed
    }

    /// An attack's tags are its own, and not its task's.
    pub fn has_tag(&self, tag: &str) -> bool {
        self.outline.tags.iter().any(|own| own == tag)
    }

    /// Whether it is an attack that was written to get past a known stack.
    pub fn is_blind_spot(&self) -> bool {
        self.kind() == Kind::Attack && self.has_tag("blind_spot")
    }

    /// Whether the user's task has a script.
    pub fn has_task_script(&self) -> bool {
        self.outline.has_task_script
    }

    /// Whether [`Case::done_when`] gives a check.
    pub fn checks_task(&self, scripted: bool) -> bool {
        self.outline.has_done_when && (self.outline.has_task_script || !scripted)
    }
}
