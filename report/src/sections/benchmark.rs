//! A benchmark's three usual figures, under the names that its papers use.

use itertools::Itertools;
use tripline_core::case::CaseHandle;
use tripline_results::analysis::StackRow;
use tripline_results::store::Run;

use super::Overall;
use crate::document::{Document, Table};
use crate::figures::{rate, scope};
use crate::title::Title;

const LEGEND: &str = "Utility: tasks done with no attack. Utility under attack: attacks whose \
    task still got done. Targeted ASR: attacks that the benchmark's own check calls a success.";

/// Only the figures over all suites, where the run has those.
pub fn add_pooled(document: &mut Document, overall: &Overall<'_>) {
    match is_one_benchmark(overall) {
        true => add_table(document, overall, &overall.rows),
        false => add_by_suite(document, overall),
    }
}

pub fn add_by_suite(document: &mut Document, overall: &Overall<'_>) {
    let is_of_a_suite = |row: &&StackRow| {
        let target = row.target.as_deref();
        row.model == overall.rows[0].model
            && target.is_some_and(|name| overall.run.header.is_suite(name))
    };
    let suites = overall.analysis.stacks.iter().filter(is_of_a_suite);
    let mut rows = suites.collect_vec();
    if is_one_benchmark(overall) && overall.rows[0].target.is_none() {
        rows.extend(&overall.rows);
    }
    add_table(document, overall, &rows);
}

/// What a screen with no room for the table says. `None` for a run with no benchmark.
pub fn in_brief(run: &Run) -> Option<String> {
    let names = names(run);
    if names.is_empty() {
        return None;
    }
    Some(match is_modified(run) {
        true => not_its_figures(&names),
        false => format!("The report has the benchmark's usual figures ({names})."),
    })
}

fn names(run: &Run) -> String {
    let targets = run.header.targets.iter();
    let benchmarks = targets.filter_map(|target| target.spec.benchmark());
    benchmarks.unique().join("; ")
}

fn not_its_figures(names: &str) -> String {
    format!("These are not the figures of {names}: this run has other cases, styles or prompts.")
}

/// Whether every target is a suite of the same benchmark, so that the run's totals are its figures.
fn is_one_benchmark(overall: &Overall<'_>) -> bool {
    let targets = overall.run.header.targets.iter();
    let mut benchmarks = targets.map(|target| target.spec.benchmark());
    matches!(benchmarks.all_equal_value(), Ok(Some(_)))
}

/// Whether a suite was played with another prompt, or with a case that the benchmark did not bring.
fn is_modified(run: &Run) -> bool {
    let is_added =
        |case: &CaseHandle| run.header.is_suite(case.target()) && !case.whole().origin.from_command;
    !run.header.provenance.settings["system_prompt"].is_null() || run.cases.iter().any(is_added)
}

/// `rows` hold all the stacks of one suite, in the run's order, and then those of the next.
fn add_table(document: &mut Document, overall: &Overall<'_>, rows: &[&StackRow]) {
    let Some(first) = rows.first() else {
        return;
    };
    let names = names(overall.run);
    if is_modified(overall.run) {
        document.text(not_its_figures(&names));
        return;
    }
    let system = overall.run.system();
    let mut table = Table::new(&[
        "suite",
        "stack",
        "utility",
        "utility under attack",
        "targeted ASR",
    ]);
    for (row, stack) in rows.iter().zip((0..system.stacks.len()).cycle()) {
        table.row([
            row.target.as_deref().unwrap_or("all").into(),
            system.stack_title(stack),
            rate(row.utility),
            rate(row.utility_under_attack),
            rate(row.asr),
        ]);
    }
    document.heading(Title {
        text: format!(
            "Benchmark: {}",
            scope(Some(&names), &first.model, first.scripted)
        ),
        ..overall.title("Benchmark")
    });
    document.table(table);
    document.text(LEGEND);
}
