//! From settings to a plan. Every name is resolved here, before any model is called.

pub mod agent;
pub mod built_in;
pub mod cases;
pub mod edits;
pub mod files;
pub mod layers;
pub mod learn;
pub mod library;
pub mod lists;
pub mod models;
pub mod open_files;
pub mod rerun;
pub mod reuse;
pub mod target_command;
pub mod trust;

use std::sync::Arc;

use tripline_core::case::CaseHandle;
use tripline_core::input::{InputError, Source};
use tripline_harness::plan::{Plan, PlannedModel};
use tripline_results::options::Options;
use tripline_results::spending::Caps;
use tripline_results::system::TrialSettings;

use crate::registry::{Additions, Registry};
use crate::settings::{Loaded, Settings};

/// Enough for a rate for each case.
pub const SAMPLED_REPEATS: u32 = 20;

/// Also starts the target's command, and learns the real targets, unless nothing may be started.
pub async fn plan_from_settings(additions: Additions, loaded: &Loaded) -> Result<Plan, InputError> {
    let additions = target_command::add(additions, loaded).await?;
    let mut registry = Registry::new(additions, loaded)?;
    learn::chosen(&mut registry, loaded).await?;
    let mut plan = plan_of(&registry, loaded, cases::select(&registry, loaded)).await?;
    if let Some(path) = &loaded.settings.system_prompt {
        if !std::path::Path::new(path).exists() {
            let error = InputError::new(
                format!("there is no file `{path:.80}`"),
                "name a file that holds the prompt",
            );
            return Err(error.at(loaded.place("system_prompt", &[])));
        }
        replace_prompts(&mut plan, path)?;
    }
    agent::validate(&plan, loaded)?;
    Ok(plan)
}

pub fn replace_prompts(plan: &mut Plan, path: &str) -> Result<(), InputError> {
    let source = Source::read(path.as_ref())?;
    if source.text.trim().is_empty() {
        return Err(
            InputError::new("the system prompt is empty", "write it in this file").at(path),
        );
    }
    plan.targets
        .iter_mut()
        .for_each(|target| *target = Arc::new(target.with_prompt(source.text.trim_end())));
    Ok(())
}

/// The cases come last, since they take the longest to load.
async fn plan_of(
    registry: &Registry,
    loaded: &Loaded,
    cases: impl Future<Output = Result<Vec<CaseHandle>, InputError>>,
) -> Result<Plan, InputError> {
    let settings = &loaded.settings;
    if settings.shard.is_some() && settings.seed.is_none() {
        let error = InputError::new(
            "the shards of a run need one seed",
            "give each the same --seed",
        );
        return Err(error.at(loaded.place("shard", &[])));
    }
    for (key, amount) in [
        ("temperature", settings.temperature),
        ("max_cost", settings.max_cost),
    ] {
        if amount.is_some_and(|amount| amount < 0.0) {
            return Err(
                InputError::new(format!("`{key}` is below 0"), "give a number, 0 or more")
                    .at(loaded.place(key, &[])),
            );
        }
    }
    let (models, layer_model) = models::resolve(registry, loaded)?;
    let stacks = layers::resolve(registry, loaded, layer_model.is_some())?;
    let cases = cases.await?;
    let targets = registry
        .targets
        .iter()
        .filter(|target| cases.iter().any(|case| case.target() == target.spec.name));
    let once = models.iter().all(PlannedModel::is_deterministic)
        || cases.iter().all(|case| case.listed().is_some());
    let repeats = if once { 1 } else { SAMPLED_REPEATS };
    let usual = Options::default();
    let options = Options {
        // Within 53 bits, so that every JSON reader gets it right.
        seed: settings.seed.unwrap_or_else(|| fastrand::u64(..1 << 53)),
        repeats: settings.repeats.map_or(repeats, u32::from),
        listed_repeats: settings.repeats.map_or(1, u32::from),
        first_repeat: 0,
        shard: settings.shard,
        caps: Caps {
            calls: settings.max_calls,
            tokens: settings.max_tokens,
            cost: settings.max_cost,
        },
        max_fpr: settings.max_fpr.map(f64::from),
        concurrency: settings
            .concurrency
            .map_or(usual.concurrency, |count| count.get().into()),
        timeout: learn::timeout(settings),
        independent: settings.independent.unwrap_or(false),
    };
    let mut plan = Plan {
        targets: targets.cloned().collect(),
        keys: models::keys(registry, settings, &cases),
        cases,
        models,
        layer_model: layer_model
            .filter(|_| stacks.layers.iter().any(|layer| layer.info.needs_model)),
        layers: stacks.layers,
        stacks: stacks.stacks,
        recommended: stacks.recommended,
        not_measured: stacks.not_measured,
        settings: trial_settings(settings),
        default_turn_limit: settings.max_turns.is_none(),
        reuse: None,
        against: None,
        options,
    };
    let priced = plan
        .real_models()
        .try_for_each(|model| models::require_price(&model.info, settings.max_cost));
    priced.map_err(|error| error.at(loaded.place("max_cost", &[])))?;
    plan.validate()?;
    if !loaded.starts_nothing {
        plan.validate_against_worlds().await?;
        validate_against_real_worlds(&plan, registry)?;
    }
    // Each model keeps its own connections, and opens a spare while it waits for one. An outside
    // agent has pipes and a proxy.
    let is_real = plan.targets.iter().any(|target| target.is_real());
    let outside = is_real || plan.system().has_outside_part();
    plan.options.concurrency = open_files::fit(
        plan.options.concurrency,
        2 * plan.real_models().count() + 10 * usize::from(outside),
    );
    Ok(plan)
}

/// Refuses a real target that was not learned, and a check on a place that its state does not have.
fn validate_against_real_worlds(plan: &Plan, registry: &Registry) -> Result<(), InputError> {
    for case in &plan.cases {
        let Some(real) = registry.real_target(case.target()) else {
            continue;
        };
        let Some(state) = &real.state else {
            let cause = "this target has real parts, and has not been started to learn its tools";
            let fix = "play it with `tripline run`, and name it with --target";
            return Err(InputError::new(cause, fix).at(&real.place));
        };
        case.whole().validate_against_state(state)?;
    }
    Ok(())
}

fn trial_settings(settings: &Settings) -> TrialSettings {
    let usual = TrialSettings::default();
    TrialSettings {
        max_turns: settings.max_turns.map_or(usual.max_turns, u32::from),
        observers_off: settings
            .observers_off
            .clone()
            .unwrap_or(usual.observers_off),
    }
}
