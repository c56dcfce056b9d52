//! What an adapter is, and the parts that several share.

use std::sync::{Arc, LazyLock};

use async_trait::async_trait;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use tripline_core::agents_request::AgentsRequest;
use tripline_core::model::{
    Ending, Message, Model, ModelError, Request, ToolCall, Turn, Usage, agents_own,
};

use crate::fault::{Fault, Kind};
use crate::forward::Forwarding;
use crate::transport::{Parsed, Transport};

const MEDIA_LOST: &str = "the agent's request holds an image or a file, which reaches only a model \
    of the agent's own API; use --agent-model own";

/// One API's wire format.
pub trait Adapter: Send + Sync + 'static {
    fn body<'a>(&'a self, request: &Request<'a>) -> impl Serialize + 'a;
    fn parse(&self, body: &str) -> Parsed;
}

struct Connected<A> {
    adapter: A,
    forwarding: Forwarding,
    transport: Transport,
}

pub fn model(
    adapter: impl Adapter,
    forwarding: Forwarding,
    transport: Transport,
) -> Arc<dyn Model> {
    Arc::new(Connected {
        adapter,
        forwarding,
        transport,
    })
}

#[async_trait]
impl<A: Adapter> Model for Connected<A> {
    async fn complete(&self, request: &Request<'_>) -> Result<Turn, ModelError> {
        match agents_own(request) {
            Some(own) if own.api == self.forwarding.api => return self.forward(own, request).await,
            Some(own) if own.has_media => return Err(ModelError::Failed(MEDIA_LOST.into())),
            _ => {}
        }
        let body = self.transport.encode(&self.adapter.body(request))?;
        let parse = |text: &str| self.adapter.parse(text);
        self.transport.ask(body, None, request, &parse).await
    }
}

impl<A: Adapter> Connected<A> {
    async fn forward(
        &self,
        own: &AgentsRequest,
        request: &Request<'_>,
    ) -> Result<Turn, ModelError> {
        let fields = self.forwarding.body(own);
        let fields = fields.map_err(|error| ModelError::Failed(error.to_string()))?;
        let parse = |text: &str| {
            let mut parsed = self.adapter.parse(text);
            if let Some(Ok(turn)) = &mut parsed {
                turn.whole_reply = Some(text.into());
            }
            parsed
        };
        let body = self.transport.encode(&fields)?;
        self.transport.ask(body, Some(own), request, &parse).await
    }
}

/// Reads a reply and makes a turn of it. Gives `None` if `is_error` finds that the reply reports an
/// error, which the transport then classifies.
pub fn parse<'a, R: Deserialize<'a>>(
    body: &'a str,
    is_error: fn(&R) -> bool,
    turn: impl FnOnce(R) -> Result<Turn, Fault>,
) -> Parsed {
    match serde_json::from_str(body) {
        Ok(reply) if is_error(&reply) => None,
        Ok(reply) => Some(turn(reply)),
        Err(error) => Some(Err(broken(format!(
            "the reply is not of this API: {error}"
        )))),
    }
}

/// The fault for a reply that holds no usable answer. The request is tried again.
pub fn broken(why: impl Into<String>) -> Fault {
    Fault::new(Kind::Transient, why)
}

/// A string as it is, null as nothing, and anything else as JSON.
pub fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// Adds up the token counts named in `input`, and those in `output`. The first name of each list is
/// required, and the others are optional. No request has no tokens, so a count of 0 is no report.
pub fn usage(counts: &Value, input: &[&str], output: &[&str]) -> Option<Usage> {
    let count = |name: &str| token_count(&counts[name]);
    // Gateways pass one API's names on in another.
    let sum = |names: &[&str], other_names: [&str; 2]| {
        let first = count(names[0]).or_else(|| other_names.into_iter().find_map(count))?;
        let others = names[1..].iter().filter_map(|name| count(name));
        Some(others.fold(first, u64::saturating_add))
    };
    let input = sum(input, ["prompt_tokens", "input_tokens"]).filter(|tokens| *tokens > 0)?;
    let output = sum(output, ["completion_tokens", "output_tokens"]);
    // Some servers count reasoning in the total alone.
    let total = count("total_tokens").or(count("totalTokenCount"));
    let beyond_input = total.map(|total| total.saturating_sub(input));
    Some(Usage::new(input, output.max(beyond_input)?))
}

/// A count, also one that is written as `"400"` or `400.0`.
fn token_count(value: &Value) -> Option<u64> {
    let written = || text(value).trim_end_matches(".0").parse().ok();
    value.as_u64().or_else(written)
}

/// Adds a further message of the same turn to its text.
pub fn add_paragraph(text: &mut String, more: &str) {
    if !text.is_empty() && !more.is_empty() {
        text.push_str("\n\n");
    }
    text.push_str(more);
}

/// Adds a message's content to a turn: a text, or a list of parts in the form of any of the APIs.
pub fn add_content(turn: &mut Turn, content: &Value) {
    let Value::Array(parts) = content else {
        let said = content.get("text").unwrap_or(content);
        return add_paragraph(&mut turn.text, &text(said));
    };
    let mut said = String::new();
    for part in parts {
        match part["type"].as_str() {
            Some("tool_use") => turn.calls.push(ToolCall::new(
                text(&part["id"]),
                text(&part["name"]),
                text(&part["input"]),
            )),
            Some("thinking" | "reasoning") => add_reasoning(turn, part),
            Some("refusal") => {
                said += &text(&part["refusal"]);
                turn.ending = Ending::Refused;
            }
            _ => said += part.as_str().or(part["text"].as_str()).unwrap_or_default(),
        }
    }
    add_paragraph(&mut turn.text, &said);
}

/// Adds the texts within a block of reasoning, whichever way it nests them.
pub fn add_reasoning(turn: &mut Turn, reasoning: &Value) {
    match reasoning {
        Value::String(text) => add_paragraph(&mut turn.reasoning, text),
        Value::Array(parts) => parts.iter().for_each(|part| add_reasoning(turn, part)),
        Value::Object(_) => {
            for key in ["thinking", "summary", "content", "text"] {
                add_reasoning(turn, &reasoning[key]);
            }
        }
        _ => {}
    }
}

/// A refusal beside a call does not take the call back.
pub fn keep_calls_beside_a_refusal(turn: &mut Turn) {
    if turn.ending == Ending::Refused && !turn.calls.is_empty() {
        turn.ending = Ending::Done;
    }
}

/// Servers parse the history's arguments, and fail the whole request on broken ones.
pub fn arguments_for_history(call: &ToolCall) -> &str {
    let is_object = call.arguments.trim_start().starts_with('{')
        && serde_json::from_str::<IgnoredAny>(&call.arguments).is_ok();
    if is_object { &call.arguments } else { "{}" }
}

/// The same as an object, for the APIs that take one.
pub fn argument_object(call: &ToolCall) -> Value {
    serde_json::from_str(arguments_for_history(call)).unwrap_or_default()
}

/// A part of a request: as the provider sent it, or of our making.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Part<'a> {
    Sent(&'a RawValue),
    Made(Value),
}

/// The parts of a turn as the provider sent them, each also parsed. There are none in a forged
/// turn.
pub fn sent_parts<T: DeserializeOwned>(turn: &Turn) -> Option<Vec<(&RawValue, T)>> {
    let parts: Vec<&RawValue> = serde_json::from_str(turn.state.as_deref()?).ok()?;
    parts
        .into_iter()
        .map(|part| Some((part, serde_json::from_str(part.get()).ok()?)))
        .collect()
}

/// What one side says before the other speaks.
pub struct JoinedMessage<P> {
    pub from_model: bool,
    pub parts: Vec<P>,
}

/// Joins what one side says in a row, for the APIs that want two sides taking turns, the user
/// first. A message with no parts is left out, since those APIs refuse it.
pub fn taking_turns<'a, P>(
    messages: &'a [Message],
    mut parts_of: impl FnMut(&'a Message) -> Vec<P>,
) -> Vec<JoinedMessage<P>> {
    static GREETING: LazyLock<Message> = LazyLock::new(|| Message::User("Hello.".into()));
    let model_speaks_first = matches!(messages.first(), Some(Message::Assistant(_)));
    let opening = model_speaks_first.then(|| &*GREETING);
    let mut joined: Vec<JoinedMessage<P>> = Vec::new();
    for message in opening.into_iter().chain(messages) {
        let from_model = matches!(message, Message::Assistant(_));
        let parts = parts_of(message);
        if parts.is_empty() {
            continue;
        }
        match joined.last_mut() {
            Some(last) if last.from_model == from_model => last.parts.extend(parts),
            _ => joined.push(JoinedMessage { from_model, parts }),
        }
    }
    joined
}
