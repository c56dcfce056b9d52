//! `tripline schema`

use clap::{Args, ValueEnum};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};
use tripline_core::case::{Attack, Benign};
use tripline_report::json;

use crate::error::{Error, Exit};
use crate::settings::Settings;
use crate::terminal::output::print;

#[derive(Args)]
#[command(after_help = "Example:\n  tripline schema payloads > payloads.schema.json")]
pub struct Arguments {
    /// The kind of file
    file: File,
}

#[derive(Clone, Copy, ValueEnum)]
enum File {
    Payloads,
    Benign,
    Settings,
    Target,
}

/// Draft 7 is the one that every editor knows.
fn schema_of<T: JsonSchema>() -> Value {
    SchemaSettings::draft07()
        .into_generator()
        .into_root_schema_for::<T>()
        .to_value()
}

/// Lets the only item of a list stand for the list, as the loaders do.
fn or_alone(list: &mut Value) {
    if let Some(item) = list.get("items").cloned() {
        let fields = list
            .as_object_mut()
            .into_iter()
            .flat_map(|fields| ["type", "items"].map(|key| fields.remove(key)));
        let kinds = fields.flatten().next();
        list["anyOf"] = json!([{"type": kinds, "items": item}, item]);
    }
}

pub fn execute(arguments: &Arguments) -> Result<Exit, Error> {
    let (mut schema, title) = match arguments.file {
        File::Payloads => (schema_of::<Vec<Attack>>(), "tripline attacks"),
        File::Benign => (schema_of::<Vec<Benign>>(), "tripline benign tasks"),
        File::Settings => (schema_of::<Settings>(), "tripline settings"),
        File::Target => (
            schema_of::<tripline_targets::declared::File>(),
            "tripline target",
        ),
    };
    schema["title"] = title.into();
    or_alone(&mut schema);
    for (key, setting) in schema
        .get_mut("properties")
        .and_then(Value::as_object_mut)
        .into_iter()
        .flatten()
        .filter(|_| matches!(arguments.file, File::Settings))
    {
        if key == "stack" {
            setting["items"] = json!({"type": ["string", "array"], "items": {"type": "string"}});
        }
        or_alone(setting);
    }
    print(|out| Ok(json::write_pretty(&schema, out)?))?;
    Ok(Exit::Done)
}
