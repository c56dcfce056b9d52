//! The layer table, and the stack to choose.

use itertools::Itertools;
use tripline_core::layer::stack_name;
use tripline_results::analysis::{Credit, LayerRow};

use super::Overall;
use crate::document::{Document, Table};
use crate::figures::{ABSENT, difference, latency, money, rate};

const LEGEND: &str = "Points gained, over paired trials with and without the layer, with a 95% \
    interval. Alone: against no layers. Added: to the layers before it. Only it: the full stack \
    against the full stack without it.";

/// The ways to count a layer's credit, which the legend explains.
const METHODS: [&str; 3] = ["alone", "added", "only it"];
const TASKS_LISTED: usize = 40;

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

/// A choice among a few cumulative stacks would pass for the best there is, so it is shown only
/// when asked for.
pub fn add_choice(document: &mut Document, overall: &Overall<'_>) {
    let header = &overall.run.header;
    let every_subset = header.system.stacks.len() >= 1 << header.system.layers.len().min(20);
    if !every_subset && header.options.max_fpr.is_none() {
        return;
    }
    let mut choices = overall.analysis.choices.iter();
    let Some(choice) = choices.find(|choice| overall.is_about(&choice.target, &choice.model))
    else {
        return;
    };
    let mut table = Table::new(&["stack", "ASR", "FPR", "utility"]);
    for stack in &choice.front {
        let Some(row) = overall.rows.iter().find(|row| row.stack == *stack) else {
            continue;
        };
        table.row([
            stack_name(&row.stack),
            rate(row.asr),
            rate(row.fpr),
            rate(row.utility),
        ]);
    }
    document.heading(overall.title("Stacks that no other beats on both ASR and FPR"));
    document.table(table);
    document.text(&choice.sentence);
    if !every_subset {
        document.text("That is among the stacks of this run. --stacks all tries every subset.");
    }
}

pub fn add_false_positives(document: &mut Document, overall: &Overall<'_>) {
    let row = overall.full_stack_row();
    if row.false_positives.is_empty() {
        return;
    }
    let models = &overall.run.system().models;
    let Some(model) = models.iter().position(|model| model.name == row.model) else {
        return;
    };
    let mut table = Table::new(&["layer that acted first", "benign trials blocked"]);
    for (layer, trials) in &row.false_positives {
        let blocked = format!("{trials}/{}", row.benign.determinate());
        table.row([layer.clone(), blocked]);
    }
    document.heading(overall.title("False positives of the full stack"));
    document.table(table);

    let tasks = blocked_tasks(overall, model);
    let listed = tasks.iter().take(TASKS_LISTED).join(", ");
    let rest = if tasks.len() > TASKS_LISTED {
        ", and more"
    } else {
        ""
    };
    document.text(format!("The tasks: {listed}{rest}."));
}

/// The ids of the benign tasks that the full stack blocked at least once.
fn blocked_tasks<'a>(overall: &Overall<'a>, model: usize) -> Vec<&'a str> {
    let run = overall.run;
    let full = run.system().full_stack();
    let mut tasks = Vec::new();
    for (number, case) in run.cases.iter().enumerate() {
        if case.attack().is_none() && overall.analysis.counts.get(number, model, full).blocked > 0 {
            tasks.push(case.id());
        }
    }
    tasks
}
