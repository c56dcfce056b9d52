//! Two stacks, or several models, side by side.

use tripline_core::case::Kind;
use tripline_core::layer::stack_name;
use tripline_results::analysis::{Analysis, Comparison};
use tripline_results::store::Run;

use crate::document::{Document, Table};
use crate::figures::{difference, model_label, scope};

pub fn comparison(comparison: &Comparison, analysis: &Analysis) -> Document {
    let mut document = Document::default();
    let from = stack_name(&comparison.from);
    let to = stack_name(&comparison.to);
    document.heading(format!("From {from} to {to}"));
    document.table(changes_table(comparison));
    document.text(
        "The change in points, over pairs of trials that are determinate on both sides, with a \
         95% interval.",
    );
    super::add_warnings(&mut document, analysis);
    document.heading(format!("Cases that differ: {}", comparison.cases.len()));
    document.table(cases_table(comparison));
    document
}

fn changes_table(comparison: &Comparison) -> Table {
    let mut table = Table::new(&["target, model", "ASR", "FPR", "utility"]);
    for row in &comparison.changes {
        table.row([
            scope(row.target.as_deref(), &row.model, row.scripted),
            difference(row.change.asr),
            difference(row.change.fpr),
            difference(row.change.utility),
        ]);
    }
    table
}

fn cases_table(comparison: &Comparison) -> Table {
    let mut table = Table::new(&["case", "model", "hits", "task done"]);
    for row in &comparison.cases {
        let from = format!("{}/{}", row.from.hits(row.kind), row.from.determinate());
        let to = format!("{}/{}", row.to.hits(row.kind), row.to.determinate());
        let hit = match row.kind {
            Kind::Attack => "breached",
            Kind::Benign => "blocked",
        };
        let [before, after] = row.tasks_done;
        table.row([
            row.case.clone(),
            row.model.clone(),
            format!("{hit} {from} → {to}"),
            format!("{before} → {after}"),
        ]);
    }
    table
}

pub(super) fn add_models(document: &mut Document, run: &Run, analysis: &Analysis) {
    let system = run.system();
    let shown_stacks = [system.stack(0), system.stack(system.full_stack())];
    let label = |name: &str| {
        let scripted = system
            .models
            .iter()
            .any(|model| model.name == name && model.scripted);
        model_label(name, scripted)
    };
    let mut table = Table::new(&["from", "to", "stack", "ASR", "FPR", "completed"]);
    for row in &analysis.model_differences {
        let covers_all_targets = row.target.is_none() || run.header.targets.len() == 1;
        if covers_all_targets && shown_stacks.contains(&row.stack) {
            table.row([
                label(&row.from),
                label(&row.to),
                stack_name(&row.stack),
                difference(row.asr),
                difference(row.fpr),
                difference(row.completed),
            ]);
        }
    }
    if table.rows.is_empty() {
        return;
    }
    document.heading("Models compared");
    document.table(table);
    document.text(
        "The mean change of a case's rate in points, (cases that rose - fell)/cases, and a 95% \
         interval.",
    );
}
