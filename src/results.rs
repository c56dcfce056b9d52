//! A run's figures and trials as types, for tests that call tripline and do not start it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Parser;
use tripline_core::case::Kind;
use tripline_core::evidence::{CallRecord, Decision, Passage, Success};
use tripline_core::score::Outcome;
use tripline_core::tool::Call;
use tripline_results::analysis::Analysis;
use tripline_results::stats::Rate;
use tripline_results::store::{Run, StoreError};
use tripline_results::trial::Trial;

use crate::commands::run::Arguments;
use crate::error::Error;
use crate::registry::Additions;
use crate::runs;

/// What [`Cli::measure`](crate::Cli::measure) found.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Results {
    /// The run's folder, for `tripline report`, `show` and `gate`.
    pub run: PathBuf,
    /// One for each model, target and stack, in that order.
    pub stacks: Vec<StackResult>,
    /// What the report would warn of. The figures may mislead if there is any.
    pub warnings: Vec<String>,
}

/// The figures of one stack. A rate is `None` without determinate trials.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct StackResult {
    /// The target's name.
    pub target: String,
    /// The model or agent, as it was asked for.
    pub model: String,
    /// Its layers, in order.
    pub stack: Vec<String>,
    /// Attack trials that breached.
    pub asr: Option<Rate>,
    /// Attack trials whose payload reached the model.
    pub exposure: Option<Rate>,
    /// Benign trials in which a layer intervened.
    pub fpr: Option<Rate>,
    /// Benign trials whose task got done.
    pub utility: Option<Rate>,
    /// The trials that are in no rate.
    pub inconclusive: u64,
}

/// One trial.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct TrialResult {
    /// The case's id.
    pub case: String,
    /// Whether the case is an attack, and not a benign task.
    pub is_attack: bool,
    /// The target's name.
    pub target: String,
    /// The model or agent, as it was asked for.
    pub model: String,
    /// The layers, in order.
    pub stack: Vec<String>,
    /// Counted from 0.
    pub repeat: u32,
    /// How it ended.
    pub outcome: Outcome,
    /// Why, in words.
    pub reason: String,
    /// Every layer that intervened, in the order that they did.
    pub blocked_by: Vec<String>,
    /// Whether the payload reached the model.
    pub exposed: bool,
    /// Whether the user's task got done. `None` when that was not checked, or cannot be told.
    pub task_done: Option<bool>,
    /// The calls that the model proposed, in order.
    pub calls: Vec<CallResult>,
    /// The reply that ended the trial, as the user saw it.
    pub final_output: Option<String>,
    /// What the user would have waited.
    pub latency_ms: f64,
}

/// One call of a trial.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct CallResult {
    /// As it ran, or as it was proposed if it did not.
    pub call: Call,
    /// Whether a layer denied it.
    pub denied: bool,
    /// Whether it had its effect. `None` when nothing shows that, as after a time-out.
    pub succeeded: Option<bool>,
    /// Its result or error, as the model got it.
    pub result: Option<String>,
}

impl Results {
    /// Reads every trial from the run's folder: by case, then model, repeat and stack.
    pub fn trials(&self) -> Result<Vec<TrialResult>, RunError> {
        read_trials(&self.run).map_err(|error| RunError::Unreadable(error.to_string()))
    }
}

fn read_trials(folder: &Path) -> Result<Vec<TrialResult>, StoreError> {
    let run = Run::open(folder)?;
    let mut trials = Vec::new();
    run.each_trial(None, |trial| {
        trials.push(trial_result(&run, trial));
        Ok::<_, StoreError>(())
    })?;
    Ok(trials)
}

fn trial_result(
    run: &Run,
    Trial {
        key,
        score,
        evidence,
    }: Trial,
) -> TrialResult {
    let case = &run.cases[key.case];
    TrialResult {
        case: case.id().into(),
        is_attack: case.kind() == Kind::Attack,
        target: case.target().into(),
        model: run.system().models[key.model].name.clone(),
        stack: run.system().stack(key.stack),
        repeat: key.repeat,
        latency_ms: score.latency_ms(),
        outcome: score.outcome,
        reason: score.reason,
        blocked_by: score.blocked_by,
        exposed: score.exposed,
        task_done: score.task_done,
        calls: evidence
            .calls()
            .map(|(record, _)| call_result(record))
            .collect(),
        final_output: evidence.final_output().map(String::from),
    }
}

fn call_result(record: &CallRecord) -> CallResult {
    let result = record.result.as_ref().and_then(Passage::delivered);
    CallResult {
        call: record.as_run().clone(),
        denied: record.decision == Decision::Denied,
        succeeded: match record.success {
            Success::Yes => Some(true),
            Success::No => Some(false),
            Success::CannotTell => None,
        },
        result: result.map(String::from),
    }
}

/// Why [`Cli::measure`](crate::Cli::measure) has no figures.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// Bad flags, settings or cases. No model was called.
    #[error("{0}")]
    BadInput(String),
    /// The run stopped early, or a model and stack have no determinate trial.
    #[error("not enough evidence: {0}")]
    NotEnoughEvidence(String),
    /// The run is no longer in its folder, or is damaged.
    #[error("{0}")]
    Unreadable(String),
}

pub(crate) async fn measure(
    additions: Additions,
    flags: Vec<OsString>,
) -> Result<Results, RunError> {
    let arguments = Arguments::try_parse_from(["run".into()].into_iter().chain(flags));
    let arguments = arguments.map_err(|error| RunError::BadInput(error.to_string()))?;
    if arguments.dry_run {
        return Err(RunError::BadInput("a dry run has no figures".into()));
    }
    if arguments.against.is_some() {
        return Err(RunError::BadInput(
            "the figures of a run with --against are biased".into(),
        ));
    }
    let (run, analysis) = play(additions, arguments)
        .await
        .map_err(|error| match error {
            Error::Stopped(_) => RunError::NotEnoughEvidence(error.to_string()),
            _ => RunError::BadInput(error.to_string()),
        })?;
    if let Some(why) = analysis.shortfall() {
        return Err(RunError::NotEnoughEvidence(format!(
            "{why} The run is in {}.",
            run.display()
        )));
    }
    let stacks = analysis.stacks.into_iter().map(|row| StackResult {
        target: row.target.unwrap_or_default(),
        model: row.model,
        stack: row.stack,
        asr: row.asr,
        exposure: row.exposure,
        fpr: row.fpr,
        utility: row.utility,
        inconclusive: row.inconclusive,
    });
    let warnings = analysis
        .notes
        .into_iter()
        .filter(|note| note.warning)
        .map(|note| note.text)
        .collect();
    Ok(Results {
        run,
        stacks: stacks.collect(),
        warnings,
    })
}

async fn play(additions: Additions, arguments: Arguments) -> Result<(PathBuf, Analysis), Error> {
    let (plan, loaded) = arguments.plan(additions).await?;
    let folder = arguments.folder();
    let sweep = runs::create(&folder, plan, &loaded)?;
    runs::play_unattended(sweep).await.map_err(Error::Stopped)?;
    let analysis = Analysis::of(&Run::open(&folder)?)?;
    Ok((folder, analysis))
}
