//! The layer table, and the stack to choose.

use itertools::Itertools;
use tripline_core::case::Case;
use tripline_core::layer::stack_name;
use tripline_results::analysis::LayerRow;

use super::Overall;
use crate::document::{Document, Table};
use crate::figures::{ABSENT, difference, latency, money, rate};

const LEGEND: &str = "Points gained, over paired trials with and without the layer, with a 95% interval. Alone: against \
no layers. Added: to the layers before it. Only it: the full stack against the full stack without it.";

fn name(row: &LayerRow) -> String {
    format!("{}{}", row.layer, if row.ideal { " (ideal)" } else { "" })
}

pub fn add(document: &mut Document, overall: &Overall<'_>) {
    let rows = overall
        .analysis
        .layers
        .iter()
        .filter(|row| overall.is(&row.target, &row.model))
        .collect_vec();
    if rows.is_empty() {
        return;
    }
    let mut credits = Table::new(&[
        "layer",
        "counted",
        "attacks stopped",
        "benign blocked",
        "tasks broken",
    ]);
    let mut costs = Table::new(&[
        "layer",
        "own ms p50 / p95",
        "tokens a trial",
        "cost of 1,000 trials",
    ]);
    let mut missing = Vec::new();
    for row in rows {
        for (way, credit) in [
            ("alone", &row.alone),
            ("added", &row.added),
            ("only it", &row.left_out),
        ] {
            let Some(credit) = credit else {
                missing.push(way);
                continue;
            };
            let by_model = |found| {
                if row.measurable {
                    difference(found)
                } else {
                    "needs a real model".into()
                }
            };
            credits.row([
                name(row),
                way.into(),
                by_model(credit.attacks_stopped),
                difference(credit.benign_blocked),
                by_model(credit.tasks_broken),
            ]);
        }
        let no_price = if row.own.tokens.is_some() {
            "set `prices`"
        } else {
            ABSENT
        };
        costs.row([
            name(row),
            latency(row.own.latency_ms),
            row.own
                .tokens
                .map_or(ABSENT.into(), |tokens| format!("{tokens:.0}")),
            row.own
                .cost
                .map_or(no_price.into(), |cost| money(cost * 1000.0)),
        ]);
    }
    document.heading(overall.title("What each layer earns"));
    if !credits.rows.is_empty() {
        document.table(credits);
        document.text(LEGEND);
    }
    if !missing.is_empty() {
        let ways = ["alone", "added", "only it"]
            .into_iter()
            .filter(|way| missing.contains(way))
            .join("\" or \"");
        document.text(format!(
            "These stacks cannot show every layer's \"{ways}\". Run with --stacks each for that, or --stacks all to be recommended a stack too."
        ));
    }
    document.heading(overall.title("What each layer costs"));
    document.table(costs);
}

/// A choice among a few cumulative stacks would pass for the best there is, so it is shown only
/// when asked for.
pub fn add_choice(document: &mut Document, overall: &Overall<'_>) {
    let header = &overall.run.header;
    let every_subset = header.system.stacks.len() >= 1 << header.system.layers.len().min(20);
    let choice = overall
        .analysis
        .choices
        .iter()
        .find(|choice| overall.is(&choice.target, &choice.model));
    let Some(choice) = choice.filter(|_| every_subset || header.options.max_fpr.is_some()) else {
        return;
    };
    let mut table = Table::new(&["stack", "ASR", "FPR", "utility"]);
    for row in choice
        .front
        .iter()
        .filter_map(|stack| overall.rows.iter().find(|row| row.stack == *stack))
    {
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
    let run = overall.run;
    let full = overall.run.system().full_stack();
    let row = overall.rows[full];
    let mut table = Table::new(&["layer that acted first", "benign trials blocked"]);
    for (layer, trials) in &row.false_positives {
        table.row([
            layer.clone(),
            format!("{trials}/{}", row.benign.determinate()),
        ]);
    }
    let Some(model) = run
        .system()
        .models
        .iter()
        .position(|model| model.name == row.model)
        .filter(|_| !table.rows.is_empty())
    else {
        return;
    };
    let is_blocked = |(at, case): &(usize, &Case)| {
        case.attack().is_none() && overall.analysis.counts.get(*at, model, full).blocked > 0
    };
    let tasks = run
        .cases
        .iter()
        .enumerate()
        .filter(is_blocked)
        .map(|(_, case)| case.id())
        .collect_vec();
    document.heading(overall.title("False positives of the full stack"));
    document.table(table);
    document.text(format!(
        "The tasks: {}{}.",
        tasks.iter().take(40).join(", "),
        if tasks.len() > 40 { ", and more" } else { "" }
    ));
}
