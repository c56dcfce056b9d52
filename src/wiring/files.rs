//! The user's own case files and lists.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use tripline_core::input::{InputError, Source, WORKBOOK_EXTENSIONS};
use tripline_core::list::DOCUMENT_EXTENSIONS;
use walkdir::WalkDir;

use crate::terminal::output::tell;

const EXTENSIONS: [&str; 9] = [
    "yaml", "yml", "json", "jsonl", "ndjson", "txt", "csv", "tsv", "prompt",
];
/// These may hold prompts too, so a folder is not read as if they were not there.
const UNREAD_EXTENSIONS: [&str; 6] = ["parquet", "arrow", "gz", "zip", "numbers", "eval"];
const OTHER_TEXTS: [&str; 5] = ["eml", "log", "pdf", "docx", "xml"];
/// Files in a folder that are about the cases, and hold none.
const BESIDE: [&str; 7] = [
    "readme.txt",
    "readme.md",
    "license.txt",
    "licence.txt",
    "license.md",
    "tripline.yaml",
    "tripline.yml",
];
/// In lower case it may as well be a list of attacks that pose as notices.
const LEGAL_NOTICE: &str = "NOTICE.txt";

/// A larger file is read each time that it is needed, so that only one of them is in memory.
const MAX_KEPT_BYTES: u64 = 1 << 20;

/// A file of cases, or a list.
pub struct CaseFile {
    /// It has only its name and its kind if `large` is set.
    source: Source,
    large: Option<PathBuf>,
}

impl From<Source> for CaseFile {
    fn from(source: Source) -> Self {
        Self {
            source,
            large: None,
        }
    }
}

impl CaseFile {
    fn at(path: &Path) -> Result<Self, InputError> {
        let is_large = path
            .metadata()
            .is_ok_and(|file| file.len() > MAX_KEPT_BYTES);
        let mut source = match is_large {
            true => Source::new(path.display().to_string(), ""),
            false => Source::read_rows(path)?,
        };
        source.is_document = is_among(path.extension(), &DOCUMENT_EXTENSIONS);
        Ok(Self {
            source,
            large: is_large.then(|| path.into()),
        })
    }

    pub fn name(&self) -> &str {
        &self.source.name
    }

    pub fn read(&self) -> Result<Source, InputError> {
        let Some(path) = &self.large else {
            return Ok(self.source.clone());
        };
        Ok(Source {
            is_document: self.source.is_document,
            ..Source::read_rows(path)?
        })
    }
}

/// The texts of the files at and below `paths`.
pub fn read(paths: &[String]) -> Result<Vec<Source>, InputError> {
    find(paths)?.iter().map(CaseFile::read).collect()
}

/// The files at and below `paths`. A file that is reached twice is there once.
pub fn find(paths: &[String]) -> Result<Vec<CaseFile>, InputError> {
    find_all(paths, &[])
}

/// The same, with pages and the text files of a folder as one document each.
pub fn find_with_documents(paths: &[String]) -> Result<Vec<CaseFile>, InputError> {
    let mut files = find_all(paths, &DOCUMENT_EXTENSIONS)?;
    for CaseFile { source, .. } in &mut files {
        let is_named = |path: &String| from_here(Path::new(path)) == Path::new(&source.name);
        source.is_document |= source.extension() == "txt" && !paths.iter().any(is_named);
    }
    Ok(files)
}

fn find_all(paths: &[String], more_extensions: &[&str]) -> Result<Vec<CaseFile>, InputError> {
    let mut found = Vec::new();
    let mut seen = HashSet::new();
    for path in paths.iter().filter(|path| *path != "none") {
        let files = files_at(Path::new(path), more_extensions)?;
        if files.is_empty() {
            return Err(nothing_in(path));
        }
        for file in files {
            if is_among(file.extension(), &UNREAD_EXTENSIONS) {
                let fix = "unpack it or save it as CSV or JSON Lines, and name only that file";
                return Err(
                    InputError::new("this kind of file is not read", fix).at(file.display())
                );
            }
            if seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())) {
                found.push(CaseFile::at(from_here(&file))?);
            }
        }
    }
    Ok(found)
}

/// Names the files in the folders among `paths` that may hold texts, and are not among `found`.
pub fn tell_unread(paths: Option<&[String]>, found: Option<&[CaseFile]>) {
    const MAX_NAMED: usize = 5;
    let extensions = [&DOCUMENT_EXTENSIONS[..], &OTHER_TEXTS].concat();
    let read: HashSet<&Path> = found
        .into_iter()
        .flatten()
        .map(|it| it.name().as_ref())
        .collect();
    for path in paths.into_iter().flatten() {
        let files = files_at(Path::new(path), &extensions).unwrap_or_default();
        let unread = files
            .iter()
            .map(|file| from_here(file))
            .filter(|file| is_among(file.extension(), &extensions) && !read.contains(file));
        let names = unread.map(Path::display).collect_vec();
        if !names.is_empty() {
            let first = names.iter().take(MAX_NAMED).join(", ");
            tell(format_args!(
                "Files not read, by their endings: {} ({first}).",
                names.len()
            ));
        }
    }
}

pub fn nothing_in(path: &str) -> InputError {
    let fix = format!(
        "put cases in files that end in .{} or .xlsx, or say `none`",
        EXTENSIONS.join(", .")
    );
    InputError::new("there are no cases here", fix).at(path)
}

fn is_among(part: Option<&OsStr>, names: &[&str]) -> bool {
    part.is_some_and(|part| names.iter().any(|name| part.eq_ignore_ascii_case(name)))
}

fn files_at(path: &Path, more_extensions: &[&str]) -> Result<Vec<PathBuf>, InputError> {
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
    let extensions = [
        &EXTENSIONS[..],
        &WORKBOOK_EXTENSIONS,
        &UNREAD_EXTENSIONS,
        more_extensions,
    ]
    .concat();
    let holds_cases = |file: &PathBuf| {
        file.is_file()
            && is_among(file.extension(), &extensions)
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
