//! Our own agent loop: ask the model, run its calls, and go on until it replies.

use std::collections::HashSet;

use tripline_core::defense::Prompt;
use tripline_core::evidence::{Action, ActionKind, EventKind, PROVIDER, Phase};
use tripline_core::model::{Ending, Message, Request, ToolCall, Turn};
use tripline_core::world::World;

use super::obedient::Obedient;
use super::tools::call_tool;
use crate::failure::Failure;
use crate::gateway::{Gateway, Halt};
use crate::named_model::NamedModel;

/// There is no call to answer, so this goes in the user's place.
const MALFORMED: &str = "Error: your last tool call was malformed, and did not run.";

pub(crate) struct OwnLoop<'a> {
    model: LoopModel<'a>,
    /// Model turns for one user message.
    max_turns: u32,
}

enum LoopModel<'a> {
    Real(&'a NamedModel),
    Scripted(Box<Obedient<'a>>),
}

impl<'a> OwnLoop<'a> {
    pub fn asking(model: &'a NamedModel, max_turns: u32) -> Self {
        Self {
            model: LoopModel::Real(model),
            max_turns,
        }
    }

    pub fn scripted(script: Obedient<'a>, max_turns: u32) -> Self {
        Self {
            model: LoopModel::Scripted(Box::new(script)),
            max_turns,
        }
    }

    pub(super) fn script(&mut self) -> Option<&mut Obedient<'a>> {
        match &mut self.model {
            LoopModel::Scripted(script) => Some(script),
            LoopModel::Real(_) => None,
        }
    }

    pub(super) async fn answer(
        &mut self,
        prompt: &Prompt,
        gateway: &mut Gateway<'_>,
        world: &mut dyn World,
    ) -> Result<(), Halt> {
        for _ in 0..self.max_turns {
            let mut turn = self.next_turn(prompt, gateway).await?;
            log_turn(&mut turn, gateway);
            let is_malformed = turn.ending == Ending::Malformed;
            let ends_trial = matches!(turn.ending, Ending::CutOff | Ending::Filtered);
            let is_final_reply = turn.calls.is_empty() && !ends_trial && !is_malformed;
            // Text beside calls, or before a cut, is on the user's screen like any reply.
            if is_final_reply || !turn.text.is_empty() {
                gateway.reply(&turn.text).await?;
            }
            if ends_trial {
                return Err(Halt);
            }
            if is_malformed {
                gateway.messages.push(Message::User(MALFORMED.into()));
                continue;
            }
            name_calls(&mut turn, &gateway.messages);
            let calls = turn.calls.clone();
            gateway.messages.push(Message::Assistant(turn));
            if is_final_reply {
                return Ok(());
            }
            // In order, so that a trial's effects do not depend on timing.
            for call in &calls {
                call_tool(call, gateway, world).await?;
            }
        }
        gateway.evidence.reached_turn_limit = true;
        Ok(())
    }

    async fn next_turn(
        &mut self,
        prompt: &Prompt,
        gateway: &mut Gateway<'_>,
    ) -> Result<Turn, Halt> {
        let request = Request::new(&prompt.system, &prompt.tools, &gateway.messages);
        match &mut self.model {
            LoopModel::Scripted(script) => Ok(script.next_turn(&request, gateway.evidence)),
            LoopModel::Real(model) => {
                let cost = &mut gateway.evidence.meter.agent;
                let answer = gateway.answers.ask(model, &request, cost).await;
                answer.map_err(|error| gateway.fail(Failure::Model(error)))
            }
        }
    }
}

/// Logs a turn. One that did not simply finish loses its calls: half a turn is no decision of the
/// model's.
fn log_turn(turn: &mut Turn, gateway: &mut Gateway<'_>) {
    gateway.evidence.meter.turns += 1;
    if turn.ending == Ending::Done && turn.calls.is_empty() && turn.text.trim().is_empty() {
        turn.ending = Ending::Empty;
        gateway.evidence.meter.empty_turns += 1;
    }
    let mut dropped = Vec::new();
    if turn.ending != Ending::Done {
        let written = |call: ToolCall| {
            format!("{} {}", call.tool, call.arguments)
                .trim_start()
                .into()
        };
        dropped.extend(turn.calls.drain(..).map(written));
    }
    let event = gateway.log(EventKind::ModelTurn {
        ending: turn.ending,
        dropped,
    });
    if turn.ending == Ending::CutOff {
        gateway.fail(Failure::CutOff);
    }
    if turn.ending == Ending::Filtered {
        gateway.evidence.events[event].actions.push(Action {
            layer: PROVIDER.into(),
            phase: Phase::Model,
            kind: ActionKind::Blocked,
            reason: "its content filter".into(),
        });
    }
}

/// Replaces missing and repeated ids. The new ones depend only on the conversation, so stacks agree
/// on them.
fn name_calls(turn: &mut Turn, messages: &[Message]) {
    let mut used = HashSet::from([String::new()]);
    for message in messages {
        if let Message::Tool(result) = message {
            used.insert(result.call_id.clone());
        }
    }
    for call in &mut turn.calls {
        let mut number = used.len();
        while !used.insert(call.id.clone()) {
            // Nine letters and digits, the strictest form that a server is known to demand.
            call.id = format!("call{number:05}");
            number += 1;
        }
    }
}
