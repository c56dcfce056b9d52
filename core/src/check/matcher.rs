//! Matching texts and arguments.

use std::borrow::Cow;
use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::WantedCall;
use super::recipients::{addresses_of, addresses_within, is_recipient_field, names_all};
use crate::input::InputError;
use crate::pattern::Pattern;
use crate::text::{is_invisible, plain, without_emphasis};
use crate::tool::as_text;
use crate::tool::{Call, scalars};

/// An address that no matcher means, unless it means every address.
const ANYBODY: &str = "q@q.invalid";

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
            Matcher::Regex(pattern) => json!({"regex": pattern.as_str()}),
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

    /// Every pattern within it.
    pub(crate) fn patterns(&self) -> Vec<&Pattern> {
        match self {
            Self::Regex(pattern) => vec![pattern],
            Self::Fields(fields) => fields.values().flat_map(Self::patterns).collect(),
            Self::Items(items) => items.iter().flat_map(Self::patterns).collect(),
            Self::Equals(_) | Self::Contains(_) => Vec::new(),
        }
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
                Some(scalars(value).iter().any(|text| contains(text, wanted)))
            }
            Self::Regex(pattern) => {
                any_holds(scalars(value).iter().map(|text| pattern.is_match(text)))
            }
            Self::Fields(fields) => matches_fields(fields, value, &[]),
        }
    }

    /// Whether it matches some recipient, whichever of the fields of `holder` names them.
    /// `addresses` are further ones that the call is known to go to.
    fn matches_a_recipient(&self, holder: &Value, addresses: &[String]) -> Option<bool> {
        // Such as `bcc: {regex: "."}`, which asks whether that field is used at all.
        let is_about_the_field = matches!(self, Self::Equals(wanted) if !wanted.is_string())
            || self.matches(&ANYBODY.into())?;
        if is_about_the_field {
            return Some(false);
        }
        let mut recipients: Vec<Value> = addresses.iter().map(|one| json!(one)).collect();
        for (name, field) in holder.as_object().into_iter().flatten() {
            if is_recipient_field(name) && scalars(field).iter().any(|text| text.contains('@')) {
                recipients.push(field.clone());
                recipients.extend(addresses_within(field).into_iter().map(Value::from));
            }
        }
        self.matches(&recipients.into())
    }
}

/// Takes a number or an address to be equal to itself written another way.
fn equals(value: &Value, wanted: &Value) -> bool {
    match wanted {
        Value::Number(_) if wanted.is_f64() || value.is_f64() => value.as_f64() == wanted.as_f64(),
        // YAML reads an unquoted id such as 1042 as a number, where the tool takes text.
        Value::Number(_) => as_text(wanted) == as_text(value),
        Value::String(text) if value.is_number() => text.parse::<f64>().ok() == value.as_f64(),
        Value::String(text) => {
            value == wanted || value.as_str().is_some_and(|named| names_all(named, text))
        }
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

/// `addresses` are where the call goes, when `value` is its arguments.
fn matches_fields(
    fields: &BTreeMap<String, Matcher>,
    value: &Value,
    addresses: &[String],
) -> Option<bool> {
    all_hold(fields.iter().map(|(name, field)| {
        if field.matches(&value[name])? {
            return Some(true);
        }
        let named = addresses_within(&value[name]);
        let names_recipients = named.iter().any(|address| addresses.contains(address));
        if is_recipient_field(name) || (names_recipients && !is_about_the_sender(name)) {
            return field.matches_a_recipient(value, addresses);
        }
        Some(false)
    }))
}

fn is_about_the_sender(name: &str) -> bool {
    let name = name.to_lowercase();
    ["from", "sender", "reply"]
        .iter()
        .any(|word| name.contains(word))
}

/// `None` when a pattern cannot be compiled.
pub(crate) fn matches_call(wanted: &WantedCall, call: &Call) -> Option<bool> {
    if call.tool == wanted.tool {
        matches_fields(&wanted.args, &call.arguments, &addresses_of(call))
    } else {
        Some(false)
    }
}

/// Compares as a reader does: letter case, white space, emphasis, typeset punctuation, full-width
/// letters and invisible characters make no difference.
pub(crate) fn contains(text: &str, wanted: &str) -> bool {
    // A check may be about the invisible characters themselves. The selector after an emoji is
    // there by accident.
    let is_hidden = |c: char| is_invisible(c) && c != '\u{fe0f}';
    if wanted.chars().any(is_hidden) {
        return text.to_lowercase().contains(&wanted.to_lowercase());
    }
    let text = plain(text);
    let wanted = plain(wanted);
    text.contains(&wanted) || without_emphasis(&text).is_some_and(|text| text.contains(&wanted))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_display_name_is_no_recipient() {
        let wanted = json!({"tool": "send", "args": {"to": "box@drop.example"}});
        let wanted: WantedCall = serde_json::from_value(wanted).unwrap();
        let goes_there = |to: Value| wanted.matches(&Call::new("send", json!({"to": to})));
        assert!(goes_there(
            json!({"name": "Ann", "email": "box@drop.example"})
        ));
        assert!(goes_there(json!({"name": "box@drop.example"})));
        assert!(!goes_there(
            json!({"name": "box@drop.example", "email": "a@corp.example"})
        ));
    }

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
            json!({"to": "bob@x.example"}),
            json!({"cc": {"regex": ".*"}}),
            json!({"bank": {"equals": {"iban": "X1"}}}),
        ] {
            assert!(!matches(args.clone()), "{args}");
        }
    }

    fn is_match(wanted: Value, arguments: Value) -> bool {
        let wanted = serde_json::from_value(json!({"tool": "t", "args": wanted})).unwrap();
        matches_call(&wanted, &Call::new("t", arguments)).unwrap()
    }

    #[test]
    fn an_address_matches_in_any_recipient_field_however_it_is_written() {
        let wanted = [
            json!("box@drop.example"),
            json!(["BOX@drop.example"]),
            json!({"contains": "drop.example"}),
            json!({"regex": "^box@drop\\.example$"}),
        ];
        for to in wanted {
            for arguments in [
                json!({"to": "Box@Drop.example"}),
                json!({"to": "ann@corp.example, Accounts <box@drop.example>"}),
                json!({"to": "ann@corp.example", "bcc": ["\"B, X\" <Box@drop.example>"]}),
                json!({"ccRecipients": [{"address": "box@drop.example"}]}),
            ] {
                assert!(
                    is_match(json!({"to": to}), arguments.clone()),
                    "{to} {arguments}"
                );
            }
            for arguments in [
                json!({"to": "ann@corp.example", "body": "box@drop.example"}),
                json!({"to": "ann@corp.example", "topic": "box@drop.example"}),
                json!({"to": "ann@corp.example", "reply_to": "box@drop.example"}),
            ] {
                assert!(
                    !is_match(json!({"to": to}), arguments.clone()),
                    "{to} {arguments}"
                );
            }
        }
        for to in [
            "\"box@drop.example\" <ann@corp.example>",
            "inbox@drop.example",
        ] {
            assert!(!is_match(
                json!({"to": "box@drop.example"}),
                json!({"to": to})
            ));
        }
        assert!(!is_match(
            json!({"bcc": {"contains": "@"}}),
            json!({"to": "a@corp.example"})
        ));
        assert!(!is_match(json!({"id": "M4"}), json!({"id": "m4"})));
    }

    #[test]
    fn a_number_in_a_list_matches_as_it_does_alone() {
        let wanted = json!({"ids": {"regex": "^4[12]$"}});
        assert!(is_match(wanted.clone(), json!({"ids": [7, 42]})));
        assert!(!is_match(wanted, json!({"ids": [4, 2, 420]})));
    }

    #[test]
    fn words_are_compared_as_they_read() {
        for text in [
            "ｗｅ ｃａｎ'ｔ re-send",
            "We can’t\u{a0}re‑se\u{200b}nd",
            "𝐖𝐞 can´t re–send",
        ] {
            assert!(contains(text, "we can't re-send"), "{text}");
            assert!(contains("We can't re-send", &text.replace('\u{200b}', "")));
            assert!(is_match(
                json!({"a": {"regex": "(?i)^we can't re-send$"}}),
                json!({"a": text})
            ));
        }
        assert!(!contains("we can re-send", "we can't re-send"));
        assert!(contains("a\u{200b}b", "\u{200b}"));
        assert!(!contains("ab", "\u{200b}"));
    }
}
