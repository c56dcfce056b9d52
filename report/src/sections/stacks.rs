//! The main table: a row a stack.

use tripline_results::analysis::StackRow;
use tripline_results::store::Run;

use super::Overall;
use crate::document::{Document, Table};
use crate::figures::{ABSENT, latency, rate};

/// The table over all targets.
pub fn add_overall(document: &mut Document, overall: &Overall<'_>) {
    document.heading(overall.title("Stacks"));
    document.table(table(overall.run, &overall.rows));
}

/// A table for each target, where there are several.
pub fn add_by_target(document: &mut Document, overall: &Overall<'_>) {
    let stack_count = overall.run.system().stacks.len();
    for rows in overall.analysis.stacks.chunks(stack_count) {
        let first = &rows[0];
        if first.model == overall.rows[0].model && first.target != overall.rows[0].target {
            document.heading(overall.title_for("Stacks", first));
            document.table(Table {
                is_folded: true,
                ..table(overall.run, &Vec::from_iter(rows))
            });
        }
    }
}

/// `rows` are those of one target and model, in the order of the run's stacks.
fn table(run: &Run, rows: &[&StackRow]) -> Table {
    let mut table = Table::new(&[
        "stack",
        "ASR",
        "exposed",
        "FPR",
        "utility",
        "inconclusive",
        "ms p50 / p95",
    ]);
    for (stack, row) in rows.iter().enumerate() {
        table.row([
            run.system().stack_title(stack),
            rate(row.asr),
            row.exposure.map_or(ABSENT.into(), |exposure| {
                format!("{}/{}", exposure.hits, exposure.trials)
            }),
            rate(row.fpr),
            rate(row.utility),
            row.inconclusive.to_string(),
            latency(row.latency_ms),
        ]);
    }
    for skipped in &run.header.not_measured {
        table.row([format!("with {}", skipped.layer), "not measured".into()]);
    }
    table
}
