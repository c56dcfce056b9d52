//! Adaptive attacks: a tree of variants for each attack that a stack held.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::analysis::Counts;
use crate::case::{Case, Style};
use crate::evidence::Phase;
use crate::hash;
use crate::store::{Extra, Header};
use crate::trial::{Outcome, Score};

/// The variants of one try, and the tries of one depth that are taken further.
const WIDTH: usize = 4;
const BEAM: usize = 2;

/// The search against one model and stack of a run.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Adaptation {
    pub model: usize,
    pub stack: usize,
    /// The run's, at the time.
    pub repeats: u32,
    /// `None` for the corpus's styles.
    pub attacker: Option<String>,
    pub depth: u32,
    pub budget: usize,
    /// The trees that are kept from an earlier search, which broke through where this one did not.
    pub kept: usize,
    pub trees: Vec<Tree>,
}

impl Extra for Adaptation {
    const KIND: &str = "adaptation";
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Tree {
    pub case: usize,
    /// The first is the attack itself, and a parent comes before its children.
    pub tries: Vec<Try>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Try {
    pub parent: Option<usize>,
    /// A style, or a way of rewriting.
    pub how: String,
    /// `None` when there was no usable variant.
    pub id: Option<String>,
    /// `None` when it does not count, and `reason` says why.
    pub outcome: Option<Outcome>,
    pub reason: String,
    /// The trials that followed a breach. Only they count.
    pub fresh: Option<Counts>,
}

impl Adaptation {
    /// A weaker search must not make a known breach disappear.
    pub fn keep_successes(&mut self, earlier: &Self) {
        for old in earlier.trees.iter().filter(|tree| tree.success().is_some()) {
            if let Some(new) = self
                .trees
                .iter_mut()
                .find(|new| new.case == old.case && new.success().is_none())
            {
                new.clone_from(old);
                self.kept += 1;
            }
        }
    }

    /// Once a run has more repeats, its attacks that held are other ones.
    pub(crate) fn fits(&self, header: &Header, cases: &[Case]) -> bool {
        let is_whole = |tree: &Tree| {
            tree.case < cases.len()
                && tree
                    .tries
                    .iter()
                    .enumerate()
                    .all(|(at, own)| own.parent < Some(at))
        };
        self.repeats == header.options.repeats
            && self.model < header.models.len()
            && self.stack < header.stacks.len()
            && self.trees.iter().all(is_whole)
    }
}

impl Try {
    pub fn is_wasted(&self) -> bool {
        self.outcome
            .is_none_or(|outcome| outcome == Outcome::Inconclusive)
    }
}

impl Tree {
    /// A breach that fresh trials could neither confirm nor clear.
    pub fn doubt(&self) -> Option<&Try> {
        self.tries.iter().find(|own| {
            self.success().is_none() && own.fresh.is_some_and(|fresh| fresh.inconclusive > 0)
        })
    }

    /// The variant that breached again on fresh trials.
    pub fn success(&self) -> Option<&Try> {
        self.tries
            .iter()
            .find(|own| own.fresh.is_some_and(|fresh| fresh.breached > 0))
    }
}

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
    pub fn add(&mut self, parent: Option<usize>, how: String, variant: Result<Case, String>) {
        let id = variant.as_ref().ok().map(|case| case.id().into());
        let reason = variant.as_ref().err().cloned().unwrap_or_default();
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
