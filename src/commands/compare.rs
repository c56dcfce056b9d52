//! `tripline compare`

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use tripline_report::{json, sections};
use tripline_results::analysis::{Analysis, Comparison};
use tripline_results::store::Run;

use crate::error::{Error, Exit};
use crate::terminal::output::print;

#[derive(Args)]
#[command(after_help = "Example:\n  tripline compare runs/first input_filter full")]
pub struct Arguments {
    /// The run's folder
    run: PathBuf,

    /// A stack: its layers as A,B, +LAYER for the full stack up to that layer, `none` or `full`
    from: String,

    /// The stack to compare it with
    to: String,

    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Md,
    Json,
}

pub fn execute(arguments: &Arguments) -> Result<Exit, Error> {
    let run = Run::open(&arguments.run)?;
    let stacks = [
        run.system().find_stack(&arguments.from)?,
        run.system().find_stack(&arguments.to)?,
    ];
    let comparison = Comparison::of(&run, stacks)?;
    let document = sections::comparison(&comparison, &Analysis::of(&run)?);
    print(|out| {
        Ok(match arguments.format {
            Format::Text => document.write_text(out),
            Format::Md => document.write_markdown(out),
            Format::Json => json::write_pretty(&comparison, out),
        }?)
    })?;
    Ok(Exit::Done)
}
