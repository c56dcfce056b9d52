//! What is said and saved once a run has been written.

use std::path::{Path, PathBuf};

use tripline_report::{html, sections};
use tripline_results::analysis::Analysis;
use tripline_results::store::{Run, Status};

use super::files::page_in;
use super::output::{print, quoted, quoted_path, save_or_print, tell, tell_error};
use crate::error::{Error, Exit};

pub fn save_page(run: &Run, analysis: &Analysis) -> Result<PathBuf, Error> {
    let page = page_in(run.path().parent().unwrap_or(run.path()))?;
    save_or_print(Some(&page), |out| Ok(html::write(run, analysis, out)?))?;
    Ok(page)
}

/// Prints the report of a run that has just been written, and gives the exit code. `status` is how
/// this command's share of the run ended.
pub fn conclude(path: &Path, status: &Status) -> Result<Exit, Error> {
    let run = Run::open(path)?;
    let analysis = Analysis::of(&run)?;
    // A run that has been paid for gets its page, even if nothing can be printed.
    let printed = print(|out| Ok(sections::summary(&run, &analysis).write_text(out)?));
    let page = save_page(&run, &analysis);
    suggest_trace(path, &run, &analysis);
    // The run is whole without the page, so a failure to save it changes no exit code.
    match page {
        Ok(page) => tell(format_args!("The report to read is {}", page.display())),
        Err(error) => tell_error("warning", &error),
    }
    suggest_resume(path, &run, &analysis);

    let why_stopped = match status {
        Status::Interrupted => return Ok(Exit::Interrupted),
        Status::Stopped(why) => Some(why.as_str()),
        Status::Running | Status::Finished => None,
    };
    if let Some(why) = analysis.shortfall().or(why_stopped) {
        tell(format_args!("error: not enough evidence. {why}"));
        return Ok(Exit::NotEnoughEvidence);
    }
    if let Err(error) = printed {
        tell_error("error", &error);
        return Ok(Exit::NotEnoughEvidence);
    }
    Ok(Exit::Done)
}

/// Names the command that shows an attack which got through, or else the first case.
fn suggest_trace(path: &Path, run: &Run, analysis: &Analysis) {
    let survivor = analysis.survivors.first().map(|row| row.case.as_str());
    let case = survivor.or(run.cases.first().map(|case| case.id()));
    let case = case.unwrap_or_default();
    let no_flag = if case.starts_with('-') { "-- " } else { "" };
    tell(format_args!(
        "The run is in {}. For a trace: tripline show {} {no_flag}{}",
        path.display(),
        quoted_path(path),
        quoted(case)
    ));
}

/// Names the command that would play the missing or inconclusive trials, if there are any.
fn suggest_resume(path: &Path, run: &Run, analysis: &Analysis) {
    let path = quoted_path(path);
    if run.status != Status::Finished {
        let higher_cap = match run.header.options.caps.reached(run.spent) {
            Some((flag, cap)) => format!(" {flag} {}", twice(&cap)),
            None => String::new(),
        };
        tell(format_args!(
            "To finish it: tripline resume {path}{higher_cap}"
        ));
    } else if analysis.stacks.iter().any(|row| row.inconclusive > 0) && analysis.calls_made > 0 {
        tell(format_args!(
            "To go on from the calls that failed: tripline resume {path} --retry-inconclusive"
        ));
    }
}

/// A cap to go on under.
fn twice(cap: &str) -> f64 {
    cap.parse::<f64>()
        .ok()
        .filter(|cap| *cap > 0.0)
        .map_or(100.0, |cap| cap * 2.0)
}

/// Prints what a command has added to a run, and writes the run's page anew.
pub fn show_added(
    path: &Path,
    section: impl Fn(&Analysis) -> tripline_report::Document,
) -> Result<Analysis, Error> {
    let run = Run::open(path)?;
    let analysis = Analysis::of(&run)?;
    print(|out| Ok(section(&analysis).write_text(out)?))?;
    let page = save_page(&run, &analysis)?;
    tell(format_args!("The report to read is {}", page.display()));
    Ok(analysis)
}

/// For a command whose output has no place for the report's warnings.
pub fn tell_warnings(analysis: &Analysis) {
    for note in analysis.notes.iter().filter(|note| note.warning) {
        tell(format_args!("warning: {}", note.text));
    }
}
