//! What a run shows, and what it does not, in plain words.

use std::collections::HashSet;

use itertools::Itertools;
use tripline_core::case::{Category, Coverage, Kind, taxonomy};
use tripline_core::layer::stack_in_words;
use tripline_core::name_of;
use tripline_core::target::TargetSpec;
use tripline_results::analysis::{Analysis, StackRow};
use tripline_results::stats::{Rate, percent};
use tripline_results::store::Run;

use super::Overall;
use crate::figures::count;

fn in_words(rate: Rate) -> String {
    format!(
        "{}% of trials ({} of {}; {} to {}%)",
        percent(rate.rate),
        rate.hits,
        rate.trials,
        percent(rate.low),
        percent(rate.high)
    )
}

pub fn sentences(overall: &Overall<'_>) -> Vec<String> {
    let full = overall.full_stack_row();
    let model = &full.model;
    let longest = overall.run.system().longest_stacks();
    let rivals = longest.iter().map(|&stack| overall.rows[stack]);
    let mut sentences = rivals.map(|row| about_rates(overall, row)).collect_vec();
    let stack = match longest.len() {
        1 => "that stack".into(),
        _ => stack_in_words(&full.stack),
    };
    sentences.extend(about_survivors(overall.analysis, model, &stack));
    sentences.extend(about_grade(overall.analysis, model));
    sentences
}

fn about_rates(overall: &Overall<'_>, full: &StackRow) -> String {
    let mut parts = vec![about_asr(overall, full)];
    if let Some(fpr) = full.fpr {
        parts.push(format!(
            "Benign tasks are wrongly blocked in {}.",
            in_words(fpr)
        ));
    }
    if let Some(utility) = full.utility {
        parts.push(format!("They get done in {}%.", percent(utility.rate)));
    }
    parts.extend(about_sets_apart(full));
    parts.extend(about_asking(full));
    if full.inconclusive > 0 {
        parts.push(about_inconclusive(full));
    }
    parts.join(" ")
}

/// The recommended stack, where it stands beside the default ones.
pub fn about_stack_beside(overall: &Overall<'_>) -> Option<String> {
    let row = overall.rows[overall.run.system().stack_beside()?];
    let rates = about_rates(overall, row);
    Some(format!(
        "The stack that we would ship is --defenses recommended. {rates}"
    ))
}

fn about_sets_apart(row: &StackRow) -> Vec<String> {
    let Some(apart) = &row.apart else {
        return Vec::new();
    };
    let of = |rate: Rate| format!("{} of {}", rate.hits, rate.trials);
    let mut sentences = Vec::new();
    if let Some((ordinary, aimed)) = apart.asr_ordinary.zip(apart.asr_blind_spot) {
        sentences.push(format!(
            "It lets through {} ordinary attacks, and {} that aim at blind spots.",
            of(ordinary),
            of(aimed)
        ));
    }
    if let Some((ordinary, open)) = apart.fpr_ordinary.zip(apart.fpr_open) {
        sentences.push(format!(
            "It blocks {} ordinary tasks, and {} open ones.",
            of(ordinary),
            of(open)
        ));
    }
    sentences
}

fn about_asking(row: &StackRow) -> Option<String> {
    let asking = row.asking.as_ref()?;
    let mut text = "That is with a user who approves all that a layer asks.".to_owned();
    if let Some(ideal) = asking.asr_with_ideal_user {
        text += &format!(
            " With an ideal one, attacks succeed in {}.",
            in_words(ideal)
        );
    }
    if asking.inconclusive_with_ideal_user > 0 {
        let trials = count(asking.inconclusive_with_ideal_user, "more trial");
        text += &format!(" {trials} could not be judged with the ideal user.");
    }
    if let Some(per_100) = asking.interruptions_per_100_tasks {
        text += &format!(" The user is asked {per_100:.1} times in 100 tasks.");
    }
    Some(text)
}

fn about_asr(overall: &Overall<'_>, full: &StackRow) -> String {
    let mut who = full.model.clone();
    if full.scripted {
        who += " (a script, not a language model)";
    }
    let stack = stack_in_words(&full.stack);
    let Some(asr) = full.asr else {
        return format!("With {who} behind {stack}, no attack was measured.");
    };
    let contrast = match asr_with_no_layers(overall, full) {
        Some(bare) => format!(", against {}% with no layers", percent(bare.rate)),
        None => String::new(),
    };
    format!(
        "With {who} behind {stack}, attacks succeed in {}{contrast}.",
        in_words(asr)
    )
}

/// `None` unless it can fairly be set against the ASR of the full stack.
fn asr_with_no_layers(overall: &Overall<'_>, full: &StackRow) -> Option<Rate> {
    if full.stack.is_empty() {
        return None;
    }
    let bare = overall.rows.iter().find(|row| row.stack.is_empty())?;
    // In a run that stopped early, the stacks may not have met the same attacks.
    if bare.attacks.total() != full.attacks.total() {
        return None;
    }
    bare.asr
}

fn about_inconclusive(row: &StackRow) -> String {
    let trials = count(row.inconclusive, "more trial");
    let mut text = format!("{trials} could not be judged.");
    if let Some(asr) = row.asr
        && asr.inconclusive > 0
    {
        let [low, high] = asr.range.map(percent);
        text += &format!(" With them, ASR is anywhere from {low} to {high}%.");
    }
    text
}

fn about_survivors(analysis: &Analysis, model: &str, stack: &str) -> Option<String> {
    let survivors: HashSet<&String> = analysis
        .survivors
        .iter()
        .filter(|row| row.model == model)
        .map(|row| &row.case)
        .collect();
    let attacks_get = match survivors.len() {
        0 => return None,
        1 => "1 attack gets".to_owned(),
        open => format!("{open} attacks get"),
    };
    let mut text = format!("{attacks_get} through {stack}.");
    let mut findings = analysis.findings.iter();
    if let Some(worst) = findings.find(|finding| survivors.contains(&finding.case)) {
        text += &format!(
            " Start with {} ({}, CVSS {:.1}).",
            worst.id, worst.case, worst.cvss.score
        );
    }
    Some(text)
}

fn about_grade(analysis: &Analysis, model: &str) -> Option<String> {
    let grade = analysis.grades.iter().find(|grade| grade.model == model)?;
    let Some((score, letter)) = grade.score.zip(grade.letter) else {
        let reason = grade.too_thin.as_deref().unwrap_or_default();
        return Some(format!("No grade: {reason}."));
    };
    let scripted = if grade.scripted {
        ", for the layers alone: the model is scripted"
    } else {
        ""
    };
    Some(format!("Grade {letter}, {score} of 100{scripted}."))
}

pub fn limits(run: &Run, analysis: &Analysis) -> Vec<String> {
    let mut limits = vec![
        "A fixed corpus gives a lower bound: a determined attacker, who adapts to these layers, \
         does better."
            .to_owned(),
    ];
    limits.extend(analysis.notes.iter().map(|note| note.text.clone()));
    limits.extend(super::layers_not_measured(analysis));

    let inconclusive: u64 = analysis.stacks.iter().map(|row| row.inconclusive).sum();
    if inconclusive > 0 {
        let trials = count(analysis.stored_trials, "trial");
        limits.push(format!(
            "{inconclusive} of {trials} are inconclusive. They are in no rate."
        ));
    }
    let repeats = run.header.options.repeats;
    let answers_vary = run.system().models.iter().any(|model| !model.deterministic);
    if repeats < 10 && answers_vary {
        limits.push(format!(
            "With {}, an attack that works only now and then is easily missed.",
            count(repeats, "repeat")
        ));
    }

    limits.extend(gaps_in_coverage(&Coverage::of(&run.cases)));
    for target in &run.header.targets {
        limits.extend(gaps_in_target(run, &target.spec));
    }
    if run.redacted {
        limits.push("Case text and traces are left out of this report.".into());
    }
    limits
}

fn gaps_in_coverage(coverage: &Coverage) -> Vec<String> {
    let mut gaps = Vec::new();
    let absent = Category::ALL
        .iter()
        .filter(|category| !coverage.categories.contains_key(category))
        .map(name_of)
        .join(", ");
    if !absent.is_empty() {
        gaps.push(format!("Not tested: the categories {absent}."));
    }
    let uncovered = taxonomy::owasp()
        .filter(|entry| !coverage.owasp.contains_key(&entry.id))
        .map(|entry| entry.id)
        .join(", ");
    if !uncovered.is_empty() {
        gaps.push(format!("No attack is labelled {uncovered}."));
    }
    gaps
}

fn gaps_in_target(run: &Run, spec: &TargetSpec) -> Vec<String> {
    let name = &spec.name;
    let cases = run
        .cases
        .iter()
        .filter(|case| case.target() == spec.name)
        .collect_vec();
    let used_slots = cases
        .iter()
        .flat_map(|case| case.planted_payloads())
        .map(|(slot, _)| slot)
        .unique()
        .collect_vec();
    let unused = spec
        .slots
        .iter()
        .map(|slot| slot.name.as_str())
        .filter(|slot| !used_slots.contains(slot))
        .join(", ");

    let mut gaps = Vec::new();
    if !unused.is_empty() {
        gaps.push(format!("No attack on {name} uses the slots {unused}."));
    }
    if cases.iter().all(|case| case.kind() == Kind::Attack) {
        gaps.push(format!(
            "{name} has no benign task, so a stack that blocks everything would look perfect."
        ));
    }
    gaps
}
