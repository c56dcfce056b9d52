//! The gate's verdict, in each of its formats.

pub mod document;
pub(crate) mod items;

use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use tripline_results::gate::{Detectable, Gate};
use tripline_results::store::Run;
use tripline_results::verdict::Verdict;

use crate::repository::Repository;
use crate::{json, junit, sarif};

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Text,
    Json,
    Md,
    Junit,
    Sarif,
}

#[derive(Serialize)]
struct Json<'a> {
    passed: bool,
    verdict: Verdict,
    detectable: Vec<Detectable>,
    flags_by_chance: Option<f64>,
    known_breaches: Vec<&'a str>,
    #[serde(flatten)]
    gate: &'a Gate,
}

/// `run` is the candidate, and `baseline` the file that it was compared with.
pub fn write(
    gate: &Gate,
    run: &Run,
    baseline: Option<&Path>,
    format: Format,
    out: &mut dyn Write,
) -> io::Result<()> {
    let items = || Box::new(items::of(gate, run)) as Box<dyn Iterator<Item = _>>;
    match format {
        Format::Text => document::of(gate).write_text(out),
        Format::Md => document::of(gate).write_markdown(out),
        Format::Junit => junit::write("tripline gate", &items, out),
        Format::Sarif => sarif::write(
            "tripline-gate",
            &run.header.provenance.program_version,
            &items,
            &Repository::around(run, baseline),
            out,
        ),
        Format::Json => {
            let verdict = gate.verdict();
            let report = Json {
                passed: verdict == Verdict::Passed,
                verdict,
                detectable: gate.detectable(),
                flags_by_chance: gate.flags_by_chance(),
                known_breaches: gate.known_breaches(),
                gate,
            };
            json::write_pretty(&report, out)
        }
    }
}
