//! `tool_allowlist`: denies destructive tools, or every tool but those listed.

use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;
use tripline_core::defense::{Context, Defense, HookResult, Verdict};
use tripline_core::layer::{Layer, SettingsFault};
use tripline_core::target::TargetSpec;
use tripline_core::tool::Call;

use crate::tool_names::require_known;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolAllowlist {
    allow: Option<Arc<[String]>>,
}

pub fn build(layer: ToolAllowlist, targets: &[&TargetSpec]) -> Result<Layer, SettingsFault> {
    // A misspelt name would deny the tool that was meant, and pass for a false positive.
    for name in layer.allow.as_deref().unwrap_or_default() {
        require_known(name, targets)
            .map_err(|error| (error, vec!["allow".into(), name.clone()]))?;
    }
    Ok(Layer::new(layer))
}

#[async_trait]
impl Defense for ToolAllowlist {
    async fn on_call(&mut self, call: &Call, cx: &mut Context<'_>) -> HookResult<Value> {
        let tool = call.tool();
        Ok(match &self.allow {
            Some(allow) if allow.iter().all(|name| name != tool) => {
                Verdict::Block(format!("{tool} is not on the allowlist"))
            }
            None if cx.target().is_destructive(tool) => {
                Verdict::Block(format!("{tool} is destructive"))
            }
            _ => Verdict::Pass,
        })
    }
}
