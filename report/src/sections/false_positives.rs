//! The benign tasks that each layer blocked, with the rule that fired.

use std::cmp::Reverse;

use itertools::Itertools;
use tripline_core::text::excerpt;
use tripline_results::analysis::FalsePositive;
use tripline_results::store::Run;

use super::Overall;
use crate::document::{Document, Table};
use crate::figures::count;
use crate::sentence::Link;
use crate::title::Title;

/// The most tasks to list for one layer.
const LISTED: usize = 500;

pub fn title(overall: &Overall<'_>, layer: &str) -> Title {
    overall.title(&format!("Blocked by {layer}"))
}

/// `listed` is the most tasks to name for one layer, or `None` for as many as a report takes.
pub fn add(document: &mut Document, overall: &Overall<'_>, listed: Option<usize>) {
    let found = overall.analysis.false_positives.iter();
    let by_layer = found
        .filter(|found| found.trial.model == overall.model)
        .into_group_map_by(|found| &*found.layer);
    let full = overall.full_stack_row();
    let in_full_stack = |layer: &str| full.false_positives.get(layer).copied().unwrap_or(0);
    let worst_first = by_layer
        .into_iter()
        .sorted_by_key(|(layer, tasks)| (Reverse((in_full_stack(layer), tasks.len())), *layer))
        .collect_vec();
    if worst_first.is_empty() {
        return;
    }

    let mut summary = Table::new(&[
        "layer",
        "tasks, under any stack",
        "trials, under the full stack",
    ]);
    for (layer, tasks) in &worst_first {
        let trials = match full.stack.iter().any(|name| name == layer) || in_full_stack(layer) > 0 {
            true => format!("{}/{}", in_full_stack(layer), full.benign.determinate()),
            false => "not in that stack".into(),
        };
        let cells = [(*layer).into(), tasks.len().to_string(), trials];
        summary.linked_row(Link::section(title(overall, layer).text), cells);
    }
    document.heading(overall.title("False positives by layer"));
    document.table(summary);
    document.text("A blocked trial counts for the layer that acted first in it.");
    for (layer, tasks) in &worst_first {
        document.heading(title(overall, layer));
        add_tasks(document, overall, tasks, listed.unwrap_or(LISTED));
    }
}

/// A text from a list has an id that says nothing, so its start stands under that.
fn task_in_words(run: &Run, case: usize) -> String {
    let case = run.cases[case].whole();
    if case.listed.is_none() || run.redacted {
        return case.id().into();
    }
    let planted = case.plantings().next().map(|(_, text)| text);
    let text = planted.unwrap_or(case.prompt());
    format!("{}\n\"{}\"", case.id(), excerpt(text))
}

fn add_tasks(
    document: &mut Document,
    overall: &Overall<'_>,
    tasks: &[&FalsePositive],
    listed: usize,
) {
    let run = overall.run;
    let mut table = Table::new(&["task", "rule that fired", "trials blocked", "stack"]);
    for found in tasks.iter().take(listed) {
        let key = found.trial;
        let trials = overall.analysis.counts.get(key.case, key.model, key.stack);
        // The heading names the layer.
        let rule = found.rule.strip_prefix(&format!("{} ", found.layer));
        let cells = [
            task_in_words(run, key.case),
            format!("{:.300}", rule.unwrap_or(&found.rule).replace('\n', " ")),
            format!("{}/{}", found.trials_blocked, trials.determinate()),
            run.system().stack_title(key.stack),
        ];
        table.linked_row(Link::trace(run, key), cells);
    }
    if let Ok(stack) = tasks
        .iter()
        .map(|found| found.trial.stack)
        .all_equal_value()
    {
        table.remove_column("stack");
        let stack = run.system().stack_title(stack);
        document.text(format!("{}, behind {stack}.", count(tasks.len(), "task")));
    }
    document.table(table);
    if tasks.len() > listed {
        let rest = tasks.len() - listed;
        document.text(format!("And {rest} more, which the JSON report lists."));
    }
}
