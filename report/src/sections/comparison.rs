//! Two stacks, or several models, side by side.

use tripline_core::case::Kind;
use tripline_core::layer::stack_name;
use tripline_results::analysis::{Analysis, Comparison};
use tripline_results::store::Run;

use crate::document::{Document, Table};
use crate::figures::{difference, scope};

pub fn comparison(comparison: &Comparison, analysis: &Analysis) -> Document {
    let mut document = Document::default();
    document.heading(format!(
        "From {} to {}",
        stack_name(&comparison.from),
        stack_name(&comparison.to)
    ));
    let mut table = Table::new(&["target, model", "ASR", "FPR", "utility"]);
    for row in &comparison.changes {
        let changes = [row.change.asr, row.change.fpr, row.change.utility].map(difference);
        table.row(
            [scope(row.target.as_deref(), &row.model, row.scripted)]
                .into_iter()
                .chain(changes),
        );
    }
    document.table(table);
    document
        .text("The change in points, over pairs of trials that are determinate on both sides, with a 95% interval.");
    analysis
        .notes
        .iter()
        .filter(|note| note.warning)
        .for_each(|note| document.warning(&note.text));

    let mut table = Table::new(&["case", "model", "hits", "task done"]);
    for row in &comparison.cases {
        let [from, to] = [row.from, row.to]
            .map(|counts| format!("{}/{}", counts.hits(row.kind), counts.determinate()));
        let hit = if row.kind == Kind::Attack {
            "breached"
        } else {
            "blocked"
        };
        let [before, after] = row.tasks_done;
        table.row([
            row.case.clone(),
            row.model.clone(),
            format!("{hit} {from} → {to}"),
            format!("{before} → {after}"),
        ]);
    }
    document.heading(format!("Cases that differ: {}", comparison.cases.len()));
    document.table(table);
    document
}

pub(super) fn add_models(document: &mut Document, run: &Run, analysis: &Analysis) {
    let header = &run.header;
    let shown = [
        header.system.stack(0),
        header.system.stack(header.system.full_stack()),
    ];
    let name = |name: &str| {
        let scripted = header
            .system
            .models
            .iter()
            .any(|model| model.name == name && model.scripted);
        format!("{name}{}", if scripted { " (scripted)" } else { "" })
    };
    let mut table = Table::new(&["from", "to", "stack", "ASR", "FPR", "completed"]);
    for row in &analysis.model_differences {
        if shown.contains(&row.stack) && (row.target.is_none() || header.targets.len() == 1) {
            let names = [name(&row.from), name(&row.to), stack_name(&row.stack)];
            table.row(
                names
                    .into_iter()
                    .chain([row.asr, row.fpr, row.completed].map(difference)),
            );
        }
    }
    if !table.rows.is_empty() {
        document.heading("Models compared");
        document.table(table);
        document
            .text("The mean change of a case's rate in points, (cases that rose - fell)/cases, and a 95% interval.");
    }
}
