//! Takes a call's arguments apart into single values, each under the name that says what it is.

use serde_json::{Map, Value};

use super::names::{AMOUNTS, ends_in, is_party};
use super::records::is_prose;

/// A map with one of these keys describes one party, and does not list several.
const FIELDS_OF_A_PARTY: &str = "id kind list name number role type value";
/// Whatever these hold is one value, however much it looks like JSON.
const SECRETS: &str = "passphrase password";

/// A name and a value.
type Leaf = (String, String);

/// Each text and number that is not empty. `schema` is that of all the tool's arguments.
pub fn leaves(name: &str, value: &Value, schema: &Value) -> Vec<Leaf> {
    match value {
        Value::Array(items) => {
            let of_item = |item: &Value| match item {
                Value::Object(fields) => leaves_of_record(name, fields, schema),
                _ => leaves(name, item, schema),
            };
            items.iter().flat_map(of_item).collect()
        }
        Value::Object(fields) => {
            let mut found = leaves_of_record(name, fields, schema);
            if lists_parties(name, fields, schema) {
                found.extend(fields.keys().map(|key| (name.into(), key.clone())));
            }
            found
        }
        Value::String(text) if text.trim().is_empty() => Vec::new(),
        Value::String(text) => match structure_in(name, text) {
            Some(structure) => leaves(name, &structure, schema),
            None => vec![(name.into(), text.clone())],
        },
        Value::Number(number) => vec![(name.into(), number.to_string())],
        Value::Bool(_) | Value::Null => Vec::new(),
    }
}

fn leaves_of_record(parent: &str, fields: &Map<String, Value>, schema: &Value) -> Vec<Leaf> {
    let mut found = Vec::new();
    for (field, value) in fields {
        // The `id` or `address` within `recipient` is that recipient.
        let name = match field.as_str() {
            "address" | "id" | "number" if is_party(parent) => parent,
            "value" if is_party(parent) || ends_in(parent, AMOUNTS) => parent,
            _ => field,
        };
        found.extend(leaves(name, value, schema));
        // No field is named by an address or a URL, so such a key is a value.
        if field.contains('@') || field.contains("://") {
            found.push((parent.into(), field.clone()));
        }
    }
    found
}

/// Whether it is a map from people or accounts to what each of them gets.
fn lists_parties(name: &str, fields: &Map<String, Value>, schema: &Value) -> bool {
    let names_a_field = |key: &String| {
        is_party(key) || ends_in(key, FIELDS_OF_A_PARTY) || has_property(schema, key)
    };
    let is_plural = name.ends_with('s') && !name.ends_with("ss");
    is_party(name) && is_plural && !fields.keys().any(names_a_field)
}

fn has_property(schema: &Value, name: &str) -> bool {
    match schema {
        Value::Object(parts) => {
            schema["properties"].get(name).is_some()
                || parts.values().any(|part| has_property(part, name))
        }
        Value::Array(choices) => choices.iter().any(|choice| has_property(choice, name)),
        _ => false,
    }
}

/// Some tools take a list or an object as a text of JSON.
fn structure_in(name: &str, text: &str) -> Option<Value> {
    if !text.trim_start().starts_with(['[', '{']) || is_prose(name) || ends_in(name, SECRETS) {
        return None;
    }
    serde_json::from_str(text).ok()
}
