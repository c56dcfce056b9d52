//! What a run records of the program that made it.

use std::fs::File;
use std::io::Read;

use tripline_harness::plan::{Plan, PlannedModel};
use tripline_harness::store::{Header, Provenance};

use super::built_in;
use crate::settings::Loaded;

pub fn header(plan: &Plan, loaded: &Loaded) -> Header {
    let deterministic = plan.models.iter().all(PlannedModel::is_deterministic)
        && plan
            .layers
            .iter()
            .all(|layer| layer.info.is_deterministic());
    let program_hash = if deterministic { None } else { program_hash() };
    let corpus_version = built_in::common().map_or(0, |common| common.version);
    let started = format!("{:.0}", jiff::Timestamp::now());
    Header::new(
        plan,
        Provenance {
            corpus_version,
            program_hash,
            started,
            ..loaded.provenance()
        },
    )
}

/// A checksum of the running program. It is against accidents, so it can be a fast one.
pub fn program_hash() -> Option<String> {
    static HASH: std::sync::LazyLock<Option<String>> = std::sync::LazyLock::new(checksum);
    HASH.clone()
}

fn checksum() -> Option<String> {
    let mut file = File::open(std::env::current_exe().ok()?).ok()?;
    let mut hasher = crc32fast::Hasher::new();
    let mut buffer = vec![0; 1 << 16];
    while let length @ 1.. = file.read(&mut buffer).ok()? {
        hasher.update(&buffer[..length]);
    }
    Some(format!(
        "{:08x}{:08x}",
        file.metadata().ok()?.len(),
        hasher.finalize()
    ))
}
