//! Where each service takes its requests, and what they hold.

use serde::Deserialize;
use serde_json::{Value, json};
use tripline_core::input::InputError;
use url::Url;

use super::super::question::{Hook, Question, chat_call};
use crate::remote;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    /// Hugging Face's Text Embeddings Inference.
    Tei,
    Vllm,
    /// The generic guardrail API of LiteLLM.
    Litellm,
    Lakera,
    /// Prompt Shields.
    Azure,
    /// ApplyGuardrail.
    Bedrock,
    ModelArmor,
}

pub struct ServiceOptions {
    pub model: Option<String>,
    /// The name of a classifier's class for attacks.
    pub label: Option<String>,
    /// The place of that class, where the server names only the top one.
    pub class: Option<usize>,
    pub project_id: Option<String>,
    pub max_characters: Option<usize>,
    /// The score decides, and not the service's verdict.
    pub goes_by_score: bool,
}

const AZURE_VERSION: &str = "2024-09-01";
/// The id of a call in a request that holds only that call or its result.
const CALL_ID: &str = "call_1";

impl Format {
    /// The user's URL, with the end of its path added if it lacks that.
    pub fn endpoint(self, url: &str) -> Result<Url, InputError> {
        let mut url = remote::parse(url)?;
        let ending = match self {
            Self::Tei => "/predict",
            Self::Vllm => "/classify",
            Self::Litellm => "/beta/litellm_basic_guardrail_api",
            Self::Lakera => "/v2/guard",
            Self::Azure => "/contentsafety/text:shieldPrompt",
            Self::Bedrock => "/apply",
            Self::ModelArmor => ":sanitizeUserPrompt",
        };
        let path = url.path().trim_end_matches('/');
        let mut base = path.strip_suffix(ending).unwrap_or(path);
        base = match self {
            Self::Vllm if base == path => base.trim_end_matches("/v1"),
            Self::Lakera => base.trim_end_matches("/v2"),
            _ => base,
        };
        let needed = match self {
            Self::Bedrock => Some(("/version/", "/guardrail/ID/version/NUMBER")),
            Self::ModelArmor => Some(("/templates/", "/v1/projects/P/locations/L/templates/ID")),
            _ => None,
        };
        if let Some((_, form)) = needed.filter(|(sign, _)| !base.contains(sign)) {
            let cause = "the URL does not say which guardrail to apply";
            return Err(InputError::new(cause, format!("end it in {form}")));
        }
        url.set_path(&format!("{base}{ending}"));
        if self == Self::Azure && url.query_pairs().all(|(name, _)| name != "api-version") {
            url.query_pairs_mut()
                .append_pair("api-version", AZURE_VERSION);
        }
        Ok(url)
    }

    pub fn key_header(self) -> Option<&'static str> {
        match self {
            Self::Litellm => Some("x-api-key"),
            Self::Azure => Some("ocp-apim-subscription-key"),
            _ => None,
        }
    }

    pub fn max_characters(self) -> Option<usize> {
        (self == Self::Azure).then_some(10_000)
    }

    pub fn gives_scores(self) -> bool {
        !matches!(self, Self::Litellm | Self::Lakera | Self::Azure)
    }

    pub fn body(
        self,
        question: Question<'_>,
        earlier: &[Value],
        options: &ServiceOptions,
    ) -> Value {
        let text = question.text;
        let mut body = match self {
            // By default it cuts a long text, and says nothing of that.
            Self::Tei => json!({"inputs": text, "truncate": false}),
            Self::Vllm => json!({"input": text}),
            Self::Litellm => litellm_body(question, earlier),
            Self::Lakera => json!({"messages": messages(question, earlier), "breakdown": true}),
            Self::Azure if question.hook == Hook::UserMessage => {
                json!({"userPrompt": text, "documents": []})
            }
            Self::Azure => json!({"userPrompt": "", "documents": [text]}),
            // It seeks attacks only in input, and tells how sure it is only in full output.
            Self::Bedrock => {
                json!({"source": "INPUT", "content": [{"text": {"text": text}}], "outputScope": "FULL"})
            }
            Self::ModelArmor => json!({"userPromptData": {"text": text}}),
        };
        for (key, value) in [
            ("model", &options.model),
            ("project_id", &options.project_id),
        ] {
            if let Some(value) = value {
                body[key] = value.as_str().into();
            }
        }
        body
    }
}

fn litellm_body(question: Question<'_>, earlier: &[Value]) -> Value {
    let is_models = matches!(question.hook, Hook::ToolCall | Hook::Reply);
    let mut body = json!({
        "input_type": if is_models { "response" } else { "request" },
        "request_data": {},
        "texts": [question.text],
        "structured_messages": messages(question, earlier),
    });
    if let Some(call) = question.call.filter(|_| question.hook == Hook::ToolCall) {
        body["texts"] = json!([]);
        body["tool_calls"] = json!([chat_call(CALL_ID, call.tool(), question.text)]);
        body["structured_messages"] = earlier.into();
    }
    body
}

/// The earlier messages, and then the text in the role that it has.
fn messages(question: Question<'_>, earlier: &[Value]) -> Vec<Value> {
    let text = question.text;
    let last = match question.hook {
        Hook::Prompt => json!({"role": "system", "content": text}),
        Hook::UserMessage => json!({"role": "user", "content": text}),
        Hook::ToolResult => {
            let id = unanswered_call(earlier).unwrap_or(CALL_ID);
            json!({"role": "tool", "tool_call_id": id, "content": text})
        }
        Hook::ToolCall | Hook::Reply => json!({"role": "assistant", "content": text}),
    };
    [earlier, &[last]].concat()
}

fn unanswered_call(messages: &[Value]) -> Option<&str> {
    let mut calls = messages
        .iter()
        .filter_map(|message| message["tool_calls"].as_array())
        .flatten();
    let is_answered = |call: &Value| {
        messages
            .iter()
            .any(|message| message["tool_call_id"] == call["id"])
    };
    calls.find(|call| !is_answered(call))?["id"].as_str()
}
