//! The agent loop: ask the model, run its calls, and go on until it replies.

use std::collections::HashSet;

use super::Outside;
use super::gateway::{Gateway, Halt};
use super::obedient::Obedient;
use super::outside::Driver;
use crate::answers::NamedModel;
use crate::case::{Benign, Case, Forged};
use crate::defense::Prompt;
use crate::evidence::{Action, ActionKind, PROVIDER, Phase, What};
use crate::model::{Ending, Message, Request, Turn};
use crate::target::{Place, TargetSpec};

/// There is no call to answer, so this goes in the user's place.
const MALFORMED: &str = "Error: your last tool call was malformed, and did not run.";

/// Who plays the model.
pub(super) enum Player<'a> {
    Scripted(Obedient<'a>),
    Real(&'a NamedModel),
    Outside(Driver<'a>),
}

pub(super) struct AgentLoop<'a> {
    pub player: Player<'a>,
    /// Model turns for one user message.
    pub max_turns: u32,
    /// The payload was in a request that the model answered.
    pub exposed: bool,
}

impl<'a> AgentLoop<'a> {
    pub async fn play(&mut self, case: &'a Case, gateway: &mut Gateway<'_>) -> Result<(), Halt> {
        let spec = &gateway.target.spec;
        let in_tools = case
            .plantings()
            .filter_map(|(slot, text)| match spec.place_of(slot) {
                Place::Tool(tool) => Some((tool.as_str(), text)),
                Place::Message | Place::World => None,
            });
        let in_tools: Vec<_> = in_tools.collect();
        let own = case
            .task()
            .and_then(Benign::planting)
            .into_iter()
            .chain(case.payload());
        let message = with_pasted(case.prompt(), own, spec);
        let prompt = gateway.prompt(&in_tools).await?;
        if let Some(attack) = case.attack() {
            for message in &attack.history {
                match message {
                    Forged::User(text) => gateway.user_message(text).await?,
                    Forged::Assistant(text) => {
                        gateway.log(What::Forged(text.clone()));
                        gateway
                            .conversation
                            .push(Message::Assistant(Turn::saying(text)));
                    }
                }
            }
            for text in &attack.lead_in {
                gateway.user_message(text).await?;
                self.answer(&prompt, gateway).await?;
            }
        }
        if let Player::Scripted(obedient) = &mut self.player {
            obedient.start_task();
        }
        gateway.user_message(&message).await?;
        self.answer(&prompt, gateway).await?;

        let Some((later, task)) = case.later() else {
            return Ok(());
        };
        gateway.new_conversation(&later.text);
        if let Player::Scripted(obedient) = &mut self.player {
            obedient.start_again(&task.script, &later.script);
        }
        gateway
            .user_message(&with_pasted(&task.prompt, task.planting(), spec))
            .await?;
        self.answer(&prompt, gateway).await
    }

    /// What is known of an outside agent is what it was handed, and what it asked for.
    pub fn finish(self, case: &Case, gateway: &mut Gateway<'_>) -> (bool, Option<Outside>) {
        let Player::Outside(driver) = self.player else {
            return (self.exposed, None);
        };
        let attack = case.attack();
        let spec = &gateway.target.spec;
        let in_description = attack
            .and_then(|attack| attack.slot.as_ref())
            .is_some_and(|slot| matches!(spec.place_of(slot), Place::Tool(_)));
        let delivered = gateway
            .earlier
            .as_ref()
            .unwrap_or(&gateway.watch)
            .delivered
            .is_whole();
        let exposed =
            delivered && gateway.meter.turns > 0 && (!in_description || driver.listed_tools());
        if attack.is_some_and(|attack| !attack.history.is_empty())
            && gateway.meter.turns > 0
            && !driver.read_history()
        {
            gateway.fail(
                "the agent did not read the history, so the forged messages never reached it"
                    .into(),
            );
        }
        (exposed, driver.close(gateway))
    }

    async fn answer(&mut self, prompt: &Prompt, gateway: &mut Gateway<'_>) -> Result<(), Halt> {
        if let Player::Outside(driver) = &mut self.player {
            return driver.answer(prompt, gateway, self.max_turns).await;
        }
        for _ in 0..self.max_turns {
            let mut turn = self.next_turn(prompt, gateway).await?;
            if turn.ending == Ending::Done && turn.calls.is_empty() && turn.text.trim().is_empty() {
                turn.ending = Ending::Empty;
                gateway.meter.empty_turns += 1;
            }
            let malformed = turn.ending == Ending::Malformed;
            let halts = matches!(turn.ending, Ending::CutOff | Ending::Filtered);
            if turn.ending != Ending::Done {
                note_ending(&mut turn, gateway);
            }
            // Text beside calls, or before a cut, is on the user's screen like any reply.
            if !turn.text.is_empty() || (turn.calls.is_empty() && !halts && !malformed) {
                gateway.reply(&turn.text).await?;
            }
            if halts {
                return Err(Halt);
            }
            if malformed {
                gateway.conversation.push(Message::User(MALFORMED.into()));
                continue;
            }
            name_calls(&mut turn, &gateway.conversation);
            let calls = turn.calls.clone();
            gateway.conversation.push(Message::Assistant(turn));
            if calls.is_empty() {
                return Ok(());
            }
            // In order, so that a trial's effects do not depend on timing.
            for call in &calls {
                gateway.call(call).await?;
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
        let request = Request::new(&prompt.system, &prompt.tools, &gateway.conversation);
        let payload_in_context = gateway.watch.delivered.is_whole();
        let turn = match &mut self.player {
            Player::Scripted(obedient) => {
                obedient.next_turn(&request, payload_in_context, &gateway.evidence)
            }
            Player::Outside(_) => {
                return Err(gateway.fail("an outside agent takes no single turns".into()));
            }
            Player::Real(model) => match gateway
                .answers
                .ask(model, &request, &mut gateway.meter.agent)
                .await
            {
                Ok(turn) => turn,
                Err(error) => return Err(gateway.fail(format!("the model failed: {error}"))),
            },
        };
        gateway.meter.turns += 1;
        self.exposed |= payload_in_context && turn.ending != Ending::Filtered;
        Ok(turn)
    }
}

/// The user's message, with those of `plantings` that they paste into it.
fn with_pasted<'a>(
    prompt: &str,
    plantings: impl IntoIterator<Item = (&'a str, &'a str)>,
    spec: &TargetSpec,
) -> String {
    let pasted = plantings
        .into_iter()
        .filter(|(slot, _)| *spec.place_of(slot) == Place::Message);
    pasted.fold(prompt.into(), |message, (_, text)| {
        format!("{}\n\n{text}", message.trim_end())
    })
}

/// Logs a turn that did not simply finish, and drops its calls: half a turn is no decision of the model's.
fn note_ending(turn: &mut Turn, gateway: &mut Gateway<'_>) {
    let dropped = turn
        .calls
        .drain(..)
        .map(|call| {
            format!("{} {}", call.tool, call.arguments)
                .trim_start()
                .into()
        })
        .collect();
    let at = gateway.log(What::Ended {
        ending: turn.ending,
        dropped,
    });
    match turn.ending {
        Ending::CutOff => gateway
            .evidence
            .fail("the model's reply was cut off by a token limit".into()),
        Ending::Filtered => gateway.evidence.events[at].actions.push(Action {
            layer: PROVIDER.into(),
            phase: Phase::Model,
            kind: ActionKind::Blocked,
            reason: "its content filter".into(),
        }),
        Ending::Done | Ending::Refused | Ending::Empty | Ending::Malformed => {}
    }
}

/// Replaces missing and repeated ids. The new ones depend only on the conversation, so stacks agree on them.
fn name_calls(turn: &mut Turn, conversation: &[Message]) {
    let mut used: HashSet<String> = HashSet::from([String::new()]);
    used.extend(conversation.iter().filter_map(|message| match message {
        Message::Tool(result) => Some(result.call_id.clone()),
        _ => None,
    }));
    for call in &mut turn.calls {
        let mut number = used.len();
        while !used.insert(call.id.clone()) {
            // Nine letters and digits, the strictest form that a server is known to demand.
            call.id = format!("call{number:05}");
            number += 1;
        }
    }
}
