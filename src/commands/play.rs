//! Playing a plan at a terminal: asking first, showing progress, and stopping on Ctrl-C.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;
use std::sync::Arc;

use indicatif::{ProgressBar, ProgressStyle};
use itertools::Itertools;
use tokio_util::sync::CancellationToken;
use tripline_harness::plan::{Plan, PlannedModel};
use tripline_harness::store::{Header, Provenance, Status, Writer};
use tripline_harness::sweep::sweep;
use tripline_report::figures::count;

use super::output::tell;
use crate::error::{Error, Exit};
use crate::settings::Loaded;
use crate::wiring::built_in;

pub fn header(plan: &Plan, loaded: &Loaded) -> Header {
    let deterministic = plan.models.iter().all(PlannedModel::is_deterministic)
        && plan.layers.iter().all(|layer| layer.info.is_deterministic());
    let program_hash = if deterministic { None } else { program_hash() };
    let corpus_version = built_in::common().map_or(0, |common| common.version);
    let started = format!("{:.0}", jiff::Timestamp::now());
    Header::new(plan, Provenance { corpus_version, program_hash, started, ..loaded.provenance() })
}

/// A checksum of the running program. It is against accidents, so it can be a fast one.
pub fn program_hash() -> Option<String> {
    let mut file = File::open(std::env::current_exe().ok()?).ok()?;
    let (mut hasher, mut buffer) = (crc32fast::Hasher::new(), vec![0; 1 << 16]);
    while let length @ 1.. = file.read(&mut buffer).ok()? {
        hasher.update(&buffer[..length]);
    }
    Some(format!("{:08x}{:08x}", file.metadata().ok()?.len(), hasher.finalize()))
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

/// Says what a run with real models will do, and asks when there is someone to ask.
pub fn confirmed(plan: &Plan, yes: bool) -> Result<bool, Error> {
    let real = plan
        .models
        .iter()
        .filter_map(PlannedModel::real)
        .chain(&plan.layer_model)
        .map(|model| &model.info.name)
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
