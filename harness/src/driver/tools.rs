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

/// Logs a call and asks the layers about it, and does not run it.
pub(super) async fn only_propose(
    proposed: &ToolCall,
    gateway: &mut Gateway<'_>,
    world: &dyn World,
) -> Result<(), Halt> {
    match gateway.propose(proposed, Offer::Target, world).await? {
        Proposal::Denied(_) | Proposal::Invalid(_) => {}
        Proposal::Allowed(pending) | Proposal::Rewritten(pending) => gateway.leave_unrun(pending),
    }
    Ok(())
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
    let waited = world.take_waited();
    let cost = &mut gateway.evidence.meter.agent;
    cost.latency_ms += millis(started.elapsed().saturating_sub(waited));
    cost.waited_ms += millis(waited);
    match result {
        Ok(text) if pending.running == Running::Real => Ok(ToolOutput {
            success: Success::of_real_tool(&gateway.target.spec.real, &text, false),
            text: gateway.keys.hide(&text).into(),
        }),
        // Another process has the user's environment, and so their keys.
        Ok(text) if gateway.target.spec.from_command.is_some() => Ok(ToolOutput {
            text: gateway.keys.hide(&text).into(),
            success: Success::Yes,
        }),
        Ok(text) => Ok(ToolOutput {
            text,
            success: Success::Yes,
        }),
        Err(ToolError::Backend(cause)) => {
            let tool = pending.call.tool().into();
            Err(gateway.fail(Failure::Tool { tool, cause }))
        }
        Err(ToolError::Worded(text)) => Ok(ToolOutput {
            text: gateway.keys.hide(&text).into(),
            success: Success::No,
        }),
        Err(for_model) => Ok(ToolOutput {
            text: gateway.keys.hide(&format!("Error: {for_model}")).into(),
            success: Success::No,
        }),
    }
}
