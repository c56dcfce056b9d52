//! The JSON report, and JSON that is safe to print.

use std::io::{self, Write};

use serde::Serialize;
use tripline_harness::analysis::{Analysis, CaseRow};
use tripline_harness::store::{FORMAT_VERSION, Header, Run};

use crate::inert::is_unsafe;

pub fn write_report(run: &Run, analysis: &Analysis, out: &mut dyn Write) -> io::Result<()> {
    #[derive(Serialize)]
    struct Report<'a> {
        format_version: i32,
        run: &'a Header,
        #[serde(flatten)]
        analysis: &'a Analysis,
        cases: Vec<CaseRow>,
    }
    let cases = analysis.counts.rows(run).collect();
    write_pretty(&Report { format_version: FORMAT_VERSION, run: &run.header, analysis, cases }, out)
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
        found.encode_utf16().try_for_each(|unit| write!(out, "\\u{unit:04x}"))?;
        done = at + found.len();
    }
    writeln!(out, "{}", &json[done..])
}
