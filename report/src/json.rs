//! The JSON report, and JSON that is safe to print.

use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use tripline_results::analysis::{Analysis, Finding};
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
    struct Report<'a, S, P, F, C> {
        format_version: i32,
        run: Value,
        #[serde(flatten)]
        analysis: &'a Analysis,
        survivors: S,
        false_positives: P,
        findings: F,
        cases: C,
    }
    #[derive(Serialize)]
    struct Traced<'a> {
        #[serde(flatten)]
        finding: &'a Finding,
        trace: Option<&'a str>,
    }
    let traced = if run.redacted { 0 } else { TRACED_FINDINGS };
    let mut traces = Vec::new();
    for finding in analysis.findings.iter().take(traced) {
        let trial = run.trial(finding.trial)?;
        traces.push(trial.map(|trial| trace::text(run, &trial, Detail::Steps)));
    }
    let with_trace = |(place, finding): (usize, _)| Traced {
        finding,
        trace: traces.get(place).and_then(Option::as_deref),
    };
    let report = Report {
        format_version: run.format_version(),
        run: describe(run, analysis),
        analysis,
        false_positives: LazyList(|| {
            analysis
                .false_positives
                .iter()
                .map(|found| found.named(run))
        }),
        survivors: LazyList(|| analysis.counts.survivors(run)),
        findings: LazyList(|| analysis.findings.iter().enumerate().map(with_trace)),
        cases: LazyList(|| analysis.counts.rows(run)),
    };
    Ok(write_pretty(&report, out)?)
}

/// The run's header as the report has it: with the parts of the system among its other fields.
fn describe(run: &Run, analysis: &Analysis) -> Value {
    let mut header = run.header.clone();
    if run.redacted {
        for target in &mut header.targets {
            target.spec.system_prompt = "(redacted)".into();
            if let Some(learned) = &mut target.spec.real.learned {
                learned.prompt = "(redacted)".into();
            }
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
    described["full_stacks"] = system
        .longest_stacks()
        .into_iter()
        .map(|stack| system.stack(stack))
        .collect();
    for (name, value) in json!(system.settings).as_object().into_iter().flatten() {
        described["options"][name] = value.clone();
    }
    if let Some(fields) = described.as_object_mut() {
        fields.remove("system");
    }
    described
}

/// A list whose items are made as they are written, since there may be millions.
pub(crate) struct LazyList<F>(pub F);

impl<F: Fn() -> I, I: Iterator<Item: Serialize>> Serialize for LazyList<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

pub fn write_pretty(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    let mut lines = EscapedLines {
        pending: Vec::new(),
        out,
    };
    serde_json::to_writer_pretty(&mut lines, value)?;
    lines.flush()
}

/// Escapes JSON some lines at a time. No text in it spans two lines.
struct EscapedLines<'a> {
    pending: Vec<u8>,
    out: &'a mut dyn Write,
}

impl Write for EscapedLines<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const ENOUGH_BYTES: usize = 64 << 10;
        match bytes.strip_prefix(b"\n") {
            Some(next_line) if self.pending.len() > ENOUGH_BYTES => {
                self.flush()?;
                self.pending.extend(next_line);
            }
            _ => self.pending.extend(bytes),
        }
        Ok(bytes.len())
    }

    /// It also ends the line.
    fn flush(&mut self) -> io::Result<()> {
        write_escaped(&String::from_utf8_lossy(&self.pending), self.out)?;
        self.pending.clear();
        Ok(())
    }
}

pub fn write_line(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    write_escaped(&serde_json::to_string(value)?, out)
}

/// JSON must escape only C0 controls. The other unsafe characters get `\u` escapes too, which parse
/// to the same text.
pub fn write_escaped(json: &str, out: &mut dyn Write) -> io::Result<()> {
    escape_chosen(|c| c != '\n' && is_unsafe(c), json, out)?;
    writeln!(out)
}

/// Writes JSON, or a part of it, with `\u` escapes for log commands and for the chosen characters.
pub(crate) fn escape_chosen(
    is_chosen: impl Fn(char) -> bool,
    json: &str,
    out: &mut dyn Write,
) -> io::Result<()> {
    let json = without_log_commands(json, "\\u0023");
    let mut done = 0;
    for (at, found) in json.match_indices(is_chosen) {
        out.write_all(&json.as_bytes()[done..at])?;
        found
            .encode_utf16()
            .try_for_each(|unit| write!(out, "\\u{unit:04x}"))?;
        done = at + found.len();
    }
    out.write_all(&json.as_bytes()[done..])
}
