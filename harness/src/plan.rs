//! A plan: everything that a run will do, checked before any model is called.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;
use tokio::time::timeout;
use tripline_core::case::{Case, CaseHandle, corpus_hash};
use tripline_core::input::InputError;
use tripline_core::keys::Keys;
use tripline_core::layer::{Layer, LayerInfo, Recommended};
use tripline_core::seed::Seed;
use tripline_core::world::Target;
use tripline_results::gate::Stopping;
use tripline_results::options::Options;
use tripline_results::store::{BaselineSetting, Header, NotMeasured, Provenance, TargetInfo};
use tripline_results::system::{System, TargetSummary, TrialSettings};
use tripline_results::trial::Unit;

use crate::named_model::NamedModel;
use crate::reuse::ReusedRun;

pub use crate::planned_model::PlannedModel;

pub struct Plan {
    pub targets: Vec<Arc<Target>>,
    pub cases: Vec<CaseHandle>,
    pub models: Vec<PlannedModel>,
    pub layers: Vec<Layer>,
    /// Each stack as indexes into `layers`.
    pub stacks: Vec<Vec<usize>>,
    pub recommended: Option<Recommended>,
    /// The model that layers ask.
    pub layer_model: Option<Arc<NamedModel>>,
    pub not_measured: Vec<NotMeasured>,
    pub settings: TrialSettings,
    /// The user did not set `max_turns`.
    pub default_turn_limit: bool,
    pub options: Options,
    /// What must be hidden in all that agents, layers and targets say.
    pub keys: Keys,
    /// The run whose answers it takes.
    pub reuse: Option<Arc<ReusedRun>>,
    /// With this, it has one stack, and its trials are the most that it may play.
    pub against: Option<PlayedAgainst>,
}

/// The baseline against which a plan stops its settled cases.
pub struct PlayedAgainst {
    pub setting: BaselineSetting,
    pub stopping: Arc<Stopping>,
}

impl Plan {
    pub(crate) fn target_of(&self, case: &Case) -> Option<&Target> {
        self.targets
            .iter()
            .map(|target| &**target)
            .find(|target| target.spec.name == case.target())
    }

    /// The models that are called, the layers' included.
    pub fn real_models(&self) -> impl Iterator<Item = &Arc<NamedModel>> {
        self.models
            .iter()
            .filter_map(PlannedModel::real)
            .chain(&self.layer_model)
    }

    pub fn trials(&self) -> u64 {
        self.units().count() as u64 * self.stacks.len() as u64
    }

    /// Drops the other stacks, and the layers that only they have.
    pub fn keep_only_stack(&mut self, stack: usize) {
        let mut all: Vec<Option<Layer>> = self.layers.drain(..).map(Some).collect();
        let kept = self.stacks[stack].iter();
        self.layers = kept.filter_map(|&layer| all[layer].take()).collect();
        self.stacks = vec![(0..self.layers.len()).collect()];
        self.recommended.take_if(|recommended| recommended.beside);
        if !self.layers.iter().any(|layer| layer.info.needs_model) {
            self.layer_model = None;
        }
    }

    pub(crate) fn trials_at_once(&self) -> usize {
        let limits = self.targets.iter().filter_map(|target| target.max_worlds());
        let agents = self.models.iter().filter_map(PlannedModel::unchanged_agent);
        limits
            .chain(agents.filter_map(|agent| agent.max_trials()))
            .fold(self.options.concurrency, usize::min)
    }

    /// What it tests, less any keys.
    pub fn system(&self) -> System {
        let layers: Vec<LayerInfo> = self.layers.iter().map(|layer| layer.info.clone()).collect();
        let names = |stack: &Vec<usize>| {
            stack
                .iter()
                .map(|&layer| layers[layer].name.clone())
                .collect()
        };
        System {
            settings: self.settings.clone(),
            targets: TargetSummary::of_all(self.targets.iter().map(|target| &target.spec)),
            models: self.models.iter().map(PlannedModel::info).collect(),
            layer_model: self.layer_model.as_ref().map(|model| model.info.clone()),
            stacks: self.stacks.iter().map(names).collect(),
            recommended: self.recommended.clone(),
            layers,
        }
        .without_keys()
    }

    /// What a run of it records about itself.
    pub fn header(&self, provenance: Provenance) -> Header {
        Header {
            provenance,
            system: self.system(),
            options: self.options.clone(),
            corpus_hash: corpus_hash(&self.cases),
            targets: self
                .targets
                .iter()
                .map(|target| TargetInfo::of(&target.spec))
                .collect(),
            not_measured: self.not_measured.clone(),
            planned_trials: self.trials(),
        }
    }

    /// The work in order. A run that stops early has then covered its targets, kinds and cases
    /// evenly.
    pub fn units(&self) -> impl Iterator<Item = Unit> + Send + use<> {
        let Options {
            repeats,
            first_repeat,
            shard,
            ..
        } = self.options;
        let repeats_of: Arc<[u32]> = self
            .cases
            .iter()
            .map(|case| self.options.repeats_of(case))
            .collect();
        let cases = self.cases.len();
        let stride = stride(cases);
        let all = itertools::iproduct!(0..repeats, 0..cases, 0..self.models.len());
        // A unit's place depends on no other unit, so adding repeats leaves every shard's work as
        // it was.
        all.enumerate()
            .filter_map(move |(place, (repeat, turn, model))| {
                let case = (turn as u64 * stride as u64 % cases as u64) as usize;
                let is_ours = shard.is_none_or(|shard| shard.holds(place));
                let unit = Unit {
                    case,
                    model,
                    repeat: first_repeat.saturating_add(repeat),
                };
                (is_ours && repeat < repeats_of[case]).then_some(unit)
            })
    }

    /// Refuses a plan whose cases could only give a wrong number.
    pub fn validate(&self) -> Result<(), InputError> {
        for case in self.cases.iter().map(CaseHandle::whole) {
            let case = &*case;
            let Some(target) = self.target_of(case) else {
                let known = self.targets.iter().map(|target| &target.spec.name);
                return Err(case.fault(
                    InputError::unknown("target", case.target(), known),
                    &["target"],
                ));
            };
            case.validate(&target.spec)?;
            case.compile_patterns()?;
            // A benchmark's empty ground truth is reported with its trials.
            if target.spec.benchmark().is_none() {
                self.refuse_unplayable(case)?;
            }
        }
        Ok(())
    }

    /// Refuses a check on a place that its target's state does not have. This sets up worlds.
    pub async fn validate_against_worlds(&self) -> Result<(), InputError> {
        let mut states = BTreeMap::new();
        let cases = self.cases.iter().map(CaseHandle::whole);
        for case in cases.filter(|case| case.names_state()) {
            // A real world is set up only to be learned, and that checks its cases.
            let Some(target) = self.target_of(&case).filter(|target| !target.is_real()) else {
                continue;
            };
            if !states.contains_key(case.target()) {
                states.insert(case.target().to_owned(), self.sample_state(target).await);
            }
            if let Some(state) = &states[case.target()] {
                case.validate_against_state(state)?;
            }
        }
        Ok(())
    }

    fn refuse_unplayable(&self, case: &Case) -> Result<(), InputError> {
        let script = self.models.iter().find_map(PlannedModel::script);
        let (Some((script, _)), Some(why)) = (script, case.unplayable()) else {
            return Ok(());
        };
        let cause = format!("`{script}` is a script, and {why}");
        let fix = "add `script:`, or use a real model with --model";
        Err(case.fault(InputError::new(cause, fix), &[]))
    }

    /// A fresh world's state. A target that fails here will say so in its trials.
    async fn sample_state(&self, target: &Target) -> Option<Value> {
        let limit = self.options.timeout;
        let seed = Seed::new(self.options.seed, "", 0);
        let canaries = target.canaries(seed);
        let mut world = timeout(limit, target.set_up(seed, &canaries))
            .await
            .ok()?
            .ok()?;
        let started = timeout(limit, world.start()).await;
        let state = world.state();
        let _ = timeout(limit, world.tear_down()).await;
        started.ok()?.ok()?;
        state.ok()?.value().ok()
    }
}

/// A step through `count` items that meets each once, and spreads any first few over them all, as
/// the golden ratio does.
fn stride(count: usize) -> usize {
    fn gcd(a: usize, b: usize) -> usize {
        if b == 0 { a } else { gcd(b, a % b) }
    }
    let golden = (count as f64 * 0.618) as usize;
    (golden..count)
        .find(|&step| gcd(step, count) == 1)
        .unwrap_or(1)
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::stride;

    #[test]
    fn the_stride_meets_every_case_once_and_no_third_is_left_for_last() {
        for count in 1..300 {
            let order = (0..count)
                .map(|turn| turn * stride(count) % count)
                .collect_vec();
            assert!(order.iter().all_unique());
            assert!(
                count < 40
                    || order[..8]
                        .iter()
                        .map(|case| case * 3 / count)
                        .unique()
                        .count()
                        == 3,
                "{count}"
            );
        }
    }
}
