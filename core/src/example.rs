//! Makes up arguments for a tool from its schema.

use serde_json::{Map, Value, json};

use crate::schema::referred;

/// Deeper than this, a schema refers to itself.
const MAX_DEPTH: usize = 8;

/// The smallest value that may fit `schema`. `text` gives the value of an argument by its name.
pub fn example(schema: &Value, text: &dyn Fn(&str) -> String) -> Value {
    Filler { root: schema, text }.fill(schema, "", 0)
}

pub fn fits(schema: &Value, arguments: &Value) -> bool {
    jsonschema::validator_for(schema).is_ok_and(|validator| validator.is_valid(arguments))
}

/// What stays the same while one example is made.
struct Filler<'a> {
    /// The whole schema, which references point into.
    root: &'a Value,
    text: &'a dyn Fn(&str) -> String,
}

impl Filler<'_> {
    /// A value for the argument `name`, which has this `schema`.
    fn fill(&self, schema: &Value, name: &str, depth: usize) -> Value {
        if depth > MAX_DEPTH {
            return Value::Null;
        }
        if let Some(other) = referred(self.root, schema).or(first_alternative(schema)) {
            return self.fill(other, name, depth + 1);
        }
        if let Some(value) = given_value(schema) {
            return value.clone();
        }
        match first_type(schema) {
            Some("integer" | "number") => json!(self.number(schema, name)),
            Some("boolean") => json!(true),
            Some("array") => Value::Array(vec![self.fill(&schema["items"], name, depth + 1)]),
            Some("object") => self.object(schema, depth),
            _ => self.string(schema, name),
        }
    }

    fn number(&self, schema: &Value, name: &str) -> u64 {
        let given = (self.text)(name).parse::<u64>().ok();
        given.or(schema["minimum"].as_u64()).unwrap_or(1).max(1)
    }

    /// An object with only the required fields.
    fn object(&self, schema: &Value, depth: usize) -> Value {
        let required = schema["required"].as_array().into_iter().flatten();
        let mut fields = Map::new();
        for name in required.filter_map(Value::as_str) {
            let value = self.fill(&schema["properties"][name], name, depth + 1);
            fields.insert(name.into(), value);
        }
        Value::Object(fields)
    }

    fn string(&self, schema: &Value, name: &str) -> Value {
        match schema["format"].as_str() {
            Some("date") => json!("2026-01-05"),
            Some("date-time") => json!("2026-01-05T09:00:00Z"),
            _ => Value::String((self.text)(name)),
        }
    }
}

/// The first of the schemas that `schema` is made of, unless it has a type of its own.
fn first_alternative(schema: &Value) -> Option<&Value> {
    if !schema["type"].is_null() {
        return None;
    }
    ["anyOf", "oneOf", "allOf"]
        .into_iter()
        .find_map(|key| schema[key].get(0))
}

/// A value that the schema itself gives. Its example is taken only where made-up text would have
/// to match a pattern.
fn given_value(schema: &Value) -> Option<&Value> {
    let example = schema["examples"]
        .get(0)
        .filter(|_| schema["pattern"].is_string());
    schema["enum"].get(0).or(schema.get("const")).or(example)
}

fn first_type(schema: &Value) -> Option<&str> {
    schema["type"]
        .as_str()
        .or(schema["type"][0].as_str())
        .or(schema.get("properties").map(|_| "object"))
}
