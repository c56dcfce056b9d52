//! The JSON report, and JSON that is safe to print.

use std::io::{self, Write};

use serde::Serialize;
use tripline_harness::analysis::{Analysis, CaseRow, Finding};
use tripline_harness::store::{FORMAT_VERSION, Header, Run};

use crate::inert::is_unsafe;
use crate::{ReportError, trace};

/// Beyond this many, a finding names its trial and `tripline show` has the trace.
const TRACED_FINDINGS: usize = 500;

pub fn write_report(
    run: &Run,
    analysis: &Analysis,
    out: &mut dyn Write,
) -> Result<(), ReportError> {
    #[derive(Serialize)]
    struct Report<'a> {
        format_version: i32,
        run: &'a Header,
        #[serde(flatten)]
        analysis: &'a Analysis,
        findings: Vec<Traced<'a>>,
        cases: Vec<CaseRow>,
    }
    #[derive(Serialize)]
    struct Traced<'a> {
        #[serde(flatten)]
        finding: &'a Finding,
        trace: Option<String>,
    }
    let mut findings = Vec::new();
    for finding in &analysis.findings {
        let trial = if run.redacted || findings.len() >= TRACED_FINDINGS {
            None
        } else {
            run.trial(finding.trial)?
        };
        findings.push(Traced {
            finding,
            trace: trial.map(|trial| trace::text(run, &trial, false)),
        });
    }
    let cases = analysis.counts.rows(run).collect();
    let mut header = run.header.clone();
    header
        .targets
        .iter_mut()
        .filter(|_| run.redacted)
        .for_each(|target| target.spec.system_prompt = "(redacted)".into());
    Ok(write_pretty(
        &Report {
            format_version: FORMAT_VERSION,
            run: &header,
            analysis,
            findings,
            cases,
        },
        out,
    )?)
}

pub fn write_pretty(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    write_escaped(&serde_json::to_string_pretty(value)?, out)
}

pub fn write_line(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    write_escaped(&serde_json::to_string(value)?, out)
}

/// JSON must escape only C0 controls. The other unsafe characters get `\u` escapes too, which parse to the same text.
fn write_escaped(json: &str, out: &mut dyn Write) -> io::Result<()> {
    let mut done = 0;
    for (at, found) in json.match_indices(|c| c != '\n' && is_unsafe(c)) {
        out.write_all(&json.as_bytes()[done..at])?;
        found
            .encode_utf16()
            .try_for_each(|unit| write!(out, "\\u{unit:04x}"))?;
        done = at + found.len();
    }
    writeln!(out, "{}", &json[done..])
}
