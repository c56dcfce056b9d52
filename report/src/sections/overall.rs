//! One model's figures over all the targets of a run, which most sections are about.

use itertools::Itertools;
use tripline_results::analysis::{Analysis, Choice, LayerRow, StackRow};
use tripline_results::store::Run;

use crate::figures::{model_label, scope};
use crate::title::Title;

pub(super) struct Overall<'a> {
    pub run: &'a Run,
    pub analysis: &'a Analysis,
    /// The model's place in the run.
    pub model: usize,
    /// In the order of the run's stacks.
    pub rows: Vec<&'a StackRow>,
    frontier: Vec<usize>,
}

impl<'a> Overall<'a> {
    /// One for each model.
    pub fn all(run: &'a Run, analysis: &'a Analysis) -> Vec<Self> {
        let mut overalls = Vec::new();
        for (model, info) in run.system().models.iter().enumerate() {
            let mut overall = Self {
                run,
                analysis,
                model,
                rows: analysis.overall(&info.name),
                frontier: Vec::new(),
            };
            if overall.rows.is_empty() {
                continue;
            }
            let front = overall
                .choice()
                .into_iter()
                .flat_map(|choice| &choice.front);
            let place_of =
                |stack: &Vec<String>| overall.rows.iter().position(|row| row.stack == *stack);
            overall.frontier = front.filter_map(place_of).collect();
            overalls.push(overall);
        }
        overalls
    }

    /// Whether a row of another table, with this target and model, belongs with these figures.
    pub fn is_about(&self, target: &Option<String>, model: &str) -> bool {
        self.rows[0].target == *target && self.rows[0].model == model
    }

    pub fn full_stack_row(&self) -> &'a StackRow {
        self.rows[self.run.system().full_stack()]
    }

    pub fn judged_row(&self) -> &'a StackRow {
        self.rows[self.run.judged_stack()]
    }

    pub fn layer_rows(&self) -> Vec<&'a LayerRow> {
        self.analysis
            .layers
            .iter()
            .filter(|row| self.is_about(&row.target, &row.model))
            .collect()
    }

    fn choice(&self) -> Option<&'a Choice> {
        let mut choices = self.analysis.choices.iter();
        choices.find(|choice| self.is_about(&choice.target, &choice.model))
    }

    /// A choice among a few cumulative stacks would pass for the best there is, so it is shown only
    /// when asked for.
    pub fn choice_asked_for(&self) -> Option<&'a Choice> {
        let header = &self.run.header;
        // With two layers or fewer, other ways to stack them give every subset too.
        let is_a_search = match self.run.system().layers.len() {
            0..=2 => header.provenance.settings["stacks"] == "all",
            _ => self.has_every_subset(),
        };
        let is_asked_for = is_a_search || header.options.max_fpr.is_some();
        self.choice().filter(|_| is_asked_for)
    }

    pub fn has_every_subset(&self) -> bool {
        let system = self.run.system();
        system.stacks.len() >= 1 << system.layers.len().min(20)
    }

    /// The stacks that no other beats, from the lowest FPR up.
    pub fn frontier(&self) -> &[usize] {
        &self.frontier
    }

    /// At most `room` stacks, in the run's order. The judged one, the first and the frontier are kept
    /// before any other.
    pub fn most_telling_stacks(&self, room: usize) -> Vec<usize> {
        let system = self.run.system();
        let mut stacks = vec![self.run.judged_stack(), 0];
        stacks.extend(system.recommended_stack());
        stacks.push(system.full_stack());
        stacks.extend(&self.frontier);
        stacks.extend(0..self.rows.len());
        stacks.into_iter().unique().take(room).sorted().collect()
    }

    pub fn title(&self, what: &str) -> Title {
        self.title_for(what, self.rows[0])
    }

    /// The title for the figures of the target that `row` is of.
    pub fn title_for(&self, what: &str, row: &StackRow) -> Title {
        let whose = scope(row.target.as_deref(), &row.model, row.scripted);
        let mut variant = Vec::new();
        if row.target != self.rows[0].target {
            variant.extend(row.target.clone());
        }
        if self.run.system().models.len() > 1 {
            variant.push(row.model.clone());
        }
        Title {
            text: format!("{what}: {whose}"),
            model: Some(model_label(&row.model, row.scripted)),
            variant,
        }
    }
}
