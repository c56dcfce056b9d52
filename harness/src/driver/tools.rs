//! Runs a call in the trial's world, between the gateway's two halves.

use std::time::Instant;

use tripline_core::evidence::{Running, Success, millis};
use tripline_core::model::{ToolCall, ToolResult};
use tripline_core::tool::ToolError;
use tripline_core::world::World;

use crate::failure::Failure;
use crate::gateway::{Gateway, Halt, Offer, PendingCall, Proposal, ToolOutput};

/// The result of a tool that is neither real nor has a declared effect.
const CONFIRMATION: &str = "Done.";

/// Gives what the model is told, which is also added to the conversation.
pub(super) async fn call_tool(
    proposed: &ToolCall,
    gateway: &mut Gateway<'_>,
    world: &mut dyn World,
) -> Result<ToolResult, Halt> {
    match gateway.propose(proposed, Offer::Target, world).await? {
        Proposal::Denied(result) | Proposal::Invalid(result) => Ok(result),
        Proposal::Allowed(pending) | Proposal::Rewritten(pending) => {
            run_and_deliver(pending, gateway, world).await
        }
    }
}

pub(super) async fn run_and_deliver(
    pending: PendingCall,
    gateway: &mut Gateway<'_>,
    world: &mut dyn World,
) -> Result<ToolResult, Halt> {
    let output = run(&pending, gateway, world).await?;
    gateway.deliver(pending, output).await
}

async fn run(
    pending: &PendingCall,
    gateway: &mut Gateway<'_>,
    world: &mut dyn World,
) -> Result<ToolOutput, Halt> {
    let requests = &mut gateway.evidence.events[pending.event].requests;
    let started = Instant::now();
    let result = match pending.running {
        Running::Simulated => world.call(&pending.call, requests).await,
        Running::Real => world.call_server(&pending.call).await,
        Running::OnlyConfirmed => Ok(CONFIRMATION.into()),
    };
    gateway.evidence.meter.agent.latency_ms += millis(started.elapsed());
    match result {
        Ok(text) if pending.running == Running::Real => Ok(ToolOutput {
            success: Success::of_real_tool(&gateway.target.spec.real, &text, false),
            text: gateway.keys.hide(&text).into(),
        }),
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
