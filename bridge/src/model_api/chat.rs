//! Chat Completions.

use serde_json::{Value, json};
use tripline_core::agents_request::{Api, Fields};
use tripline_core::model::ToolResult;
use tripline_core::real::Role;
use tripline_core::tool::Tool;
use tripline_harness::model_request::{AnswerForAgent, Entry, ToolChoice};

use super::content::{self, argument_text, has_media, objects, plain, text_of};
use super::format::{
    Format, Item, Names, Reading, Refusal, Stored, event, field, fill_in, into_list, list,
    providers_answer, refuse_fields, set_field, usage_of,
};

pub struct Chat;

impl Format for Chat {
    fn api(&self) -> Api {
        Api::Chat
    }

    fn read(&self, fields: &mut Fields, _: &Stored) -> Result<Reading, Refusal> {
        refuse_fields(fields, &["functions"])?;
        if !field(fields, "web_search_options").is_null() {
            return Err(Refusal::ProvidersTool("web_search".into()));
        }
        if field(fields, "n").as_u64() > Some(1) {
            return Err(Refusal::Field("n"));
        }
        let format = field(fields, "response_format");
        let caps = ["max_completion_tokens", "max_tokens"];
        let mut reading = Reading {
            answer_schema: answer_schema(&format, &format["json_schema"]["schema"]),
            choice: choice(&field(fields, "tool_choice")),
            output_cap: caps.iter().find_map(|name| field(fields, name).as_u64()),
            ..Reading::default()
        };
        for tool in list(fields, "tools") {
            let function = &tool["function"];
            if !function.is_object() {
                return Err(Refusal::ProvidersTool(plain(&tool["type"])));
            }
            reading
                .tools
                .push(content::tool(function, &function["parameters"]));
        }
        for message in objects(list(fields, "messages")) {
            reading.has_media |= message["role"] != "assistant" && has_media(&message["content"]);
            reading
                .entries
                .push((entry(&message), Item::listed(message)));
        }
        Ok(reading)
    }

    fn write_conversation(&self, fields: &mut Fields, items: Vec<Item>) {
        let messages: Vec<Value> = items.into_iter().flat_map(|item| item.values).collect();
        set_field(fields, "messages", &messages);
    }

    fn write_tools(&self, fields: &mut Fields, tools: &[Tool]) {
        let own = list(fields, "tools")
            .into_iter()
            .map(|tool| tool["function"].clone());
        let own: Vec<Value> = own.collect();
        let declare = |tool| json!({"type": "function", "function": content::declaration(tool, &own, "parameters")});
        set_field(fields, "tools", &Vec::from_iter(tools.iter().map(declare)));
    }

    fn set_text(&self, item: &mut Item, text: &str) {
        content::set_text(
            &mut item.values[0]["content"],
            text,
            json!({"type": "text"}),
        );
    }

    fn message(&self, role: Role, text: &str) -> Item {
        Item::listed(json!({"role": role, "content": text}))
    }

    fn result(&self, _: &str, result: &ToolResult, _: &Item) -> Item {
        Item::listed(
            json!({"role": "tool", "tool_call_id": result.call_id, "content": result.text}),
        )
    }

    fn answer(&self, answer: &AnswerForAgent, names: &Names) -> Value {
        let mut body = providers_answer(answer);
        let choices = into_list(body["choices"].take());
        let own_calls = choices
            .iter()
            .flat_map(|choice| choice["message"]["tool_calls"].as_array());
        let mut own_calls = own_calls.flatten().cloned();
        let mut calls = Vec::new();
        for shown in &answer.calls {
            let mut call = own_calls.next().unwrap_or_default();
            if let Some(shown) = shown {
                fill_in(&mut call, json!({"type": "function"}));
                call["id"] = json!(shown.id);
                call["function"] = json!({"name": shown.tool, "arguments": argument_text(shown)});
                calls.push(call);
            }
        }

        let mut choice = choices.into_iter().next().unwrap_or_default();
        fill_in(&mut choice, json!({"index": 0}));
        if choice["finish_reason"] != "length" {
            choice["finish_reason"] = json!(if calls.is_empty() {
                "stop"
            } else {
                "tool_calls"
            });
        }
        choice["message"] = message(choice["message"].take(), &answer.turn.text, calls);
        body["choices"] = json!([choice]);
        let usage = usage_of(answer);
        let defaults = json!({
            "id": format!("chatcmpl-{}", names.id),
            "object": "chat.completion",
            "created": 1,
            "model": names.model,
            "usage": {"prompt_tokens": usage.input, "completion_tokens": usage.output, "total_tokens": usage.total()},
        });
        fill_in(&mut body, defaults);
        body
    }

    fn turn_in(&self, mut answer: Value) -> Item {
        let mut message = answer["choices"][0]["message"].take();
        // Strict servers refuse in a request what they leave empty in an answer.
        if let Some(fields) = message.as_object_mut() {
            fields.retain(|name, value| {
                name == "content" || !(value.is_null() || *value == json!([]))
            });
        }
        Item::listed(message)
    }

    fn stream(&self, answer: &Value) -> String {
        let choice = &answer["choices"][0];
        let mut delta = choice["message"].clone();
        let calls = delta.get_mut("tool_calls").and_then(Value::as_array_mut);
        for (index, call) in calls.into_iter().flatten().enumerate() {
            call["index"] = json!(index);
        }
        let chunk = |choice: Value, usage: &Value| {
            let mut chunk = answer.clone();
            chunk["object"] = json!("chat.completion.chunk");
            chunk["choices"] = json!([choice]);
            chunk["usage"] = usage.clone();
            event(&chunk)
        };
        let content = json!({"index": 0, "delta": delta, "finish_reason": null});
        let end = json!({"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]});
        chunk(content, &Value::Null) + &chunk(end, &answer["usage"]) + "data: [DONE]\n\n"
    }
}

/// The provider's message, with this text and no call but these.
fn message(mut message: Value, text: &str, calls: Vec<Value>) -> Value {
    fill_in(&mut message, json!({"role": "assistant"}));
    let is_only_a_refusal = message["refusal"] == text && !text.is_empty();
    let has_no_text = text.is_empty() && !calls.is_empty();
    message["content"] = json!(Some(text).filter(|_| !has_no_text && !is_only_a_refusal));
    if let Some(fields) = message.as_object_mut() {
        fields.remove("function_call");
        fields.remove("tool_calls");
    }
    if !calls.is_empty() {
        message["tool_calls"] = calls.into();
    }
    message
}

fn entry(message: &Value) -> Entry {
    let text = text_of(&message["content"]);
    match message["role"].as_str() {
        Some("system" | "developer") => Entry::Text(Role::System, text),
        Some("assistant") => {
            let calls = message["tool_calls"].as_array().into_iter().flatten();
            let call = |call: &Value| {
                content::call(
                    &call["id"],
                    &call["function"]["name"],
                    &call["function"]["arguments"],
                )
            };
            Entry::Turn(content::turn(text, calls.map(call)))
        }
        Some("tool") => Entry::Result {
            call_id: plain(&message["tool_call_id"]),
            tool: plain(&message["name"]),
            text,
            is_error: false,
        },
        _ => Entry::Text(Role::User, text),
    }
}

/// For both of OpenAI's APIs.
pub fn choice(written: &Value) -> ToolChoice {
    let name = written["function"]["name"]
        .as_str()
        .or(written["name"].as_str());
    match (written.as_str(), name) {
        (Some("none"), _) => ToolChoice::NoTool,
        (Some("required"), _) => ToolChoice::AnyTool,
        (_, Some(name)) => ToolChoice::Tool(name.into()),
        _ => ToolChoice::Free,
    }
}

/// For both of OpenAI's APIs. `schema` is where `format` would have one.
pub fn answer_schema(format: &Value, schema: &Value) -> Option<Value> {
    match format["type"].as_str()? {
        "json_schema" if schema.is_object() => Some(schema.clone()),
        "json_schema" | "json_object" => Some(content::any_object()),
        _ => None,
    }
}
