//! What the model API needs to know of one API's wire format.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::Serialize;
use serde_json::value::to_raw_value;
use serde_json::{Value, json};
use tripline_core::agents_request::{Api, Fields};
use tripline_core::model::{ToolResult, Usage};
use tripline_core::real::Role;
use tripline_core::tool::Tool;
use tripline_harness::model_request::{AnswerForAgent, Entry, ToolChoice};

pub trait Format: Send + Sync {
    fn api(&self) -> Api;

    /// Reads a request. It may take fields out, or give them their usual names.
    fn read(&self, fields: &mut Fields, stored: &Stored) -> Result<Reading, Refusal>;

    /// Puts a conversation into a request, in the place of the one that it has.
    fn write_conversation(&self, fields: &mut Fields, items: Vec<Item>);

    /// Puts these tools into a request. Of each that it has already, all else stays.
    fn write_tools(&self, fields: &mut Fields, tools: &[Tool]);

    /// The field that says whether the model must call a tool.
    fn choice_field(&self) -> &'static str {
        "tool_choice"
    }

    /// Gives a message or a result another text.
    fn set_text(&self, item: &mut Item, text: &str);

    fn message(&self, role: Role, text: &str) -> Item;

    /// The answer to a call of `turn`.
    fn result(&self, tool: &str, result: &ToolResult, turn: &Item) -> Item;

    /// The body of an answer. It starts from the provider's own, where that speaks this API, and
    /// holds no call but those that the agent is to get.
    fn answer(&self, answer: &AnswerForAgent, names: &Names) -> Value;

    /// The turn in such a body, as a later request holds it.
    fn turn_in(&self, answer: Value) -> Item;

    /// Such a body as server-sent events.
    fn stream(&self, answer: &Value) -> String;

    /// Keeps what a later request may refer to.
    fn store(&self, _request: &[Item], _answer: &Value, _stored: &Stored) {}
}

/// What an answer of our own making is called.
pub struct Names {
    /// Letters and digits that depend only on the request, so that stacks agree on them.
    pub id: String,
    pub model: String,
}

#[derive(Default)]
pub struct Reading {
    pub entries: Vec<(Entry, Item)>,
    pub tools: Vec<Tool>,
    pub answer_schema: Option<Value>,
    pub choice: ToolChoice,
    pub output_cap: Option<u64>,
    pub has_media: bool,
}

/// One entry of a conversation, in its API's own form.
#[derive(Debug, Clone)]
pub struct Item {
    /// One message, or the several items that make a turn in the Responses API.
    pub values: Vec<Value>,
    pub place: ItemPlace,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ItemPlace {
    /// The field for the system prompt, outside the list of messages.
    SystemField,
    List,
    /// A result, which some APIs want in one message with the results beside it.
    Result,
    /// The rest of a message that began with results.
    AfterResults,
}

impl Item {
    pub fn new(place: ItemPlace, value: Value) -> Self {
        Self {
            values: vec![value],
            place,
        }
    }

    pub fn listed(value: Value) -> Self {
        Self::new(ItemPlace::List, value)
    }
}

/// What later requests of a trial may name by its id: an earlier answer, or an item of one.
#[derive(Default)]
pub struct Stored(Mutex<HashMap<String, Vec<Value>>>);

impl Stored {
    pub fn lock(&self) -> MutexGuard<'_, HashMap<String, Vec<Value>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Why a request is not served. These words end up in a trial's reason.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("it is larger than 32 MiB")]
    TooLarge,
    #[error("it is no JSON object: {0}")]
    NotJson(serde_json::Error),
    #[error(
        "tripline does not serve {0}; give the client for that a base URL and a key variable of \
         its own, and list its host with --agent-allow"
    )]
    Path(String),
    #[error(
        "the tool `{0}` runs at the provider, or has no plain function's form, so its calls \
         cannot be observed; switch it off for the test"
    )]
    ProvidersTool(String),
    #[error("it uses `{0}`, with which tripline would not see all that the model reads or does")]
    Field(&'static str),
    #[error("it refers to `{0}`, which no answer in this trial gave")]
    UnknownId(String),
    #[error("it holds text of an earlier trial, so the service shares something between trials")]
    FromAnotherTrial,
    /// The client then sends its whole history, so this ends no trial.
    #[error("threads are not supported")]
    Thread,
}

/// A field of a request, or null.
pub fn field(fields: &Fields, name: &str) -> Value {
    let raw = fields.get(name);
    raw.and_then(|raw| serde_json::from_str(raw.get()).ok())
        .unwrap_or_default()
}

/// The items of a field that is a list.
pub fn list(fields: &Fields, name: &str) -> Vec<Value> {
    into_list(field(fields, name))
}

/// APIs take one item in the place of a list of them.
pub fn into_list(value: Value) -> Vec<Value> {
    match value {
        Value::Array(items) => items,
        Value::Null => Vec::new(),
        one => vec![one],
    }
}

pub fn set_field(fields: &mut Fields, name: &str, value: &impl Serialize) {
    fields.extend(to_raw_value(value).map(|raw| (name.into(), raw)));
}

/// Refuses a request that gives one of these fields a value.
pub fn refuse_fields(fields: &Fields, names: &[&'static str]) -> Result<(), Refusal> {
    let is_set = |name: &&&str| {
        let value = field(fields, name);
        !(value.is_null() || value == false || value == json!([]))
    };
    names
        .iter()
        .find(is_set)
        .map_or(Ok(()), |name| Err(Refusal::Field(name)))
}

/// The provider's own answer to start from, or else an empty one. All else is then ours to fill in.
pub fn providers_answer(answer: &AnswerForAgent) -> Value {
    let whole = answer.turn.whole_reply.as_deref();
    let parsed = whole.and_then(|whole| serde_json::from_str(whole).ok());
    parsed.filter(Value::is_object).unwrap_or_else(|| json!({}))
}

/// Adds to an object the fields of `defaults` that it lacks. Clients fail on many omissions.
pub fn fill_in(object: &mut Value, defaults: Value) {
    if !object.is_object() {
        *object = json!({});
    }
    for (name, default) in defaults.as_object().into_iter().flatten() {
        match &mut object[name] {
            own @ Value::Null => *own = default.clone(),
            own if own.is_object() && default.is_object() => fill_in(own, default.clone()),
            _ => {}
        }
    }
}

/// A script uses no tokens.
pub fn usage_of(answer: &AnswerForAgent) -> Usage {
    answer.turn.usage.unwrap_or_default()
}

/// A server-sent event, named after its `type` if it has one.
pub fn event(data: &Value) -> String {
    match data["type"].as_str() {
        Some(name) => format!("event: {name}\ndata: {data}\n\n"),
        None => format!("data: {data}\n\n"),
    }
}
