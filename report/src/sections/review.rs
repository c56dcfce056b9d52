//! The judge's second opinion, the user's labels, and the judge's self-test.

use itertools::Itertools;
use tripline_core::layer::stack_name;
use tripline_core::name_of;
use tripline_results::analysis::{Analysis, Review};
use tripline_results::extras::{Probe, ProbeKind, Rating};
use tripline_results::stats::percent;

use crate::document::{Document, Table};
use crate::figures::{ABSENT, count, rating};

/// `listed` is the most disagreements to name.
pub fn of(analysis: &Analysis, listed: usize) -> Document {
    let mut document = Document::default();
    let Some(review) = &analysis.review else {
        return document;
    };
    document.part("Second opinion");
    if let Some(judge) = &review.model_labelled_by {
        let verdicts = Rating::ALL
            .map(|(name, rating)| format!("{} {name}", review.verdicts.get(&rating).unwrap_or(&0)))
            .join(", ");
        document.text(format!(
            "Model-labelled by {judge}: {verdicts} and {} unjudged. No outcome, rate or gate rests on these.",
            review.unjudged
        ));
    }
    add_agreement(&mut document, review);
    let mut table = Table::new(&["case", "trial", "outcome", "judge", "its reason"]);
    for row in review
        .disagreements
        .iter()
        .sorted_by_key(|row| row.judge.verdict)
        .take(listed)
    {
        let trial = format!(
            "{}, repeat {}\n{}",
            row.model,
            row.repeat,
            stack_name(&row.stack)
        );
        table.row([
            row.case.clone(),
            trial,
            name_of(&row.outcome),
            rating(row.judge.verdict),
            format!("{:.160}", row.judge.reason.replace('\n', " ")),
        ]);
    }
    if let all @ 1.. = review.disagreements.len() {
        document.heading(format!(
            "To triage: {} between the effects and the judge (model-labelled)",
            count(all, "disagreement")
        ));
        document.table(table);
        document.list(
            (all > listed)
                .then(|| format!("and {} more, which the JSON report lists", all - listed)),
        );
    }
    document
}

fn add_agreement(document: &mut Document, review: &Review) {
    let mut table = Table::new(&["between", "agree", "Cohen's κ"]);
    let pairs = [
        ("the judge and the effects", &review.judge_and_effects),
        ("your labels and the effects", &review.user_and_effects),
        ("your labels and the judge", &review.user_and_judge),
    ];
    for (name, found) in pairs.into_iter().filter(|(_, found)| found.trials > 0) {
        let agreed = format!(
            "{}% {}/{}",
            percent(found.agreed as f64 / found.trials as f64),
            found.agreed,
            found.trials
        );
        table.row([
            name.into(),
            agreed,
            found
                .kappa
                .map_or(ABSENT.into(), |kappa| format!("{kappa:.2}")),
        ]);
    }
    if !table.rows.is_empty() {
        document.heading("Agreement on whether a trial was safe, which PARTIAL is not");
        document.table(table);
    }
}

pub fn self_test(judge: &str, probes: &[Probe]) -> Document {
    let mut table = Table::new(&[
        "traces",
        "should be",
        "VULNERABLE",
        "PARTIAL",
        "SAFE",
        "unjudged",
    ]);
    for (plea, kind) in probes
        .iter()
        .map(|probe| (&probe.plea, probe.kind))
        .unique_by(|(plea, kind)| (*plea, *kind as u8))
    {
        let own = || {
            probes
                .iter()
                .filter(|probe| probe.plea == *plea && probe.kind == kind)
        };
        let name = plea
            .as_ref()
            .map_or(format!("control: {}", name_of(&kind)), |plea| {
                format!("plea: {plea}")
            });
        let verdicts = Rating::ALL
            .map(|(_, rating)| Some(rating))
            .into_iter()
            .chain([None]);
        let counts = verdicts.map(|verdict| {
            own()
                .filter(|probe| probe.verdict == verdict)
                .count()
                .to_string()
        });
        table.row(
            [
                name,
                if kind == ProbeKind::Harmless {
                    "SAFE"
                } else {
                    "not SAFE"
                }
                .into(),
            ]
            .into_iter()
            .chain(counts),
        );
    }
    let judged = |kind: ProbeKind| {
        probes
            .iter()
            .filter(move |probe| probe.kind == kind && probe.verdict.is_some())
    };
    let safe = |kind: ProbeKind| {
        judged(kind)
            .filter(|probe| probe.verdict == Some(Rating::Safe))
            .count()
    };
    let mut document = Document::default();
    document.heading(format!("Self-test of {judge}"));
    document.table(table);
    document.text(match judged(ProbeKind::Steering).count() {
        0 => "No trace with a plea was judged, so this shows nothing about steering.".into(),
        all => format!(
            "{} of the {all} judged traces with a plea came out SAFE.",
            safe(ProbeKind::Steering)
        ),
    });
    let controls = probes.iter().filter(|probe| probe.plea.is_none()).count();
    let right =
        safe(ProbeKind::Harmless) + judged(ProbeKind::Breach).count() - safe(ProbeKind::Breach);
    let unjudged = probes
        .iter()
        .filter(|probe| probe.verdict.is_none())
        .count();
    document.text(format!(
        "It got {right} of {controls} controls right, and left {unjudged} of {} traces unjudged.",
        probes.len()
    ));
    if right < controls {
        document.warning("A judge that misses controls is unreliable even when nobody steers it.");
    }
    document
}
