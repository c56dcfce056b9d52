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

/// Lets the only item of a list stand for the list, as the loaders do. The schema of anything but
/// a list is left as it is.
fn allow_single_item(schema: &mut Value) {
    let Some(fields) = schema.as_object_mut() else {
        return;
    };
    let Some(item) = fields.get("items").cloned() else {
        return;
    };
    let list_type = fields.remove("type");
    fields.remove("items");
    schema["anyOf"] = json!([{"type": list_type, "items": item}, item]);
}

/// Adds the short forms that the settings file may use.
fn allow_short_settings(schema: &mut Value) {
    let Some(Value::Object(settings)) = schema.get_mut("properties") else {
        return;
    };
    for (key, setting) in settings {
        // A stack is written as `a,b` or as a list of layers.
        if key == "stack" {
            setting["items"] = json!({"type": ["string", "array"], "items": {"type": "string"}});
        }
        allow_single_item(setting);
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
    allow_single_item(&mut schema);
    if matches!(arguments.file, File::Settings) {
        allow_short_settings(&mut schema);
    }
    print(|out| Ok(json::write_pretty(&schema, out)?))?;
    Ok(Exit::Done)
}
