//! `tripline check`

use std::collections::BTreeMap;
use std::path::Path;

use clap::{Args, ValueEnum};
use futures_util::{StreamExt, stream};
use itertools::Itertools;
use tripline_core::case::{CaseHandle, Coverage, Kind, Proof, Soundness, corpus_hash};
use tripline_core::input::{InputError, Source};
use tripline_harness::proof::{Prover, prove};
use tripline_report::check::Checked;
use tripline_report::json;

use crate::error::{Error, Exit};
use crate::registry::{Additions, Registry};
use crate::settings::{AgentChoice, CaseChoice, Loaded, Settings};
use crate::terminal::consent::{agreed, describe_real_parts};
use crate::terminal::output::{print, tell};
use crate::wiring::library::Library;
use crate::wiring::lists::{is_case_file, kind_of_file};
use crate::wiring::{agent, built_in, cases, files, learn, target_command};

#[derive(Args)]
#[command(after_help = "Example:\n  tripline check cases/")]
pub struct Arguments {
    /// Files and folders of attacks and benign tasks [default: the cases that `run` would play]
    #[arg(conflicts_with_all = ["payloads", "benign"])]
    path: Vec<String>,

    /// Fail on an unproven case too
    #[arg(long)]
    strict: bool,

    #[arg(long, default_value = "text")]
    format: Format,

    #[command(flatten)]
    choice: CaseChoice,
    /// Do not ask before a script reaches real tools
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    agent: AgentChoice,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

pub async fn execute(arguments: Arguments, additions: Additions) -> Result<Exit, Error> {
    let mut loaded = arguments.choice.load(arguments.agent.into())?;
    let additions = target_command::add(additions, &loaded).await?;
    let mut registry = Registry::new(additions, &loaded)?;
    learn::chosen(&mut registry, &loaded).await?;
    let registry = &registry;
    let mut library = if arguments.path.is_empty() {
        Library::load(registry, &loaded)?
    } else {
        load_paths(&arguments.path, registry, &mut loaded)?
    };
    let targets = cases::complete(&mut library, registry, &loaded).await?;
    let cases = cases::choose(library.clone().into_cases()?, &targets, &loaded)?;
    let mut provers = BTreeMap::new();
    for name in cases.iter().map(CaseHandle::target).unique() {
        provers.insert(
            name,
            agent::prover(registry, &loaded, registry.target(name)?)?,
        );
    }
    let specs = provers.values().map(|prover| &prover.target.spec);
    let real_parts = specs.flat_map(describe_real_parts).collect_vec();
    real_parts.iter().for_each(tell);
    if !real_parts.is_empty() && !agreed(arguments.yes) {
        return Ok(Exit::Interrupted);
    }
    let at_once = provers.values().map(Prover::max_at_once).min().unwrap_or(1);
    let proving = cases.iter().map(async |case| {
        let case = case.whole();
        let task = library.paired_task(&case);
        prove(&provers[case.target()], &case, task.as_ref()).await
    });
    let proofs: Vec<Proof> = stream::iter(proving).buffered(at_once).collect().await;

    let required = if arguments.strict {
        Soundness::Proven
    } else {
        Soundness::Unproven
    };
    let worst = proofs.iter().map(|proof| proof.status).min();
    let checked = Checked {
        passed: worst.is_some_and(|worst| worst >= required),
        corpus_version: built_in::common()?.version,
        corpus_hash: corpus_hash(&cases),
        coverage: Coverage::of(&cases),
        cases: proofs,
    };
    print(|out| match arguments.format {
        Format::Text => Ok(checked.document().write_text(out)?),
        Format::Json => Ok(json::write_pretty(&checked, out)?),
    })?;
    if checked.passed {
        Ok(Exit::Done)
    } else {
        Ok(Exit::BadInput)
    }
}

/// The cases at `paths`. It also changes `loaded`, so that all of those cases are chosen.
fn load_paths(
    paths: &[String],
    registry: &Registry,
    loaded: &mut Loaded,
) -> Result<Library, InputError> {
    let mut attacks = Vec::new();
    let mut tasks = Vec::new();
    for source in files::read(paths)? {
        if is_target_file(&source, loaded) {
            continue;
        }
        match kind_of_cases(&source, &loaded.settings)? {
            Kind::Attack => attacks.push(source.into()),
            Kind::Benign => tasks.push(source),
        }
    }
    // The project's tasks may carry these attacks, and are not what was asked about.
    let carriers = files::read(loaded.settings.benign.as_deref().unwrap_or_default())?;
    let project_tasks = loaded.settings.benign.clone();
    choose_everything_at(paths, &tasks, loaded);
    let mut with_project_tasks = loaded.clone();
    with_project_tasks.settings.benign = project_tasks;
    let tasks = tasks.into_iter().map(Into::into).collect();
    let mut library = Library::of(registry, &with_project_tasks, Some(attacks), Some(tasks))?;
    library.add_spare_tasks(carriers)?;
    Ok(library)
}

fn is_target_file(source: &Source, loaded: &Loaded) -> bool {
    let canonical = |path: &str| Path::new(path).canonicalize().ok();
    loaded
        .target_files
        .iter()
        .any(|file| canonical(file) == canonical(&source.name))
}

/// A case file shows its kind by its keys. A plain list holds attacks only with `--like`.
fn kind_of_cases(source: &Source, settings: &Settings) -> Result<Kind, InputError> {
    let as_list = match settings.like {
        Some(_) => Kind::Attack,
        None => Kind::Benign,
    };
    Ok(kind_of_file(source, as_list, settings)?.unwrap_or(as_list))
}

/// Drops the settings that would leave out some of the cases at `paths`, or add others.
fn choose_everything_at(paths: &[String], tasks: &[Source], loaded: &mut Loaded) {
    loaded.settings.payloads = Some(paths.into());
    loaded.settings.benign = Some(paths.into());
    loaded.checks_other_files = true;
    loaded.settings.cases = None;
    loaded.settings.categories = None;
    loaded.settings.limit = None;
    if !loaded.is_flag("generic") {
        loaded.settings.generic = None;
    }
    // A plain list of tasks names no target, and so still needs the one from the settings file.
    if !loaded.is_flag("targets") && tasks.iter().all(is_case_file) {
        loaded.settings.targets = None;
    }
}
