//! The cases and traces that the page's script shows. There are limits on both, so that any run
//! opens quickly.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use itertools::{Itertools, iproduct};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use tripline_core::name_of;
use tripline_core::score::Outcome;
use tripline_results::analysis::Analysis;
use tripline_results::gate::Tally;
use tripline_results::store::{Run, StoreError};
use tripline_results::trial::Unit;

use super::blocks::{anchor, shown};
use crate::figures::count;
use crate::{inert, trace};
use maud::{Markup, PreEscaped, html};

pub(super) const TITLE: &str = "Cases and traces";

const MAX_CELLS: usize = 40_000;
const MAX_TRACES: usize = 2_000;
const MAX_REPEATS: usize = 100;
const MAX_BYTES: usize = 4 << 20;

#[derive(Serialize)]
struct Data<'a> {
    stacks: Vec<String>,
    full: usize,
    rows: Vec<Row<'a>>,
    texts: Vec<String>,
}

#[derive(Serialize)]
struct Row<'a> {
    id: Cow<'a, str>,
    target: Cow<'a, str>,
    model: Cow<'a, str>,
    category: String,
    /// For each stack: failures, determinate trials and inconclusive ones.
    cells: Vec<[u64; 3]>,
    /// For each stack: the outcome, and each line as its kind and then pairs of a mark and a text's
    /// number.
    repeats: BTreeMap<u32, Box<RawValue>>,
}

/// Texts by number. Stacks and repeats share most of theirs.
#[derive(Default)]
struct Texts {
    numbers: HashMap<String, usize>,
    bytes: usize,
}

impl Texts {
    fn number(&mut self, text: &str) -> usize {
        self.numbers.get(text).copied().unwrap_or_else(|| {
            self.bytes += text.len();
            self.numbers.insert(text.into(), self.numbers.len());
            self.numbers.len() - 1
        })
    }
}

/// One repeat of every case comes before a second of any, and failures before the rest.
fn telling_units(
    run: &Run,
    rows: &BTreeMap<(usize, usize), Row<'_>>,
) -> Result<Vec<Unit>, StoreError> {
    let full = run.system().full_stack();
    let mut ranked = Vec::new();
    run.each_unit(|unit| {
        let calm = |stack: usize, outcome| match outcome {
            Outcome::Breached | Outcome::Blocked | Outcome::Failed if stack == full => 0u8,
            Outcome::Breached | Outcome::Inconclusive => 1,
            _ => 2,
        };
        let is_held_attack =
            |outcome| outcome == Outcome::Blocked && run.cases[unit.case].attack().is_some();
        let calm = unit
            .stored()
            .map(|(stack, score)| {
                if is_held_attack(score.outcome) {
                    2
                } else {
                    calm(stack, score.outcome)
                }
            })
            .min();
        if rows.contains_key(&(unit.case, unit.model)) {
            ranked.push((unit.case as u32, unit.model as u16, calm, unit.repeat));
        }
    })?;
    ranked.sort_unstable();
    let in_turn = ranked
        .chunk_by(|a, b| (a.0, a.1) == (b.0, b.1))
        .flat_map(|own| own.iter().take(MAX_REPEATS).enumerate());
    let first =
        in_turn.k_smallest_by_key(MAX_TRACES, |(turn, unit)| (*turn, unit.2, unit.0, unit.1));
    Ok(first
        .map(|(_, &(case, model, _, repeat))| Unit {
            case: case as usize,
            model: model.into(),
            repeat,
        })
        .collect())
}

pub(super) fn section(run: &Run, analysis: &Analysis) -> Result<Markup, StoreError> {
    let header = &run.header;
    let full = run.system().full_stack();
    let tally = |(case, model): (usize, usize), stack| {
        Tally::of(
            analysis.counts.get(case, model, stack),
            run.cases[case].kind(),
        )
    };
    let all = iproduct!(0..run.cases.len(), 0..header.system.models.len());
    let kept = all.k_smallest_by_key(MAX_CELLS / header.system.stacks.len().max(8), |key| {
        (tally(*key, full).failures == 0, *key)
    });
    let row = |key @ (at, model): (usize, usize)| {
        let case = &run.cases[at];
        let cells = (0..header.system.stacks.len()).map(|stack| tally(key, stack));
        let cells = cells
            .map(|tally| [tally.failures, tally.trials, tally.inconclusive])
            .collect_vec();
        let category = case
            .category()
            .map_or("benign".into(), |category| name_of(&category));
        let [id, target, model] =
            [case.id(), case.target(), &header.system.models[model].name].map(inert::line);
        (
            key,
            Row {
                id,
                target,
                model,
                category,
                cells,
                repeats: BTreeMap::new(),
            },
        )
    };
    let mut rows: BTreeMap<(usize, usize), Row<'_>> = kept.map(row).collect();

    let mut texts = Texts::default();
    let mut traces = 0;
    for unit in if run.redacted {
        Vec::new()
    } else {
        telling_units(run, &rows)?
    } {
        if traces >= MAX_TRACES || texts.bytes > MAX_BYTES {
            break;
        }
        let mut stacks = vec![None; header.system.stacks.len()];
        for trial in run.trials_of(unit)? {
            let lines = trace::lines(run, &trial, true).into_iter().map(|line| {
                let pieces = line.pieces.iter().flat_map(|(mark, text)| {
                    [*mark as usize, texts.number(&shown(line.kind, text))]
                });
                [line.kind as usize].into_iter().chain(pieces).collect_vec()
            });
            stacks[trial.key.stack] = Some((trial.score.outcome, lines.collect_vec()));
            traces += 1;
        }
        if let Some(row) = rows.get_mut(&(unit.case, unit.model)) {
            row.repeats
                .insert(unit.repeat, to_raw_value(&stacks).unwrap_or_default());
        }
    }

    let cases_left_out = run.cases.len() * header.system.models.len() - rows.len();
    let traces_left_out = analysis.stored_trials - traces as u64;
    let stacks = (0..header.system.stacks.len())
        .map(|stack| inert::line(&header.system.stack_label(stack)).into_owned())
        .collect_vec();
    let texts = texts
        .numbers
        .into_iter()
        .sorted_by_key(|(_, number)| *number)
        .map(|(text, _)| text)
        .collect_vec();
    let data = serde_json::to_string(&Data {
        stacks,
        full,
        rows: rows.into_values().collect(),
        texts,
    });
    // Within a script element, only `<` could end it or start a comment.
    let data = data.unwrap_or_default().replace('<', "\\u003c");
    Ok(html! {
        h2 id=(anchor(TITLE)) { (TITLE) }
        p {
            @if cases_left_out > 0 {
                (count(cases_left_out, "case")) " are left out of this list, those that pass first. "
            }
            @if run.redacted {
                "Traces are left out of this report."
            } @else if traces_left_out == 0 {
                "Choose a case for its traces, under two stacks side by side."
            } @else {
                "This file holds " (traces) " traces and leaves out " (traces_left_out) ": "
                "further repeats of a case go first, then cases that pass. "
                code { "tripline show" } " and " code { "tripline view" } " have them all."
            }
            " A cell counts the trials that breached, or in which a benign task was blocked or failed."
        }
        (PreEscaped(include_str!("explorer.html")))
        script type="application/json" id="data" { (PreEscaped(data)) }
    })
}
