//! The flags that choose cases, for the commands that play no run.

use std::path::PathBuf;

use clap::Args;
use tripline_core::input::InputError;

use super::{Loaded, Settings};

#[derive(Args)]
pub struct CaseChoice {
    /// The settings file [default: tripline.yaml, if there is one]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Only this target and its cases
    #[arg(long, value_name = "NAME|FILE", value_delimiter = ',')]
    target: Option<Vec<String>>,

    /// A file or folder of attacks to take instead of the built-in ones, or `none`
    #[arg(long, value_name = "PATH")]
    payloads: Option<Vec<String>>,

    /// A file or folder of benign tasks to take instead of the built-in ones, or `none`
    #[arg(long, value_name = "PATH")]
    benign: Option<Vec<String>>,

    /// The attack whose text each prompt of a plain list replaces
    #[arg(long, value_name = "CASE")]
    like: Option<String>,

    /// The column of a plain list that holds the texts
    #[arg(long, value_name = "NAME")]
    column: Option<String>,

    /// Also take every attack in these styles, or in `all`
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    styles: Option<Vec<String>>,

    /// Add the generic attacks
    #[arg(long, num_args = 0, default_missing_value = "true")]
    generic: Option<bool>,
}

impl CaseChoice {
    pub fn load(self) -> Result<Loaded, InputError> {
        let Self {
            config,
            target: targets,
            payloads,
            benign,
            like,
            column,
            styles,
            generic,
        } = self;
        Loaded::new(
            config.as_deref(),
            &Settings {
                targets,
                payloads,
                benign,
                like,
                column,
                styles,
                generic,
                ..Settings::default()
            },
        )
    }
}
