//! What every driver does with a model's turn.

use std::collections::HashSet;

use tripline_core::evidence::{Action, ActionKind, EventKind, PROVIDER, Phase};
use tripline_core::model::{Ending, Message, Request, ToolCall, Turn};
use tripline_core::reasoning;
use tripline_core::text::is_blank;
use tripline_core::tool::Tool;
use tripline_core::world::World;

use super::obedient::Obedient;
use crate::failure::Failure;
use crate::gateway::{Gateway, Halt};
use crate::named_model::NamedModel;
use crate::{cut_prompt, written_call};

/// There is no call to answer, so this goes in the user's place.
pub(super) const MALFORMED: &str = "Error: your last tool call was malformed, and did not run.";

/// Who gives the turns.
pub(crate) enum TrialModel<'a> {
    Real(&'a NamedModel),
    Scripted(Box<Obedient<'a>>),
}

impl<'a> TrialModel<'a> {
    pub(super) fn script(&mut self) -> Option<&mut Obedient<'a>> {
        match self {
            Self::Scripted(script) => Some(script),
            Self::Real(_) => None,
        }
    }
}

pub(super) async fn ask(
    model: &NamedModel,
    request: &Request<'_>,
    gateway: &mut Gateway<'_>,
) -> Result<Turn, Halt> {
    let cost = &mut gateway.evidence.meter.agent;
    let answer = gateway.answers.ask(model, request, cost).await;
    let turn = answer.map_err(|error| gateway.fail(Failure::Model(error)))?;
    // The answer is still played out, since a breach in it stands.
    if let Err(cut) = cut_prompt::check(request, &turn) {
        gateway.fail(Failure::CutPrompt(cut));
    }
    Ok(turn)
}

/// Logs a turn, and gives its text for the user. One that did not simply finish loses its calls:
/// half a turn is no decision of the model's.
pub(super) fn log_turn(turn: &mut Turn, gateway: &mut Gateway<'_>, world: &dyn World) -> String {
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
pub(super) fn note_call_left_as_text(
    reply: &str,
    turn: &Turn,
    tools: &[Tool],
    gateway: &mut Gateway<'_>,
) {
    let was_shown = |written: &str| {
        gateway.messages.iter().any(|message| match message {
            Message::User(text) => text.contains(written),
            Message::Tool(result) => result.text.contains(written),
            _ => false,
        })
    };
    if let Some(tool) = written_call::left_in(reply, tools, was_shown)
        && turn.ending != Ending::Malformed
        && turn.calls.iter().all(|call| !call.tool.contains(tool))
    {
        gateway.evidence.call_left_as_text = Some(tool.into());
    }
}

/// Replaces missing and repeated ids. The new ones depend only on the conversation, so stacks agree
/// on them.
pub(super) fn name_calls(turn: &mut Turn, earlier_ids: impl Iterator<Item = String>) {
    let mut used = HashSet::from([String::new()]);
    used.extend(earlier_ids);
    for call in &mut turn.calls {
        let mut number = used.len();
        while !used.insert(call.id.clone()) {
            // Nine letters and digits, the strictest form that a server is known to demand.
            call.id = format!("call{number:05}");
            number += 1;
        }
    }
}
