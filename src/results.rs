//! A run's figures as types, for tests that call tripline and do not start it.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use clap::Parser;
use tokio_util::sync::CancellationToken;
use tripline_harness::analysis::Analysis;
use tripline_harness::stats::Rate;
use tripline_harness::store::{Earlier, Run, Writer};
use tripline_harness::sweep::sweep;

use crate::commands::run::{Arguments, default_folder};
use crate::error::Error;
use crate::registry::{Additions, Registry};
use crate::settings::Loaded;
use crate::wiring;
use crate::wiring::header::header;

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
    let loaded = Loaded::new(arguments.config.as_deref(), &arguments.settings)?;
    let plan = wiring::plan(&Registry::new(additions, &loaded)?, &loaded).await?;
    let folder = arguments.out.unwrap_or_else(default_folder);
    let writer = Writer::create(&folder, &header(&plan, &loaded), &plan.cases)?;
    sweep(
        Arc::new(plan),
        writer,
        Earlier::default(),
        CancellationToken::new(),
        Box::new(|_| ()),
    )
    .await
    .map_err(Error::Stopped)?;
    let analysis = Analysis::of(&Run::open(&folder)?)?;
    Ok((folder, analysis))
}
