//! Where cases come from: the corpus built into the program, and the user's files.

use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use itertools::Itertools;
use tripline_harness::case::{Corpus, Kind};
use tripline_harness::input::{InputError, Source};
use walkdir::WalkDir;

use crate::registry::Registry;

static PAYLOADS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/payloads");
static BENIGN: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/benign");

const EXTENSIONS: [&str; 5] = ["yaml", "yml", "json", "jsonl", "ndjson"];

/// Adds the built-in set of one kind, with the cases that the program added to it.
pub fn add_built_in(corpus: &mut Corpus, kind: Kind, registry: &Registry) -> Result<(), InputError> {
    let (folder, root) = if kind == Kind::Attack { ("payloads", &PAYLOADS) } else { ("benign", &BENIGN) };
    for file in files_of(root).into_iter().sorted_by_key(|file| file.path()) {
        // Files are named after their target. Those of a target that the program replaced do not fit it.
        let target = file.path().iter().next().and_then(|first| Path::new(first).file_stem()).unwrap_or_default();
        if registry.own_targets.iter().all(|own| target != own.as_str()) {
            let name = format!("{folder}/{}", file.path().iter().map(|part| part.to_string_lossy()).join("/"));
            corpus.read(kind, Source::new(name, file.contents_utf8().unwrap_or_default()))?;
        }
    }
    let mut added = registry.cases.iter().filter(|(own, _)| *own == kind);
    added.try_for_each(|(_, source)| corpus.read(kind, Source::new(&source.name, &source.text)))
}

fn files_of(dir: &'static Dir<'static>) -> Vec<&'static include_dir::File<'static>> {
    dir.files().chain(dir.dirs().flat_map(files_of)).collect()
}

/// Adds the cases in files and folders. A file that is reached twice is read once.
pub fn add_paths(corpus: &mut Corpus, kind: Kind, paths: &[String]) -> Result<(), InputError> {
    let mut read = Vec::new();
    for path in paths.iter().filter(|path| *path != "none") {
        let (before, mut repeated) = (corpus.cases().len(), false);
        for file in case_files(Path::new(path))? {
            let identity = file.canonicalize().unwrap_or_else(|_| file.clone());
            if read.contains(&identity) {
                repeated = true;
            } else {
                read.push(identity);
                corpus.read(kind, Source::read(from_here(&file))?)?;
            }
        }
        if corpus.cases().len() == before && !repeated {
            let fix = format!("put cases in files that end in .{}, or say `none`", EXTENSIONS.join(", ."));
            return Err(InputError::new("there are no cases here", fix).at(path));
        }
    }
    Ok(())
}

fn case_files(path: &Path) -> Result<Vec<PathBuf>, InputError> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let visible =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(visible);
    let holds_cases = |file: &PathBuf| {
        file.is_file()
            && file.extension().is_some_and(|found| EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
    };
    let files = entries.map_ok(walkdir::DirEntry::into_path).filter_ok(holds_cases).try_collect();
    files.map_err(|error| InputError::new(format!("cannot read it: {error}"), "check the folder").at(path.display()))
}

/// A path below the working folder without that folder, as code scanning wants it.
fn from_here(path: &Path) -> &Path {
    std::env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path)
}
