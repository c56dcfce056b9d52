//! What `judge`, `adapt` and `harden` share: their model, their caps, and work that goes on where
//! it stopped.

mod flags;
mod folders;

use std::cell::OnceCell;
use std::collections::HashMap;
use std::sync::Arc;

use tripline_core::case::CaseHandle;
use tripline_core::input::InputError;
use tripline_harness::followup::consult::{Consultation, Reply};
use tripline_harness::ledger::RunLedger;
use tripline_harness::named_model::NamedModel;
use tripline_harness::plan::Plan;
use tripline_harness::progress::Progress;
use tripline_harness::proof::Prover;
use tripline_harness::schedule::trials_left;
use tripline_harness::sweep::Sweep;
use tripline_report::figures::{costing, count};
use tripline_results::extras::Spending;
use tripline_results::options::Options;
use tripline_results::spending::{Caps, Spent};
use tripline_results::store::{Extras, FILE_NAME, Lock, Run, Status, StoreError};

use crate::error::Error;
use crate::registry::{Additions, Registry};
use crate::runs;
use crate::settings::{Loaded, Settings};
use crate::terminal::consent::agreed;
use crate::terminal::output::tell;
use crate::terminal::progress::play;
use crate::terminal::signals::listen;
use crate::wiring::rerun::Rerun;
use crate::wiring::trust::Consent;
use crate::wiring::{agent, learn, models, target_command};
use folders::{folder_name, folders_in};

pub use flags::Flags;

/// Spending is recorded by part: one for each run that a command plays, and this one for the
/// questions that it asks a model.
const QUESTIONS_PART: &str = "questions";

pub struct FollowUp {
    pub extras: Extras,
    pub registry: Registry,
    /// The settings that the run stored, or the defaults when there is no run.
    pub stored: Loaded,
    command: &'static str,
    flags: Flags,
    consent: Consent,
    caps: Caps,
    concurrency: usize,
    /// The folders of this command's earlier runs, by the name that each would get today.
    earlier_folders: OnceCell<HashMap<String, String>>,
}

pub struct Answers {
    /// A reply for each question.
    pub replies: Vec<Reply>,
    /// The error that stopped the asking. With one, some replies stand for questions never asked.
    pub stopped: Option<Error>,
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
        let mut stored = match run {
            Some(run) => Loaded::stored(run, flags.base_url_of(run))?,
            None => Loaded::only(Settings::default()),
        };
        let caps = flags.caps(run);
        let settings = &mut stored.settings;
        settings.concurrency = flags.concurrency.or(settings.concurrency);
        settings.max_retries = flags.max_retries.or(settings.max_retries);
        settings.request_timeout = flags.request_timeout.or(settings.request_timeout);
        settings.max_cost = caps.cost;
        let concurrency = settings
            .concurrency
            .map_or(Options::default().concurrency, |count| count.get().into());
        let mut registry = Registry::new(additions, &stored)?;
        if let Some(run) = run {
            learn::as_in(run, &mut registry)?;
        }
        Ok(Self {
            extras,
            registry,
            stored,
            command,
            consent: Consent::new(flags.yes, [&flags.base_url]),
            flags,
            caps,
            concurrency,
            earlier_folders: OnceCell::new(),
        })
    }

    /// The same, for a command that plays trials of the run's targets.
    pub async fn playing(
        command: &'static str,
        extras: Extras,
        run: &Run,
        flags: Flags,
        additions: Additions,
    ) -> Result<Self, Error> {
        let stored = Loaded::stored(run, None)?;
        let consent = Consent::new(flags.yes, [&flags.base_url]);
        let additions = target_command::add_for(run, &consent, additions, &stored).await?;
        Ok(Self {
            consent,
            ..Self::new(command, extras, Some(run), flags, additions)?
        })
    }

    /// What the cases of one of the run's targets are proven with.
    pub fn prover(&self, target: &str) -> Result<Prover, InputError> {
        agent::prover(&self.registry, &self.stored, self.registry.target(target)?)
    }

    /// The model that `flag` names. It is reached by today's settings, so a run from elsewhere
    /// chooses no host for it.
    pub fn model(&self, flag: &str, spec: Option<&str>) -> Result<Arc<NamedModel>, InputError> {
        let spec = spec.ok_or_else(|| self.needs_real_model(flag))?;
        let config = self.flags.config.as_deref();
        let mut loaded = Loaded::new(config, &self.flags.settings_for(spec))?;
        // Without a `prefilter_model`, the model for layers is the only one named, if it is real.
        loaded.settings.prefilter_model = None;
        // The file's cap on an answer is meant for the agent.
        loaded.settings.max_output_tokens = self.flags.max_output_tokens;
        let (_, real_model) = models::resolve(&self.registry, &loaded)?;
        let model = real_model.ok_or_else(|| self.needs_real_model(flag))?;
        models::require_price(&model.info, self.caps.cost)
            .map_err(|error| error.at("--max-cost"))?;
        Ok(model)
    }

    fn needs_real_model(&self, flag: &str) -> InputError {
        let command = self.command;
        InputError::new(
            format!("`{command}` needs a real model here, and a script is none"),
            format!("add {flag} openai:ID or the like, or {flag} compatible:ID --base-url URL"),
        )
    }

    /// Says what is about to be paid for, and asks.
    pub fn agree(&self, lines: impl IntoIterator<Item = String>) -> Result<(), Error> {
        for line in lines {
            tell(line);
        }
        if agreed(self.flags.yes) {
            Ok(())
        } else {
            Err(Error::Interrupted)
        }
    }

    fn spending(&self) -> Result<Spending, StoreError> {
        Ok(self
            .extras
            .get::<Spending>(self.command)?
            .unwrap_or_default())
    }

    /// What this command has spent on the run, leaving out the part `except`.
    fn total_spent(&self, except: Option<&str>) -> Result<Spent, StoreError> {
        let Spending(parts) = self.spending()?;
        let mut total = Spent::default();
        for (part, spent) in parts {
            if except != Some(part.as_str()) {
                total += spent;
            }
        }
        Ok(total)
    }

    /// The caps of one part: what the other parts have left of the command's caps.
    fn caps_for(&self, part: &str) -> Result<Caps, StoreError> {
        Ok(self.caps.less(self.total_spent(Some(part))?))
    }

    fn record_spent(&self, part: &str, spent: Spent) -> Result<(), StoreError> {
        let Spending(mut parts) = self.spending()?;
        parts.insert(part.into(), spent);
        self.extras.put(self.command, &Spending(parts))
    }

    /// The error for work that stopped. When a cap is the cause, `why` names only what one part
    /// was left of it, so the command's whole cap is named instead.
    fn unfinished(&self, why: &str) -> Result<Error, StoreError> {
        let reached_cap = self.caps.reached_by(self.total_spent(None)?);
        Ok(Error::Unfinished(reached_cap.unwrap_or_else(|| why.into())))
    }

    pub fn tell_spent(&self) -> Result<(), StoreError> {
        let spent = self.total_spent(None)?;
        if spent.calls > 0 {
            tell(format_args!(
                "`{}` has spent {} and {}{}.",
                self.command,
                count(spent.calls, "request"),
                count(spent.tokens, "token"),
                costing(spent.cost)
            ));
        }
        Ok(())
    }

    /// Like `ask`, but a stop such as a reached cap does not lose the replies from before it.
    pub async fn ask_until_stopped(
        &self,
        model: &NamedModel,
        rules: &str,
        questions: &[String],
    ) -> Result<Answers, Error> {
        let Spending(parts) = self.spending()?;
        let spent_before = parts.get(QUESTIONS_PART).copied().unwrap_or_default();
        let ledger = RunLedger::new(self.caps_for(QUESTIONS_PART)?, spent_before);
        let consultation = Consultation {
            model,
            ledger: &ledger,
            extras: &self.extras,
            concurrency: self.concurrency,
        };
        let record_spent = || self.record_spent(QUESTIONS_PART, ledger.spent());
        let listener = listen(true);
        let stop = &listener.stop;
        let stopping = async {
            stop.start_nothing.cancelled().await;
            ledger.stop("it was interrupted".into());
            stop.abandon.cancelled().await;
        };
        let replies = tokio::select! {
            replies = consultation.ask(rules, questions, record_spent) => replies?,
            () = stopping => Vec::new(),
        };
        if stop.start_nothing.is_cancelled() {
            return Err(Error::Interrupted);
        }
        let stopped = ledger
            .stopped()
            .map(|why| self.unfinished(why))
            .transpose()?;
        Ok(Answers { replies, stopped })
    }

    /// A reply for each question.
    pub async fn ask(
        &self,
        model: &NamedModel,
        rules: &str,
        questions: &[String],
    ) -> Result<Vec<Reply>, Error> {
        let answers = self.ask_until_stopped(model, rules, questions).await?;
        match answers.stopped {
            Some(error) => Err(error),
            None => Ok(answers.replies),
        }
    }

    /// A plan for some cases, on one model and stack of `run`.
    pub async fn plan(
        &self,
        run: &Run,
        model: usize,
        stack: usize,
        cases: Vec<CaseHandle>,
    ) -> Result<(Plan, Loaded), InputError> {
        let rerun = Rerun {
            registry: &self.registry,
            run,
            stored: &self.stored,
            consent: &self.consent,
            model,
        };
        rerun.plan(&run.system().part(model, stack), cases).await
    }

    /// Plays a plan into a run below `parent`. Its folder is named after what it holds, so the
    /// same plan resumes it.
    pub async fn play(
        &self,
        parent: &Run,
        purpose: &str,
        mut plan: Plan,
        loaded: &Loaded,
    ) -> Result<Run, Error> {
        let home = parent.path().with_file_name(self.command);
        let provenance = runs::provenance(&plan, loaded);
        let name = folder_name(purpose, &plan.header(provenance.clone()), &plan.cases);
        let earlier_folders = self.earlier_folders.get_or_init(|| folders_in(&home));
        let name = earlier_folders.get(&name).unwrap_or(&name);
        let folder = home.join(name);
        plan.options.caps = self.caps_for(name)?;

        let sweep = if folder.join(FILE_NAME).exists() {
            let run = Run::open(&folder)?;
            let progress = Progress::of(&run, true)?;
            if run.status == Status::Finished && trials_left(&plan, &progress) == 0 {
                self.record_spent(name, run.spent)?;
                return Ok(run);
            }
            Sweep::resume(run, Lock::take(&folder)?, plan, provenance, progress)?
        } else {
            runs::create(&folder, plan, loaded)?
        };
        let status = play(sweep).await?;
        let run = Run::open(&folder)?;
        self.record_spent(name, run.spent)?;
        match status {
            Status::Stopped(why) => Err(self.unfinished(&why)?),
            Status::Interrupted => Err(Error::Interrupted),
            Status::Running | Status::Finished => Ok(run),
        }
    }
}

/// Refuses a run that lacks trials, since it is unknown whether its stacks would have held in them.
pub fn require_whole(run: &Run) -> Result<(), InputError> {
    if run.status == Status::Finished && run.header.options.shard.is_none() {
        return Ok(());
    }
    let error = InputError::new(
        "the run is not whole",
        "`tripline resume` or `tripline merge` it first",
    );
    Err(error.at(run.path().display()))
}
