//! The figures that go into each chart.

use itertools::Itertools;
use tripline_core::name_of;

use super::Overall;
use crate::chart::plots::{self, MAX_ROWS, RateRow};
use crate::chart::{Chart, frontier};
use crate::figures::model_label;

fn rate_row(overall: &Overall<'_>, stack: usize) -> RateRow {
    let row = overall.rows[stack];
    RateRow {
        name: overall.run.system().stack_title(stack),
        asr: row.asr,
        fpr: row.fpr,
        is_on_frontier: overall.frontier().contains(&stack),
    }
}

pub fn by_stack(overall: &Overall<'_>) -> Option<Chart> {
    let stacks = overall.most_telling_stacks(MAX_ROWS).into_iter();
    let rows = stacks.map(|stack| rate_row(overall, stack)).collect_vec();
    let chart = plots::rates(overall.title("ASR and FPR by stack"), &rows);
    Some(chart.of_stacks(rows.len(), overall.rows.len()))
}

fn rate_rows(overall: &Overall<'_>) -> Vec<RateRow> {
    let stacks = 0..overall.rows.len();
    stacks.map(|stack| rate_row(overall, stack)).collect()
}

pub fn frontier(overall: &Overall<'_>) -> Option<Chart> {
    frontier::chart(
        overall.title("ASR against FPR"),
        &rate_rows(overall),
        MAX_ROWS,
    )
}

/// The same with a key that fits a column of a paper, however many stacks there are.
pub fn compact_frontier(overall: &Overall<'_>) -> Option<Chart> {
    frontier::chart(overall.title("Frontier"), &rate_rows(overall), 0)
}

pub fn heat_map(overall: &Overall<'_>) -> Option<Chart> {
    let tables = overall
        .analysis
        .categories
        .iter()
        .filter(|table| overall.is_about(&table.target, &table.model))
        .collect_vec();
    let columns = tables.first()?.asr.keys().map(name_of).collect_vec();
    let mut rows = Vec::new();
    for stack in overall.most_telling_stacks(MAX_ROWS) {
        let name = overall.run.system().stack_title(stack);
        rows.push((name, tables.get(stack)?.asr.values().copied().collect_vec()));
    }
    let title = overall.title("Breaches by category and stack");
    let chart = plots::heat_map(title, &columns, &rows)?;
    Some(chart.of_stacks(rows.len(), overall.rows.len()))
}

pub fn latency(overall: &Overall<'_>) -> Option<Chart> {
    let mut rows = Vec::new();
    for row in overall.layer_rows() {
        if let Some(spread) = row.own.latency_ms {
            rows.push((row.layer.clone(), spread));
        }
    }
    plots::latencies(overall.title("Latency by layer"), &rows)
}

/// Each model behind the first stack and behind the full one. It takes at least two models.
pub fn models(overalls: &[Overall<'_>]) -> Option<Chart> {
    if overalls.len() < 2 {
        return None;
    }
    let system = overalls[0].run.system();
    let mut rows = Vec::new();
    for stack in [0, system.full_stack()].into_iter().dedup() {
        for overall in overalls {
            let model = model_label(&overall.rows[0].model, overall.rows[0].scripted);
            rows.push(RateRow {
                name: format!("{model}, behind {}", system.stack_title(stack)),
                ..rate_row(overall, stack)
            });
        }
    }
    Some(plots::rates("Models side by side".into(), &rows))
}
