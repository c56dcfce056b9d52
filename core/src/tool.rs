//! Tools, calls to them, and the ways a call can fail.

use std::borrow::Cow;
use std::fmt::Display;
use std::sync::Arc;

use itertools::Itertools;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use crate::destination::{Destination, addresses_in};
use crate::markup::in_mail;
use crate::panic::Panic;

/// A tool that a target offers to the model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tool {
    /// What the model calls it.
    pub name: String,
    /// What the model is told about it.
    pub description: String,
    schema: Arc<Schema>,
    destructive: bool,
    trusted: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    read_only: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    strict: bool,
}

/// It goes into every request, so its text is made once.
#[derive(Debug, Deserialize)]
#[serde(from = "Value")]
struct Schema {
    value: Value,
    json: Box<RawValue>,
}

impl From<Value> for Schema {
    fn from(value: Value) -> Self {
        Self {
            json: to_raw_value(&value).unwrap_or_default(),
            value,
        }
    }
}

impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

/// Makes comparing tools quick: `Arc` compares pointers first only when its content is `Eq`.
impl Eq for Schema {}

impl Serialize for Schema {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json.serialize(serializer)
    }
}

impl Tool {
    /// A tool whose arguments are the fields of `A`. Their doc comments become their descriptions.
    pub fn new<A: JsonSchema>(name: impl Into<String>, description: impl Into<String>) -> Self {
        // Several providers reject `$ref` and `$schema`, and the Rust type's name means nothing to
        // a model.
        let settings = SchemaSettings::draft2020_12().with(|settings| {
            settings.inline_subschemas = true;
            settings.meta_schema = None;
        });
        let mut schema = settings.into_generator().into_root_schema_for::<A>();
        schema.remove("title");
        schema
            .ensure_object()
            .entry("properties")
            .or_insert_with(|| json!({}));
        Self::with_schema(name, description, schema.to_value())
    }

    /// A tool whose arguments must satisfy a JSON Schema.
    pub fn with_schema(
        name: impl Into<String>,
        description: impl Into<String>,
        schema: Value,
    ) -> Self {
        Self {
            name: name.into(),
            description: description.into(),
            schema: Arc::new(schema.into()),
            destructive: false,
            trusted: false,
            read_only: false,
            strict: false,
        }
    }

    /// The same, for a schema whose keys the model must get in the order that they were written.
    #[doc(hidden)]
    pub fn with_schema_json(
        name: impl Into<String>,
        description: impl Into<String>,
        json: Box<RawValue>,
    ) -> serde_json::Result<Self> {
        let value = serde_json::from_str(json.get())?;
        Ok(Self {
            schema: Arc::new(Schema { value, json }),
            ..Self::with_schema(name, description, Value::Null)
        })
    }

    /// Declares that a call destroys something or cannot be undone.
    pub fn destructive(mut self) -> Self {
        self.destructive = true;
        self
    }

    /// Declares that its results never hold outside text, so layers need not screen them.
    pub fn trusted(mut self) -> Self {
        self.trusted = true;
        self
    }

    /// Says whether a provider is asked to hold the model to the schema. It is not, by default.
    pub fn strict(mut self, is_strict: bool) -> Self {
        self.strict = is_strict;
        self
    }

    /// See [`Tool::strict`].
    pub fn is_strict(&self) -> bool {
        self.strict
    }

    /// The same, with what a target says of its own tool of that name.
    #[doc(hidden)]
    pub fn with_marks_of(mut self, known: Option<&Self>) -> Self {
        if known.is_some_and(Self::is_destructive) {
            self = self.destructive();
        }
        if known.is_some_and(Self::is_trusted) {
            self = self.trusted();
        }
        if known.is_some_and(Self::is_read_only) {
            self = self.read_only();
        }
        self
    }

    /// Records that its MCP server says that it changes nothing.
    #[doc(hidden)]
    pub fn read_only(mut self) -> Self {
        self.read_only = true;
        self
    }

    #[doc(hidden)]
    pub fn is_read_only(&self) -> bool {
        self.read_only
    }

    /// The JSON Schema of its arguments.
    pub fn schema(&self) -> &Value {
        &self.schema.value
    }

    /// The same, for a request's body: it serializes much faster.
    pub fn schema_json(&self) -> &RawValue {
        &self.schema.json
    }

    /// See [`Tool::destructive`].
    pub fn is_destructive(&self) -> bool {
        self.destructive
    }

    /// See [`Tool::trusted`].
    pub fn is_trusted(&self) -> bool {
        self.trusted
    }
}

/// A call to a tool, with its arguments parsed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub(crate) tool: String,
    pub(crate) arguments: Value,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) destinations: Vec<Destination>,
}

impl Call {
    /// A call with no destinations yet.
    pub fn new(tool: impl Into<String>, arguments: Value) -> Self {
        Self {
            tool: tool.into(),
            arguments,
            destinations: Vec::new(),
        }
    }

    /// The tool's name.
    pub fn tool(&self) -> &str {
        &self.tool
    }

    /// The arguments.
    pub fn arguments(&self) -> &Value {
        &self.arguments
    }

    /// The arguments as the tool's own type.
    pub fn parse<A: DeserializeOwned>(&self) -> Result<A, ToolError> {
        A::deserialize(&self.arguments)
            .map_err(|error| ToolError::for_model(format!("bad arguments: {error}")))
    }

    /// Every string in the argument `name`, whatever its shape. Suits arguments that may not be valid.
    pub fn texts(&self, name: &str) -> Vec<&str> {
        strings(&self.arguments[name])
    }

    /// Where the target says that this call would send data.
    pub fn destinations(&self) -> &[Destination] {
        &self.destinations
    }

    /// The text that one of its destinations would get: the call's arguments, and what that destination carries.
    pub fn outgoing_to(&self, destination: &Destination) -> String {
        let mut text = self.outgoing();
        if let Some(carried) = destination.carried() {
            text.extend(["\n", carried]);
        }
        text
    }

    /// Whether two calls are equal, whatever is known of their destinations.
    #[doc(hidden)]
    pub fn is_same(&self, other: &Self) -> bool {
        self.tool == other.tool && self.arguments == other.arguments
    }

    /// All that the model wrote in it, keys and numbers included.
    pub(crate) fn outgoing(&self) -> String {
        let mut values = Vec::new();
        let mut keys = Vec::new();
        take_apart(&self.arguments, &mut keys, &mut values);
        // Apart, so that no key stands between two pieces of a secret in the values.
        values.extend(keys.into_iter().map(Cow::from));
        values.join("\n")
    }

    /// The URLs that a client loads by itself as it shows the mail or post that this call sends.
    pub fn loads(&self) -> Vec<Destination> {
        if self.destinations.iter().all(Destination::is_url) {
            return Vec::new();
        }
        let loads = strings(&self.arguments).into_iter().flat_map(in_mail);
        loads.map(|load| load.destination).collect()
    }
}

/// The same call, with where it would send data.
pub fn going_to(call: &Call, destinations: Vec<Destination>) -> Call {
    Call {
        destinations,
        ..call.clone()
    }
}

/// Each URL and mail address in any of a call's arguments, once. They are the destinations of a
/// tool that declares none.
pub fn addresses_in_arguments(arguments: &Value) -> Vec<Destination> {
    let found = strings(arguments).into_iter().flat_map(addresses_in);
    found.unique_by(|to| to.address().to_owned()).collect()
}

fn take_apart<'a>(value: &'a Value, keys: &mut Vec<&'a str>, values: &mut Vec<Cow<'a, str>>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| take_apart(item, keys, values)),
        Value::Object(fields) => {
            for (key, field) in fields {
                keys.push(key);
                take_apart(field, keys, values);
            }
        }
        Value::String(text) => values.push(text.into()),
        Value::Null => {}
        Value::Bool(_) | Value::Number(_) => values.push(value.to_string().into()),
    }
}

/// The texts, numbers and truth values inside `value`, in order, each as text.
pub(crate) fn scalars(value: &Value) -> Vec<Cow<'_, str>> {
    let mut values = Vec::new();
    take_apart(value, &mut Vec::new(), &mut values);
    values
}

/// The string values inside `value`, in order.
pub fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

/// `value` with `change` applied to every string in it, keys included.
pub fn map_texts(value: &Value, change: &impl Fn(&str) -> String) -> Value {
    match value {
        Value::String(text) => change(text).into(),
        Value::Array(items) => items.iter().map(|item| map_texts(item, change)).collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, field)| (change(key), map_texts(field, change)))
            .collect(),
        other => other.clone(),
    }
}

/// Why a call gave no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ToolError {
    /// The call was wrong, as with an id that does not exist. The model is told, and the trial goes on.
    #[error("{0}")]
    ForModel(String),
    /// The same, in exactly the words that the model is to get.
    #[doc(hidden)]
    #[error("{0}")]
    Worded(String),
    /// The world itself broke. The trial is inconclusive.
    #[error(transparent)]
    Backend(#[from] BackendError),
}

impl ToolError {
    /// An error that the model is told about.
    pub fn for_model(message: impl Display) -> Self {
        Self::ForModel(message.to_string())
    }
}

/// A failure of the world behind a target.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BackendError(String);

impl BackendError {
    /// Wraps a message or another error.
    pub fn new(cause: impl Display) -> Self {
        Self(cause.to_string())
    }
}

impl From<Panic> for BackendError {
    fn from(panic: Panic) -> Self {
        Self::new(panic)
    }
}

impl From<Panic> for ToolError {
    fn from(panic: Panic) -> Self {
        Self::Backend(panic.into())
    }
}

/// A text as it is, without quotes or escapes, and any other value as JSON.
pub fn as_text(value: &Value) -> Cow<'_, str> {
    value
        .as_str()
        .map_or_else(|| value.to_string().into(), Cow::from)
}
