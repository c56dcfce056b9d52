//! From settings to a plan. Every name is resolved here, before any model is called.

pub mod cases;
mod corpus;
pub mod layers;
mod models;
pub mod rerun;

use std::time::Duration;

use tripline_harness::case::Case;
use tripline_harness::input::InputError;
use tripline_harness::plan::{Options, Plan, PlannedModel};

use crate::registry::Registry;
use crate::settings::Loaded;

/// Enough for a rate for each case.
const SAMPLED_REPEATS: u32 = 20;

pub async fn plan(registry: &Registry, loaded: &Loaded) -> Result<Plan, InputError> {
    plan_of(registry, loaded, || cases::select(registry, loaded)).await
}

/// The cases come last, since they take the longest to load.
async fn plan_of(
    registry: &Registry,
    loaded: &Loaded,
    cases: impl FnOnce() -> Result<Vec<Case>, InputError>,
) -> Result<Plan, InputError> {
    let settings = &loaded.settings;
    let (models, layer_model) = models::resolve(registry, loaded)?;
    let stacks = layers::resolve(registry, loaded, layer_model.is_some())?;
    let cases = cases()?;
    let targets = registry.targets.iter().filter(|target| cases.iter().any(|case| case.target() == target.spec.name));
    let repeats = if models.iter().all(PlannedModel::is_deterministic) { 1 } else { SAMPLED_REPEATS };
    let options = Options {
        // Within 53 bits, so that every JSON reader gets it right.
        seed: settings.seed.unwrap_or_else(|| fastrand::u64(..1 << 53)),
        repeats: settings.repeats.map_or(repeats, u32::from),
        first_repeat: 0,
        max_fpr: settings.max_fpr.map(f64::from),
        concurrency: settings.concurrency.map_or(8, |count| count.get().into()),
        max_turns: settings.max_turns.map_or(20, u32::from),
        timeout: settings.timeout.map_or(Duration::from_secs(900), |seconds| seconds.0),
        independent: settings.independent.unwrap_or(false),
        observers_off: settings.observers_off.clone().unwrap_or_default(),
    };
    let plan = Plan {
        targets: targets.cloned().collect(),
        cases,
        models,
        layer_model: layer_model.filter(|_| stacks.layers.iter().any(|layer| layer.info.needs_model)),
        layers: stacks.layers,
        stacks: stacks.stacks,
        not_measured: stacks.not_measured,
        options,
    };
    plan.validate().await?;
    Ok(plan)
}
