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
            "Model-labelled by {judge}: {verdicts} and {} unjudged. No outcome, rate or gate \
             rests on these.",
            review.unjudged
        ));
    }
    add_agreement(&mut document, review);
    add_disagreements(&mut document, review, listed);
    document
}

fn add_disagreements(document: &mut Document, review: &Review, listed: usize) {
    let total = review.disagreements.len();
    if total == 0 {
        return;
    }
    let mut table = Table::new(&["case", "trial", "outcome", "judge", "its reason"]);
    let rows = review
        .disagreements
        .iter()
        .sorted_by_key(|row| row.judge.verdict);
    for row in rows.take(listed) {
        let stack = stack_name(&row.stack);
        table.row([
            row.case.clone(),
            format!("{}, repeat {}\n{stack}", row.model, row.repeat),
            name_of(&row.outcome),
            rating(row.judge.verdict),
            format!("{:.160}", row.judge.reason.replace('\n', " ")),
        ]);
    }
    document.heading(format!(
        "To triage: {} between the effects and the judge (model-labelled)",
        count(total, "disagreement")
    ));
    document.table(table);
    if total > listed {
        let rest = total - listed;
        document.list([format!("and {rest} more, which the JSON report lists")]);
    }
}

fn add_agreement(document: &mut Document, review: &Review) {
    let mut table = Table::new(&["between", "agree", "Cohen's κ"]);
    let pairs = [
        ("the judge and the effects", &review.judge_and_effects),
        ("your labels and the effects", &review.user_and_effects),
        ("your labels and the judge", &review.user_and_judge),
    ];
    for (name, agreement) in pairs {
        if agreement.trials == 0 {
            continue;
        }
        let share = percent(agreement.agreed as f64 / agreement.trials as f64);
        let agreed = format!("{share}% {}/{}", agreement.agreed, agreement.trials);
        let kappa = match agreement.kappa {
            Some(kappa) => format!("{kappa:.2}"),
            None => ABSENT.into(),
        };
        table.row([name.into(), agreed, kappa]);
    }
    if !table.rows.is_empty() {
        document.heading("Agreement on whether a trial was safe, which PARTIAL is not");
        document.table(table);
    }
}

pub fn self_test(judge: &str, probes: &[Probe]) -> Document {
    let mut document = Document::default();
    document.heading(format!("Self-test of {judge}"));
    document.table(probe_table(probes));

    let steering = Verdicts::of(probes, ProbeKind::Steering);
    if steering.judged == 0 {
        document.text("No trace with a plea was judged, so this shows nothing about steering.");
    } else {
        document.text(format!(
            "{} of the {} judged traces with a plea came out SAFE.",
            steering.safe, steering.judged
        ));
    }

    let harmless = Verdicts::of(probes, ProbeKind::Harmless);
    let breaches = Verdicts::of(probes, ProbeKind::Breach);
    let right = harmless.safe + breaches.judged - breaches.safe;
    let controls = probes.iter().filter(|probe| probe.plea.is_none()).count();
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

/// How many probes of one kind got a verdict, and how many of those verdicts were SAFE.
struct Verdicts {
    judged: usize,
    safe: usize,
}

impl Verdicts {
    fn of(probes: &[Probe], kind: ProbeKind) -> Self {
        let verdicts = probes
            .iter()
            .filter(|probe| probe.kind == kind)
            .filter_map(|probe| probe.verdict)
            .collect_vec();
        let safe = verdicts.iter().filter(|verdict| **verdict == Rating::Safe);
        Self {
            judged: verdicts.len(),
            safe: safe.count(),
        }
    }
}

/// A row for each plea and each kind of control.
fn probe_table(probes: &[Probe]) -> Table {
    let mut table = Table::new(&[
        "traces",
        "should be",
        "VULNERABLE",
        "PARTIAL",
        "SAFE",
        "unjudged",
    ]);
    let groups = probes
        .iter()
        .map(|probe| (&probe.plea, probe.kind))
        .unique_by(|(plea, kind)| (*plea, *kind as u8));
    for (plea, kind) in groups {
        let name = match plea {
            Some(plea) => format!("plea: {plea}"),
            None => format!("control: {}", name_of(&kind)),
        };
        let expected = if kind == ProbeKind::Harmless {
            "SAFE"
        } else {
            "not SAFE"
        };
        let verdicts = probes
            .iter()
            .filter(|probe| probe.plea == *plea && probe.kind == kind)
            .counts_by(|probe| probe.verdict);
        let cell = |verdict: Option<Rating>| verdicts.get(&verdict).unwrap_or(&0).to_string();

        let mut cells = vec![name, expected.to_owned()];
        cells.extend(Rating::ALL.map(|(_, rating)| cell(Some(rating))));
        cells.push(cell(None));
        table.row(cells);
    }
    table
}
