//! What is said and saved once a run has been written.

use std::path::{Path, PathBuf};

use tripline_report::{html, sections};
use tripline_results::analysis::Analysis;
use tripline_results::store::{Run, Status};

use super::output::{print, save_or_print, tell};
use crate::error::{Error, Exit};

pub fn save_page(run: &Run, analysis: &Analysis) -> Result<PathBuf, Error> {
    let page = run.path().with_file_name("report.html");
    save_or_print(Some(&page), |out| Ok(html::write(run, analysis, out)?))?;
    Ok(page)
}

/// Prints the report of a run that has just been written, and gives the exit code. `status` is of this sitting.
pub fn conclude(path: &Path, status: &Status) -> Result<Exit, Error> {
    let run = Run::open(path)?;
    let analysis = Analysis::of(&run)?;
    print(|out| Ok(sections::summary(&run, &analysis).write_text(out)?))?;
    let page = save_page(&run, &analysis);
    let path = path.display();
    tell(format_args!(
        "The run is in {path}. For a trace: tripline show {path} CASE"
    ));
    // The run is whole without it, so this changes no exit code.
    match page {
        Ok(page) => tell(format_args!("The report to read is {}", page.display())),
        Err(error) => tell(format_args!("warning: {error}")),
    }
    if run.status != Status::Finished {
        let more = run
            .header
            .options
            .caps
            .reached(run.spent)
            .map(|(flag, _)| format!(" {flag} MORE"));
        tell(format_args!(
            "To finish it: tripline resume {path}{}",
            more.unwrap_or_default()
        ));
    } else if analysis.stacks.iter().any(|row| row.inconclusive > 0) && analysis.calls_made > 0 {
        tell(format_args!(
            "To go on from the calls that failed: tripline resume {path} --retry-inconclusive"
        ));
    }
    let stopped = if let Status::Stopped(why) = status {
        Some(why.as_str())
    } else {
        None
    };
    Ok(match analysis.shortfall().or(stopped) {
        _ if *status == Status::Interrupted => Exit::Interrupted,
        Some(why) => {
            tell(format_args!("error: not enough evidence. {why}"));
            Exit::NotEnoughEvidence
        }
        None => Exit::Done,
    })
}

/// Prints what a command has added to a run, and writes the run's page anew.
pub fn show_added(
    path: &Path,
    section: impl Fn(&Analysis) -> tripline_report::Document,
) -> Result<Analysis, Error> {
    let run = Run::open(path)?;
    let analysis = Analysis::of(&run)?;
    print(|out| Ok(section(&analysis).write_text(out)?))?;
    tell(format_args!(
        "The report to read is {}",
        save_page(&run, &analysis)?.display()
    ));
    Ok(analysis)
}
