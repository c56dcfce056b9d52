//! `tripline resume`

use std::collections::HashMap;
use std::num::{NonZeroU16, NonZeroU32};
use std::path::PathBuf;

use clap::Args;
use tripline_core::case::CaseHandle;
use tripline_core::input::InputError;
use tripline_harness::plan::Plan;
use tripline_harness::progress::Progress;
use tripline_harness::schedule::trials_left;
use tripline_harness::sweep::Sweep;
use tripline_results::store::{Header, Lock, Provenance, Run, Status};

use super::gate::against;
use crate::error::{Error, Exit};
use crate::registry::{Additions, Registry};
use crate::runs;
use crate::settings::{Loaded, Seconds, Settings, amount};
use crate::terminal::consent::confirmed;
use crate::terminal::output::tell;
use crate::terminal::progress::play;
use crate::terminal::summary::conclude;
use crate::wiring::learn;
use crate::wiring::trust::{self, Consent};
use crate::wiring::{rerun, reuse, target_command};

#[derive(Args)]
#[command(after_help = "Example:\n  tripline resume runs/first --retry-inconclusive --max-cost 20")]
pub struct Arguments {
    /// The run's folder
    run: PathBuf,

    /// Also go on with inconclusive trials, from the call that failed
    #[arg(long)]
    retry_inconclusive: bool,

    /// Add trials, until each case has this many repeats in all
    #[arg(long, value_name = "N")]
    repeats: Option<NonZeroU32>,

    /// A new cap on the whole run's requests
    #[arg(long, value_name = "N")]
    max_calls: Option<u64>,

    /// A new cap on its tokens
    #[arg(long, value_name = "N")]
    max_tokens: Option<u64>,

    /// A new cap on its cost
    #[arg(long, value_name = "AMOUNT", value_parser = amount)]
    max_cost: Option<f64>,

    /// Where the same model is now, or its address again if that held credentials
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,

    /// The agent's command again, if that held a key
    #[arg(long, value_name = "COMMAND")]
    agent: Option<String>,

    /// The agent's address again, if that held a key
    #[arg(long, value_name = "URL")]
    agent_url: Option<String>,

    /// Trials at once
    #[arg(long, value_name = "N")]
    concurrency: Option<NonZeroU16>,

    /// The most requests a minute to each server
    #[arg(long, value_name = "N")]
    requests_per_minute: Option<NonZeroU32>,

    /// Retries of a failed request
    #[arg(long, value_name = "N")]
    max_retries: Option<u32>,

    /// The time that one request may take
    #[arg(long, value_name = "SECONDS")]
    request_timeout: Option<Seconds>,

    /// Do not ask before calling a real model, or using the commands and servers of a run from elsewhere
    #[arg(long, short)]
    yes: bool,
}

pub async fn execute(arguments: Arguments, additions: Additions) -> Result<Exit, Error> {
    let Arguments {
        run: path,
        retry_inconclusive,
        repeats,
        max_calls,
        max_tokens,
        max_cost,
        base_url,
        agent,
        agent_url,
        concurrency,
        requests_per_minute,
        max_retries,
        request_timeout,
        yes,
    } = arguments;
    let flags = Settings {
        repeats,
        max_calls,
        max_tokens,
        max_cost,
        base_url,
        agent,
        agent_url,
        concurrency,
        requests_per_minute,
        max_retries,
        request_timeout,
        ..Settings::default()
    };
    // Once to refuse what is no run, and again under the lock, so that nothing is written in
    // between.
    Run::open(&path)?;
    let lock = Lock::take(&path)?;
    let run = Run::open(&path)?;
    run.verify()?;
    let refuse =
        |cause: String, fix: &str| Err(InputError::new(cause, fix).at(path.display()).into());
    let options = &run.header.options;
    if options.first_repeat > 0 {
        return refuse(
            "these are the fresh trials of `gate --confirm`, `adapt` or `harden`".into(),
            "give that command again",
        );
    }
    if repeats.is_some_and(|repeats| repeats.get() < options.repeats) {
        return refuse(
            format!("it already has {} repeats", options.repeats),
            "give --repeats the new total",
        );
    }

    let reused = run.header.provenance.reuse.clone();
    let mut loaded = Loaded::again(&run, &flags)?;
    loaded.dry = reused.as_ref().is_some_and(|reused| reused.only);
    let consent = Consent::new(yes, [&flags.base_url, &flags.agent, &flags.agent_url]);
    let with_command = target_command::add_for(&run, &consent, additions.clone(), &loaded).await?;
    let mut registry = Registry::new(with_command, &loaded)?;
    learn::as_in(&run, &mut registry)?;
    let mut plan = rerun::today(&registry, &run, &mut loaded).await?;
    let baseline = run.header.provenance.against.clone();
    if let Some(setting) = &baseline {
        // Cases are stopped by their place in the run.
        put_in_order_of(&run, &mut plan);
        against::attach(&mut plan, &loaded, setting.clone())?;
    }
    let today = plan.header(runs::provenance(&plan, &loaded));
    let changed =
        as_asked(&run.header, &today, &flags).differences(&run.cases, &today, &plan.cases);
    if !changed.is_empty() || today.options.shard != options.shard {
        let what = if changed.is_empty() {
            "its shard".into()
        } else {
            changed.join("; ")
        };
        return refuse(
            format!("the run has changed since it began: {what}"),
            "undo that, or start a new run",
        );
    }
    // Trials are stored by their case's place, which the order of files may have changed.
    plan.cases.clone_from(&run.cases);

    let progress = Progress::of(&run, retry_inconclusive)?;
    let to_do = trials_left(&plan, &progress);
    if to_do == 0 && run.status == Status::Finished && baseline.is_none() {
        tell("The run is finished, and nothing was played.");
        return conclude(&path, &Status::Finished);
    }
    if let Some(setting) = reused {
        reuse::attach_again(&mut plan, setting)?;
    }
    trust::require(&run, &plan, &consent)?;
    if !confirmed(&plan, to_do, yes) {
        return Ok(Exit::Interrupted);
    }
    learn::require_as_in(&run, &registry, &loaded).await?;
    let provenance = continued(&run.header.provenance, today.provenance);
    let status = play(Sweep::resume(run, lock, plan, provenance, progress)?).await?;
    let Some(setting) = &baseline else {
        return conclude(&path, &status);
    };
    // Fresh trials start a target's command anew.
    drop(registry);
    let played = against::Played {
        folder: &path,
        setting,
        status,
        loaded: &loaded,
        details: false,
    };
    against::conclude(played, additions).await
}

/// The order of files may have changed since the run began.
fn put_in_order_of(run: &Run, plan: &mut Plan) {
    let ids = run.cases.iter().map(CaseHandle::id);
    let places: HashMap<&str, usize> = ids.zip(0..).collect();
    plan.cases
        .sort_by_key(|case| places.get(case.id()).copied());
}

/// How the run began, with today's settings, and each release that has played it.
fn continued(first: &Provenance, today: Provenance) -> Provenance {
    let mut program_version = first.program_version.clone();
    if !program_version.ends_with(&today.program_version) {
        tell(format_args!(
            "warning: tripline {program_version} began this run, and its layers or checks may have differed."
        ));
        program_version += &format!(", then {}", today.program_version);
    }
    Provenance {
        program_version,
        program_hash: today
            .program_hash
            .filter(|hash| first.program_hash.as_ref() == Some(hash)),
        settings: today.settings,
        flags: today.flags,
        ..first.clone()
    }
}

/// The run's header with the changes that the flags ask for, so that only others are refused.
fn as_asked(stored: &Header, today: &Header, flags: &Settings) -> Header {
    let mut header = stored.clone();
    if flags.repeats.is_some() {
        header.options.repeats = today.options.repeats;
        header.options.listed_repeats = today.options.listed_repeats;
    }
    let models = header
        .system
        .all_models_mut()
        .zip(today.system.all_models());
    for (old, new) in
        models.filter(|(old, _)| flags.base_url.is_some() && old.settings.get("base_url").is_some())
    {
        old.settings["base_url"] = new.settings["base_url"].clone();
    }
    header
}
