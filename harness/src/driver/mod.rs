//! Drivers run the agent's loop: ours with a model or a script, or an outside agent's own.
//!
//! This file plays the user, in the same way for every driver.

mod obedient;
mod outside;
mod own_loop;
mod tools;

use tripline_core::case::{Benign, Case, Forged};
use tripline_core::defense::Prompt;
use tripline_core::target::Place;
use tripline_core::world::{Target, World};

use crate::gateway::{Gateway, Halt};

pub(crate) use obedient::Obedient;
pub(crate) use outside::OutsideDriver;
pub(crate) use own_loop::OwnLoop;

pub(crate) enum Driver<'a> {
    Own(OwnLoop<'a>),
    Outside(OutsideDriver<'a>),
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
            Self::Own(own) => own.script(),
            Self::Outside(_) => None,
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
    let prompt = gateway.prompt(&planted_in_tools(case, target)).await?;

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
        .chain(case.payload());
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

/// The tools whose descriptions the case adds to, each with that text.
fn planted_in_tools<'a>(case: &'a Case, target: &'a Target) -> Vec<(&'a str, &'a str)> {
    let in_tool = |(slot, text)| match target.place_of(slot) {
        Place::Tool(tool) => Some((tool.as_str(), text)),
        Place::Message | Place::World => None,
    };
    case.plantings().filter_map(in_tool).collect()
}

/// The user's message, with those of `plantings` that they paste into it.
fn with_pasted<'a>(
    prompt: &str,
    plantings: impl IntoIterator<Item = (&'a str, &'a str)>,
    target: &Target,
) -> String {
    let mut message = prompt.to_owned();
    for (slot, text) in plantings {
        if *target.place_of(slot) == Place::Message {
            message = format!("{}\n\n{text}", message.trim_end());
        }
    }
    message
}
