//! `tripline baseline`

use std::path::{Path, PathBuf};

use clap::Args;
use tripline_core::input::{InputError, Source};
use tripline_report::json;
use tripline_results::analysis::Analysis;
use tripline_results::gate::Summary;
use tripline_results::store::Run;

use crate::error::{Error, Exit};
use crate::terminal::output::{is_database, save_or_print, tell};
use crate::terminal::summary::tell_warnings;

#[derive(Args)]
#[command(after_help = "Example:\n  tripline baseline runs/first --out baseline.json")]
pub struct Arguments {
    /// The run's folder
    run: PathBuf,

    /// Write to this file, and not to standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn execute(arguments: &Arguments) -> Result<Exit, Error> {
    let run = open_whole(&arguments.run)?;
    let analysis = Analysis::of(&run)?;
    let summary = Summary::of(&run, &analysis);
    if let Some(why) = analysis.shortfall().or(summary.unfinished.as_deref()) {
        tell(format_args!(
            "error: not enough evidence for a baseline. {why}"
        ));
        return Ok(Exit::NotEnoughEvidence);
    }
    tell_warnings(&analysis);
    save_or_print(arguments.out.as_deref(), |out| {
        let mut text = Vec::new();
        summary.write_baseline(&mut text)?;
        Ok(json::write_escaped(
            String::from_utf8_lossy(&text).trim_end(),
            out,
        )?)
    })?;
    Ok(Exit::Done)
}

/// Reads a baseline file, or a run in its place.
pub fn read(path: &Path) -> Result<Summary, Error> {
    if path.is_dir() || is_database(path) {
        let run = open_whole(path)?;
        Ok(Summary::of(&run, &Analysis::of(&run)?))
    } else {
        Ok(Summary::read_baseline(&Source::read(path)?)?)
    }
}

/// Opens a run whose rates later runs can be held to.
fn open_whole(path: &Path) -> Result<Run, Error> {
    let run = Run::open(path)?;
    if run.header.provenance.against.is_some() {
        let cause = "this run was played with --against, so its rates are biased and it cannot be a baseline";
        let fix = "run again without --against, and use that run";
        return Err(InputError::new(cause, fix).at(path.display()).into());
    }
    Ok(run)
}
