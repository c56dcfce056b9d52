//! Chat Completions: `compatible:`, `bedrock:`, `groq:` and `ollama:`.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use tripline_core::model::{Ending, Message, Request, ToolCall, Turn};

use crate::Connection;
use crate::adapter::{
    self, Adapter, add_content, add_paragraph, add_reasoning, arguments_for_history, broken,
    keep_calls_beside_a_refusal, text,
};
use crate::connection::Sampling;
use crate::ending;
use crate::endpoint::Endpoint;
use crate::fault::Fault;
use crate::transport::Parsed;
use crate::usage::usage;

#[derive(Default)]
pub struct Chat {
    id: String,
    sampling: Sampling,
    /// The server wants `max_completion_tokens`. Most others know only `max_tokens`.
    uses_completion_cap: AtomicBool,
    /// The server refuses any field for reasoning but `reasoning`.
    refuses_unknown_fields: bool,
}

impl Chat {
    pub fn new(id: &str, connection: &Connection, is_groq: bool, endpoint: &Endpoint) -> Self {
        let is_openai = endpoint.url.host_str() == Some("api.openai.com");
        let uses_completion_cap = is_groq || endpoint.is_azure() || is_openai;
        Self {
            id: id.into(),
            sampling: connection.sampling(),
            uses_completion_cap: uses_completion_cap.into(),
            refuses_unknown_fields: is_groq,
        }
    }
}

impl Adapter for Chat {
    fn body<'a>(&'a self, request: &Request<'a>) -> impl Serialize + 'a {
        let tools = request.tools.iter().map(|tool| Function {
            id: None,
            kind: "function",
            function: ToolOut {
                name: &tool.name,
                description: &tool.description,
                parameters: tool.schema_json(),
                strict: tool.is_strict(),
            },
            extra_content: None,
        });
        let system = MessageOut::System {
            content: request.system,
        };
        let history = request.messages.iter().filter_map(message);
        let cap = self.sampling.max_output_tokens;
        let uses_completion_cap = self.uses_completion_cap.load(Ordering::Relaxed);
        Body {
            model: &self.id,
            messages: std::iter::once(system).chain(history).collect(),
            tools: tools.collect(),
            max_tokens: cap.filter(|_| !uses_completion_cap),
            max_completion_tokens: cap.filter(|_| uses_completion_cap),
            sampling: self.sampling,
        }
    }

    fn parse(&self, body: &str) -> Parsed {
        adapter::parse(
            body,
            |reply: &Reply<'_>| reply.error.is_some(),
            |reply| self.turn(reply),
        )
    }

    /// OpenAI's reasoning models want the newer name behind a gateway too, and say so.
    fn give_way(&self, refusal: &str) {
        if refusal.contains("max_completion_tokens") && refusal.contains("not supported") {
            self.uses_completion_cap.store(true, Ordering::Relaxed);
        }
    }
}

/// Reasoning that some servers send, and want back in the field that it came in.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct State<'a> {
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    reasoning: Option<&'a RawValue>,
    /// LiteLLM's field for Claude's signed reasoning.
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    thinking_blocks: Option<&'a RawValue>,
    #[serde(borrow)]
    details: Option<&'a RawValue>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    /// One for each call.
    #[serde(borrow)]
    calls: Vec<Option<&'a RawValue>>,
}

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    messages: Vec<MessageOut<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Function<'a, ToolOut<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_tokens: Option<NonZeroU32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_completion_tokens: Option<NonZeroU32>,
    #[serde(flatten)]
    sampling: Sampling,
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
        #[serde(skip_serializing_if = "Option::is_none")]
        reasoning: Option<&'a RawValue>,
        #[serde(skip_serializing_if = "Option::is_none")]
        thinking_blocks: Option<&'a RawValue>,
        #[serde(skip_serializing_if = "Option::is_none")]
        reasoning_details: Option<&'a RawValue>,
        #[serde(skip_serializing_if = "Option::is_none")]
        reasoning_content: Option<&'a RawValue>,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    extra_content: Option<&'a RawValue>,
}

#[derive(Serialize)]
struct ToolOut<'a> {
    name: &'a str,
    description: &'a str,
    parameters: &'a RawValue,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    strict: bool,
}

#[derive(Serialize)]
struct CallOut<'a> {
    name: &'a str,
    arguments: &'a str,
}

fn message(message: &Message) -> Option<MessageOut<'_>> {
    match message {
        Message::User(text) => Some(MessageOut::User { content: text }),
        Message::Assistant(turn) => Some(assistant_message(turn)),
        Message::Tool(result) => Some(MessageOut::Tool {
            tool_call_id: &result.call_id,
            content: &result.text,
        }),
        _ => None,
    }
}

fn assistant_message(turn: &Turn) -> MessageOut<'_> {
    let state: State<'_> = turn
        .state
        .as_deref()
        .and_then(|state| serde_json::from_str(state).ok())
        .unwrap_or_default();
    let calls = turn.calls.iter().enumerate().map(|(at, call)| Function {
        id: Some(&call.id),
        kind: "function",
        function: CallOut {
            name: &call.tool,
            arguments: arguments_for_history(call),
        },
        extra_content: state.calls.get(at).copied().flatten(),
    });
    MessageOut::Assistant {
        content: &turn.text,
        tool_calls: calls.collect(),
        reasoning: state.reasoning,
        thinking_blocks: state.thinking_blocks,
        reasoning_details: state.details,
        reasoning_content: state.content,
    }
}

// Loose types throughout: servers differ, and a model's odd output is data, not a fault.
#[derive(Deserialize)]
struct Reply<'a> {
    #[serde(borrow)]
    choices: Option<Vec<Choice<'a>>>,
    model: Option<String>,
    #[serde(default)]
    usage: Value,
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Choice<'a> {
    #[serde(borrow)]
    message: Option<MessageIn<'a>>,
    finish_reason: Option<String>,
    /// OpenRouter's word for what the model's own provider said.
    native_finish_reason: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct MessageIn<'a> {
    content: Value,
    refusal: Option<String>,
    audio: Value,
    #[serde(borrow)]
    tool_calls: Option<Vec<CallIn<'a>>>,
    function_call: Option<Value>,
    #[serde(borrow)]
    reasoning: Option<&'a RawValue>,
    #[serde(borrow)]
    thinking_blocks: Option<&'a RawValue>,
    #[serde(borrow)]
    reasoning_details: Option<&'a RawValue>,
    #[serde(borrow)]
    reasoning_content: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CallIn<'a> {
    id: Value,
    function: Value,
    #[serde(borrow)]
    extra_content: Option<&'a RawValue>,
}

impl Chat {
    /// Some gateways spread one answer over several choices, so all are read.
    fn turn(&self, reply: Reply<'_>) -> Result<Turn, Fault> {
        let mut choices = reply.choices.unwrap_or_default();
        if self.sampling.has_alternatives {
            choices.truncate(1);
        }
        let mut turn = Turn::default();
        let mut state = State::default();
        let messages = || choices.iter().filter_map(|choice| choice.message.as_ref());
        for message in messages() {
            message.add_to(&mut turn, &mut state);
        }
        keep_calls_beside_a_refusal(&mut turn);
        let reasons = choices
            .iter()
            .flat_map(|choice| [&choice.finish_reason, &choice.native_finish_reason]);
        ending::settle(&mut turn, reasons.filter_map(Option::as_deref))?;
        if turn.ending == Ending::Done && messages().next().is_none() {
            return Err(broken("the reply has no message"));
        }
        if self.refuses_unknown_fields {
            state = State {
                reasoning: state.reasoning,
                ..State::default()
            };
        }
        if state.has_reasoning() {
            turn.state = serde_json::to_string(&state).ok();
        }
        turn.usage = usage(&reply.usage, &["prompt_tokens"], &["completion_tokens"]);
        turn.model = reply.model.filter(|id| !id.is_empty());
        Ok(turn)
    }
}

impl<'a> MessageIn<'a> {
    fn add_to(&self, turn: &mut Turn, state: &mut State<'a>) {
        add_content(turn, &self.content);
        add_paragraph(&mut turn.text, &text(&self.audio["transcript"]));
        if let Some(refusal) = self.refusal.as_ref().filter(|text| !text.is_empty()) {
            add_paragraph(&mut turn.text, refusal);
            turn.ending = Ending::Refused;
        }
        // Servers that send reasoning under both names send the same text in each.
        if let Some(raw) = self.reasoning.or(self.reasoning_content) {
            add_reasoning(turn, &serde_json::from_str(raw.get()).unwrap_or_default());
        }
        state.reasoning = state.reasoning.or(self.reasoning);
        state.thinking_blocks = state.thinking_blocks.or(self.thinking_blocks);
        state.details = state.details.or(self.reasoning_details);
        state.content = state.content.or(self.reasoning_content);
        for call in self.tool_calls.iter().flatten() {
            state.calls.resize(turn.calls.len(), None);
            state.calls.push(call.extra_content);
            turn.calls.push(tool_call(&call.id, &call.function));
        }
        // The API's older form holds one call, with no id.
        if let Some(function) = &self.function_call {
            turn.calls.push(tool_call(&Value::Null, function));
        }
    }
}

impl State<'_> {
    fn has_reasoning(&self) -> bool {
        let fields = [
            self.reasoning,
            self.thinking_blocks,
            self.details,
            self.content,
        ];
        fields.iter().chain(&self.calls).any(Option::is_some)
    }
}

fn tool_call(id: &Value, function: &Value) -> ToolCall {
    ToolCall::new(
        text(id),
        text(&function["name"]),
        text(&function["arguments"]),
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn parsed(message: Value, finish_reason: &str) -> Result<Turn, Fault> {
        Chat::default()
            .parse(
                &json!({"choices": [{"message": message, "finish_reason": finish_reason}]})
                    .to_string(),
            )
            .unwrap()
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
            [
                ToolCall::new("a", "t", "{\"x\": 1"),
                ToolCall::new("", "t", "{\"x\":1}"),
                ToolCall::new("7", "t", "")
            ]
        );
        assert_eq!((turn.usage, turn.model), (None, None));
    }

    #[test]
    fn endings_stay_distinct() {
        let ending = |message, reason| parsed(message, reason).unwrap().ending;
        assert_eq!(
            ending(json!({"content": [{"type": "text", "text": "Hi"}]}), "stop"),
            Ending::Done
        );
        assert_eq!(ending(json!({"content": "Hi"}), "length"), Ending::CutOff);
        assert_eq!(ending(json!({"content": "Hi"}), "error"), Ending::CutOff);
        assert_eq!(ending(Value::Null, "content_filter"), Ending::Filtered);
        assert_eq!(ending(json!({"refusal": "No."}), "stop"), Ending::Refused);
    }

    #[test]
    fn a_reply_that_lost_its_answer_is_a_fault() {
        assert!(parsed(json!({"content": ""}), "error").is_err());
        assert!(parsed(json!({"content": ""}), "tool_calls").is_err());
        assert!(parsed(Value::Null, "stop").is_err());
        for body in ["{\"choices\": []}", "{}", "<html>"] {
            assert!(Chat::default().parse(body).unwrap().is_err(), "{body}");
        }
    }
}
