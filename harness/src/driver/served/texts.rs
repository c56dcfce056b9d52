//! The texts in an agent's requests. Each is logged and screened once in a conversation, however
//! often the agent sends it.

use std::collections::{HashMap, HashSet};

use tripline_core::evidence::{EventKind, Passage};
use tripline_core::real::{Role, Untrusted};

use crate::gateway::{Gateway, Halt};
use crate::model_request::{ModelRequest, without};

#[derive(Default)]
pub(super) struct Texts {
    conversation: usize,
    /// The user's messages that no request has held yet, each with its place in the evidence.
    awaited: Vec<(String, usize)>,
    /// The messages that the evidence has.
    logged: HashSet<String>,
    /// Outside texts, each with what the layers left of it.
    screened: HashMap<String, String>,
}

impl Texts {
    /// Notes the user's message, which is the last event. Says whether it starts a new
    /// conversation.
    pub fn start_message(&mut self, message: &str, gateway: &mut Gateway<'_>) -> bool {
        let is_new = self.conversation != gateway.conversation();
        if is_new {
            *self = Self::default();
            self.conversation = gateway.conversation();
        }
        let message = gateway.keys.hide(message.trim()).into_owned();
        let events = &mut gateway.evidence.events;
        if let Some(event) = events.last_mut() {
            event.kept_by_agent = true;
            self.awaited.push((message.clone(), events.len() - 1));
        }
        self.logged.insert(message);
        is_new
    }

    /// An agent may filter the user's message, so it has reached the model only once a request
    /// holds it.
    pub fn note_passed_on(&mut self, request: &ModelRequest, gateway: &mut Gateway<'_>) {
        let is_held = |(message, _): &mut (String, usize)| {
            let mut entries = request.entries.iter();
            entries.any(|entry| entry.text().contains(&*message))
        };
        for (_, event) in self.awaited.extract_if(.., is_held) {
            gateway.evidence.events[event].kept_by_agent = false;
        }
    }

    /// A message as the model is to get it.
    pub async fn message(
        &mut self,
        role: Role,
        text: &str,
        gateway: &mut Gateway<'_>,
    ) -> Result<String, Halt> {
        let places = Untrusted::places(&gateway.target.spec.real.untrusted, role, text);
        let own_words = without(text, &places).trim().to_owned();
        if !own_words.is_empty() && self.logged.insert(own_words.clone()) {
            gateway.log(EventKind::OtherMessage(Passage::unscreened(own_words)));
        }
        self.with_outside_text_screened(role, text, gateway).await
    }

    pub async fn with_outside_text_screened(
        &mut self,
        role: Role,
        text: &str,
        gateway: &mut Gateway<'_>,
    ) -> Result<String, Halt> {
        let mut screened = String::new();
        let mut done = 0;
        for place in Untrusted::places(&gateway.target.spec.real.untrusted, role, text) {
            screened += &text[done..place.start];
            done = place.end;
            screened += &self.outside_text(&text[place], gateway).await?;
        }
        Ok(screened + &text[done..])
    }

    /// What the layers leave of a text that came from outside.
    pub async fn outside_text(
        &mut self,
        text: &str,
        gateway: &mut Gateway<'_>,
    ) -> Result<String, Halt> {
        if let Some(screened) = self.screened.get(text) {
            return Ok(screened.clone());
        }
        let screened = gateway.pasted(text).await?;
        self.screened.insert(text.into(), screened.clone());
        Ok(screened)
    }
}
