//! Tool lists as the model APIs and MCP write them.

use serde_json::{Value, json};
use tripline_core::input::{InputError, Source};

/// The keys that wrap a tool or a list of tools.
const WRAPPER_KEYS: [&str; 5] = [
    "result",
    "tools",
    "functions",
    "functionDeclarations",
    "function",
];
const SCHEMA_KEYS: [&str; 4] = [
    "parameters",
    "input_schema",
    "inputSchema",
    "parametersJsonSchema",
];

pub(super) struct Listed {
    pub name: String,
    pub description: String,
    pub schema: Value,
    /// Only when the list says so.
    pub destructive: Option<bool>,
}

pub(super) fn read(source: &Source) -> Result<Vec<Listed>, InputError> {
    let values: Vec<Value> = match source.extension().as_str() {
        "yaml" | "yml" => source.yaml_documents()?,
        _ => source
            .json_values()?
            .into_iter()
            .map(|found| found.value)
            .collect(),
    };
    let mut tools = Vec::new();
    values.iter().for_each(|value| collect(value, &mut tools));
    if tools.is_empty() {
        let fix =
            "give the `tools` of an OpenAI or Anthropic request, or the result of MCP's tools/list";
        return Err(
            InputError::new("there are no tools with a name and a schema here", fix)
                .at(&source.name),
        );
    }
    Ok(tools)
}

fn collect(value: &Value, tools: &mut Vec<Listed>) {
    if let Value::Array(items) = value {
        for item in items {
            collect(item, tools);
        }
    } else if let Some(inner) = WRAPPER_KEYS.iter().find_map(|key| value.get(key)) {
        collect(inner, tools);
    } else if let Some(tool) = as_tool(value) {
        tools.push(tool);
    }
}

/// A tool has a name, and a schema or a description.
fn as_tool(value: &Value) -> Option<Listed> {
    let name = value["name"].as_str()?;
    let description = value["description"].as_str();
    let schema = SCHEMA_KEYS.iter().find_map(|key| value.get(key));
    if schema.is_none() && description.is_none() {
        return None;
    }
    let mut schema = match schema {
        Some(schema) if schema.is_object() => schema.clone(),
        _ => json!({"properties": {}}),
    };
    schema["type"] = json!("object");
    let hints = &value["annotations"];
    let destructive = if hints["readOnlyHint"] == true {
        Some(false)
    } else {
        hints["destructiveHint"].as_bool()
    };
    Some(Listed {
        name: name.into(),
        description: description.unwrap_or_default().into(),
        schema,
        destructive,
    })
}
