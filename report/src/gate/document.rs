//! The gate's verdict for a person: in a terminal, or as a comment on a pull request.

use itertools::Itertools;
use tripline_core::layer::stack_name;
use tripline_core::name_of;
use tripline_results::gate::{Basis, CaseVerdict, Gate, Procedure, Status};
use tripline_results::stats::percent;
use tripline_results::verdict::Verdict;

use super::items::{about_limit, about_set, fresh, tally};
use crate::document::{Document, Table};
use crate::figures::{ABSENT, count, p_value};

/// Rows of one status. It keeps a comment within what a forge accepts.
const LISTED: usize = 50;

pub fn of(gate: &Gate) -> Document {
    let mut document = Document::default();
    document.heading(match gate.verdict() {
        Verdict::Passed => "The gate passed",
        Verdict::Failed => "The gate failed",
        Verdict::Inconclusive => "The gate cannot judge: not enough evidence",
    });
    let scripted = if gate.scripted {
        " The model is scripted: this tests the layers, and no language model."
    } else {
        ""
    };
    document.text(format!("Stack: {}.{scripted}", stack_name(&gate.stack)));
    document.list(gate.limits.iter().map(about_limit));
    gate.doubts
        .iter()
        .chain(&gate.notes)
        .for_each(|doubt| document.warning(doubt));
    if let Some(changes) = &gate.changes {
        add_cases(&mut document, gate);
        document.heading("What differs from the baseline");
        let cases = &gate.not_compared;
        let cases = (!cases.is_empty())
            .then(|| format!("cases, which are not compared: {}", cases.describe()));
        let lines = changes
            .iter()
            .map(|change| change.text.clone())
            .chain(cases)
            .collect_vec();
        document.list(if lines.is_empty() {
            vec!["nothing that a run records".into()]
        } else {
            lines
        });
        document.heading("What this gate could see");
        document.list(sensitivity(gate));
    }
    document
}

fn add_cases(document: &mut Document, gate: &Gate) {
    let statuses = gate
        .cases
        .iter()
        .map(|case| case.status)
        .sorted()
        .dedup_with_count();
    let statuses = statuses
        .map(|(cases, status)| format!("{cases} {}", name_of(&status).replace('_', " ")))
        .join(", ");
    document.heading(format!(
        "Against the baseline: {}",
        if statuses.is_empty() {
            "no cases"
        } else {
            &statuses
        }
    ));
    document.list(gate.sets.iter().map(about_set));

    let worth_a_row = |case: &&CaseVerdict| {
        let newly_failing =
            case.basis == Basis::Set && case.candidate.failures > case.baseline.failures;
        case.status <= Status::Fixed || case.fresh.is_some() || newly_failing
    };
    let mut columns = vec!["case", "model", "status", "failed trials", "p"];
    columns.extend(gate.confirmation.as_ref().map(|_| "with fresh trials"));
    let mut table = Table::new(&columns);
    let mut left_out = 0;
    for (_, cases) in &gate
        .cases
        .iter()
        .filter(worth_a_row)
        .sorted_by_key(|case| case.status)
        .chunk_by(|case| case.status)
    {
        let cases = cases.collect_vec();
        left_out += cases.len().saturating_sub(LISTED);
        for case in cases.into_iter().take(LISTED) {
            table.row([
                case.case.clone(),
                case.model.clone(),
                name_of(&case.status),
                format!("{} → {}", tally(case.baseline), tally(case.candidate)),
                case.p.map_or(ABSENT.into(), p_value),
                fresh(case).unwrap_or_default(),
            ]);
        }
    }
    document.table(table);
    if left_out > 0 {
        document.text(format!("And {left_out} more, which --format json lists."));
    }
    if gate
        .cases
        .iter()
        .any(|case| case.basis == Basis::Case && case.status == Status::Inconclusive)
    {
        document.text(format!(
            "A case needs {} determinate trials in each run, and too few inconclusive ones to hide a regression. A set that both runs play once a case needs {} cases.",
            gate.rule.min_trials, gate.rule.min_set
        ));
    }
}

fn sensitivity(gate: &Gate) -> Vec<String> {
    let mut lines = Vec::new();
    if gate.cases.iter().any(|case| case.basis == Basis::Exact) {
        lines.push("Both runs are deterministic, so any change for the worse fails.".into());
    }
    let detectable = gate.detectable();
    if let Some(first) = detectable.first() {
        let rises = detectable.iter().map(|rise| match rise.to {
            Some(to) => format!("from {:.0}% to {:.0}%", rise.from * 100.0, to * 100.0),
            None => format!("no rise at all from {:.0}%", rise.from * 100.0),
        });
        lines.push(format!(
            "A case regresses when its failure rate rises by more than {} points with p below {}. With {} and {} trials, this is caught four times in five: {}.",
            percent(gate.rule.margin),
            gate.rule.alpha,
            first.trials[0],
            first.trials[1],
            rises.format(", and "),
        ));
    }
    for set in &gate.sets {
        let fewest = set
            .detectable
            .map_or("No number of".into(), |cases| cases.to_string());
        let kind = name_of(&set.kind);
        let pairs = set.difference.pairs;
        lines.push(format!(
            "{fewest} newly failing {kind} cases of the {pairs} of {} would fail the gate.",
            set.target
        ));
    }
    match (&gate.confirmation, gate.flags_by_chance()) {
        (Some(second), _) if second.flagged == 0 => lines.push("No case was flagged, so no fresh trial was needed.".into()),
        (Some(second), _) => {
let cases = count(second.flagged, "flagged case");
let trials = second.trials;
let alpha = p_value(second.alpha);
            lines.push(match &second.procedure {
                Procedure::BothSides => format!("{cases} got {trials} fresh trials on both sides, tested alone at {alpha}."),
                Procedure::CandidateOnly { because } => format!(
                    "{cases} got {trials} fresh trials on the candidate only, tested against the stored baseline at {alpha}. This is weaker than rerunning both sides, which was not done because {because}."
                ),
            });
            lines.push(format!("The fresh trials are in {}.", second.runs.join(", ")));
        }
        (None, Some(flags)) => lines.push(format!(
            "Chance alone would flag {flags:.2} of these cases, on average. --confirm 60 tells such flags from regressions."
        )),
        (None, None) => {}
    }
    if lines.is_empty() {
        vec!["Nothing: no case had enough trials.".into()]
    } else {
        lines
    }
}
