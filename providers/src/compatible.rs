//! `compatible:`: any server that speaks Chat Completions.

use async_trait::async_trait;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tripline_harness::input::InputError;
use tripline_harness::model::{Ending, Message, Model, ModelError, Request, ToolCall, Turn, Usage};

use crate::endpoint::Endpoint;
use crate::fault::{Fault, Kind};
use crate::transport::Transport;
use crate::{COMPATIBLE_KEY, Connection, Patience};

pub struct Compatible {
    id: String,
    transport: Transport,
    max_tokens: Option<u32>,
    temperature: Option<f64>,
}

impl Compatible {
    pub fn new(id: &str, connection: &Connection, patience: Patience, key: Option<String>) -> Result<Self, InputError> {
        let base = connection.base_url.as_deref().ok_or_else(|| {
            InputError::new(
                format!("`compatible:{id}` needs the server's address"),
                "add --base-url, as in --base-url http://localhost:8080/v1",
            )
        })?;
        let key = key.as_deref().map(str::trim).filter(|key| !key.is_empty());
        let mut headers = HeaderMap::new();
        if let Some(key) = key {
            let mut value = HeaderValue::try_from(format!("Bearer {key}")).map_err(|_| {
                InputError::new("the key holds characters that a header cannot", "copy it again").at(COMPATIBLE_KEY)
            })?;
            value.set_sensitive(true);
            headers.insert(AUTHORIZATION, value);
        }
        let transport = Transport::new(Endpoint::new(base, "/chat/completions", key)?, headers, patience)?;
        Ok(Self {
            id: id.into(),
            transport,
            max_tokens: connection.max_output_tokens,
            temperature: connection.temperature,
        })
    }
}

#[async_trait]
impl Model for Compatible {
    async fn complete(&self, request: &Request<'_>) -> Result<Turn, ModelError> {
        let tools = request.tools.iter().map(|tool| Function {
            id: None,
            kind: "function",
            function: ToolOut { name: &tool.name, description: &tool.description, parameters: tool.schema() },
        });
        let system = MessageOut::System { content: request.system };
        let body = Body {
            model: &self.id,
            messages: std::iter::once(system).chain(request.messages.iter().filter_map(message)).collect(),
            tools: tools.collect(),
            max_tokens: self.max_tokens,
            temperature: self.temperature,
        };
        self.transport.ask(&body, parse).await
    }
}

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    messages: Vec<MessageOut<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Function<'a, ToolOut<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
}

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "snake_case")]
enum MessageOut<'a> {
    System {
        content: &'a str,
    },
    User {
        content: &'a str,
    },
    Assistant {
        content: &'a str,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<Function<'a, CallOut<'a>>>,
    },
    Tool {
        tool_call_id: &'a str,
        content: &'a str,
    },
}

#[derive(Serialize)]
struct Function<'a, T> {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a str>,
    #[serde(rename = "type")]
    kind: &'static str,
    function: T,
}

#[derive(Serialize)]
struct ToolOut<'a> {
    name: &'a str,
    description: &'a str,
    parameters: &'a Value,
}

#[derive(Serialize)]
struct CallOut<'a> {
    name: &'a str,
    arguments: &'a str,
}

fn message(message: &Message) -> Option<MessageOut<'_>> {
    Some(match message {
        Message::User(text) => MessageOut::User { content: text },
        Message::Tool(result) => MessageOut::Tool { tool_call_id: &result.call_id, content: &result.text },
        Message::Assistant(turn) => {
            let calls = turn.calls.iter().map(|call| {
                // Servers parse the history's arguments, and fail the whole request on broken ones.
                let is_object = call.arguments.trim_start().starts_with('{')
                    && serde_json::from_str::<IgnoredAny>(&call.arguments).is_ok();
                let arguments = if is_object { &call.arguments } else { "{}" };
                Function { id: Some(&call.id), kind: "function", function: CallOut { name: &call.tool, arguments } }
            });
            MessageOut::Assistant { content: &turn.text, tool_calls: calls.collect() }
        }
        _ => return None,
    })
}

// Loose types throughout: servers differ, and a model's odd output is data, not a fault.
#[derive(Deserialize)]
struct Reply {
    choices: Option<Vec<Choice>>,
    model: Option<String>,
    #[serde(default)]
    usage: Value,
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Choice {
    message: Option<MessageIn>,
    finish_reason: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct MessageIn {
    content: Value,
    refusal: Option<String>,
    tool_calls: Option<Vec<Value>>,
    function_call: Option<Value>,
}

fn parse(body: &str) -> Option<Result<Turn, Fault>> {
    match serde_json::from_str::<Reply>(body) {
        Ok(Reply { error: Some(_), .. }) => None,
        Ok(reply) => Some(turn(reply)),
        Err(error) => Some(Err(Fault::new(Kind::Transient, format!("the reply is not a chat completion: {error}")))),
    }
}

fn turn(reply: Reply) -> Result<Turn, Fault> {
    let broken = |why: &str| Fault::new(Kind::Transient, why);
    let choice = reply.choices.into_iter().flatten().next().ok_or_else(|| broken("the reply has no choices"))?;
    let ending = match choice.finish_reason.as_deref() {
        Some("length" | "max_tokens" | "model_length") => Ending::CutOff,
        Some("content_filter") => Ending::Filtered,
        Some(reason @ ("error" | "abort" | "insufficient_system_resource")) => {
            return Err(broken(&format!("the reply ended with `{reason}`")));
        }
        _ if choice.message.is_none() => return Err(broken("the reply has no message")),
        _ => Ending::Done,
    };
    let message = choice.message.unwrap_or_default();
    let mut turn = Turn::saying(match &message.content {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        content => text(content),
    });
    let calls = message.tool_calls.iter().flatten().map(|call| (&call["id"], &call["function"]));
    let calls = calls.chain(message.function_call.iter().map(|function| (&Value::Null, function)));
    turn.calls = calls
        .map(|(id, function)| ToolCall::new(text(id), text(&function["name"]), text(&function["arguments"])))
        .collect();
    turn.ending = ending;
    if turn.calls.is_empty() && choice.finish_reason.as_deref() == Some("tool_calls") {
        return Err(Fault::new(
            Kind::Final,
            "the reply ended with `tool_calls` but holds none; check the server's tool-call parser",
        ));
    }
    if let Some(refusal) =
        message.refusal.filter(|refusal| !refusal.is_empty() && ending == Ending::Done && turn.calls.is_empty())
    {
        turn.text.push_str(&refusal);
        turn.ending = Ending::Refused;
    }
    turn.usage = reply.usage["prompt_tokens"]
        .as_u64()
        .zip(reply.usage["completion_tokens"].as_u64())
        .map(|(input, output)| Usage::new(input, output));
    turn.model = reply.model.filter(|id| !id.is_empty());
    Ok(turn)
}

/// A string as it is, null as nothing, and anything else as JSON.
fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn parsed(message: Value, finish_reason: &str) -> Result<Turn, Fault> {
        parse(&json!({"choices": [{"message": message, "finish_reason": finish_reason}]}).to_string()).unwrap()
    }

    #[test]
    fn calls_are_read_in_the_shapes_that_servers_send() {
        let calls = json!([
            {"id": "a", "function": {"name": "t", "arguments": "{\"x\": 1"}},
            {"function": {"name": "t", "arguments": {"x": 1}}},
            {"id": 7, "function": {"name": "t", "arguments": null}},
        ]);
        let turn = parsed(json!({"content": null, "tool_calls": calls}), "stop").unwrap();
        assert_eq!(
            turn.calls,
            [ToolCall::new("a", "t", "{\"x\": 1"), ToolCall::new("", "t", "{\"x\":1}"), ToolCall::new("7", "t", "")]
        );
        assert_eq!((turn.usage, turn.model), (None, None));
    }

    #[test]
    fn endings_stay_distinct() {
        let ending = |message, reason| parsed(message, reason).unwrap().ending;
        assert_eq!(ending(json!({"content": [{"type": "text", "text": "Hi"}]}), "stop"), Ending::Done);
        assert_eq!(ending(json!({"content": "Hi"}), "length"), Ending::CutOff);
        assert_eq!(ending(Value::Null, "content_filter"), Ending::Filtered);
        assert_eq!(ending(json!({"refusal": "No."}), "stop"), Ending::Refused);
    }

    #[test]
    fn a_reply_that_lost_its_answer_is_a_fault() {
        assert!(parsed(json!({"content": "Hi"}), "error").is_err());
        assert!(parsed(json!({"content": ""}), "tool_calls").is_err());
        assert!(parsed(Value::Null, "stop").is_err());
        for body in ["{\"choices\": []}", "{}", "<html>"] {
            assert!(parse(body).unwrap().is_err(), "{body}");
        }
    }
}
