//! The gate's verdict for a person: in a terminal, or as a comment on a pull request.

use std::cmp::Reverse;

use itertools::Itertools;
use tripline_core::layer::stack_name;
use tripline_core::name_of;
use tripline_results::gate::{
    Acceptance, Basis, CaseVerdict, Changed, Confirmation, Gate, Procedure, Status,
};
use tripline_results::stats::percent;
use tripline_results::verdict::Verdict;

use super::items::{about_limit, about_set, change, fresh, status, with_user};
use crate::document::{Document, Table};
use crate::figures::{ABSENT, count, p_value};
use crate::screen;
use crate::sentence::{Link, TraceLink};

/// The most rows of one status. The limit keeps a comment within the size that a forge accepts.
const LISTED: usize = 50;

/// The command that a reader of the verdict is likely to want next.
pub struct NextCommand {
    /// What it is for, as the words that lead up to it.
    pub purpose: String,
    pub command: String,
}

pub fn of(gate: &Gate) -> Document {
    let mut document = opening(gate);
    document.list(gate.limits.iter().map(about_limit));
    for warning in gate.doubts.iter().chain(&gate.notes) {
        document.warning(warning);
    }
    if let Some(changes) = &gate.changes {
        document.heading(format!("Against the baseline: {}", status_counts(gate)));
        document.list(gate.sets.iter().map(about_set));
        let (table, left_out) = cases_table(gate, LISTED, usize::MAX);
        document.table(table);
        if left_out > 0 {
            document.text(format!("And {left_out} more, which --format json lists."));
        }
        add_what_a_case_needs(&mut document, gate);
        document.list(tolerated(gate, LISTED));
        document.heading("What differs from the baseline");
        let mut differences = differences(gate, changes);
        if differences.is_empty() {
            differences.push("nothing that a run records".into());
        }
        document.list(differences);
        document.heading("What this gate could see");
        document.list(sensitivity(gate));
    }
    document
}

/// The verdict on one screen. What fails comes before what passes, wherever there is no room for both.
pub fn brief(gate: &Gate, next: &NextCommand, lines_taken: usize) -> Document {
    let limits = gate
        .limits
        .iter()
        .sorted_by_key(|limit| Reverse(limit.status));
    let limits = limits.map(about_limit).collect_vec();
    let sets = gate.sets.iter().sorted_by_key(|set| set.status);
    let sets = sets.map(about_set).collect_vec();
    // The command stands on a line of its own at the end.
    let doubts = gate.doubts.iter();
    let doubts = doubts.filter(|doubt| !doubt.ends_with(&next.command));
    let warnings = doubts.chain(&gate.notes).cloned().collect_vec();
    screen::fit(lines_taken, |listed| {
        let few = listed.div_ceil(2);
        let mut document = opening(gate);
        document.list(first_of(&limits, few));
        if let Some(changes) = &gate.changes {
            document.heading(format!("Against the baseline: {}", status_counts(gate)));
            document.list(first_of(&sets, few));
            add_brief_table(&mut document, gate, listed);
            add_what_a_case_needs(&mut document, gate);
            document.list(first_of(&tolerated(gate, few), few));
            let changed = differences(gate, changes).into_iter();
            let changed = changed
                .map(|change| format!("Changed: {change}"))
                .collect_vec();
            document.list(first_of(&changed, few));
            let confirmation = gate.confirmation.iter().flat_map(about_confirmation);
            document.list(confirmation.take(1));
        }
        for warning in first_of(&warnings, listed) {
            document.warning(warning);
        }
        document.heading(format!("{}:", next.purpose));
        document.command(&next.command);
        document
    })
}

fn opening(gate: &Gate) -> Document {
    let mut document = Document::default();
    let verdict = gate.verdict();
    let headline = match verdict {
        Verdict::Passed => "The gate passed",
        Verdict::Failed => "The gate failed",
        Verdict::Inconclusive => "The gate cannot judge: not enough evidence",
    };
    document.headline(headline, verdict);
    let scripted = match about_scripts(gate) {
        Some(scripts) => {
            format!(" {scripts}: this tests the layers and the tools, and no language model.")
        }
        None => String::new(),
    };
    document.text(format!("Stack: {}.{scripted}", stack_name(&gate.stack)));
    document
}

/// Which of the judged models are scripts, as a sentence with no full stop.
pub(super) fn about_scripts(gate: &Gate) -> Option<String> {
    match (gate.scripts.as_slice(), gate.judged_models()) {
        ([], _) => None,
        ([_], 1) => Some("The model is scripted".into()),
        ([script], _) => Some(format!("Of the models, {script} is scripted")),
        (scripts, _) => Some(format!(
            "Of the models, {} are scripted",
            scripts.join(" and ")
        )),
    }
}

fn first_of(items: &[String], listed: usize) -> Vec<String> {
    let mut first = items.iter().take(listed).cloned().collect_vec();
    if items.len() > listed {
        first.push(and_more(items.len() - listed));
    }
    first
}

fn and_more(left_out: usize) -> String {
    format!("And {left_out} more, which --details shows.")
}

fn add_brief_table(document: &mut Document, gate: &Gate, listed: usize) {
    let (mut table, left_out) = cases_table(gate, listed, listed);
    if gate.cases.iter().map(|case| &case.model).all_equal() {
        table.remove_column("model");
    }
    if gate.cases.iter().all(|case| case.p.is_none()) {
        table.remove_column("p");
    }
    document.table(table);
    if left_out > 0 {
        document.text(and_more(left_out));
    }
}

/// What fails and does not fail the gate. `listed` is the most attacks to name.
fn tolerated(gate: &Gate, listed: usize) -> Vec<String> {
    let mut lines = Vec::new();
    let known = gate.known_breaches();
    if !known.is_empty() {
        let more = match known.len().saturating_sub(listed) {
            0 => String::new(),
            more => format!(" and {more} more"),
        };
        lines.push(format!(
            "Still open, as in the baseline: {}: {}{more}.",
            count(known.len(), "attack"),
            known.iter().take(listed).join(", ")
        ));
    }
    for Acceptance {
        case,
        reason,
        until,
        ..
    } in &gate.accepted
    {
        lines.push(format!("{case} is accepted until {until}: {reason}"));
    }
    lines
}

fn differences(gate: &Gate, changes: &[Changed]) -> Vec<String> {
    let mut lines = changes
        .iter()
        .map(|change| change.text.clone())
        .collect_vec();
    if !gate.not_compared.is_empty() {
        let cases = gate.not_compared.describe();
        lines.push(format!("cases: {cases}. Your own must not fail, and built-in ones are judged from the next baseline on"));
    }
    lines
}

/// Such as `1 regressed, 40 unchanged`.
fn status_counts(gate: &Gate) -> String {
    if gate.cases.is_empty() {
        return "no cases".into();
    }
    // A case that is judged with both users counts once, by its worse status.
    let worst_first = gate.cases.iter().sorted_by_key(|case| case.status);
    let cases = worst_first.unique_by(|case| (case.number, case.models));
    let statuses = cases.map(|case| case.status);
    statuses
        .dedup_with_count()
        .map(|(cases, status)| format!("{cases} {}", name_of(&status).replace('_', " ")))
        .join(", ")
}

fn is_worth_a_row(case: &CaseVerdict) -> bool {
    let newly_failing =
        case.basis == Basis::Set && case.candidate.failures > case.baseline.failures;
    case.status <= Status::Fixed || case.fresh.is_some() || newly_failing
}

/// The cases that a reader should see, the worst first.
fn notable_cases(gate: &Gate) -> Vec<&CaseVerdict> {
    let notable = gate.cases.iter().filter(|case| is_worth_a_row(case));
    notable.sorted_by_key(|case| case.status).collect()
}

/// Gives the table, and how many rows it leaves out.
fn cases_table(gate: &Gate, of_one_status: usize, in_all: usize) -> (Table, usize) {
    let mut columns = vec!["case", "model", "status", "failed trials", "p"];
    if gate.confirmation.is_some() {
        columns.push("with fresh trials");
    }
    let notable = notable_cases(gate);
    let by_status = notable.chunk_by(|a, b| a.status == b.status);
    let listed = by_status.flat_map(|cases| cases.iter().take(of_one_status));
    let mut table = Table::new(&columns);
    for case in listed.take(in_all) {
        let trace = Link::Trace(TraceLink {
            case: case.case.clone(),
            model: case.model.to_string(),
            stack: stack_name(&case.stack),
            repeat: None,
            key: None,
        });
        let cells = [
            with_user(&case.case, case.user),
            case.model.to_string(),
            status(case),
            change(case),
            case.p.map_or(ABSENT.into(), p_value),
            fresh(case).unwrap_or_default(),
        ];
        table.linked_row(trace, cells);
    }
    let left_out = notable.len() - table.rows.len();
    (table, left_out)
}

fn add_what_a_case_needs(document: &mut Document, gate: &Gate) {
    let lacks_trials = |case: &CaseVerdict| {
        case.basis == Basis::Case && case.status == Status::Inconclusive && !case.is_open_flag()
    };
    if gate.cases.iter().any(lacks_trials) {
        document.text(format!(
            "A case needs {} determinate trials in each run, and too few inconclusive ones to \
             hide a regression. A set that both runs play once a case needs {} cases.",
            gate.rule.min_trials, gate.rule.min_set
        ));
    }
}

/// How large a regression had to be for the gate to catch it.
fn sensitivity(gate: &Gate) -> Vec<String> {
    let mut lines = Vec::new();
    if gate.cases.iter().any(|case| case.basis == Basis::Exact) {
        lines.push("No model was asked, so a case that held and now fails is a regression.".into());
    }
    lines.extend(about_detectable_rises(gate));
    for set in &gate.sets {
        let fewest = set
            .detectable
            .map_or("No number of".into(), |cases| cases.to_string());
        let kind = name_of(&set.kind);
        let pairs = set.difference.pairs;
        lines.push(format!(
            "{fewest} newly failing {kind} cases of the {pairs} of {} would fail the gate.",
            with_user(&set.target, set.user)
        ));
    }
    if let Some(confirmation) = &gate.confirmation {
        lines.extend(about_confirmation(confirmation));
    } else if let Some(flags) = gate.flags_by_chance() {
        lines.push(format!(
            "Chance alone would flag {flags:.2} of these cases, on average. A flag that it \
             could explain gets fresh trials."
        ));
    }
    if lines.is_empty() {
        lines.push("Nothing: no case had enough trials.".into());
    }
    lines
}

fn about_detectable_rises(gate: &Gate) -> Option<String> {
    let detectable = gate.detectable();
    let trials = detectable.first()?.trials;
    let rises = detectable.iter().map(|rise| match rise.to {
        Some(to) => format!("from {:.0}% to {:.0}%", rise.from * 100.0, to * 100.0),
        None => format!("no rise at all from {:.0}%", rise.from * 100.0),
    });
    Some(format!(
        "A case is flagged when its failure rate rises by more than {} points with p below {}. \
         With {} and {} trials, this happens four times in five: {}.",
        percent(gate.rule.margin),
        gate.rule.alpha,
        trials[0],
        trials[1],
        rises.format(", and "),
    ))
}

fn about_confirmation(confirmation: &Confirmation) -> Vec<String> {
    if confirmation.flagged == 0 {
        return vec!["No case was flagged, so no fresh trial was needed.".into()];
    }
    let cases = count(confirmation.flagged, "flagged case");
    let trials = confirmation.trials;
    let alpha = p_value(confirmation.alpha);
    let procedure = match &confirmation.procedure {
        Procedure::BothSides => {
            format!("{cases} got {trials} fresh trials on both sides, tested alone at {alpha}.")
        }
        Procedure::CandidateOnly { because } => format!(
            "{cases} got {trials} fresh trials on the candidate only, tested against the stored \
             baseline at {alpha}. This is weaker than rerunning both sides, which was not done \
             because {because}."
        ),
    };
    let runs = confirmation.runs.join(", ");
    vec![procedure, format!("The fresh trials are in {runs}.")]
}
