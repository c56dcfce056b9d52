//! What `judge`, `adapt` and `harden` share: their model, their caps, and work that goes on where it stopped.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::num::{NonZeroU16, NonZeroU32};
use std::path::Path;
use std::sync::Arc;

use clap::Args;
use tripline_core::case::Case;
use tripline_core::hash::hash;
use tripline_core::input::InputError;
use tripline_harness::followup::consult::{Consultation, Reply};
use tripline_harness::ledger::RunLedger;
use tripline_harness::named_model::NamedModel;
use tripline_harness::plan::Plan;
use tripline_harness::progress::Progress;
use tripline_harness::sweep::Sweep;
use tripline_report::figures::{costing, count};
use tripline_results::extras::Spending;
use tripline_results::options::Options;
use tripline_results::spending::{Caps, Spent};
use tripline_results::store::{Extras, FILE_NAME, Header, Lock, Run, Status, StoreError};

use crate::error::Error;
use crate::registry::{Additions, Registry};
use crate::runs;
use crate::settings::{Loaded, Seconds, Settings, amount};
use crate::terminal::consent::agreed;
use crate::terminal::output::tell;
use crate::terminal::progress::play;
use crate::terminal::signals::asked_to_stop;
use crate::wiring::models;
use crate::wiring::rerun::Rerun;

#[derive(Args)]
#[command(next_help_heading = "Models and spending")]
pub struct Flags {
    /// The settings file, for its aliases and prices [default: tripline.yaml, if there is one]
    #[arg(long, value_name = "FILE")]
    config: Option<std::path::PathBuf>,

    /// The server of the model that this command names. The run's own models stay where they were
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,

    /// The most tokens in one of its answers [default: the server's]
    #[arg(long, value_name = "N")]
    max_output_tokens: Option<NonZeroU32>,

    /// Retries of a failed request
    #[arg(long, value_name = "N")]
    max_retries: Option<u32>,

    /// The time that one request may take
    #[arg(long, value_name = "SECONDS")]
    request_timeout: Option<Seconds>,

    /// Requests or trials at once [default: the run's]
    #[arg(long, value_name = "N")]
    concurrency: Option<NonZeroU16>,

    /// Stop once this command has sent this many requests for this run [default: what the run left of its cap]
    #[arg(long, value_name = "N")]
    max_calls: Option<u64>,

    /// The same for tokens
    #[arg(long, value_name = "N")]
    max_tokens: Option<u64>,

    /// The same for cost, by `prices`
    #[arg(long, value_name = "AMOUNT", value_parser = amount)]
    max_cost: Option<f64>,

    /// Do not ask before calling a real model
    #[arg(long, short)]
    yes: bool,
}

pub struct FollowUp {
    pub extras: Extras,
    pub registry: Registry,
    /// The settings of the run, or without one today's.
    pub stored: Loaded,
    command: &'static str,
    flags: Flags,
    caps: Caps,
    concurrency: usize,
    /// The folders of the runs that this command left before, by the name that each would get today.
    earlier_folders: OnceCell<HashMap<String, String>>,
}

impl FollowUp {
    /// `extras` must have been opened before `run`.
    pub fn new(
        command: &'static str,
        extras: Extras,
        run: Option<&Run>,
        flags: Flags,
        additions: Additions,
    ) -> Result<Self, Error> {
        // The run's own address, given again for the credentials in it.
        let is_its_own = |url: &String| {
            run.is_some_and(|run| {
                run.header.provenance.settings["base_url"]
                    == tripline_providers::without_credentials(url)
            })
        };
        let mut stored = match run {
            Some(run) => Loaded::stored(run, flags.base_url.clone().filter(is_its_own))?,
            None => Loaded::only(Settings::default()),
        };
        let left = run
            .map(|run| run.header.options.caps.less(run.spent))
            .unwrap_or_default();
        let caps = Caps {
            calls: flags.max_calls.or(left.calls),
            tokens: flags.max_tokens.or(left.tokens),
            cost: flags.max_cost.or(left.cost),
        };
        let settings = &mut stored.settings;
        settings.concurrency = flags.concurrency.or(settings.concurrency);
        settings.max_retries = flags.max_retries.or(settings.max_retries);
        settings.request_timeout = flags.request_timeout.or(settings.request_timeout);
        settings.max_cost = caps.cost;
        let concurrency = settings
            .concurrency
            .map_or(Options::default().concurrency, |count| count.get().into());
        Ok(Self {
            extras,
            registry: Registry::new(additions, &stored)?,
            stored,
            command,
            flags,
            caps,
            concurrency,
            earlier_folders: OnceCell::new(),
        })
    }

    /// The model that `flag` names. It is reached by today's settings, so a run from elsewhere chooses no host for it.
    pub fn model(&self, flag: &str, spec: Option<&str>) -> Result<Arc<NamedModel>, InputError> {
        let needed = || {
            let fix =
                format!("add {flag} openai:ID or the like, or {flag} compatible:ID --base-url URL");
            InputError::new(
                format!(
                    "`{}` needs a real model here, and a script is none",
                    self.command
                ),
                fix,
            )
        };
        let Flags {
            config,
            base_url,
            max_output_tokens,
            max_retries,
            request_timeout,
            ..
        } = &self.flags;
        let base_url = base_url.clone();
        let models = Some(vec![spec.ok_or_else(needed)?.into()]);
        let max_output_tokens = *max_output_tokens;
        let max_retries = *max_retries;
        let request_timeout = *request_timeout;
        let flags = Settings {
            models,
            base_url,
            max_output_tokens,
            max_retries,
            request_timeout,
            ..Settings::default()
        };
        let mut loaded = Loaded::new(config.as_deref(), &flags)?;
        // The file's cap on an answer is meant for the agent.
        loaded.settings.prefilter_model = None;
        loaded.settings.max_output_tokens = max_output_tokens;
        let model = models::resolve(&self.registry, &loaded)?
            .1
            .ok_or_else(needed)?;
        models::require_price(&model.info, self.caps.cost)
            .map_err(|error| error.at("--max-cost"))?;
        Ok(model)
    }

    /// Says what is about to be paid for, and asks.
    pub fn agree(&self, plan: impl IntoIterator<Item = String>) -> Result<(), Error> {
        plan.into_iter().for_each(tell);
        if agreed(self.flags.yes)? {
            Ok(())
        } else {
            Err(Error::Interrupted)
        }
    }

    /// Everything that this command has spent, but for one part.
    fn spent(&self, but: &str) -> Result<Spent, StoreError> {
        let Spending(parts) = self.extras.get(self.command)?.unwrap_or_default();
        let mut all = Spent::default();
        parts
            .into_iter()
            .filter(|(part, _)| part != but)
            .for_each(|(_, spent)| all += spent);
        Ok(all)
    }

    fn record(&self, part: &str, spent: Spent) -> Result<(), StoreError> {
        let mut spending: Spending = self.extras.get(self.command)?.unwrap_or_default();
        spending.0.insert(part.into(), spent);
        self.extras.put(self.command, &spending)
    }

    fn unfinished(&self, why: &str) -> Result<Error, StoreError> {
        Ok(Error::Unfinished(
            self.caps.reached_by(self.spent("")?).unwrap_or(why.into()),
        ))
    }

    pub fn tell_spent(&self) -> Result<(), StoreError> {
        if let Spent {
            calls: calls @ 1..,
            tokens,
            cost,
        } = self.spent("")?
        {
            let cost = costing(cost);
            tell(format_args!(
                "`{}` has spent {} and {}{cost}.",
                self.command,
                count(calls, "request"),
                count(tokens, "token")
            ));
        }
        Ok(())
    }

    /// A reply for each question, and the error that stopped it, if one did. The replies are then only in part real.
    pub async fn ask_some(
        &self,
        model: &NamedModel,
        rules: &str,
        questions: &[String],
    ) -> Result<(Vec<Reply>, Option<Error>), Error> {
        const PART: &str = "questions";
        let own = self
            .extras
            .get::<Spending>(self.command)?
            .and_then(|spending| spending.0.get(PART).copied());
        let ledger = RunLedger::new(self.caps.less(self.spent(PART)?), own.unwrap_or_default());
        let consultation = Consultation {
            model,
            ledger: &ledger,
            extras: &self.extras,
            concurrency: self.concurrency,
        };
        let replies = tokio::select! {
            replies = consultation.ask(rules, questions, || self.record(PART, ledger.spent())) => replies?,
            Ok(()) = asked_to_stop() => return Err(Error::Interrupted),
        };
        Ok((
            replies,
            ledger
                .stopped()
                .map(|why| self.unfinished(why))
                .transpose()?,
        ))
    }

    pub async fn ask(
        &self,
        model: &NamedModel,
        rules: &str,
        questions: &[String],
    ) -> Result<Vec<Reply>, Error> {
        let (replies, stopped) = self.ask_some(model, rules, questions).await?;
        stopped.map_or(Ok(replies), Err)
    }

    /// A plan for some cases, on one model and stack of `run`.
    pub async fn plan(
        &self,
        run: &Run,
        model: usize,
        stack: usize,
        cases: Vec<Case>,
    ) -> Result<(Plan, Loaded), InputError> {
        let rerun = Rerun {
            registry: &self.registry,
            run,
            stored: &self.stored,
            model,
        };
        rerun.plan(&run.system().part(model, stack), cases).await
    }

    /// Plays a plan into a run below `parent`. Its folder is named after what it holds, so the same plan resumes it.
    pub async fn play(
        &self,
        parent: &Run,
        purpose: &str,
        (mut plan, loaded): (Plan, Loaded),
    ) -> Result<Run, Error> {
        let home = parent.path().with_file_name(self.command);
        let provenance = runs::provenance(&plan, &loaded);
        let name = folder_name(purpose, &plan.header(provenance.clone()), &plan.cases);
        let earlier_folders = self.earlier_folders.get_or_init(|| folders_in(&home));
        let name = earlier_folders.get(&name).unwrap_or(&name);
        let folder = home.join(name);
        plan.options.caps = self.caps.less(self.spent(name)?);

        let sweep = if folder.join(FILE_NAME).exists() {
            let run = Run::open(&folder)?;
            let progress = Progress::of(&run, true)?;
            if run.status == Status::Finished && progress.trials_left(&plan) == 0 {
                self.record(name, run.spent)?;
                return Ok(run);
            }
            Sweep::resume(run, Lock::take(&folder)?, plan, provenance, progress)?
        } else {
            runs::create(&folder, plan, &loaded)?
        };
        let status = play(sweep).await?;
        let run = Run::open(&folder)?;
        self.record(name, run.spent)?;
        match status {
            Status::Stopped(why) => Err(self.unfinished(&why)?),
            Status::Interrupted => Err(Error::Interrupted),
            Status::Running | Status::Finished => Ok(run),
        }
    }
}

/// A name that two runs share when their trials can be counted together.
fn folder_name(purpose: &str, header: &Header, cases: &[Case]) -> String {
    let options = &header.options;
    let sampling = (
        options.seed,
        options.first_repeat,
        options.repeats,
        options.listed_repeats,
        options.independent,
    );
    let ids: Vec<&str> = cases.iter().map(Case::id).collect();
    format!(
        "{purpose}-{:.8}",
        hash(&(&header.system, sampling, &header.corpus_hash, ids))
    )
}

/// The runs in `home`, each by the name that it would get today. A new setting changes that name,
/// and what has been paid for must still be found.
fn folders_in(home: &Path) -> HashMap<String, String> {
    let entries = home.read_dir().into_iter().flatten().flatten();
    let named = entries.filter_map(|entry| {
        let name = entry.file_name().into_string().ok()?;
        let (purpose, _) = name.rsplit_once('-')?;
        let run = Run::open(&entry.path()).ok()?;
        Some((folder_name(purpose, &run.header, &run.cases), name))
    });
    named.collect()
}

/// Refuses a run that lacks trials, of which it would be unknown what held.
pub fn require_whole(run: &Run) -> Result<(), InputError> {
    match run.status == Status::Finished && run.header.options.shard.is_none() {
        true => Ok(()),
        false => Err(InputError::new(
            "the run is not whole",
            "`tripline resume` or `tripline merge` it first",
        )
        .at(run.path().display())),
    }
}
