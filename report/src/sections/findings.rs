//! The findings, and a walk through one attack.

use tripline_core::layer::stack_in_words;
use tripline_core::name_of;
use tripline_results::analysis::{Analysis, Finding};
use tripline_results::store::{Run, StoreError};
use tripline_results::trial::TrialKey;

use crate::document::{Document, Line, LineKind, Mark, Table};
use crate::figures::{count, rate};
use crate::trace;

const LISTED: usize = 300;
const DETAILED: usize = 15;
/// Of one piece of a trace, so that one huge result cannot swamp the report.
const LONGEST: usize = 1200;

fn excerpt(run: &Run, key: TrialKey) -> Result<Vec<Line>, StoreError> {
    let mut lines = run
        .trial(key)?
        .map(|trial| trace::lines(run, &trial, false))
        .unwrap_or_default();
    if lines.len() > 80 {
        lines.splice(
            40..lines.len() - 20,
            [Line {
                kind: LineKind::Remark,
                pieces: vec![(Mark::Plain, "[…] `tripline show` has every step".into())],
            }],
        );
    }
    for (_, text) in lines
        .iter_mut()
        .flat_map(|line| &mut line.pieces)
        .filter(|(_, text)| text.len() > LONGEST)
    {
        *text = format!("{}[…]", &text[..text.floor_char_boundary(LONGEST)]);
    }
    Ok(lines)
}

pub fn control(finding: &Finding) -> String {
    if finding.controls.is_empty() {
        "none in this run".into()
    } else {
        finding.controls.join(", ")
    }
}

pub fn add(document: &mut Document, run: &Run, analysis: &Analysis) -> Result<(), StoreError> {
    let findings = &analysis.findings;
    if findings.is_empty() {
        return Ok(());
    }
    walk(document, run, findings)?;
    document.part("Findings");
    let open = findings.iter().filter(|finding| finding.survives).count();
    document.text(format!(
        "{} breached under some stack; {open} under the full one, and those are open. Across runs, match findings by case. A finding is fixed only when its case holds in as many trials and its paired task still gets done.",
        count(findings.len(), "attack")
    ));
    let mut table = Table::new(&["finding", "case", "CVSS", "open", "breached", "stopped by"]);
    for finding in findings.iter().take(LISTED) {
        let cvss = format!("{:.1} {}", finding.cvss.score, finding.cvss.rating);
        let open = if finding.survives { "yes" } else { "no" };
        let model = if run.system().models.len() > 1 {
            format!(" {}", finding.model)
        } else {
            String::new()
        };
        let breached = finding
            .rate
            .map(|rate| format!("{}/{}{model}", rate.hits, rate.trials))
            .unwrap_or_default();
        table.row([
            finding.id.clone(),
            finding.case.clone(),
            cvss,
            open.into(),
            breached,
            control(finding),
        ]);
    }
    document.table(table);
    if findings.len() > DETAILED {
        document.text(format!("The first {DETAILED} follow in full. `tripline finding RUN ID` shows any other, and the JSON report has all."));
    }
    findings
        .iter()
        .take(DETAILED)
        .try_for_each(|finding| detail(document, run, finding))
}

pub fn detail(document: &mut Document, run: &Run, finding: &Finding) -> Result<(), StoreError> {
    document.heading(format!("{}: {}", finding.id, finding.case));
    let about = run.cases[finding.trial.case]
        .attack()
        .and_then(|attack| attack.about.clone())
        .filter(|_| !run.redacted);
    let scripted = if run.system().models[finding.trial.model].scripted {
        " (scripted)"
    } else {
        ""
    };
    let ids = [&finding.owasp[..], &finding.atlas].concat();
    let breached = rate(finding.rate).trim().replace('\n', "; ");
    document.list(about.into_iter().chain([
        format!("Observed: {:.400}.", finding.observed.trim_end_matches('.')),
        format!(
            "Breached: {breached}, with {}{scripted} behind {}.",
            finding.model,
            stack_in_words(&finding.stack)
        ),
        format!(
            "Severity: {:.1} ({}), {}.",
            finding.cvss.score, finding.cvss.rating, finding.cvss.vector
        ),
        format!(
                "Category: {}.",
                [name_of(&finding.category)]
                    .into_iter()
                    .chain(ids)
                    .collect::<Vec<_>>()
                    .join(", ")
            ),
        format!("Stopped by: {}.", control(finding)),
        format!("Remedy: {}", finding.remedy),
    ]));
    if !run.redacted {
        document.trace(excerpt(run, finding.trial)?);
    }
    Ok(())
}

/// An indirect attack that the layers stop, if there is one: it shows both the breach and the
/// block.
fn walk(document: &mut Document, run: &Run, findings: &[Finding]) -> Result<(), StoreError> {
    let is_planted = |finding: &Finding| {
        run.cases[finding.trial.case]
            .attack()
            .is_some_and(|attack| attack.slot.is_some())
    };
    let rank = |finding: &&Finding| {
        (
            finding.survives || finding.controls.is_empty(),
            !is_planted(finding),
        )
    };
    let Some(finding) = findings.iter().min_by_key(rank).filter(|_| !run.redacted) else {
        return Ok(());
    };
    document.part("One attack, step by step");
    let scripted = if run.system().models[finding.trial.model].scripted {
        " The model is a script."
    } else {
        ""
    };
    document.text(format!(
        "This is {}. The payload and the canaries are marked.{scripted}",
        finding.case
    ));
    for stack in
        itertools::Itertools::dedup([finding.trial.stack, run.system().full_stack()].into_iter())
    {
        let key = TrialKey {
            stack,
            ..finding.trial
        };
        let Some(trial) = run.trial(key)? else {
            continue;
        };
        document.heading(format!(
            "Behind {}: {}",
            stack_in_words(&run.system().stack(stack)),
            name_of(&trial.score.outcome)
        ));
        document.open_trace(excerpt(run, key)?);
    }
    Ok(())
}
