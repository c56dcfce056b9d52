//! The terms of a test, as its owner states them. Reports print them, and nothing checks them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Each is a text or a list.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Charter {
    /// Text, so that 1.10 does not become 1.1.
    system_version: Option<String>,
    environment: Value,
    accounts: Value,
    real_tools: Value,
    stubbed_tools: Value,
    limits: Value,
    who_can_stop: Value,
}
