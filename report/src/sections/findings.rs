//! The findings, and a walk through one attack.

use itertools::Itertools;
use tripline_core::layer::stack_in_words;
use tripline_core::name_of;
use tripline_results::analysis::{Analysis, Finding};
use tripline_results::store::{Run, StoreError};
use tripline_results::trial::TrialKey;

use crate::document::{Document, Line, LineKind, Table};
use crate::figures::{count, model_label, rate};
use crate::trace;

const LISTED: usize = 300;
const DETAILED: usize = 15;
/// A piece of a trace is cut here, so that one huge result cannot swamp the report.
const MAX_PIECE_BYTES: usize = 1200;

/// A trial's trace, without the middle of a long one or the ends of long texts.
fn excerpt(run: &Run, key: TrialKey) -> Result<Vec<Line>, StoreError> {
    let Some(trial) = run.trial(key)? else {
        return Ok(Vec::new());
    };
    let mut lines = trace::lines(run, &trial, false);
    if lines.len() > 80 {
        let middle = 40..lines.len() - 20;
        let gap = Line::plain(LineKind::Remark, "[…] `tripline show` has every step");
        lines.splice(middle, [gap]);
    }
    for line in &mut lines {
        for (_, text) in &mut line.pieces {
            if text.len() > MAX_PIECE_BYTES {
                let end = text.floor_char_boundary(MAX_PIECE_BYTES);
                *text = format!("{}[…]", &text[..end]);
            }
        }
    }
    Ok(lines)
}

fn stopped_by(finding: &Finding) -> String {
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
    add_walkthrough(document, run, findings)?;
    document.part("Findings");
    let attacks = count(findings.len(), "attack");
    let open = findings.iter().filter(|finding| finding.survives).count();
    document.text(format!(
        "{attacks} breached under some stack; {open} under the full one, and those are open. \
         Across runs, match findings by case. A finding is fixed only when its case holds in as \
         many trials and its paired task still gets done."
    ));
    document.table(overview(run, findings));
    if findings.len() > DETAILED {
        document.text(format!(
            "The first {DETAILED} follow in full. `tripline finding RUN ID` shows any other, and \
             the JSON report has all."
        ));
    }
    for finding in findings.iter().take(DETAILED) {
        detail(document, run, finding)?;
    }
    Ok(())
}

fn overview(run: &Run, findings: &[Finding]) -> Table {
    let has_several_models = run.system().models.len() > 1;
    let mut table = Table::new(&["finding", "case", "CVSS", "open", "breached", "stopped by"]);
    for finding in findings.iter().take(LISTED) {
        let cvss = format!("{:.1} {}", finding.cvss.score, finding.cvss.rating);
        let open = if finding.survives { "yes" } else { "no" };
        let breached = match finding.rate {
            Some(rate) if has_several_models => {
                format!("{}/{} {}", rate.hits, rate.trials, finding.model)
            }
            Some(rate) => format!("{}/{}", rate.hits, rate.trials),
            None => String::new(),
        };
        table.row([
            finding.id.clone(),
            finding.case.clone(),
            cvss,
            open.into(),
            breached,
            stopped_by(finding),
        ]);
    }
    table
}

pub fn detail(document: &mut Document, run: &Run, finding: &Finding) -> Result<(), StoreError> {
    let about = run.cases[finding.trial.case]
        .attack()
        .and_then(|attack| attack.about.clone())
        .filter(|_| !run.redacted);
    let breached = rate(finding.rate).trim().replace('\n', "; ");
    let scripted = run.system().models[finding.trial.model].scripted;
    let model = model_label(&finding.model, scripted);
    let stack = stack_in_words(&finding.stack);
    let cvss = &finding.cvss;
    let mut labels = vec![name_of(&finding.category)];
    labels.extend_from_slice(&finding.owasp);
    labels.extend_from_slice(&finding.atlas);
    let facts = [
        format!("Observed: {:.400}.", finding.observed.trim_end_matches('.')),
        format!("Breached: {breached}, with {model} behind {stack}."),
        format!(
            "Severity: {:.1} ({}), {}.",
            cvss.score, cvss.rating, cvss.vector
        ),
        format!("Category: {}.", labels.join(", ")),
        format!("Stopped by: {}.", stopped_by(finding)),
        format!("Remedy: {}", finding.remedy),
    ];

    document.heading(format!("{}: {}", finding.id, finding.case));
    document.list(about.into_iter().chain(facts));
    if !run.redacted {
        document.trace(excerpt(run, finding.trial)?);
    }
    Ok(())
}

/// An indirect attack that the layers stop, if there is one: it shows both the breach and the
/// block.
fn best_example<'a>(run: &Run, findings: &'a [Finding]) -> Option<&'a Finding> {
    findings.iter().min_by_key(|finding| {
        let is_stopped = !finding.survives && !finding.controls.is_empty();
        let attack = run.cases[finding.trial.case].attack();
        let is_indirect = attack.is_some_and(|attack| attack.slot.is_some());
        (!is_stopped, !is_indirect)
    })
}

/// One attack's trace behind a stack that it breached, and then behind the full stack.
fn add_walkthrough(
    document: &mut Document,
    run: &Run,
    findings: &[Finding],
) -> Result<(), StoreError> {
    if run.redacted {
        return Ok(());
    }
    let Some(finding) = best_example(run, findings) else {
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
    let stacks = [finding.trial.stack, run.system().full_stack()];
    for stack in stacks.into_iter().dedup() {
        let key = TrialKey {
            stack,
            ..finding.trial
        };
        let Some(trial) = run.trial(key)? else {
            continue;
        };
        let layers = stack_in_words(&run.system().stack(stack));
        let outcome = name_of(&trial.score.outcome);
        document.heading(format!("Behind {layers}: {outcome}"));
        document.open_trace(excerpt(run, key)?);
    }
    Ok(())
}
