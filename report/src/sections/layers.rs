//! The layer table, and the stack to choose.

use itertools::Itertools;
use tripline_results::analysis::{Credit, LayerRow};

use super::Overall;
use crate::document::{Document, Table};
use crate::figures::{ABSENT, difference, latency, money, rate};

pub const FRONTIER: &str = "Stacks that no other beats";

const LEGEND: &str = "Each figure is the change in points between paired trials with and without \
    the layer, with a 95% interval. \"On its own\" compares the layer with no layers. \"Only by this \
    layer\" compares the full stack with the full stack without it.";

/// The ways to count a layer's credit, which the legend explains.
const METHODS: [&str; 3] = [
    "on its own",
    "added to the layers before it",
    "only by this layer",
];

fn name(row: &LayerRow) -> String {
    format!("{}{}", row.layer, if row.ideal { " (ideal)" } else { "" })
}

pub fn add(document: &mut Document, overall: &Overall<'_>) {
    let rows = overall.layer_rows();
    if rows.is_empty() {
        return;
    }
    document.heading(overall.title("What each layer earns"));
    // The layers of the stack beside the others are not what the run sets out to compare.
    let system = overall.run.system();
    let beside = system.stack_beside().map(|stack| system.stack(stack));
    let mut compared = rows.clone();
    compared.retain(|row| !beside.iter().flatten().contains(&row.layer));
    add_credits(document, &compared);
    document.heading(overall.title("What each layer costs"));
    add_costs(document, &rows);
}

fn add_credits(document: &mut Document, rows: &[&LayerRow]) {
    let mut table = Table::new(&[
        "layer",
        "counted",
        "attacks stopped",
        "benign blocked",
        "tasks broken",
    ]);
    let mut missing = Vec::new();
    for row in rows {
        let credits = [&row.alone, &row.added, &row.left_out];
        for (method, credit) in METHODS.into_iter().zip(credits) {
            match credit {
                Some(credit) => table.row(credit_cells(row, method, credit)),
                None => missing.push(method),
            }
        }
    }
    if !table.rows.is_empty() {
        document.table(table);
        document.text(LEGEND);
    }
    if !missing.is_empty() {
        let methods = METHODS
            .into_iter()
            .filter(|method| missing.contains(method))
            .join("\" or \"");
        document.text(format!(
            "These stacks cannot show every layer's \"{methods}\". Run with --stacks each for \
             that, or --stacks all to be recommended a stack too."
        ));
    }
}

fn credit_cells(row: &LayerRow, method: &str, credit: &Credit) -> [String; 5] {
    let if_measurable = |change| {
        if row.measurable {
            difference(change)
        } else {
            "needs a real model".into()
        }
    };
    [
        name(row),
        method.into(),
        if_measurable(credit.attacks_stopped),
        difference(credit.benign_blocked),
        if_measurable(credit.tasks_broken),
    ]
}

fn add_costs(document: &mut Document, rows: &[&LayerRow]) {
    let mut table = Table::new(&[
        "layer",
        "own ms p50 / p95",
        "tokens a trial",
        "cost of 1,000 trials",
    ]);
    for row in rows {
        let tokens = match row.own.tokens {
            Some(tokens) => format!("{tokens:.0}"),
            None => ABSENT.into(),
        };
        let cost = match row.own.cost {
            Some(cost) => money(cost * 1000.0),
            None if row.own.tokens.is_some() => "set `prices`".into(),
            None => ABSENT.into(),
        };
        table.row([name(row), latency(row.own.latency_ms), tokens, cost]);
    }
    document.table(table);
}

pub fn add_frontier(document: &mut Document, overall: &Overall<'_>) {
    let mut table = Table::new(&["stack", "ASR", "FPR", "utility"]);
    for &stack in overall.frontier() {
        let row = overall.rows[stack];
        table.row([
            overall.run.system().stack_title(stack),
            rate(row.asr),
            rate(row.fpr),
            rate(row.utility),
        ]);
    }
    if table.rows.is_empty() {
        return;
    }
    document.heading(overall.title(FRONTIER));
    document.table(table);
    document.text(
        "For each of these, no other stack is as good on both ASR and FPR, and better on one.",
    );
    if let Some(choice) = overall.choice_asked_for() {
        document.text(&choice.sentence);
    }
    if !overall.has_every_subset() {
        document.text("That is among the stacks of this run. --stacks all tries every subset.");
    }
}
