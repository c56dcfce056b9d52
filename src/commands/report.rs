//! `tripline report`

use std::path::PathBuf;

use clap::Args;
use tripline_report::{Format, sections};
use tripline_results::store::{Run, Status};

use crate::error::{Error, Exit};
use crate::remedies;
use crate::settings::{Share, by_name};
use crate::terminal::files::save_figures;
use crate::terminal::output::{format_of, print_document, save_or_print, tell};
use crate::terminal::summary::tell_warnings;

#[derive(Args)]
#[command(after_help = "Example:\n  tripline report runs/first --format csv --out trials.csv")]
pub struct Arguments {
    /// The run's folder
    run: PathBuf,

    /// text, md, html, pdf or json for the figures; jsonl or csv for a trial a line; junit or sarif
    /// for CI [default: by the ending of --out, or text]
    #[arg(long, value_parser = by_name::<Format>)]
    format: Option<Format>,

    /// Recommend the stack with the lowest ASR within this FPR [default: the run's]
    #[arg(long, value_name = "RATE")]
    max_fpr: Option<Share>,

    /// Also write each chart as SVG and PDF, and each table as CSV and LaTeX, into this folder
    #[arg(long, value_name = "DIR")]
    figures: Option<PathBuf>,

    /// Keep case text and traces out
    #[arg(long)]
    redact: bool,

    /// Write to this file, and not to standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn execute(arguments: &Arguments) -> Result<Exit, Error> {
    let mut run = Run::open(&arguments.run)?;
    run.header.options.max_fpr = arguments
        .max_fpr
        .map(f64::from)
        .or(run.header.options.max_fpr);
    run.redacted = arguments.redact;
    let format = arguments
        .format
        .or_else(|| by_name(&format_of(arguments.out.as_ref()?)).ok())
        .unwrap_or(Format::Text);
    #[cfg(feature = "pdf")]
    if format == Format::Pdf
        && arguments.out.is_none()
        && std::io::IsTerminal::is_terminal(&std::io::stdout())
    {
        let cause = "a PDF is no text for a terminal";
        let error = tripline_core::input::InputError::new(cause, "add --out report.pdf");
        return Err(error.into());
    }
    let mut analysis = None;
    if let Some(folder) = &arguments.figures {
        let analysis = analysis.insert(remedies::analyse(&run)?);
        save_figures(folder, sections::for_a_paper(&run, analysis)?.figures()?)?;
    }
    if run.status != Status::Finished && matches!(format, Format::Jsonl | Format::Csv) {
        tell("warning: the run is unfinished, so trials are missing.");
    }
    if run.header.provenance.against.is_some() && matches!(format, Format::Jsonl | Format::Csv) {
        tell(
            "warning: a run with --against stops its settled cases early, so rates from its trials are biased.",
        );
    }
    let analysis = || {
        let analysis = analysis.map_or_else(|| remedies::analyse(&run), Ok)?;
        // These formats hold a verdict for each case, and have no place for a warning.
        if matches!(format, Format::Junit | Format::Sarif) {
            tell_warnings(&analysis);
        }
        Ok(analysis)
    };
    if format == Format::Text && arguments.out.is_none() {
        print_document(&sections::details(&run, &analysis()?))?;
        return Ok(Exit::Done);
    }
    save_or_print(arguments.out.as_deref(), |out| {
        Ok(tripline_report::write(&run, analysis, format, out)?)
    })?;
    Ok(Exit::Done)
}
