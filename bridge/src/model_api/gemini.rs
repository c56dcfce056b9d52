//! Google's generateContent API. It takes each name in camel case and in snake case.

use axum::http::Uri;
use serde_json::{Value, json};
use tripline_core::agents_request::{Api, Fields};
use tripline_core::model::{ToolResult, Turn};
use tripline_core::names::words;
use tripline_core::real::Role;
use tripline_core::tool::{Tool, strings};
use tripline_harness::model_request::{AnswerForAgent, Entry, ToolChoice};

use super::content::{self, argument_object, has_media, objects, plain, text_of};
use super::format::{
    Format, Item, ItemPlace, Names, Reading, Refusal, Stored, event, field, fill_in, into_list,
    list, providers_answer, refuse_fields, set_field, usage_of,
};

/// How the path of a request for a stream ends.
pub const STREAM: &str = ":streamGenerateContent";

pub struct Gemini;

/// The model that a request names, and whether it asks for server-sent events.
pub fn model_and_streaming(uri: &Uri) -> (String, bool) {
    let last = uri.path().rsplit('/').next().unwrap_or_default();
    let model = last.split(':').next().unwrap_or_default();
    let wants_events = uri.query().is_some_and(|query| query.contains("alt=sse"));
    (model.into(), wants_events)
}

/// The spelling of a name in camel case that `holder` uses.
fn spelling(holder: &Value, name: &str) -> String {
    let snake = words(name).join("_");
    if holder.get(&snake).is_some() {
        snake
    } else {
        name.into()
    }
}

fn get<'a>(holder: &'a Value, name: &str) -> &'a Value {
    &holder[spelling(holder, name)]
}

impl Format for Gemini {
    fn api(&self) -> Api {
        Api::Gemini
    }

    fn read(&self, fields: &mut Fields, _: &Stored) -> Result<Reading, Refusal> {
        for name in [
            "systemInstruction",
            "generationConfig",
            "toolConfig",
            "cachedContent",
        ] {
            if let Some(value) = fields.remove(&words(name).join("_")) {
                fields.insert(name.into(), value);
            }
        }
        refuse_fields(fields, &["cachedContent"])?;
        let config = field(fields, "generationConfig");
        if get(&config, "candidateCount").as_u64() > Some(1) {
            return Err(Refusal::Field("candidateCount"));
        }
        let wants_json = get(&config, "responseMimeType") == "application/json";
        let schema = schema_in(&config, "response");
        let mut reading = Reading {
            answer_schema: schema.or_else(|| wants_json.then(content::any_object)),
            choice: choice(get(&field(fields, "toolConfig"), "functionCallingConfig")),
            output_cap: get(&config, "maxOutputTokens").as_u64(),
            ..Reading::default()
        };
        for declared in declarations(fields)? {
            let schema = schema_in(&declared, "parameters").unwrap_or_default();
            reading.tools.push(content::tool(&declared, &schema));
        }
        for system in objects(list(fields, "systemInstruction")).map(with_list_of_parts) {
            let entry = Entry::Text(Role::System, text_of(&system["parts"]));
            reading
                .entries
                .push((entry, Item::new(ItemPlace::SystemField, system)));
        }
        for message in objects(list(fields, "contents")).map(with_list_of_parts) {
            for item in content::split_results(&message, "parts", |part| {
                get(part, "functionResponse").is_object()
            }) {
                let entry = entry(&item);
                reading.has_media |=
                    matches!(entry, Entry::Text(..)) && has_media(&item.values[0]["parts"]);
                reading.entries.push((entry, item));
            }
        }
        Ok(reading)
    }

    fn write_conversation(&self, fields: &mut Fields, items: Vec<Item>) {
        let (system, contents) = content::join_results(items, "parts");
        if let Some(system) = system {
            set_field(fields, "systemInstruction", &system);
        }
        set_field(fields, "contents", &contents);
    }

    fn write_tools(&self, fields: &mut Fields, tools: &[Tool]) {
        let own = declarations(fields).unwrap_or_default();
        let declared = tools
            .iter()
            .map(|tool| content::declaration(tool, &own, "parametersJsonSchema"));
        set_field(
            fields,
            "tools",
            &json!([{"functionDeclarations": Vec::from_iter(declared)}]),
        );
    }

    fn choice_field(&self) -> &'static str {
        "toolConfig"
    }

    fn set_text(&self, item: &mut Item, text: &str) {
        let parts = &mut item.values[0]["parts"];
        if item.place != ItemPlace::Result {
            return content::set_text(parts, text, json!({}));
        }
        let name = spelling(&parts[0], "functionResponse");
        let response = &mut parts[0][name]["response"];
        let key = only_field(response).map_or("output", |(key, _)| key);
        *response = json!({key: text});
    }

    fn message(&self, role: Role, text: &str) -> Item {
        match role {
            Role::System => Item::new(ItemPlace::SystemField, json!({"parts": [{"text": text}]})),
            Role::User => Item::listed(json!({"role": "user", "parts": [{"text": text}]})),
        }
    }

    fn result(&self, tool: &str, result: &ToolResult, turn: &Item) -> Item {
        let key = if result.is_error { "error" } else { "output" };
        let mut response = json!({"name": tool, "response": {key: result.text}});
        let mut calls = turn.values[0]["parts"].as_array().into_iter().flatten();
        if calls.any(|part| part["functionCall"]["id"] == *result.call_id) {
            response["id"] = json!(result.call_id);
        }
        Item::new(
            ItemPlace::Result,
            json!({"role": "user", "parts": [{"functionResponse": response}]}),
        )
    }

    fn answer(&self, answer: &AnswerForAgent, names: &Names) -> Value {
        let mut body = providers_answer(answer);
        let candidates = into_list(body["candidates"].take());
        let own_parts = candidates
            .iter()
            .flat_map(|one| into_list(one["content"]["parts"].clone()));
        let parts = match candidates.is_empty() {
            true => made_parts(&answer.turn),
            false => own_parts.collect(),
        };
        let mut calls = answer.calls.iter();
        let mut shown = Vec::new();
        // A client would also run a call in snake case, which has not passed the gateway.
        for mut part in objects(parts).filter(|part| part.get("function_call").is_none()) {
            if let Some(own) = part.get_mut("functionCall").filter(|own| !own.is_null()) {
                let Some(Some(call)) = calls.next() else {
                    continue;
                };
                fill_in(own, json!({"name": call.tool}));
                own["args"] = argument_object(call);
                // An id that the provider did not give must not go back to it.
                if own.get("id").is_some() {
                    own["id"] = json!(call.id);
                }
            }
            shown.push(part);
        }

        let mut candidate = candidates.into_iter().next().unwrap_or_default();
        fill_in(&mut candidate, json!({"index": 0, "finishReason": "STOP"}));
        candidate["content"] = json!({"role": "model", "parts": shown});
        body["candidates"] = json!([candidate]);
        let usage = usage_of(answer);
        let counts = json!({"promptTokenCount": usage.input, "candidatesTokenCount": usage.output, "totalTokenCount": usage.total()});
        fill_in(
            &mut body,
            json!({"modelVersion": names.model, "usageMetadata": counts}),
        );
        body
    }

    fn turn_in(&self, mut answer: Value) -> Item {
        Item::listed(answer["candidates"][0]["content"].take())
    }

    fn stream(&self, answer: &Value) -> String {
        event(answer)
    }
}

fn with_list_of_parts(mut message: Value) -> Value {
    message["parts"] = into_list(message["parts"].take()).into();
    message
}

fn made_parts(turn: &Turn) -> Vec<Value> {
    let has_text = !turn.text.is_empty() || turn.calls.is_empty();
    let text = has_text.then(|| json!({"text": turn.text}));
    let calls = turn
        .calls
        .iter()
        .map(|call| json!({"functionCall": {"id": call.id}}));
    text.into_iter().chain(calls).collect()
}

/// Every function that a request declares. Any other kind of tool runs at the provider.
fn declarations(fields: &Fields) -> Result<Vec<Value>, Refusal> {
    let mut declared = Vec::new();
    for tool in list(fields, "tools") {
        let functions = spelling(&tool, "functionDeclarations");
        let mut kinds = tool.as_object().into_iter().flatten();
        if let Some((kind, _)) = kinds.find(|(kind, value)| **kind != functions && !value.is_null())
        {
            return Err(Refusal::ProvidersTool(kind.clone()));
        }
        declared.extend(into_list(tool[functions].clone()));
    }
    Ok(declared)
}

/// The JSON Schema that `holder` has for its `parameters` or its `response`.
fn schema_in(holder: &Value, what: &str) -> Option<Value> {
    let names = [
        format!("{what}JsonSchema"),
        format!("{what}Schema"),
        what.into(),
    ];
    let schema = names
        .iter()
        .map(|name| get(holder, name))
        .find(|schema| schema.is_object());
    schema.map(with_plain_types)
}

/// Google's own form of a schema writes its types in capitals.
fn with_plain_types(schema: &Value) -> Value {
    let of_field = |(name, field): (&String, &Value)| match field.as_str() {
        Some(kind) if name == "type" => (name.clone(), json!(kind.to_lowercase())),
        _ => (name.clone(), with_plain_types(field)),
    };
    match schema {
        Value::Object(fields) => fields.iter().map(of_field).collect(),
        Value::Array(items) => items.iter().map(with_plain_types).collect(),
        other => other.clone(),
    }
}

/// The field in which clients wrap what a tool gave.
fn only_field(response: &Value) -> Option<(&str, &Value)> {
    let fields = response.as_object().filter(|fields| fields.len() == 1)?;
    let wrappers = ["result", "output", "content", "error"];
    wrappers
        .into_iter()
        .find_map(|key| Some((key, fields.get(key)?)))
}

fn entry(item: &Item) -> Entry {
    let parts = &item.values[0]["parts"];
    if item.place == ItemPlace::Result {
        let result = get(&parts[0], "functionResponse");
        let response = &result["response"];
        let wrapped = only_field(response);
        return Entry::Result {
            call_id: plain(&result["id"]),
            tool: plain(&result["name"]),
            text: plain(wrapped.map_or(response, |(_, value)| value)),
            is_error: wrapped.is_some_and(|(key, _)| key == "error"),
        };
    }
    let calls = parts
        .as_array()
        .into_iter()
        .flatten()
        .map(|part| get(part, "functionCall"));
    let calls = calls.filter(|call| call.is_object());
    let turn = content::turn(
        text_of(parts),
        calls.map(|call| content::call(&call["id"], &call["name"], &call["args"])),
    );
    match item.values[0]["role"] == "model" || !turn.calls.is_empty() {
        true => Entry::Turn(turn),
        false => Entry::Text(Role::User, turn.text),
    }
}

fn choice(config: &Value) -> ToolChoice {
    let allowed = strings(get(config, "allowedFunctionNames"));
    match (
        plain(&config["mode"]).to_uppercase().as_str(),
        allowed.as_slice(),
    ) {
        ("NONE", _) => ToolChoice::NoTool,
        ("ANY", [only]) => ToolChoice::Tool(only.to_string()),
        ("ANY", _) => ToolChoice::AnyTool,
        _ => ToolChoice::Free,
    }
}
