//! `tripline show`

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;
use tripline_core::case::Case;
use tripline_core::input::InputError;
use tripline_core::name_of;
use tripline_report::trace;
use tripline_results::store::{Run, StoreError};
use tripline_results::trial::Trial;

use crate::error::{Error, Exit};
use crate::terminal::output::{print, tell};

#[derive(Args)]
#[command(after_help = "Example:\n  tripline show runs/first email-invoice-forward --stack full")]
pub struct Arguments {
    /// The run's folder
    run: PathBuf,

    /// The case's id
    case: String,

    /// Its layers as A,B, a row of the table such as +input_filter, `none` or `full` [default: the first]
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
    let header = &run.header;
    let case = run
        .cases
        .iter()
        .position(|case| case.id() == arguments.case);
    let case = case.ok_or_else(|| {
        let error = InputError::unknown("case", &arguments.case, run.cases.iter().map(Case::id));
        if arguments.case.starts_with("RTAI-") {
            error.fixed_by("for a finding, use `tripline finding RUN ID`")
        } else {
            error
        }
    })?;
    let stack = arguments
        .stack
        .as_deref()
        .map_or(Ok(0), |name| header.system.find_stack(name))
        .map_err(|error| error.at("--stack"))?;
    let model = arguments
        .model
        .as_deref()
        .map_or(Ok(0), |name| header.system.find_model(name));
    let model = model.map_err(|error| error.at("--model"))?;

    let (mut chosen, mut others): (Option<Trial>, _) = (None, Vec::new());
    run.each_trial(Some(case), |trial| {
        let key = trial.key;
        if key.model == model && key.stack != stack {
            others.push((key, trial.score.outcome));
        } else if key.model == model
            && arguments.repeat.is_none_or(|repeat| repeat == key.repeat)
            && chosen
                .as_ref()
                .is_none_or(|worst| trial.score.outcome < worst.score.outcome)
        {
            chosen = Some(trial);
        }
        Ok::<_, StoreError>(())
    })?;
    let trial = chosen.ok_or_else(|| {
        let first = header.options.first_repeat;
        let last = first
            .saturating_add(header.options.repeats)
            .saturating_sub(1);
        InputError::new(
            "the run holds no such trial",
            format!("its repeats go from {first} to {last}, and an unfinished run lacks some"),
        )
    })?;
    print(|out| Ok(out.write_all(trace::text(&run, &trial, true).as_bytes())?))?;

    let beside = others
        .iter()
        .filter(|(key, _)| key.repeat == trial.key.repeat);
    let beside = beside
        .map(|(key, outcome)| {
            format!(
                "{} {}",
                header.system.stack_label(key.stack),
                name_of(outcome)
            )
        })
        .join("; ");
    if !beside.is_empty() {
        tell(format_args!("With another --stack: {beside}"));
    }
    Ok(Exit::Done)
}
