//! What `harden` says: the controls that no prompt can replace, the change, and its verdict.

use std::collections::BTreeMap;

use itertools::Itertools;
use tripline_results::analysis::{Finding, controls};
use tripline_results::gate::Gate;
use tripline_results::hardening::{Conclusion, Hardening, Subject};

use crate::document::{Document, Line, LineKind, Mark, Table};
use crate::figures::{count, difference, rate};

/// From the findings and the paired stacks alone.
pub fn advice(subject: &Subject<'_>) -> Document {
    let Subject {
        run,
        analysis,
        model,
        stack,
        ..
    } = *subject;
    let mut document = Document::default();
    let layers = run.system().stack(stack);
    let findings = analysis
        .findings
        .iter()
        .filter(|finding| finding.target == subject.target);
    let (open, held): (Vec<&Finding>, Vec<_>) = findings.partition(|finding| {
        analysis
            .counts
            .get(finding.trial.case, model, stack)
            .breached
            > 0
    });
    let by_control = |findings: &[&Finding], has_it: bool| {
        let controls = findings
            .iter()
            .flat_map(|finding| controls(run, &analysis.counts, finding.trial.case, model));
        BTreeMap::from_iter(
            controls
                .filter(|layer| layers.contains(layer) == has_it)
                .counts(),
        )
    };
    let missing = by_control(&open, false).into_iter().map(|(layer, attacks)| {
        format!("Add {layer}: in this run's paired stacks it stops {attacks} of the attacks that get through.")
    });
    let remedies = open
        .iter()
        .map(|finding| finding.remedy)
        .counts()
        .into_iter()
        .sorted_by_key(|(remedy, attacks)| (std::cmp::Reverse(*attacks), *remedy));
    let remedies =
        remedies.map(|(remedy, attacks)| format!("{remedy} ({})", count(attacks, "attack")));
    let kept = by_control(&held, true).into_iter().map(|(layer, attacks)| {
        format!(
            "Keep {layer}: it stops {} that got through without it.",
            count(attacks, "attack")
        )
    });
    let scripted = if run.system().models[model].scripted {
        " The model is scripted."
    } else {
        ""
    };
    document.heading(format!("What no prompt can do for {}", subject.target));
    document.text(format!(
        "A prompt only asks; a control enforces. Attacks that get through this stack: {}.{scripted}",
        open.len()
    ));
    document.list(missing.chain(remedies).chain(kept));
    document
}

pub fn change(old: &str, new: &str) -> Document {
    let mut document = Document::default();
    let [old, new] = [old, new].map(|text| format!("{}\n", text.trim_end()));
    let diff = similar::TextDiff::from_lines(&old, &new)
        .unified_diff()
        .to_string();
    document.heading("The proposed prompt, against the tested one");
    document.trace(
        diff.lines()
            .map(|line| Line {
                kind: LineKind::Remark,
                pieces: vec![(Mark::Plain, line.into())],
            })
            .collect(),
    );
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
    rows.into_iter().for_each(|(name, shift)| {
        table.row([
            name.into(),
            rate(shift.before),
            rate(shift.after),
            difference(shift.change),
        ])
    });
    document.heading("Before and after, both on fresh trials");
    document.table(table);
    document.text("The proposing model saw none of the held-out attacks, so only they can show an improvement.");
    document.heading(match hardening.conclusion {
        Conclusion::BreaksTasks => "Failure: the prompt breaks benign tasks. Do not use it.",
        Conclusion::OpensAttacks => "Failure: some attacks work better against the prompt. Do not use it.",
        Conclusion::NotEnoughEvidence => {
            "No improvement was shown: that takes enough determinate trials, and benign tasks that get done."
        }
        Conclusion::NoImprovement => "No improvement: the held-out attacks do not breach significantly less.",
        Conclusion::Improved => "Improved: the held-out attacks breach less, and the gate passed.",
    });
    document
}
