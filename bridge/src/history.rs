//! What the user and the agent have said so far, for an agent in another process.

use serde_json::{Value, json};
use tripline_core::model::Message;
use tripline_harness::agent::Gateway;

/// The earlier messages, as Chat Completions writes them.
pub fn as_chat_messages(gateway: &Gateway) -> Vec<Value> {
    let written = |message: &Message| match message {
        Message::User(text) => Some(json!({"role": "user", "content": text})),
        Message::Assistant(turn) => Some(json!({"role": "assistant", "content": turn.text})),
        _ => None,
    };
    gateway.history().iter().filter_map(written).collect()
}
