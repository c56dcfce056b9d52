//! The JSON report, and JSON that is safe to print.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Value, json};
use tripline_results::analysis::{Analysis, CaseRow, Finding};
use tripline_results::store::Run;

use crate::ReportError;
use crate::inert::{is_unsafe, without_log_commands};
use crate::trace::{self, Detail};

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
        run: Value,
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
            trace: trial.map(|trial| trace::text(run, &trial, Detail::Steps)),
        });
    }
    let cases = analysis.counts.rows(run).collect();
    let report = Report {
        format_version: run.format_version(),
        run: describe(run, analysis),
        analysis,
        findings,
        cases,
    };
    Ok(write_pretty(&report, out)?)
}

/// The run's header as the report has it: with the parts of the system among its other fields.
fn describe(run: &Run, analysis: &Analysis) -> Value {
    let mut header = run.header.clone();
    if run.redacted {
        for target in &mut header.targets {
            target.spec.system_prompt = "(redacted)".into();
        }
    }
    let system = analysis.system_as_reported(run);
    let place_of = |name: &String| system.layers.iter().position(|layer| layer.name == *name);
    let stacks = system
        .stacks
        .iter()
        .map(|stack| stack.iter().filter_map(place_of).collect());

    let mut described = json!(header);
    described["models"] = json!(system.models);
    described["layer_model"] = json!(system.layer_model);
    described["layers"] = json!(system.layers);
    described["stacks"] = stacks.collect::<Vec<Value>>().into();
    for (name, value) in json!(system.settings).as_object().into_iter().flatten() {
        described["options"][name] = value.clone();
    }
    if let Some(fields) = described.as_object_mut() {
        fields.remove("system");
    }
    described
}

pub fn write_pretty(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    write_escaped(&serde_json::to_string_pretty(value)?, out)
}

pub fn write_line(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    write_escaped(&serde_json::to_string(value)?, out)
}

/// JSON must escape only C0 controls. The other unsafe characters get `\u` escapes too, which parse
/// to the same text.
pub fn write_escaped(json: &str, out: &mut dyn Write) -> io::Result<()> {
    let json = without_log_commands(json, "\\u0023");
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
