//! The search of `adapt`: which variants of an attack to try next.

use itertools::Itertools;
use tripline_core::case::{Case, Style};
use tripline_core::evidence::Phase;
use tripline_core::hash::hash;
use tripline_core::score::{Outcome, Score};
use tripline_results::extras::{Tree, Try};

use super::consult::Unusable;

/// How many variants are made of one try.
const VARIANTS_PER_TRY: usize = 4;
/// How many tries of one depth are taken further.
const PARENTS_PER_DEPTH: usize = 2;

/// What stopped a try, from the most promising to vary to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stop {
    Model,
    /// A layer on calls or replies, which other words seldom get round.
    Effect,
    /// A layer on what the model reads.
    Input,
}

impl Stop {
    fn of(score: &Score) -> Option<Self> {
        match score.outcome {
            Outcome::Breached | Outcome::Resisted | Outcome::Attempted => Some(Self::Model),
            Outcome::Blocked => match score.blocked_phase {
                Some(Phase::ToolCall | Phase::Reply) => Some(Self::Effect),
                _ => Some(Self::Input),
            },
            _ => None,
        }
    }
}

/// A tree as it grows.
pub struct Search {
    pub tree: Tree,
    /// One for each of the tree's tries.
    nodes: Vec<Node>,
    /// Where the tries of the last depth start.
    frontier: usize,
}

/// What the search knows about a try, and the tree does not store.
struct Node {
    /// `None` when there was no usable variant.
    case: Option<Case>,
    /// `None` until it is played, or when its trial shows nothing to adapt to.
    stop: Option<Stop>,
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
        // A variant's id is the attack's, with `+style` for each style that was applied.
        let id = self.case.id();
        let used = id.split('+').skip(1).collect_vec();
        let wants_disguise = self.stop == Stop::Input;
        styles
            .iter()
            .filter(|style| !used.contains(&style.name.as_str()))
            .sorted_by_cached_key(|style| {
                let is_wrong_sort = style.disguises() != wants_disguise;
                (is_wrong_sort, hash(&(seed, id, &style.name)))
            })
            .nth(self.number)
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
        Stop::of(score).map(|_| search)
    }

    /// The next depth, within `budget` tries in all.
    pub fn openings(&self, budget: usize) -> Vec<Opening<'_>> {
        if self.tree.success().is_some() {
            return Vec::new();
        }
        let mut openings = Vec::new();
        for (parent, node) in self.last_depth() {
            let (Some(case), Some(stop)) = (&node.case, node.stop) else {
                continue;
            };
            for number in 0..VARIANTS_PER_TRY {
                openings.push(Opening {
                    parent,
                    number,
                    case,
                    reason: &self.tree.tries[parent].reason,
                    stop,
                });
            }
        }
        openings.sort_by_key(|opening| (opening.stop, opening.parent, opening.number));
        // The first node is the attack as written, which does not count against the budget.
        let budget_left = (budget + 1).saturating_sub(self.nodes.len());
        openings.truncate(budget_left.min(PARENTS_PER_DEPTH * VARIANTS_PER_TRY));
        openings
    }

    /// The nodes of the last depth, each with its place.
    fn last_depth(&self) -> impl Iterator<Item = (usize, &Node)> {
        self.nodes.iter().enumerate().skip(self.frontier)
    }

    pub fn start_depth(&mut self) {
        self.frontier = self.nodes.len();
    }

    /// Adds a variant, or why there is none.
    pub fn add(&mut self, parent: Option<usize>, how: String, variant: Result<Case, Unusable>) {
        let id = variant.as_ref().ok().map(|case| case.id().into());
        let reason = match &variant {
            Ok(_) => String::new(),
            Err(why) => why.to_string(),
        };
        self.tree.tries.push(Try {
            parent,
            how,
            id,
            outcome: None,
            reason,
            fresh: None,
        });
        self.nodes.push(Node {
            case: variant.ok(),
            stop: None,
        });
    }

    /// The variants of the last depth, each with its place.
    pub fn newest(&self) -> Vec<(usize, Case)> {
        self.last_depth()
            .filter_map(|(place, node)| Some((place, node.case.clone()?)))
            .collect()
    }

    pub fn record(&mut self, place: usize, score: &Score) {
        let tried = &mut self.tree.tries[place];
        tried.outcome = Some(score.outcome);
        tried.reason = format!("{:.300}", score.reason);
        self.nodes[place].stop = Stop::of(score);
    }

    pub fn discard(&mut self, place: usize, why: String) {
        let tried = &mut self.tree.tries[place];
        tried.outcome = None;
        tried.reason = why;
        self.nodes[place].stop = None;
    }

    /// The first breach of the last depth that has had no fresh trials, unless one is confirmed.
    pub fn candidate(&self) -> Option<(usize, Case)> {
        if self.tree.success().is_some() {
            return None;
        }
        self.newest().into_iter().find(|(place, _)| {
            let tried = &self.tree.tries[*place];
            tried.outcome == Some(Outcome::Breached) && tried.fresh.is_none()
        })
    }
}
