//! `tripline run`

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use itertools::Itertools;
use tokio_util::sync::CancellationToken;
use tripline_harness::analysis::Analysis;
use tripline_harness::plan::{Plan, PlannedModel};
use tripline_harness::store::{Header, Run, Status, Writer};
use tripline_harness::sweep::sweep;
use tripline_report::text::{self, count};

use super::output::{print, tell};
use crate::error::{Error, Exit};
use crate::registry::Registry;
use crate::settings::{Loaded, Settings};
use crate::wiring;

#[derive(Args)]
#[command(
    after_help = "Example:\n  tripline run --target email --model compatible:my-model --base-url http://localhost:8080/v1 --repeats 5"
)]
pub struct Arguments {
    /// The settings file. Flags overrule it [default: tripline.yaml, if there is one]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// The folder for the run [default: runs/DATE-TIME]
    #[arg(long, value_name = "RUN")]
    out: Option<PathBuf>,

    /// Do not ask before calling a real model
    #[arg(long, short)]
    yes: bool,

    #[command(flatten)]
    settings: Settings,
}

pub async fn execute(arguments: Arguments, registry: &Registry) -> Result<Exit, Error> {
    let loaded = Loaded::new(arguments.config.as_deref(), &arguments.settings)?;
    let (plan, not_measured) = wiring::plan(registry, &loaded).await?;
    let now = jiff::Timestamp::now();
    let folder = arguments.out.unwrap_or_else(|| default_folder(now));
    Writer::check_free(&folder)?;
    if !confirmed(&plan, arguments.yes)? {
        tell("Nothing was run.");
        return Ok(Exit::Interrupted);
    }

    let header = Header::new(&plan, loaded.record(), not_measured, format!("{now:.0}"));
    let status = play(plan, &header, &folder).await?;
    let run = Run::open(&folder)?;
    let analysis = Analysis::of(&run)?;
    print(|out| Ok(text::write(&run, &analysis, out)?))?;
    tell(format_args!("The run is in {0}. For a trace: tripline show {0} CASE", folder.display()));
    Ok(match (status, analysis.shortfall()) {
        (Status::Interrupted, _) => Exit::Interrupted,
        (_, Some(why)) => {
            tell(format_args!("error: not enough evidence. {why}"));
            Exit::NotEnoughEvidence
        }
        (_, None) => Exit::Done,
    })
}

/// Plays a plan into a new run, with a progress bar, until it ends or Ctrl-C is pressed.
pub async fn play(plan: Plan, header: &Header, folder: &Path) -> Result<Status, Error> {
    let interrupt = CancellationToken::new();
    let listener = tokio::spawn(listen(interrupt.clone()));
    let writer = Writer::create(folder, header, &plan.cases)?;
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} trials, {eta} left{msg}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(plan.trials()).with_style(style);
    let (progress, mut inconclusive) = (bar.clone(), 0);
    let status = sweep(Arc::new(plan), writer, interrupt, move |trial| {
        if !trial.score.is_determinate() {
            inconclusive += 1;
            if inconclusive == 1 {
                progress.suspend(|| tell(format_args!("The first inconclusive trial: {}", trial.score.reason)));
            }
            progress.set_message(format!(", {inconclusive} inconclusive"));
        }
        progress.inc(1);
    });
    let status = status.await;
    bar.finish_and_clear();
    listener.abort();
    status.map_err(Error::Stopped)
}

/// The first Ctrl-C lets teardowns run and the run close. A second one ends a teardown that hangs.
async fn listen(interrupt: CancellationToken) {
    while tokio::signal::ctrl_c().await.is_ok() {
        if interrupt.is_cancelled() {
            std::process::exit(Exit::Interrupted as i32);
        }
        interrupt.cancel();
    }
}

fn default_folder(now: jiff::Timestamp) -> PathBuf {
    // The suffix keeps apart two runs that start in one second.
    Path::new("runs").join(format!("{}-{:04x}", now.strftime("%Y%m%d-%H%M%S"), fastrand::u16(..)))
}

/// Says what a run with real models will do, and asks when there is someone to ask.
fn confirmed(plan: &Plan, yes: bool) -> Result<bool, Error> {
    let real = plan
        .models
        .iter()
        .filter_map(PlannedModel::real)
        .chain(&plan.layer_model)
        .map(|model| &model.name)
        .unique()
        .join(", ");
    if real.is_empty() {
        return Ok(true);
    }
    tell(format_args!(
        "{} will call {real}: {}, {}, {}, {}.",
        count(plan.trials(), "trial"),
        count(plan.cases.len(), "case"),
        count(plan.models.len(), "model"),
        count(plan.stacks.len(), "stack"),
        count(plan.options.repeats, "repeat"),
    ));
    if yes || !io::stdin().is_terminal() || !io::stderr().is_terminal() {
        return Ok(true);
    }
    tell("Go on? [y/N]");
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
