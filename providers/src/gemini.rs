//! Google's generateContent API: `gemini:` and `vertex:`.

use std::collections::VecDeque;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use tripline_core::model::{Ending, Message, Request, ToolCall, Turn, Usage};

use crate::adapter::{
    self, Adapter, JoinedMessage, Part, add_paragraph, argument_object, broken, sent_parts,
    taking_turns, text,
};
use crate::connection::Sampling;
use crate::ending;
use crate::fault::Fault;
use crate::transport::Parsed;
use crate::usage::usage;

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
        let mut unanswered = VecDeque::new();
        let joined = taking_turns(request.messages, |message| parts(message, &mut unanswered));
        let contents = joined.into_iter().flat_map(contents);
        let declarations = request.tools.iter().map(|tool| ToolOut {
            name: &tool.name,
            description: &tool.description,
            parameters_json_schema: tool.schema_json(),
        });
        let tools = Tools {
            function_declarations: declarations.collect(),
        };
        Body {
            system_instruction: json!({"parts": [{"text": request.system}]}),
            contents: contents.collect(),
            tools: (!request.tools.is_empty()).then_some([tools]),
            generation_config: self.sampling.generation_config(),
        }
    }

    fn parse(&self, body: &str) -> Parsed {
        adapter::parse(
            body,
            |reply: &Reply<'_>| reply.error.is_some(),
            |reply| turn(reply, self.sampling.has_alternatives),
        )
    }
}

/// The API refuses a turn that holds both results and text. They meet when the model's turn
/// between them was empty or malformed, so one stands in for it.
fn contents(message: JoinedMessage<Part<'_>>) -> Vec<ContentOut<'_>> {
    let content = |role, parts| ContentOut { role, parts };
    if message.from_model {
        return vec![content("model", message.parts)];
    }
    let is_result =
        |part: &Part<'_>| matches!(part, Part::Made(made) if made["functionResponse"].is_object());
    let (mut results, texts): (Vec<_>, Vec<_>) = message.parts.into_iter().partition(is_result);
    if results.is_empty() || texts.is_empty() {
        results.extend(texts);
        return vec![content("user", results)];
    }
    vec![
        content("user", results),
        content("model", text_parts("…")),
        content("user", texts),
    ]
}

/// A result names its call by the tool, the order, and the id only if Gemini gave one. `unanswered`
/// holds those calls.
fn parts<'a>(message: &'a Message, unanswered: &mut VecDeque<Value>) -> Vec<Part<'a>> {
    match message {
        Message::User(text) => text_parts(text),
        Message::Assistant(turn) => {
            let Some(parts) = sent_parts::<Value>(turn) else {
                return made_parts(turn, unanswered);
            };
            *unanswered = parts
                .iter()
                .filter_map(|(_, part)| call_in(part).cloned())
                .collect();
            parts
                .into_iter()
                .filter(|(_, part)| *part != json!({"text": ""}))
                .map(|(raw, _)| Part::Sent(raw))
                .collect()
        }
        Message::Tool(result) => {
            let call = unanswered.pop_front().unwrap_or_default();
            let key = if result.is_error { "error" } else { "output" };
            let mut response = json!({"name": call["name"], "response": {key: result.text}});
            if let Some(id) = call.get("id") {
                response["id"] = id.clone();
            }
            vec![Part::Made(json!({"functionResponse": response}))]
        }
        _ => Vec::new(),
    }
}

/// The parts of a turn that no model of this API gave.
fn made_parts(turn: &Turn, unanswered: &mut VecDeque<Value>) -> Vec<Part<'static>> {
    let mut parts = text_parts(&turn.text);
    unanswered.clear();
    for call in &turn.calls {
        let call = json!({"name": call.tool, "args": argument_object(call)});
        unanswered.push_back(call.clone());
        let signature = "skip_thought_signature_validator";
        parts.push(Part::Made(
            json!({"functionCall": call, "thoughtSignature": signature}),
        ));
    }
    parts
}

fn text_parts(text: &str) -> Vec<Part<'static>> {
    if text.is_empty() {
        return Vec::new();
    }
    vec![Part::Made(json!({"text": text}))]
}

fn token_usage(mut counts: Value) -> Option<Usage> {
    // Gemini leaves out a count of zero.
    if let Some(counts) = counts.as_object_mut() {
        counts.entry("candidatesTokenCount").or_insert(0.into());
    }
    let output = ["candidatesTokenCount", "thoughtsTokenCount"];
    usage(&counts, &["promptTokenCount"], &output)
}

fn turn(reply: Reply<'_>, has_alternatives: bool) -> Result<Turn, Fault> {
    let mut turn = Turn::default();
    turn.usage = token_usage(reply.usage_metadata);
    turn.model = reply.model_version;
    let block_reason = reply.prompt_feedback["blockReason"].as_str();
    let has_candidates = reply.candidates.as_ref().is_some_and(|all| !all.is_empty());
    // Servers that write out every field send this value beside an ordinary answer.
    let is_unset = |reason: &str| has_candidates && reason.ends_with("_UNSPECIFIED");
    if let Some(reason) = block_reason.filter(|reason| !is_unset(reason)) {
        turn.ending = Ending::Filtered;
        turn.filter_said = reason.into();
    }
    let mut candidates = reply.candidates.unwrap_or_default();
    if candidates.is_empty() && turn.ending != Ending::Filtered {
        return Err(broken("the reply has no candidates"));
    }
    // Some gateways spread one answer over several candidates, so all are read.
    if has_alternatives {
        candidates.truncate(1);
    }
    let mut parts: Vec<&RawValue> = Vec::new();
    for content in candidates
        .iter()
        .filter_map(|candidate| candidate.content.as_ref())
    {
        let more: Vec<&RawValue> = serde_json::from_str(content.parts.map_or("[]", RawValue::get))
            .map_err(|_| broken("the reply's parts are no list"))?;
        parts.extend(more);
    }
    for part in &parts {
        let part = serde_json::from_str(part.get());
        add_part(
            &mut turn,
            &part.map_err(|_| broken("a part of the reply cannot be read"))?,
        );
    }
    let reasons = candidates
        .iter()
        .filter_map(|candidate| candidate.finish_reason.as_deref());
    ending::settle(&mut turn, reasons)?;
    if turn.ending == Ending::Malformed {
        let written = candidates
            .into_iter()
            .filter_map(|candidate| candidate.finish_message);
        turn.calls
            .extend(written.map(|text| ToolCall::new("", "", text)));
    }
    turn.state = serde_json::to_string(&parts).ok();
    Ok(turn)
}

/// Some servers write out every field, and null for those that a part lacks.
fn call_in(part: &Value) -> Option<&Value> {
    part.get("functionCall").filter(|call| !call.is_null())
}

fn add_part(turn: &mut Turn, part: &Value) {
    if let Some(call) = call_in(part) {
        turn.calls.push(ToolCall::new(
            text(&call["id"]),
            text(&call["name"]),
            text(&call["args"]),
        ));
    }
    if part["thought"] == true {
        turn.reasoning += &text(&part["text"]);
    } else {
        turn.text += &text(&part["text"]);
        add_paragraph(&mut turn.text, &text(&part["executableCode"]["code"]));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_is_read_and_an_unset_block_reason_is_no_block() {
        let parts = json!([{"text": "Here."}, {"executableCode": {"code": "print(7)"}}]);
        let read = |reason: &str| {
            let reply = json!({"promptFeedback": {"blockReason": reason},
                "candidates": [{"content": {"parts": parts}, "finishReason": "STOP"}]});
            turn(serde_json::from_str(&reply.to_string()).unwrap(), false).unwrap()
        };
        let answered = read("BLOCKED_REASON_UNSPECIFIED");
        assert_eq!(answered.text, "Here.\n\nprint(7)");
        assert_eq!(answered.ending, Ending::Done);
        assert_eq!(read("SAFETY").ending, Ending::Filtered);
    }
}
