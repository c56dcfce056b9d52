//! One conversation, in the API that the arguments name. Chat Completions is the default.

use serde_json::{Value, json};

use crate::{has, http, tools};

#[derive(Default)]
pub struct Conversation {
    history: Vec<Value>,
    answer_schema: Option<Value>,
    previous_response: Value,
}

pub struct Call {
    id: Value,
    pub tool: String,
    pub arguments: Value,
}

fn variable(name: &str) -> String {
    std::env::var(name).unwrap()
}

fn list(value: &Value) -> Vec<Value> {
    value.as_array().cloned().unwrap_or_default()
}

fn call(id: &Value, tool: &Value, arguments: &Value) -> Call {
    let parsed = arguments
        .as_str()
        .map(|text| serde_json::from_str(text).unwrap());
    Call {
        id: id.clone(),
        tool: tool.as_str().unwrap().into(),
        arguments: parsed.unwrap_or(arguments.clone()),
    }
}

fn text_in(parts: &[Value]) -> String {
    parts
        .iter()
        .filter_map(|part| part["text"].as_str())
        .collect()
}

fn post(url: &str, key_header: &str, mut body: Value) -> Value {
    body["a_new_field"] = json!({"kept": true});
    body["user"] = json!(std::process::id().to_string());
    let key_header = if has("own-key") {
        "authorization: Bearer mine"
    } else {
        key_header
    };
    if has("retry") {
        http::post(url, key_header, &body);
    }
    let answer = http::post(url, key_header, &body);
    assert!(answer["error"].is_null(), "{answer}");
    answer
}

fn post_to_openai(path: &str, body: Value) -> Value {
    let key = format!("authorization: Bearer {}", variable("OPENAI_API_KEY"));
    post(&(variable("OPENAI_BASE_URL") + path), &key, body)
}

impl Conversation {
    pub fn answering_in(schema: Value) -> Self {
        Self {
            answer_schema: Some(schema),
            ..Self::default()
        }
    }

    pub fn add_message(&mut self, text: &str) {
        self.history.push(match has("gemini") {
            true => json!({"role": "user", "parts": [{"text": text}]}),
            false => json!({"role": "user", "content": text}),
        });
    }

    /// Gives the answer's text and calls.
    pub fn ask(&mut self, prompt: &str, offered: &[&str]) -> (String, Vec<Call>) {
        let mut declared: Vec<Value> = offered
            .iter()
            .map(|tool| tools::declaration(tool))
            .collect();
        if has("responses") {
            declared
                .iter_mut()
                .for_each(|tool| tool["type"] = json!("function"));
            declared.extend(has("web-search").then(|| json!({"type": "web_search"})));
            self.ask_responses(prompt, declared)
        } else if has("anthropic") {
            self.ask_anthropic(prompt, declared)
        } else if has("gemini") {
            self.ask_gemini(prompt, declared)
        } else {
            self.ask_chat(prompt, declared)
        }
    }

    fn ask_chat(&mut self, prompt: &str, declared: Vec<Value>) -> (String, Vec<Call>) {
        let tools = declared
            .iter()
            .map(|tool| json!({"type": "function", "function": tool}));
        let messages = [
            vec![json!({"role": "system", "content": prompt})],
            self.history.clone(),
        ]
        .concat();
        let mut body = json!({"model": "agents-model", "messages": messages, "tools": Value::from_iter(tools)});
        if let Some(schema) = &self.answer_schema {
            body["response_format"] =
                json!({"type": "json_schema", "json_schema": {"name": "a", "schema": schema}});
        }
        let message = post_to_openai("/chat/completions", body)["choices"][0]["message"].take();
        self.history.push(message.clone());
        let read = |one: &Value| {
            call(
                &one["id"],
                &one["function"]["name"],
                &one["function"]["arguments"],
            )
        };
        let text = message["content"].as_str().unwrap_or_default();
        (
            text.into(),
            list(&message["tool_calls"]).iter().map(read).collect(),
        )
    }

    fn ask_responses(&mut self, prompt: &str, tools: Vec<Value>) -> (String, Vec<Call>) {
        let body = json!({
            "model": "agents-model",
            "instructions": prompt,
            "input": self.history,
            "tools": tools,
            "previous_response_id": self.previous_response,
        });
        let answer = post_to_openai("/responses", body);
        let output = list(&answer["output"]);
        self.history.extend(output.clone());
        if has("previous-response") {
            self.previous_response = answer["id"].clone();
            self.history.clear();
        }
        let calls = output.iter().filter(|item| item["type"] == "function_call");
        let calls = calls.map(|item| call(&item["call_id"], &item["name"], &item["arguments"]));
        let text = output.iter().map(|item| text_in(&list(&item["content"])));
        (text.collect(), calls.collect())
    }

    fn ask_anthropic(&mut self, prompt: &str, declared: Vec<Value>) -> (String, Vec<Call>) {
        let tools = declared
            .iter()
            .map(|tool| json!({"name": tool["name"], "input_schema": tool["parameters"]}));
        let body = json!({
            "model": "agents-model",
            "max_tokens": 1000,
            "system": [{"type": "text", "text": prompt, "cache_control": {"type": "ephemeral"}}],
            "messages": self.history,
            "tools": Value::from_iter(tools),
        });
        let key = format!(
            "x-api-key: {}\r\nanthropic-beta: a-beta",
            variable("ANTHROPIC_API_KEY")
        );
        let blocks = list(
            &post(
                &(variable("ANTHROPIC_BASE_URL") + "/v1/messages"),
                &key,
                body,
            )["content"],
        );
        self.history
            .push(json!({"role": "assistant", "content": blocks}));
        let calls = blocks.iter().filter(|block| block["type"] == "tool_use");
        (
            text_in(&blocks),
            calls
                .map(|block| call(&block["id"], &block["name"], &block["input"]))
                .collect(),
        )
    }

    fn ask_gemini(&mut self, prompt: &str, declared: Vec<Value>) -> (String, Vec<Call>) {
        let body = json!({
            "system_instruction": {"parts": [{"text": prompt}]},
            "contents": self.history,
            "tools": [{"functionDeclarations": declared}],
        });
        let url = variable("GOOGLE_GEMINI_BASE_URL") + "/v1/models/agents-model:generateContent";
        let key = format!("x-goog-api-key: {}", variable("GEMINI_API_KEY"));
        let content = post(&url, &key, body)["candidates"][0]["content"].take();
        self.history.push(content.clone());
        let parts = list(&content["parts"]);
        let calls = parts.iter().filter_map(|part| part.get("functionCall"));
        (
            text_in(&parts),
            calls
                .map(|one| call(&Value::Null, &one["name"], &one["args"]))
                .collect(),
        )
    }

    pub fn add_results(&mut self, calls: &[Call], results: &[String]) {
        let written = calls.iter().zip(results).map(|(call, text)| {
            if has("responses") {
                json!({"type": "function_call_output", "call_id": call.id, "output": text})
            } else if has("anthropic") {
                json!({"type": "tool_result", "tool_use_id": call.id, "content": text})
            } else if has("gemini") {
                json!({"functionResponse": {"name": call.tool, "response": {"result": text}}})
            } else {
                json!({"role": "tool", "tool_call_id": call.id, "content": text})
            }
        });
        let written: Vec<Value> = written.collect();
        if has("anthropic") {
            self.history
                .push(json!({"role": "user", "content": written}));
        } else if has("gemini") {
            self.history.push(json!({"role": "user", "parts": written}));
        } else {
            self.history.extend(written);
        }
    }
}
