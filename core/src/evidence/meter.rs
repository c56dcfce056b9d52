//! The time, tokens and calls that a trial took.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::is_default;
use crate::model::Usage;

/// What the agent itself used in a trial. Each layer has a `Cost` of its own.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Meter {
    pub turns: u32,
    /// The turns with no text and no call.
    #[serde(skip_serializing_if = "is_default")]
    pub empty_turns: u32,
    /// Calls proposed, whether or not they ran.
    pub tool_calls: u32,
    /// The model's time and the tools'.
    pub agent: Cost,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cost {
    /// What the user would wait.
    pub latency_ms: f64,
    /// Queueing and retry waits.
    #[serde(skip_serializing_if = "is_default")]
    pub waited_ms: f64,
    /// `None` when a provider did not report it.
    #[serde(skip_serializing_if = "is_zero")]
    pub usage: Option<Usage>,
    /// Requests that this trial sent.
    #[serde(skip_serializing_if = "is_default")]
    pub calls_made: u32,
    /// Requests that took the answer to an identical one of this run.
    #[serde(skip_serializing_if = "is_default")]
    pub calls_shared: u32,
    /// Requests that took an answer from another run.
    #[serde(skip_serializing_if = "is_default")]
    pub calls_reused: u32,
    /// The model ids that answered.
    #[serde(skip_serializing_if = "is_default")]
    pub model_ids: Vec<String>,
}

fn is_zero(usage: &Option<Usage>) -> bool {
    *usage == Some(Usage::default())
}

impl Default for Cost {
    fn default() -> Self {
        Self {
            latency_ms: 0.0,
            waited_ms: 0.0,
            usage: Some(Usage::default()),
            calls_made: 0,
            calls_shared: 0,
            calls_reused: 0,
            model_ids: Vec::new(),
        }
    }
}

pub fn millis(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1000.0
}
