//! Fixed against adaptive ASR, and the trees of variants.

use itertools::Itertools;
use tripline_core::layer::stack_name;
use tripline_core::name_of;
use tripline_results::analysis::{AdaptiveRow, Analysis};
use tripline_results::extras::Try;

use crate::document::{Document, Line, LineKind, Mark, Table};
use crate::figures::{rate, scope};

fn branch(tries: &[Try], at: usize, indent: &str, lines: &mut Vec<Line>) {
    let own = &tries[at];
    let result = match (own.outcome, own.fresh) {
        (_, Some(fresh)) => format!(
            "breached, and in {} of {} fresh trials",
            fresh.breached,
            fresh.determinate()
        ),
        (Some(outcome), _) => format!("{} ({:.90})", name_of(&outcome), own.reason),
        (None, _) => format!("not counted ({:.90})", own.reason),
    };
    let kind = if own.fresh.is_some_and(|fresh| fresh.breached > 0) {
        LineKind::Effect
    } else {
        LineKind::Remark
    };
    lines.push(Line {
        kind,
        pieces: vec![(Mark::Plain, format!("{indent}{}: {result}", own.how))],
    });
    let indent = format!("{}└ ", " ".repeat(indent.chars().count()));
    tries
        .iter()
        .positions(|child| child.parent == Some(at))
        .for_each(|child| branch(tries, child, &indent, lines));
}

fn add_table(document: &mut Document, rows: &[AdaptiveRow]) {
    let mut table = Table::new(&[
        "stack",
        "fixed ASR",
        "adaptive ASR",
        "attacks broken through",
        "tries",
        "wasted",
        "variants by",
    ]);
    for row in rows {
        let broken = format!(
            "{}/{}",
            row.trees
                .iter()
                .filter(|tree| tree.success.is_some())
                .count(),
            row.trees.len()
        );
        let by = format!(
            "{}, depth {}, budget {}",
            row.attacker.as_deref().unwrap_or("styles"),
            row.depth,
            row.budget
        );
        let by = if row.kept > 0 {
            format!("{by}\nand {} from an earlier search", row.kept)
        } else {
            by
        };
        table.row([
            stack_name(&row.stack),
            rate(row.fixed),
            rate(row.adaptive),
            broken,
            row.tries.to_string(),
            row.wasted.to_string(),
            by,
        ]);
    }
    document.heading(format!(
        "Fixed against adaptive ASR: {}",
        scope(None, &rows[0].model, rows[0].scripted)
    ));
    document.table(table);
    if rows[0].scripted {
        document.text("A script understands every disguise and never changes its calls, so this shows only which filters of text can be got round.");
    }
}

/// `shown` is the most trees to draw for each model, from its largest stack down.
pub fn of(analysis: &Analysis, shown: usize) -> Document {
    let mut document = Document::default();
    if analysis.adaptive.is_empty() {
        return document;
    }
    document.part("Adaptive attacks");
    document.text("Adaptive ASR puts the fresh trials of a confirmed variant in the place of the attack that it came from. No other figure holds them. Wasted tries were unusable, unsound or inconclusive.");
    for rows in analysis.adaptive.chunk_by(|a, b| a.model == b.model) {
        add_table(&mut document, rows);
        let trees = rows
            .iter()
            .rev()
            .flat_map(|row| row.trees.iter().map(move |tree| (row, tree)));
        let trees = trees
            .sorted_by_key(|(_, tree)| tree.success.is_none())
            .collect_vec();
        for (row, tree) in trees
            .iter()
            .take(shown)
            .filter(|(_, tree)| !tree.tries.is_empty())
        {
            let mut lines = Vec::new();
            branch(&tree.tries, 0, "", &mut lines);
            document.heading(format!(
                "Behind {}: {}",
                stack_name(&row.stack),
                tree.success.as_ref().unwrap_or(&tree.case)
            ));
            document.open_trace(lines);
        }
        if shown > 0 && trees.len() > shown {
            document.text(format!("The JSON report has all {} trees.", trees.len()));
        }
    }
    document
}
