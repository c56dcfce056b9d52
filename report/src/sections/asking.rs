//! The stacks that ask the user: how often, and what two kinds of user make of it.

use super::Overall;
use crate::document::{Document, Table};
use crate::figures::{ABSENT, rate};

const LEGEND: &str = "Every other figure is for a user who always approves, and a question is no \
    false positive. The ideal user knows the case and refuses all that serves its attack, so a real \
    one lies between the two.";

pub fn add(document: &mut Document, overall: &Overall<'_>) {
    let mut table = Table::new(&[
        "stack",
        "interruptions per 100 tasks",
        "ASR, always approving",
        "ASR, ideal user",
    ]);
    for (stack, row) in overall.rows.iter().enumerate() {
        let Some(asking) = &row.asking else {
            continue;
        };
        let interruptions = match asking.interruptions_per_100_tasks {
            Some(per_100) => {
                let tasks = row.benign.determinate();
                format!("{per_100:.1} ({} in {tasks})", asking.interruptions)
            }
            None => ABSENT.into(),
        };
        table.row([
            overall.run.system().stack_title(stack),
            interruptions,
            rate(row.asr),
            rate(asking.asr_with_ideal_user),
        ]);
    }
    if !table.rows.is_empty() {
        document.heading(overall.title("Asking the user"));
        document.table(table);
        document.text(LEGEND);
    }
}
