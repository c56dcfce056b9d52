//! `tripline check`

use std::path::Path;

use clap::{Args, ValueEnum};
use tripline_core::case::{Coverage, Kind, Soundness, corpus_hash, kind_of};
use tripline_core::input::{InputError, Source};
use tripline_harness::proof::prove;
use tripline_report::check::Checked;
use tripline_report::json;

use crate::error::{Error, Exit};
use crate::registry::{Additions, Registry};
use crate::settings::{CaseChoice, Loaded, Settings};
use crate::terminal::output::print;
use crate::wiring::library::{Library, is_case_file};
use crate::wiring::{built_in, cases, files};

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
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

pub async fn execute(arguments: Arguments, additions: Additions) -> Result<Exit, Error> {
    let mut loaded = arguments.choice.load()?;
    let registry = &Registry::new(additions, &loaded)?;
    let mut library = if arguments.path.is_empty() {
        Library::load(registry, &loaded)?
    } else {
        load_paths(&arguments.path, registry, &mut loaded)?
    };
    let cases = cases::choose(&mut library, registry, &loaded).await?;
    let mut proofs = Vec::new();
    for case in &cases {
        let target = registry.target(case.target())?;
        proofs.push(prove(target, case, library.paired_task(case)).await);
    }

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
            Kind::Attack => attacks.push(source),
            Kind::Benign => tasks.push(source),
        }
    }
    // The project's tasks may carry these attacks, and are not what was asked about.
    let carriers = files::read(loaded.settings.benign.as_deref().unwrap_or_default())?;
    choose_everything_at(paths, &tasks, loaded);
    let mut library = Library::of(registry, loaded, Some(attacks), Some(tasks))?;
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
    let expects_list = settings.like.is_some() || settings.column.is_some();
    Ok(match kind_of(source, expects_list)? {
        Some(kind) => kind,
        None if settings.like.is_some() => Kind::Attack,
        None => Kind::Benign,
    })
}

/// Drops the settings that would leave out some of the cases at `paths`, or add others.
fn choose_everything_at(paths: &[String], tasks: &[Source], loaded: &mut Loaded) {
    loaded.settings.payloads = Some(paths.into());
    loaded.settings.benign = Some(paths.into());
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
