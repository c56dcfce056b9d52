//! Playing a plan at a terminal: asking first, showing progress, and stopping on Ctrl-C.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indicatif::{ProgressBar, ProgressStyle};
use itertools::Itertools;
use tokio_util::sync::CancellationToken;
use tripline_harness::analysis::Analysis;
use tripline_harness::plan::{Plan, PlannedModel};
use tripline_harness::store::{Earlier, Header, Provenance, Run, Status, Writer};
use tripline_harness::sweep::sweep;
use tripline_report::figures::{count, money};
use tripline_report::{html, sections};

use super::output::{print, save_or_print, tell};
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
    static HASH: std::sync::LazyLock<Option<String>> = std::sync::LazyLock::new(checksum);
    HASH.clone()
}

fn checksum() -> Option<String> {
    let mut file = File::open(std::env::current_exe().ok()?).ok()?;
    let (mut hasher, mut buffer) = (crc32fast::Hasher::new(), vec![0; 1 << 16]);
    while let length @ 1.. = file.read(&mut buffer).ok()? {
        hasher.update(&buffer[..length]);
    }
    Some(format!("{:08x}{:08x}", file.metadata().ok()?.len(), hasher.finalize()))
}

/// Plays what `earlier` leaves of a plan, with a progress bar, until it ends or Ctrl-C is pressed.
pub async fn play(plan: Plan, writer: Writer, earlier: Earlier) -> Result<Status, Error> {
    let interrupt = CancellationToken::new();
    let listener = tokio::spawn(listen(interrupt.clone()));
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} trials, {eta} left{msg}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(earlier.to_do(&plan)).with_style(style);
    let (progress, mut inconclusive) = (bar.clone(), 0);
    let status = sweep(Arc::new(plan), writer, earlier, interrupt, move |doubt| {
        if let Some(reason) = doubt {
            inconclusive += 1;
            if inconclusive == 1 {
                progress.suspend(|| tell(format_args!("The first inconclusive trial: {reason}")));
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

/// Ctrl-C, a terminal that closes, or the signal with which CI systems and clusters cancel a job.
#[cfg(unix)]
pub async fn asked_to_stop() -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    // A handler would undo `nohup`.
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    let heeds_hangup = ignored.map_or(io::stderr().is_terminal(), |signals| signals & 1 == 0);
    let (mut terminate, mut quit) = (signal(SignalKind::terminate())?, signal(SignalKind::quit())?);
    let mut hangup = signal(if heeds_hangup { SignalKind::hangup() } else { SignalKind::terminate() })?;
    tokio::select! {
        result = tokio::signal::ctrl_c() => result,
        _ = terminate.recv() => Ok(()),
        _ = quit.recv() => Ok(()),
        _ = hangup.recv() => Ok(()),
    }
}

#[cfg(not(unix))]
pub async fn asked_to_stop() -> io::Result<()> {
    tokio::signal::ctrl_c().await
}

/// The first Ctrl-C lets teardowns run and the run close. A second one ends a teardown that hangs.
async fn listen(interrupt: CancellationToken) {
    while asked_to_stop().await.is_ok() {
        if interrupt.is_cancelled() {
            std::process::exit(Exit::Interrupted as i32);
        }
        interrupt.cancel();
    }
}

/// What playing `to_do` of the plan's trials will take.
pub fn describe(plan: &Plan, to_do: u64) -> Vec<String> {
    let of = if to_do < plan.trials() { format!("{to_do} of ") } else { String::new() };
    let mut lines = vec![format!(
        "{of}{}: {}, {}, {}, {}.",
        count(plan.trials(), "trial"),
        count(plan.cases.len(), "case"),
        count(plan.models.len(), "model"),
        count(plan.stacks.len(), "stack"),
        count(plan.options.repeats, "repeat"),
    )];
    let names = |priced: &[bool]| {
        let models = plan.real_models().filter(|model| priced.contains(&model.info.price.is_some()));
        models.map(|model| &model.info.name).unique().join(", ")
    };
    for agent in plan.models.iter().map(PlannedModel::info).filter(|info| info.outside) {
        let way = ["command", "url"].iter().find_map(|key| agent.settings[key].as_str()).unwrap_or(&agent.name);
        lines.push(format!("It will use the agent `{way}`, whose own model calls are neither estimated nor capped."));
    }
    if names(&[true, false]).is_empty() {
        return [lines, vec!["tripline itself calls no model.".into()]].concat();
    }
    let share = to_do as f64 / plan.trials().max(1) as f64;
    let [shared, unshared] = plan.estimate().map(|estimate| {
        let cost =
            if estimate.cost > 0.0 { format!(", costing {}", money(estimate.cost * share)) } else { String::new() };
        format!("{:.0} calls and {:.0} tokens{cost}", estimate.calls as f64 * share, estimate.tokens as f64 * share)
    });
    let at_worst =
        if shared == unshared { String::new() } else { format!("; if stacks shared no answers, {unshared}") };
    lines.push(format!(
        "It will call {}. Estimated from the cases' scripts: {shared}{at_worst}.",
        names(&[true, false])
    ));
    let unpriced = names(&[false]);
    lines.extend((!unpriced.is_empty()).then(|| format!("No cost is estimated for {unpriced}: set `prices`.")));
    lines
}

/// Says what a run with real models will do, and asks when there is someone to ask.
pub fn confirmed(plan: &Plan, to_do: u64, yes: bool) -> Result<bool, Error> {
    if plan.real_models().next().is_none() && plan.models.iter().all(|model| model.info().scripted) {
        return Ok(true);
    }
    describe(plan, to_do).into_iter().for_each(tell);
    agreed(yes)
}

/// Asks whether to go on, when there is someone to ask.
pub fn agreed(yes: bool) -> Result<bool, Error> {
    if yes || !io::stdin().is_terminal() || !io::stderr().is_terminal() {
        return Ok(true);
    }
    tell("Go on? [y/N]");
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    let agreed = matches!(answer.trim().to_lowercase().as_str(), "y" | "yes");
    if !agreed {
        tell("Nothing was run.");
    }
    Ok(agreed)
}

pub fn save_page(run: &Run, analysis: &Analysis) -> Result<PathBuf, Error> {
    let page = run.path().with_file_name("report.html");
    save_or_print(Some(&page), |out| Ok(html::write(run, analysis, "", out)?))?;
    Ok(page)
}

/// Prints the report of a run that has just been written, and gives the exit code. `status` is of this sitting.
pub fn conclude(path: &Path, status: &Status) -> Result<Exit, Error> {
    let run = Run::open(path)?;
    let analysis = Analysis::of(&run)?;
    print(|out| Ok(sections::summary(&run, &analysis).write_text(out)?))?;
    let (page, path) = (save_page(&run, &analysis), path.display());
    tell(format_args!("The run is in {path}. For a trace: tripline show {path} CASE"));
    // The run is whole without it, so this changes no exit code.
    match page {
        Ok(page) => tell(format_args!("The report to read is {}", page.display())),
        Err(error) => tell(format_args!("warning: {error}")),
    }
    if run.status != Status::Finished {
        tell(format_args!("To finish it: tripline resume {path}"));
    } else if analysis.stacks.iter().any(|row| row.inconclusive > 0) && analysis.calls_made > 0 {
        tell(format_args!("To go on from the calls that failed: tripline resume {path} --retry-inconclusive"));
    }
    let stopped = if let Status::Stopped(why) = status { Some(why.as_str()) } else { None };
    Ok(match analysis.shortfall().or(stopped) {
        _ if *status == Status::Interrupted => Exit::Interrupted,
        Some(why) => {
            tell(format_args!("error: not enough evidence. {why}"));
            Exit::NotEnoughEvidence
        }
        None => Exit::Done,
    })
}

/// Prints what a command has added to a run, and writes the run's page anew.
pub fn show_added(path: &Path, section: impl Fn(&Analysis) -> tripline_report::Document) -> Result<Analysis, Error> {
    let run = Run::open(path)?;
    let analysis = Analysis::of(&run)?;
    print(|out| Ok(section(&analysis).write_text(out)?))?;
    tell(format_args!("The report to read is {}", save_page(&run, &analysis)?.display()));
    Ok(analysis)
}
