//! The flags that `judge`, `adapt` and `harden` share.

use std::num::{NonZeroU16, NonZeroU32};
use std::path::PathBuf;

use clap::Args;
use tripline_results::spending::Caps;
use tripline_results::store::Run;

use crate::settings::{Seconds, Settings, amount};

#[derive(Args)]
#[command(next_help_heading = "Models and spending")]
pub struct Flags {
    /// The settings file, for its aliases and prices [default: tripline.yaml, if there is one]
    #[arg(long, value_name = "FILE")]
    pub(super) config: Option<PathBuf>,

    /// The server of the model that this command names. The run's own models stay where they were
    #[arg(long, value_name = "URL")]
    pub(super) base_url: Option<String>,

    /// The most tokens in one of its answers [default: the server's]
    #[arg(long, value_name = "N")]
    pub(super) max_output_tokens: Option<NonZeroU32>,

    /// Retries of a failed request
    #[arg(long, value_name = "N")]
    pub(super) max_retries: Option<u32>,

    /// The time that one request may take
    #[arg(long, value_name = "SECONDS")]
    pub(super) request_timeout: Option<Seconds>,

    /// Requests or trials at once [default: the run's]
    #[arg(long, value_name = "N")]
    pub(super) concurrency: Option<NonZeroU16>,

    /// Stop once this command has sent this many requests for this run [default: what the run left
    /// of its cap]
    #[arg(long, value_name = "N")]
    pub(super) max_calls: Option<u64>,

    /// The same for tokens
    #[arg(long, value_name = "N")]
    pub(super) max_tokens: Option<u64>,

    /// The same for cost, by `prices`
    #[arg(long, value_name = "AMOUNT", value_parser = amount)]
    pub(super) max_cost: Option<f64>,

    /// Do not ask before calling a real model
    #[arg(long, short)]
    pub(super) yes: bool,
}

impl Flags {
    /// The caps that are given, and for the others what the run left of its caps.
    pub(super) fn caps(&self, run: Option<&Run>) -> Caps {
        let left = match run {
            Some(run) => run.header.options.caps.less(run.spent),
            None => Caps::default(),
        };
        Caps {
            calls: self.max_calls.or(left.calls),
            tokens: self.max_tokens.or(left.tokens),
            cost: self.max_cost.or(left.cost),
        }
    }

    /// `--base-url`, if it is the run's own address, given again for the credentials in it.
    pub(super) fn base_url_of(&self, run: &Run) -> Option<String> {
        let url = self.base_url.as_ref()?;
        let stored_url = &run.header.provenance.settings["base_url"];
        let is_same = *stored_url == tripline_providers::without_credentials(url);
        is_same.then(|| url.clone())
    }

    /// The settings that reach the model `spec`.
    pub(super) fn settings_for(&self, spec: &str) -> Settings {
        Settings {
            models: Some(vec![spec.into()]),
            base_url: self.base_url.clone(),
            max_output_tokens: self.max_output_tokens,
            max_retries: self.max_retries,
            request_timeout: self.request_timeout,
            ..Settings::default()
        }
    }
}
