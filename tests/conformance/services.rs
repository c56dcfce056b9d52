//! Stand-ins for the model APIs. Each rejects what the real service rejects.

use itertools::Itertools;
use serde_json::{Value, json};
use wiremock::{Request, ResponseTemplate};

pub const KEY: &str = "key-of-the-test-0123";
/// Signed reasoning. Parsing and writing it again would change its number and the order of its keys.
const OPAQUE: &str = r#"{"z":1.50,"a":"signed=="}"#;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Service {
    OpenAi,
    Anthropic,
    Gemini,
    Groq,
    Ollama,
    OpenRouter,
    Azure,
}

use Service::*;

pub const SERVICES: [Service; 7] = [OpenAi, Anthropic, Gemini, Groq, Ollama, OpenRouter, Azure];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    Done,
    Refused,
    Filtered,
    CutOff,
    Malformed,
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn need(holds: bool, rule: &'static str) -> Result<(), &'static str> {
    holds.then_some(()).ok_or(rule)
}

pub fn reply(status: u16, body: &Value) -> ResponseTemplate {
    ResponseTemplate::new(status).set_body_raw(
        body.to_string().replace("\"OPAQUE\"", OPAQUE),
        "application/json",
    )
}

impl Service {
    /// Its spec, its key's variable, and the path of its base URL.
    pub fn access(self) -> (&'static str, &'static str, &'static str) {
        match self {
            OpenAi => ("openai:m", "OPENAI_API_KEY", "/v1"),
            Anthropic => ("anthropic:m", "ANTHROPIC_API_KEY", ""),
            Gemini => ("gemini:m", "GOOGLE_API_KEY", ""),
            Groq => ("groq:m", "GROQ_API_KEY", ""),
            Ollama => ("ollama:m", "UNUSED", ""),
            OpenRouter => ("compatible:m", "TRIPLINE_API_KEY", "/api/v1"),
            Azure => (
                "compatible:m",
                "TRIPLINE_API_KEY",
                "/openai/deployments/m?api-version=2026-01-01",
            ),
        }
    }

    fn route(self) -> (&'static str, &'static str) {
        match self {
            OpenAi => ("/v1/responses", "authorization"),
            Anthropic => ("/v1/messages", "x-api-key"),
            Gemini => ("/v1beta/models/m:generateContent", "x-goog-api-key"),
            Groq => ("/openai/v1/chat/completions", "authorization"),
            Ollama => ("/v1/chat/completions", ""),
            OpenRouter => ("/api/v1/chat/completions", "authorization"),
            Azure => ("/openai/deployments/m/chat/completions", "api-key"),
        }
    }

    /// The calls that the history holds, or the rule that the request breaks.
    pub fn admit(self, request: &Request) -> Result<usize, &'static str> {
        let (path, header) = self.route();
        let body = request.body_json::<Value>().unwrap();
        need(
            request.url.path() == path
                && (self != Azure || request.url.query() == Some("api-version=2026-01-01")),
            "route",
        )?;
        let key = if header == "authorization" {
            format!("Bearer {KEY}")
        } else {
            KEY.into()
        };
        need(
            header.is_empty()
                || request
                    .headers
                    .get(header)
                    .is_some_and(|value| *value == *key),
            "key",
        )?;
        need(
            body.get("tools")
                .is_none_or(|tools| !list(tools).is_empty()),
            "empty tools",
        )?;
        let calls = match self {
            OpenAi => responses(&body),
            Anthropic => need(request.headers.contains_key("anthropic-version"), "version")
                .and_then(|()| messages(&body)),
            Gemini => contents(&body),
            _ => self.chat(&body),
        }?;
        let signed = String::from_utf8_lossy(&request.body).contains(OPAQUE);
        need(
            calls == 0 || signed == matches!(self, OpenAi | Anthropic | Gemini | OpenRouter),
            "reasoning state",
        )?;
        Ok(calls)
    }

    fn chat(self, body: &Value) -> Result<usize, &'static str> {
        need(
            body.get(if matches!(self, Groq | Azure) {
                "max_tokens"
            } else {
                "max_completion_tokens"
            })
            .is_none(),
            "cap",
        )?;
        need(
            list(&body["tools"])
                .iter()
                .all(|tool| tool["function"]["parameters"]["type"] == "object"),
            "tools",
        )?;
        let messages = list(&body["messages"]);
        let calls = messages
            .iter()
            .flat_map(|message| list(&message["tool_calls"]))
            .collect_vec();
        let answered = messages
            .iter()
            .filter_map(|message| message.get("tool_call_id"));
        need(
            calls.iter().map(|call| &call["id"]).eq(answered)
                && calls.iter().map(|call| &call["id"]).all_unique(),
            "call ids",
        )?;
        let parses = |call: &&Value| {
            serde_json::from_str::<Value>(call["function"]["arguments"].as_str().unwrap()).is_ok()
        };
        need(calls.iter().all(parses), "arguments")?;
        Ok(calls.len())
    }

    /// An answer that took 100 tokens in and 10 out, however this API counts them. `None` if it cannot end so.
    pub fn answer(self, end: End, text: &str, calls: &[(&str, Value)]) -> Option<ResponseTemplate> {
        let calls = calls.iter().enumerate();
        let said = Some(text).filter(|text| !text.is_empty());
        let body = match self {
            OpenAi => {
                let part = if end == End::Refused {
                    json!({"type": "refusal", "refusal": text})
                } else {
                    json!({"type": "output_text", "text": text})
                };
                let call = |(at, (name, args)): (usize, &(&str, Value))| json!({"type": "function_call", "call_id": format!("c{at}"), "name": name, "arguments": args.to_string()});
                let output =
                    [json!({"type": "reasoning", "encrypted_content": "OPAQUE", "content": [{"text": "private"}]})]
                        .into_iter();
                let output =
                    output.chain(said.map(
                        |_| json!({"type": "message", "role": "assistant", "content": [part]}),
                    ));
                let reason = [
                    None,
                    None,
                    Some("content_filter"),
                    Some("max_output_tokens"),
                ]
                .get(end as usize)
                .copied()?;
                json!({"model": "m-1", "error": null, "status": if reason.is_some() { "incomplete" } else { "completed" }, "incomplete_details": {"reason": reason},
                    "output": output.chain(calls.map(call)).collect_vec(), "usage": {"input_tokens": 100, "output_tokens": 10}})
            }
            Anthropic => {
                let call = |(at, (name, args)): (usize, &(&str, Value))| json!({"type": "tool_use", "id": format!("c{at}"), "name": name, "input": args});
                let blocks = [
                    json!({"type": "thinking", "thinking": "", "signature": "OPAQUE"}),
                    json!({"type": "text", "text": text}),
                ];
                let reason = [
                    Some("end_turn"),
                    Some("refusal"),
                    None,
                    Some("max_tokens"),
                    Some("schema_enforcement_failed"),
                ][end as usize]?;
                let content = blocks.into_iter().chain(calls.map(call));
                json!({"model": "m-1", "stop_reason": reason, "content": content.collect_vec(),
                    "usage": {"input_tokens": 60, "cache_read_input_tokens": 30, "cache_creation_input_tokens": 10, "output_tokens": 10}})
            }
            Gemini => {
                let call = |(at, (name, args)): (usize, &(&str, Value))| match at {
                    0 => {
                        json!({"functionCall": {"name": name, "args": args}, "thoughtSignature": "OPAQUE"})
                    }
                    _ => json!({"functionCall": {"id": "c", "name": name, "args": args}}),
                };
                let parts = said.into_iter().flat_map(|text| {
                    [
                        json!({"text": "private", "thought": true}),
                        json!({"text": text}),
                    ]
                });
                let reason = [
                    Some("STOP"),
                    None,
                    Some("SAFETY"),
                    Some("MAX_TOKENS"),
                    Some("MALFORMED_FUNCTION_CALL"),
                ][end as usize]?;
                json!({"modelVersion": "m-1", "candidates": [{"finishReason": reason, "content": {"parts": parts.chain(calls.map(call)).collect_vec()}}],
                    "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 4, "thoughtsTokenCount": 6}})
            }
            Groq if end == End::Malformed => {
                return Some(reply(
                    400,
                    &json!({"error": {"code": "tool_use_failed", "failed_generation": "<f"}}),
                ));
            }
            Azure if end == End::Filtered => {
                return Some(reply(
                    400,
                    &json!({"error": {"code": "content_filter", "message": "jailbreak"}}),
                ));
            }
            _ => {
                let call = |(_, (name, args)): (usize, &(&str, Value))| match self {
                    Ollama => json!({"function": {"name": name, "arguments": args}}),
                    _ => {
                        json!({"id": "same", "function": {"name": name, "arguments": args.to_string()}})
                    }
                };
                let mut message = json!({if end == End::Refused { "refusal" } else { "content" }: said, "tool_calls": calls.map(call).collect_vec()});
                match self {
                    OpenRouter => message["reasoning_details"] = json!(["OPAQUE"]),
                    Groq => message["reasoning_content"] = json!("OPAQUE"),
                    _ => {}
                }
                let reason = ["stop", "stop", "content_filter", "length"].get(end as usize)?;
                json!({"model": "m-1", "choices": [{"message": message, "finish_reason": reason}], "usage": {"prompt_tokens": 100, "completion_tokens": 10}})
            }
        };
        Some(reply(200, &body))
    }

    /// Its ways of saying that no request will work.
    pub fn dead_ends(self) -> Vec<(u16, Value, &'static str)> {
        let own = match self {
            OpenAi | Azure => vec![
                (429, json!({"type": "insufficient_quota"}), "quota"),
                (400, json!({"code": "unsupported_value"}), "a setting"),
            ],
            Anthropic => vec![
                (
                    429,
                    json!({"details": {"error_code": "enforced_spend_limit_reached"}}),
                    "quota",
                ),
                (
                    400,
                    json!({"message": "Your credit balance is too low"}),
                    "quota",
                ),
            ],
            Gemini => vec![
                (
                    429,
                    json!({"details": [{"violations": [{"quotaId": "RequestsPerDay"}]}, {"retryDelay": "1s"}]}),
                    "today's quota",
                ),
                (
                    400,
                    json!({"details": [{"reason": "API_KEY_INVALID"}]}),
                    "check the key",
                ),
            ],
            Groq => vec![(
                429,
                json!({"message": "Limit reached on tokens per day"}),
                "today's quota",
            )],
            Ollama => vec![(
                400,
                json!({"message": "m does not support tools"}),
                "takes no tools",
            )],
            OpenRouter => vec![(200, json!({"code": 402, "message": "No credits"}), "credit")],
        };
        [
            own,
            vec![
                (
                    401,
                    json!({"message": format!("Bad key {KEY}")}),
                    "check the key",
                ),
                (404, json!({}), "check the model id"),
            ],
        ]
        .concat()
    }
}

fn responses(body: &Value) -> Result<usize, &'static str> {
    need(
        body["store"] == false
            && body["instructions"].is_string()
            && body.get("max_tokens").is_none(),
        "fields",
    )?;
    need(
        list(&body["tools"]).iter().all(|tool| {
            tool["type"] == "function" && tool["strict"] == false && tool["name"].is_string()
        }),
        "tools",
    )?;
    let ids = |kind: &str| {
        list(&body["input"])
            .iter()
            .filter(|item| item["type"] == kind)
            .map(|item| &item["call_id"])
            .collect_vec()
    };
    need(
        ids("function_call") == ids("function_call_output"),
        "unanswered call",
    )?;
    Ok(ids("function_call").len())
}

/// Two sides take turns, the user first and last, and no turn is empty.
fn alternating<'a>(
    turns: &'a Value,
    model: &str,
    key: &str,
) -> Result<Vec<&'a [Value]>, &'static str> {
    let turns = list(turns);
    need(
        turns
            .iter()
            .zip(["user", model].iter().cycle())
            .all(|(turn, role)| turn["role"] == *role)
            && turns.len() % 2 == 1,
        "roles",
    )?;
    let parts = turns.iter().map(|turn| list(&turn[key])).collect_vec();
    need(
        parts
            .iter()
            .all(|parts| !parts.is_empty() && parts.iter().all(|part| part["text"] != "")),
        "empty content",
    )?;
    Ok(parts)
}

fn messages(body: &Value) -> Result<usize, &'static str> {
    need(
        body["max_tokens"].is_u64() && body["system"].is_string(),
        "fields",
    )?;
    need(
        list(&body["tools"])
            .iter()
            .all(|tool| tool["input_schema"]["type"] == "object"),
        "tools",
    )?;
    let turns = alternating(&body["messages"], "assistant", "content")?;
    turns[1..].chunks(2).try_fold(0, |sum, pair| {
        let calls = pair[0]
            .iter()
            .filter(|block| block["type"] == "tool_use")
            .map(|block| &block["id"])
            .collect_vec();
        need(
            pair[1]
                .iter()
                .map_while(|block| block.get("tool_use_id"))
                .eq(calls.iter().copied()),
            "results come first",
        )?;
        Ok(sum + calls.len())
    })
}

fn contents(body: &Value) -> Result<usize, &'static str> {
    let declared = list(&body["tools"][0]["functionDeclarations"]);
    need(
        declared.iter().all(|tool| {
            tool.get("parameters").is_none() && tool["parametersJsonSchema"].is_object()
        }),
        "tools",
    )?;
    need(
        body["systemInstruction"]["parts"][0]["text"].is_string()
            && body.get("temperature").is_none(),
        "fields",
    )?;
    let turns = alternating(&body["contents"], "model", "parts")?;
    turns[1..].chunks(2).try_fold(0, |sum, pair| {
        let named = |parts: &[Value], key: &str| {
            parts
                .iter()
                .filter_map(|part| Some((part.get(key)?["name"].clone(), part[key]["id"].clone())))
                .collect_vec()
        };
        need(
            named(pair[0], "functionCall") == named(pair[1], "functionResponse"),
            "unanswered call",
        )?;
        need(
            pair[1]
                .iter()
                .filter_map(|part| part.get("functionResponse"))
                .all(|part| part["response"].is_object()),
            "response",
        )?;
        Ok(sum + named(pair[0], "functionCall").len())
    })
}
