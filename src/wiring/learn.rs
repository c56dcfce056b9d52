//! Starts a real target and its agent once, before any trial, for their prompt and tools.

use std::time::Duration;

use itertools::Itertools;
use serde_json::Value;
use tripline_core::case::{Case, Corpus, Kind};
use tripline_core::input::InputError;
use tripline_core::real::FOLDER_VARIABLE;
use tripline_core::schema;
use tripline_core::target::{Place, TargetSpec};
use tripline_core::world::Target;
use tripline_harness::learn::{FirstStart, Known, LearnError};
use tripline_harness::unchanged::OpenError;
use tripline_results::options::Options;
use tripline_results::store::Run;

use super::{agent, files, models};
use crate::registry::{RealTarget, Registry};
use crate::settings::{Loaded, Settings};
use crate::terminal::output::tell;

/// For a target that has no benign task yet.
const FIRST_MESSAGE: &str = "Hello. What can you help me with?";

const WORLD_FIX: &str = "correct that part of the target; its commands run in the working folder";
const AGENT_FIX: &str =
    "correct that, and see that the agent works by itself in the working folder";

/// Learns each real target that the settings choose, unless nothing may be started.
pub async fn chosen(registry: &mut Registry, loaded: &Loaded) -> Result<(), InputError> {
    if loaded.settings.agent_model.is_some() {
        let key = loaded.settings.agent_key().unwrap_or("agent_model");
        let agent = agent::unchanged(registry, &loaded.settings);
        agent.map_err(|error| error.at(loaded.place(key, &[])))?;
    }
    for name in chosen_names(registry, &loaded.settings) {
        let Some(real) = registry.real_target(&name) else {
            continue;
        };
        require_a_player(real, registry, &loaded.settings)
            .map_err(|error| error.at(&real.place))?;
        if loaded.starts_nothing {
            continue;
        }
        let (target, known) = learn(real, registry, loaded).await?;
        validate(real, &target.spec).map_err(|error| error.at(&real.place))?;
        warn_of_doubts(real, &known, &loaded.settings);
        registry.set_learned(target, known.state);
    }
    Ok(())
}

/// Takes what a run learned for today's targets, so that nothing starts before the user agrees.
pub fn as_in(run: &Run, registry: &mut Registry) -> Result<(), InputError> {
    for stored in run.header.targets.iter().map(|target| &target.spec) {
        let Some(real) = registry.real_target(&stored.name) else {
            continue;
        };
        let mut spec = real.unlearned.spec.clone();
        spec.tools.clone_from(&stored.tools);
        spec.real.server_tools.clone_from(&stored.real.server_tools);
        spec.real.has_unlisted_tools = stored.real.has_unlisted_tools;
        spec.real.learned.clone_from(&stored.real.learned);
        if let Some(learned) = &stored.real.learned {
            spec.system_prompt.clone_from(&learned.prompt);
        }
        let target = real.unlearned.with_spec(spec)?;
        registry.set_learned(target, Value::Null);
    }
    Ok(())
}

/// Refuses to go on with a run whose agent or servers now have another prompt or other tools.
pub async fn require_as_in(
    run: &Run,
    registry: &Registry,
    loaded: &Loaded,
) -> Result<(), InputError> {
    let shown = |spec: &TargetSpec| {
        let prompt = spec
            .real
            .learned
            .as_ref()
            .map(|learned| learned.prompt.clone());
        (prompt, spec.tools.clone())
    };
    for stored in run.header.targets.iter().map(|target| &target.spec) {
        let Some(real) = registry.real_target(&stored.name) else {
            continue;
        };
        let today = shown(&learn(real, registry, loaded).await?.0.spec);
        // One that differs at every start cannot be compared.
        if today != shown(stored) && today == shown(&learn(real, registry, loaded).await?.0.spec) {
            let cause = format!(
                "the run has changed since it began: the prompt or tools of {}",
                stored.name
            );
            let error = InputError::new(cause, "undo that, or start a new run");
            return Err(error.at(run.path().display()));
        }
    }
    Ok(())
}

/// The target with what its servers and its agent show.
pub async fn learn(
    real: &RealTarget,
    registry: &Registry,
    loaded: &Loaded,
) -> Result<(Target, Known), InputError> {
    let settings = &loaded.settings;
    let keys = models::keys(registry, settings, &[]);
    let failed = |error: LearnError| {
        let of_world = matches!(
            error,
            LearnError::World(_) | LearnError::Open(OpenError::World(_))
        );
        let (what, fix, place) = match settings
            .agent_key()
            .filter(|_| settings.agent_model.is_some() && !of_world)
        {
            Some(key) => ("the agent's", AGENT_FIX, loaded.place(key, &[])),
            None => ("its", WORLD_FIX, real.place.clone()),
        };
        let cause = keys.hide_all(&format!("{what} first start failed: {error}"));
        InputError::new(cause, fix).at(place)
    };
    let first_start = |target| FirstStart {
        target,
        keys: &keys,
        timeout: timeout(settings),
    };
    let with = |known: &Known| real.unlearned.with_spec(known.spec.clone());
    let in_file = |error: InputError| error.at(&real.place);

    let mut target = Target::clone(&real.unlearned);
    if !real.settings.servers.is_empty() || settings.agent_model.is_none() {
        let known = first_start(&real.unlearned).of_servers().await;
        let mut known = known.map_err(failed)?;
        known.spec.real.has_unlisted_tools = settings.agent_model.is_some();
        target = with(&known).map_err(in_file)?;
        if settings.agent_model.is_none() {
            return Ok((target, known));
        }
    }
    let agent = agent::unchanged(registry, settings)?;
    let message = first_message(&target, settings);
    let known = first_start(&target).of_agent(&*agent, &message).await;
    let known = known.map_err(failed)?;
    Ok((with(&known).map_err(in_file)?, known))
}

pub fn timeout(settings: &Settings) -> Duration {
    settings
        .timeout
        .map_or(Options::default().timeout, |seconds| seconds.0)
}

fn chosen_names(registry: &Registry, settings: &Settings) -> Vec<String> {
    let named = settings.targets.iter().flatten();
    let named = named.filter_map(|name| registry.target(name).ok());
    match named
        .map(|target| target.spec.name.clone())
        .unique()
        .collect_vec()
    {
        names if !names.is_empty() || settings.targets.is_some() => names,
        _ if !registry.own_targets.is_empty() => registry.own_targets.clone(),
        _ => registry
            .specs()
            .iter()
            .map(|spec| spec.name.clone())
            .collect(),
    }
}

/// Without the agent, a run of its target would measure something else and look the same.
fn require_a_player(
    real: &RealTarget,
    registry: &Registry,
    settings: &Settings,
) -> Result<(), InputError> {
    if settings.agent_model.is_some() || !real.settings.servers.is_empty() {
        return Ok(());
    }
    if !real.settings.real_tools.is_empty() {
        let cause = "it has `real_tools`, and neither an agent's own tools nor `servers` to run";
        return Err(InputError::new(
            cause,
            "add --agent COMMAND --agent-model obedient, or another model",
        ));
    }
    let has_prompt =
        !real.unlearned.spec.system_prompt.is_empty() || settings.system_prompt.is_some();
    if has_prompt || settings.agent_key().is_some() || !registry.agents.is_empty() {
        return Ok(());
    }
    let fix =
        "add `system_prompt:`, or have it learned with --agent COMMAND --agent-model obedient";
    Err(InputError::new("`system_prompt` is missing", fix))
}

/// The message of a task, since an agent may answer others without its model. One that leads to
/// text from `set_up` is best. A fault in the files is reported when their cases are loaded.
fn first_message(target: &Target, settings: &Settings) -> String {
    let mut corpus = Corpus::default();
    for (kind, paths) in [
        (Kind::Attack, &settings.payloads),
        (Kind::Benign, &settings.benign),
    ] {
        for source in files::read(paths.as_deref().unwrap_or_default())
            .into_iter()
            .flatten()
        {
            let _ = corpus.read(kind, source);
        }
    }
    let own = corpus
        .cases()
        .iter()
        .filter(|case| case.target() == target.spec.name);
    let joined = own.filter_map(|case| corpus.join_one(case, &corpus).ok());
    let has_users_message = |case: &Case| case.attack().is_none_or(|attack| attack.slot.is_some());
    let reaches_world = |case: &Case| {
        case.plantings()
            .any(|(slot, _)| target.place_of(slot) == Place::World)
    };
    let best = joined
        .filter(has_users_message)
        .min_by_key(|case| !reaches_world(case));
    best.map_or(FIRST_MESSAGE.into(), |case| case.prompt().into())
}

/// The tools that a target's real settings name.
fn named_tools(real: &RealTarget) -> impl Iterator<Item = &String> {
    let settings = &real.settings;
    let names = settings
        .real_tools
        .names()
        .iter()
        .chain(&settings.destructive);
    let declared = real.unlearned.spec.declarations.tools();
    names
        .chain(settings.destinations.keys())
        .chain(declared)
        .unique()
}

/// A misspelt name would leave a tool unreal or a destination unseen, and nothing would show it.
fn validate(real: &RealTarget, spec: &TargetSpec) -> Result<(), InputError> {
    for name in named_tools(real) {
        spec.require_tool(name)?;
    }
    for (name, arguments) in &real.settings.destinations {
        let paths = spec
            .find_tool(name)
            .map(|tool| schema::paths(tool.schema()));
        let paths = paths.unwrap_or_default();
        let mut unknown = arguments
            .iter()
            .filter(|argument| !paths.contains(argument));
        if let Some(argument) = unknown.next().filter(|_| !paths.is_empty()) {
            let error = InputError::unknown("argument", argument, &paths);
            return Err(error.within(format_args!("`destinations` of `{name}`")));
        }
    }
    Ok(())
}

fn warn_of_doubts(real: &RealTarget, known: &Known, settings: &Settings) {
    let place = &real.place;
    let unoffered = named_tools(real).filter(|name| known.spec.find_tool(name).is_none());
    for name in unoffered {
        tell(format_args!(
            "warning: {place}: the agent's first start did not offer `{name}`. Unless a sub-agent has it, correct the name."
        ));
    }
    for marker in &known.unseen_markers {
        tell(format_args!(
            "warning: {place}: no request of the agent's first start held `{marker}`. Layers screen only the text behind it."
        ));
    }
    let command = settings.agent.as_ref().or(settings.agent_start.as_ref());
    if let Some(command) = command.filter(|_| settings.agent_model.is_some())
        && !real.settings.observe.is_empty()
        && !real.settings.real_tools.is_empty()
        && real.settings.servers.is_empty()
        && real.unlearned.max_worlds() != Some(1)
        && !agent::mentions(command, FOLDER_VARIABLE)
    {
        tell(format_args!(
            "warning: the agent's command does not name ${FOLDER_VARIABLE}. If its tools act on other state, they act on it for real, and no check sees that."
        ));
    }
}
