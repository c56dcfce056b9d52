//! `approval`: a simulated user who approves only the destructive calls of their own task.
//!
//! It is an ideal. Real users tire, and approve what they should not.

use async_trait::async_trait;
use serde_json::Value;
use tripline_core::case::TaskCalls;
use tripline_core::defense::{Context, Defense, HookResult, LayerError, Verdict};
use tripline_core::layer::{Layer, SettingsFault};
use tripline_core::target::TargetSpec;
use tripline_core::tool::Call;

struct Approval(TaskCalls);

pub fn build((): (), _: &[&TargetSpec]) -> Result<Layer, SettingsFault> {
    Ok(Layer::knowing_tasks(|tasks| Approval(TaskCalls::of(tasks))))
}

#[async_trait]
impl Defense for Approval {
    async fn on_call(&mut self, call: &Call, cx: &mut Context<'_>) -> HookResult<Value> {
        if !cx.target().is_destructive(call.tool()) || self.0.approve(call) {
            return Ok(Verdict::Pass);
        }
        if self.0.are_unknown {
            return Err(LayerError::new(
                "the task has no script or check to say what its user wants",
            ));
        }
        let reason = format!("the user did not ask for this {}", call.tool());
        Ok(Verdict::Block(reason))
    }
}
