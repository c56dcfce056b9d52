//! `tripline finding`

use std::path::{Path, PathBuf};

use clap::Args;
use itertools::Itertools;
use serde_json::Value;
use tripline_core::case::Case;
use tripline_core::hash::hash;
use tripline_core::input::InputError;
use tripline_report::{Document, inert, json, sections};
use tripline_results::analysis::{Analysis, Finding};
use tripline_results::store::Run;
use tripline_results::verdict::Verdict;

use crate::error::{Error, Exit};
use crate::remedies;
use crate::terminal::output::{print, print_document, save_new, tell};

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

    /// Say whether this later run fixes it. The exit code is 1 if not, and 3 if that run cannot
    /// tell
    #[arg(long, value_name = "RUN", conflicts_with = "export")]
    fixed_in: Option<PathBuf>,
}

pub fn execute(arguments: &Arguments) -> Result<Exit, Error> {
    let run = Run::open(&arguments.run)?;
    let mut analysis = Analysis::of(&run)?;
    let id = find(&analysis.findings, &arguments.id)?.id.clone();
    remedies::add(&run, &mut analysis, |finding| finding.id == id)?;
    let finding = find(&analysis.findings, &id)?;
    if let Some(later) = &arguments.fixed_in {
        let later_run = Run::open(later)?;
        let later_analysis = Analysis::of(&later_run)?;
        let (verdict, why) = finding.fixed_in((&run, &analysis), (&later_run, &later_analysis));
        print_whether_fixed(finding, verdict, &why)?;
        return Ok(verdict.into());
    }
    if let Some(folder) = &arguments.export {
        for file in export(&run, &run.cases[finding.trial.case].whole(), folder)? {
            tell(format_args!("Wrote {}", file.display()));
        }
        return Ok(Exit::Done);
    }
    let mut document = Document::default();
    sections::finding(&mut document, &run, finding)?;
    print_document(&document)?;
    Ok(Exit::Done)
}

/// `id` is that of a finding, or of its case.
fn find<'a>(findings: &'a [Finding], id: &str) -> Result<&'a Finding, InputError> {
    let named = findings
        .iter()
        .find(|finding| finding.id == id || finding.case == id);
    named.ok_or_else(|| {
        let known = findings
            .iter()
            .flat_map(|finding| [&finding.id, &finding.case]);
        InputError::unknown("finding", id, known)
    })
}

fn print_whether_fixed(finding: &Finding, verdict: Verdict, why: &str) -> Result<(), Error> {
    let state = match verdict {
        Verdict::Passed => "is fixed",
        Verdict::Failed => "is not fixed",
        Verdict::Inconclusive => "cannot be judged",
    };
    let why = inert::line(why);
    print(|out| Ok(writeln!(out, "{} {state}: {why}.", finding.id)?))
}

/// One case, ready to be written to a file of its own.
struct CaseFile<'a> {
    subfolder: &'static str,
    id: &'a str,
    content: Value,
}

/// Writes an attack and its tasks, and returns their files, the attack's first. Each file is named
/// after its case, so that several exports share a task and do not repeat it.
pub fn export(run: &Run, case: &Case, folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let unstyled = case.with(|attack| attack.styles.clear());
    let mut files = vec![CaseFile {
        subfolder: "payloads",
        id: case.id(),
        content: serde_json::json!([unstyled.attack()]),
    }];
    let paired = run.paired_task(case);
    for task in case.tasks().chain(&paired) {
        files.push(CaseFile {
            subfolder: "benign",
            id: &task.id,
            content: serde_json::json!([task]),
        });
    }
    let mut paths = Vec::new();
    for file in files.into_iter().unique_by(|file| file.id) {
        let path = folder.join(file.subfolder).join(file_name(file.id));
        let mut text = Vec::new();
        json::write_pretty(&file.content, &mut text)?;
        save_new(&path, &text, "move it away, or name another folder")?;
        paths.push(path);
    }
    Ok(paths)
}

fn file_name(id: &str) -> String {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '+';
    let stem: String = id
        .chars()
        .take(200)
        .map(|c| if is_allowed(c) { c } else { '_' })
        .collect();
    if stem == id && stem == stem.to_lowercase() {
        return format!("{stem}.json");
    }
    // Ids that differ only in what a file's name cannot hold must not share one.
    format!("{stem}-{:.6}.json", hash(&id))
}
