//! What a run records about itself.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::case::corpus_hash;
use crate::input::InputError;
use crate::layer::LayerInfo;
use crate::plan::{Options, Plan, PlannedModel};
use crate::seed::hash;
use crate::target::TargetSpec;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Header {
    pub program_version: String,
    /// RFC 3339, in UTC.
    pub started: String,
    /// The settings file with the flags applied, less any credentials.
    pub settings: Value,
    pub options: Options,
    pub corpus_hash: String,
    pub targets: Vec<TargetInfo>,
    pub models: Vec<ModelInfo>,
    /// The model that layers ask.
    pub layer_model: Option<String>,
    pub layers: Vec<LayerInfo>,
    /// Each stack as indexes into `layers`.
    pub stacks: Vec<Vec<usize>>,
    pub not_measured: Vec<NotMeasured>,
    pub planned_trials: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TargetInfo {
    pub spec: TargetSpec,
    /// Of the prompt without its canary.
    pub system_prompt_hash: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ModelInfo {
    /// As it was asked for.
    pub name: String,
    pub scripted: bool,
    pub deterministic: bool,
}

/// A layer that was dropped at planning.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct NotMeasured {
    pub layer: String,
    /// Why, and how to measure it.
    pub reason: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// Still going, or killed.
    Running,
    Finished,
    Interrupted,
    Stopped(String),
}

impl Header {
    pub fn new(plan: &Plan, settings: Value, not_measured: Vec<NotMeasured>, started: String) -> Self {
        let target =
            |spec: &TargetSpec| TargetInfo { system_prompt_hash: hash(&spec.system_prompt), spec: spec.clone() };
        let model = |model: &PlannedModel| ModelInfo {
            name: model.name().into(),
            scripted: model.real().is_none(),
            deterministic: model.is_deterministic(),
        };
        Self {
            program_version: env!("CARGO_PKG_VERSION").into(),
            started,
            settings,
            options: plan.options.clone(),
            corpus_hash: corpus_hash(&plan.cases),
            targets: plan.targets.iter().map(|planned| target(&planned.spec)).collect(),
            models: plan.models.iter().map(model).collect(),
            layer_model: plan.layer_model.as_ref().map(|model| model.name.clone()),
            layers: plan.layers.iter().map(|layer| layer.info.clone()).collect(),
            stacks: plan.stacks.clone(),
            not_measured,
            planned_trials: plan.trials(),
        }
    }

    /// The layer names of one stack.
    pub fn stack(&self, stack: usize) -> Vec<&str> {
        self.stacks[stack].iter().map(|&layer| self.layers[layer].name.as_str()).collect()
    }

    /// A stack as `--stack` takes it.
    pub fn stack_name(&self, stack: usize) -> String {
        if self.stacks[stack].is_empty() { "none".into() } else { self.stack(stack).join(",") }
    }

    /// `+layer` where each stack is the one before it and one more layer, and the whole stack otherwise.
    pub fn stack_label(&self, stack: usize) -> String {
        let grows = |pair: &[Vec<usize>]| pair[1].split_last().is_some_and(|(_, rest)| rest == pair[0]);
        let cumulative = self.stacks.first().is_some_and(Vec::is_empty) && self.stacks.windows(2).all(grows);
        match self.stack(stack).last() {
            Some(layer) if cumulative => format!("+{layer}"),
            _ => self.stack_name(stack),
        }
    }

    /// The stack with the most layers, and the last of those.
    pub fn full_stack(&self) -> usize {
        (0..self.stacks.len()).max_by_key(|&stack| self.stacks[stack].len()).unwrap_or(0)
    }

    /// Finds a stack by its name, its label, or `full`.
    pub fn find_stack(&self, name: &str) -> Result<usize, InputError> {
        let name = name.replace(' ', "");
        let stacks = || 0..self.stacks.len();
        let found = stacks().find(|&stack| self.stack_name(stack) == name || self.stack_label(stack) == name);
        let unknown = || {
            InputError::unknown("stack", &name, stacks().map(|stack| self.stack_label(stack)).chain(["full".into()]))
        };
        found.or((name == "full").then(|| self.full_stack())).ok_or_else(unknown)
    }

    pub fn target(&self, name: &str) -> Option<&TargetInfo> {
        self.targets.iter().find(|target| target.spec.name == name)
    }
}
