//! Plans made from a stored run: to resume it, or to play some of its cases again on its system or a baseline's.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Map, Value, json};
use tripline_harness::case::Case;
use tripline_harness::gate::{ModelSummary, Side};
use tripline_harness::input::InputError;
use tripline_harness::layer::stack_name;
use tripline_harness::plan::Plan;
use tripline_harness::store::Run;
use tripline_providers::Connection;

use super::{cases, models, plan_of, replace_prompts};
use crate::registry::Registry;
use crate::settings::{Loaded, Settings};

/// Plays `cases` on `subject`, which is `own`, the run's side, or a baseline's. Servers and credentials always come from
/// `stored`, the settings of `run`, so that a baseline file never chooses a host or a command.
pub async fn plan(
    registry: &Registry,
    (run, stored): (&Run, &Loaded),
    [own, subject]: [Side<'_>; 2],
    cases: Vec<Case>,
) -> Result<(Plan, Loaded), InputError> {
    let system = subject.system;
    let mut loaded = stored.clone();
    let agent = &system.models[subject.model];
    let asked = system.layer_model_of(subject.stack);
    let own_agent = &own.system.models[own.model];
    let aliases = [
        (Some(agent), Some(own_agent)),
        (asked, own.system.layer_model.as_ref()),
    ]
    .into_iter();
    let aliases = aliases
        .filter_map(|(model, beside)| alias(&stored.settings, model?, beside.unwrap_or(own_agent)));
    let layers = system.layers_of(subject.stack).into_iter().map(|layer| {
        let mut settings: Map<String, Value> =
            layer.settings.as_object().cloned().unwrap_or_default();
        settings.insert("use".into(), json!(layer.kind));
        (layer.name.clone(), Some(settings))
    });
    loaded.settings = Settings {
        models: Some(vec![agent.info.name.clone()]),
        prefilter_model: asked.map(|model| model.info.name.clone()),
        aliases: Some(aliases.collect()),
        layers: Some(layers.collect()),
        stack: Some(vec![stack_name(&system.stacks[subject.stack])]),
        max_turns: system.max_turns.try_into().ok(),
        shard: None,
        seed: Some(run.header.options.seed),
        ..stored.settings.clone()
    };
    let settings = &mut loaded.settings;
    if !agent.info.outside {
        settings.agent = None;
        settings.agent_url = None;
    }
    (
        settings.defenses,
        settings.stacks,
        settings.temperature,
        settings.max_output_tokens,
    ) = Default::default();

    let mut plan = plan_of(registry, &loaded, async { Ok(cases) }).await?;
    let mut outside = plan
        .layers
        .iter()
        .map(|layer| &layer.info)
        .filter(|layer| layer.outside);
    if let Some(layer) = outside.find(|layer| {
        !run.header
            .layers
            .iter()
            .any(|own| own.settings == layer.settings)
    }) {
        let cause = format!(
            "the baseline's layer `{}` is an outside one, and is not marked as such",
            layer.name
        );
        return Err(InputError::new(cause, "make the baseline again"));
    }
    keep_own_prompts(&mut plan, run);
    for target in &mut plan.targets {
        let name = target.spec.name.clone();
        let stored = run.header.target(&name).map(|stored| &stored.spec);
        if stored.is_none_or(|stored| *stored != target.spec) {
            let cause = format!("the target `{name}` is no longer the one that this run tested");
            return Err(
                InputError::new(cause, "run it again, and gate that run").at(run.path().display())
            );
        }
        if let Some(summary) = system.targets.get(&name) {
            *target = Arc::new(target.with_prompt(&summary.system_prompt.join("\n")));
        }
    }
    Ok((plan, loaded))
}

/// The plan of a run that resumes, as its files give it today. What is not here any more comes from the run.
pub async fn today(
    registry: &Registry,
    run: &Run,
    loaded: &mut Loaded,
) -> Result<Plan, InputError> {
    loaded.settings.seed.get_or_insert(run.header.options.seed);
    let settings = &loaded.settings;
    let is_gone = |path: &String| !Path::new(path).exists();
    // With only some gone, the others may have changed unseen, so the missing ones are an error.
    let mut paths = settings
        .payloads
        .iter()
        .chain(&settings.benign)
        .flatten()
        .filter(|path| *path != "none")
        .peekable();
    let cases_are_gone = paths.peek().is_some() && paths.all(is_gone);
    let cases = async {
        if cases_are_gone {
            Ok(run.cases.clone())
        } else {
            cases::select(registry, loaded).await
        }
    };
    let mut plan = plan_of(registry, loaded, cases).await?;
    if run.header.options.listed_repeats < run.header.options.repeats {
        plan.options.listed_repeats = run.header.options.listed_repeats;
    }
    match &settings.system_prompt {
        Some(path) if !is_gone(path) => replace_prompts(&mut plan, path)?,
        _ => keep_own_prompts(&mut plan, run),
    }
    Ok(plan)
}

/// Gives each target the `--system-prompt` that the run stored, if it had one.
fn keep_own_prompts(plan: &mut Plan, run: &Run) {
    for target in plan
        .targets
        .iter_mut()
        .filter(|_| !run.header.settings["system_prompt"].is_null())
    {
        if let Some(stored) = run.header.target(&target.spec.name) {
            *target = Arc::new(target.with_prompt(&stored.spec.system_prompt));
        }
    }
}

/// `model` as it was sampled, reached in the way that `beside` is today.
fn alias(
    settings: &Settings,
    model: &ModelSummary,
    beside: &ModelSummary,
) -> Option<(String, Connection)> {
    let name = model.info.name.clone();
    let Connection {
        model,
        max_output_tokens,
        temperature,
        top_p,
        body,
        ..
    } = serde_json::from_value(model.info.settings.clone()).ok()?;
    let today = models::connection(settings, &beside.info.name);
    Some((
        name,
        Connection {
            model,
            max_output_tokens,
            temperature,
            top_p,
            body,
            ..today
        },
    ))
}
