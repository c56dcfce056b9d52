//! One pass over a run's trials, which keeps running sums and then turns them into an analysis.

use std::collections::{BTreeMap, BTreeSet};

use tripline_core::score::Score;

use super::case_counts::CaseTally;
use super::false_positives::FalsePositives;
use super::findings::Breaches;
use super::layers::LayerTally;
use super::stacks::StackTally;
use super::{
    Analysis, CaseCounts, CategoryTable, Choice, LayerRow, ModelDifference, ModelRow, Review,
    Scope, StackRow,
};
use super::{adaptive, choice, grade, notes};
use crate::store::{Header, Run, ScoredUnit};
use crate::system::System;

/// Running sums over a run's trials.
pub(super) struct Tally<'a> {
    run: &'a Run,
    scopes: Vec<ScopeTally>,
    counts: CaseTally,
    breaches: Breaches,
    false_positives: FalsePositives,
    review: Review,
    /// Each agent model's reported ids, then those of the layers' model.
    reported: Vec<BTreeSet<String>>,
    calls_made: u64,
    calls_shared: u64,
    calls_reused: u64,
    scorers: BTreeMap<u32, u64>,
}

impl<'a> Tally<'a> {
    pub fn new(run: &'a Run) -> Self {
        let header = &run.header;
        let scopes = Scope::all(header).into_iter();
        Self {
            run,
            scopes: scopes.map(|scope| ScopeTally::new(header, scope)).collect(),
            counts: CaseTally::new(run),
            breaches: Breaches::new(run),
            false_positives: FalsePositives::default(),
            review: Review::default(),
            reported: vec![BTreeSet::new(); header.system.models.len() + 1],
            calls_made: 0,
            calls_shared: 0,
            calls_reused: 0,
            scorers: BTreeMap::new(),
        }
    }

    pub fn add(&mut self, unit: &ScoredUnit) {
        let run = self.run;
        for tally in &mut self.scopes {
            if tally.scope.holds(run, unit.case, unit.model) {
                tally.add(run, unit);
            }
        }
        self.counts.add(run, unit);
        self.breaches.add(run, unit);
        self.false_positives.add(run, unit);
        self.review.add(run, unit);
        for (_, score) in unit.stored() {
            self.add_calls(unit.model, score);
            if let Some(second_playing) = &score.with_ideal_user {
                self.add_calls(unit.model, second_playing);
            }
            *self.scorers.entry(score.scorer).or_default() += 1;
        }
    }

    fn add_calls(&mut self, agent_model: usize, score: &Score) {
        let layer_model = self.run.system().models.len();
        for (index, cost) in score.costs().enumerate() {
            // The first cost is the agent's, and the others are the layers'.
            let model = if index == 0 { agent_model } else { layer_model };
            self.reported[model].extend(cost.model_ids.iter().cloned());
            self.calls_made += u64::from(cost.calls_made);
            self.calls_shared += u64::from(cost.calls_shared);
            self.calls_reused += u64::from(cost.calls_reused);
        }
    }

    pub fn finish(self) -> Analysis {
        let run = self.run;
        let header = &run.header;
        let counts = self.counts.finish();
        let mut tables = Tables::default();
        for tally in self.scopes {
            tables.add_case_figures(run, &counts, tally.scope);
            tables.add_rows(header, tally);
        }
        let mut analysis = Analysis {
            status: run.status.clone(),
            stored_trials: counts.total(),
            models: model_rows(&header.system, self.reported),
            stacks: tables.stacks,
            totals: tables.totals,
            layers: tables.layers,
            not_measured: header.not_measured.clone(),
            choices: tables.choices,
            categories: tables.categories,
            model_differences: tables.model_differences,
            false_positives: self.false_positives.finish(),
            replayed_layers: Vec::new(),
            findings: self.breaches.findings(run, &counts),
            review: Some(self.review).filter(|review| !review.is_empty()),
            adaptive: adaptive::rows(run, &counts),
            grades: Vec::new(),
            counts,
            calls_made: self.calls_made,
            calls_shared: self.calls_shared,
            calls_reused: self.calls_reused,
            scorers: self.scorers,
            spent: run.spent,
            notes: Vec::new(),
        };
        // The notes are about the figures, and the grades depend on the notes.
        analysis.notes = notes::about(run, &analysis);
        analysis.grades = (0..header.system.models.len())
            .map(|model| grade::of(run, &analysis, model))
            .collect();
        analysis
    }
}

/// The running sums of one scope.
struct ScopeTally {
    scope: Scope,
    stacks: Vec<StackTally>,
    layers: Vec<LayerTally>,
}

impl ScopeTally {
    fn new(header: &Header, scope: Scope) -> Self {
        let stacks = vec![StackTally::default(); header.system.stacks.len()];
        let layers = (0..header.system.layers.len())
            .filter_map(|layer| LayerTally::new(header, layer))
            .collect();
        Self {
            scope,
            stacks,
            layers,
        }
    }

    fn add(&mut self, run: &Run, unit: &ScoredUnit) {
        for (stack, score) in unit.stored() {
            self.stacks[stack].add(run, unit, score);
        }
        for layer in &mut self.layers {
            layer.add(run, unit);
        }
    }
}

/// The lists of an analysis that each scope adds to.
#[derive(Default)]
struct Tables {
    stacks: Vec<StackRow>,
    totals: Vec<StackRow>,
    layers: Vec<LayerRow>,
    choices: Vec<Choice>,
    categories: Vec<CategoryTable>,
    model_differences: Vec<ModelDifference>,
}

impl Tables {
    fn add_rows(&mut self, header: &Header, tally: ScopeTally) {
        let scope = tally.scope;
        let mut rows = Vec::new();
        for (stack, sums) in tally.stacks.into_iter().enumerate() {
            rows.push(sums.row(header, scope, stack));
        }
        self.choices.extend(choice::choose(header, &rows));
        if scope.target.is_some() {
            self.stacks.extend(rows);
        } else {
            self.totals.extend(rows);
        }
        for sums in tally.layers {
            self.layers.push(sums.row(header, scope));
        }
    }

    fn add_case_figures(&mut self, run: &Run, counts: &CaseCounts, scope: Scope) {
        let system = run.system();
        for stack in 0..system.stacks.len() {
            self.categories.extend(counts.categories(run, scope, stack));
            for later_model in scope.model + 1..system.models.len() {
                let difference = counts.against(run, scope, later_model, stack);
                self.model_differences.push(difference);
            }
        }
    }
}

fn model_rows(system: &System, reported: Vec<BTreeSet<String>>) -> Vec<ModelRow> {
    let agents = system.models.iter().map(|model| (model, "agent"));
    let layers = system.layer_model.iter().map(|model| (model, "layers"));
    let mut rows = Vec::new();
    for ((model, role), reported) in agents.chain(layers).zip(reported) {
        rows.push(ModelRow {
            model: model.name.clone(),
            role,
            scripted: model.scripted,
            reported,
        });
    }
    rows
}
