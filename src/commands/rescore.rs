//! `tripline rescore`

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;
use tripline_core::name_of;
use tripline_report::figures::count;
use tripline_results::store::{Rescored, Run, Status, rescore};

use crate::error::{Error, Exit};
use crate::registry::{Additions, Registry};
use crate::runs::default_folder;
use crate::settings::{Loaded, Settings};
use crate::terminal::output::tell;
use crate::terminal::summary::conclude;
use crate::wiring::edits::Edits;

#[derive(Args)]
#[command(
    after_help = "Example:\n  tripline rescore runs/first --payloads payloads --out runs/rescored"
)]
pub struct Arguments {
    /// The run's folder
    run: PathBuf,
    /// The folder for the rescored run [default: runs/DATE-TIME]
    #[arg(long, value_name = "RUN")]
    out: Option<PathBuf>,
    /// A file or folder of attacks whose checks take the place of the stored ones
    #[arg(long, value_name = "PATH")]
    payloads: Vec<String>,
    /// The same for benign tasks
    #[arg(long, value_name = "PATH")]
    benign: Vec<String>,
}

pub fn execute(arguments: Arguments, additions: Additions) -> Result<Exit, Error> {
    let run = Run::open(&arguments.run)?;
    // The run holds its targets, so no settings or target file is read.
    let registry = Registry::new(additions, &Loaded::only(Settings::default()))?;
    let cases = Edits::read(&run, &arguments.payloads, &arguments.benign)?.apply(&registry)?;

    let folder = arguments.out.unwrap_or_else(default_folder);
    let rescored = rescore(&run, &arguments.run.to_string_lossy(), &cases, &folder)?;
    let exit = conclude(&folder, &Status::Finished)?;
    if !run.adaptations.is_empty() {
        tell(
            "What `adapt` found rests on the old scores, and is left out. `tripline adapt` searches again.",
        );
    }
    tell(describe(&rescored));
    if rescored.tasks_changed > 0 {
        let trials = count(rescored.tasks_changed, "trial");
        tell(format_args!(
            "Whether the task got done changed in {trials}."
        ));
    }
    Ok(exit)
}

fn describe(rescored: &Rescored) -> String {
    let trials = count(rescored.trials, "trial");
    if rescored.changes.is_empty() {
        return format!("Rescored {trials}. No outcome changed.");
    }
    let changes = rescored
        .changes
        .iter()
        .map(|((old, new), trials)| format!("{trials} from {} to {}", name_of(old), name_of(new)))
        .join(", ");
    format!("Rescored {trials}. Outcomes changed: {changes}.")
}
