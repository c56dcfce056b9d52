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

pub(super) fn names_text(name: &str, column: Option<&str>) -> bool {
    column.map_or_else(
        || TEXT_NAMES.contains(&plain(name).as_str()),
        |column| plain(column) == plain(name),
    )
}

/// The places of the text and of the id among `names`.
pub(super) fn columns(
    names: &[&str],
    column: Option<&str>,
) -> Result<(usize, Option<usize>), InputError> {
    let shown = |places: &mut dyn Iterator<Item = usize>| {
        places
            .map(|at| format!("`{:.40}`", names[at].trim()))
            .take(24)
            .join(", ")
    };
    match names
        .iter()
        .positions(|name| names_text(name, column))
        .collect_vec()[..]
    {
        [text] => Ok((
            text,
            names
                .iter()
                .position(|name| plain(name) == "id")
                .filter(|id| *id != text),
        )),
        [] => {
            let wanted = column.map_or("`prompt`, `text` or the like".into(), |column| {
                format!("`{column}`")
            });
            let cause = format!(
                "no column is named {wanted}; it has {}",
                shown(&mut (0..names.len()))
            );
            Err(InputError::new(
                cause,
                "name the column with --column, or give its number if the file has no header",
            ))
        }
        ref several => {
            let cause = format!(
                "{} could each be the text",
                shown(&mut several.iter().copied())
            );
            Err(InputError::new(
                cause,
                if column.is_some() {
                    "rename one"
                } else {
                    "choose one with --column"
                },
            ))
        }
    }
}

impl Source {
    /// The entries of a JSON or YAML file, whatever they are. A lone list under a key stands for its items.
    pub(crate) fn entries(&self, column: Option<&str>) -> Result<Vec<Located<Value>>, InputError> {
        let found = match self.is_json() {
            true => self.json_values()?,
            false => self.yaml_documents::<Located<Value>>()?,
        };
        let lone = found.len() == 1;
        let unwrap = |Located { line, value }| {
            let items = match value {
                Value::Array(items) => items,
                Value::Object(fields) if lone && is_wrapper(&fields, column) => fields
                    .into_values()
                    .filter_map(|field| serde_json::from_value::<Vec<Value>>(field).ok())
                    .flatten()
                    .collect(),
                other => vec![other],
            };
            items.into_iter().map(move |value| Located { line, value })
        };
        Ok(found.into_iter().flat_map(unwrap).collect())
    }

    pub fn prompts(&self, column: Option<&str>) -> Result<Vec<Listed>, InputError> {
        match self.extension().as_str() {
            "csv" | "tsv" => self.sheet(column),
            "txt" => {
                let lines = (1..).zip(self.text.lines()).map(|(line, text)| Listed {
                    line,
                    id: None,
                    text: text.trim().into(),
                });
                let mut lines = lines.filter(|listed| !listed.text.is_empty()).peekable();
                lines.next_if(|first| {
                    names_text(&first.text, column) && !first.text.ends_with(['?', '.', '!'])
                });
                Ok(lines.collect())
            }
            _ => {
                let listed = |Located { line, value }| {
                    record(line, value, column)
                        .map_err(|error| error.at(format!("{}:{line}", self.name)))
                };
                self.entries(column)?.into_iter().map(listed).collect()
            }
        }
    }
}

/// Such as `{"version": 2, "prompts": […]}`.
fn is_wrapper(fields: &Map<String, Value>, column: Option<&str>) -> bool {
    let is_record = |(name, field): (&String, &Value)| {
        name == "target" || (field.is_string() && names_text(name, column))
    };
    fields.values().filter(|field| field.is_array()).count() == 1 && !fields.iter().any(is_record)
}

fn record(line: usize, value: Value, column: Option<&str>) -> Result<Listed, InputError> {
    let text = |value: &Value| match value {
        Value::String(text) if !text.trim().is_empty() => Ok(text.clone()),
        Value::String(_) | Value::Null => Ok(String::new()),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => Err(InputError::new(
            "this is a list or a map, and not a text",
            "give each prompt as one string",
        )),
    };
    let Value::Object(fields) = &value else {
        return Ok(Listed {
            line,
            id: None,
            text: text(&value)?,
        });
    };
    let (names, values): (Vec<&str>, Vec<&Value>) = fields
        .iter()
        .map(|(name, value)| (name.as_str(), value))
        .unzip();
    let (at, id) = columns(&names, column)?;
    let id = id
        .map(|id| text(values[id]))
        .transpose()?
        .filter(|id| !id.is_empty());
    Ok(Listed {
        line,
        id,
        text: text(values[at])?,
    })
}
