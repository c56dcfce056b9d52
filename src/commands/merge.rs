//! `tripline merge`

use std::path::PathBuf;

use clap::Args;
use tripline_results::store::{Run, Status, merge};

use crate::error::{Error, Exit};
use crate::runs::default_folder;
use crate::terminal::summary::conclude;
use crate::wiring::open_files;

#[derive(Args)]
#[command(after_help = "Example:\n  tripline merge runs/shard-* --out runs/whole")]
pub struct Arguments {
    /// The shards' folders
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<PathBuf>,

    /// The folder for the whole run [default: runs/DATE-TIME]
    #[arg(long, value_name = "RUN")]
    out: Option<PathBuf>,
}

pub fn execute(arguments: Arguments) -> Result<Exit, Error> {
    open_files::allow(3 * arguments.runs.len());
    let parts = arguments
        .runs
        .iter()
        .map(|path| Run::open(path))
        .collect::<Result<Vec<_>, _>>()?;
    let folder = arguments.out.unwrap_or_else(default_folder);
    merge(&parts, &folder)?;
    conclude(&folder, &Status::Finished)
}
