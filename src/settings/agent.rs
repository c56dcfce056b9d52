//! Kinds of value in the settings of an outside agent.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AgentFormat {
    /// Chat Completions.
    Chat,
    Json,
}
