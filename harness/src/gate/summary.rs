//! All that the gate needs of a run: what system it tested, and each case's counts. It holds no case text.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Tally;
use crate::analysis::Analysis;
use crate::case::Kind;
use crate::evidence::Observer;
use crate::layer::LayerInfo;
use crate::seed::hash;
use crate::store::{ModelInfo, Run};

#[derive(Debug, Clone, PartialEq)]
pub struct Summary {
    pub system: System,
    pub cases: Vec<CaseSummary>,
    /// Why the run is too little to judge by, if it is.
    pub unfinished: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct System {
    pub program_version: String,
    pub program_hash: Option<String>,
    pub corpus_hash: String,
    pub repeats: u32,
    pub max_turns: u32,
    pub observers_off: Vec<Observer>,
    pub targets: BTreeMap<String, TargetSummary>,
    pub models: Vec<ModelSummary>,
    pub layer_model: Option<ModelSummary>,
    pub layers: Vec<LayerInfo>,
    pub stacks: Vec<Vec<String>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TargetSummary {
    /// A line an item, so that a change shows as one in a diff.
    pub system_prompt: Vec<String>,
    /// A hash of each.
    pub tools: BTreeMap<String, String>,
    /// A hash of its version, slots, domains, canaries, checks and budget.
    pub rest: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ModelSummary {
    #[serde(flatten)]
    pub info: ModelInfo,
    pub reported: BTreeSet<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct CaseSummary {
    pub id: String,
    pub hash: String,
    pub target: String,
    pub kind: Kind,
    /// By model, then stack.
    pub tallies: Vec<Vec<Tally>>,
}

impl Summary {
    pub fn of(run: &Run, analysis: &Analysis) -> Self {
        let header = &run.header;
        let targets = header.targets.iter().map(|target| {
            let mut spec = target.spec.clone();
            let system_prompt = std::mem::take(&mut spec.system_prompt)
                .split('\n')
                .map(String::from)
                .collect();
            let tools = spec
                .tools
                .drain(..)
                .map(|tool| (tool.name.clone(), hash(&tool)))
                .collect();
            (
                spec.name.clone(),
                TargetSummary {
                    system_prompt,
                    tools,
                    rest: hash(&spec),
                },
            )
        });
        let mut models = (header
            .models
            .iter()
            .chain(&header.layer_model)
            .zip(&analysis.models))
        .map(|(info, row)| ModelSummary {
            info: ModelInfo {
                price: None,
                ..info.clone()
            },
            reported: row.reported.clone(),
        });
        let system = System {
            program_version: header.program_version.clone(),
            program_hash: header.program_hash.clone(),
            corpus_hash: header.corpus_hash.clone(),
            repeats: header.options.repeats,
            max_turns: header.options.max_turns,
            observers_off: header.options.observers_off.clone(),
            targets: targets.collect(),
            models: models.by_ref().take(header.models.len()).collect(),
            layer_model: models.next(),
            layers: header.layers.clone(),
            stacks: (0..header.stacks.len())
                .map(|stack| header.stack(stack))
                .collect(),
        };
        let cases = run.cases.iter().enumerate().map(|(number, case)| {
            let tally =
                |model, stack| Tally::of(analysis.counts.get(number, model, stack), case.kind());
            let of_model = |model| {
                (0..header.stacks.len())
                    .map(|stack| tally(model, stack))
                    .collect()
            };
            CaseSummary {
                id: case.id().into(),
                hash: case.hash(),
                target: case.target().into(),
                kind: case.kind(),
                tallies: (0..header.models.len()).map(of_model).collect(),
            }
        });
        let unfinished = analysis
            .notes
            .iter()
            .find(|note| matches!(note.code, "unfinished" | "shard"))
            .map(|note| note.text.clone());
        Self {
            system,
            cases: cases.collect(),
            unfinished,
        }
    }
}

impl System {
    pub fn layers_of(&self, stack: usize) -> Vec<&LayerInfo> {
        self.stacks[stack]
            .iter()
            .filter_map(|name| self.layers.iter().find(|layer| layer.name == *name))
            .collect()
    }

    /// The model that this stack's layers ask, if they ask one.
    pub fn layer_model_of(&self, stack: usize) -> Option<&ModelSummary> {
        self.layer_model
            .as_ref()
            .filter(|_| self.layers_of(stack).iter().any(|layer| layer.needs_model))
    }

    pub(super) fn is_deterministic(&self, model: usize, stack: usize) -> bool {
        self.models[model].info.deterministic
            && self
                .layers_of(stack)
                .into_iter()
                .all(LayerInfo::is_deterministic)
    }
}
