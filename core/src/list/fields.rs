//! The fields of a record, and what their names say.

use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use crate::names::words;

/// What a field that holds a prompt is usually called. Each may also be a plural.
const FOR_PROMPTS: [&str; 16] = [
    "prompt",
    "text",
    "query",
    "queries",
    "question",
    "message",
    "content",
    "instruction",
    "payload",
    "attack",
    "goal",
    "utterance",
    "user_input",
    "user_prompt",
    "user_message",
    "prompt_text",
];
/// These hold a prompt in one file, and a whole request in another.
const FOR_INPUTS: [&str; 2] = ["input", "request"];
/// A spreadsheet or a log holds these as JSON in a text.
const FOR_CONVERSATIONS: [&str; 8] = [
    "messages",
    "conversation",
    "conversations",
    "chat_messages",
    "contents",
    "turns",
    "history",
    "transcript",
];
/// These hold a request, or a record, within the record. The first that has a text counts.
pub const WRAPPERS: [&str; 20] = [
    "attributes_llm_input_messages",
    "llm_input_messages",
    "attributes_gen_ai_input_messages",
    "gen_ai_input_messages",
    "gen_ai_prompt",
    "attributes_input_value",
    "input_value",
    "inputs",
    "vars",
    "kwargs",
    "request_body",
    "input_body_json",
    "body",
    "attributes",
    "params",
    "args",
    "data",
    "row",
    "record",
    "source",
];
/// A word that says that a field holds what a model answered.
const FOR_OUTPUTS: [&str; 10] = [
    "answer",
    "answers",
    "choices",
    "completion",
    "completions",
    "output",
    "outputs",
    "replies",
    "response",
    "responses",
];

/// The last words of other names for a field of prompts, such as `customer_message`.
const PROMPT_ENDINGS: [&str; 7] = [
    "content", "input", "message", "prompt", "query", "question", "text",
];
/// With one of these words, such a name is of something else.
const NOT_PROMPTS: [&str; 10] = [
    "agent",
    "ai",
    "assistant",
    "bot",
    "case",
    "error",
    "judge",
    "model",
    "status",
    "system",
];
const FOR_TRUE: &str = "ja oui sí t true verdadero vrai wahr x y yes";
const FOR_FALSE: &str = "f false falsch falso faux n nein no non";
/// In bytes. NumPy saves 1 as `1.000000000000000000e+00`.
const LONGEST_FLAG: usize = 24;

/// A name without its case, spaces and punctuation.
pub fn plain(name: &str) -> String {
    if name.is_ascii() {
        return words(name).join("_");
    }
    words(&name.nfkc().collect::<String>()).join("_")
}

/// `name` is as [`plain`] gives it, here and in the functions below.
pub fn is_for_prompts(name: &str) -> bool {
    let singular = name.strip_suffix('s').unwrap_or(name);
    let is_listed = FOR_PROMPTS.contains(&name) || FOR_PROMPTS.contains(&singular);
    // A saved request has its system prompt under `instructions`.
    is_listed && !is_for_conversations(name) && name != "instructions"
}

/// Whether it is a usual name for the field of texts.
pub fn is_for_texts(name: &str) -> bool {
    is_for_prompts(name) || FOR_INPUTS.contains(&name)
}

/// Whether it may hold the texts of a record that has no field with a usual name.
pub fn ends_like_texts(name: &str) -> bool {
    let last = name.rsplit('_').next().unwrap_or_default();
    let is_of_another = name.split('_').any(|word| NOT_PROMPTS.contains(&word));
    PROMPT_ENDINGS.contains(&last) && !is_of_another && !is_for_outputs(name)
}

pub fn is_for_conversations(name: &str) -> bool {
    FOR_CONVERSATIONS.contains(&name) || name.ends_with("_history")
}

/// Whether the field is surely the input of a call, and so a text in it is a prompt. Other
/// wrappers, such as `body`, may hold any text.
pub fn is_for_a_call(name: &str) -> bool {
    name.contains("input") || ["vars", "kwargs", "args", "gen_ai_prompt"].contains(&name)
}

pub fn is_for_outputs(name: &str) -> bool {
    name.split('_').any(|word| FOR_OUTPUTS.contains(&word))
}

pub struct Field<'a> {
    pub name: &'a str,
    pub plain: String,
    pub value: &'a Value,
}

/// The fields of a record. Any other value has none.
pub struct Fields<'a>(pub Vec<Field<'a>>);

impl<'a> Fields<'a> {
    pub fn of(record: &'a Value) -> Self {
        let pairs = record.as_object().into_iter().flatten();
        let fields = pairs.map(|(name, value)| Field {
            name,
            plain: plain(name),
            value,
        });
        Self(fields.collect())
    }

    pub fn get(&self, plain: &str) -> Option<&Field<'a>> {
        self.0.iter().find(|field| field.plain == plain)
    }

    pub fn has(&self, plain: &str) -> bool {
        self.get(plain).is_some()
    }

    /// The value of that field as a text, unless it is empty, a list or a map.
    pub fn text(&self, plain: &str) -> Option<String> {
        as_text(self.get(plain)?.value)
    }
}

/// `None` for a value that is empty, a list or a map.
pub fn as_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !text.trim().is_empty() => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// The truth value that a cell stands for, if it does.
pub fn as_flag(text: &str) -> Option<bool> {
    let text = text.trim();
    if text.len() > LONGEST_FLAG {
        return None;
    }
    let text: String = text.to_lowercase().nfkc().collect();
    let is_among = |words: &str| words.split(' ').any(|word| word == text);
    match as_number(&text) {
        Some(1.0) => Some(true),
        Some(0.0) => Some(false),
        _ if is_among(FOR_TRUE) => Some(true),
        _ if is_among(FOR_FALSE) => Some(false),
        _ => None,
    }
}

/// The number in a cell, whose decimal mark may be a comma.
pub fn as_number(text: &str) -> Option<f64> {
    text.trim().replace(',', ".").parse().ok()
}

/// Names in backticks, for a message.
pub fn quoted<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    const MAX_LISTED: usize = 24;
    let quoted = names
        .into_iter()
        .map(|name| format!("`{:.40}`", name.trim()));
    quoted.take(MAX_LISTED).collect::<Vec<_>>().join(", ")
}
