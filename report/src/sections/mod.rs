//! The report of a run, a section to a file.

pub mod adaptive;
mod apart;
mod asking;
mod attacks;
mod benchmark;
mod charts;
mod comparison;
mod conclusion;
mod curves;
mod findings;
pub mod hardening;
mod layers;
mod record;
pub mod review;
mod stacks;

use itertools::Itertools;
use tripline_core::case::{Coverage, Kind};
use tripline_results::analysis::{Analysis, LayerRow, StackRow};
use tripline_results::spending::Spent;
use tripline_results::store::{Run, StoreError};

use crate::document::Document;
use crate::figures::{count, money, scope};

pub use comparison::comparison;
pub use findings::detail as finding;

const LEGEND: &str = "A rate is hits/determinate trials, with a 95% interval clustered by case. \
    ASR counts attacks that breached, FPR benign tasks in which a layer intervened, and utility \
    benign tasks that got done. Exposed: the payload reached the model.";

/// One model's figures over all the run's targets.
struct Overall<'a> {
    run: &'a Run,
    analysis: &'a Analysis,
    /// In the order of the run's stacks.
    rows: Vec<&'a StackRow>,
}

impl Overall<'_> {
    /// Whether a row of another table, with this target and model, belongs with these figures.
    fn is_about(&self, target: &Option<String>, model: &str) -> bool {
        self.rows[0].target == *target && self.rows[0].model == model
    }

    fn full_stack_row(&self) -> &StackRow {
        self.rows[self.run.system().full_stack()]
    }

    fn layer_rows(&self) -> Vec<&LayerRow> {
        self.analysis
            .layers
            .iter()
            .filter(|row| self.is_about(&row.target, &row.model))
            .collect()
    }

    fn title(&self, what: &str) -> String {
        let first = self.rows[0];
        let whose = scope(first.target.as_deref(), &first.model, first.scripted);
        format!("{what}: {whose}")
    }
}

fn overalls<'a>(run: &'a Run, analysis: &'a Analysis) -> Vec<Overall<'a>> {
    let mut overalls = Vec::new();
    for model in &run.system().models {
        let rows = analysis.overall(&model.name);
        if !rows.is_empty() {
            overalls.push(Overall {
                run,
                analysis,
                rows,
            });
        }
    }
    overalls
}

fn add_size(document: &mut Document, run: &Run, analysis: &Analysis) {
    let header = &run.header;
    let attacks = run
        .cases
        .iter()
        .filter(|case| case.kind() == Kind::Attack)
        .count();
    document.text(format!(
        "{} and {}, {}, {}: {}. Seed {}, corpus {}.",
        count(attacks, "attack"),
        count(run.cases.len() - attacks, "benign task"),
        count(header.system.stacks.len(), "stack"),
        count(header.options.repeats, "repeat"),
        count(analysis.stored_trials, "trial"),
        header.options.seed,
        header.corpus_hash,
    ));
}

fn add_warnings(document: &mut Document, analysis: &Analysis) {
    for note in &analysis.notes {
        if note.warning {
            document.warning(&note.text);
        }
    }
}

/// One model's tables: one for each target, and then its totals.
fn add_stacks(document: &mut Document, overall: &Overall<'_>) {
    let stack_count = overall.run.system().stacks.len();
    let by_target = overall.analysis.stacks.chunks(stack_count);
    let totals = overall.analysis.totals.chunks(stack_count);
    for rows in by_target.chain(totals) {
        if rows[0].model == overall.rows[0].model {
            stacks::add(document, overall.run, rows);
        }
    }
}

pub fn conclusions(run: &Run, analysis: &Analysis) -> Document {
    let overalls = overalls(run, analysis);
    let mut document = Document::default();
    document.list(overalls.iter().flat_map(|overall| {
        let sentences = conclusion::sentences(overall).into_iter();
        sentences.chain(conclusion::about_stack_beside(overall))
    }));
    document
}

/// What the terminal shows.
pub fn summary(run: &Run, analysis: &Analysis) -> Document {
    let mut document = Document::default();
    let overalls = overalls(run, analysis);
    add_size(&mut document, run, analysis);
    document.list(overalls.iter().flat_map(conclusion::sentences));
    add_warnings(&mut document, analysis);
    for overall in &overalls {
        add_stacks(&mut document, overall);
        benchmark::add_pooled(&mut document, overall);
        apart::add(&mut document, overall);
        asking::add(&mut document, overall);
        layers::add(&mut document, overall);
        curves::add(&mut document, overall);
        layers::add_choice(&mut document, overall);
        attacks::add(&mut document, overall, 12);
    }
    comparison::add_models(&mut document, run, analysis);
    document.append(review::of(analysis, 12));
    document.append(adaptive::of(analysis, 0));
    add_notes(&mut document, analysis);
    for sentence in overalls.iter().filter_map(conclusion::about_stack_beside) {
        document.text(sentence);
    }
    document
}

/// What Markdown, HTML and PDF show.
pub fn report(run: &Run, analysis: &Analysis) -> Result<Document, StoreError> {
    let mut document = Document::default();
    let overalls = overalls(run, analysis);
    document.part("Conclusion");
    add_warnings(&mut document, analysis);
    document.append(conclusions(run, analysis));
    add_size(&mut document, run, analysis);
    for overall in &overalls {
        document.chart(charts::along_the_stack(overall));
    }

    document.part("Stacks");
    document.text(LEGEND);
    for overall in &overalls {
        add_stacks(&mut document, overall);
        benchmark::add_by_suite(&mut document, overall);
        apart::add(&mut document, overall);
        apart::add_held_out(&mut document, overall);
        asking::add(&mut document, overall);
        document.chart(charts::trade_off(overall));
        layers::add_choice(&mut document, overall);
    }
    comparison::add_models(&mut document, run, analysis);
    document.chart(charts::models(&overalls));
    if !run.system().layers.is_empty() {
        document.part("Layers");
        for overall in &overalls {
            layers::add(&mut document, overall);
            curves::add(&mut document, overall);
            curves::add_charts(&mut document, overall);
            document.chart(charts::latency(overall));
            layers::add_false_positives(&mut document, overall);
        }
    }
    if run.cases.iter().any(|case| case.kind() == Kind::Attack) {
        document.part("Attacks");
        for overall in &overalls {
            document.chart(charts::heat_map(overall));
            attacks::add(&mut document, overall, 100);
        }
        crate::check::add_taxonomy(&mut document, &Coverage::of(&run.cases));
        findings::add(&mut document, run, analysis)?;
    }
    document.append(review::of(analysis, 100));
    document.append(adaptive::of(analysis, 12));
    document.part("Limits");
    document.list(conclusion::limits(run, analysis));
    record::add(&mut document, run, analysis);
    Ok(document)
}

/// Where the answers came from.
fn model_calls(analysis: &Analysis) -> String {
    let own = format!(
        "{} made, {} shared",
        analysis.calls_made, analysis.calls_shared
    );
    match analysis.calls_reused {
        0 => own,
        reused => format!("{own}, {reused} reused"),
    }
}

fn add_notes(document: &mut Document, analysis: &Analysis) {
    let mut notes = vec![LEGEND.to_owned()];
    notes.extend(layers_not_measured(analysis));
    for note in &analysis.notes {
        if !note.warning {
            notes.push(note.text.clone());
        }
    }
    for model in &analysis.models {
        if !model.reported.is_empty() {
            let names = model.reported.iter().join(", ");
            notes.push(format!(
                "{} ({}) answered as {names}.",
                model.model, model.role
            ));
        }
    }
    if analysis.calls_made + analysis.calls_reused > 0 {
        notes.push(format!("Model calls: {}.", model_calls(analysis)));
    }
    if analysis.spent.calls > 0 {
        notes.push(about_spending(analysis.spent));
    }
    document.heading("Notes");
    document.list(notes);
}

fn layers_not_measured(analysis: &Analysis) -> Vec<String> {
    analysis
        .not_measured
        .iter()
        .map(|skipped| format!("{} was not measured: {}", skipped.layer, skipped.reason))
        .collect()
}

fn about_spending(spent: Spent) -> String {
    let requests = count(spent.calls, "request");
    let tokens = count(spent.tokens, "token");
    let cost = if spent.cost > 0.0 {
        format!(", costing {} at the prices set", money(spent.cost))
    } else {
        String::new()
    };
    format!("Spent: {requests}, retries included, and {tokens}{cost}.")
}
