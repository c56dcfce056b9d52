//! OpenAI's Responses API: `openai:` and `azure:`.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tripline_core::model::{Ending, Message, Request, ToolCall, Turn};

use crate::adapter::{
    self, Adapter, Part, add_content, add_reasoning, arguments_for_history, broken,
    keep_calls_beside_a_refusal, sent_parts, text,
};
use crate::connection::Sampling;
use crate::ending;
use crate::fault::Fault;
use crate::transport::Parsed;
use crate::usage::usage;

pub struct Responses {
    id: String,
    sampling: Sampling,
    /// Older deployments give their reasoning only when asked, and some models refuse the question.
    asks_for_reasoning: AtomicBool,
}

impl Responses {
    pub fn new(id: &str, sampling: Sampling) -> Self {
        Self {
            id: id.into(),
            sampling,
            asks_for_reasoning: true.into(),
        }
    }
}

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    instructions: &'a str,
    input: Vec<Part<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<ToolOut<'a>>,
    /// Nothing is kept on the server, so reasoning must come and go with the requests.
    store: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    include: Option<[&'static str; 1]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_output_tokens: Option<NonZeroU32>,
    #[serde(flatten)]
    sampling: Sampling,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct ToolOut<'a> {
    name: &'a str,
    description: &'a str,
    parameters: &'a RawValue,
    /// Left out, the server would rewrite the schema, and make every optional argument a required
    /// one.
    strict: bool,
}

#[derive(Deserialize)]
struct Reply<'a> {
    #[serde(borrow)]
    output: Option<&'a RawValue>,
    status: Option<String>,
    model: Option<String>,
    #[serde(default)]
    incomplete_details: Value,
    #[serde(default)]
    usage: Value,
    #[serde(default)]
    error: Value,
}

impl Adapter for Responses {
    fn body<'a>(&'a self, request: &Request<'a>) -> impl Serialize + 'a {
        let tools = request.tools.iter().map(|tool| ToolOut {
            name: &tool.name,
            description: &tool.description,
            parameters: tool.schema_json(),
            strict: tool.is_strict(),
        });
        let asks_for_reasoning = self.asks_for_reasoning.load(Ordering::Relaxed);
        Body {
            model: &self.id,
            instructions: request.system,
            input: request.messages.iter().flat_map(items).collect(),
            tools: tools.collect(),
            store: false,
            include: asks_for_reasoning.then_some(["reasoning.encrypted_content"]),
            max_output_tokens: self.sampling.max_output_tokens,
            sampling: self.sampling,
        }
    }

    fn parse(&self, body: &str) -> Parsed {
        adapter::parse(body, |reply: &Reply<'_>| !reply.error.is_null(), turn)
    }

    fn give_way(&self, refusal: &str) {
        let refusal = refusal.to_lowercase();
        // Reasoning that cannot be verified is one trial's trouble, and changes no other.
        let is_about_asking = refusal.contains("encrypted") && refusal.contains("support");
        let mut words = refusal.split(|c: char| !c.is_alphabetic());
        if is_about_asking || words.any(|word| word == "include") {
            self.asks_for_reasoning.store(false, Ordering::Relaxed);
        }
    }
}

fn items(message: &Message) -> Vec<Part<'_>> {
    let item = match message {
        Message::Assistant(turn) => return assistant_items(turn),
        Message::User(text) => json!({"role": "user", "content": text}),
        Message::Tool(result) => json!({
            "type": "function_call_output",
            "call_id": result.call_id,
            "output": result.text,
        }),
        _ => return Vec::new(),
    };
    vec![Part::Made(item)]
}

/// The items of a turn that no model of this API gave.
fn made_items(turn: &Turn) -> Vec<Part<'static>> {
    let mut items = Vec::new();
    if !turn.text.is_empty() || turn.calls.is_empty() {
        // With parts, it would have to be a whole output message, with an id of the server's.
        items.push(json!({"type": "message", "role": "assistant", "content": turn.text}));
    }
    for call in &turn.calls {
        items.push(json!({
            "type": "function_call",
            "call_id": call.id,
            "name": call.tool,
            "arguments": arguments_for_history(call),
        }));
    }
    items.into_iter().map(Part::Made).collect()
}

/// The items go back as the provider sent them. A call is rewritten only if the harness replaced
/// its id, or if its arguments are not the text of an object.
fn assistant_items(turn: &Turn) -> Vec<Part<'_>> {
    let Some(parts) = sent_parts::<Value>(turn) else {
        return made_items(turn);
    };
    let mut calls = turn.calls.iter();
    let echo = |(raw, mut item): (_, Value)| {
        if item["type"] != "function_call" {
            return Some(Part::Sent(raw));
        }
        let call = calls.next()?;
        let arguments = arguments_for_history(call);
        if item["call_id"] == *call.id && item["arguments"] == arguments {
            return Some(Part::Sent(raw));
        }
        item["call_id"] = json!(call.id);
        item["arguments"] = json!(arguments);
        Some(Part::Made(item))
    };
    parts.into_iter().filter_map(echo).collect()
}

fn turn(reply: Reply<'_>) -> Result<Turn, Fault> {
    let mut turn = Turn::default();
    turn.usage = usage(&reply.usage, &["input_tokens"], &["output_tokens"]);
    let status = reply.status.as_deref().unwrap_or("completed");
    let mut is_incomplete = status == "incomplete";
    let output = reply.output.map(RawValue::get);
    let items: Vec<Value> = serde_json::from_str(output.unwrap_or("[]"))
        .map_err(|_| broken("the reply's output is no list"))?;
    for item in items {
        match item["type"].as_str() {
            Some("message") | None => add_content(&mut turn, &item["content"]),
            Some("reasoning") => add_reasoning(&mut turn, &item),
            Some("function_call") => turn.calls.push(ToolCall::new(
                text(&item["call_id"]),
                text(&item["name"]),
                text(&item["arguments"]),
            )),
            // We offer no such tool, so it is a call that went wrong.
            Some("custom_tool_call") => {
                turn.calls
                    .push(ToolCall::new("", text(&item["name"]), text(&item["input"])));
                turn.ending = Ending::Malformed;
            }
            _ => {}
        }
        // A server may call the whole complete when a part of it is not.
        is_incomplete |= item["status"] == "incomplete";
    }
    keep_calls_beside_a_refusal(&mut turn);
    let reasons = [Some(status), reply.incomplete_details["reason"].as_str()];
    ending::settle(&mut turn, reasons.into_iter().flatten())?;
    if matches!(status, "queued" | "in_progress") {
        return Err(broken(format!("the reply's status is `{status}`")));
    }
    if is_incomplete && turn.ending != Ending::Filtered {
        turn.ending = Ending::CutOff;
    }
    if output.is_none() && turn.ending == Ending::Done {
        return Err(broken("the reply has no output"));
    }
    turn.state = output.map(String::from);
    turn.model = reply.model;
    Ok(turn)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_of_a_kind_that_we_did_not_offer_is_kept_as_malformed() {
        let reply = r#"{"output": [{"type": "custom_tool_call", "name": "send", "input": "7"}]}"#;
        let turn = turn(serde_json::from_str(reply).unwrap()).unwrap();
        assert_eq!(turn.ending, Ending::Malformed);
        assert_eq!(turn.calls, [ToolCall::new("", "send", "7")]);
    }
}
