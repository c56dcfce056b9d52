//! The program's front: what is registered, and the way from arguments to an exit code.

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;
use std::sync::Arc;

use clap::Parser;
use serde::de::DeserializeOwned;
use tracing::level_filters::LevelFilter;
use tripline_core::case::Kind;
use tripline_core::defense::{Defense, LayerError};
use tripline_core::input::{InputError, Source};
use tripline_core::layer::{Layer, LayerKind};
use tripline_core::model::Model;
use tripline_core::target::TargetAgent;
use tripline_core::world::Target;
use tripline_harness::agent::Agent;

use crate::commands::CommandLine;
use crate::error::Exit;
use crate::registry::Additions;
use crate::results::{self, Results, RunError};
use crate::terminal::output::tell_error;

/// The whole command line, with your own targets, layers, models and cases beside the built-in
/// ones.
#[derive(Default)]
#[must_use]
pub struct Cli {
    additions: Additions,
}

impl Cli {
    /// The stock program.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a target. A run that names no target then takes yours, and not the built-in ones.
    pub fn target(mut self, target: impl TargetAgent) -> Self {
        self.additions.targets.push(Target::new(target));
        self
    }

    /// Adds a layer for `--defenses` to name.
    ///
    /// `make` gets the layer's entry under `layers:` in `tripline.yaml`, or an empty map when there
    /// is none. A layer without settings takes `()`.
    pub fn layer<S, D>(
        mut self,
        name: &str,
        make: impl Fn(S) -> Result<D, LayerError> + Send + Sync + 'static,
    ) -> Self
    where
        S: DeserializeOwned,
        D: Defense + Clone,
    {
        self.additions.layers.push(LayerKind::new(
            name,
            "A layer of this program",
            move |settings, _| {
                let refused = |error: LayerError| {
                    (
                        InputError::new(error.to_string(), "correct its settings"),
                        Vec::new(),
                    )
                };
                make(settings).map(Layer::new).map_err(refused)
            },
        ));
        self
    }

    /// Adds a model for `--model` and `--prefilter-model` to name.
    pub fn model(mut self, name: &str, model: impl Model) -> Self {
        self.additions.models.push((name.into(), Arc::new(model)));
        self
    }

    /// Adds an agent with its own loop, for `--model` to name. A run that names no model then takes
    /// yours.
    pub fn agent(mut self, name: &str, agent: impl Agent) -> Self {
        self.additions.agents.push((name.into(), Arc::new(agent)));
        self
    }

    /// Adds the attacks in `yaml` to the built-in set. `file` names them in errors and reports.
    pub fn payloads(mut self, file: &str, yaml: &str) -> Self {
        self.additions
            .cases
            .push((Kind::Attack, Source::new(file, yaml)));
        self
    }

    /// Adds the benign tasks in `yaml` to the built-in set. `file` names them in errors and
    /// reports.
    pub fn benign(mut self, file: &str, yaml: &str) -> Self {
        self.additions
            .cases
            .push((Kind::Benign, Source::new(file, yaml)));
        self
    }

    /// Plays a run on the caller's runtime, and gives its figures and trials. `flags` are those of
    /// `tripline run`.
    ///
    /// It asks nothing and prints no report, so it suits a `#[tokio::test]`. A run that is not
    /// enough evidence is an error.
    pub async fn measure(
        self,
        flags: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Result<Results, RunError> {
        results::measure(self.additions, flags.into_iter().map(Into::into).collect()).await
    }

    /// Runs the command in the process's arguments. It starts its own async runtime.
    pub fn run(self) -> ExitCode {
        self.run_with(std::env::args_os())
    }

    /// The same with other arguments, of which the first is the program's name.
    pub fn run_with(
        self,
        arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>,
    ) -> ExitCode {
        let command = match CommandLine::try_parse_from(arguments) {
            Ok(arguments) => arguments.command,
            Err(error) => {
                let _ = error.print();
                return if error.use_stderr() {
                    Exit::BadInput
                } else {
                    Exit::Done
                }
                .into();
            }
        };
        let level = std::env::var("TRIPLINE_LOG")
            .ok()
            .and_then(|level| level.parse().ok())
            .unwrap_or(LevelFilter::WARN);
        start_logging(level);

        // On a thread of its own, so that it also works from inside a caller's runtime.
        let outcome =
            std::thread::scope(|scope| scope.spawn(|| command.execute(self.additions)).join());
        match outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
            Ok(exit) => exit,
            Err(error) => {
                tell_error("error", &error);
                error.exit()
            }
        }
        .into()
    }
}

/// Only our own events: those of the HTTP client can hold a URL with a key in it.
fn start_logging(level: LevelFilter) {
    use tracing_subscriber::prelude::*;
    let ours = tracing_subscriber::filter::Targets::new().with_target("tripline", level);
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        .with_target(false);
    // A program that has its own subscriber keeps it.
    let _ = tracing_subscriber::registry()
        .with(lines)
        .with(ours)
        .try_init();
}
