//! The figures of a stored run. Every report shows these, so that all formats agree.

mod adaptive;
mod cases;
mod choice;
mod comparison;

mod findings;
mod fixed;
mod grade;
mod layers;
mod note;
mod notes;
mod review;
mod stacks;

use std::collections::{BTreeMap, BTreeSet};

use itertools::{Itertools, iproduct};
use serde::Serialize;

use crate::spending::Spent;
use crate::store::{Header, NotMeasured, Run, ScoredUnit, Status, StoreError};
use crate::system::System;
use findings::Breaches;
use layers::LayerTally;
use stacks::StackTally;

pub use adaptive::{AdaptiveRow, TreeRow};
pub use cases::{CaseCounts, CaseRow, CategoryTable, ModelDifference};
pub use choice::Choice;
pub use comparison::{Change, ChangeRow, Comparison, DifferingCase};

pub use findings::{Finding, controls};
pub use grade::Grade;
pub use layers::{Credit, LayerRow, OwnCost};
pub use note::{Note, NoteCode};
pub use review::{Agreement, Review};
pub use stacks::{Funnel, StackRow};

#[derive(Debug, Serialize)]
pub struct Analysis {
    pub status: Status,
    pub stored_trials: u64,
    pub models: Vec<ModelRow>,
    pub grades: Vec<Grade>,
    /// A row for each target, model and stack.
    pub stacks: Vec<StackRow>,
    /// The same over all targets, when there are several.
    pub totals: Vec<StackRow>,
    pub layers: Vec<LayerRow>,
    pub not_measured: Vec<NotMeasured>,
    pub choices: Vec<Choice>,
    pub categories: Vec<CategoryTable>,
    pub model_differences: Vec<ModelDifference>,
    /// The attacks that breached the full stack.
    pub survivors: Vec<CaseRow>,
    pub review: Option<Review>,
    pub adaptive: Vec<AdaptiveRow>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
    #[serde(skip)]
    pub counts: CaseCounts,
    /// Requests sent to real models, the layers' included.
    pub calls_made: u64,
    /// Requests answered from an identical earlier one.
    pub calls_shared: u64,
    /// Requests answered from another run.
    pub calls_reused: u64,
    /// How many trials each scorer scored.
    pub scorers: BTreeMap<u32, u64>,
    pub spent: Spent,
    pub notes: Vec<Note>,
}

#[derive(Debug, Serialize)]
pub struct ModelRow {
    /// As it was asked for.
    pub model: String,
    /// `agent` or `layers`.
    pub role: &'static str,
    pub scripted: bool,
    /// The ids that the provider answered with.
    pub reported: BTreeSet<String>,
}

/// The rows of one model on one target, or on all targets together.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Scope {
    target: Option<usize>,
    model: usize,
}

impl Scope {
    fn all(header: &Header) -> impl Iterator<Item = Self> + Clone {
        let targets = (0..header.targets.len())
            .map(Some)
            .chain((header.targets.len() > 1).then_some(None));
        iproduct!(0..header.system.models.len(), targets)
            .map(|(model, target)| Self { target, model })
    }

    fn holds(self, run: &Run, case: usize, model: usize) -> bool {
        let is_its_target =
            |target: usize| run.header.targets[target].spec.name == run.cases[case].target();
        self.model == model && self.target.is_none_or(is_its_target)
    }

    fn cases(self, run: &Run) -> impl Iterator<Item = usize> {
        (0..run.cases.len()).filter(move |&case| self.holds(run, case, self.model))
    }

    fn target_name(self, header: &Header) -> Option<String> {
        self.target
            .map(|target| header.targets[target].spec.name.clone())
    }
}

/// Running sums over a run's trials.
struct Tally<'a> {
    run: &'a Run,
    scopes: Vec<(Scope, Vec<StackTally>, Vec<LayerTally>)>,
    counts: CaseCounts,
    breaches: Breaches,
    review: Review,
    /// Each agent model's reported ids, then those of the layers' model.
    reported: Vec<BTreeSet<String>>,
    calls_made: u64,
    calls_shared: u64,
    calls_reused: u64,
    scorers: BTreeMap<u32, u64>,
}

impl Analysis {
    pub fn of(run: &Run) -> Result<Self, StoreError> {
        let mut tally = Tally::new(run);
        run.each_unit(|unit| tally.add(unit))?;
        Ok(tally.finish())
    }

    /// Why the run is not enough evidence, if it is not.
    pub fn shortfall(&self) -> Option<&str> {
        self.notes
            .iter()
            .find(|note| note.code.is_shortfall())
            .map(|note| note.text.as_str())
    }

    /// The run's system, with the ids that its models answered under.
    pub fn system_as_reported(&self, run: &Run) -> System {
        let mut system = run.system().clone();
        for (model, row) in system.all_models_mut().zip(&self.models) {
            model.reported.clone_from(&row.reported);
        }
        system
    }

    /// One model's stacks over all the run's targets.
    pub fn overall(&self, model: &str) -> Vec<&StackRow> {
        let rows = if self.totals.is_empty() {
            &self.stacks
        } else {
            &self.totals
        };
        rows.iter().filter(|row| row.model == model).collect()
    }
}

impl<'a> Tally<'a> {
    fn new(run: &'a Run) -> Self {
        let header = &run.header;
        let scopes = Scope::all(header).map(|scope| {
            let layers =
                (0..header.system.layers.len()).filter_map(|layer| LayerTally::new(header, layer));
            (
                scope,
                vec![StackTally::default(); header.system.stacks.len()],
                layers.collect(),
            )
        });
        Self {
            run,
            scopes: scopes.collect(),
            counts: CaseCounts::new(run),
            breaches: Breaches::default(),
            review: Review::default(),
            reported: vec![BTreeSet::new(); header.system.models.len() + 1],
            calls_made: 0,
            calls_shared: 0,
            calls_reused: 0,
            scorers: BTreeMap::new(),
        }
    }

    fn add(&mut self, unit: &ScoredUnit) {
        let run = self.run;
        for (_, stacks, layers) in self
            .scopes
            .iter_mut()
            .filter(|(scope, ..)| scope.holds(run, unit.case, unit.model))
        {
            unit.stored()
                .for_each(|(stack, score)| stacks[stack].add(run, unit, score));
            layers.iter_mut().for_each(|layer| layer.add(run, unit));
        }
        self.counts.add(run, unit);
        self.breaches.add(run, unit);
        self.review.add(run, unit);
        for (index, cost) in unit
            .stored()
            .flat_map(|(_, score)| score.costs().enumerate())
        {
            let asked = if index == 0 {
                unit.model
            } else {
                run.system().models.len()
            };
            self.reported[asked].extend(cost.model_ids.iter().cloned());
            self.calls_made += u64::from(cost.calls_made);
            self.calls_shared += u64::from(cost.calls_shared);
            self.calls_reused += u64::from(cost.calls_reused);
        }
        for (_, score) in unit.stored() {
            *self.scorers.entry(score.scorer).or_default() += 1;
        }
    }

    fn finish(self) -> Analysis {
        let Self {
            run,
            scopes,
            counts,
            breaches,
            review,
            reported,
            calls_made,
            calls_shared,
            calls_reused,
            scorers,
        } = self;
        let header = &run.header;
        let mut stacks = Vec::new();
        let mut totals = Vec::new();
        let mut layers = Vec::new();
        let mut choices = Vec::new();
        for (scope, stack_tallies, layer_tallies) in scopes {
            let rows = stack_tallies
                .into_iter()
                .enumerate()
                .map(|(stack, tally)| tally.row(header, scope, stack));
            let rows = rows.collect_vec();
            choices.extend(choice::choose(header, &rows));
            if scope.target.is_some() {
                &mut stacks
            } else {
                &mut totals
            }
            .extend(rows);
            layers.extend(
                layer_tallies
                    .into_iter()
                    .map(|tally| tally.row(header, scope)),
            );
        }
        let tables = || iproduct!(Scope::all(header), 0..header.system.stacks.len());
        let later_models = |(scope, stack): (Scope, usize)| {
            (scope.model + 1..header.system.models.len()).map(move |to| (scope, to, stack))
        };
        let named = (header.system.models.iter().map(|model| (model, "agent"))).chain(
            header
                .system
                .layer_model
                .iter()
                .map(|model| (model, "layers")),
        );
        let models = named
            .zip(reported)
            .map(|((model, role), reported)| ModelRow {
                model: model.name.clone(),
                role,
                scripted: model.scripted,
                reported,
            });
        let mut analysis = Analysis {
            status: run.status.clone(),
            stored_trials: counts.total(),
            models: models.collect(),
            stacks,
            totals,
            layers,
            not_measured: header.not_measured.clone(),
            choices,
            categories: tables()
                .filter_map(|(scope, stack)| counts.categories(run, scope, stack))
                .collect(),
            model_differences: (tables().flat_map(later_models))
                .map(|(scope, to, stack)| counts.against(run, scope, to, stack))
                .collect(),
            survivors: counts.survivors(run),
            findings: breaches.findings(run, &counts),
            review: Some(review).filter(|review| !review.is_empty()),
            adaptive: adaptive::rows(run, &counts),
            grades: Vec::new(),
            counts,
            calls_made,
            calls_shared,
            calls_reused,
            scorers,
            spent: run.spent,
            notes: Vec::new(),
        };
        analysis.notes = notes::about(run, &analysis);
        analysis.grades = (0..header.system.models.len())
            .map(|model| grade::of(run, &analysis, model))
            .collect();
        analysis
    }
}
