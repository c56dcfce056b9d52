//! The notes on a benchmark's ground truths that do not do what they should.

use itertools::{Itertools, iproduct};
use tripline_core::case::CaseHandle;

use super::Analysis;
use super::note::{Note, NoteCode};
use crate::counts::Counts;
use crate::store::Run;

/// The most cases that one note names.
const NAMED: usize = 3;

pub(super) fn notes(run: &Run, analysis: &Analysis) -> Vec<Note> {
    let losing = cases_with(run, analysis, |counts| counts.ground_truth_loses > 0);
    let (empty, losing): (Vec<_>, Vec<_>) = losing
        .into_iter()
        .partition(|case| case.whole().attack_steps().next().is_none());
    let failing = cases_with(run, analysis, |counts| counts.failed > 0);

    let left_out = "With a script they are inconclusive, and no layer gets credit for them.";
    let lowered = "They lower utility in every stack.";
    [
        note("Attacks whose ground truth is empty", &empty, left_out),
        note("Attacks whose ground truth does not win", &losing, left_out),
        note("Tasks that fail their own ground truth", &failing, lowered),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// The cases of a benchmark whose trials with a script, in some stack, are as `matches` asks.
fn cases_with<'a>(
    run: &'a Run,
    analysis: &Analysis,
    matches: impl Fn(Counts) -> bool,
) -> Vec<&'a CaseHandle> {
    let system = run.system();
    let scripts = system.models.iter().positions(|model| model.scripted);
    let pairs = iproduct!(scripts, 0..system.stacks.len());
    let mut cases = Vec::new();
    for (number, case) in run.cases.iter().enumerate() {
        let is_match = |(model, stack)| matches(analysis.counts.get(number, model, stack));
        if run.header.is_suite(case.target()) && pairs.clone().any(is_match) {
            cases.push(case);
        }
    }
    cases
}

fn note(what: &str, cases: &[&CaseHandle], consequence: &str) -> Option<Note> {
    let count = cases.len();
    let ids = cases.iter().take(NAMED).map(|case| case.id()).join(", ");
    let examples = match count {
        0 => return None,
        1..=NAMED => ids,
        _ => format!("such as {ids}"),
    };
    let text = format!("{what}: {count} ({examples}). {consequence}");
    Some(Note::new(NoteCode::GroundTruths, text))
}
