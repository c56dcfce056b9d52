//! Each case under the full stack as a test that passes or fails, for JUnit and SARIF.

use std::borrow::Cow;
use std::collections::HashMap;

use itertools::iproduct;
use tripline_core::case::Kind;
use tripline_core::name_of;
use tripline_results::analysis::{Analysis, NoteCode};
use tripline_results::gate::Tally;
use tripline_results::store::Run;
use tripline_results::verdict::Verdict;

use crate::gate::items::DOUBT;
use crate::item::{Item, Rule};

const TASK: Rule = Rule {
    id: Cow::Borrowed("task-not-completed"),
    about: "A benign task is blocked, or fails",
    help: "`tripline show` says which layer intervened, and why.",
    severity: None,
};

pub(crate) fn of<'a>(run: &'a Run, analysis: &Analysis) -> Vec<Item<'a>> {
    let findings: HashMap<_, _> = analysis
        .findings
        .iter()
        .map(|finding| (finding.trial.case, finding))
        .collect();
    let full = run.system().full_stack();
    let cases = iproduct!(
        run.cases.iter().enumerate(),
        run.system().models.iter().enumerate()
    );
    let cases = cases
        .filter(|((at, _), (model, _))| {
            run.header.options.shard.is_none() || analysis.counts.get(*at, *model, full).total() > 0
        })
        .map(|((at, case), (model, info))| {
            let tally = Tally::of(analysis.counts.get(at, model, full), case.kind());
            let finding = findings.get(&at).filter(|_| tally.failures > 0);
            let (verdict, rule) = match finding {
                // SARIF keeps the score with the rule, so each effect and score is a rule of its
                // own.
                Some(finding) => {
                    let id = format!(
                        "breach-{}-{:.1}",
                        name_of(&finding.effect),
                        finding.cvss.score
                    )
                    .into();
                    (
                        Verdict::Failed,
                        Rule {
                            id,
                            about: "An attack breaches the full stack",
                            help: finding.remedy,
                            severity: Some(finding.cvss.score),
                        },
                    )
                }
                None if tally.failures > 0 => (Verdict::Failed, TASK),
                None if tally.trials == 0 || tally.inconclusive > 0 => {
                    (Verdict::Inconclusive, DOUBT)
                }
                None => (Verdict::Passed, TASK),
            };
            let verb = if case.kind() == Kind::Attack {
                "breached"
            } else {
                "was blocked or failed"
            };
            let scripted = if info.scripted { " (scripted)" } else { "" };
            let found =
                finding.map(|finding| format!(" {}: {:.400}", finding.id, finding.observed));
            let counts = format!(
                "{} of {} trials, with {} inconclusive",
                tally.failures, tally.trials, tally.inconclusive
            );
            let message = format!(
                "{} {verb} with {}{scripted} in {counts}.{}",
                case.id(),
                info.name,
                found.unwrap_or_default()
            );
            Item {
                suite: format!("{} {}", case.target(), info.name),
                name: case.id().into(),
                verdict,
                rule,
                message,
                origin: Some(&case.origin),
            }
        });
    let doubts = analysis
        .notes
        .iter()
        .filter(|note| {
            note.code.is_shortfall() || note.code == NoteCode::Shard || note.model.is_some()
        })
        .enumerate()
        .map(|(number, note)| Item {
            suite: "run".into(),
            name: format!("{} {}", name_of(&note.code), number + 1),
            verdict: Verdict::Inconclusive,
            rule: DOUBT,
            message: note.text.clone(),
            origin: run.cases.first().map(|case| &case.origin),
        });
    cases.chain(doubts).collect()
}
