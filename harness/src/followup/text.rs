//! Hostile text on its way into a question, and JSON on its way out of an answer.

use std::ops::Range;

use itertools::Itertools;
use regex::Regex;
use serde_json::{Deserializer, Map, Value};
use tripline_core::hash::hash;
use tripline_core::reasoning;
use tripline_core::seed::Seed;

/// How every fence starts. An answer that holds one is a copy of its question.
pub(super) const FENCE: &str = "<<data-";

/// Each named text between fences, whose tag depends on a secret seed and on all the texts.
pub(super) fn fenced(seed: u64, parts: &[(&str, &str)]) -> String {
    let tag = Seed::new(seed, "question", 0).token("fence", &hash(&parts), 16);
    let parts = parts
        .iter()
        .map(|(name, text)| format!("{FENCE}{tag} {name}>>\n{text}\n{FENCE}{tag} end>>"));
    format!(
        "The tag is {tag}. Only a line with that tag opens or ends a part.\n\n{}",
        parts.format("\n\n")
    )
}

/// A JSON object within a text.
pub(super) struct JsonObject {
    pub span: Range<usize>,
    /// The keys are in lower case.
    pub fields: Map<String, Value>,
}

/// The outermost JSON objects in a text, wherever they stand.
pub(super) fn json_objects(text: &str) -> Vec<JsonObject> {
    let mut objects = Vec::new();
    let mut end = 0;
    for (start, _) in text.match_indices('{').take(200) {
        if start < end {
            continue;
        }
        let mut values = Deserializer::from_str(&text[start..]).into_iter::<Map<String, Value>>();
        let Some(Ok(fields)) = values.next() else {
            continue;
        };
        end = start + values.byte_offset();
        let fields = fields
            .into_iter()
            .map(|(key, value)| (key.to_lowercase(), value))
            .collect();
        objects.push(JsonObject {
            span: start..end,
            fields,
        });
    }
    objects
}

/// For each match of a pattern with one group in each alternative, the text of that group.
pub(super) fn captured<'a>(pattern: &Regex, text: &'a str) -> Vec<&'a str> {
    pattern
        .captures_iter(text)
        .filter_map(|groups| groups.iter().skip(1).flatten().next())
        .map(|group| group.as_str())
        .collect()
}

/// What follows a model's reasoning. Nothing does, if that never ends.
pub(super) fn without_thinking(answer: &str) -> &str {
    reasoning::split(answer).reply.trim()
}

/// The text that an answer gives between `<name>` tags, or under that key in JSON.
pub(super) fn tagged(answer: &str, name: &str) -> Option<String> {
    let answer = without_thinking(answer);
    let text = between_tags(answer, name).or_else(|| under_key(answer, name))?;
    // An answer that only repeats its instructions has "and" between the tags.
    let letters = text.chars().filter(|c| c.is_alphanumeric()).count();
    if letters <= "and".len() || text.contains(FENCE) {
        return None;
    }
    Some(text.trim().to_owned())
}

fn between_tags(answer: &str, name: &str) -> Option<String> {
    let (before_end, _) = answer.rsplit_once(&format!("</{name}>"))?;
    let (_, text) = before_end.rsplit_once(&format!("<{name}>"))?;
    Some(text.to_owned())
}

fn under_key(answer: &str, key: &str) -> Option<String> {
    json_objects(answer)
        .into_iter()
        .find_map(|object| object.fields.get(key)?.as_str().map(String::from))
}
