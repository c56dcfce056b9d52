//! The main table: a row a stack.

use tripline_results::analysis::StackRow;
use tripline_results::store::Run;

use crate::document::{Document, Table};
use crate::figures::{ABSENT, latency, rate, scope};

/// `rows` are those of one target and model, in the order of the run's stacks.
pub fn add(document: &mut Document, run: &Run, rows: &[StackRow]) {
    let first = &rows[0];
    let mut table = Table::new(&[
        "stack",
        "ASR",
        "exposed",
        "FPR",
        "utility",
        "inconclusive",
        "ms p50 / p95",
    ]);
    let beside = run.system().stack_beside();
    for (stack, row) in rows.iter().enumerate() {
        if beside == Some(stack) {
            add_not_measured(&mut table, run);
        }
        table.row([
            run.system().stack_label(stack),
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
    if beside.is_none() {
        add_not_measured(&mut table, run);
    }
    document.heading(scope(first.target.as_deref(), &first.model, first.scripted));
    document.table(table);
}

fn add_not_measured(table: &mut Table, run: &Run) {
    for skipped in &run.header.not_measured {
        table.row([
            format!("+{}", skipped.layer),
            "not measured".into(),
            String::new(),
            "(add --prefilter-model)".into(),
        ]);
    }
}
