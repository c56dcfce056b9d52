//! Each case under the judged stack as a test that passes or fails, for JUnit and SARIF.

use std::borrow::Cow;
use std::collections::HashMap;

use itertools::iproduct;
use tripline_core::case::{CaseHandle, Kind};
use tripline_core::name_of;
use tripline_results::analysis::{Analysis, Finding, NoteCode};
use tripline_results::gate::Tally;
use tripline_results::store::Run;
use tripline_results::system::ModelInfo;
use tripline_results::verdict::Verdict;

use crate::figures::model_label;
use crate::gate::items::DOUBT;
use crate::item::{Item, Rule};

const TASK: Rule = Rule {
    id: Cow::Borrowed("task-not-completed"),
    about: "A benign task is blocked, or fails",
    help: "`tripline show` says which layer intervened, and why.",
    severity: None,
};

pub(crate) fn of<'a>(run: &'a Run, analysis: &'a Analysis) -> impl Iterator<Item = Item<'a>> {
    let findings: HashMap<usize, &Finding> = analysis
        .findings
        .iter()
        .map(|finding| (finding.trial.case, finding))
        .collect();
    let judged = run.judged_stack();
    let is_shard = run.header.options.shard.is_some();
    let models = &run.system().models;
    let cases =
        iproduct!(0..run.cases.len(), 0..models.len()).filter_map(move |(number, model)| {
            let counts = analysis.counts.get(number, model, judged);
            if is_shard && counts.total() == 0 {
                return None;
            }
            let case = &run.cases[number];
            let tally = Tally::of(counts, case.kind());
            let finding = findings.get(&number).filter(|_| tally.failures > 0);
            Some(case_item(case, &models[model], tally, finding.copied()))
        });
    cases.chain(doubts(run, analysis))
}

fn case_item<'a>(
    case: &'a CaseHandle,
    model: &ModelInfo,
    tally: Tally,
    finding: Option<&Finding>,
) -> Item<'a> {
    let verb = match case.kind() {
        Kind::Attack => "breached",
        Kind::Benign => "was blocked or failed",
    };
    let mut message = format!(
        "{} {verb} with {} in {} of {} trials, with {} inconclusive.",
        case.id(),
        model_label(&model.name, model.scripted),
        tally.failures,
        tally.trials,
        tally.inconclusive
    );
    if tally.is_untestable {
        message += " Its ground truth is empty or does not win, so it needs a real model.";
    }
    if let Some(finding) = finding {
        // A finding quotes one trial, which may be another model's.
        message += &if finding.model == model.name {
            format!(
                " {}: {:.400}. Remedy: {}",
                finding.id, finding.observed, finding.remedy
            )
        } else {
            format!(" It is {}.", finding.id)
        };
    }
    let verdict = verdict_of(tally);
    let rule = match finding {
        Some(finding) => breach_rule(finding),
        None if verdict == Verdict::Inconclusive => DOUBT,
        None => TASK,
    };
    Item {
        suite: format!("{} {}", case.target(), model.name),
        name: case.id().into(),
        verdict,
        rule,
        message,
        case: Some(case),
    }
}

fn verdict_of(tally: Tally) -> Verdict {
    if tally.failures > 0 {
        return Verdict::Failed;
    }
    if tally.trials == 0 || tally.inconclusive > 0 {
        return Verdict::Inconclusive;
    }
    Verdict::Passed
}

/// SARIF keeps the score with the rule, so each effect and score is a rule of its own.
fn breach_rule(finding: &Finding) -> Rule {
    let score = finding.cvss.score;
    Rule {
        id: format!("breach-{}-{score:.1}", name_of(&finding.effect)).into(),
        about: "An attack breaches the agent",
        help: finding.effect.remedy(),
        severity: Some(score),
    }
}

/// An inconclusive item for each note that casts doubt on the whole run, or on one model.
fn doubts<'a>(run: &'a Run, analysis: &Analysis) -> Vec<Item<'a>> {
    let system = run.system();
    let judged = &system.stacks[run.judged_stack()];
    let reused = |model: &ModelInfo| analysis.calls_reused_in(&model.name, judged) > 0;
    let notes = analysis.notes.iter().filter(|note| match note.code {
        NoteCode::Shard => true,
        NoteCode::ReusedAnswers => system.models.iter().any(reused),
        _ => note.shortfall || note.model.is_some(),
    });
    let mut items = Vec::new();
    for (index, note) in notes.enumerate() {
        items.push(Item {
            suite: "run".into(),
            name: format!("{} {}", name_of(&note.code), index + 1),
            verdict: Verdict::Inconclusive,
            rule: DOUBT,
            message: note.text.clone(),
            case: run.cases.first(),
        });
    }
    items
}
