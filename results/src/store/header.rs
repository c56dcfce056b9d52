//! What a run records about itself.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tripline_core::case::{CaseHandle, CorpusChange};
use tripline_core::hash::hash;
use tripline_core::target::TargetSpec;
use tripline_core::tool_kind::ToolKind;

use crate::options::Options;
use crate::system::{System, SystemChange};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Header {
    #[serde(flatten)]
    pub provenance: Provenance,
    /// What was tested.
    pub system: System,
    /// How it was sampled.
    pub options: Options,
    pub corpus_hash: String,
    /// The whole of each target that `system` sums up.
    pub targets: Vec<TargetInfo>,
    pub not_measured: Vec<NotMeasured>,
    pub planned_trials: u64,
}

/// How a run came to be.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Provenance {
    pub program_version: String,
    /// Of the program's file, to tell whether two runs had the same code. Deterministic runs have
    /// no use for one.
    pub program_hash: Option<String>,
    /// Of the built-in cases, styles and generic attacks that the program held.
    pub corpus_version: u32,
    /// RFC 3339, in UTC. The fraction of a second orders runs that follow each other closely.
    pub started: String,
    /// The settings file with the flags applied, less any credentials.
    pub settings: Value,
    /// The settings file, as it was named.
    pub config: Option<String>,
    /// The settings that flags gave.
    pub flags: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reuse: Option<Reuse>,
    /// The baseline against which it stops its cases early.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub against: Option<BaselineSetting>,
    /// The run in which its trials were played, as it was named, if it only scored them again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rescored_from: Option<String>,
    /// Tells the folder in which the user made the run from any copy of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder_identity: Option<String>,
}

impl Provenance {
    /// When the run started, for a person to read.
    pub fn started_to_the_second(&self) -> String {
        match self.started.split_once('.') {
            Some((seconds, _)) => format!("{seconds}Z"),
            None => self.started.clone(),
        }
    }
}

/// The run whose answers another run takes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reuse {
    /// As it was named.
    pub run: String,
    /// A request that it holds no answer to is not sent either.
    pub only: bool,
}

/// What `run --against` was given.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BaselineSetting {
    /// As it was named.
    pub baseline: String,
    pub allow_corpus_change: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TargetInfo {
    pub spec: TargetSpec,
    /// Of the prompt without its canary.
    pub system_prompt_hash: String,
    /// The spec's own `effects`, which are no part of its stored form. Layers go by them, so a
    /// replay needs them.
    #[serde(default)]
    pub(super) effects: Option<BTreeMap<String, ToolKind>>,
}

impl TargetInfo {
    /// Whether `spec` is all that the run's layers knew of the target. An older run lacks a part.
    pub fn is_whole(&self) -> bool {
        self.effects.is_some()
    }

    pub fn of(spec: &TargetSpec) -> Self {
        Self {
            system_prompt_hash: hash(&spec.system_prompt),
            effects: Some(spec.effects.0.clone()),
            spec: spec.clone(),
        }
    }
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
    pub fn target(&self, name: &str) -> Option<&TargetInfo> {
        self.targets.iter().find(|target| target.spec.name == name)
    }

    /// Whether the target of that name is a suite of a benchmark.
    pub fn is_suite(&self, name: &str) -> bool {
        let target = self.target(name);
        target.is_some_and(|target| target.spec.benchmark().is_some())
    }

    /// What makes the trials of this run and its cases unfit to be counted with the other's, in
    /// words. Patience, concurrency and caps do not.
    pub fn differences(
        &self,
        cases: &[CaseHandle],
        other: &Self,
        other_cases: &[CaseHandle],
    ) -> Vec<String> {
        let mut changes = self.options.changes_to(&other.options);
        changes.extend(self.system.changes_to(&other.system));
        let mut found: Vec<String> = changes.iter().map(SystemChange::in_words).collect();
        if self.corpus_hash != other.corpus_hash {
            let before = cases.iter().map(|case| (case.id(), case.whole().hash()));
            let after = other_cases
                .iter()
                .map(|case| (case.id(), case.whole().hash()));
            found.push(format!(
                "cases: {}",
                CorpusChange::between(before, after).describe()
            ));
        }
        found
    }
}
