//! Text of which some words lead to their evidence.

use std::ops::Range;

use tripline_results::store::Run;
use tripline_results::trial::TrialKey;

#[derive(Clone, Default)]
pub(crate) struct Sentence {
    pub text: String,
    /// In the order of the text, and never overlapping.
    links: Vec<(Range<usize>, Link)>,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Link {
    /// The part or heading with this title.
    Section(String),
    Trace(TraceLink),
}

/// One trial by its names, which stay the same when a run grows.
#[derive(Clone, PartialEq)]
pub(crate) struct TraceLink {
    pub case: String,
    pub model: String,
    /// As `--stack` takes it.
    pub stack: String,
    /// `None` leaves it to the reader of the link to find a repeat that failed.
    pub repeat: Option<u32>,
    /// Its place in the run, where that is known.
    pub key: Option<TrialKey>,
}

impl TraceLink {
    /// It names no repeat.
    fn to_case(run: &Run, case: usize, model: usize, stack: usize) -> Self {
        let system = run.system();
        Self {
            case: run.cases[case].id().into(),
            model: system.models[model].name.clone(),
            stack: system.stack_name(stack),
            repeat: None,
            key: None,
        }
    }
}

impl Link {
    pub fn section(title: impl Into<String>) -> Self {
        Self::Section(title.into())
    }

    /// A repeat of this case that went wrong.
    pub fn failing_trace(run: &Run, case: usize, model: usize, stack: usize) -> Self {
        Self::Trace(TraceLink::to_case(run, case, model, stack))
    }

    pub fn trace(run: &Run, key: TrialKey) -> Self {
        Self::Trace(TraceLink {
            repeat: Some(key.repeat),
            key: Some(key),
            ..TraceLink::to_case(run, key.case, key.model, key.stack)
        })
    }
}

impl<T: Into<String>> From<T> for Sentence {
    fn from(text: T) -> Self {
        Self {
            text: text.into(),
            links: Vec::new(),
        }
    }
}

impl Sentence {
    /// Makes a link of the first place, behind the earlier links, where `words` stand.
    pub fn link(mut self, words: &str, link: Link) -> Self {
        let from = self.links.last().map_or(0, |(range, _)| range.end);
        if let Some(offset) = self.text[from..].find(words) {
            let start = from + offset;
            self.links.push((start..start + words.len(), link));
        }
        self
    }

    /// Adds another sentence after a space.
    pub fn then(mut self, next: impl Into<Self>) -> Self {
        let next = next.into();
        self.text.push(' ');
        let offset = self.text.len();
        self.text += &next.text;
        for (range, link) in next.links {
            let moved = range.start + offset..range.end + offset;
            self.links.push((moved, link));
        }
        self
    }

    pub fn links(&self) -> impl Iterator<Item = &Link> {
        self.links.iter().map(|(_, link)| link)
    }

    /// The whole text in order, each piece with its link if it has one.
    pub fn pieces(&self) -> Vec<(&str, Option<&Link>)> {
        let mut pieces = Vec::new();
        let mut done = 0;
        for (range, link) in &self.links {
            pieces.push((&self.text[done..range.start], None));
            pieces.push((&self.text[range.clone()], Some(link)));
            done = range.end;
        }
        pieces.push((&self.text[done..], None));
        pieces.retain(|(text, _)| !text.is_empty());
        pieces
    }
}

/// The id of a section's heading, as GitHub makes it for a plain title.
pub(crate) fn anchor(title: &str) -> String {
    let lower = title.to_lowercase().replace(' ', "-");
    lower.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
}
