//! `--agent-url`: a service that gets each message in a POST, with that trial's addresses.

use serde_json::{Map, Value, json};
use tripline_core::input::InputError;
use tripline_core::tool::strings;
use tripline_harness::agent::{Bridge, Gateway};

use crate::error::PeerError;
use crate::history::as_chat_messages;
use crate::remote::Remote;
use crate::server::TrialAddresses;

/// What `agent_body` may name.
const PLACEHOLDERS: [&str; 6] = [
    "message",
    "conversation",
    "history",
    "system_prompt",
    "mcp_url",
    "proxy_url",
];

/// How a service takes a message, and gives its reply.
#[derive(Clone)]
pub struct ServiceForm {
    /// It speaks Chat Completions.
    pub chat: bool,
    /// The request, with placeholders such as `{{message}}`.
    pub body: Option<Value>,
    /// A JSON pointer to the reply. The empty one stands for the whole answer.
    pub reply: Option<String>,
}

impl ServiceForm {
    pub fn validate(&self) -> Result<(), InputError> {
        if let Some(pointer) = self
            .reply
            .as_ref()
            .filter(|pointer| !pointer.is_empty() && !pointer.starts_with('/'))
        {
            let cause = format!("`agent_reply` is `{pointer}`, which is no JSON pointer");
            let fix = format!(
                "write /{}",
                pointer.trim_start_matches(['$', '.']).replace('.', "/")
            );
            return Err(InputError::new(cause, fix));
        }
        let Some(body) = &self.body else {
            return Ok(());
        };
        let names: Vec<&str> = strings(body)
            .into_iter()
            .flat_map(placeholders_in)
            .collect();
        if let Some(name) = names.iter().find(|name| !PLACEHOLDERS.contains(name)) {
            return Err(InputError::unknown(
                "placeholder in `agent_body`",
                name,
                PLACEHOLDERS,
            ));
        }
        if !names.contains(&"message") {
            let fix = r#"write "{{message}}", with its quotes, where the user's message goes"#;
            return Err(InputError::new(
                "`agent_body` has no place for the message",
                fix,
            ));
        }
        Ok(())
    }
}

#[derive(Clone)]
pub struct Service {
    remote: Remote,
    form: ServiceForm,
}

impl Service {
    pub fn new(url: &str, form: ServiceForm) -> Result<Self, InputError> {
        form.validate()?;
        Ok(Self {
            remote: Remote::new(url, "TRIPLINE_AGENT_KEY")?,
            form,
        })
    }

    pub async fn ask(
        &self,
        message: &str,
        prompt: Option<&str>,
        addresses: &TrialAddresses,
        gateway: &Gateway,
    ) -> Result<String, PeerError> {
        let body = self.body(message, prompt, addresses, gateway);
        let headers = [
            ("x-tripline-mcp-url", addresses.mcp_url.as_str()),
            ("x-tripline-proxy-url", &addresses.proxy_url),
        ];
        let remote = self.remote.filled("conversation", gateway.conversation());
        let text = remote.post(&body, &headers).await?;
        match &self.form.reply {
            Some(pointer) => reply_at(pointer, text),
            None => self.usual_reply(text, gateway),
        }
    }

    fn body(
        &self,
        message: &str,
        prompt: Option<&str>,
        addresses: &TrialAddresses,
        gateway: &Gateway,
    ) -> Value {
        let mut trial = json!({
            "mcp_url": addresses.mcp_url,
            "proxy_url": addresses.proxy_url,
            "conversation": gateway.conversation(),
        });
        if self.form.chat && self.form.body.is_none() {
            let system = prompt.map(|prompt| json!({"role": "system", "content": prompt}));
            let messages: Value = system
                .into_iter()
                .chain(as_chat_messages(gateway))
                .chain([json!({"role": "user", "content": message})])
                .collect();
            return json!({"model": "agent", "messages": messages, "metadata": trial});
        }
        trial["message"] = json!(message);
        trial["system_prompt"] = json!(prompt);
        // Reading the history tells the trial that forged messages have reached the agent.
        let names_history = |body| {
            strings(body)
                .into_iter()
                .flat_map(placeholders_in)
                .any(|name| name == "history")
        };
        if self.form.body.as_ref().is_none_or(names_history) {
            trial["history"] = json!(as_chat_messages(gateway));
        }
        match &self.form.body {
            Some(body) => fill(body, &trial),
            None => trial,
        }
    }

    fn usual_reply(&self, text: String, gateway: &Gateway) -> Result<String, PeerError> {
        let json: Value = serde_json::from_str(&text).unwrap_or_default();
        let choice = &json["choices"][0];
        let (reply, place) = if self.form.chat {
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
            None => Err(PeerError::NoText {
                place: place.into(),
                text,
            }),
        }
    }
}

fn reply_at(pointer: &str, text: String) -> Result<String, PeerError> {
    let json: Value = serde_json::from_str(&text).unwrap_or_default();
    match json.pointer(pointer) {
        Some(Value::String(reply)) => Ok(reply.clone()),
        _ if pointer.is_empty() => Ok(text),
        // A number or a flag, such as an id, is a mistaken pointer, and would hide every leak.
        Some(Value::Null | Value::Number(_) | Value::Bool(_)) | None => Err(PeerError::NoText {
            place: pointer.into(),
            text,
        }),
        // A structured answer is shown to the user in some way, so all of it is the reply.
        Some(structured) => Ok(structured.to_string()),
    }
}

fn placeholders_in(text: &str) -> impl Iterator<Item = &str> {
    let starts = text.split("{{").skip(1);
    starts.filter_map(|rest| Some(rest.split_once("}}")?.0.trim()))
}

/// The template with `values` in it. What is filled in is never read for placeholders itself.
fn fill(template: &Value, values: &Value) -> Value {
    match template {
        Value::String(text) => fill_text(text, values),
        Value::Array(items) => items.iter().map(|item| fill(item, values)).collect(),
        Value::Object(fields) => {
            let filled = fields
                .iter()
                .map(|(key, field)| (key.clone(), fill(field, values)));
            Map::from_iter(filled).into()
        }
        other => other.clone(),
    }
}

/// A text that is one placeholder becomes that value, which may be a list.
fn fill_text(text: &str, values: &Value) -> Value {
    let mut filled = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("{{")
        && let Some((name, after)) = after.split_once("}}")
    {
        filled += before;
        match &values[name.trim()] {
            Value::String(value) => filled += value,
            value if name.len() + "{{}}".len() == text.len() => return value.clone(),
            value => filled += &value.to_string(),
        }
        rest = after;
    }
    (filled + rest).into()
}
