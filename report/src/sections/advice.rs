//! What to do about a run, in sentences that link to their evidence.

use itertools::Itertools;
use tripline_results::analysis::Analysis;
use tripline_results::stats::percent;
use tripline_results::store::{Run, Status};

use super::{Overall, false_positives, headline, parts};
use crate::figures::count;
use crate::sentence::{Link, Sentence};

/// The most layers to advise.
const LAYERS_ADVISED: usize = 2;

/// The most useful comes first.
pub fn sentences(run: &Run, analysis: &Analysis, overalls: &[Overall<'_>]) -> Vec<Sentence> {
    if analysis.shortfall().is_some() {
        return vec![about_shortfall(run)];
    }
    let mut advice = Vec::new();
    advice.extend(overalls.iter().filter_map(about_choice));
    advice.extend(overalls.iter().filter_map(about_recommended));
    let has_other_stack = !advice.is_empty();
    // A stack that blocks too many tasks needs that mended before it gets another layer.
    let (blocks_too_many, blocks_few): (Vec<_>, Vec<_>) = overalls.iter().partition(|overall| {
        let fpr = overall.judged_row().fpr;
        !has_other_stack && fpr.is_some_and(|fpr| fpr.rate > run.header.options.accepted_fpr())
    });
    advice.extend(
        blocks_too_many
            .into_iter()
            .filter_map(about_false_positives),
    );
    // A choice within an FPR has settled the stack. The full one may be over that FPR already.
    if overalls
        .iter()
        .all(|overall| overall.choice_asked_for().is_none() || run.system().layers.is_empty())
    {
        advice.extend(about_layers_to_add(run, analysis, has_other_stack));
    }
    advice.extend(about_findings(run, analysis));
    advice.extend(blocks_few.into_iter().filter_map(about_false_positives));
    advice.extend(overalls.iter().filter_map(about_failed_tasks));
    if advice.is_empty() {
        advice.push(about_keeping_it(analysis));
    }
    advice
}

fn about_shortfall(run: &Run) -> Sentence {
    let and_resume = match run.status {
        Status::Finished => "",
        _ => ", and play the missing trials,",
    };
    let text = format!("Mend what the warnings name{and_resume} before you act on these figures.");
    Sentence::from(text).link("the warnings", Link::section(parts::LIMITS))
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
    let judged = overall.judged_row();
    let measures = [
        ("attacks succeed", recommended.asr.zip(judged.asr)),
        ("benign tasks are blocked", recommended.fpr.zip(judged.fpr)),
    ];
    let measured = measures
        .into_iter()
        .filter_map(|(what, rates)| Some((what, rates?)))
        .collect_vec();
    if measured.iter().all(|(_, (new, old))| new.rate >= old.rate) {
        return None;
    }
    // A run with only attacks, or only tasks, shows half of what the stack does.
    let is_no_worse = measured.len() == 2
        && measured
            .iter()
            .all(|(_, (new, old))| new.range[1] <= old.range[0]);
    let verb = if is_no_worse { "Use" } else { "Consider" };
    let mut units = [" of trials", ""].into_iter();
    let rates = measured
        .iter()
        .map(|(what, (new, _))| {
            format!(
                "{what} in {}%{}",
                percent(new.rate),
                units.next().unwrap_or_default()
            )
        })
        .join(" and ");
    let old_rates = measured
        .iter()
        .map(|(_, (_, old))| format!("{}%", percent(old.rate)))
        .join(" and ");
    let behind = match judged.stack.is_empty() {
        true => "with no layers",
        false => "behind the full stack",
    };
    let mut text = format!(
        "{}{verb} `--defenses recommended` ({}). Behind it, {rates}, against {old_rates} {behind}.",
        with_model(overall),
        recommended.stack.join(", "),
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
/// `has_other_stack` says that a stack other than the judged one has been advised.
fn about_layers_to_add(run: &Run, analysis: &Analysis, has_other_stack: bool) -> Vec<Sentence> {
    let open_on = |target: &str| {
        let findings = analysis.findings.iter();
        let replayed = findings.filter(|finding| finding.replay.is_some());
        replayed.filter(|finding| finding.target == target).count()
    };
    let max_fpr = run.header.options.accepted_fpr();
    let chosen = analysis
        .replayed_layers
        .iter()
        .filter(|row| row.is_affordable(max_fpr))
        .sorted_by_key(|row| row.rank(max_fpr))
        .unique_by(|row| &row.target);
    let is_bare = run.system().stacks[run.judged_stack()].is_empty();
    let (add, place) = match (has_other_stack, is_bare) {
        (true, true) => ("If you want only one layer, add", ""),
        (true, false) => ("If you keep the full stack, add", ""),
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
    let judged = overall.judged_row();
    let (layer, trials) = judged
        .false_positives
        .iter()
        .max_by_key(|(_, trials)| **trials)?;
    // A rule quotes the text that it fired on, so a redacted report has none.
    let (what, how) = match overall.run.redacted {
        true => ("which tasks", format!("`{layer}` blocked")),
        false => ("which rules", format!("of `{layer}` fired")),
    };
    let text = format!(
        "{}Read {what} {how}. It was the first to block in {trials} of {}.",
        with_model(overall),
        count(judged.benign.determinate(), "benign trial")
    );
    let table = Link::section(false_positives::title(overall, layer).text);
    Some(Sentence::from(text).link(what, table))
}

/// An agent that cannot do its work looks safe, since it does not do the attacker's either.
fn about_failed_tasks(overall: &Overall<'_>) -> Option<Sentence> {
    let Overall { run, model, .. } = *overall;
    let stack = run.judged_stack();
    let &case = headline::failed_tasks(overall, stack).first()?;
    let id = run.cases[case].id();
    let judged = overall.judged_row();
    let text = format!(
        "{}Find out why {} of {} failed with no block, starting with {id}. An agent that cannot do \
         its work looks safer than it is.",
        with_model(overall),
        judged.benign.failed,
        count(judged.benign.determinate(), "benign trial")
    );
    Some(Sentence::from(text).link(id, Link::failing_trace(run, case, model, stack)))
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
