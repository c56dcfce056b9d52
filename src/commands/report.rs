//! `tripline report`

use std::path::PathBuf;

use clap::Args;
use tripline_harness::store::{Run, Status};
use tripline_report::Format;

use super::output::{save_or_print, tell};
use crate::error::{Error, Exit};
use crate::settings::{Share, by_name};

#[derive(Args)]
#[command(after_help = "Example:\n  tripline report runs/first --format csv --out trials.csv")]
pub struct Arguments {
    /// The run's folder
    run: PathBuf,

    /// text, md or json for the figures; jsonl or csv for a trial a line
    #[arg(long, default_value = "text", value_parser = by_name::<Format>)]
    format: Format,

    /// Recommend the stack with the lowest ASR within this FPR [default: the run's]
    #[arg(long, value_name = "RATE")]
    max_fpr: Option<Share>,

    /// Write to this file, and not to standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn execute(arguments: &Arguments) -> Result<Exit, Error> {
    let mut run = Run::open(&arguments.run)?;
    run.header.options.max_fpr = arguments.max_fpr.map(f64::from).or(run.header.options.max_fpr);
    if run.status != Status::Finished && matches!(arguments.format, Format::Jsonl | Format::Csv) {
        tell("warning: the run is unfinished, so trials are missing.");
    }
    save_or_print(arguments.out.as_deref(), |out| Ok(tripline_report::write(&run, arguments.format, out)?))?;
    Ok(Exit::Done)
}
