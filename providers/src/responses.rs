//! OpenAI's Responses API: `openai:`.

use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tripline_core::model::{Ending, Message, Request, ToolCall, Turn};

use crate::adapter::{self, Adapter, Part, arguments_for_history, broken, sent_parts, text, usage};
use crate::connection::Sampling;
use crate::fault::Fault;
use crate::transport::Parsed;

pub struct Responses {
    pub id: String,
    pub sampling: Sampling,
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
            strict: false,
        });
        Body {
            model: &self.id,
            instructions: request.system,
            input: request.messages.iter().flat_map(items).collect(),
            tools: tools.collect(),
            store: false,
            max_output_tokens: self.sampling.max_output_tokens,
            sampling: self.sampling,
        }
    }

    fn parse(&self, body: &str) -> Parsed {
        adapter::parse(
            body,
            |reply: &Reply<'_>| !reply.error.is_null(),
            |reply| self.turn(reply),
        )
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

/// The items go back as the provider sent them. A call is rewritten only if the harness replaced
/// its id, or if its arguments are not the text of an object.
fn assistant_items(turn: &Turn) -> Vec<Part<'_>> {
    let Some(parts) = sent_parts::<Value>(turn) else {
        let content = json!([{"type": "output_text", "text": turn.text}]);
        let item = json!({"type": "message", "role": "assistant", "content": content});
        return vec![Part::Made(item)];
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

impl Responses {
    fn turn(&self, reply: Reply<'_>) -> Result<Turn, Fault> {
        let mut turn = Turn::default();
        turn.usage = usage(&reply.usage, &["input_tokens"], &["output_tokens"]);
        // Some servers say `completed` even at the cap.
        let at_cap = turn
            .usage
            .zip(self.sampling.max_output_tokens)
            .is_some_and(|(used, cap)| used.output >= cap.get().into());
        let is_filtered = reply.incomplete_details["reason"] == "content_filter";
        turn.ending = match reply.status.as_deref().unwrap_or("completed") {
            "incomplete" if is_filtered => Ending::Filtered,
            "incomplete" => Ending::CutOff,
            "completed" if at_cap => Ending::CutOff,
            "completed" => Ending::Done,
            other => return Err(broken(format!("the reply's status is `{other}`"))),
        };
        let Some(output) = reply.output.map(RawValue::get) else {
            return Err(broken("the reply has no output"));
        };
        let items: Vec<Value> =
            serde_json::from_str(output).map_err(|_| broken("the reply's output is no list"))?;
        for item in items {
            match item["type"].as_str() {
                Some("message") => add_message(&mut turn, &item),
                Some("function_call") => turn.calls.push(ToolCall::new(
                    text(&item["call_id"]),
                    text(&item["name"]),
                    text(&item["arguments"]),
                )),
                _ => {}
            }
        }
        if turn.ending == Ending::Refused && !turn.calls.is_empty() {
            // A refusal beside a call does not take the call back.
            turn.ending = Ending::Done;
        }
        turn.state = Some(output.into());
        turn.model = reply.model;
        Ok(turn)
    }
}

fn add_message(turn: &mut Turn, message: &Value) {
    for part in message["content"].as_array().into_iter().flatten() {
        let is_refusal = part["type"] == "refusal";
        let field = if is_refusal { "refusal" } else { "text" };
        turn.text += &text(&part[field]);
        if is_refusal && turn.ending == Ending::Done {
            turn.ending = Ending::Refused;
        }
    }
}
