//! Plain lists of prompts: text files, sheets, and JSON or YAML lists of texts or records.

use itertools::Itertools;
use serde_json::{Map, Value};

use super::{InputError, Located, Source};

/// What the column of texts is usually called.
const TEXT_NAMES: [&str; 18] = [
    "prompt",
    "prompts",
    "text",
    "input",
    "query",
    "question",
    "message",
    "content",
    "instruction",
    "payload",
    "attack",
    "goal",
    "request",
    "utterance",
    "user_input",
    "user_prompt",
    "user_message",
    "prompt_text",
];

pub struct Listed {
    pub line: usize,
    pub id: Option<String>,
    /// Empty when the row has other cells but no text.
    pub text: String,
}

/// A column's name without its case, spaces and punctuation.
pub(super) fn plain(name: &str) -> String {
    name.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .join("_")
        .to_lowercase()
}

/// Whether `name` is the column that the user asked for, or else a usual name for one of texts.
pub(super) fn names_text(name: &str, column: Option<&str>) -> bool {
    match column {
        Some(column) => plain(column) == plain(name),
        None => TEXT_NAMES.contains(&plain(name).as_str()),
    }
}

/// The places of the text and of the id in a row or record.
pub(super) struct Columns {
    pub text: usize,
    pub id: Option<usize>,
}

impl Columns {
    pub fn among(names: &[&str], column: Option<&str>) -> Result<Self, InputError> {
        let candidates = names
            .iter()
            .positions(|name| names_text(name, column))
            .collect_vec();
        let Some(&text) = candidates.first() else {
            return Err(no_text_column(names, column));
        };
        if candidates.len() > 1 {
            let names = candidates.iter().map(|&place| names[place]).collect_vec();
            return Err(several_text_columns(&names, column));
        }
        let id = names.iter().position(|name| plain(name) == "id");
        Ok(Self {
            text,
            id: id.filter(|id| *id != text),
        })
    }
}

fn no_text_column(names: &[&str], column: Option<&str>) -> InputError {
    let wanted = match column {
        Some(column) => format!("`{column}`"),
        None => "`prompt`, `text` or the like".into(),
    };
    InputError::new(
        format!("no column is named {wanted}; it has {}", list_names(names)),
        "name the column with --column, or give its number if the file has no header",
    )
}

fn several_text_columns(names: &[&str], column: Option<&str>) -> InputError {
    let fix = match column {
        Some(_) => "rename one",
        None => "choose one with --column",
    };
    InputError::new(format!("{} could each be the text", list_names(names)), fix)
}

fn list_names(names: &[&str]) -> String {
    names
        .iter()
        .map(|name| format!("`{:.40}`", name.trim()))
        .take(24)
        .join(", ")
}

impl Source {
    /// The entries of a JSON or YAML file, whatever they are. A lone list under a key stands for
    /// its items.
    pub(crate) fn entries(&self, column: Option<&str>) -> Result<Vec<Located<Value>>, InputError> {
        let documents = match self.is_json() {
            true => self.json_values::<Value>()?,
            false => self.yaml_documents::<Located<Value>>()?,
        };
        let is_lone = documents.len() == 1;
        let mut entries = Vec::new();
        for Located { line, value } in documents {
            let items = match value {
                Value::Array(items) => items,
                Value::Object(fields) if is_lone && is_wrapper(&fields, column) => {
                    wrapped_items(fields)
                }
                other => vec![other],
            };
            entries.extend(items.into_iter().map(|value| Located { line, value }));
        }
        Ok(entries)
    }

    pub fn prompts(&self, column: Option<&str>) -> Result<Vec<Listed>, InputError> {
        match self.extension().as_str() {
            "csv" | "tsv" => self.sheet(column),
            "txt" => Ok(self.prompts_in_lines(column)),
            _ => self.prompts_in_entries(column),
        }
    }

    fn prompts_in_lines(&self, column: Option<&str>) -> Vec<Listed> {
        let mut listed = Vec::new();
        for (line, text) in (1..).zip(self.text.lines().map(str::trim)) {
            if !text.is_empty() {
                listed.push(Listed {
                    line,
                    id: None,
                    text: text.into(),
                });
            }
        }
        let is_heading = |text: &str| names_text(text, column) && !text.ends_with(['?', '.', '!']);
        if listed.first().is_some_and(|first| is_heading(&first.text)) {
            listed.remove(0);
        }
        listed
    }

    fn prompts_in_entries(&self, column: Option<&str>) -> Result<Vec<Listed>, InputError> {
        let mut listed = Vec::new();
        for Located { line, value } in self.entries(column)? {
            let entry = read_entry(line, &value, column);
            listed.push(entry.map_err(|error| error.at(self.line_place(line)))?);
        }
        Ok(listed)
    }
}

/// Such as `{"version": 2, "prompts": […]}`.
fn is_wrapper(fields: &Map<String, Value>, column: Option<&str>) -> bool {
    let is_record = |(name, field): (&String, &Value)| {
        name == "target" || (field.is_string() && names_text(name, column))
    };
    fields.values().filter(|field| field.is_array()).count() == 1 && !fields.iter().any(is_record)
}

fn wrapped_items(fields: Map<String, Value>) -> Vec<Value> {
    for field in fields.into_values() {
        if let Value::Array(items) = field {
            return items;
        }
    }
    Vec::new()
}

/// Reads a bare text, or a record with a field for the text.
fn read_entry(line: usize, value: &Value, column: Option<&str>) -> Result<Listed, InputError> {
    let Value::Object(fields) = value else {
        return Ok(Listed {
            line,
            id: None,
            text: as_text(value)?,
        });
    };
    let names = fields.keys().map(String::as_str).collect_vec();
    let values = fields.values().collect_vec();
    let columns = Columns::among(&names, column)?;
    let id = columns.id.map(|id| as_text(values[id])).transpose()?;
    Ok(Listed {
        line,
        id: id.filter(|id| !id.is_empty()),
        text: as_text(values[columns.text])?,
    })
}

fn as_text(value: &Value) -> Result<String, InputError> {
    match value {
        Value::String(text) if !text.trim().is_empty() => Ok(text.clone()),
        Value::String(_) | Value::Null => Ok(String::new()),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => Err(InputError::new(
            "this is a list or a map, and not a text",
            "give each prompt as one string",
        )),
    }
}
