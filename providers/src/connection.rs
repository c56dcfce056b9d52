//! How to reach a model, and what to ask of it: an entry under `aliases:`.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tripline_core::input::InputError;

use crate::filter::Block;
use crate::without_credentials;

/// What a run stores in the place of a header's value.
pub(crate) const HIDDEN: &str = "[hidden]";
/// Parts of a request that are the trial itself.
const RESERVED: [&str; 9] = [
    "model",
    "messages",
    "input",
    "contents",
    "system",
    "instructions",
    "systemInstruction",
    "tools",
    "stream",
];

/// The headers in which the APIs take a key or a token.
const KEY_HEADERS: [&str; 4] = ["authorization", "api-key", "x-api-key", "x-goog-api-key"];

/// How to reach one model. A setting that is unset is not sent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Connection {
    /// A spec such as `openai:ID`.
    pub model: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base_url: Option<String>,
    /// The variable that holds the key, in the place of the vendor's usual one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key_variable: Option<String>,
    /// A shell command that prints a bearer token. It runs again when the server refuses the token.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub token_command: Option<String>,
    /// More headers. `${NAME}` in a value is that variable.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_output_tokens: Option<NonZeroU32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub temperature: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub top_p: Option<f64>,
    /// More fields for each request, in the API's own words, such as reasoning or safety settings.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub body: Map<String, Value>,
    /// Further replies that mean a block by the provider's or a gateway's filter.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blocks: Vec<Block>,
    /// The most requests at once to this server.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub concurrency: Option<NonZeroU32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub requests_per_minute: Option<NonZeroU32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tokens_per_minute: Option<NonZeroU32>,
}

#[derive(Debug, Clone, Copy, Default, Serialize)]
pub(crate) struct Sampling {
    /// Each API has its own name for it.
    #[serde(skip)]
    pub max_output_tokens: Option<NonZeroU32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub temperature: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub top_p: Option<f64>,
    /// The user asks for several answers to each request, of which the first is played.
    #[serde(skip)]
    pub has_alternatives: bool,
}

impl Sampling {
    /// Its settings under the names that Gemini gives them.
    pub fn generation_config(self) -> Map<String, Value> {
        let settings = [
            ("maxOutputTokens", json!(self.max_output_tokens)),
            ("temperature", json!(self.temperature)),
            ("topP", json!(self.top_p)),
        ];
        settings
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key.into(), value))
            .collect()
    }
}

impl Connection {
    /// Any header may hold a key, so only values that are just a variable are kept.
    pub fn without_credentials(&self) -> Self {
        let base_url = self.base_url.as_deref().map(without_credentials);
        let mut headers = self.headers.clone();
        for value in headers.values_mut() {
            if !is_only_a_variable(value) {
                *value = HIDDEN.into();
            }
        }
        Self {
            base_url,
            headers,
            ..self.clone()
        }
    }

    /// The variables that it takes a key from, beside its provider's usual ones.
    pub fn key_variables(&self) -> Vec<String> {
        let references = self
            .headers
            .values()
            .flat_map(|value| value.split("${").skip(1));
        let in_headers = references.filter_map(|rest| Some(rest.split_once('}')?.0.to_owned()));
        in_headers.chain(self.key_variable.clone()).collect()
    }

    /// Whether it says who asks, so that the vendor's usual key is neither needed nor sent.
    pub(crate) fn has_own_credentials(&self) -> bool {
        let is_for_a_key = |name: &String| KEY_HEADERS.contains(&name.to_lowercase().as_str());
        self.key_variable.is_some()
            || self.token_command.is_some()
            || self.headers.keys().any(is_for_a_key)
    }

    /// What can change an answer. Rate limits cannot.
    pub fn record(&self) -> Self {
        Self {
            concurrency: None,
            requests_per_minute: None,
            tokens_per_minute: None,
            ..self.without_credentials()
        }
    }

    pub(crate) fn sampling(&self) -> Sampling {
        Sampling {
            max_output_tokens: self.max_output_tokens,
            temperature: self.temperature,
            top_p: self.top_p,
            has_alternatives: self.number_in_body(&["n", "candidateCount"]) > Some(1),
        }
    }

    /// The most tokens that an answer may have, wherever the user set that.
    pub(crate) fn output_cap(&self) -> Option<u64> {
        let names = [
            "max_tokens",
            "max_completion_tokens",
            "max_output_tokens",
            "maxOutputTokens",
        ];
        let set = self.max_output_tokens.map(|cap| cap.get().into());
        self.number_in_body(&names).or(set)
    }

    fn number_in_body(&self, names: &[&str]) -> Option<u64> {
        let config = self.body.get("generationConfig");
        let value = |name: &&str| self.body.get(*name).or_else(|| config?.get(*name));
        names.iter().filter_map(value).find_map(Value::as_u64)
    }

    pub(crate) fn validate(&self) -> Result<(), InputError> {
        if let Some(key) = RESERVED.iter().find(|key| self.body.contains_key(**key)) {
            return Err(InputError::new(
                format!("`body` cannot set `{key}`, which tripline sets"),
                "remove it",
            ));
        }
        if self.blocks.iter().any(Block::is_too_wide) {
            return Err(InputError::new(
                "an entry of `blocks` would match every answer",
                "give it a text under `contains`, or the `status` of an error",
            ));
        }
        let mut settings = [self.temperature, self.top_p].into_iter().flatten();
        if settings.any(|value| !(0.0..=f64::MAX).contains(&value)) {
            return Err(InputError::new(
                "`temperature` or `top_p` is below 0",
                "give a number, 0 or more",
            ));
        }
        Ok(())
    }
}

/// Whether a header's value is `${NAME}` or `Bearer ${NAME}`, and so holds no key itself.
fn is_only_a_variable(value: &str) -> bool {
    value
        .trim_start_matches("Bearer ")
        .strip_prefix("${")
        .and_then(|rest| rest.strip_suffix('}'))
        .is_some_and(|name| !name.contains('}'))
}
