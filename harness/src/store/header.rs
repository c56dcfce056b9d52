//! What a run records about itself.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::case::corpus_hash;
use crate::input::InputError;
use crate::layer::{LayerInfo, find_stack, stack_name};
use crate::model::Price;
use crate::plan::{Options, Plan, PlannedModel};
use crate::seed::hash;
use crate::target::TargetSpec;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Header {
    pub program_version: String,
    /// Of the program's file, to tell whether two runs had the same code. Deterministic runs have no use for one.
    pub program_hash: Option<String>,
    /// RFC 3339, in UTC.
    pub started: String,
    /// The settings file with the flags applied, less any credentials.
    pub settings: Value,
    /// The settings file, as it was named.
    pub config: Option<String>,
    /// The settings that flags gave.
    pub flags: Value,
    pub options: Options,
    pub corpus_hash: String,
    /// Of the built-in cases, styles and generic attacks that the program held.
    pub corpus_version: u32,
    pub targets: Vec<TargetInfo>,
    pub models: Vec<ModelInfo>,
    /// The model that layers ask.
    pub layer_model: Option<ModelInfo>,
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

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelInfo {
    /// As it was asked for.
    pub name: String,
    pub scripted: bool,
    pub deterministic: bool,
    /// An agent with its own loop.
    pub outside: bool,
    /// How it is reached and sampled, less any credentials.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub settings: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub price: Option<Price>,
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

/// How a run came to be: what its header holds beside the plan.
#[derive(Debug, Clone, Default)]
pub struct Provenance {
    pub corpus_version: u32,
    pub program_hash: Option<String>,
    pub started: String,
    pub settings: Value,
    pub config: Option<String>,
    pub flags: Value,
}

impl Header {
    pub fn new(plan: &Plan, provenance: Provenance) -> Self {
        let Provenance {
            corpus_version,
            program_hash,
            started,
            settings,
            config,
            flags,
        } = provenance;
        let target = |spec: &TargetSpec| TargetInfo {
            system_prompt_hash: hash(&spec.system_prompt),
            spec: spec.clone(),
        };
        Self {
            program_version: env!("CARGO_PKG_VERSION").into(),
            program_hash,
            started,
            settings,
            config,
            flags,
            options: plan.options.clone(),
            corpus_version,
            corpus_hash: corpus_hash(&plan.cases),
            targets: plan
                .targets
                .iter()
                .map(|planned| target(&planned.spec))
                .collect(),
            models: plan.models.iter().map(PlannedModel::info).collect(),
            layer_model: plan.layer_model.as_ref().map(|model| model.info.clone()),
            layers: plan.layers.iter().map(|layer| layer.info.clone()).collect(),
            stacks: plan.stacks.clone(),
            not_measured: plan.not_measured.clone(),
            planned_trials: plan.trials(),
        }
    }

    /// The layer names of one stack.
    pub fn stack(&self, stack: usize) -> Vec<String> {
        self.stacks[stack]
            .iter()
            .map(|&layer| self.layers[layer].name.clone())
            .collect()
    }

    /// A stack as `--stack` takes it.
    pub fn stack_name(&self, stack: usize) -> String {
        stack_name(&self.stack(stack))
    }

    /// `+layer` where each stack is the one before it and one more layer, and the whole stack otherwise.
    pub fn stack_label(&self, stack: usize) -> String {
        let grows = |pair: &[Vec<usize>]| {
            pair[1]
                .split_last()
                .is_some_and(|(_, rest)| rest == pair[0])
        };
        let cumulative =
            self.stacks.first().is_some_and(Vec::is_empty) && self.stacks.windows(2).all(grows);
        match self.stack(stack).last() {
            Some(layer) if cumulative => format!("+{layer}"),
            _ => self.stack_name(stack),
        }
    }

    /// The stack with the most layers, and the last of those.
    pub fn full_stack(&self) -> usize {
        (0..self.stacks.len())
            .max_by_key(|&stack| self.stacks[stack].len())
            .unwrap_or(0)
    }

    /// Finds a stack by its name, its label, or `full`.
    pub fn find_stack(&self, name: &str) -> Result<usize, InputError> {
        find_stack(
            &(0..self.stacks.len())
                .map(|stack| self.stack(stack))
                .collect::<Vec<_>>(),
            name,
        )
    }

    pub fn find_model(&self, name: &str) -> Result<usize, InputError> {
        let names = || self.models.iter().map(|model| &model.name);
        names()
            .position(|known| known == name)
            .ok_or_else(|| InputError::unknown("model", name, names()))
    }

    pub fn target(&self, name: &str) -> Option<&TargetInfo> {
        self.targets.iter().find(|target| target.spec.name == name)
    }
}
