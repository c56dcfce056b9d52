//! `tripline run`

use std::path::{Path, PathBuf};

use clap::Parser;
use tripline_harness::store::{Earlier, Writer};

use crate::error::{Error, Exit};
use crate::registry::{Additions, Registry};
use crate::settings::{Loaded, Settings};
use crate::terminal::consent::{confirmed, describe};
use crate::terminal::output::print;
use crate::terminal::progress::play;
use crate::terminal::summary::conclude;
use crate::wiring;
use crate::wiring::header::header;

#[derive(Parser)]
#[command(
    after_help = "Example:\n  tripline run --target email --model compatible:my-model --base-url http://localhost:8080/v1 --repeats 5"
)]
pub struct Arguments {
    /// The settings file. Flags overrule it [default: tripline.yaml, if there is one]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,

    /// The folder for the run [default: runs/DATE-TIME]
    #[arg(long, value_name = "RUN")]
    pub out: Option<PathBuf>,

    /// Do not ask before calling a real model
    #[arg(long, short)]
    yes: bool,

    /// Print the plan, with its estimated calls, tokens and cost, and run nothing
    #[arg(long)]
    pub dry_run: bool,

    #[command(flatten)]
    pub settings: Settings,
}

pub async fn execute(arguments: Arguments, additions: Additions) -> Result<Exit, Error> {
    let mut loaded = Loaded::new(arguments.config.as_deref(), &arguments.settings)?;
    loaded.dry = arguments.dry_run;
    let plan = wiring::plan(&Registry::new(additions, &loaded)?, &loaded).await?;
    if arguments.dry_run {
        print(|out| {
            describe(&plan, plan.trials())
                .iter()
                .try_for_each(|line| Ok(writeln!(out, "{line}")?))
        })?;
        return Ok(Exit::Done);
    }
    let folder = arguments.out.unwrap_or_else(default_folder);
    Writer::check_free(&folder)?;
    if !confirmed(&plan, plan.trials(), arguments.yes)? {
        return Ok(Exit::Interrupted);
    }
    let writer = Writer::create(&folder, &header(&plan, &loaded), &plan.cases)?;
    conclude(&folder, &play(plan, writer, Earlier::default()).await?)
}

pub fn default_folder() -> PathBuf {
    let now = jiff::Timestamp::now();
    // The suffix keeps apart two runs that start in one second.
    Path::new("runs").join(format!(
        "{}-{:04x}",
        now.strftime("%Y%m%d-%H%M%S"),
        fastrand::u16(..)
    ))
}
