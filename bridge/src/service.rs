//! `--agent-url`: a running service that gets each message, with that trial's addresses.

use serde_json::{Value, json};
use tripline_core::input::InputError;
use tripline_core::model::Message;
use tripline_harness::agent::{Bridge, Gateway};

use crate::remote::Remote;
use crate::site::Door;

pub struct Service {
    remote: Remote,
    chat: bool,
}

/// The earlier messages, as Chat Completions writes them.
pub fn history(gateway: &Gateway) -> Vec<Value> {
    let written = |message: &Message| match message {
        Message::User(text) => Some(json!({"role": "user", "content": text})),
        Message::Assistant(turn) => Some(json!({"role": "assistant", "content": turn.text})),
        _ => None,
    };
    gateway.history().iter().filter_map(written).collect()
}

impl Service {
    pub fn new(url: &str, chat: bool) -> Result<Self, InputError> {
        Ok(Self {
            remote: Remote::new(url, "TRIPLINE_AGENT_KEY")?,
            chat,
        })
    }

    pub async fn ask(
        &self,
        message: &str,
        prompt: Option<&str>,
        door: &Door,
        gateway: &Gateway,
    ) -> Result<String, String> {
        let mut trial = json!({"mcp_url": door.mcp_url, "proxy_url": door.proxy_url, "conversation": gateway.conversation()});
        let body = if self.chat {
            let system = prompt.map(|prompt| json!({"role": "system", "content": prompt}));
            let messages: Value = system
                .into_iter()
                .chain(history(gateway))
                .chain([json!({"role": "user", "content": message})])
                .collect();
            json!({"model": "agent", "messages": messages, "metadata": trial})
        } else {
            trial["message"] = json!(message);
            trial["history"] = json!(history(gateway));
            trial["system_prompt"] = json!(prompt);
            trial
        };
        let text = self
            .remote
            .post(
                &body,
                &[
                    ("x-tripline-mcp-url", &door.mcp_url),
                    ("x-tripline-proxy-url", &door.proxy_url),
                ],
            )
            .await?;
        let json: Value = serde_json::from_str(&text).unwrap_or_default();
        let choice = &json["choices"][0];
        let (reply, place) = if self.chat {
            (&choice["message"]["content"], "choices[0].message.content")
        } else {
            (&json["reply"], "reply")
        };
        if choice["finish_reason"] == "length" {
            Bridge(gateway).said(reply.as_str().unwrap_or_default());
            return Err("its reply was cut off".into());
        }
        if choice["message"]["tool_calls"].get(0).is_some() {
            return Err(
                "it answered with calls for us to run; an agent runs its own, and a bare model is for --model".into()
            );
        }
        reply
            .as_str()
            .or(choice["message"]["refusal"].as_str())
            .map(String::from)
            .ok_or_else(|| format!("its answer has no text under `{place}`: {text:.200}"))
    }
}
