//! The commands, one to a file.

mod baseline;
mod check;
mod compare;
mod confirm;
mod gate;
mod list;
mod merge;
pub mod output;
mod play;
mod report;
mod resume;
mod run;
mod schema;
mod show;

use clap::Subcommand;

use crate::error::{Error, Exit};
use crate::registry::{Additions, Registry};

#[derive(Subcommand)]
pub enum Command {
    /// Run attacks and benign tasks through stacks of layers, and print the table
    Run(Box<run::Arguments>),
    /// Finish a run that stopped, retry its inconclusive trials, or add repeats
    Resume(resume::Arguments),
    /// Join the shards of a run
    Merge(merge::Arguments),
    /// Print a stored run
    Report(report::Arguments),
    /// Compare two stacks of a run, trial by trial
    Compare(compare::Arguments),
    /// Fail when a run is worse than a baseline, or over a limit
    Gate(Box<gate::Arguments>),
    /// Save a run as a small text file for `gate --baseline`
    Baseline(baseline::Arguments),
    /// Print one trial's trace
    Show(show::Arguments),
    /// Prove each case sound, offline, and say what they cover
    Check(check::Arguments),
    /// Name the targets, layers, styles and cases
    List(list::Arguments),
    /// Print the JSON Schema of a case file or of the settings, for an editor
    Schema(schema::Arguments),
}

impl Command {
    pub fn execute(self, additions: Additions) -> Result<Exit, Error> {
        match self {
            Self::Run(arguments) => block_on(run::execute(*arguments, &Registry::new(additions)?)),
            Self::Resume(arguments) => block_on(resume::execute(arguments, &Registry::new(additions)?)),
            Self::Merge(arguments) => merge::execute(arguments),
            Self::Report(arguments) => report::execute(&arguments),
            Self::Compare(arguments) => compare::execute(&arguments),
            Self::Gate(arguments) => block_on(gate::execute(*arguments, additions)),
            Self::Baseline(arguments) => baseline::execute(&arguments),
            Self::Show(arguments) => show::execute(&arguments),
            Self::Check(arguments) => block_on(check::execute(arguments, &Registry::new(additions)?)),
            Self::List(arguments) => block_on(list::execute(arguments, &Registry::new(additions)?)),
            Self::Schema(arguments) => schema::execute(&arguments),
        }
    }
}

fn block_on(command: impl Future<Output = Result<Exit, Error>>) -> Result<Exit, Error> {
    tokio::runtime::Runtime::new().map_err(Error::Runtime)?.block_on(command)
}
