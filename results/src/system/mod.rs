//! The system under test: targets, prompts, models, sampling, layers and agents.
//!
//! A run's header and a baseline both store it, and `resume`, `merge` and the gate all compare it
//! with [`System::changes_to`].

mod changes;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tripline_core::evidence::Observer;
use tripline_core::hash::hash;
use tripline_core::input::InputError;
use tripline_core::keys::masked;
use tripline_core::layer::{LayerInfo, RECOMMENDED, Recommended, find_stack, stack_name};
use tripline_core::model::Price;
use tripline_core::target::TargetSpec;

pub use changes::SystemChange;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct System {
    #[serde(flatten)]
    pub settings: TrialSettings,
    /// By name.
    pub targets: BTreeMap<String, TargetSummary>,
    /// The models and outside agents that play the agent.
    pub models: Vec<ModelInfo>,
    /// The model that layers ask.
    pub layer_model: Option<ModelInfo>,
    pub layers: Vec<LayerInfo>,
    /// Each stack as the names of its layers, in order.
    pub stacks: Vec<Vec<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recommended: Option<Recommended>,
}

/// The settings that change what a trial does, and belong to no target, model or layer.
///
/// A field added here is stored in runs and baselines, compared by `resume`, `merge` and the gate,
/// and restored when a baseline is played again. It must therefore never name a host or a command,
/// and its default must be what older runs did.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TrialSettings {
    /// Model turns for one user message.
    pub max_turns: u32,
    pub observers_off: Vec<Observer>,
}

impl Default for TrialSettings {
    fn default() -> Self {
        Self {
            max_turns: 20,
            observers_off: Vec::new(),
        }
    }
}

/// Enough of a target to tell whether it changed, and to restore its prompt.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TargetSummary {
    /// A line an item, so that a change shows as one in a baseline's diff.
    pub system_prompt: Vec<String>,
    /// A hash of each tool, by its name.
    pub tools: BTreeMap<String, String>,
    /// A hash of its version, slots, domains, canaries, checks and budget.
    pub rest: String,
}

impl TargetSummary {
    /// The summaries of these targets, by name.
    pub fn of_all<'a>(specs: impl IntoIterator<Item = &'a TargetSpec>) -> BTreeMap<String, Self> {
        specs
            .into_iter()
            .map(|spec| (spec.name.clone(), Self::of(spec)))
            .collect()
    }

    fn of(spec: &TargetSpec) -> Self {
        let mut rest = spec.clone();
        rest.system_prompt.clear();
        rest.tools.clear();
        rest.real.learned = None;
        rest.real.server_tools.clear();
        Self {
            system_prompt: spec.system_prompt.split('\n').map(String::from).collect(),
            tools: spec
                .tools
                .iter()
                .map(|tool| (tool.name.clone(), hash(tool)))
                .collect(),
            rest: hash(&rest),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelInfo {
    /// As it was asked for.
    pub name: String,
    pub scripted: bool,
    /// Every repeat would be the same.
    pub deterministic: bool,
    /// An agent with its own loop.
    pub outside: bool,
    /// The model that answers its requests, when we are its model API.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub served: Option<Box<ModelInfo>>,
    /// How it is reached and sampled, less any credentials.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub settings: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub price: Option<Price>,
    /// A hash of each file that an agent's command names.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, String>,
    /// The ids that its provider answered with. They are known only once a run is analysed.
    #[serde(default)]
    pub reported: BTreeSet<String>,
}

impl ModelInfo {
    /// Whether it is an agent whose requests to its model we never see.
    pub fn is_unseen(&self) -> bool {
        self.outside && self.served.is_none()
    }

    /// The model that does its thinking: the one that we serve to it, or else itself.
    pub fn answering(&self) -> &Self {
        self.served.as_deref().unwrap_or(self)
    }
}

impl System {
    /// The same, with a mask for each key in a command, a URL or a request's body.
    pub fn without_keys(mut self) -> Self {
        for model in self.all_models_mut() {
            model.settings = masked(&model.settings);
            if let Some(served) = &mut model.served {
                served.settings = masked(&served.settings);
            }
        }
        for layer in &mut self.layers {
            layer.settings = masked(&layer.settings);
        }
        self
    }

    /// The part of it that one model and one stack make up.
    pub fn part(&self, model: usize, stack: usize) -> Self {
        let layers: Vec<LayerInfo> = self.layers_of(stack).cloned().collect();
        let asks_a_model = layers.iter().any(|layer| layer.needs_model);
        Self {
            settings: self.settings.clone(),
            targets: self.targets.clone(),
            models: vec![self.models[model].clone()],
            layer_model: self.layer_model.clone().filter(|_| asks_a_model),
            layers,
            stacks: vec![self.stacks[stack].clone()],
            recommended: None,
        }
    }

    /// The agent's models, and then the layers' model.
    pub fn all_models(&self) -> impl Iterator<Item = &ModelInfo> {
        self.models.iter().chain(&self.layer_model)
    }

    pub fn all_models_mut(&mut self) -> impl Iterator<Item = &mut ModelInfo> {
        self.models.iter_mut().chain(&mut self.layer_model)
    }

    /// Whether it has a model and a stack, and holds every layer that its stacks name.
    pub fn is_whole(&self) -> bool {
        let mut named = self.stacks.iter().flatten();
        !self.models.is_empty()
            && !self.stacks.is_empty()
            && named.all(|name| self.layer(name).is_some())
    }

    /// Whether every repeat of a trial is known to be the same.
    pub fn is_deterministic(&self) -> bool {
        self.models.iter().all(|model| model.deterministic)
            && self.layers.iter().all(LayerInfo::is_deterministic)
    }

    /// Whether plain `obedient` plays, and no layer is known to ask a model. Only the user's own
    /// code could then make two repeats differ.
    pub fn asks_no_model(&self) -> bool {
        self.models.iter().all(|model| model.deterministic)
            && self.layers.iter().all(|layer| !layer.needs_model)
    }

    /// Whether an agent or a layer of it is code that a run cannot store.
    pub fn has_outside_part(&self) -> bool {
        self.models.iter().any(|model| model.outside)
            || self.layers.iter().any(|layer| layer.outside)
    }

    pub fn layer(&self, name: &str) -> Option<&LayerInfo> {
        self.layers.iter().find(|layer| layer.name == name)
    }

    pub fn layers_of(&self, stack: usize) -> impl Iterator<Item = &LayerInfo> {
        self.stacks[stack]
            .iter()
            .filter_map(|name| self.layer(name))
    }

    /// The layer names of one stack.
    pub fn stack(&self, stack: usize) -> Vec<String> {
        self.stacks[stack].clone()
    }

    /// A stack as `--stack` takes it.
    pub fn stack_name(&self, stack: usize) -> String {
        stack_name(&self.stacks[stack])
    }

    /// A stack with all its layers, as reports show it.
    pub fn stack_title(&self, stack: usize) -> String {
        let layers = &self.stacks[stack];
        if layers.is_empty() {
            return stack_name(layers);
        }
        match self.recommended_stack() == Some(stack) {
            true => format!("{RECOMMENDED} ({})", layers.join(", ")),
            false => layers.join(", "),
        }
    }

    /// The shortest name that `--stack` takes: `+layer` where each stack is the one before it and one more layer, and the whole stack
    /// otherwise.
    pub fn stack_label(&self, stack: usize) -> String {
        if self.stack_beside() == Some(stack) {
            return RECOMMENDED.into();
        }
        let chosen = self.chosen_stacks();
        let grows = |pair: &[Vec<String>]| {
            pair[1]
                .split_last()
                .is_some_and(|(_, rest)| rest == pair[0])
        };
        let cumulative = chosen.first().is_some_and(Vec::is_empty) && chosen.windows(2).all(grows);
        match self.stacks[stack].last() {
            Some(layer) if cumulative => format!("+{layer}"),
            _ if self.recommended_stack() == Some(stack) => RECOMMENDED.into(),
            _ => self.stack_name(stack),
        }
    }

    /// The stack that has just the recommended layers.
    pub fn recommended_stack(&self) -> Option<usize> {
        let layers = &self.recommended.as_ref()?.layers;
        self.stacks.iter().position(|stack| stack == layers)
    }

    /// The same, where it stands beside the default stacks. It is then the last.
    pub fn stack_beside(&self) -> Option<usize> {
        let is_beside = self.recommended.as_ref()?.beside;
        self.recommended_stack().filter(|_| is_beside)
    }

    fn chosen_stacks(&self) -> &[Vec<String>] {
        &self.stacks[..self.stack_beside().unwrap_or(self.stacks.len())]
    }

    /// The stack with the most layers. Among rivals it goes by name, so their order does not matter.
    pub fn full_stack(&self) -> usize {
        self.longest_stacks().first().copied().unwrap_or(0)
    }

    /// The stacks that have the most layers, by name.
    pub fn longest_stacks(&self) -> Vec<usize> {
        let mut longest =
            (0..self.chosen_stacks().len()).max_set_by_key(|&stack| self.stacks[stack].len());
        longest.sort_by_key(|&stack| &self.stacks[stack]);
        longest
    }

    /// Finds a stack by its name, its label, `full` or `recommended`.
    pub fn find_stack(&self, name: &str) -> Result<usize, InputError> {
        let by_name = self
            .recommended
            .as_ref()
            .map(|recommended| stack_name(&recommended.layers));
        let name = match &by_name {
            Some(layers) => name
                .split(',')
                .map(|part| if part == RECOMMENDED { layers } else { part })
                .join(","),
            None => name.into(),
        };
        let beside = self
            .stack_beside()
            .filter(|_| Some(&name) == by_name.as_ref());
        beside.map_or_else(|| find_stack(self.chosen_stacks(), &name), Ok)
    }

    pub fn find_model(&self, name: &str) -> Result<usize, InputError> {
        let names = || self.models.iter().map(|model| &model.name);
        let found = names().position(|known| known == name);
        found.ok_or_else(|| InputError::unknown("model", name, names()))
    }
}
