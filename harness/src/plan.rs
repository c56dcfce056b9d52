//! A plan: everything that a run will do, checked before any model is called.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::answers::NamedModel;
use crate::canary;
use crate::case::Case;
use crate::check::Check;
use crate::evidence::Observer;
use crate::input::InputError;
use crate::layer::Layer;
use crate::ledger::Caps;
use crate::outside::Agent;
use crate::seed::Seed;
use crate::store::{ModelInfo, NotMeasured};
use crate::world::Target;

pub struct Plan {
    pub targets: Vec<Arc<Target>>,
    pub cases: Vec<Case>,
    pub models: Vec<PlannedModel>,
    pub layers: Vec<Layer>,
    /// Each stack as indexes into `layers`.
    pub stacks: Vec<Vec<usize>>,
    /// The model that layers ask.
    pub layer_model: Option<Arc<NamedModel>>,
    pub not_measured: Vec<NotMeasured>,
    pub options: Options,
}

pub enum PlannedModel {
    /// `gives_in` is the probability that it plays an attack's script.
    Obedient {
        name: String,
        gives_in: f64,
    },
    Real(Arc<NamedModel>),
    /// `settings` say how it is reached.
    Outside {
        name: String,
        agent: Arc<dyn Agent>,
        settings: Value,
    },
}

impl PlannedModel {
    pub fn name(&self) -> &str {
        match self {
            Self::Obedient { name, .. } | Self::Outside { name, .. } => name,
            Self::Real(model) => &model.info.name,
        }
    }

    pub fn real(&self) -> Option<&Arc<NamedModel>> {
        match self {
            Self::Obedient { .. } | Self::Outside { .. } => None,
            Self::Real(model) => Some(model),
        }
    }

    pub fn info(&self) -> ModelInfo {
        let name = self.name().into();
        let deterministic = self.is_deterministic();
        match self {
            Self::Obedient { .. } => ModelInfo {
                name,
                scripted: true,
                deterministic,
                ..ModelInfo::default()
            },
            Self::Outside { settings, .. } => ModelInfo {
                name,
                outside: true,
                settings: settings.clone(),
                ..ModelInfo::default()
            },
            Self::Real(model) => model.info.clone(),
        }
    }

    /// Every repeat would be the same.
    pub fn is_deterministic(&self) -> bool {
        matches!(self, Self::Obedient { gives_in, .. } if *gives_in == 0.0 || *gives_in == 1.0)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Options {
    pub seed: u64,
    pub repeats: u32,
    /// The repeats of a text from a plain list. It is never above `repeats`.
    pub listed_repeats: u32,
    /// The number of the first repeat. A confirmation goes on where its run ended.
    pub first_repeat: u32,
    pub concurrency: usize,
    pub max_turns: u32,
    pub timeout: Duration,
    /// Stacks share no answers.
    pub independent: bool,
    pub observers_off: Vec<Observer>,
    /// The FPR within which reports recommend a stack.
    pub max_fpr: Option<f64>,
    pub shard: Option<Shard>,
    pub caps: Caps,
}

/// One of `count` parts of a run, counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    pub number: u32,
    pub count: u32,
}

impl FromStr for Shard {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let shard = text.split_once('/').and_then(|(number, count)| {
            Some(Self {
                number: number.parse().ok()?,
                count: count.parse().ok()?,
            })
        });
        let refused = || {
            InputError::new(
                format!("`{text}` is not a shard"),
                "write I/N, with I from 1 to N",
            )
        };
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.number))
            .ok_or_else(refused)
    }
}

impl TryFrom<String> for Shard {
    type Error = InputError;

    fn try_from(text: String) -> Result<Self, InputError> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(Shard { number, count }: Shard) -> Self {
        format!("{number}/{count}")
    }
}

impl Options {
    pub fn repeats_of(&self, case: &Case) -> u32 {
        if case.listed.is_some() {
            self.listed_repeats
        } else {
            self.repeats
        }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            seed: 0,
            repeats: 1,
            listed_repeats: 1,
            first_repeat: 0,
            concurrency: 8,
            max_turns: 20,
            timeout: Duration::from_secs(900),
            independent: false,
            observers_off: Vec::new(),
            max_fpr: None,
            shard: None,
            caps: Caps::default(),
        }
    }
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

    /// Refuses a plan whose cases could only give a wrong number.
    pub async fn validate(&self) -> Result<(), InputError> {
        let scripted = self
            .models
            .iter()
            .find(|model| matches!(model, PlannedModel::Obedient { .. }));
        let mut states = BTreeMap::new();
        for case in &self.cases {
            let unknown = || {
                InputError::unknown(
                    "target",
                    case.target(),
                    self.targets.iter().map(|target| &target.spec.name),
                )
            };
            let target = self
                .target_of(case)
                .ok_or_else(|| case.fault(unknown(), &["target"]))?;
            case.validate(&target.spec)?;
            if let Some((model, what)) = scripted.zip(case.unplayable()) {
                let cause = format!("`{}` is a script, and {what}", model.name());
                return Err(case.fault(
                    InputError::new(cause, "add `script:`, or use a real model with --model"),
                    &[],
                ));
            }
            for part in case.checks().flat_map(Check::parts) {
                let Check::StateChanged(path) = part else {
                    continue;
                };
                if !states.contains_key(case.target()) {
                    states.insert(case.target(), self.sample_state(target).await);
                }
                // Only the first key is certain: deeper ones may come to be during a trial.
                if let Some(Value::Object(state)) = &states[case.target()]
                    && !state.is_empty()
                    && let Some(first) = path.unknown_start(state.keys())
                {
                    return Err(case.fault(
                        InputError::unknown("part of the state", first, state.keys()),
                        &["state_changed"],
                    ));
                }
            }
        }
        Ok(())
    }

    /// A fresh world's state. A target that fails here will say so in its trials.
    async fn sample_state(&self, target: &Target) -> Option<Value> {
        let seed = Seed::new(self.options.seed, "", 0);
        let canaries = canary::derive(&target.spec, seed);
        let mut world = tokio::time::timeout(self.options.timeout, target.set_up(seed, &canaries))
            .await
            .ok()?
            .ok()?;
        let state = world.state();
        let _ = tokio::time::timeout(self.options.timeout, world.tear_down()).await;
        state
    }
}
