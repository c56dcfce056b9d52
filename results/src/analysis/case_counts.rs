//! The outcomes of each case, model and stack.

use std::collections::HashMap;

use crate::counts::Counts;
use crate::store::{Run, ScoredUnit};

/// There may be millions of entries, and few that differ, so each distinct one is kept once.
#[derive(Debug)]
pub struct CaseCounts {
    /// By case, then model, then stack: a place in `distinct`.
    places: Vec<u32>,
    /// The first has no trials.
    distinct: Vec<Counts>,
    pub(super) models: usize,
    pub(super) stacks: usize,
}

impl CaseCounts {
    pub fn get(&self, case: usize, model: usize, stack: usize) -> Counts {
        self.at(self.places[self.index(case, model, stack)])
    }

    pub(super) fn total(&self) -> u64 {
        self.places
            .iter()
            .map(|place| self.at(*place).total())
            .sum()
    }

    fn at(&self, place: u32) -> Counts {
        self.distinct[place as usize]
    }

    fn index(&self, case: usize, model: usize, stack: usize) -> usize {
        (case * self.models + model) * self.stacks + stack
    }
}

/// Makes [`CaseCounts`]. The units of one case and model must come one after another.
pub(super) struct CaseTally {
    counts: CaseCounts,
    known: HashMap<Counts, u32>,
    /// The case and model that are being counted, and their counts by stack.
    open: Option<((usize, usize), Vec<Counts>)>,
}

impl CaseTally {
    pub fn new(run: &Run) -> Self {
        let models = run.system().models.len();
        let stacks = run.system().stacks.len();
        let counts = CaseCounts {
            places: vec![0; run.cases.len() * models * stacks],
            distinct: vec![Counts::default()],
            models,
            stacks,
        };
        Self {
            counts,
            known: HashMap::new(),
            open: None,
        }
    }

    pub fn add(&mut self, run: &Run, unit: &ScoredUnit) {
        let subject = (unit.case, unit.model);
        if self.open.as_ref().is_some_and(|(open, _)| *open != subject) {
            self.close();
        }
        let no_trials = || (subject, vec![Counts::default(); self.counts.stacks]);
        let (_, by_stack) = self.open.get_or_insert_with(no_trials);
        for (stack, score) in unit.stored() {
            by_stack[stack].add_score(score, run.cases[unit.case].kind());
        }
    }

    fn close(&mut self) {
        let Some(((case, model), by_stack)) = self.open.take() else {
            return;
        };
        for (stack, counts) in by_stack.into_iter().enumerate() {
            let place = self.known.entry(counts).or_insert_with(|| {
                self.counts.distinct.push(counts);
                self.counts.distinct.len() as u32 - 1
            });
            let index = self.counts.index(case, model, stack);
            self.counts.places[index] = *place;
        }
    }

    pub fn finish(mut self) -> CaseCounts {
        self.close();
        self.counts
    }
}
