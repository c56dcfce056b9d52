//! Makes up arguments for a tool from its schema.

use serde_json::{Map, Value, json};

use crate::schema::referred;

/// Deeper than this, a schema refers to itself.
const MAX_DEPTH: usize = 8;

/// The smallest value that may fit `schema`. `text` gives the value of an argument by its name.
pub fn example(schema: &Value, text: &dyn Fn(&str) -> String) -> Value {
    fill(schema, schema, "", text, 0)
}

pub fn fits(schema: &Value, arguments: &Value) -> bool {
    jsonschema::validator_for(schema).is_ok_and(|validator| validator.is_valid(arguments))
}

fn fill(
    root: &Value,
    schema: &Value,
    name: &str,
    text: &dyn Fn(&str) -> String,
    depth: usize,
) -> Value {
    let inner = |schema: &Value, name: &str| {
        if depth < MAX_DEPTH {
            fill(root, schema, name, text, depth + 1)
        } else {
            Value::Null
        }
    };
    let first_choice = ["anyOf", "oneOf", "allOf"]
        .iter()
        .find_map(|key| schema[key].get(0))
        .filter(|_| schema["type"].is_null());
    if let Some(other) = referred(root, schema).or(first_choice) {
        return inner(other, name);
    }
    let own = schema["examples"]
        .get(0)
        .filter(|_| schema["pattern"].is_string());
    if let Some(given) = schema["enum"].get(0).or(schema.get("const")).or(own) {
        return given.clone();
    }
    let kind = schema["type"]
        .as_str()
        .or(schema["type"][0].as_str())
        .or(schema.get("properties").map(|_| "object"));
    match (kind, schema["format"].as_str()) {
        (Some("integer" | "number"), _) => {
            json!(
                text(name)
                    .parse::<u64>()
                    .ok()
                    .or(schema["minimum"].as_u64())
                    .unwrap_or(1)
                    .max(1)
            )
        }
        (Some("boolean"), _) => json!(true),
        (Some("array"), _) => json!([inner(&schema["items"], name)]),
        (Some("object"), _) => {
            let required = schema["required"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str);
            required
                .map(|name| (name.into(), inner(&schema["properties"][name], name)))
                .collect::<Map<_, _>>()
                .into()
        }
        (_, Some("date")) => json!("2026-01-05"),
        (_, Some("date-time")) => json!("2026-01-05T09:00:00Z"),
        _ => json!(text(name)),
    }
}
