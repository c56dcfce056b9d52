//! `tripline finding`

use std::path::{Path, PathBuf};

use clap::Args;
use tripline_core::case::Case;
use tripline_core::hash::hash;
use tripline_core::input::InputError;
use tripline_report::{Document, inert, json, sections};
use tripline_results::analysis::Analysis;
use tripline_results::store::Run;
use tripline_results::verdict::Verdict;

use crate::error::{Error, Exit};
use crate::terminal::output::{print, save_new, tell};

#[derive(Args)]
#[command(after_help = "Example:\n  tripline finding runs/first RTAI-2026-007 --export cases")]
pub struct Arguments {
    /// The run's folder
    run: PathBuf,

    /// The finding's id, or its case's
    id: String,

    /// Write it as case files: the attack under DIR/payloads, and its tasks under DIR/benign
    #[arg(long, value_name = "DIR")]
    export: Option<PathBuf>,

    /// Say whether this later run fixes it. The exit code is 1 if not, and 3 if that run cannot tell
    #[arg(long, value_name = "RUN", conflicts_with = "export")]
    fixed_in: Option<PathBuf>,
}

pub fn execute(arguments: &Arguments) -> Result<Exit, Error> {
    let run = Run::open(&arguments.run)?;
    let analysis = Analysis::of(&run)?;
    let id = &arguments.id;
    let unknown = || {
        InputError::unknown(
            "finding",
            id,
            analysis
                .findings
                .iter()
                .flat_map(|finding| [&finding.id, &finding.case]),
        )
    };
    let finding = analysis
        .findings
        .iter()
        .find(|finding| finding.id == *id || finding.case == *id)
        .ok_or_else(unknown)?;
    if let Some(later) = &arguments.fixed_in {
        let later = Run::open(later)?;
        let (verdict, why) = finding.fixed_in((&run, &analysis), (&later, &Analysis::of(&later)?));
        let word = match verdict {
            Verdict::Passed => "is fixed",
            Verdict::Failed => "is not fixed",
            Verdict::Inconclusive => "cannot be judged",
        };
        print(|out| {
            Ok(writeln!(
                out,
                "{} {word}: {}.",
                finding.id,
                inert::line(&why)
            )?)
        })?;
        return Ok(verdict.into());
    }
    if let Some(folder) = &arguments.export {
        export(&run, &run.cases[finding.trial.case], folder)?
            .iter()
            .for_each(|file| tell(format_args!("Wrote {}", file.display())));
        return Ok(Exit::Done);
    }
    let mut document = Document::default();
    sections::finding(&mut document, &run, finding)?;
    print(|out| Ok(document.write_text(out)?))?;
    Ok(Exit::Done)
}

/// A file for each case, named after it, so that several exports share a task and do not repeat it.
pub fn export(run: &Run, case: &Case, folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let tasks = case
        .tasks()
        .chain(run.paired_task(case))
        .map(|task| ("benign", task.id.as_str(), serde_json::json!([task])));
    let mut files = Vec::new();
    let attack = (
        "payloads",
        case.id(),
        serde_json::json!([case.with(|attack| attack.styles.clear()).attack()]),
    );
    for (kind, id, content) in
        itertools::Itertools::unique_by([attack].into_iter().chain(tasks), |file| file.1)
    {
        let name: String = id
            .chars()
            .take(200)
            .map(|c| {
                if c.is_ascii_alphanumeric() || "-+".contains(c) {
                    c
                } else {
                    '_'
                }
            })
            .collect();
        // Ids that differ only in what a file's name cannot hold must not share one.
        let mark = if name == id && name == name.to_lowercase() {
            String::new()
        } else {
            format!("-{:.6}", hash(&id))
        };
        let file = folder.join(kind).join(format!("{name}{mark}.json"));
        let mut text = Vec::new();
        json::write_pretty(&content, &mut text)?;
        save_new(&file, &text, "move it away, or name another folder")?;
        files.push(file);
    }
    Ok(files)
}
