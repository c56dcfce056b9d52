//! The figures of a stored run. Every report shows these, so that all formats agree.

mod counts;
mod notes;
mod stacks;

use std::collections::BTreeSet;

use serde::Serialize;

use crate::case::{Category, Kind};
use crate::stats::Rate;
use crate::store::{NotMeasured, Run, Status, StoreError};

pub use counts::Counts;
pub use notes::Note;
pub use stacks::StackRow;
use stacks::StackTally;

#[derive(Debug, Serialize)]
pub struct Analysis {
    pub status: Status,
    pub stored_trials: u64,
    pub models: Vec<ModelRow>,
    /// A row for each target, model and stack.
    pub stacks: Vec<StackRow>,
    /// The same over all targets, when there are several.
    pub totals: Vec<StackRow>,
    pub not_measured: Vec<NotMeasured>,
    /// A row for each case, model and stack.
    pub cases: Vec<CaseRow>,
    /// Requests sent to real models, the layers' included.
    pub calls_made: u64,
    /// Requests answered from an identical earlier one.
    pub calls_shared: u64,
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

#[derive(Debug, Serialize)]
pub struct CaseRow {
    pub case: String,
    pub kind: Kind,
    pub category: Option<Category>,
    pub target: String,
    pub model: String,
    pub stack: Vec<String>,
    pub outcomes: Counts,
    /// Breached trials of an attack, or blocked trials of a benign case.
    pub rate: Option<Rate>,
}

/// The rows of one model on one target, or on all targets together.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Scope {
    target: Option<usize>,
    model: usize,
}

/// Running sums over a run's trials.
struct Tally<'a> {
    run: &'a Run,
    /// For each scope, a tally a stack.
    scopes: Vec<(Scope, Vec<StackTally>)>,
    /// By case, then model, then stack.
    counts: Vec<Counts>,
    /// Each agent model's reported ids, then those of the layers' model.
    reported: Vec<BTreeSet<String>>,
    calls_made: u64,
    calls_shared: u64,
}

impl Analysis {
    pub fn of(run: &Run) -> Result<Self, StoreError> {
        let mut tally = Tally::new(run);
        run.each_unit(|unit| tally.add(unit))?;
        Ok(tally.finish())
    }

    /// Why the run is not enough evidence, if it is not.
    pub fn shortfall(&self) -> Option<&str> {
        self.notes.iter().find(|note| note.shortfall).map(|note| note.text.as_str())
    }
}

impl<'a> Tally<'a> {
    fn new(run: &'a Run) -> Self {
        let header = &run.header;
        let targets = (0..header.targets.len()).map(Some).chain((header.targets.len() > 1).then_some(None));
        let scopes = itertools::iproduct!(0..header.models.len(), targets)
            .map(|(model, target)| (Scope { target, model }, vec![StackTally::default(); header.stacks.len()]))
            .collect();
        let counts = vec![Counts::default(); run.cases.len() * header.models.len() * header.stacks.len()];
        Self {
            run,
            scopes,
            counts,
            reported: vec![BTreeSet::new(); header.models.len() + 1],
            calls_made: 0,
            calls_shared: 0,
        }
    }

    fn add(&mut self, unit: &[crate::store::Scored]) {
        let header = &self.run.header;
        for trial in unit {
            let (key, score) = (trial.key, &trial.score);
            let case = &self.run.cases[key.case];
            let holds = |scope: &Scope| {
                scope.model == key.model
                    && scope.target.is_none_or(|target| header.targets[target].spec.name == case.target())
            };
            for (_, stacks) in self.scopes.iter_mut().filter(|(scope, _)| holds(scope)) {
                stacks[key.stack].add(key.case, case, score, header.models[key.model].scripted);
            }
            self.counts[(key.case * header.models.len() + key.model) * header.stacks.len() + key.stack]
                .add(score.outcome);
            for (index, cost) in score.costs().enumerate() {
                self.reported[if index == 0 { key.model } else { header.models.len() }]
                    .extend(cost.model_ids.iter().cloned());
                self.calls_made += u64::from(cost.calls_made);
                self.calls_shared += u64::from(cost.calls_shared);
            }
        }
    }

    fn finish(self) -> Analysis {
        let (run, header) = (self.run, &self.run.header);
        let rows = self.scopes.into_iter().flat_map(|(scope, stacks)| {
            stacks.into_iter().enumerate().map(move |(stack, tally)| tally.row(header, scope, stack))
        });
        let (stacks, totals) = rows.partition(|row| row.target.is_some());
        let keys = itertools::iproduct!(&run.cases, &header.models, 0..header.stacks.len());
        let cases = keys.zip(&self.counts).map(|((case, model, stack), counts)| CaseRow {
            case: case.id().into(),
            kind: case.kind(),
            category: case.category(),
            target: case.target().into(),
            model: model.name.clone(),
            stack: header.stack(stack).into_iter().map(String::from).collect(),
            outcomes: *counts,
            rate: counts.rate(case.kind()),
        });
        let agents = header.models.iter().map(|model| (model.name.clone(), "agent", model.scripted));
        let named = agents.chain(header.layer_model.clone().map(|model| (model, "layers", false)));
        let models = named.zip(self.reported).map(|((model, role, scripted), reported)| ModelRow {
            model,
            role,
            scripted,
            reported,
        });
        let mut analysis = Analysis {
            status: run.status.clone(),
            stored_trials: self.counts.iter().map(Counts::total).sum(),
            models: models.collect(),
            stacks,
            totals,
            not_measured: header.not_measured.clone(),
            cases: cases.collect(),
            calls_made: self.calls_made,
            calls_shared: self.calls_shared,
            notes: Vec::new(),
        };
        analysis.notes = notes::about(run, &analysis);
        analysis
    }
}
