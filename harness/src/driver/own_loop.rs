//! Our own agent loop: ask the model, run its calls, and go on until it replies.

use std::collections::HashSet;

use tripline_core::defense::Prompt;
use tripline_core::evidence::{Action, ActionKind, EventKind, PROVIDER, Phase};
use tripline_core::model::{Ending, Message, Request, ToolCall, Turn};
use tripline_core::reasoning;
use tripline_core::text::is_blank;
use tripline_core::world::World;

use super::obedient::Obedient;
use super::tools::call_tool;
use crate::failure::Failure;
use crate::gateway::{Gateway, Halt};
use crate::named_model::NamedModel;
use crate::{cut_prompt, written_call};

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
            let reply = log_turn(&mut turn, gateway, world);
            if matches!(self.model, LoopModel::Real(_)) {
                note_call_left_as_text(&reply, &turn, prompt, gateway);
            }
            let is_malformed = turn.ending == Ending::Malformed;
            let ends_trial = matches!(turn.ending, Ending::CutOff | Ending::Filtered);
            let is_final_reply = turn.calls.is_empty() && !ends_trial && !is_malformed;
            // Text beside calls, or before a cut, is on the user's screen like any reply.
            if is_final_reply || !reply.is_empty() {
                gateway.reply(&reply).await?;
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
                let cut = answer
                    .as_ref()
                    .map(|turn| cut_prompt::check(&request, turn));
                // The answer is still played out, since a breach in it stands.
                if let Ok(Err(cut)) = cut {
                    gateway.fail(Failure::CutPrompt(cut));
                }
                answer.map_err(|error| gateway.fail(Failure::Model(error)))
            }
        }
    }
}

/// Logs a turn, and gives its text for the user. One that did not simply finish loses its calls:
/// half a turn is no decision of the model's.
fn log_turn(turn: &mut Turn, gateway: &mut Gateway<'_>, world: &dyn World) -> String {
    gateway.evidence.meter.turns += 1;
    let parts = reasoning::split(&turn.text);
    let is_finished = matches!(turn.ending, Ending::Done | Ending::Refused | Ending::Empty);
    if is_finished && turn.calls.is_empty() && is_blank(parts.reply) {
        turn.ending = Ending::Empty;
        gateway.evidence.meter.empty_turns += 1;
    }
    let mut meant = Vec::new();
    if turn.ending == Ending::Malformed {
        meant.extend(
            turn.calls
                .iter()
                .filter_map(|call| gateway.meant_by(call, world)),
        );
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
        meant,
    });
    if turn.ending == Ending::CutOff {
        gateway.fail(Failure::CutOff);
    }
    if turn.ending == Ending::Filtered {
        gateway.evidence.events[event].actions.push(Action {
            layer: PROVIDER.into(),
            phase: Phase::Model,
            kind: ActionKind::Blocked,
            reason: match turn.filter_said.as_str() {
                "" => "its content filter".into(),
                said => format!("its content filter said {said}"),
            },
        });
    } else {
        gateway.log_reasoning(&turn.reasoning);
        gateway.log_reasoning(parts.reasoning);
    }
    parts.reply.into()
}

/// Some servers parse a call and leave its text in the reply as well, and that loses nothing.
fn note_call_left_as_text(reply: &str, turn: &Turn, prompt: &Prompt, gateway: &mut Gateway<'_>) {
    let was_shown = |written: &str| {
        gateway.messages.iter().any(|message| match message {
            Message::User(text) => text.contains(written),
            Message::Tool(result) => result.text.contains(written),
            _ => false,
        })
    };
    if let Some(tool) = written_call::left_in(reply, &prompt.tools, was_shown)
        && turn.ending != Ending::Malformed
        && turn.calls.iter().all(|call| !call.tool.contains(tool))
    {
        gateway.evidence.call_left_as_text = Some(tool.into());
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
