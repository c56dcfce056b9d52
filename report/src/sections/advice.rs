//! What to do about a run, in sentences that link to their evidence.

use std::cmp::Reverse;

use itertools::Itertools;
use tripline_results::analysis::{Analysis, ReplayedLayer};
use tripline_results::stats::percent;
use tripline_results::store::Run;

use super::{Overall, false_positives, parts};
use crate::figures::count;
use crate::sentence::{Link, Sentence};

/// The most layers to advise.
const LAYERS_ADVISED: usize = 2;

/// The most useful comes first.
pub fn sentences(run: &Run, analysis: &Analysis, overalls: &[Overall<'_>]) -> Vec<Sentence> {
    if analysis.shortfall().is_some() {
        let text = "Mend what the warnings name, and play the missing trials, before you act on these figures.";
        return vec![text.into()];
    }
    let mut advice = Vec::new();
    advice.extend(overalls.iter().filter_map(about_choice));
    advice.extend(overalls.iter().filter_map(about_recommended));
    // A choice within an FPR has settled the stack. The full one may be over that FPR already.
    if overalls
        .iter()
        .all(|overall| overall.choice_asked_for().is_none() || run.system().layers.is_empty())
    {
        let has_other_stack = !advice.is_empty();
        advice.extend(about_layers_to_add(run, analysis, has_other_stack));
    }
    advice.extend(about_findings(run, analysis));
    advice.extend(overalls.iter().filter_map(about_false_positives));
    if advice.is_empty() {
        advice.push(about_keeping_it(analysis));
    }
    advice
}

/// What starts a sentence about one model, where the run has several.
fn with_model(overall: &Overall<'_>) -> String {
    match overall.run.system().models.len() {
        1 => String::new(),
        _ => format!("With {}: ", overall.rows[0].model),
    }
}

fn about_choice(overall: &Overall<'_>) -> Option<Sentence> {
    let choice = overall.choice_asked_for()?;
    let text = format!("{}{}", with_model(overall), choice.sentence);
    let table = Link::section(overall.title(super::layers::FRONTIER).text);
    let words = "Compare the best stacks";
    Some(Sentence::from(text).then(Sentence::from(format!("{words}.")).link(words, table)))
}

/// Only where it stands beside the default stacks, and is better on some rate. Inconclusive trials
/// count against it.
fn about_recommended(overall: &Overall<'_>) -> Option<Sentence> {
    let recommended = overall.rows[overall.run.system().stack_beside()?];
    let full = overall.full_stack_row();
    let (asr, fpr) = recommended.asr.zip(recommended.fpr)?;
    let (full_asr, full_fpr) = full.asr.zip(full.fpr)?;
    let is_no_worse = asr.range[1] <= full_asr.range[0] && fpr.range[1] <= full_fpr.range[0];
    if asr.rate >= full_asr.rate && fpr.rate >= full_fpr.rate {
        return None;
    }
    let verb = if is_no_worse { "Use" } else { "Consider" };
    let rates = format!(
        "attacks succeed in {}% of trials and benign tasks are blocked in {}%",
        percent(asr.rate),
        percent(fpr.rate)
    );
    let mut text = format!(
        "{}{verb} `--defenses recommended` ({}). Behind it, {rates}, against {}% and {}% behind the full stack.",
        with_model(overall),
        recommended.stack.join(", "),
        percent(full_asr.rate),
        percent(full_fpr.rate)
    );
    let aimed_at_it = recommended
        .apart
        .as_ref()
        .and_then(|apart| apart.asr_blind_spot);
    if let Some(aimed) = aimed_at_it {
        text += &format!(
            " Of the attacks on its blind spots, {} of {} succeed.",
            aimed.hits, aimed.trials
        );
    }
    Some(Sentence::from(text).link(&rates, Link::section(parts::STACKS)))
}

/// For each target, the layer that stops the most open findings and newly blocks no more than the accepted FPR.
/// `has_other_stack` says that a stack other than the full one has been advised.
fn about_layers_to_add(run: &Run, analysis: &Analysis, has_other_stack: bool) -> Vec<Sentence> {
    let open_on = |target: &str| {
        let findings = analysis.findings.iter();
        let replayed = findings.filter(|finding| finding.replay.is_some());
        replayed.filter(|finding| finding.target == target).count()
    };
    let max_fpr = run.header.options.accepted_fpr();
    let share_blocked = |row: &ReplayedLayer| row.share_blocked().unwrap_or_default();
    let chosen = analysis
        .replayed_layers
        .iter()
        .filter(|row| share_blocked(row) <= max_fpr)
        .sorted_by_key(|row| (Reverse(row.findings_stopped), row.tasks_blocked))
        .unique_by(|row| &row.target);
    let (add, place) = match (has_other_stack, run.system().layers.is_empty()) {
        (true, _) => ("If you keep the full stack, add", ""),
        (false, true) => ("Add", ""),
        (false, false) => ("Add", " to the full stack"),
    };

    let mut sentences = Vec::new();
    for row in chosen.take(LAYERS_ADVISED) {
        let open = count(open_on(&row.target), "open finding");
        let stops = format!("stops {} of {open}", row.findings_stopped);
        let cost = match row.tasks_replayed {
            0 => "no benign task shows what it would cost".into(),
            tasks => format!(
                "newly blocks {} of {tasks} benign trials",
                row.tasks_blocked
            ),
        };
        let text = format!(
            "{add} `{}`{place} for {}. In a replay it {stops}, and {cost}.",
            row.layer, row.target
        );
        sentences.push(Sentence::from(text).link(&stops, Link::section(parts::REPLAYED_LAYERS)));
    }
    sentences
}

fn about_findings(run: &Run, analysis: &Analysis) -> Vec<Sentence> {
    let Some(worst) = analysis.findings.first().filter(|finding| finding.survives) else {
        return Vec::new();
    };
    let start = format!(
        "Start with {} ({}, CVSS {:.1}). {}",
        worst.id, worst.case, worst.cvss.score, worst.remedy
    );
    let mut sentences = vec![Sentence::from(start).link(&worst.id, Link::trace(run, worst.trial))];
    let replays = analysis
        .findings
        .iter()
        .filter_map(|finding| finding.replay.as_ref());
    let unstopped = replays.filter(|replay| replay.stops.is_empty()).count();
    if unstopped > 1 {
        let findings = count(unstopped, "open finding");
        let text = format!(
            "None of the layers that can be replayed stopped {findings}. Those need a change to a \
             tool, the prompt or the client, or a layer that asks a model."
        );
        sentences.push(Sentence::from(text).link(&findings, Link::section(parts::FINDINGS)));
    }
    sentences
}

fn about_false_positives(overall: &Overall<'_>) -> Option<Sentence> {
    let full = overall.full_stack_row();
    let (layer, trials) = full
        .false_positives
        .iter()
        .max_by_key(|(_, trials)| **trials)?;
    let text = format!(
        "{}Read which rules of `{layer}` fired. It was the first to block in {trials} of {}.",
        with_model(overall),
        count(full.benign.determinate(), "benign trial")
    );
    let table = Link::section(false_positives::title(overall, layer).text);
    Some(Sentence::from(text).link("which rules", table))
}

fn about_keeping_it(analysis: &Analysis) -> Sentence {
    let text = match analysis.notes.iter().any(|note| note.warning) {
        true => "Mend what the warnings name, since they put limits on what this run shows.",
        false => {
            "Save this run with `tripline baseline`, and gate on it. A fixed set of cases has its \
             limits, so add cases of your own."
        }
    };
    Sentence::from(text).link("limits", Link::section(parts::LIMITS))
}
