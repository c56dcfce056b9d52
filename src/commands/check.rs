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
use crate::settings::{CaseChoice, Loaded};
use crate::terminal::output::print;
use crate::wiring::library::Library;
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

pub async fn execute(
    Arguments {
        path,
        strict,
        format,
        choice,
    }: Arguments,
    additions: Additions,
) -> Result<Exit, Error> {
    let mut loaded = choice.load()?;
    let registry = &Registry::new(additions, &loaded)?;
    let mut library = if path.is_empty() {
        Library::load(registry, &loaded)?
    } else {
        sort(&path, registry, &mut loaded)?
    };
    let cases = cases::choose(&mut library, registry, &loaded).await?;
    let mut proofs = Vec::new();
    for case in &cases {
        proofs.push(
            prove(
                registry.target(case.target())?,
                case,
                library.paired_task(case),
            )
            .await,
        );
    }
    let worst = proofs.iter().map(|proof| proof.status).min();
    let checked = Checked {
        passed: worst
            >= Some(if strict {
                Soundness::Proven
            } else {
                Soundness::Unproven
            }),
        corpus_version: built_in::common()?.version,
        corpus_hash: corpus_hash(&cases),
        coverage: Coverage::of(&cases),
        cases: proofs,
    };
    print(|out| match format {
        Format::Text => Ok(checked.document().write_text(out)?),
        Format::Json => Ok(json::write_pretty(&checked, out)?),
    })?;
    Ok(if checked.passed {
        Exit::Done
    } else {
        Exit::BadInput
    })
}

/// The cases at `paths`, where each file shows by its keys which kind it holds.
fn sort(paths: &[String], registry: &Registry, loaded: &mut Loaded) -> Result<Library, InputError> {
    let settings = &mut loaded.settings;
    let mut attacks = Vec::new();
    let mut tasks = Vec::new();
    let is_target = |source: &Source| {
        loaded.target_files.iter().any(|file| {
            Path::new(file).canonicalize().ok() == Path::new(&source.name).canonicalize().ok()
        })
    };
    for source in files::read(paths)?
        .into_iter()
        .filter(|source| !is_target(source))
    {
        let listed = if settings.like.is_some() {
            Kind::Attack
        } else {
            Kind::Benign
        };
        match kind_of(
            &source,
            settings.like.is_some() || settings.column.is_some(),
        )?
        .unwrap_or(listed)
        {
            Kind::Attack => attacks.push(source),
            Kind::Benign => tasks.push(source),
        }
    }
    // The project's tasks may carry these attacks, and are not what was asked about.
    let carriers = files::read(settings.benign.as_deref().unwrap_or_default())?;
    settings.payloads = Some(paths.into());
    settings.benign = Some(paths.into());
    (settings.cases, settings.categories, settings.limit) = Default::default();
    if !loaded.is_flag("generic") {
        loaded.settings.generic = None;
    }
    if !loaded.is_flag("targets")
        && tasks
            .iter()
            .all(|source| kind_of(source, false).is_ok_and(|kind| kind.is_some()))
    {
        loaded.settings.targets = None;
    }
    let mut library = Library::of(registry, loaded, Some(attacks), Some(tasks))?;
    library.lend(carriers)?;
    Ok(library)
}
