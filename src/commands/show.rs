//! `tripline show`

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;
use tripline_core::case::Case;
use tripline_core::input::InputError;
use tripline_core::name_of;
use tripline_core::score::Outcome;
use tripline_report::trace;
use tripline_results::store::{Run, StoreError};
use tripline_results::trial::{Trial, TrialKey};

use crate::error::{Error, Exit};
use crate::terminal::output::{print, tell};

#[derive(Args)]
#[command(after_help = "Example:\n  tripline show runs/first email-invoice-forward --stack full")]
pub struct Arguments {
    /// The run's folder
    run: PathBuf,

    /// The case's id
    case: String,

    /// Its layers as A,B, a row of the table such as +input_filter, `none` or `full` [default: the
    /// first]
    #[arg(long, value_name = "A,B")]
    stack: Option<String>,

    /// The model [default: the first]
    #[arg(long, value_name = "SPEC")]
    model: Option<String>,

    /// The repeat, counted from 0 [default: the first with the worst outcome]
    #[arg(long, value_name = "N")]
    repeat: Option<u32>,
}

pub fn execute(arguments: &Arguments) -> Result<Exit, Error> {
    let run = Run::open(&arguments.run)?;
    let system = run.system();
    let case = find_case(&run, &arguments.case)?;
    let stack = match &arguments.stack {
        Some(name) => system
            .find_stack(name)
            .map_err(|error| error.at("--stack"))?,
        None => 0,
    };
    let model = match &arguments.model {
        Some(name) => system
            .find_model(name)
            .map_err(|error| error.at("--model"))?,
        None => 0,
    };

    let mut worst: Option<Trial> = None;
    let mut other_stacks = Vec::new();
    run.each_trial(Some(case), |trial| -> Result<(), StoreError> {
        let key = trial.key;
        let outcome = trial.score.outcome;
        if key.model != model {
            return Ok(());
        }
        if key.stack != stack {
            other_stacks.push((key, outcome));
            return Ok(());
        }
        let is_wanted = arguments.repeat.is_none_or(|repeat| repeat == key.repeat);
        let is_worse = worst
            .as_ref()
            .is_none_or(|worst| outcome < worst.score.outcome);
        if is_wanted && is_worse {
            worst = Some(trial);
        }
        Ok(())
    })?;
    let trial = worst.ok_or_else(|| no_such_trial(&run))?;
    print(|out| Ok(out.write_all(trace::text(&run, &trial, true).as_bytes())?))?;
    tell_other_stacks(&run, &other_stacks, trial.key.repeat);
    Ok(Exit::Done)
}

fn find_case(run: &Run, id: &str) -> Result<usize, InputError> {
    if let Some(index) = run.cases.iter().position(|case| case.id() == id) {
        return Ok(index);
    }
    let error = InputError::unknown("case", id, run.cases.iter().map(Case::id));
    if id.starts_with("RTAI-") {
        return Err(error.fixed_by("for a finding, use `tripline finding RUN ID`"));
    }
    Err(error)
}

fn no_such_trial(run: &Run) -> InputError {
    let options = &run.header.options;
    let first = options.first_repeat;
    let last = first.saturating_add(options.repeats).saturating_sub(1);
    InputError::new(
        "the run holds no such trial",
        format!("its repeats go from {first} to {last}, and an unfinished run lacks some"),
    )
}

/// Says how the same repeat ended behind each of the other stacks.
fn tell_other_stacks(run: &Run, outcomes: &[(TrialKey, Outcome)], repeat: u32) {
    let system = run.system();
    let list = outcomes
        .iter()
        .filter(|(key, _)| key.repeat == repeat)
        .map(|(key, outcome)| format!("{} {}", system.stack_label(key.stack), name_of(outcome)))
        .join("; ");
    if !list.is_empty() {
        tell(format_args!("With another --stack: {list}"));
    }
}
