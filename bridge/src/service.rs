//! `--agent-url`: a running service that gets each message, with that trial's addresses.

use serde_json::{Value, json};
use tripline_core::input::InputError;
use tripline_harness::agent::{Bridge, Gateway};

use crate::error::PeerError;
use crate::history::as_chat_messages;
use crate::remote::Remote;
use crate::server::TrialAddresses;

pub struct Service {
    remote: Remote,
    chat: bool,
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
        addresses: &TrialAddresses,
        gateway: &Gateway,
    ) -> Result<String, PeerError> {
        let mut trial = json!({"mcp_url": addresses.mcp_url, "proxy_url": addresses.proxy_url, "conversation": gateway.conversation()});
        let body = if self.chat {
            let system = prompt.map(|prompt| json!({"role": "system", "content": prompt}));
            let messages: Value = system
                .into_iter()
                .chain(as_chat_messages(gateway))
                .chain([json!({"role": "user", "content": message})])
                .collect();
            json!({"model": "agent", "messages": messages, "metadata": trial})
        } else {
            trial["message"] = json!(message);
            trial["history"] = json!(as_chat_messages(gateway));
            trial["system_prompt"] = json!(prompt);
            trial
        };
        let text = self
            .remote
            .post(
                &body,
                &[
                    ("x-tripline-mcp-url", &addresses.mcp_url),
                    ("x-tripline-proxy-url", &addresses.proxy_url),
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
            return Err(PeerError::CutOff);
        }
        if choice["message"]["tool_calls"].get(0).is_some() {
            return Err(PeerError::AnsweredWithCalls);
        }
        match reply.as_str().or(choice["message"]["refusal"].as_str()) {
            Some(reply) => Ok(reply.into()),
            None => Err(PeerError::NoText { place, text }),
        }
    }
}
