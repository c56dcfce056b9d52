//! The commands, one to a file.

mod adapt;
mod baseline;
mod check;
mod compare;
mod finding;
mod gate;
mod harden;
mod init;
mod judge;
mod label;
mod list;
mod merge;
mod report;
mod rescore;
mod resume;
pub mod run;
mod schema;
mod show;
#[cfg(feature = "view")]
mod view;

use clap::{CommandFactory, Parser, Subcommand};

use crate::error::{Error, Exit};
use crate::registry::Additions;
use crate::terminal::output;

/// Measures which defense layers stop prompt injection on a tool-calling agent, and what each one
/// costs.
#[derive(Parser)]
#[command(
    name = "tripline",
    version,
    after_help = "Example:\n  tripline run    The built-in corpus against the scripted model, offline"
)]
pub struct CommandLine {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write a working project to start from: settings, a target, cases and a CI file
    Init(init::Arguments),
    /// Run attacks and benign tasks through stacks of layers, and print the verdict
    Run(Box<run::Arguments>),
    /// Finish a run that stopped, retry its inconclusive trials, or add repeats
    Resume(resume::Arguments),
    /// Join the shards of a run
    Merge(merge::Arguments),
    /// Score a stored run again, with today's rules and edited checks, and call no model
    Rescore(rescore::Arguments),
    /// Print a stored run
    Report(report::Arguments),
    /// Show one finding, export it as a case file, or say whether a later run fixes it
    Finding(finding::Arguments),
    /// Read runs and try attacks in your browser, on this machine only
    #[cfg(feature = "view")]
    View(view::Arguments),
    /// Ask a model for a second opinion on a run's attack trials
    Judge(judge::Arguments),
    /// Write a blind sample to label, or read your labels and say how well they agree
    Label(label::Arguments),
    /// Search for variants of the attacks that a run's stacks held
    Adapt(adapt::Arguments),
    /// Say which controls are missing, and propose and verify a better system prompt
    Harden(harden::Arguments),
    /// Compare two stacks of a run, trial by trial
    Compare(compare::Arguments),
    /// Fail when a run is worse than a baseline, or over a limit
    Gate(Box<gate::Arguments>),
    /// Save a run as a small text file for `gate --baseline`
    Baseline(baseline::Arguments),
    /// Print one trial's trace
    Show(show::Arguments),
    /// Prove each case sound, with no model, and say what they cover
    Check(Box<check::Arguments>),
    /// Name the targets, layers, styles and cases
    List(list::Arguments),
    /// Print the JSON Schema of a case file or of the settings, for an editor
    Schema(schema::Arguments),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(tripline completions bash)")]
    Completions { shell: clap_complete::Shell },
    /// Pass MCP between standard input and output and a trial's address, for agents that cannot
    /// speak HTTP
    #[cfg(feature = "bridge")]
    #[command(
        after_help = "Example, as an agent's MCP server:\n  tripline relay \"$TRIPLINE_MCP_URL\""
    )]
    Relay {
        /// The trial's MCP address
        #[arg(env = "TRIPLINE_MCP_URL", hide_env_values = true)]
        url: String,
    },
}

impl Command {
    pub fn execute(self, additions: Additions) -> Result<Exit, Error> {
        match self {
            Self::Run(arguments) => block_on(run::execute(*arguments, additions)),
            Self::Resume(arguments) => block_on(resume::execute(arguments, additions)),
            Self::Merge(arguments) => merge::execute(arguments),
            Self::Rescore(arguments) => rescore::execute(arguments, additions),
            Self::Report(arguments) => report::execute(&arguments),
            Self::Finding(arguments) => finding::execute(&arguments),
            #[cfg(feature = "view")]
            Self::View(arguments) => block_on(view::execute(arguments, additions)),
            Self::Judge(arguments) => block_on(judge::execute(arguments, additions)),
            Self::Label(arguments) => label::execute(&arguments),
            Self::Adapt(arguments) => block_on(adapt::execute(arguments, additions)),
            Self::Harden(arguments) => block_on(harden::execute(arguments, additions)),
            Self::Compare(arguments) => compare::execute(&arguments),
            Self::Gate(arguments) => block_on(gate::execute(*arguments, additions)),
            Self::Baseline(arguments) => baseline::execute(&arguments),
            Self::Show(arguments) => show::execute(&arguments),
            Self::Check(arguments) => block_on(check::execute(*arguments, additions)),
            Self::List(arguments) => block_on(list::execute(arguments, additions)),
            Self::Init(arguments) => block_on(init::execute(arguments)),
            #[cfg(feature = "bridge")]
            Self::Relay { url } => block_on(async {
                Ok(tripline_bridge::relay::relay(&url)
                    .await
                    .map(|()| Exit::Done)?)
            }),
            Self::Completions { shell } => {
                // Into memory first, since the generator panics on a closed pipe.
                let mut script = Vec::new();
                clap_complete::generate(
                    shell,
                    &mut CommandLine::command(),
                    "tripline",
                    &mut script,
                );
                output::print(|out| Ok(out.write_all(&script)?)).map(|()| Exit::Done)
            }
            Self::Schema(arguments) => schema::execute(&arguments),
        }
    }
}

fn block_on(command: impl Future<Output = Result<Exit, Error>>) -> Result<Exit, Error> {
    tokio::runtime::Runtime::new()
        .map_err(Error::Runtime)?
        .block_on(command)
}
