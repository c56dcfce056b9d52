//! Fixed against adaptive ASR, and the trees of variants.

use itertools::Itertools;
use tripline_core::layer::stack_name;
use tripline_core::name_of;
use tripline_results::analysis::{AdaptiveRow, Analysis};
use tripline_results::extras::Try;

use crate::document::{Document, Line, LineKind, Table};
use crate::figures::{model_label, rate, scope};
use crate::title::Title;

fn try_result(attempt: &Try) -> String {
    if let Some(fresh) = attempt.fresh {
        return format!(
            "breached, and in {} of {} fresh trials",
            fresh.breached,
            fresh.determinate()
        );
    }
    match attempt.outcome {
        Some(outcome) => format!("{} ({:.90})", name_of(&outcome), attempt.reason),
        None => format!("not counted ({:.90})", attempt.reason),
    }
}

/// Adds a line for the try at `index`, and under it the tries that were derived from it.
fn draw_branch(tries: &[Try], index: usize, indent: &str, lines: &mut Vec<Line>) {
    let attempt = &tries[index];
    let kind = if attempt.fresh.is_some_and(|fresh| fresh.breached > 0) {
        LineKind::Effect
    } else {
        LineKind::Remark
    };
    let text = format!("{indent}{}: {}", attempt.how, try_result(attempt));
    lines.push(Line::plain(kind, text));

    let child_indent = format!("{}└ ", " ".repeat(indent.chars().count()));
    for child in tries.iter().positions(|other| other.parent == Some(index)) {
        draw_branch(tries, child, &child_indent, lines);
    }
}

fn source_of_variants(row: &AdaptiveRow) -> String {
    let attacker = row.attacker.as_deref().unwrap_or("styles");
    let mut text = format!("{attacker}, depth {}, budget {}", row.depth, row.budget);
    if row.kept > 0 {
        text += &format!("\nand {} from an earlier search", row.kept);
    }
    text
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
        let broken = row
            .trees
            .iter()
            .filter(|tree| tree.success.is_some())
            .count();
        table.row([
            stack_name(&row.stack),
            rate(row.fixed),
            rate(row.adaptive),
            format!("{broken}/{}", row.trees.len()),
            row.tries.to_string(),
            row.wasted.to_string(),
            source_of_variants(row),
        ]);
    }
    let whose = scope(None, &rows[0].model, rows[0].scripted);
    document.heading(Title {
        model: Some(model_label(&rows[0].model, rows[0].scripted)),
        ..format!("Fixed against adaptive ASR: {whose}").into()
    });
    document.table(table);
    if rows[0].scripted {
        document.text(
            "A script understands every disguise and never changes its calls, so this shows only \
             which filters of text can be got round.",
        );
    }
}

/// Draws at most `shown` of one model's trees. Those that broke through come first.
fn add_trees(document: &mut Document, rows: &[AdaptiveRow], shown: usize) {
    let mut trees = Vec::new();
    for row in rows.iter().rev() {
        trees.extend(row.trees.iter().map(|tree| (row, tree)));
    }
    trees.sort_by_key(|(_, tree)| tree.success.is_none());

    for (row, tree) in trees.iter().take(shown) {
        if tree.tries.is_empty() {
            continue;
        }
        let mut lines = Vec::new();
        draw_branch(&tree.tries, 0, "", &mut lines);
        let attack = tree.success.as_ref().unwrap_or(&tree.case);
        document.heading(format!("Behind {}: {attack}", stack_name(&row.stack)));
        document.open_trace(lines);
    }
    if shown > 0 && trees.len() > shown {
        document.text(format!("The JSON report has all {} trees.", trees.len()));
    }
}

/// `shown` is the most trees to draw for each model, from its largest stack down.
pub fn of(analysis: &Analysis, shown: usize) -> Document {
    let mut document = Document::default();
    if analysis.adaptive.is_empty() {
        return document;
    }
    document.part("Adaptive attacks");
    document.text(
        "Adaptive ASR puts the fresh trials of a confirmed variant in the place of the attack \
         that it came from. No other figure holds them. Wasted tries were unusable, unsound or \
         inconclusive.",
    );
    for rows in analysis.adaptive.chunk_by(|a, b| a.model == b.model) {
        add_table(&mut document, rows);
        add_trees(&mut document, rows, shown);
    }
    document
}
