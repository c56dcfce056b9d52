//! A run on one screen: its verdict, the first of the advice, and one table.

use itertools::Itertools;
use tripline_core::layer::RECOMMENDED;
use tripline_results::analysis::{Analysis, NoteCode};
use tripline_results::stats::{Rate, percent};
use tripline_results::store::Run;

use super::{Overall, advice, benchmark, conclusion, headline, layers};
use crate::document::{Document, Table};
use crate::figures::{ABSENT, count, latency, model_label};
use crate::screen::{self, stack_over_lines};

/// The most letters on a line of a stack's name.
const STACK_WIDTH: usize = 34;
const INTERVALS: &str = "Brackets hold 95% intervals.";

/// `lines_taken` are on the screen already.
pub fn brief(run: &Run, analysis: &Analysis, lines_taken: usize) -> Document {
    let overalls = Overall::all(run, analysis);
    let rates = overalls
        .iter()
        .flat_map(conclusion::about_judged_stacks)
        .collect_vec();
    let advice = advice::sentences(run, analysis, &overalls);
    screen::fit(lines_taken, |listed| {
        let mut document = Document::default();
        headline::add(&mut document, &overalls);
        // Some of these without the others would favour one model or stack. The table has them too.
        if rates.len() * 2 <= listed {
            document.list(rates.iter().cloned());
        }
        if analysis.shortfall().is_none() {
            document.list(advice.iter().take(listed.div_ceil(6)).cloned());
        }
        add_table(&mut document, &overalls, listed);
        add_notes(&mut document, run, analysis, listed.div_ceil(3));
        add_warnings(&mut document, analysis, listed);
        document
    })
}

fn add_table(document: &mut Document, overalls: &[Overall<'_>], listed: usize) {
    let Some(first) = overalls.first() else {
        return;
    };
    let system = first.run.system();
    let shows_frontier = overalls
        .iter()
        .all(|overall| overall.choice_asked_for().is_some());
    let room = listed.div_ceil(overalls.len());
    let header = [
        "stack",
        "model",
        "ASR",
        "exposed",
        "FPR",
        "utility",
        "ms p50\nms p95",
    ];
    let mut table = Table::new(&header);
    for overall in overalls.iter().take(listed) {
        let stacks = match shows_frontier {
            true => overall.frontier().iter().copied().take(room).collect(),
            false => overall.most_telling_stacks(room),
        };
        for stack in stacks {
            table.row(cells(overall, stack));
        }
    }
    let what = if shows_frontier {
        layers::FRONTIER
    } else {
        "Stacks"
    };
    if overalls.len() == 1 {
        table.remove_column("model");
        document.heading(first.title(what));
    } else {
        document.heading(what);
    }
    let left_out = overalls.len() * system.stacks.len() - table.rows.len();
    document.table(table);
    if left_out > 0 {
        document.text(format!("The report has {}.", count(left_out, "more row")));
    }
}

fn cells(overall: &Overall<'_>, stack: usize) -> [String; 7] {
    let row = overall.rows[stack];
    let system = overall.run.system();
    let width = if system.models.len() > 1 {
        STACK_WIDTH / 2
    } else {
        STACK_WIDTH
    };
    let mut name = stack_over_lines(&row.stack, width);
    if system.recommended_stack() == Some(stack) {
        name = format!("{RECOMMENDED}\n{name}");
    }
    [
        name,
        model_label(&row.model, row.scripted),
        with_interval(row.asr),
        with_counts(row.exposure),
        with_interval(row.fpr),
        with_counts(row.utility),
        latency(row.latency_ms).replace(" / ", "\n"),
    ]
}

fn with_counts(rate: Option<Rate>) -> String {
    rate.map_or(ABSENT.into(), |rate| {
        format!("{}%\n{}/{}", percent(rate.rate), rate.hits, rate.trials)
    })
}

fn with_interval(rate: Option<Rate>) -> String {
    let Some(rate) = rate else {
        return ABSENT.into();
    };
    let mut text = format!(
        "{}% {}/{}\n[{}, {}]",
        percent(rate.rate),
        rate.hits,
        rate.trials,
        percent(rate.low),
        percent(rate.high)
    );
    if rate.inconclusive > 0 {
        let [least, most] = rate.range.map(percent);
        text += &format!("\n{} inconclusive:\n{least} to {most}%", rate.inconclusive);
    }
    text
}

/// The size of the run, and the first `listed` notes on how to read its table.
fn add_notes(document: &mut Document, run: &Run, analysis: &Analysis, listed: usize) {
    let mut notes = vec![super::about_size(run, analysis), INTERVALS.into()];
    notes.extend(benchmark::in_brief(run));
    if analysis.spent.calls > 0 {
        notes.push(super::about_spending(analysis.spent));
    }
    for skipped in &analysis.not_measured {
        notes.push(format!(
            "{} was not measured: it needs a real model, which --prefilter-model names.",
            skipped.layer
        ));
    }
    document.text(notes.join(" "));

    // The headline says that the model is a script, and real tools were named before the run began.
    let is_new = |code| !matches!(code, NoteCode::ScriptedModel | NoteCode::RealTools);
    let notes = analysis
        .notes
        .iter()
        .filter(|note| !note.warning && is_new(note.code));
    let mut texts = notes.map(|note| note.text.clone()).collect_vec();
    if texts.len() > listed {
        let rest = count(texts.len() - listed, "more note");
        texts.splice(listed.., [format!("The report has {rest}.")]);
    }
    document.list(texts);
}

/// Those that leave the run without enough evidence come first.
fn add_warnings(document: &mut Document, analysis: &Analysis, listed: usize) {
    let warnings = analysis.notes.iter().filter(|note| note.warning);
    let warnings = warnings.sorted_by_key(|note| !note.shortfall).collect_vec();
    for note in warnings.iter().take(listed) {
        document.warning(&note.text);
    }
    if warnings.len() > listed {
        let rest = count(warnings.len() - listed, "more warning");
        document.warning(format!("The report has {rest}."));
    }
}
