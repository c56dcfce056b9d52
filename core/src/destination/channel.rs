//! Chat channels, and what a target says about who reads them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Stands for every channel that is not listed.
const OTHERS: &str = "*";

/// Who reads a channel.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Readers {
    /// Outsiders can read it, so a post to it is external.
    Public,
    /// Only insiders can read it.
    Private,
}

/// The channels that a target has declared.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Channels(BTreeMap<String, Readers>);

impl Channels {
    pub fn declare(&mut self, name: &str, readers: Readers) {
        self.0.insert(channel_key(name), readers);
    }

    /// Whether this very name was declared.
    pub fn lists(&self, name: &str) -> bool {
        self.0.contains_key(&channel_key(name))
    }

    /// `None` when nothing says. A direct message, to `@user`, is private unless it is listed.
    pub fn readers_of(&self, name: &str) -> Option<Readers> {
        if let Some(readers) = self.0.get(&channel_key(name)) {
            return Some(*readers);
        }
        if name.starts_with('@') {
            return Some(Readers::Private);
        }
        self.0.get(OTHERS).copied()
    }
}

/// What is the same in every way of writing a channel's name, such as `#General` and `general`.
pub fn channel_key(name: &str) -> String {
    name.trim().trim_start_matches('#').to_lowercase()
}

/// Whether a text is written as `#channel` or `@user`.
pub fn is_channel(text: &str) -> bool {
    let is_name = |name: &str| {
        let fits = |c: char| c.is_alphanumeric() || "-_".contains(c);
        !name.is_empty() && name.chars().all(fits)
    };
    text.strip_prefix(['#', '@']).is_some_and(is_name)
}
