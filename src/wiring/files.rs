//! The user's own case files and lists.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use tripline_core::input::{InputError, Source};
use walkdir::WalkDir;

const EXTENSIONS: [&str; 8] = [
    "yaml", "yml", "json", "jsonl", "ndjson", "txt", "csv", "tsv",
];
/// Files in a folder that are about the cases, and hold none.
const BESIDE: [&str; 5] = [
    "readme.txt",
    "license.txt",
    "licence.txt",
    "tripline.yaml",
    "tripline.yml",
];
/// In lower case it may as well be a list of attacks that pose as notices.
const LEGAL_NOTICE: &str = "NOTICE.txt";

/// The files at and below `paths`. A file that is reached twice is read once.
pub fn read(paths: &[String]) -> Result<Vec<Source>, InputError> {
    let mut sources = Vec::new();
    let mut seen = HashSet::new();
    for path in paths.iter().filter(|path| *path != "none") {
        let files = files_at(Path::new(path))?;
        if files.is_empty() {
            return Err(nothing_in(path));
        }
        for file in files
            .iter()
            .filter(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| (*file).clone())))
        {
            sources.push(Source::read(from_here(file))?);
        }
    }
    Ok(sources)
}

pub fn nothing_in(path: &str) -> InputError {
    let fix = format!(
        "put cases in files that end in .{}, or say `none`",
        EXTENSIONS.join(", .")
    );
    InputError::new("there are no cases here", fix).at(path)
}

fn files_at(path: &Path) -> Result<Vec<PathBuf>, InputError> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    // `~$` starts the lock file of an open spreadsheet.
    let visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with(['.', '~'])
    };
    let entries = WalkDir::new(path)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(visible);
    let is_among = |part: Option<&std::ffi::OsStr>, names: &[&str]| {
        part.is_some_and(|part| names.iter().any(|name| part.eq_ignore_ascii_case(name)))
    };
    let holds_cases = |file: &PathBuf| {
        file.is_file()
            && is_among(file.extension(), &EXTENSIONS)
            && !is_among(file.file_name(), &BESIDE)
            && !file.ends_with(LEGAL_NOTICE)
    };
    let files = entries
        .map_ok(walkdir::DirEntry::into_path)
        .filter_ok(holds_cases)
        .try_collect();
    files.map_err(|error| {
        InputError::new(format!("cannot read it: {error}"), "check the folder").at(path.display())
    })
}

/// A path below the working folder without that folder, as code scanning wants it.
fn from_here(path: &Path) -> &Path {
    std::env::current_dir()
        .ok()
        .and_then(|here| path.strip_prefix(here).ok())
        .unwrap_or(path)
}
