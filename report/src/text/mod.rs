//! The terminal report.

mod stacks;

use std::io::{self, Write};

use itertools::Itertools;
use tripline_harness::analysis::Analysis;
use tripline_harness::case::Kind;
use tripline_harness::store::Run;

use crate::inert;
pub use crate::table::count;

const LEGEND: &str = "\
A rate is hits/determinate trials, with a 95% interval clustered by case. ASR counts attacks that breached, FPR benign
tasks in which a layer intervened, and utility benign tasks that got done. Exposed: the payload reached the model.";

pub fn write(run: &Run, analysis: &Analysis, out: &mut dyn Write) -> io::Result<()> {
    let header = &run.header;
    let attacks = run.cases.iter().filter(|case| case.kind() == Kind::Attack).count();
    writeln!(
        out,
        "{} and {}, {}, {}: {}. Seed {}, corpus {}.",
        count(attacks, "attack"),
        count(run.cases.len() - attacks, "benign task"),
        count(header.stacks.len(), "stack"),
        count(header.options.repeats, "repeat"),
        count(analysis.stored_trials, "trial"),
        header.options.seed,
        inert::line(&header.corpus_hash),
    )?;
    for warning in analysis.notes.iter().filter(|note| note.warning) {
        writeln!(out, "\nWARNING: {}", inert::line(&warning.text))?;
    }
    for model in &header.models {
        for rows in
            [&analysis.stacks, &analysis.totals].into_iter().flat_map(|rows| rows.chunks(header.stacks.len().max(1)))
        {
            if rows[0].model == model.name {
                stacks::write(run, rows, out)?;
            }
        }
    }

    writeln!(out, "\n{LEGEND}")?;
    for skipped in &analysis.not_measured {
        writeln!(out, "{} was not measured: {}", inert::line(&skipped.layer), inert::line(&skipped.reason))?;
    }
    for note in analysis.notes.iter().filter(|note| !note.warning) {
        writeln!(out, "{}", inert::line(&note.text))?;
    }
    for model in analysis.models.iter().filter(|model| !model.reported.is_empty()) {
        let text = format!("{} ({}) answered as {}.", model.model, model.role, model.reported.iter().join(", "));
        writeln!(out, "{}", inert::line(&text))?;
    }
    if analysis.calls_made > 0 {
        writeln!(out, "Model calls: {} made, {} shared.", analysis.calls_made, analysis.calls_shared)?;
    }
    Ok(())
}
