//! The figures of a stored run. Every report shows these, so that all formats agree.

mod adaptive;
mod apart;
mod asking;
mod case_counts;
mod cases;
mod choice;
mod comparison;
mod curve;
mod false_positives;
mod findings;
mod fixed;
mod grade;
mod ground_truths;
mod layers;
mod model_notes;
mod note;
mod notes;
mod real_parts;
mod remedies;
mod review;
mod scope;
mod stacks;
mod tally;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::spending::Spent;
use crate::store::{NotMeasured, Run, Status, StoreError};
use crate::system::System;
use scope::Scope;
use tally::Tally;

pub use adaptive::{AdaptiveRow, TreeRow};
pub use apart::Apart;
pub use asking::Asking;
pub use case_counts::CaseCounts;
pub use cases::{CaseRow, CategoryTable, ModelDifference};
pub use choice::Choice;
pub use comparison::{Change, ChangeRow, Comparison, DifferingCase};
pub use curve::{Curve, CurvePoint, OperatingPoint};
pub use false_positives::FalsePositive;
pub use findings::{Finding, controls};
pub use grade::Grade;
pub use layers::{Credit, LayerRow, OwnCost};
pub use note::{Note, NoteCode};
pub use remedies::{MAX_REPLAYED, Remedies, Replay, ReplayedLayer, Stop};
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
    /// A row for each model and stack over all targets, when there are several.
    pub totals: Vec<StackRow>,
    pub layers: Vec<LayerRow>,
    pub not_measured: Vec<NotMeasured>,
    pub choices: Vec<Choice>,
    pub categories: Vec<CategoryTable>,
    pub model_differences: Vec<ModelDifference>,
    #[serde(skip)]
    pub false_positives: Vec<FalsePositive>,
    /// Empty until [`Analysis::add_remedies`].
    pub replayed_layers: Vec<ReplayedLayer>,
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
            .find(|note| note.shortfall)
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

    /// How many answers in the trials of this model and stack came from another run. The model may
    /// have changed since it gave them, so no verdict passes on those trials.
    pub fn calls_reused_in(&self, model: &str, stack: &[String]) -> u64 {
        let is_its_row = |row: &&StackRow| row.model == model && row.stack == stack;
        let rows = self.stacks.iter().filter(is_its_row);
        rows.map(|row| row.calls_reused).sum()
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
