//! What a guardrail is asked about, and what it answers, whichever format it speaks.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tripline_core::model::Message;
use tripline_core::tool::{Call, Tool};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hook {
    Prompt,
    UserMessage,
    ToolCall,
    ToolResult,
    Reply,
}

#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub hook: Hook,
    /// For a call, its arguments as JSON.
    pub text: &'a str,
    /// For a call or a result.
    pub call: Option<&'a Call>,
    /// For the prompt.
    pub tools: &'a [Tool],
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum VerdictName {
    Pass,
    Mark,
    Rewrite,
    Block,
    Ask,
}

#[derive(Default, Deserialize)]
pub struct Answer {
    /// Without it, the score decides.
    pub verdict: Option<VerdictName>,
    pub reason: Option<String>,
    pub text: Option<String>,
    pub arguments: Option<Value>,
    pub score: Option<f64>,
}

impl<'a> Question<'a> {
    pub fn about(hook: Hook, text: &'a str) -> Self {
        Self {
            hook,
            text,
            call: None,
            tools: &[],
        }
    }
}

/// The messages in the form of Chat Completions.
pub fn as_chat(conversation: &[Message]) -> Vec<Value> {
    conversation.iter().filter_map(chat_message).collect()
}

fn chat_message(message: &Message) -> Option<Value> {
    match message {
        Message::User(text) => Some(json!({"role": "user", "content": text})),
        Message::Tool(result) => {
            Some(json!({"role": "tool", "tool_call_id": result.call_id, "content": result.text}))
        }
        Message::Assistant(turn) => {
            let mut message = json!({"role": "assistant", "content": turn.text});
            if !turn.calls.is_empty() {
                let calls = turn.calls.iter();
                let calls = calls.map(|call| chat_call(&call.id, &call.tool, &call.arguments));
                message["tool_calls"] = calls.collect();
            }
            Some(message)
        }
        _ => None,
    }
}

pub fn chat_call(id: &str, tool: &str, arguments: &str) -> Value {
    json!({"id": id, "type": "function", "function": {"name": tool, "arguments": arguments}})
}
