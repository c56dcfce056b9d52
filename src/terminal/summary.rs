//! What is said and saved once a run has been written.

use std::path::{Path, PathBuf};

use tripline_report::{Document, html, sections};
use tripline_results::analysis::Analysis;
use tripline_results::store::{Run, Status};

use super::files::page_in;
use super::hints::{resume_command, show_command};
use super::output::{
    lines_told, print_document, quoted_path, save_or_print, tell, tell_command, tell_error,
};
use crate::error::{Error, Exit};
use crate::remedies;

pub fn save_page(run: &Run, analysis: &Analysis) -> Result<PathBuf, Error> {
    let page = page_in(run.path().parent().unwrap_or(run.path()))?;
    save_or_print(Some(&page), |out| {
        Ok(html::write(run, analysis, None, out)?)
    })?;
    Ok(page)
}

/// Prints the verdict on a run that has just been written, and gives the exit code. `status` is how
/// this command's share of the run ended.
pub fn conclude(path: &Path, status: &Status) -> Result<Exit, Error> {
    let brief = |run: &Run, analysis: &Analysis| sections::brief(run, analysis, lines_told());
    conclude_with(brief, path, status)
}

pub fn conclude_with(
    summary: fn(&Run, &Analysis) -> Document,
    path: &Path,
    status: &Status,
) -> Result<Exit, Error> {
    let run = Run::open(path)?;
    let analysis = remedies::analyse(&run)?;
    // A run that has been paid for gets its page, even if nothing can be printed.
    let printed = print_document(&summary(&run, &analysis));
    tell("");
    offer_page(&run, &analysis);
    suggest_trace(path, &run, &analysis);
    suggest_resume(path, &run, &analysis);

    let why_stopped = match status {
        Status::Interrupted => return Ok(Exit::Interrupted),
        Status::Stopped(why) => Some(why.as_str()),
        Status::Running | Status::Finished => None,
    };
    if let Some(why) = analysis.shortfall().or(why_stopped) {
        // An error is never wrapped, so that a search of a log finds it with its cause and its fix.
        tell(format_args!("error: not enough evidence. {why}"));
        return Ok(Exit::NotEnoughEvidence);
    }
    if let Err(error) = printed {
        tell_error("error", &error);
        return Ok(Exit::NotEnoughEvidence);
    }
    Ok(Exit::Done)
}

/// Saves the page, and says where. The run is whole without it, so a failure changes no exit code.
pub fn offer_page(run: &Run, analysis: &Analysis) {
    match save_page(run, analysis) {
        Ok(page) => tell(format_args!("The report to read is {}", page.display())),
        Err(error) => tell_error("warning", &error),
    }
}

/// Names the command that shows the worst finding, or else a blocked task, or else the first case.
fn suggest_trace(path: &Path, run: &Run, analysis: &Analysis) {
    let judged = run.judged_stack();
    let finding = analysis.findings.first().filter(|finding| finding.survives);
    let blocked = analysis.false_positives.iter().map(|found| found.trial);
    let mut telling = finding
        .map(|finding| finding.trial)
        .into_iter()
        .chain(blocked);
    let trial = telling.find(|trial| trial.stack == judged);
    let (case, model) = trial.map_or((0, 0), |trial| (trial.case, trial.model));
    if let Some(case) = run.cases.get(case) {
        tell_command(
            "For a trace",
            &show_command(path, run, case.id(), model, judged),
        );
    }
}

/// Names the command that would play the missing or inconclusive trials, if there are any.
pub fn suggest_resume(path: &Path, run: &Run, analysis: &Analysis) {
    if run.status != Status::Finished {
        tell_command("To finish it", &resume_command(path, run));
    } else if analysis.stacks.iter().any(|row| row.inconclusive > 0) && analysis.calls_made > 0 {
        let command = format!("tripline resume {} --retry-inconclusive", quoted_path(path));
        tell_command("To go on from the calls that failed", &command);
    }
}

/// Prints what a command has added to a run, and writes the run's page anew.
pub fn show_added(path: &Path, section: impl Fn(&Analysis) -> Document) -> Result<(), Error> {
    let run = Run::open(path)?;
    let analysis = remedies::analyse(&run)?;
    print_document(&section(&analysis))?;
    let page = save_page(&run, &analysis)?;
    tell(format_args!("The report to read is {}", page.display()));
    Ok(())
}

/// For a command whose output has no place for the report's warnings.
pub fn tell_warnings(analysis: &Analysis) {
    for note in analysis.notes.iter().filter(|note| note.warning) {
        tell(format_args!("warning: {}", note.text));
    }
}
