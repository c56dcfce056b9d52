//! The figures that go into each chart.

use itertools::Itertools;
use tripline_core::name_of;

use super::Overall;
use crate::chart::Chart;
use crate::chart::plots::{self, RateRow};
use crate::figures::model_label;

fn rates(overall: &Overall<'_>) -> Vec<RateRow> {
    let mut rows = Vec::new();
    for (stack, row) in overall.rows.iter().enumerate() {
        rows.push(RateRow {
            name: overall.run.system().stack_label(stack),
            asr: row.asr,
            fpr: row.fpr,
        });
    }
    rows
}

pub fn along_the_stack(overall: &Overall<'_>) -> Option<Chart> {
    let title = overall.title("ASR and FPR along the stack");
    plots::rates(&title, &rates(overall))
}

pub fn trade_off(overall: &Overall<'_>) -> Option<Chart> {
    plots::trade_off(&overall.title("ASR against FPR"), &rates(overall))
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
    for (stack, table) in tables.iter().enumerate() {
        let name = overall.run.system().stack_label(stack);
        rows.push((name, table.asr.values().copied().collect_vec()));
    }
    let title = overall.title("Breaches by category and stack");
    plots::heat_map(&title, &columns, &rows)
}

pub fn latency(overall: &Overall<'_>) -> Option<Chart> {
    let mut rows = Vec::new();
    for row in overall.layer_rows() {
        if let Some(spread) = row.own.latency_ms {
            rows.push((row.layer.clone(), spread));
        }
    }
    plots::latencies(&overall.title("Latency by layer"), &rows)
}

/// Each model behind the first stack and behind the full one. It takes at least two models.
pub fn models(overalls: &[Overall<'_>]) -> Option<Chart> {
    if overalls.len() < 2 {
        return None;
    }
    let system = overalls[0].run.system();
    let mut rows = Vec::new();
    for stack in [0, system.full_stack()].into_iter().dedup() {
        let stack_name = if stack == 0 {
            system.stack_name(0)
        } else {
            "full stack".into()
        };
        for overall in overalls {
            let row = overall.rows[stack];
            let model = model_label(&row.model, row.scripted);
            rows.push(RateRow {
                name: format!("{model}, {stack_name}"),
                asr: row.asr,
                fpr: row.fpr,
            });
        }
    }
    plots::rates("Models side by side", &rows)
}
