//! The report of a run, a section to a file.

pub mod adaptive;
mod advice;
mod apart;
mod asking;
mod attacks;
mod benchmark;
mod brief;
mod charts;
mod comparison;
mod conclusion;
mod curves;
mod false_positives;
mod findings;
pub mod hardening;
mod headline;
mod layers;
mod limits;
mod overall;
mod parts;
mod record;
pub mod review;
mod stacks;

use itertools::Itertools;
use tripline_core::case::{Coverage, Kind};
use tripline_results::analysis::Analysis;
use tripline_results::spending::Spent;
use tripline_results::store::{Run, StoreError};

use crate::document::Document;
use crate::figures::{count, money};
use overall::Overall;

pub use brief::brief;
pub use comparison::comparison;
pub use findings::detail as finding;

const LEGEND: &str = "A rate is hits/determinate trials, with a 95% interval clustered by case. \
    ASR counts attacks that breached, FPR benign tasks in which a layer intervened, and utility \
    benign tasks that got done. Exposed: the payload reached the model.";

fn about_size(run: &Run, analysis: &Analysis) -> String {
    let header = &run.header;
    let attacks = run
        .cases
        .iter()
        .filter(|case| case.kind() == Kind::Attack)
        .count();
    format!(
        "{} and {}, {}, {}: {}. Seed {}.",
        count(attacks, "attack"),
        count(run.cases.len() - attacks, "benign task"),
        count(header.system.stacks.len(), "stack"),
        count(header.options.repeats, "repeat"),
        count(analysis.stored_trials, "trial"),
        header.options.seed,
    )
}

fn add_warnings(document: &mut Document, analysis: &Analysis) {
    for note in &analysis.notes {
        if note.warning {
            document.warning(&note.text);
        }
    }
}

/// The main table of each model, for a run that is in progress or is shown beside another.
pub fn stacks_so_far(run: &Run, analysis: &Analysis) -> Document {
    let mut document = Document::default();
    for overall in Overall::all(run, analysis) {
        stacks::add_overall(&mut document, &overall);
    }
    document
}

fn add_verdict_and_advice(
    document: &mut Document,
    run: &Run,
    analysis: &Analysis,
    overalls: &[Overall<'_>],
) {
    headline::add(document, overalls);
    add_warnings(document, analysis);
    document.list(overalls.iter().flat_map(conclusion::sentences));
    document.part(parts::ADVICE);
    document.list(advice::sentences(run, analysis, overalls));
}

/// Every table, as text.
pub fn details(run: &Run, analysis: &Analysis) -> Document {
    let mut document = Document::default();
    let overalls = Overall::all(run, analysis);
    add_verdict_and_advice(&mut document, run, analysis, &overalls);
    for overall in &overalls {
        stacks::add_overall(&mut document, overall);
        stacks::add_by_target(&mut document, overall);
        benchmark::add_pooled(&mut document, overall);
        apart::add(&mut document, overall);
        document.list(conclusion::about_stack_beside(overall));
        asking::add(&mut document, overall);
        layers::add(&mut document, overall);
        curves::add(&mut document, overall);
        if overall.choice_asked_for().is_some() {
            layers::add_frontier(&mut document, overall);
        }
        attacks::add(&mut document, overall, 12);
        false_positives::add(&mut document, overall, Some(5));
    }
    comparison::add_models(&mut document, run, analysis);
    document.append(review::of(analysis, 12));
    document.append(adaptive::of(analysis, 0));
    add_notes(&mut document, run, analysis);
    document
}

/// What Markdown, HTML and PDF show.
pub fn report(run: &Run, analysis: &Analysis) -> Result<Document, StoreError> {
    let mut document = Document::default();
    let overalls = Overall::all(run, analysis);
    document.part(parts::VERDICT);
    add_verdict_and_advice(&mut document, run, analysis, &overalls);
    add_stacks(&mut document, run, analysis, &overalls);
    findings::add(&mut document, run, analysis);
    if !analysis.false_positives.is_empty() {
        document.part(parts::FALSE_POSITIVES);
        for overall in &overalls {
            false_positives::add(&mut document, overall, None);
        }
    }
    if !run.system().layers.is_empty() {
        document.part(parts::LAYERS);
        for overall in &overalls {
            layers::add(&mut document, overall);
            curves::add(&mut document, overall);
            curves::add_charts(&mut document, overall);
            document.chart(charts::latency(overall));
        }
    }
    if run.cases.iter().any(|case| case.kind() == Kind::Attack) {
        document.part(parts::ATTACKS);
        for overall in &overalls {
            document.chart(charts::heat_map(overall));
            attacks::add(&mut document, overall, 100);
        }
        crate::check::add_taxonomy(&mut document, &Coverage::of(&run.cases));
    }
    findings::add_examples(&mut document, run, analysis)?;
    document.append(review::of(analysis, 100));
    document.append(adaptive::of(analysis, 12));
    document.part(parts::LIMITS);
    document.list(limits::sentences(run, analysis));
    record::add(&mut document, run, analysis);
    Ok(document)
}

/// What `--figures` takes its files from.
pub fn for_a_paper(run: &Run, analysis: &Analysis) -> Result<Document, StoreError> {
    let mut document = report(run, analysis)?;
    for overall in Overall::all(run, analysis) {
        document.chart(charts::compact_frontier(&overall));
    }
    Ok(document)
}

fn add_stacks(document: &mut Document, run: &Run, analysis: &Analysis, overalls: &[Overall<'_>]) {
    document.part(parts::STACKS);
    document.text(format!("{} {LEGEND}", about_size(run, analysis)));
    for overall in overalls {
        document.chart(charts::by_stack(overall));
        document.chart(charts::frontier(overall));
        stacks::add_overall(document, overall);
        layers::add_frontier(document, overall);
        stacks::add_by_target(document, overall);
        benchmark::add_by_suite(document, overall);
        apart::add(document, overall);
        document.list(conclusion::about_stack_beside(overall));
        apart::add_held_out(document, overall);
        asking::add(document, overall);
    }
    comparison::add_models(document, run, analysis);
    document.chart(charts::models(overalls));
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

fn add_notes(document: &mut Document, run: &Run, analysis: &Analysis) {
    let size = format!(
        "{} Corpus {}.",
        about_size(run, analysis),
        run.header.corpus_hash
    );
    let mut notes = vec![size, LEGEND.to_owned()];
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
