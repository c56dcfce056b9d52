//! OpenAI's Responses API.

use serde_json::{Value, json};
use tripline_core::agents_request::{Api, Fields};
use tripline_core::model::{ToolCall, ToolResult, Turn};
use tripline_core::real::Role;
use tripline_core::tool::Tool;
use tripline_harness::model_request::{AnswerForAgent, Entry};

use super::chat::{answer_schema, choice};
use super::content::{self, argument_text, has_media, objects, plain, text_of};
use super::format::{
    Format, Item, ItemPlace, Names, Reading, Refusal, Stored, field, fill_in, into_list, list,
    providers_answer, refuse_fields, set_field, usage_of,
};
use super::responses_stream;

pub struct Responses;

impl Format for Responses {
    fn api(&self) -> Api {
        Api::Responses
    }

    fn read(&self, fields: &mut Fields, stored: &Stored) -> Result<Reading, Refusal> {
        refuse_fields(fields, &["conversation", "background", "prompt"])?;
        let format = &field(fields, "text")["format"];
        let mut reading = Reading {
            answer_schema: answer_schema(format, &format["schema"]),
            choice: choice(&field(fields, "tool_choice")),
            output_cap: field(fields, "max_output_tokens").as_u64(),
            ..Reading::default()
        };
        for tool in list(fields, "tools") {
            if tool["type"] != "function" {
                return Err(Refusal::ProvidersTool(plain(&tool["type"])));
            }
            reading
                .tools
                .push(content::tool(&tool, &tool["parameters"]));
        }
        if let Value::String(text) = field(fields, "instructions") {
            let item = self.message(Role::System, &text);
            reading
                .entries
                .push((Entry::Text(Role::System, text), item));
        }
        for item in whole_input(fields, stored)? {
            add_item(&mut reading, item);
        }
        Ok(reading)
    }

    fn write_conversation(&self, fields: &mut Fields, items: Vec<Item>) {
        let mut input = Vec::new();
        fields.remove("instructions");
        for item in items {
            match item.place {
                ItemPlace::SystemField => {
                    set_field(fields, "instructions", &item.values[0]["content"])
                }
                _ => input.extend(item.values),
            }
        }
        set_field(fields, "input", &input);
    }

    fn write_tools(&self, fields: &mut Fields, tools: &[Tool]) {
        let own = list(fields, "tools");
        let declare = |tool| {
            let mut declared = content::declaration(tool, &own, "parameters");
            declared["type"] = json!("function");
            declared
        };
        set_field(fields, "tools", &Vec::from_iter(tools.iter().map(declare)));
    }

    fn set_text(&self, item: &mut Item, text: &str) {
        let item = &mut item.values[0];
        let key = if item["type"] == "function_call_output" {
            "output"
        } else {
            "content"
        };
        content::set_text(&mut item[key], text, json!({"type": "input_text"}));
    }

    fn message(&self, role: Role, text: &str) -> Item {
        let place = match role {
            Role::System => ItemPlace::SystemField,
            Role::User => ItemPlace::List,
        };
        Item::new(place, json!({"role": role, "content": text}))
    }

    fn result(&self, _: &str, result: &ToolResult, _: &Item) -> Item {
        Item::listed(
            json!({"type": "function_call_output", "call_id": result.call_id, "output": result.text}),
        )
    }

    fn answer(&self, answer: &AnswerForAgent, names: &Names) -> Value {
        let mut body = providers_answer(answer);
        let output = match body["output"].take() {
            Value::Array(own) => own,
            _ => made_output(&answer.turn),
        };
        let mut calls = answer.calls.iter();
        let mut shown = Vec::new();
        for (place, item) in objects(output).enumerate() {
            let id = format!("{}{place}", names.id);
            shown.extend(match item["type"].as_str() {
                Some("function_call") => calls
                    .next()
                    .and_then(Option::as_ref)
                    .map(|call| call_item(item, call, &id)),
                Some("message") | None => Some(message_item(item, &id)),
                Some("reasoning") => Some(reasoning_item(item, &id)),
                // It is nothing that has passed the gateway.
                Some(_) => None,
            });
        }
        body["output"] = shown.into();
        fill_in(&mut body, defaults(answer, names));
        body
    }

    fn turn_in(&self, mut answer: Value) -> Item {
        Item {
            values: into_list(answer["output"].take()),
            place: ItemPlace::List,
        }
    }

    fn stream(&self, answer: &Value) -> String {
        responses_stream::of(answer)
    }

    /// `instructions` are no part of what a later request inherits.
    fn store(&self, request: &[Item], answer: &Value, stored: &Stored) {
        let output = into_list(answer["output"].clone());
        let mut stored = stored.lock();
        for item in &output {
            stored.insert(plain(&item["id"]), vec![item.clone()]);
        }
        let input = request
            .iter()
            .filter(|item| item.place != ItemPlace::SystemField);
        let whole = input.flat_map(|item| item.values.clone()).chain(output);
        stored.insert(plain(&answer["id"]), whole.collect());
    }
}

/// The request's input, with all that it only refers to. The provider's own memory would lack our
/// edits, so it is never used.
fn whole_input(fields: &mut Fields, stored: &Stored) -> Result<Vec<Value>, Refusal> {
    let stored = stored.lock();
    let find = |id: &Value| {
        stored
            .get(&plain(id))
            .ok_or_else(|| Refusal::UnknownId(plain(id)))
    };
    let mut input = Vec::new();
    let previous = field(fields, "previous_response_id");
    fields.remove("previous_response_id");
    if !previous.is_null() {
        input.extend_from_slice(find(&previous)?);
    }
    for item in list(fields, "input") {
        match item {
            Value::String(text) => input.push(json!({"role": "user", "content": text})),
            _ if item["type"] == "item_reference" => input.extend_from_slice(find(&item["id"])?),
            Value::Object(_) => input.push(item),
            _ => {}
        }
    }
    Ok(input)
}

fn add_item(reading: &mut Reading, item: Value) {
    let entry = match (item["type"].as_str(), item["role"].as_str()) {
        (Some("function_call_output"), _) => Entry::Result {
            call_id: plain(&item["call_id"]),
            tool: String::new(),
            text: text_of(&item["output"]),
            is_error: false,
        },
        (_, Some("system" | "developer")) => Entry::Text(Role::System, text_of(&item["content"])),
        (_, Some("user")) => Entry::Text(Role::User, text_of(&item["content"])),
        _ => return add_to_turn(reading, item),
    };
    reading.has_media |= has_media(&item["content"]) || has_media(&item["output"]);
    reading.entries.push((entry, Item::listed(item)));
}

/// The model's items in a row are one turn.
fn add_to_turn(reading: &mut Reading, item: Value) {
    if !matches!(reading.entries.last(), Some((Entry::Turn(_), _))) {
        let empty = Item {
            values: Vec::new(),
            place: ItemPlace::List,
        };
        reading.entries.push((Entry::Turn(Turn::default()), empty));
    }
    if let Some((Entry::Turn(turn), Item { values, .. })) = reading.entries.last_mut() {
        if item["type"] == "function_call" {
            turn.calls.push(content::call(
                &item["call_id"],
                &item["name"],
                &item["arguments"],
            ));
        } else if item["role"] == "assistant" {
            turn.text += &text_of(&item["content"]);
        }
        values.push(item);
    }
}

fn made_output(turn: &Turn) -> Vec<Value> {
    let has_message = !turn.text.is_empty() || turn.calls.is_empty();
    let message =
        has_message.then(|| json!({"content": [{"type": "output_text", "text": turn.text}]}));
    let calls = turn.calls.iter().map(|_| json!({"type": "function_call"}));
    message.into_iter().chain(calls).collect()
}

fn call_item(mut item: Value, call: &ToolCall, id: &str) -> Value {
    fill_in(
        &mut item,
        json!({"id": format!("fc_{id}"), "status": "completed"}),
    );
    item["call_id"] = json!(call.id);
    item["name"] = json!(call.tool);
    item["arguments"] = json!(argument_text(call));
    item
}

fn message_item(mut item: Value, id: &str) -> Value {
    let defaults = json!({"type": "message", "id": format!("msg_{id}"), "role": "assistant", "status": "completed"});
    fill_in(&mut item, defaults);
    let mut parts = Vec::new();
    for part in into_list(item["content"].take()) {
        let mut part = if part.is_string() {
            json!({"text": part})
        } else {
            part
        };
        if part["text"].is_string() {
            fill_in(&mut part, json!({"type": "output_text", "annotations": []}));
        }
        // Some gateways put a call among the parts.
        if part["type"] != "tool_use" {
            parts.push(part);
        }
    }
    item["content"] = parts.into();
    item
}

fn reasoning_item(mut item: Value, id: &str) -> Value {
    fill_in(&mut item, json!({"id": format!("rs_{id}"), "summary": []}));
    item
}

fn defaults(answer: &AnswerForAgent, names: &Names) -> Value {
    let usage = usage_of(answer);
    json!({
        "id": format!("resp_{}", names.id),
        "object": "response",
        "created_at": 1,
        "status": "completed",
        "model": names.model,
        "parallel_tool_calls": true,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": usage.input,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": usage.output,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": usage.total(),
        },
    })
}
