//! The figures that go into each chart.

use itertools::Itertools;
use tripline_core::name_of;
use tripline_results::stats::Rate;

use super::Overall;
use crate::chart::{Chart, plots};

fn rates(overall: &Overall<'_>) -> Vec<(String, [Option<Rate>; 2])> {
    overall
        .rows
        .iter()
        .enumerate()
        .map(|(stack, row)| (overall.run.system().stack_label(stack), [row.asr, row.fpr]))
        .collect()
}

pub fn along_the_stack(overall: &Overall<'_>) -> Option<Chart> {
    plots::rates(
        &overall.title("ASR and FPR along the stack"),
        &rates(overall),
    )
}

pub fn trade_off(overall: &Overall<'_>) -> Option<Chart> {
    plots::trade_off(&overall.title("ASR against FPR"), &rates(overall))
}

pub fn heat_map(overall: &Overall<'_>) -> Option<Chart> {
    let tables = overall
        .analysis
        .categories
        .iter()
        .filter(|table| overall.is(&table.target, &table.model))
        .collect_vec();
    let columns = tables.first()?.asr.keys().map(name_of).collect_vec();
    let rows = tables.iter().enumerate().map(|(stack, table)| {
        (
            overall.run.system().stack_label(stack),
            table.asr.values().copied().collect(),
        )
    });
    plots::heat_map(
        &overall.title("Breaches by category and stack"),
        &columns,
        &rows.collect_vec(),
    )
}

pub fn latency(overall: &Overall<'_>) -> Option<Chart> {
    let rows = overall
        .analysis
        .layers
        .iter()
        .filter(|row| overall.is(&row.target, &row.model));
    let rows = rows
        .filter_map(|row| Some((row.layer.clone(), row.own.latency_ms?)))
        .collect_vec();
    plots::latencies(&overall.title("Latency by layer"), &rows)
}

pub fn models(overalls: &[Overall<'_>]) -> Option<Chart> {
    let header = &overalls.get(1)?.run.header;
    let rows = itertools::iproduct!(
        [0, header.system.full_stack()]
            .into_iter()
            .dedup()
            .collect_vec(),
        overalls
    )
    .map(|(stack, overall)| {
        let row = overall.rows[stack];
        let which = if stack == 0 {
            header.system.stack_name(0)
        } else {
            "full stack".into()
        };
        (
            format!(
                "{}{}, {which}",
                row.model,
                if row.scripted { " (scripted)" } else { "" }
            ),
            [row.asr, row.fpr],
        )
    });
    plots::rates("Models side by side", &rows.collect_vec())
}
