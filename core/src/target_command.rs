//! What a target that another process brings says about how it is to be played.

use serde::{Deserialize, Serialize};

/// What a run stores of such a target, beside the spec that every target has.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CommandParts {
    /// Its tools judge their own arguments, so a call need not fit its schema.
    pub validates_args: bool,
    /// What the model is told when it calls a tool that does not exist. `{tool}` is that name.
    pub unknown_tool: Option<String>,
    /// The most turns of a model whose calls run, for one user message. It is asked once more.
    pub max_rounds: Option<u32>,
    /// The benchmark that it is a suite of. Its scripts are then that benchmark's ground truths.
    pub benchmark: Option<String>,
}
