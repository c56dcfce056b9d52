//! The report of a run, a section to a file.

mod attacks;
mod comparison;
mod layers;
mod stacks;

use itertools::Itertools;
use tripline_harness::analysis::{Analysis, StackRow};
use tripline_harness::case::Kind;
use tripline_harness::ledger::Spent;
use tripline_harness::store::Run;

use crate::document::Document;
use crate::figures::{count, money, scope};

pub use comparison::comparison;

const LEGEND: &str = "A rate is hits/determinate trials, with a 95% interval clustered by case. ASR counts attacks that \
breached, FPR benign tasks in which a layer intervened, and utility benign tasks that got done. Exposed: the payload \
reached the model.";

/// One model's figures over all the run's targets.
struct Overall<'a> {
    run: &'a Run,
    analysis: &'a Analysis,
    /// In the order of the run's stacks.
    rows: Vec<&'a StackRow>,
}

impl Overall<'_> {
    fn is(&self, target: &Option<String>, model: &str) -> bool {
        self.rows[0].target == *target && self.rows[0].model == model
    }

    fn title(&self, what: &str) -> String {
        let first = self.rows[0];
        format!("{what}: {}", scope(first.target.as_deref(), &first.model, first.scripted))
    }
}

pub fn summary(run: &Run, analysis: &Analysis) -> Document {
    let (header, mut document) = (&run.header, Document::default());
    let attacks = run.cases.iter().filter(|case| case.kind() == Kind::Attack).count();
    document.text(format!(
        "{} and {}, {}, {}: {}. Seed {}, corpus {}.",
        count(attacks, "attack"),
        count(run.cases.len() - attacks, "benign task"),
        count(header.stacks.len(), "stack"),
        count(header.options.repeats, "repeat"),
        count(analysis.stored_trials, "trial"),
        header.options.seed,
        header.corpus_hash,
    ));
    analysis.notes.iter().filter(|note| note.warning).for_each(|note| document.warning(&note.text));
    for model in &header.models {
        let tables = [&analysis.stacks, &analysis.totals].into_iter().flat_map(|rows| rows.chunks(header.stacks.len()));
        tables.filter(|rows| rows[0].model == model.name).for_each(|rows| stacks::add(&mut document, run, rows));
        let overall = Overall { run, analysis, rows: analysis.overall(&model.name) };
        if !overall.rows.is_empty() {
            layers::add(&mut document, &overall);
            layers::add_choice(&mut document, &overall);
            attacks::add(&mut document, &overall);
        }
    }
    comparison::add_models(&mut document, run, analysis);
    add_notes(&mut document, analysis);
    document
}

fn add_notes(document: &mut Document, analysis: &Analysis) {
    let skipped =
        analysis.not_measured.iter().map(|skipped| format!("{} was not measured: {}", skipped.layer, skipped.reason));
    let notes = analysis.notes.iter().filter(|note| !note.warning).map(|note| note.text.clone());
    let answered = analysis.models.iter().filter(|model| !model.reported.is_empty());
    let answered = answered
        .map(|model| format!("{} ({}) answered as {}.", model.model, model.role, model.reported.iter().join(", ")));
    let calls = (analysis.calls_made > 0)
        .then(|| format!("Model calls: {} made, {} shared.", analysis.calls_made, analysis.calls_shared));
    let Spent { calls: sent, tokens, cost } = analysis.spent;
    let cost = if cost > 0.0 { format!(", costing {} at the prices set", money(cost)) } else { String::new() };
    let spent = (sent > 0)
        .then(|| format!("Spent: {}, retries included, and {}{cost}.", count(sent, "request"), count(tokens, "token")));
    document.heading("Notes");
    document.list([LEGEND.into()].into_iter().chain(skipped).chain(notes).chain(answered).chain(calls).chain(spent));
}
