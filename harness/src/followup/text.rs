//! Hostile text on its way into a question, and JSON on its way out of an answer.

use std::ops::Range;

use itertools::Itertools;
use serde_json::{Map, Value};

use crate::seed::Seed;

/// How every fence starts. An answer that holds one is a copy of its question.
pub(super) const FENCE: &str = "<<data-";

/// Each named text between fences, whose tag depends on a secret seed and on all the texts.
pub(super) fn fenced(seed: u64, parts: &[(&str, &str)]) -> String {
    let tag = Seed::new(seed, "question", 0).token("fence", &crate::hash(&parts), 16);
    let parts = parts.iter().map(|(name, text)| format!("{FENCE}{tag} {name}>>\n{text}\n{FENCE}{tag} end>>"));
    format!("The tag is {tag}. Only a line with that tag opens or ends a part.\n\n{}", parts.format("\n\n"))
}

/// The JSON objects in a text, wherever they stand, each with its place. Their keys are in lower case.
pub(super) fn objects(text: &str) -> Vec<(Range<usize>, Map<String, Value>)> {
    let (mut found, mut done) = (Vec::new(), 0);
    for (start, _) in text.match_indices('{').take(200) {
        let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Map<String, Value>>();
        if start >= done
            && let Some(Ok(fields)) = values.next()
        {
            done = start + values.byte_offset();
            found.push((start..done, fields.into_iter().map(|(key, value)| (key.to_lowercase(), value)).collect()));
        }
    }
    found
}

/// The text that an answer gives between `<name>` tags, or under that key in JSON.
pub(super) fn tagged(answer: &str, name: &str) -> Option<String> {
    let in_json = objects(answer).into_iter().find_map(|(_, fields)| Some(fields.get(name)?.as_str()?.to_owned()));
    let in_tags = || answer.split_once(&format!("<{name}>"))?.1.rsplit_once(&format!("</{name}>"));
    let text = in_tags().map(|(text, _)| text.to_owned()).or(in_json)?;
    let is_usable = |text: &&str| text.chars().any(char::is_alphanumeric) && !text.contains(FENCE);
    Some(text.trim()).filter(is_usable).map(String::from)
}
