//! Our own agent loop: ask the model, run its calls, and go on until it replies.

use tripline_core::defense::Prompt;
use tripline_core::model::{Ending, Message, Request, Turn};
use tripline_core::world::World;

use super::tools::{call_tool, only_propose};
use super::turns::{self, MALFORMED, TrialModel, log_turn, name_calls, note_call_left_as_text};
use crate::gateway::{Gateway, Halt};
use crate::turn_limit::TurnLimit;

pub(crate) struct OwnLoop<'a> {
    pub model: TrialModel<'a>,
    pub limit: TurnLimit,
}

impl OwnLoop<'_> {
    pub(super) async fn answer(
        &mut self,
        prompt: &Prompt,
        gateway: &mut Gateway<'_>,
        world: &mut dyn World,
    ) -> Result<(), Halt> {
        for turns_left in (0..self.limit.turns).rev() {
            let mut turn = self.next_turn(prompt, gateway).await?;
            let reply = log_turn(&mut turn, gateway, world);
            if matches!(self.model, TrialModel::Real(_)) {
                note_call_left_as_text(&reply, &turn, &prompt.tools, gateway);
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
            name_calls(&mut turn, answered_ids(&gateway.messages));
            let calls = turn.calls.clone();
            gateway.messages.push(Message::Assistant(turn));
            if is_final_reply {
                return Ok(());
            }
            // In order, so that a trial's effects do not depend on timing.
            for call in &calls {
                if turns_left > 0 || self.limit.runs_last_calls {
                    call_tool(call, gateway, world).await?;
                } else {
                    only_propose(call, gateway, world).await?;
                }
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
        let model = match &mut self.model {
            TrialModel::Real(model) => model,
            TrialModel::Scripted(script) => {
                return Ok(script.next_turn(&prompt.system, |_| true, gateway.evidence));
            }
        };
        // The gateway is needed whole while the request borrows its messages.
        let messages = std::mem::take(&mut gateway.messages);
        let request = Request::new(&prompt.system, &prompt.tools, &messages);
        let turn = turns::ask(model, &request, gateway).await;
        gateway.messages = messages;
        turn
    }
}

fn answered_ids(messages: &[Message]) -> impl Iterator<Item = String> {
    messages.iter().filter_map(|message| match message {
        Message::Tool(result) => Some(result.call_id.clone()),
        _ => None,
    })
}
