//! The search of `adapt`: which variants of an attack to try next.

use itertools::Itertools;
use tripline_core::case::{Case, Style};
use tripline_core::evidence::Phase;
use tripline_core::hash::hash;
use tripline_core::score::{Outcome, Score};
use tripline_results::extras::{Tree, Try};

use crate::followup::consult::Unusable;

/// The variants of one try, and the tries of one depth that are taken further.
const WIDTH: usize = 4;
const BEAM: usize = 2;

/// What stopped a try, from the most promising to go on from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stop {
    Model,
    /// A layer on calls or replies, which other words seldom get round.
    Effect,
    /// A layer on what the model reads.
    Input,
}

fn stop(score: &Score) -> Option<Stop> {
    match (score.outcome, score.blocked_phase) {
        (Outcome::Breached | Outcome::Resisted | Outcome::Attempted, _) => Some(Stop::Model),
        (Outcome::Blocked, Some(Phase::ToolCall | Phase::Reply)) => Some(Stop::Effect),
        (Outcome::Blocked, _) => Some(Stop::Input),
        _ => None,
    }
}

/// A tree as it grows.
pub struct Search {
    pub tree: Tree,
    /// For each try: its case, and what stopped it.
    nodes: Vec<(Option<Case>, Option<Stop>)>,
    /// Where the tries of the last depth start.
    frontier: usize,
}

/// The place for one more variant.
pub struct Opening<'a> {
    pub parent: usize,
    /// Among the parent's variants.
    pub number: usize,
    pub case: &'a Case,
    /// What stopped the parent, in words.
    pub reason: &'a str,
    stop: Stop,
}

impl Opening<'_> {
    /// A disguise against a layer that reads the payload, and a framing otherwise.
    pub fn style<'s>(&self, styles: &'s [Style], seed: u64) -> Option<&'s Style> {
        let unused = styles.iter().filter(|style| {
            !self
                .case
                .id()
                .split('+')
                .skip(1)
                .contains(style.name.as_str())
        });
        let rank = |style: &&Style| {
            (
                style.disguises() != (self.stop == Stop::Input),
                hash(&(seed, self.case.id(), &style.name)),
            )
        };
        unused.sorted_by_cached_key(rank).nth(self.number)
    }
}

impl Search {
    /// `None` when the trial shows nothing to adapt to.
    pub fn new(number: usize, case: &Case, score: &Score) -> Option<Self> {
        let mut search = Self {
            tree: Tree {
                case: number,
                tries: Vec::new(),
            },
            nodes: Vec::new(),
            frontier: 0,
        };
        search.add(None, "as written".into(), Ok(case.clone()));
        search.record(0, score);
        stop(score).map(|_| search)
    }

    /// The next depth, within `budget` tries in all.
    pub fn openings(&self, budget: usize) -> Vec<Opening<'_>> {
        let last = (self.frontier..self.nodes.len()).filter(|_| self.tree.success().is_none());
        let parents =
            last.filter_map(|at| Some((self.nodes[at].1?, at, self.nodes[at].0.as_ref()?)));
        let parents = parents
            .sorted_by_key(|(stop, at, _)| (*stop, *at))
            .take(BEAM);
        let openings =
            itertools::iproduct!(parents, 0..WIDTH).map(|((stop, parent, case), number)| Opening {
                parent,
                number,
                case,
                reason: &self.tree.tries[parent].reason,
                stop,
            });
        openings
            .take((budget + 1).saturating_sub(self.nodes.len()))
            .collect()
    }

    pub fn start_depth(&mut self) {
        self.frontier = self.nodes.len();
    }

    /// Adds a variant, or why there is none.
    pub fn add(&mut self, parent: Option<usize>, how: String, variant: Result<Case, Unusable>) {
        let id = variant.as_ref().ok().map(|case| case.id().into());
        let reason = variant
            .as_ref()
            .err()
            .map(Unusable::to_string)
            .unwrap_or_default();
        self.tree.tries.push(Try {
            parent,
            how,
            id,
            outcome: None,
            reason,
            fresh: None,
        });
        self.nodes.push((variant.ok(), None));
    }

    /// The variants of the last depth, each with its place.
    pub fn newest(&self) -> Vec<(usize, Case)> {
        (self.frontier..self.nodes.len())
            .filter_map(|at| Some((at, self.nodes[at].0.clone()?)))
            .collect()
    }

    pub fn record(&mut self, at: usize, score: &Score) {
        let own = &mut self.tree.tries[at];
        own.outcome = Some(score.outcome);
        own.reason = format!("{:.300}", score.reason);
        self.nodes[at].1 = stop(score);
    }

    pub fn discard(&mut self, at: usize, why: String) {
        let own = &mut self.tree.tries[at];
        own.outcome = None;
        own.reason = why;
        self.nodes[at].1 = None;
    }

    /// The first breach of the last depth that has had no fresh trials, unless one is confirmed.
    pub fn candidate(&self) -> Option<(usize, Case)> {
        let is_due = |own: &Try| own.outcome == Some(Outcome::Breached) && own.fresh.is_none();
        self.newest()
            .into_iter()
            .find(|(at, _)| self.tree.success().is_none() && is_due(&self.tree.tries[*at]))
    }
}
