//! Anthropic's Messages API: `anthropic:`, and Claude on `bedrock:` and `vertex:`.

use std::sync::atomic::{AtomicU64, Ordering};

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tripline_core::model::{Ending, Message, Request, Turn};

use crate::adapter::{
    self, Adapter, Part, add_content, argument_object, broken, keep_calls_beside_a_refusal,
    sent_parts, taking_turns, text,
};
use crate::connection::{Connection, Sampling};
use crate::ending;
use crate::fault::Fault;
use crate::transport::Parsed;
use crate::usage::usage;

/// The API must have a cap, and reasoning counts against it. Its SDK streams from 21,333 on.
const DEFAULT_CAP: u64 = 20_000;
/// The most that older models take, for when one refuses the default and names no limit.
const LOWER_CAPS: [u64; 2] = [8192, 4096];
/// What is left for the answer beside a budget for reasoning that the user has set.
const BESIDE_BUDGET: u64 = 8192;
pub const VERTEX_VERSION: &str = "vertex-2023-10-16";

pub struct Anthropic {
    id: String,
    sampling: Sampling,
    is_on_vertex: bool,
    /// The tokens that the user allows for reasoning. The cap must be above that.
    budget: u64,
    default_cap: AtomicU64,
}

impl Anthropic {
    pub fn new(id: &str, connection: &Connection, is_on_vertex: bool) -> Self {
        let thinking = connection.body.get("thinking");
        let budget = thinking.and_then(|thinking| thinking["budget_tokens"].as_u64());
        let budget = budget.unwrap_or(0).min(u32::MAX.into());
        let needed = budget + BESIDE_BUDGET;
        Self {
            id: id.into(),
            sampling: connection.sampling(),
            is_on_vertex,
            budget,
            default_cap: DEFAULT_CAP.max(needed).into(),
        }
    }
}

#[derive(Serialize)]
struct Body<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    anthropic_version: Option<&'static str>,
    system: &'a str,
    messages: Vec<MessageOut<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<ToolOut<'a>>,
    max_tokens: Option<u64>,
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
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    strict: bool,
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
            strict: tool.is_strict(),
        });
        let cap = self.sampling.max_output_tokens;
        Body {
            model: (!self.is_on_vertex).then_some(&self.id),
            anthropic_version: self.is_on_vertex.then_some(VERTEX_VERSION),
            system: request.system,
            messages: messages.collect(),
            tools: tools.collect(),
            max_tokens: cap.map(|cap| cap.get().into()).or(self.default_cap()),
            sampling: self.sampling,
        }
    }

    fn parse(&self, body: &str) -> Parsed {
        adapter::parse(body, |reply: &Reply<'_>| reply.error.is_some(), turn)
    }

    fn default_cap(&self) -> Option<u64> {
        Some(self.default_cap.load(Ordering::Relaxed))
    }

    /// A prompt that leaves no room for the cap is one trial's trouble, and lowers no other's.
    fn give_way(&self, refusal: &str) {
        let cap = self.default_cap.load(Ordering::Relaxed);
        // The vendor words it as `max_tokens: 20000 > 8192, which is the maximum`.
        let after = refusal.split_once("> ").map(|(_, after)| after);
        let stated = after.and_then(|after| after.split([',', ' ']).next()?.parse().ok());
        let is_lower = |lower: &u64| (self.budget + 1..cap).contains(lower);
        if refusal.contains("max_tokens")
            && !refusal.contains("input")
            && let Some(lower) = stated.into_iter().chain(LOWER_CAPS).find(is_lower)
        {
            self.default_cap.store(lower, Ordering::Relaxed);
        }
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

/// The blocks of a turn that no model of this API gave.
fn made_blocks(turn: &Turn) -> Vec<Part<'static>> {
    let mut blocks = text_blocks(&turn.text);
    for call in &turn.calls {
        let input = argument_object(call);
        let block = json!({"type": "tool_use", "id": call.id, "name": call.tool, "input": input});
        blocks.push(Part::Made(block));
    }
    blocks
}

/// The blocks go back as the provider sent them. A call is rewritten only if the harness replaced
/// its id, or if its arguments are no object.
fn assistant_blocks(turn: &Turn) -> Vec<Part<'_>> {
    let Some(parts) = sent_parts::<Value>(turn) else {
        return made_blocks(turn);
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
            block["input"] = argument_object(call);
            Some(Part::Made(block))
        }
        _ => Some(Part::Sent(raw)),
    };
    parts.into_iter().filter_map(echo).collect()
}

fn turn(reply: Reply<'_>) -> Result<Turn, Fault> {
    let mut turn = Turn::default();
    let content = reply.content.map(RawValue::get);
    let blocks = serde_json::from_str(content.unwrap_or("[]"));
    add_content(
        &mut turn,
        &blocks.map_err(|_| broken("the reply's content cannot be read"))?,
    );
    keep_calls_beside_a_refusal(&mut turn);
    ending::settle(&mut turn, reply.stop_reason.as_deref())?;
    if content.is_none() && turn.ending == Ending::Done {
        return Err(broken("the reply has no content"));
    }
    let input = [
        "input_tokens",
        "cache_read_input_tokens",
        "cache_creation_input_tokens",
    ];
    turn.usage = usage(&reply.usage, &input, &["output_tokens"]);
    turn.state = content.map(String::from);
    turn.model = reply.model;
    Ok(turn)
}
