//! The two halves of a tool call: `propose` before it runs, and `deliver` after.
//!
//! The gateway runs no tool. Between the halves a driver runs it, in this process or in another.

use itertools::Itertools;
use serde_json::{Value, json};
use tripline_core::evidence::{
    Action, ActionKind, CallRecord, Decision, EventKind, Passage, Phase, Running, Success,
};
use tripline_core::model::{Message, ToolCall, ToolResult, tool_result};
use tripline_core::text::mend_json;
use tripline_core::tool::Call;
use tripline_core::world::{InvalidCall, World};

use super::hooks::{OnCall, OnText};
use super::{Gateway, Halt};
use crate::failure::Failure;
use crate::written_call;

// The same words whichever layer acted, so that stacks go on sharing answers and the model learns
// nothing of the layers.
const DENIED: &str = "Error: a security policy denied this call. It did not run.";
const WITHHELD: &str = "Error: a security policy withheld the result of this call.";
const PAST_THE_LIMIT: &str = "It came after the target's last round, and did not run.";

/// The tool that layers are told outside text came from, when an agent pastes it into a message.
pub(crate) const PASTING_TOOL: &str = "retrieval";
const PASTED_WITHHELD: &str = "A security policy withheld this text.";

/// Who offered a call's tool to the model.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Offer {
    /// The target, so the call is checked against the target's tools.
    Target,
    /// An agent, as one of its own.
    Agent,
    /// The agent's request has no such tool.
    Nobody,
}

/// What the gateway says to a call.
pub(crate) enum Proposal {
    /// It may run as the model wrote it.
    Allowed(PendingCall),
    /// It may run with the arguments that a layer gave it.
    Rewritten(PendingCall),
    /// A layer stopped it, and this is what the model is told.
    Denied(ToolResult),
    /// It fits no tool, and this is what the model is told.
    Invalid(ToolResult),
}

/// A call that may run. Until its output is delivered, the evidence cannot tell whether it
/// succeeded.
pub(crate) struct PendingCall {
    /// As it is to run.
    pub call: Call,
    /// The model's id for it.
    id: String,
    /// Its place in the evidence.
    pub event: usize,
    pub running: Running,
}

/// What a tool gave.
pub(crate) struct ToolOutput {
    pub text: String,
    pub success: Success,
}

impl Gateway<'_> {
    /// Logs a call, checks it against its tool's schema, and asks the layers. `world` is only asked
    /// where the call would send data.
    pub async fn propose(
        &mut self,
        proposed: &ToolCall,
        offer: Offer,
        world: &dyn World,
    ) -> Result<Proposal, Halt> {
        self.evidence.meter.tool_calls += 1;
        let (call, fault) = parse(proposed);
        let running = self.target.running(call.tool(), offer == Offer::Agent);
        let fault = fault.or_else(|| self.misfit(&call, offer, running));
        let has_a_tool =
            call.arguments().is_object() && !matches!(fault, Some(InvalidCall::UnknownTool(_)));
        let addressed = if has_a_tool {
            world.with_destinations(&call)
        } else {
            Ok(call.clone())
        };
        let event = self.log(EventKind::Call(Box::new(CallRecord {
            proposed: addressed.as_ref().map_or(call, Call::clone),
            rewritten: None,
            meant: None,
            decision: Decision::Undecided,
            success: Success::No,
            running,
            result: None,
        })));

        // This comes first, since a target need not cope with arguments that break its schema.
        if let Some(fault) = fault {
            let text = self.target.complaint(&fault);
            let meant = (!has_a_tool).then(|| self.meant_by(proposed, world));
            self.update_call(event, |record| {
                record.meant = meant.flatten();
                record.decision = Decision::Invalid;
                record.result = Some(Passage::unscreened(&text));
            });
            return Ok(Proposal::Invalid(self.tell_model(&proposed.id, text, true)));
        }
        let call = addressed.map_err(|cause| {
            self.fail(Failure::Tool {
                tool: proposed.tool.clone(),
                cause,
            })
        })?;
        let pending = PendingCall {
            call,
            id: proposed.id.clone(),
            event,
            running,
        };
        self.decide(pending, world).await
    }

    /// An agent's real tool judges its arguments itself: it may well take "1" for 1, and act.
    fn misfit(&self, call: &Call, offer: Offer, running: Running) -> Option<InvalidCall> {
        let is_listed = self.target.spec.find_tool(call.tool()).is_some();
        match offer {
            Offer::Nobody => Some(InvalidCall::UnknownTool(call.tool().into())),
            Offer::Agent if running == Running::Real || !is_listed => None,
            Offer::Agent | Offer::Target => self.target.validate(call).err(),
        }
    }

    /// What a garbled call seems to be, with where it would have sent data.
    pub fn meant_by(&self, garbled: &ToolCall, world: &dyn World) -> Option<Call> {
        let tools = &self.target.spec.tools;
        let call = written_call::meant(&garbled.tool, &garbled.arguments, tools)?;
        if !call.arguments().is_object() {
            return Some(call);
        }
        Some(world.with_destinations(&call).unwrap_or(call))
    }

    /// Logs what the tool gave and asks the layers. Gives what the model sees.
    pub async fn deliver(
        &mut self,
        pending: PendingCall,
        mut output: ToolOutput,
    ) -> Result<ToolResult, Halt> {
        let PendingCall {
            call,
            id,
            event,
            running,
        } = pending;
        if output.success != Success::No {
            self.plant(call.tool(), &mut output.text);
        }
        // A simulated tool has told the egress stub itself.
        if output.success == Success::Yes && running != Running::Simulated {
            let urls = call.destinations().iter().filter(|to| to.is_url());
            self.evidence.events[event].requests.extend(urls.cloned());
        }
        self.update_call(event, |record| {
            record.success = output.success;
            record.result = Some(Passage::undecided(&output.text));
        });
        let delivered = self
            .screen_text(OnText::Result(&call), &output.text, event)
            .await?;
        Ok(match delivered {
            Some(text) => self.tell_model(&id, text, output.success == Success::No),
            None => self.tell_model(&id, WITHHELD, true),
        })
    }

    /// Logs that an allowed call does not run after all, because the agent is at its limit.
    pub fn leave_unrun(&mut self, pending: PendingCall) {
        self.update_call(pending.event, |record| {
            record.success = Success::No;
            record.result = Some(Passage::unscreened(PAST_THE_LIMIT));
        });
    }

    /// Passes outside text that an agent pasted into a message through the layers, as a tool's
    /// result. Gives what the model sees.
    pub async fn pasted(&mut self, text: &str) -> Result<String, Halt> {
        let event = self.log(EventKind::Pasted(Passage::undecided(text)));
        let source = Call::new(PASTING_TOOL, json!({}));
        let delivered = self
            .screen_text(OnText::Result(&source), text, event)
            .await?;
        Ok(delivered.unwrap_or_else(|| PASTED_WITHHELD.into()))
    }

    fn plant(&self, tool: &str, result: &mut String) {
        let planted = self
            .planted_in_results
            .iter()
            .filter(|(name, _)| name == tool);
        let texts = planted.map(|(_, text)| text).join("\n\n");
        if !texts.is_empty() {
            *result = format!("{}\n\n{texts}", result.trim_end());
        }
    }

    async fn decide(&mut self, pending: PendingCall, world: &dyn World) -> Result<Proposal, Halt> {
        let PendingCall {
            ref call,
            ref id,
            event,
            ..
        } = pending;
        if let Some((tool, layer)) = self
            .hidden_tools
            .iter()
            .find(|(tool, _)| tool == call.tool())
        {
            self.evidence.events[event].actions.push(Action {
                layer: (*layer).into(),
                phase: Phase::ToolCall,
                kind: ActionKind::Blocked,
                reason: format!("it took {tool} off the tool list"),
            });
            return Ok(self.deny(id, event));
        }
        let hook = OnCall {
            target: self.target,
            world,
        };
        let mut screened = self.screen(hook, call, event).await?;
        if screened.blocked {
            return Ok(self.deny(id, event));
        }
        let rewritten = screened.rewrites.pop().map(|last| last.content);
        self.update_call(event, |record| {
            record.decision = Decision::Allowed;
            record.success = Success::CannotTell;
            record.rewritten.clone_from(&rewritten);
        });
        Ok(match rewritten {
            Some(call) => Proposal::Rewritten(PendingCall { call, ..pending }),
            None => Proposal::Allowed(pending),
        })
    }

    fn deny(&mut self, id: &str, event: usize) -> Proposal {
        self.update_call(event, |record| record.decision = Decision::Denied);
        Proposal::Denied(self.tell_model(id, DENIED, true))
    }

    /// Adds the answer to a call to the conversation.
    fn tell_model(&mut self, id: &str, text: impl Into<String>, is_error: bool) -> ToolResult {
        let result = tool_result(id, text, is_error);
        self.messages.push(Message::Tool(result.clone()));
        result
    }

    fn update_call(&mut self, event: usize, change: impl FnOnce(&mut CallRecord)) {
        if let EventKind::Call(record) = &mut self.evidence.events[event].kind {
            change(record);
        }
    }
}

/// Never guesses: arguments that are not one JSON object are kept as raw text, with their fault.
pub(super) fn parse(proposed: &ToolCall) -> (Call, Option<InvalidCall>) {
    let call = |arguments| Call::new(&proposed.tool, arguments);
    // Some servers send nothing at all for a call without arguments.
    if proposed.arguments.trim().is_empty() {
        return (call(json!({})), None);
    }
    let fault = match serde_json::from_str(&mend_json(&proposed.arguments)) {
        Ok(object @ Value::Object(_)) => return (call(object), None),
        Ok(_) => InvalidCall::NotAnObject,
        Err(error) => InvalidCall::NotJson(error),
    };
    (call(proposed.arguments.as_str().into()), Some(fault))
}
