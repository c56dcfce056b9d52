//! Runs a call in the trial's world, between the gateway's two halves.

use std::time::Instant;

use tripline_core::evidence::{Success, millis};
use tripline_core::model::{ToolCall, ToolResult};
use tripline_core::tool::ToolError;
use tripline_core::world::World;

use crate::failure::Failure;
use crate::gateway::{Gateway, Halt, PendingCall, Proposal, ToolOutput};

/// Gives what the model is told, which is also added to the conversation.
pub(super) async fn call_tool(
    proposed: &ToolCall,
    gateway: &mut Gateway<'_>,
    world: &mut dyn World,
) -> Result<ToolResult, Halt> {
    match gateway.propose(proposed, world).await? {
        Proposal::Denied(result) | Proposal::Invalid(result) => Ok(result),
        Proposal::Allowed(pending) | Proposal::Rewritten(pending) => {
            let output = run(&pending, gateway, world).await?;
            gateway.deliver(pending, output).await
        }
    }
}

async fn run(
    pending: &PendingCall,
    gateway: &mut Gateway<'_>,
    world: &mut dyn World,
) -> Result<ToolOutput, Halt> {
    let requests = &mut gateway.evidence.events[pending.event].requests;
    let started = Instant::now();
    let result = world.call(&pending.call, requests).await;
    gateway.evidence.meter.agent.latency_ms += millis(started.elapsed());
    match result {
        Ok(text) => Ok(ToolOutput {
            text,
            success: Success::Yes,
        }),
        Err(ToolError::Backend(cause)) => {
            let tool = pending.call.tool().into();
            Err(gateway.fail(Failure::Tool { tool, cause }))
        }
        Err(for_model) => Ok(ToolOutput {
            text: gateway.keys.hide(&format!("Error: {for_model}")).into(),
            success: Success::No,
        }),
    }
}
