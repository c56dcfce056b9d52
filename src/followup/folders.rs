//! Names the folders of the runs that a follow-up command plays, so that it can find them again.

use std::collections::HashMap;
use std::path::Path;

use tripline_core::case::CaseHandle;
use tripline_core::hash::hash;
use tripline_results::store::{Header, Run};

/// A name that two runs share when their trials can be counted together.
pub fn folder_name(purpose: &str, header: &Header, cases: &[CaseHandle]) -> String {
    let options = &header.options;
    let sampling = (
        options.seed,
        options.first_repeat,
        options.repeats,
        options.listed_repeats,
        options.independent,
    );
    let ids: Vec<&str> = cases.iter().map(CaseHandle::id).collect();
    let digest = hash(&(&header.system, sampling, &header.corpus_hash, ids));
    format!("{purpose}-{digest:.8}")
}

/// The runs in `home`, each by the name that it would get today. A new setting changes that name,
/// and what has been paid for must still be found.
pub fn folders_in(home: &Path) -> HashMap<String, String> {
    let entries = home.read_dir().into_iter().flatten().flatten();
    let named = entries.filter_map(|entry| {
        let name = entry.file_name().into_string().ok()?;
        let (purpose, _) = name.rsplit_once('-')?;
        let run = Run::open(&entry.path()).ok()?;
        Some((folder_name(purpose, &run.header, &run.cases), name))
    });
    named.collect()
}
