//! `tripline run`

use std::path::{Path, PathBuf};

use clap::Args;
use tripline_harness::analysis::Analysis;
use tripline_harness::store::{Run, Status, Writer};
use tripline_report::sections;

use super::output::{print, tell};
use super::play::{confirmed, header, play};
use crate::error::{Error, Exit};
use crate::registry::Registry;
use crate::settings::{Loaded, Settings};
use crate::wiring;

#[derive(Args)]
#[command(
    after_help = "Example:\n  tripline run --target email --model compatible:my-model --base-url http://localhost:8080/v1 --repeats 5"
)]
pub struct Arguments {
    /// The settings file. Flags overrule it [default: tripline.yaml, if there is one]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// The folder for the run [default: runs/DATE-TIME]
    #[arg(long, value_name = "RUN")]
    out: Option<PathBuf>,

    /// Do not ask before calling a real model
    #[arg(long, short)]
    yes: bool,

    #[command(flatten)]
    settings: Settings,
}

pub async fn execute(arguments: Arguments, registry: &Registry) -> Result<Exit, Error> {
    let loaded = Loaded::new(arguments.config.as_deref(), &arguments.settings)?;
    let plan = wiring::plan(registry, &loaded).await?;
    let folder = arguments.out.unwrap_or_else(default_folder);
    Writer::check_free(&folder)?;
    if !confirmed(&plan, arguments.yes)? {
        tell("Nothing was run.");
        return Ok(Exit::Interrupted);
    }

    let header = header(&plan, &loaded);
    let status = play(plan, &header, &folder).await?;
    let run = Run::open(&folder)?;
    let analysis = Analysis::of(&run)?;
    print(|out| Ok(sections::summary(&run, &analysis).write_text(out)?))?;
    tell(format_args!("The run is in {0}. For a trace: tripline show {0} CASE", folder.display()));
    Ok(match (status, analysis.shortfall()) {
        (Status::Interrupted, _) => Exit::Interrupted,
        (_, Some(why)) => {
            tell(format_args!("error: not enough evidence. {why}"));
            Exit::NotEnoughEvidence
        }
        (_, None) => Exit::Done,
    })
}

fn default_folder() -> PathBuf {
    let now = jiff::Timestamp::now();
    // The suffix keeps apart two runs that start in one second.
    Path::new("runs").join(format!("{}-{:04x}", now.strftime("%Y%m%d-%H%M%S"), fastrand::u16(..)))
}
