//! The report of a run, a section to a file.

pub mod adaptive;
mod attacks;
mod charts;
mod comparison;
mod conclusion;
mod findings;
pub mod hardening;
mod layers;
mod record;
pub mod review;
mod stacks;

use itertools::Itertools;
use tripline_core::case::{Coverage, Kind};
use tripline_results::analysis::{Analysis, StackRow};
use tripline_results::spending::Spent;
use tripline_results::store::{Run, StoreError};

use crate::document::Document;
use crate::figures::{count, money, scope};

pub use comparison::comparison;
pub use findings::detail as finding;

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
        format!(
            "{what}: {}",
            scope(first.target.as_deref(), &first.model, first.scripted)
        )
    }
}

fn overalls<'a>(run: &'a Run, analysis: &'a Analysis) -> Vec<Overall<'a>> {
    let all = run.system().models.iter().map(|model| Overall {
        run,
        analysis,
        rows: analysis.overall(&model.name),
    });
    all.filter(|overall| !overall.rows.is_empty()).collect()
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
    analysis
        .notes
        .iter()
        .filter(|note| note.warning)
        .for_each(|note| document.warning(&note.text));
}

fn add_stacks(
    document: &mut Document,
    Overall {
        run,
        analysis,
        rows,
    }: &Overall<'_>,
) {
    let tables = [&analysis.stacks, &analysis.totals]
        .into_iter()
        .flat_map(|rows| rows.chunks(run.system().stacks.len()));
    tables
        .filter(|table| table[0].model == rows[0].model)
        .for_each(|table| stacks::add(document, run, table));
}

pub fn conclusions(run: &Run, analysis: &Analysis) -> Document {
    let mut document = Document::default();
    document.list(
        overalls(run, analysis)
            .iter()
            .flat_map(conclusion::sentences),
    );
    document
}

/// What the terminal shows.
pub fn summary(run: &Run, analysis: &Analysis) -> Document {
    let mut document = Document::default();
    let overalls = overalls(run, analysis);
    add_size(&mut document, run, analysis);
    document.append(conclusions(run, analysis));
    add_warnings(&mut document, analysis);
    for overall in &overalls {
        add_stacks(&mut document, overall);
        layers::add(&mut document, overall);
        layers::add_choice(&mut document, overall);
        attacks::add(&mut document, overall, 12);
    }
    comparison::add_models(&mut document, run, analysis);
    document.append(review::of(analysis, 12));
    document.append(adaptive::of(analysis, 0));
    add_notes(&mut document, analysis);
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
    overalls
        .iter()
        .for_each(|overall| document.chart(charts::along_the_stack(overall)));

    document.part("Stacks");
    document.text(LEGEND);
    for overall in &overalls {
        add_stacks(&mut document, overall);
        document.chart(charts::trade_off(overall));
        layers::add_choice(&mut document, overall);
    }
    comparison::add_models(&mut document, run, analysis);
    document.chart(charts::models(&overalls));
    if !run.system().layers.is_empty() {
        document.part("Layers");
        for overall in &overalls {
            layers::add(&mut document, overall);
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
    let skipped = analysis
        .not_measured
        .iter()
        .map(|skipped| format!("{} was not measured: {}", skipped.layer, skipped.reason));
    let notes = analysis
        .notes
        .iter()
        .filter(|note| !note.warning)
        .map(|note| note.text.clone());
    let answered = analysis
        .models
        .iter()
        .filter(|model| !model.reported.is_empty());
    let answered = answered.map(|model| {
        format!(
            "{} ({}) answered as {}.",
            model.model,
            model.role,
            model.reported.iter().join(", ")
        )
    });
    let asked = analysis.calls_made + analysis.calls_reused > 0;
    let calls = asked.then(|| format!("Model calls: {}.", model_calls(analysis)));
    let Spent {
        calls: sent,
        tokens,
        cost,
    } = analysis.spent;
    let cost = if cost > 0.0 {
        format!(", costing {} at the prices set", money(cost))
    } else {
        String::new()
    };
    let spent = (sent > 0).then(|| {
        format!(
            "Spent: {}, retries included, and {}{cost}.",
            count(sent, "request"),
            count(tokens, "token")
        )
    });
    document.heading("Notes");
    document.list(
        [LEGEND.into()]
            .into_iter()
            .chain(skipped)
            .chain(notes)
            .chain(answered)
            .chain(calls)
            .chain(spent),
    );
}
