//! `tripline merge`

use std::path::PathBuf;

use clap::Args;
use tripline_results::store::{Status, merge};

use crate::error::{Error, Exit};
use crate::runs::default_folder;
use crate::terminal::summary::conclude;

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
    let folder = arguments.out.unwrap_or_else(default_folder);
    merge(&arguments.runs, &folder)?;
    conclude(&folder, &Status::Finished)
}
