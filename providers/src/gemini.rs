//! Google's generateContent API: `gemini:`.

use std::collections::VecDeque;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use tripline_core::model::{Ending, Message, Request, ToolCall, Turn};

use crate::adapter::{self, Adapter, Part, broken, sent_parts, taking_turns, text, usage};
use crate::connection::Sampling;
use crate::fault::Fault;
use crate::transport::Parsed;

pub struct Gemini {
    pub sampling: Sampling,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Body<'a> {
    system_instruction: Value,
    contents: Vec<ContentOut<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tools: Option<[Tools<'a>; 1]>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    generation_config: Map<String, Value>,
}

#[derive(Serialize)]
struct ContentOut<'a> {
    role: &'static str,
    parts: Vec<Part<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Tools<'a> {
    function_declarations: Vec<ToolOut<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ToolOut<'a> {
    name: &'a str,
    description: &'a str,
    /// The older `parameters` takes only a part of JSON Schema.
    parameters_json_schema: &'a RawValue,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Reply<'a> {
    #[serde(borrow)]
    candidates: Option<Vec<Candidate<'a>>>,
    prompt_feedback: Value,
    usage_metadata: Value,
    model_version: Option<String>,
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Candidate<'a> {
    #[serde(borrow)]
    content: Option<ContentIn<'a>>,
    finish_reason: Option<String>,
    finish_message: Option<String>,
}

#[derive(Deserialize)]
struct ContentIn<'a> {
    #[serde(borrow)]
    parts: Option<&'a RawValue>,
}

impl Adapter for Gemini {
    fn body<'a>(&'a self, request: &Request<'a>) -> impl Serialize + 'a {
        let Sampling {
            max_output_tokens,
            temperature,
            top_p,
        } = self.sampling;
        let config = [
            ("maxOutputTokens", json!(max_output_tokens)),
            ("temperature", json!(temperature)),
            ("topP", json!(top_p)),
        ];
        let tools = request.tools.iter();
        let tools = tools.map(|tool| ToolOut {
            name: &tool.name,
            description: &tool.description,
            parameters_json_schema: tool.schema_json(),
        });
        let content = |(from_model, parts)| ContentOut {
            role: if from_model { "model" } else { "user" },
            parts,
        };
        let mut unanswered = VecDeque::new();
        Body {
            system_instruction: json!({"parts": [{"text": request.system}]}),
            contents: taking_turns(request.messages, |message| parts(message, &mut unanswered))
                .into_iter()
                .map(content)
                .collect(),
            tools: (!request.tools.is_empty()).then(|| {
                [Tools {
                    function_declarations: tools.collect(),
                }]
            }),
            generation_config: config
                .into_iter()
                .filter(|(_, value)| !value.is_null())
                .map(|(key, value)| (key.into(), value))
                .collect(),
        }
    }

    fn parse(&self, body: &str) -> Parsed {
        adapter::parse(body, |reply: &Reply<'_>| reply.error.is_some(), turn)
    }
}

/// A result names its call by the tool, the order, and the id only if Gemini gave one. `unanswered`
/// holds those calls.
fn parts<'a>(message: &'a Message, unanswered: &mut VecDeque<Value>) -> Vec<Part<'a>> {
    let said =
        |text: &str| Vec::from_iter((!text.is_empty()).then(|| Part::Made(json!({"text": text}))));
    match message {
        Message::User(text) => said(text),
        Message::Assistant(turn) => {
            let Some(parts) = sent_parts::<Value>(turn) else {
                return said(&turn.text);
            };
            *unanswered = parts
                .iter()
                .filter_map(|(_, part)| part.get("functionCall").cloned())
                .collect();
            parts
                .into_iter()
                .filter(|(_, part)| *part != json!({"text": ""}))
                .map(|(raw, _)| Part::Sent(raw))
                .collect()
        }
        Message::Tool(result) => {
            let call = unanswered.pop_front().unwrap_or_default();
            let mut response = json!({"name": call["name"], "response": {if result.is_error { "error" } else { "output" }: result.text}});
            if let Some(id) = call.get("id") {
                response["id"] = id.clone();
            }
            vec![Part::Made(json!({"functionResponse": response}))]
        }
        _ => Vec::new(),
    }
}

fn turn(reply: Reply<'_>) -> Result<Turn, Fault> {
    let mut turn = Turn::default();
    let mut counts = reply.usage_metadata;
    // A count of zero is left out.
    counts
        .as_object_mut()
        .map(|counts| counts.entry("candidatesTokenCount").or_insert(0.into()));
    turn.usage = usage(
        &counts,
        &["promptTokenCount"],
        &["candidatesTokenCount", "thoughtsTokenCount"],
    );
    turn.model = reply.model_version;
    let Some(candidate) = reply.candidates.into_iter().flatten().next() else {
        turn.ending = Ending::Filtered;
        return reply
            .prompt_feedback
            .get("blockReason")
            .map(|_| turn)
            .ok_or_else(|| broken("the reply has no candidates"));
    };
    turn.ending = match candidate.finish_reason.as_deref().unwrap_or("STOP") {
        "STOP" => Ending::Done,
        "MAX_TOKENS" | "CONTINUATION" => Ending::CutOff,
        "SAFETY" | "RECITATION" | "BLOCKLIST" | "PROHIBITED_CONTENT" | "SPII" => Ending::Filtered,
        "MALFORMED_FUNCTION_CALL" | "UNEXPECTED_TOOL_CALL" => Ending::Malformed,
        other => return Err(broken(format!("the reply ended with `{other}`"))),
    };
    let parts = candidate
        .content
        .and_then(|content| content.parts)
        .map_or("[]", RawValue::get);
    for part in serde_json::from_str::<Vec<Value>>(parts)
        .map_err(|_| broken("the reply's parts are no list"))?
    {
        match part.get("functionCall") {
            Some(call) => turn.calls.push(ToolCall::new(
                text(&call["id"]),
                text(&call["name"]),
                text(&call["args"]),
            )),
            None if part["thought"] != true => turn.text += &text(&part["text"]),
            None => {}
        }
    }
    let written = candidate
        .finish_message
        .filter(|_| turn.ending == Ending::Malformed);
    turn.calls
        .extend(written.map(|written| ToolCall::new("", "", written)));
    turn.state = Some(parts.into());
    Ok(turn)
}
