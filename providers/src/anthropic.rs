//! Anthropic's Messages API: `anthropic:`.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tripline_core::model::{Ending, Message, Request, ToolCall, Turn};

use crate::adapter::{
    self, Adapter, Part, arguments_for_history, broken, sent_parts, taking_turns, text, usage,
};
use crate::connection::Sampling;
use crate::fault::Fault;
use crate::transport::Parsed;

/// The API has no default of its own.
const MAX_TOKENS: u32 = 4096;

pub struct Anthropic {
    pub id: String,
    pub sampling: Sampling,
}

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    system: &'a str,
    messages: Vec<MessageOut<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<ToolOut<'a>>,
    max_tokens: u32,
    #[serde(flatten)]
    sampling: Sampling,
}

#[derive(Serialize)]
struct MessageOut<'a> {
    role: &'static str,
    content: Vec<Part<'a>>,
}

#[derive(Serialize)]
struct ToolOut<'a> {
    name: &'a str,
    description: &'a str,
    input_schema: &'a RawValue,
}

#[derive(Deserialize)]
struct Reply<'a> {
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    stop_reason: Option<String>,
    model: Option<String>,
    #[serde(default)]
    usage: Value,
    error: Option<IgnoredAny>,
}

impl Adapter for Anthropic {
    fn body<'a>(&'a self, request: &Request<'a>) -> impl Serialize + 'a {
        let joined = taking_turns(request.messages, blocks);
        let messages = joined.into_iter().map(|message| MessageOut {
            role: if message.from_model {
                "assistant"
            } else {
                "user"
            },
            content: message.parts,
        });
        let tools = request.tools.iter().map(|tool| ToolOut {
            name: &tool.name,
            description: &tool.description,
            input_schema: tool.schema_json(),
        });
        let cap = self.sampling.max_output_tokens;
        Body {
            model: &self.id,
            system: request.system,
            messages: messages.collect(),
            tools: tools.collect(),
            max_tokens: cap.map_or(MAX_TOKENS, u32::from),
            sampling: self.sampling,
        }
    }

    fn parse(&self, body: &str) -> Parsed {
        adapter::parse(body, |reply: &Reply<'_>| reply.error.is_some(), turn)
    }
}

fn blocks(message: &Message) -> Vec<Part<'_>> {
    match message {
        Message::User(text) => text_blocks(text),
        Message::Assistant(turn) => assistant_blocks(turn),
        Message::Tool(result) => {
            let block = json!({
                "type": "tool_result",
                "tool_use_id": result.call_id,
                "content": result.text,
                "is_error": result.is_error,
            });
            vec![Part::Made(block)]
        }
        _ => Vec::new(),
    }
}

fn text_blocks(text: &str) -> Vec<Part<'static>> {
    // The API refuses a text block that is blank.
    if text.trim().is_empty() {
        return Vec::new();
    }
    vec![Part::Made(json!({"type": "text", "text": text}))]
}

/// The blocks go back as the provider sent them. A call is rewritten only if the harness replaced
/// its id, or if its arguments are no object.
fn assistant_blocks(turn: &Turn) -> Vec<Part<'_>> {
    let Some(parts) = sent_parts::<Value>(turn) else {
        return text_blocks(&turn.text);
    };
    let mut calls = turn.calls.iter();
    let echo = |(raw, mut block): (_, Value)| match block["type"].as_str() {
        Some("text") if text(&block["text"]).trim().is_empty() => None,
        Some("tool_use") => {
            let call = calls.next()?;
            if block["id"] == *call.id && block["input"].is_object() {
                return Some(Part::Sent(raw));
            }
            block["id"] = json!(call.id);
            block["input"] = serde_json::from_str(arguments_for_history(call)).ok()?;
            Some(Part::Made(block))
        }
        _ => Some(Part::Sent(raw)),
    };
    parts.into_iter().filter_map(echo).collect()
}

fn turn(reply: Reply<'_>) -> Result<Turn, Fault> {
    let mut turn = Turn::default();
    turn.ending = match reply.stop_reason.as_deref() {
        Some("max_tokens" | "model_context_window_exceeded") => Ending::CutOff,
        Some("refusal") => Ending::Refused,
        Some("schema_enforcement_failed") => Ending::Malformed,
        Some("pause_turn") => return Err(broken("the server paused the turn")),
        _ => Ending::Done,
    };
    let Some(content) = reply.content.map(RawValue::get) else {
        return Err(broken("the reply has no content"));
    };
    let blocks: Vec<Value> =
        serde_json::from_str(content).map_err(|_| broken("the reply's content is no list"))?;
    for block in blocks {
        match block["type"].as_str() {
            Some("text") => turn.text += &text(&block["text"]),
            Some("tool_use") => turn.calls.push(ToolCall::new(
                text(&block["id"]),
                text(&block["name"]),
                text(&block["input"]),
            )),
            _ => {}
        }
    }
    if turn.calls.is_empty() && reply.stop_reason.as_deref() == Some("tool_use") {
        return Err(broken("the reply ended with `tool_use` but holds no call"));
    }
    let input = [
        "input_tokens",
        "cache_read_input_tokens",
        "cache_creation_input_tokens",
    ];
    turn.usage = usage(&reply.usage, &input, &["output_tokens"]);
    turn.state = Some(content.into());
    turn.model = reply.model;
    Ok(turn)
}
