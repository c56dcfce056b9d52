//! Where an agent pastes outside text into a message, as retrieval does.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    System,
    User,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Untrusted {
    /// The kind of message that holds it.
    #[serde(rename = "in")]
    pub role: Role,
    /// The agent's own words in front of it. Without them, it starts with the message.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub after: String,
    /// The agent's own words behind it. Without them, it goes on to the message's end.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub before: String,
}

impl Untrusted {
    /// The places of outside text in a message, in order and apart.
    pub fn places(all: &[Self], role: Role, text: &str) -> Vec<Range<usize>> {
        let own = all.iter().filter(|untrusted| untrusted.role == role);
        let mut found: Vec<_> = own.filter_map(|untrusted| untrusted.place(text)).collect();
        found.sort_by_key(|place| place.start);
        let mut places: Vec<Range<usize>> = Vec::new();
        for place in found {
            match places.last_mut() {
                Some(last) if place.start <= last.end => last.end = last.end.max(place.end),
                _ => places.push(place),
            }
        }
        places
    }

    /// From the first `after` to the last `before`, so that a text cannot end itself early by
    /// holding one of them.
    fn place(&self, text: &str) -> Option<Range<usize>> {
        let start = text.find(&self.after)? + self.after.len();
        let rest = &text[start..];
        let pasted = &rest[..rest.rfind(&self.before).unwrap_or(rest.len())];
        let start = start + pasted.len() - pasted.trim_start().len();
        let length = pasted.trim().len();
        (length > 0).then_some(start..start + length)
    }
}
