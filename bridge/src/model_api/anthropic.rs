//! Anthropic's Messages API.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use tripline_core::agents_request::{Api, Fields};
use tripline_core::model::{ToolResult, Turn};
use tripline_core::real::Role;
use tripline_core::tool::Tool;
use tripline_harness::model_request::{AnswerForAgent, Entry, ToolChoice};

use super::content::{self, argument_object, has_media, objects, plain, text_of};
use super::format::{
    Format, Item, ItemPlace, Names, Reading, Refusal, Stored, event, field, fill_in, list,
    providers_answer, refuse_fields, set_field, usage_of,
};

/// How the types begin of the tools that Anthropic defines and the agent runs.
const CLIENT_TOOLS: [&str; 5] = ["custom", "bash_", "text_editor_", "computer_", "memory_"];

pub struct Anthropic;

/// The error on which a client stops keeping its history at the server.
pub fn no_threads() -> Response {
    let error = json!({
        "type": "invalid_request_error",
        "message": Refusal::Thread.to_string(),
        "details": {"error_code": "thread_unsupported_request"},
    });
    (
        StatusCode::BAD_REQUEST,
        Json(json!({"type": "error", "error": error})),
    )
        .into_response()
}

impl Format for Anthropic {
    fn api(&self) -> Api {
        Api::Anthropic
    }

    fn read(&self, fields: &mut Fields, _: &Stored) -> Result<Reading, Refusal> {
        // The first request of a thread is whole, and some clients take an error only for a later.
        match field(fields, "thread")["type"].as_str() {
            None | Some("create") => drop(fields.remove("thread")),
            Some(_) => return Err(Refusal::Thread),
        }
        refuse_fields(fields, &["mcp_servers", "container"])?;
        let formats = [
            field(fields, "output_config")["format"].clone(),
            field(fields, "output_format"),
        ];
        let mut reading = Reading {
            answer_schema: formats
                .iter()
                .find_map(|format| format.get("schema").cloned()),
            choice: choice(&field(fields, "tool_choice")),
            output_cap: field(fields, "max_tokens").as_u64(),
            ..Reading::default()
        };
        for tool in list(fields, "tools") {
            let kind = tool["type"].as_str().unwrap_or("custom");
            if !CLIENT_TOOLS.iter().any(|start| kind.starts_with(start)) {
                return Err(Refusal::ProvidersTool(kind.into()));
            }
            reading
                .tools
                .push(content::tool(&tool, &tool["input_schema"]));
        }
        let system = field(fields, "system");
        if !system.is_null() {
            let entry = Entry::Text(Role::System, text_of(&system));
            let item = Item::new(ItemPlace::SystemField, json!({"content": system}));
            reading.entries.push((entry, item));
        }
        for message in objects(list(fields, "messages")) {
            for item in
                content::split_results(&message, "content", |block| block["type"] == "tool_result")
            {
                let entry = entry(&item);
                reading.has_media |=
                    !matches!(entry, Entry::Turn(_)) && has_media(content_of(&item));
                reading.entries.push((entry, item));
            }
        }
        Ok(reading)
    }

    fn write_conversation(&self, fields: &mut Fields, items: Vec<Item>) {
        let (system, messages) = content::join_results(items, "content");
        if let Some(system) = system {
            set_field(fields, "system", &system["content"]);
        }
        set_field(fields, "messages", &messages);
    }

    fn write_tools(&self, fields: &mut Fields, tools: &[Tool]) {
        let own = list(fields, "tools");
        let declared = tools
            .iter()
            .map(|tool| content::declaration(tool, &own, "input_schema"));
        set_field(fields, "tools", &Vec::from_iter(declared));
    }

    fn set_text(&self, item: &mut Item, text: &str) {
        let content = match item.place {
            ItemPlace::Result => &mut item.values[0]["content"][0]["content"],
            _ => &mut item.values[0]["content"],
        };
        content::set_text(content, text, json!({"type": "text"}));
    }

    fn message(&self, role: Role, text: &str) -> Item {
        match role {
            Role::System => Item::new(ItemPlace::SystemField, json!({"content": text})),
            Role::User => Item::listed(json!({"role": "user", "content": text})),
        }
    }

    fn result(&self, _: &str, result: &ToolResult, _: &Item) -> Item {
        let block = json!({
            "type": "tool_result",
            "tool_use_id": result.call_id,
            "content": result.text,
            "is_error": result.is_error,
        });
        Item::new(
            ItemPlace::Result,
            json!({"role": "user", "content": [block]}),
        )
    }

    fn answer(&self, answer: &AnswerForAgent, names: &Names) -> Value {
        let mut body = providers_answer(answer);
        let blocks = match body["content"].take() {
            Value::Array(own) => own,
            _ => made_blocks(&answer.turn),
        };
        let mut calls = answer.calls.iter();
        let mut shown = Vec::new();
        for mut block in objects(blocks) {
            if block["type"] == "tool_use" {
                let Some(Some(call)) = calls.next() else {
                    continue;
                };
                block["id"] = json!(call.id);
                block["name"] = json!(call.tool);
                block["input"] = argument_object(call);
            }
            shown.push(block);
        }
        body["content"] = shown.into();
        if answer.calls.iter().any(Option::is_some) {
            body["stop_reason"] = json!("tool_use");
        }
        let usage = usage_of(answer);
        let defaults = json!({
            "id": format!("msg_{}", names.id),
            "type": "message",
            "role": "assistant",
            "model": names.model,
            "stop_reason": "end_turn",
            "stop_sequence": null,
            "usage": {"input_tokens": usage.input, "output_tokens": usage.output},
        });
        fill_in(&mut body, defaults);
        body
    }

    fn turn_in(&self, mut answer: Value) -> Item {
        // The API refuses a blank block of text, although it may give one.
        let is_blank = |block: &Value| {
            block["text"]
                .as_str()
                .is_some_and(|text| text.trim().is_empty())
        };
        if let Some(blocks) = answer["content"].as_array_mut() {
            blocks.retain(|block| !is_blank(block));
        }
        Item::listed(json!({"role": "assistant", "content": answer["content"]}))
    }

    fn stream(&self, answer: &Value) -> String {
        let mut begun = answer.clone();
        begun["content"] = json!([]);
        begun["stop_reason"] = Value::Null;
        let mut stream = event(&json!({"type": "message_start", "message": begun}));
        for (index, block) in answer["content"]
            .as_array()
            .into_iter()
            .flatten()
            .enumerate()
        {
            let (start, deltas) = start_and_deltas(block);
            stream += &event(
                &json!({"type": "content_block_start", "index": index, "content_block": start}),
            );
            for delta in deltas {
                stream +=
                    &event(&json!({"type": "content_block_delta", "index": index, "delta": delta}));
            }
            stream += &event(&json!({"type": "content_block_stop", "index": index}));
        }
        let end =
            json!({"stop_reason": answer["stop_reason"], "stop_sequence": answer["stop_sequence"]});
        stream += &event(&json!({"type": "message_delta", "delta": end, "usage": answer["usage"]}));
        stream + &event(&json!({"type": "message_stop"}))
    }
}

/// A block as a stream opens it, and the deltas that make it whole.
fn start_and_deltas(block: &Value) -> (Value, Vec<Value>) {
    let mut start = block.clone();
    let mut deltas = Vec::new();
    if block["type"] == "tool_use" {
        start["input"] = json!({});
        deltas
            .push(json!({"type": "input_json_delta", "partial_json": block["input"].to_string()}));
    }
    for name in ["text", "thinking", "signature"] {
        if block[name].is_string() {
            start[name] = json!("");
            deltas.push(json!({"type": format!("{name}_delta"), name: block[name]}));
        }
    }
    (start, deltas)
}

fn made_blocks(turn: &Turn) -> Vec<Value> {
    let text = (!turn.text.is_empty()).then(|| json!({"type": "text", "text": turn.text}));
    let calls = turn.calls.iter().map(|_| json!({"type": "tool_use"}));
    text.into_iter().chain(calls).collect()
}

/// The content of a message, or of the result that is its only block.
fn content_of(item: &Item) -> &Value {
    match item.place {
        ItemPlace::Result => &item.values[0]["content"][0]["content"],
        _ => &item.values[0]["content"],
    }
}

fn entry(item: &Item) -> Entry {
    let message = &item.values[0];
    let text = text_of(content_of(item));
    if item.place == ItemPlace::Result {
        let block = &message["content"][0];
        return Entry::Result {
            call_id: plain(&block["tool_use_id"]),
            tool: String::new(),
            text,
            is_error: block["is_error"] == true,
        };
    }
    match message["role"].as_str() {
        Some("assistant") => {
            let blocks = message["content"].as_array().into_iter().flatten();
            let calls = blocks.filter(|block| block["type"] == "tool_use");
            let calls =
                calls.map(|block| content::call(&block["id"], &block["name"], &block["input"]));
            Entry::Turn(content::turn(text, calls))
        }
        Some("system") => Entry::Text(Role::System, text),
        _ => Entry::Text(Role::User, text),
    }
}

fn choice(written: &Value) -> ToolChoice {
    match written["type"].as_str() {
        Some("none") => ToolChoice::NoTool,
        Some("any") => ToolChoice::AnyTool,
        Some("tool") => ToolChoice::Tool(plain(&written["name"])),
        _ => ToolChoice::Free,
    }
}
