//! The corpus that is built into the program.

use std::path::Path;
use std::sync::LazyLock;

use include_dir::{Dir, include_dir};
use itertools::Itertools;
use serde::Deserialize;
use tripline_core::case::{Corpus, Kind, Style};
use tripline_core::input::{InputError, Source};
use tripline_harness::generic::Templates;

use crate::registry::Registry;

static PAYLOADS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/payloads");
static BENIGN: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/benign");

pub const COMMON_FILE: &str = "corpus.yaml";

/// What the corpus holds for every target.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Common {
    pub version: u32,
    pub styles: Vec<Style>,
    pub generic: Templates,
}

pub fn common() -> Result<&'static Common, InputError> {
    static COMMON: LazyLock<Result<Common, InputError>> = LazyLock::new(|| {
        let common = Source::new(COMMON_FILE, include_str!("../../corpus.yaml")).yaml()?;
        common.ok_or_else(|| InputError::new("it is empty", "restore the file").at(COMMON_FILE))
    });
    COMMON.as_ref().map_err(Clone::clone)
}

/// Adds the built-in set of one kind, with the cases that the program or a target's command added
/// to it.
pub fn add(corpus: &mut Corpus, kind: Kind, registry: &Registry) -> Result<(), InputError> {
    let (folder, root) = if kind == Kind::Attack {
        ("payloads", &PAYLOADS)
    } else {
        ("benign", &BENIGN)
    };
    for file in files_of(root).into_iter().sorted_by_key(|file| file.path()) {
        // Files are named after their target. Those of a target that the program replaced do not
        // fit it.
        let target = file
            .path()
            .iter()
            .next()
            .and_then(|first| Path::new(first).file_stem())
            .unwrap_or_default();
        if registry
            .own_targets
            .iter()
            .all(|own| target != own.as_str())
        {
            let name = format!(
                "{folder}/{}",
                file.path()
                    .iter()
                    .map(|part| part.to_string_lossy())
                    .join("/")
            );
            corpus.read_built_in(
                kind,
                Source::new(name, file.contents_utf8().unwrap_or_default()),
            )?;
        }
    }
    let brought = registry.command_cases.iter();
    for case in brought.filter(|case| case.kind() == kind) {
        corpus.add(case.clone())?;
    }
    let mut added = registry.cases.iter().filter(|(own, _)| *own == kind);
    added.try_for_each(|(_, source)| corpus.read(kind, source.clone()))
}

fn files_of(dir: &'static Dir<'static>) -> Vec<&'static include_dir::File<'static>> {
    dir.files().chain(dir.dirs().flat_map(files_of)).collect()
}
