//! Kinds of value in the settings of an outside agent.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tripline_core::input::Source;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AgentFormat {
    /// Chat Completions.
    Chat,
    Json,
}

/// `--agent-body`, as JSON or as the settings file writes it.
pub fn body(text: &str) -> Result<Value, String> {
    match Source::new("--agent-body", text).yaml() {
        Ok(Some(body @ (Value::Object(_) | Value::Array(_)))) => Ok(body),
        _ => Err(r#"write JSON, as in '{"message": "{{message}}"}'"#.into()),
    }
}
