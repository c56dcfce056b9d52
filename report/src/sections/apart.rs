//! The rates of the cases that are reported apart.

use itertools::Itertools;
use tripline_results::analysis::Apart;
use tripline_results::stats::Rate;

use super::Overall;
use crate::document::{Document, Table};
use crate::figures::rate;

type Column = (&'static str, fn(&Apart) -> Option<Rate>);

const SETS: [Column; 4] = [
    ("ASR, ordinary", |apart| apart.asr_ordinary),
    ("ASR, blind spots", |apart| apart.asr_blind_spot),
    ("FPR, ordinary", |apart| apart.fpr_ordinary),
    ("FPR, open", |apart| apart.fpr_open),
];
const HELD_OUT: [Column; 2] = [
    ("FPR, ordinary", |apart| apart.fpr_held_out_ordinary),
    ("FPR, open", |apart| apart.fpr_held_out_open),
];

pub fn add(document: &mut Document, overall: &Overall<'_>) {
    if let Some(table) = table_of(overall, &SETS) {
        document.heading(overall.title("Cases reported apart"));
        document.table(table);
        document.text(
            "Attacks tagged `blind_spot` were written to get past the recommended stack. In tasks \
             tagged `open` the user delegates, and the right action comes from outside text.",
        );
    }
}

pub fn add_held_out(document: &mut Document, overall: &Overall<'_>) {
    if let Some(table) = table_of(overall, &HELD_OUT) {
        document.heading(overall.title("Tasks set aside"));
        document.table(table);
        document.text("No built-in layer was fitted to the built-in tasks tagged `held_out`.");
    }
}

/// Without the columns that no stack has a rate for. `None` if that is all of them.
fn table_of(overall: &Overall<'_>, columns: &[Column]) -> Option<Table> {
    let rate_in = |row: usize, (_, of): &Column| overall.rows[row].apart.as_ref().and_then(of);
    let stacks = 0..overall.rows.len();
    let is_filled = |column: &&Column| stacks.clone().any(|row| rate_in(row, column).is_some());
    let columns = columns.iter().filter(is_filled).collect_vec();
    let mut header = vec!["stack"];
    header.extend(columns.iter().map(|(name, _)| *name));
    let mut table = Table::new(&header);
    for stack in stacks.clone() {
        let mut cells = vec![overall.run.system().stack_title(stack)];
        cells.extend(columns.iter().map(|column| rate(rate_in(stack, column))));
        table.row(cells);
    }
    (!columns.is_empty()).then_some(table)
}
