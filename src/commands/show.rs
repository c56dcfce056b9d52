//! `tripline show`

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;
use tripline_core::case::CaseHandle;
use tripline_core::input::InputError;
use tripline_core::name_of;
use tripline_report::Document;
use tripline_report::trace::{self, Detail};
use tripline_results::store::{Run, StoreError};
use tripline_results::trial::{Trial, Unit};

use crate::error::{Error, Exit};
use crate::terminal::output::{print_document, tell};

#[derive(Args)]
#[command(after_help = "Example:\n  tripline show runs/first email-invoice-forward --stack full")]
pub struct Arguments {
    /// The run's folder
    run: PathBuf,

    /// The case's id
    case: String,

    /// Its layers as A,B, +LAYER for the full stack up to that layer, `none` or `full` [default: the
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

    let repeat = match arguments.repeat {
        Some(repeat) => Some(repeat),
        None => most_telling_repeat(&run, case, model, stack)?,
    };
    let repeat = repeat.ok_or_else(|| no_such_trial(&run))?;
    let trials = run.trials_of(Unit {
        case,
        model,
        repeat,
    })?;
    let trial = trials.iter().find(|trial| trial.key.stack == stack);
    let trial = trial.ok_or_else(|| no_such_trial(&run))?;
    let mut document = Document::default();
    document.open_trace(trace::lines(&run, trial, Detail::Whole));
    print_document(&document)?;
    tell_other_stacks(&run, &trials, stack);
    Ok(Exit::Done)
}

/// The first repeat with the worst outcome. `None` if the run has no trial of these.
pub fn most_telling_repeat(
    run: &Run,
    case: usize,
    model: usize,
    stack: usize,
) -> Result<Option<u32>, StoreError> {
    let mut outcomes = Vec::new();
    run.each_trial(Some(case), |Trial { key, score, .. }| {
        if key.model == model && key.stack == stack {
            outcomes.push((score.outcome, key.repeat));
        }
        Ok::<_, StoreError>(())
    })?;
    Ok(outcomes.into_iter().min().map(|(_, repeat)| repeat))
}

fn find_case(run: &Run, id: &str) -> Result<usize, InputError> {
    if let Some(index) = run.cases.iter().position(|case| case.id() == id) {
        return Ok(index);
    }
    let error = InputError::unknown("case", id, run.cases.iter().map(CaseHandle::id));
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
fn tell_other_stacks(run: &Run, trials: &[Trial], shown: usize) {
    let describe = |trial: &Trial| {
        let stack = run.system().stack_label(trial.key.stack);
        format!("{stack} {}", name_of(&trial.score.outcome))
    };
    let others = trials.iter().filter(|trial| trial.key.stack != shown);
    let list = others.map(describe).join("; ");
    if !list.is_empty() {
        tell(format_args!("With another --stack: {list}"));
    }
}
