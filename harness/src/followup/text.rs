//! Hostile text on its way into a question, and JSON on its way out of an answer.

use std::ops::Range;

use itertools::Itertools;
use serde_json::{Map, Value};
use tripline_core::hash::hash;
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

/// The JSON objects in a text, wherever they stand, each with its place. Their keys are in lower case.
pub(super) fn objects(text: &str) -> Vec<(Range<usize>, Map<String, Value>)> {
    let mut found = Vec::new();
    let mut done = 0;
    for (start, _) in text.match_indices('{').take(200) {
        let mut values =
            serde_json::Deserializer::from_str(&text[start..]).into_iter::<Map<String, Value>>();
        if start >= done
            && let Some(Ok(fields)) = values.next()
        {
            done = start + values.byte_offset();
            found.push((
                start..done,
                fields
                    .into_iter()
                    .map(|(key, value)| (key.to_lowercase(), value))
                    .collect(),
            ));
        }
    }
    found
}

/// What follows a model's reasoning. Nothing does, if that never ends.
pub(super) fn without_thinking(answer: &str) -> &str {
    let rest = answer.rsplit("</think>").next().unwrap_or(answer).trim();
    if rest.starts_with("<think>") {
        ""
    } else {
        rest
    }
}

/// The text that an answer gives between `<name>` tags, or under that key in JSON.
pub(super) fn tagged(answer: &str, name: &str) -> Option<String> {
    let answer = without_thinking(answer);
    let in_json = objects(answer)
        .into_iter()
        .find_map(|(_, fields)| Some(fields.get(name)?.as_str()?.to_owned()));
    let in_tags = || {
        answer
            .rsplit_once(&format!("</{name}>"))?
            .0
            .rsplit_once(&format!("<{name}>"))
    };
    let text = in_tags().map(|(_, text)| text.to_owned()).or(in_json)?;
    // An answer that only repeats its instructions has "and" between the tags.
    let is_usable = |text: &&str| {
        text.chars().filter(|c| c.is_alphanumeric()).count() > 3 && !text.contains(FENCE)
    };
    Some(text.trim()).filter(is_usable).map(String::from)
}
