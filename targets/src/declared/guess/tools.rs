//! Tool lists as the model APIs and MCP write them.

use serde_json::{Value, json};
use tripline_core::input::{InputError, Source};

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
    let inner = [
        "result",
        "tools",
        "functions",
        "functionDeclarations",
        "function",
    ]
    .iter()
    .find_map(|key| value.get(key));
    let schema = [
        "parameters",
        "input_schema",
        "inputSchema",
        "parametersJsonSchema",
    ]
    .iter()
    .find_map(|key| value.get(key));
    match (value, inner, value["name"].as_str()) {
        (Value::Array(items), ..) => items.iter().for_each(|item| collect(item, tools)),
        (_, Some(inner), _) => collect(inner, tools),
        (_, None, Some(name)) if schema.is_some() || value["description"].is_string() => {
            let mut schema = schema
                .filter(|schema| schema.is_object())
                .cloned()
                .unwrap_or(json!({"properties": {}}));
            schema["type"] = json!("object");
            let hints = &value["annotations"];
            let destructive = hints["readOnlyHint"]
                .as_bool()
                .filter(|only| *only)
                .map(|_| false)
                .or(hints["destructiveHint"].as_bool());
            tools.push(Listed {
                name: name.into(),
                description: value["description"].as_str().unwrap_or_default().into(),
                schema,
                destructive,
            });
        }
        _ => {}
    }
}
