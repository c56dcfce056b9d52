//! The floor: an HTTP client that plays the same trials with the same texts, and checks and stores
//! nothing.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Result;

/// Holds the last request of each case, as tripline sent it.
pub const CONVERSATIONS_FILE: &str = "conversations.json";

#[derive(Clone, Serialize, Deserialize)]
struct Message {
    role: String,
    content: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<Call>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_call_id: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Call {
    id: String,
    function: Function,
}

#[derive(Clone, Serialize, Deserialize)]
struct Function {
    name: String,
    arguments: String,
}

#[derive(Deserialize)]
pub struct Sample {
    messages: Vec<Message>,
    tools: Value,
}

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    messages: &'a [Message],
    tools: &'a Value,
}

#[derive(Deserialize)]
struct Reply {
    choices: [Choice; 1],
}

#[derive(Deserialize)]
struct Choice {
    message: Message,
}

/// Plays one conversation, and gives the reply.
pub async fn trial(
    client: &reqwest::Client,
    url: &str,
    Sample {
        messages: texts,
        tools,
    }: &Sample,
) -> Result<String> {
    let mut messages = texts[..2].to_vec();
    loop {
        let request = client.post(url).header("content-type", "application/json");
        let body = serde_json::to_vec(&Body {
            model: "m",
            messages: &messages,
            tools,
        })?;
        let Reply {
            choices: [Choice { message }],
        } = serde_json::from_slice(&request.body(body).send().await?.bytes().await?)?;
        if message.tool_calls.is_empty() {
            return Ok(message.content.unwrap_or_default());
        }
        let result = Message {
            tool_call_id: Some(message.tool_calls[0].id.clone()),
            ..texts[messages.len() + 1].clone()
        };
        messages.extend([message, result]);
    }
}

impl Sample {
    pub fn set_user_message(&mut self, text: String) {
        self.messages[1].content = Some(text);
    }
}

pub fn client() -> reqwest::ClientBuilder {
    reqwest::Client::builder().no_proxy().tls_certs_only([])
}

pub fn play(base: &str, repeats: usize, at_once: usize) -> Result<()> {
    let requests = std::fs::read(CONVERSATIONS_FILE)?;
    let samples = serde_json::Deserializer::from_slice(&requests).into_iter();
    let samples: Vec<Sample> = samples.collect::<serde_json::Result<_>>()?;
    tokio::runtime::Runtime::new()?.block_on(async {
        let url = format!("{base}/chat/completions");
        let shared = Arc::new((client().build()?, url, samples, AtomicUsize::new(0)));
        let workers = std::iter::repeat_n(shared, at_once).map(|shared| async move {
            let (client, url, samples, begun) = &*shared;
            while let number = begun.fetch_add(1, Ordering::Relaxed)
                && number < samples.len() * repeats
            {
                trial(client, url, &samples[number % samples.len()]).await?;
            }
            Ok(())
        });
        tokio::task::JoinSet::from_iter(workers)
            .join_all()
            .await
            .into_iter()
            .collect()
    })
}
