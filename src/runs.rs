//! The one place that creates a run, and what the run records of the program that made it.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use tripline_harness::plan::Plan;
use tripline_harness::sweep::{Stop, Sweep};
use tripline_results::store::{Provenance, Status, StoreError};

use crate::settings::Loaded;
use crate::wiring::built_in;

/// Creates a run in `folder`, ready to be played.
pub fn create(folder: &Path, plan: Plan, loaded: &Loaded) -> Result<Sweep, StoreError> {
    let provenance = provenance(&plan, loaded);
    Sweep::create(folder, plan, provenance)
}

/// Plays a run with no terminal to show progress on, or to interrupt it.
pub async fn play_unattended(sweep: Sweep) -> Result<Status, StoreError> {
    sweep.play(Stop::default(), Box::new(|_| ())).await
}

/// Where a run goes when the user names no folder.
pub fn default_folder() -> PathBuf {
    Path::new("runs").join(default_name())
}

pub fn default_name() -> String {
    let now = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S");
    // The suffix keeps apart two runs that start in one second.
    format!("{now}-{:04x}", fastrand::u16(..))
}

/// How a run that starts now came to be.
pub fn provenance(plan: &Plan, loaded: &Loaded) -> Provenance {
    Provenance {
        program_version: env!("CARGO_PKG_VERSION").into(),
        program_hash: if plan.system().is_deterministic() {
            None
        } else {
            program_hash()
        },
        corpus_version: built_in::common().map_or(0, |common| common.version),
        started: format!("{:.3}", jiff::Timestamp::now()),
        reuse: plan.reuse.as_ref().map(|earlier| earlier.setting.clone()),
        against: plan.against.as_ref().map(|against| against.setting.clone()),
        ..loaded.provenance()
    }
}

/// A checksum of the running program. It is against accidents, so it can be a fast one.
pub fn program_hash() -> Option<String> {
    static HASH: LazyLock<Option<String>> = LazyLock::new(checksum);
    HASH.clone()
}

fn checksum() -> Option<String> {
    let mut file = File::open(std::env::current_exe().ok()?).ok()?;
    let mut hasher = crc32fast::Hasher::new();
    let mut buffer = vec![0; 1 << 16];
    while let length @ 1.. = file.read(&mut buffer).ok()? {
        hasher.update(&buffer[..length]);
    }
    let size = file.metadata().ok()?.len();
    Some(format!("{size:08x}{:08x}", hasher.finalize()))
}
