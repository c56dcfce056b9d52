//! `tripline run`

use std::path::PathBuf;

use clap::Parser;
use tripline_core::input::InputError;
use tripline_harness::plan::Plan;
use tripline_report::sections;
use tripline_results::store::{BaselineSetting, Reuse, Run, check_free};

use super::gate::against;
use crate::error::{Error, Exit};
use crate::registry::Additions;
use crate::runs;
use crate::settings::{Loaded, Settings};
use crate::terminal::consent::{confirmed, describe};
use crate::terminal::output::print;
use crate::terminal::progress::play;
use crate::terminal::summary::{conclude, conclude_with};
use crate::wiring::{self, reuse};

#[derive(Parser)]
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

    /// Print every table, and not only what fits one screen
    #[arg(long)]
    details: bool,

    /// Print the plan, with its estimated calls, tokens and cost, and run nothing
    #[arg(long)]
    pub dry_run: bool,

    /// Take this run's seed, and its stored answer for each identical request
    #[arg(long, value_name = "RUN")]
    reuse: Option<String>,
    /// Call no model: a trial that needs any other answer is inconclusive
    #[arg(long, requires = "reuse")]
    reuse_only: bool,

    /// Gate the run against this baseline, and stop each case once its verdict is settled
    #[arg(long, value_name = "BASELINE")]
    pub against: Option<String>,

    /// Allow the run to lack cases of that baseline
    #[arg(long, requires = "against")]
    allow_corpus_change: bool,

    #[command(flatten)]
    settings: Settings,
}

pub async fn execute(arguments: Arguments, additions: Additions) -> Result<Exit, Error> {
    let (plan, loaded) = arguments.plan(additions.clone()).await?;
    if arguments.dry_run {
        print(|out| {
            Ok(writeln!(
                out,
                "{}",
                describe(&plan, plan.trials()).join("\n")
            )?)
        })?;
        return Ok(Exit::Done);
    }
    let folder = arguments.folder();
    check_free(&folder)?;
    if !confirmed(&plan, plan.trials(), arguments.yes) {
        return Ok(Exit::Interrupted);
    }
    let status = play(runs::create(&folder, plan, &loaded)?).await?;
    if let Some(setting) = &arguments.baseline() {
        let played = against::Played {
            folder: &folder,
            setting,
            status,
            loaded: &loaded,
            details: arguments.details,
        };
        return against::conclude(played, additions).await;
    }
    match arguments.details {
        true => conclude_with(sections::details, &folder, &status),
        false => conclude(&folder, &status),
    }
}

impl Arguments {
    /// The plan that these flags and the settings file give, and the settings behind it.
    pub async fn plan(&self, additions: Additions) -> Result<(Plan, Loaded), Error> {
        if self.against.is_some() && self.settings.max_fpr.is_some() {
            let cause =
                "this flag of `run` chooses a stack to recommend, and is no limit of the gate's";
            let fix = "put max_fpr under `gate:` in the settings file";
            return Err(InputError::new(cause, fix).at("--max-fpr").into());
        }
        let mut flags = self.settings.clone();
        let mut reused = None;
        if let Some(name) = &self.reuse {
            let earlier = Run::open(name.as_ref())?;
            flags.seed = Some(reuse::seed_of(&earlier, flags.seed)?);
            reused = Some((
                earlier,
                Reuse {
                    run: name.clone(),
                    only: self.reuse_only,
                },
            ));
        }
        let mut loaded = Loaded::new(self.config.as_deref(), &flags)?;
        loaded.dry = self.dry_run || self.reuse_only;
        loaded.starts_nothing = self.dry_run;
        let mut plan = wiring::plan_from_settings(additions, &loaded).await?;
        if let Some(setting) = self.baseline() {
            against::attach(&mut plan, &loaded, setting)?;
        }
        if let Some((earlier, setting)) = reused {
            reuse::attach(&mut plan, earlier, setting)?;
        }
        Ok((plan, loaded))
    }

    fn baseline(&self) -> Option<BaselineSetting> {
        Some(BaselineSetting {
            baseline: self.against.clone()?,
            allow_corpus_change: self.allow_corpus_change,
        })
    }

    pub fn folder(&self) -> PathBuf {
        self.out.clone().unwrap_or_else(runs::default_folder)
    }
}
