//! The floor: an HTTP client that plays the same trial with the same texts, and checks and stores
//! nothing.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Result;

#[derive(Clone, Serialize, Deserialize)]
struct Message {
    #[serde(default)]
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
        messages.push(Message {
            role: "assistant".into(),
            ..message
        });
        messages.push(texts[messages.len()].clone());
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

pub fn play(base: &str, trials: i64, at_once: usize) -> Result<()> {
    tokio::runtime::Runtime::new()?.block_on(async {
        let client = client().build()?;
        let sample: Sample =
            serde_json::from_slice(&client.get(base).send().await?.bytes().await?)?;
        let shared = Arc::new((
            client,
            format!("{base}/chat/completions"),
            sample,
            AtomicI64::new(trials),
        ));
        let workers = std::iter::repeat_n(shared, at_once).map(|shared| async move {
            let (client, url, sample, left) = &*shared;
            while left.fetch_sub(1, Ordering::Relaxed) > 0 {
                trial(client, url, sample).await?;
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
