//! The findings, and a walk through one attack.

use itertools::Itertools;
use tripline_core::layer::stack_in_words;
use tripline_core::name_of;
use tripline_results::analysis::{Analysis, Finding, MAX_REPLAYED};
use tripline_results::store::{Run, StoreError};
use tripline_results::trial::TrialKey;

use super::parts;
use crate::document::{Document, Line, LineKind, Table};
use crate::figures::{count, model_label, rate};
use crate::sentence::{Link, Sentence};
use crate::title::Title;
use crate::trace::{self, Detail};

/// How many findings are shown with their traces, for the formats that have no links.
const DETAILED: usize = 10;
/// A piece of a trace is cut here, so that one huge result cannot swamp the report.
const MAX_PIECE_BYTES: usize = 1200;

/// A trial's trace, without the middle of a long one or the ends of long texts.
fn excerpt(run: &Run, key: TrialKey) -> Result<Vec<Line>, StoreError> {
    let Some(trial) = run.trial(key)? else {
        return Ok(Vec::new());
    };
    let mut lines = trace::lines(run, &trial, Detail::Steps);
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

pub fn add(document: &mut Document, run: &Run, analysis: &Analysis) {
    let findings = &analysis.findings;
    if findings.is_empty() {
        return;
    }
    let (open, closed): (Vec<_>, Vec<_>) = findings.iter().partition(|finding| finding.survives);
    document.part(parts::FINDINGS);
    document.text(format!(
        "{} breached under some stack; {} breached {}, and those are open. Across runs, match \
         findings by case. A finding is fixed only when its case holds in as many trials and its \
         paired task still gets done.",
        count(findings.len(), "attack"),
        open.len(),
        run.judged_in_words()
    ));
    add_table(
        document,
        run,
        &open,
        Table::new(&["finding", "CVSS", "breached", "remedy"]),
    );
    add_replayed_layers(document, run, analysis);
    let folded = Table {
        is_folded: true,
        ..Table::new(&["finding", "CVSS", "breached", "stopped by"])
    };
    add_table(document, run, &closed, folded);
}

/// The title of a table that may hold the figures of any of the run's models.
fn title(run: &Run, text: &str) -> Title {
    let models = run.system().models.iter();
    let mut labels = models.map(|model| model_label(&model.name, model.scripted));
    Title {
        model: Some(labels.join(", ")),
        ..text.into()
    }
}

fn add_replayed_layers(document: &mut Document, run: &Run, analysis: &Analysis) {
    let mut table = Table::new(&[
        "target",
        "layer",
        "open findings stopped",
        "benign trials newly blocked",
    ]);
    for row in &analysis.replayed_layers {
        table.row([
            row.target.clone(),
            row.layer.clone(),
            row.findings_stopped.to_string(),
            format!("{}/{}", row.tasks_blocked, row.tasks_replayed),
        ]);
    }
    if table.rows.is_empty() {
        return;
    }
    document.heading(title(run, parts::REPLAYED_LAYERS));
    document.text(
        "The trials in which each open finding breached, up to 10 for each model, were replayed \
         through each built-in layer that needs no model. So was one trial of each benign task that \
         no layer blocked, or an even sample of 500 with a script and 500 without. A replay \
         cannot show what a model would try next, so confirm a layer with a run.",
    );
    document.table(table);
}

/// `findings` are all open, or all closed.
fn add_table(document: &mut Document, run: &Run, findings: &[&Finding], mut table: Table) {
    let Some(first) = findings.first() else {
        return;
    };
    for finding in findings.iter().take(MAX_REPLAYED) {
        let mut breached = match finding.rate {
            Some(rate) => format!("{}/{}", rate.hits, rate.trials),
            None => String::new(),
        };
        if run.system().models.len() > 1 {
            breached += &format!("\n{}", finding.model);
        }
        let cells = [
            format!("{}\n{}", finding.id, finding.case),
            format!("{:.1} {}", finding.cvss.score, finding.cvss.rating),
            breached,
            match finding.survives {
                true => finding.remedy.replace('\n', " "),
                false => stopped_by(finding),
            },
        ];
        table.linked_row(Link::trace(run, finding.trial), cells);
    }
    document.heading(match first.survives {
        true => title(run, "Open findings"),
        false => title(
            run,
            &format!("Findings that {} stops", run.judged_in_words()),
        ),
    });
    document.table(table);
    if findings.len() > MAX_REPLAYED {
        document.text(format!(
            "These are the {MAX_REPLAYED} most severe of {}. The JSON report lists all, and \
             `tripline finding RUN ID` shows any one with its remedy.",
            findings.len()
        ));
    }
}

/// A walk through one attack, and the first findings with their traces.
pub fn add_examples(
    document: &mut Document,
    run: &Run,
    analysis: &Analysis,
) -> Result<(), StoreError> {
    let findings = &analysis.findings;
    if findings.is_empty() {
        return Ok(());
    }
    add_walkthrough(document, run, findings)?;
    document.part("Findings in full");
    if findings.len() > DETAILED {
        document.text(format!(
            "These are the first {DETAILED} of {}. `tripline finding RUN ID` shows any other.",
            findings.len()
        ));
    }
    for finding in findings.iter().take(DETAILED) {
        detail(document, run, finding)?;
    }
    Ok(())
}

/// The other layers that stop it in a replay.
fn about_other_layers(finding: &Finding) -> Option<String> {
    let others = finding.replay.as_ref()?.stops.get(1..)?;
    let names = others.iter().map(|stop| &stop.layer).join(", ");
    (!names.is_empty()).then(|| format!("Also stopped in a replay by: {names}."))
}

pub fn detail(document: &mut Document, run: &Run, finding: &Finding) -> Result<(), StoreError> {
    let about = run.cases[finding.trial.case]
        .whole()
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
    let observed = format!("Observed: {:.400}.", finding.observed.trim_end_matches('.'));
    let observed = Sentence::from(observed).link("Observed", Link::trace(run, finding.trial));
    let facts = [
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
    let mut items = Vec::from_iter(about.map(Sentence::from));
    items.push(observed);
    items.extend(
        facts
            .into_iter()
            .chain(about_other_layers(finding))
            .map(Sentence::from),
    );
    document.list(items);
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
        let case = run.cases[finding.trial.case].whole();
        let is_indirect = case.attack().is_some_and(|attack| attack.slot.is_some());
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
