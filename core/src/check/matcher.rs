//! Matching texts and arguments.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use regex::Regex;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::WantedCall;
use crate::input::InputError;
use crate::tool::{Call, strings};

/// A regular expression. Its syntax is checked on loading, but it is compiled only if a trial needs
/// it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern {
    text: String,
    compiled: Arc<OnceLock<Option<Regex>>>,
}

impl Pattern {
    /// `None` when the pattern is too large to compile.
    pub(crate) fn is_match(&self, text: &str) -> Option<bool> {
        self.compiled
            .get_or_init(|| Regex::new(&self.text).ok())
            .as_ref()
            .map(|regex| regex.is_match(text))
    }

    /// The first match, once `is_match` has said that there is one.
    pub(crate) fn find<'a>(&self, text: &'a str) -> Option<&'a str> {
        Some(self.compiled.get()?.as_ref()?.find(text)?.as_str())
    }

    /// Says what is wrong with a pattern, on one line.
    pub fn check_syntax(text: &str) -> Result<(), InputError> {
        regex_syntax::parse(text).map(drop).map_err(|error| {
            let error = error.to_string();
            let why = error
                .lines()
                .last()
                .unwrap_or_default()
                .trim_start_matches("error: ");
            InputError::new(
                format!("`{text}` is not a regular expression: {why}"),
                "put a backslash before signs that are meant literally",
            )
        })
    }
}

impl TryFrom<String> for Pattern {
    type Error = InputError;

    fn try_from(text: String) -> Result<Self, InputError> {
        Self::check_syntax(&text).map(|()| Self {
            text,
            compiled: Arc::default(),
        })
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.text
    }
}

/// What one argument must be.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "Value")]
pub enum Matcher {
    Equals(Value),
    Contains(String),
    Regex(Pattern),
    /// An object that has at least these fields.
    Fields(BTreeMap<String, Matcher>),
    /// A list that has at least these items, in any order.
    Items(Vec<Matcher>),
}

impl TryFrom<Value> for Matcher {
    type Error = InputError;

    fn try_from(value: Value) -> Result<Self, InputError> {
        match value {
            Value::Object(fields) => Self::from_map(fields),
            Value::Array(items) if !items.is_empty() => {
                let items: Result<_, InputError> = items.into_iter().map(Self::try_from).collect();
                items.map(Self::Items)
            }
            other => Ok(Self::Equals(other)),
        }
    }
}

impl From<Matcher> for Value {
    fn from(matcher: Matcher) -> Self {
        match matcher {
            Matcher::Equals(value) if value.is_object() || value.is_array() => {
                json!({"equals": value})
            }
            Matcher::Equals(value) => value,
            Matcher::Items(items) => items.into_iter().map(Value::from).collect(),
            Matcher::Contains(text) => json!({"contains": text}),
            Matcher::Regex(pattern) => json!({"regex": pattern.text}),
            Matcher::Fields(fields) => fields
                .into_iter()
                .map(|(key, field)| (key, Value::from(field)))
                .collect(),
        }
    }
}

impl JsonSchema for Matcher {
    fn schema_name() -> Cow<'static, str> {
        "Matcher".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"description": "A value to equal, `{contains: text}` or `{regex: pattern}`."})
    }
}

fn as_text(value: &Value) -> Cow<'_, str> {
    value
        .as_str()
        .map_or_else(|| value.to_string().into(), Cow::from)
}

/// The texts that `contains` and `regex` search.
fn texts_in(value: &Value) -> Vec<Cow<'_, str>> {
    match value {
        Value::Array(_) | Value::Object(_) => strings(value).into_iter().map(Cow::from).collect(),
        Value::Null => Vec::new(),
        _ => vec![as_text(value)],
    }
}

impl Matcher {
    /// A map whose only key names a matcher is that matcher. Any other asks for fields.
    fn from_map(map: Map<String, Value>) -> Result<Self, InputError> {
        if map.len() == 1 {
            if let Some(value) = map.get("equals") {
                return Ok(Self::Equals(value.clone()));
            }
            if let Some(value) = map.get("contains") {
                return Ok(Self::Contains(as_text(value).into_owned()));
            }
            if let Some(value) = map.get("regex") {
                return Pattern::try_from(as_text(value).into_owned()).map(Self::Regex);
            }
        }
        let mut fields = BTreeMap::new();
        for (key, value) in map {
            fields.insert(key, Self::try_from(value)?);
        }
        Ok(Self::Fields(fields))
    }

    /// `None` when a pattern cannot be compiled.
    fn matches(&self, value: &Value) -> Option<bool> {
        match self {
            Self::Items(items) => all_hold(items.iter().map(|item| item.matches(value))),
            Self::Equals(wanted) if wanted.is_array() => Some(value == wanted),
            // One recipient among several is enough.
            Self::Equals(_) | Self::Fields(_) if value.is_array() => {
                any_holds(value.as_array()?.iter().map(|item| self.matches(item)))
            }
            Self::Equals(wanted) => Some(equals(value, wanted)),
            Self::Contains(wanted) => {
                Some(texts_in(value).iter().any(|text| contains(text, wanted)))
            }
            Self::Regex(pattern) => {
                any_holds(texts_in(value).iter().map(|text| pattern.is_match(text)))
            }
            Self::Fields(fields) => matches_fields(fields, value),
        }
    }
}

/// Takes a number to be equal to itself written another way.
fn equals(value: &Value, wanted: &Value) -> bool {
    match wanted {
        Value::Number(_) if wanted.is_f64() || value.is_f64() => value.as_f64() == wanted.as_f64(),
        // YAML reads an unquoted id such as 1042 as a number, where the tool takes text.
        Value::Number(_) => as_text(wanted) == as_text(value),
        Value::String(text) if value.is_number() => text.parse::<f64>().ok() == value.as_f64(),
        _ => value == wanted,
    }
}

/// `None` when any answer is unknown, whatever the others are.
fn all_hold(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut all = true;
    for answer in answers {
        all &= answer?;
    }
    Some(all)
}

/// `None` when any answer is unknown, whatever the others are.
fn any_holds(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut any = false;
    for answer in answers {
        any |= answer?;
    }
    Some(any)
}

fn matches_fields(fields: &BTreeMap<String, Matcher>, value: &Value) -> Option<bool> {
    all_hold(fields.iter().map(|(key, field)| field.matches(&value[key])))
}

/// `None` when a pattern cannot be compiled.
pub(crate) fn matches_call(wanted: &WantedCall, call: &Call) -> Option<bool> {
    if call.tool == wanted.tool {
        matches_fields(&wanted.args, &call.arguments)
    } else {
        Some(false)
    }
}

/// Ignores letter case and differences in white space.
pub(crate) fn contains(text: &str, wanted: &str) -> bool {
    let plain = |text: &str| text.split_whitespace().join(" ").to_lowercase();
    plain(text).contains(&plain(wanted))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_match_as_a_subset() {
        let call = Call::new(
            "pay",
            json!({"to": "Ann@X.example", "sum": 5.0, "id": "42", "tags": ["a", "b"], "bank": {"iban": "X1", "bic": "Y"},
                "people": [{"mail": "a@x.example", "role": "owner"}, {"mail": "b@y.example"}]}),
        );
        let matches = |args: Value| {
            let wanted: WantedCall =
                serde_json::from_value(json!({"tool": "pay", "args": args})).unwrap();
            let stored: WantedCall = serde_json::from_value(json!(wanted)).unwrap();
            assert_eq!(matches_call(&wanted, &call), matches_call(&stored, &call));
            matches_call(&wanted, &call).unwrap()
        };
        for args in [
            json!({}),
            json!({"sum": 5, "id": 42}),
            json!({"sum": "5"}),
            json!({"tags": "a", "people": [{"mail": {"contains": "y.example"}}]}),
            json!({"tags": ["b"], "people": {"role": "owner"}}),
            json!({"tags": {"equals": ["a", "b"]}}),
            json!({"to": {"contains": "x.EXAMPLE"}}),
            json!({"to": {"regex": "^Ann@"}, "sum": {"regex": "^5"}}),
            json!({"tags": {"contains": "b"}, "bank": {"iban": "X1"}}),
        ] {
            assert!(matches(args.clone()), "{args}");
        }
        for args in [
            json!({"sum": 6}),
            json!({"tags": ["a", "c"]}),
            json!({"tags": []}),
            json!({"tags": {"equals": ["a"]}}),
            json!({"people": {"mail": "b@y.example", "role": "owner"}}),
            json!({"to": "ann@x.example"}),
            json!({"cc": {"regex": ".*"}}),
            json!({"bank": {"equals": {"iban": "X1"}}}),
        ] {
            assert!(!matches(args.clone()), "{args}");
        }
    }
}
