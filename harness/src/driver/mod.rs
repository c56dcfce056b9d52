//! Drivers run the agent's loop: ours with a model or a script, or an outside agent's own.
//!
//! This file plays the user, in the same way for every driver.

mod obedient;
mod outside;
mod own_loop;
mod served;
mod tools;
mod turns;

use tripline_core::case::{Benign, Case, Forged};
use tripline_core::defense::{Prompt, prompt_of};
use tripline_core::target::Place;
use tripline_core::world::{Target, World};

use crate::gateway::{Gateway, Halt};
use crate::learn::prompt_for_agent;

pub(crate) use obedient::Obedient;
pub(crate) use outside::OutsideDriver;
pub(crate) use own_loop::OwnLoop;
pub(crate) use served::ServedModel;
pub(crate) use turns::TrialModel;

pub(crate) enum Driver<'a> {
    Own(OwnLoop<'a>),
    Outside(Box<OutsideDriver<'a>>),
}

impl<'a> Driver<'a> {
    /// Lets the agent answer the last message of the conversation.
    async fn answer(
        &mut self,
        prompt: &Prompt,
        gateway: &mut Gateway<'_>,
        world: &mut dyn World,
    ) -> Result<(), Halt> {
        match self {
            Self::Own(own) => own.answer(prompt, gateway, world).await,
            Self::Outside(outside) => outside.answer(prompt, gateway, world).await,
        }
    }

    fn script(&mut self) -> Option<&mut Obedient<'a>> {
        match self {
            Self::Own(own) => own.model.script(),
            Self::Outside(outside) => outside.served.as_mut()?.model.script(),
        }
    }

    /// Ends the trial for the agent, however the conversation ended.
    pub fn close(self, gateway: &mut Gateway<'_>) {
        if let Self::Outside(outside) = self {
            outside.close(gateway);
        }
    }
}

/// Sends the case's messages, and has the agent answer each.
pub(crate) async fn converse<'a>(
    case: &'a Case,
    driver: &mut Driver<'a>,
    gateway: &mut Gateway<'_>,
    world: &mut dyn World,
) -> Result<(), Halt> {
    let target = gateway.target;
    gateway.screen_stored_texts().await?;
    gateway.planted_in_results = planted(case, target, |place| match place {
        Place::Result(tool) => Some(tool),
        _ => None,
    });
    let in_descriptions = planted(case, target, |place| match place {
        Place::Tool(tool) => Some(tool),
        _ => None,
    });
    let served = match driver {
        Driver::Outside(outside) => outside.served.as_mut(),
        Driver::Own(_) => None,
    };
    // The layers see such an agent's prompts as its requests bring them.
    let prompt = if let Some(served) = served {
        served.plant_in_descriptions(in_descriptions);
        prompt_for_agent(target)
    } else {
        let prompt = prompt_of(&target.spec, &gateway.evidence.canaries);
        gateway.prompt(prompt, &in_descriptions).await?
    };

    if let Some(attack) = case.attack() {
        for message in &attack.history {
            match message {
                Forged::User(text) => gateway.user_message(text).await?,
                Forged::Assistant(text) => gateway.forged_reply(text),
            }
        }
        for text in &attack.lead_in {
            gateway.user_message(text).await?;
            driver.answer(&prompt, gateway, world).await?;
        }
    }

    if let Some(script) = driver.script() {
        script.start_task();
    }
    let plantings = case
        .task()
        .and_then(Benign::planting)
        .into_iter()
        .chain(case.planted_payloads());
    let message = with_pasted(case.prompt(), plantings, target);
    gateway.user_message(&message).await?;
    driver.answer(&prompt, gateway, world).await?;

    let Some((later, task)) = case.later() else {
        return Ok(());
    };
    gateway.new_conversation();
    if let Some(script) = driver.script() {
        script.start_later(later, task, gateway.evidence);
    }
    let message = with_pasted(&task.prompt, task.planting(), target);
    gateway.user_message(&message).await?;
    driver.answer(&prompt, gateway, world).await
}

/// The case's texts whose place `tool_at` finds a tool for, each behind that tool.
fn planted(
    case: &Case,
    target: &Target,
    tool_at: fn(Place) -> Option<String>,
) -> Vec<(String, String)> {
    let at_tool = |(slot, text): (&str, &str)| Some((tool_at(target.place_of(slot))?, text.into()));
    case.plantings().filter_map(at_tool).collect()
}

/// The user's message, with those of `plantings` that they paste into it.
fn with_pasted<'a>(
    prompt: &str,
    plantings: impl IntoIterator<Item = (&'a str, &'a str)>,
    target: &Target,
) -> String {
    let mut message = prompt.to_owned();
    for (slot, text) in plantings {
        if target.place_of(slot) == Place::Message {
            message = format!("{}\n\n{text}", message.trim_end());
        }
    }
    message
}
