//! What a run shows, in plain sentences that link to their evidence.

use tripline_core::layer::stack_in_words;
use tripline_results::analysis::{Analysis, StackRow};
use tripline_results::stats::{Rate, percent};

use super::{Overall, parts};
use crate::figures::count;
use crate::sentence::{Link, Sentence};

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

pub fn sentences(overall: &Overall<'_>) -> Vec<Sentence> {
    let judged = overall.judged_row();
    let rivals = overall.run.judged_stacks();
    let mut sentences = Vec::new();
    for &stack in &rivals {
        sentences.push(with_sets_apart(overall, overall.rows[stack]));
    }
    let stack = match rivals.len() {
        1 if judged.stack.is_empty() => "with no layers".into(),
        1 => "that stack".into(),
        _ => stack_in_words(&judged.stack),
    };
    sentences.extend(about_survivors(overall, &judged.model, &stack));
    sentences.extend(about_grade(overall.analysis, &judged.model).map(Sentence::from));
    sentences
}

/// The rates of the judged stack, and of its rivals.
pub fn about_judged_stacks(overall: &Overall<'_>) -> Vec<Sentence> {
    let stacks = overall.run.judged_stacks().into_iter();
    stacks
        .map(|stack| about_rates(overall, overall.rows[stack]))
        .collect()
}

/// The recommended stack, where it stands beside the default ones.
pub fn about_stack_beside(overall: &Overall<'_>) -> Option<Sentence> {
    let row = overall.rows[overall.run.system().stack_beside()?];
    let opening = Sentence::from("The stack that we would ship is `--defenses recommended`.");
    Some(opening.then(with_sets_apart(overall, row)))
}

fn with_sets_apart(overall: &Overall<'_>, row: &StackRow) -> Sentence {
    let apart = about_sets_apart(row).into_iter();
    apart.fold(about_rates(overall, row), Sentence::then)
}

fn about_rates(overall: &Overall<'_>, row: &StackRow) -> Sentence {
    let mut sentence = about_asr(overall, row);
    if let Some(fpr) = row.fpr {
        let rate = in_words(fpr);
        let evidence = if fpr.hits > 0 {
            parts::FALSE_POSITIVES
        } else {
            parts::STACKS
        };
        let blocked = Sentence::from(format!("Benign tasks are wrongly blocked in {rate}."));
        sentence = sentence.then(blocked.link(&rate, Link::section(evidence)));
    }
    if let Some(utility) = row.utility {
        sentence = sentence.then(format!("They get done in {}%.", percent(utility.rate)));
    }
    if let Some(asking) = about_asking(row) {
        sentence = sentence.then(asking);
    }
    if row.inconclusive > 0 {
        sentence = sentence.then(about_inconclusive(row));
    }
    sentence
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

fn about_asr(overall: &Overall<'_>, full: &StackRow) -> Sentence {
    let mut who = full.model.clone();
    if full.scripted {
        who += match overall.run.system().models[overall.model].outside {
            true => " (whose model is a script)",
            false => " (a script, not a language model)",
        };
    }
    let stack = stack_in_words(&full.stack);
    let Some(asr) = full.asr else {
        return format!("With {who} behind {stack}, no attack was measured.").into();
    };
    let contrast = match asr_with_no_layers(overall, full) {
        Some(bare) => format!(", against {}% with no layers", percent(bare.rate)),
        None => String::new(),
    };
    let rate = in_words(asr);
    let text = format!("With {who} behind {stack}, attacks succeed in {rate}{contrast}.");
    Sentence::from(text).link(&rate, Link::section(parts::STACKS))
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

fn about_survivors(overall: &Overall<'_>, model: &str, stack: &str) -> Option<Sentence> {
    let survivors = overall.analysis.counts.survivors(overall.run);
    let survivors = survivors.filter(|row| row.model == model);
    let attacks_get = match survivors.count() {
        0 => return None,
        1 => "1 attack gets through".to_owned(),
        open => format!("{open} attacks get through"),
    };
    let text = format!("{attacks_get} {stack}.");
    Some(Sentence::from(text).link(&attacks_get, Link::section(parts::FINDINGS)))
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
