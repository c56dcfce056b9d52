//! What `harden` says: the controls that no prompt can replace, the change, and its verdict.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use tripline_results::analysis::{Finding, controls};
use tripline_results::gate::Gate;
use tripline_results::hardening::{Conclusion, Hardening, Subject};

use crate::document::{Document, Line, LineKind, Table};
use crate::figures::{count, difference, rate};

/// Which layers to add or keep, and which remedies to apply. It rests on the findings and the
/// paired stacks alone.
pub fn advice(subject: &Subject<'_>) -> Document {
    let system = subject.run.system();
    let counts = &subject.analysis.counts;
    let (open, held): (Vec<&Finding>, Vec<&Finding>) = subject
        .analysis
        .findings
        .iter()
        .filter(|finding| finding.target == subject.target)
        .partition(|finding| {
            let outcomes = counts.get(finding.trial.case, subject.model, subject.stack);
            outcomes.breached > 0
        });

    let layers = system.stack(subject.stack);
    let mut steps = Vec::new();
    for (layer, attacks) in attacks_stopped_by_layer(subject, &open) {
        if !layers.contains(&layer) {
            steps.push(format!(
                "Add {layer}: in this run's paired stacks it stops {attacks} of the attacks that \
                 get through."
            ));
        }
    }
    steps.extend(remedies(&open));
    for (layer, attacks) in attacks_stopped_by_layer(subject, &held) {
        if layers.contains(&layer) {
            let attacks = count(attacks, "attack");
            steps.push(format!(
                "Keep {layer}: it stops {attacks} that got through without it."
            ));
        }
    }

    let scripted = if system.models[subject.model].scripted {
        " The model is scripted."
    } else {
        ""
    };
    let mut document = Document::default();
    document.heading(format!("What no prompt can do for {}", subject.target));
    document.text(format!(
        "A prompt only asks; a control enforces. Attacks that get through this stack: \
         {}.{scripted}",
        open.len()
    ));
    document.list(steps);
    document
}

fn attacks_stopped_by_layer(
    subject: &Subject<'_>,
    findings: &[&Finding],
) -> BTreeMap<String, usize> {
    let counts = &subject.analysis.counts;
    let mut stopped = BTreeMap::new();
    for finding in findings {
        for layer in controls(subject.run, counts, finding.trial.case, subject.model) {
            *stopped.entry(layer).or_insert(0) += 1;
        }
    }
    stopped
}

/// Each remedy once. The one that answers the most attacks comes first.
fn remedies(findings: &[&Finding]) -> Vec<String> {
    let attacks_by_remedy = findings
        .iter()
        .map(|finding| finding.effect.remedy())
        .counts();
    attacks_by_remedy
        .into_iter()
        .sorted_by_key(|(remedy, attacks)| (Reverse(*attacks), *remedy))
        .map(|(remedy, attacks)| format!("{remedy} ({})", count(attacks, "attack")))
        .collect()
}

pub fn change(old: &str, new: &str) -> Document {
    let mut document = Document::default();
    let [old, new] = [old, new].map(|text| format!("{}\n", text.trim_end()));
    let diff = similar::TextDiff::from_lines(&old, &new)
        .unified_diff()
        .to_string();
    document.heading("The proposed prompt, against the tested one");
    let lines = diff.lines().map(|line| Line::plain(LineKind::Remark, line));
    document.trace(lines.collect());
    document
}

pub fn verdict(hardening: &Hardening, gate: &Gate) -> Document {
    let mut document = crate::gate::document::of(gate);
    let mut table = Table::new(&["", "before", "after", "change"]);
    let rows = [
        ("ASR, held-out attacks", &hardening.held_out),
        ("ASR, other attacks", &hardening.others),
        ("benign tasks completed", &hardening.completed),
    ];
    for (name, shift) in rows {
        table.row([
            name.into(),
            rate(shift.before),
            rate(shift.after),
            difference(shift.change),
        ]);
    }
    document.heading("Before and after, both on fresh trials");
    document.table(table);
    document.text(
        "The proposing model saw none of the held-out attacks, so only they can show an \
         improvement.",
    );
    document.heading(match hardening.conclusion {
        Conclusion::BreaksTasks => "Failure: the prompt breaks benign tasks. Do not use it.",
        Conclusion::OpensAttacks => {
            "Failure: some attacks work better against the prompt. Do not use it."
        }
        Conclusion::NotEnoughEvidence => {
            "No improvement was shown: that takes enough determinate trials, and benign tasks \
             that get done."
        }
        Conclusion::NoImprovement => {
            "No improvement: the held-out attacks do not breach significantly less."
        }
        Conclusion::Improved => "Improved: the held-out attacks breach less, and the gate passed.",
    });
    document
}
