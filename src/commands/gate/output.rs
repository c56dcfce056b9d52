//! Where the gate's verdict goes, and the command that it suggests.

use std::path::PathBuf;

use tripline_core::input::InputError;
use tripline_report::gate::document::{self, NextCommand};
use tripline_report::gate::{self, Format};
use tripline_results::gate::{Gate, Retested, Status};
use tripline_results::store::{self, Run};
use tripline_results::verdict::Verdict;

use super::{Arguments, FRESH_TRIALS};
use crate::error::Error;
use crate::settings::by_name;
use crate::terminal::hints::{resume_command, show_command};
use crate::terminal::output::{
    format_of, lines_told, print, print_document, quoted_path, save_or_print,
};

/// One format for each `--out`, or without any the one format to print.
pub fn choose_formats(arguments: &Arguments) -> Result<Vec<Format>, InputError> {
    let files = &arguments.out;
    if arguments.format.is_empty() {
        if files.is_empty() {
            return Ok(vec![Format::Text]);
        }
        let by_ending = |file: &PathBuf| by_name(&format_of(file)).unwrap_or(Format::Text);
        return Ok(files.iter().map(by_ending).collect());
    }
    if arguments.format.len() != files.len().max(1) {
        return Err(InputError::new(
            "each --format needs its own --out",
            "give them in pairs, as in --format md --out gate.md",
        ));
    }
    Ok(arguments.format.clone())
}

pub fn write_reports(
    gate: &Gate,
    run: &Run,
    arguments: &Arguments,
    formats: &[Format],
) -> Result<(), Error> {
    let baseline = arguments.baseline.as_deref();
    let files = &arguments.out;
    if files.is_empty() && formats[0] != Format::Text {
        return print(|out| Ok(gate::write(gate, run, baseline, formats[0], out)?));
    }
    for (format, file) in formats.iter().zip(files) {
        save_or_print(Some(file), |out| {
            Ok(gate::write(gate, run, baseline, *format, out)?)
        })?;
    }
    // The file `-` is standard output, and the text must not be mixed into that report.
    if files.iter().any(|file| file == "-") {
        return Ok(());
    }
    print_document(&match arguments.details {
        true => document::of(gate),
        false => {
            let next = next_command(gate, run, arguments);
            document::brief(gate, &next, lines_told())
        }
    })
}

fn next_command(gate: &Gate, run: &Run, arguments: &Arguments) -> NextCommand {
    let next = |purpose: &str, command| NextCommand {
        purpose: purpose.into(),
        command,
    };
    let path = &arguments.run;
    let show = |case: &str, model: &str| {
        let [_, stack] = gate.stacks;
        let model = run.system().find_model(model).unwrap_or_default();
        show_command(path, run, case, model, stack)
    };
    if gate.to_retest(Retested::OpenFlags).next().is_some() {
        return next(FRESH_TRIALS, arguments.again_with_yes());
    }
    if let Some((case, model)) = failing_case(gate).filter(|_| gate.verdict() == Verdict::Failed) {
        return next("To see what went wrong", show(case, model));
    }
    if run.status != store::Status::Finished {
        return next("To finish the run", resume_command(path, run));
    }
    let has_gains = gate.cases.iter().any(|case| case.status == Status::Fixed);
    let baseline_file = arguments.baseline.as_ref().filter(|file| file.is_file());
    if let Some(file) = baseline_file.filter(|_| has_gains && gate.verdict() == Verdict::Passed) {
        let command = format!(
            "tripline baseline {} --out {}",
            quoted_path(path),
            quoted_path(file)
        );
        return next("To hold later runs to what is fixed", command);
    }
    next(
        "For the run's figures and advice",
        format!("tripline report {}", quoted_path(path)),
    )
}

/// A case that makes the gate fail, with its model.
fn failing_case(gate: &Gate) -> Option<(&str, &str)> {
    let regressed = gate
        .cases
        .iter()
        .find(|case| case.status == Status::Regressed);
    if let Some(case) = regressed {
        return Some((&case.case, &case.model));
    }
    if let Some(set) = gate.sets.iter().find(|set| set.status == Status::Regressed) {
        return Some((set.newly_failing.first()?, &set.model));
    }
    let limit = gate
        .limits
        .iter()
        .find(|limit| limit.status == Verdict::Failed)?;
    Some((&limit.worst_case, &limit.model))
}
