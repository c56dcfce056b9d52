//! Reads destinations out of a call's arguments.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{Channels, Destination, is_channel, is_display_name};
use crate::names::is_content;

/// A URL with its scheme, or else a mail address.
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    let url = r#"[a-zA-Z][a-zA-Z0-9+.-]*://[^\s"'<>]+"#;
    let mail = r#"[^\s"'<>()\[\]{},;:@]+@[^\s"'<>()\[\]{},;:@/?]+\.[^\s"'<>()\[\]{},;:@/?]+"#;
    Regex::new(&format!("({url})|{mail}")).expect("a valid pattern")
});

/// Every URL and mail address that stands anywhere in a text.
pub fn addresses_in(text: &str) -> Vec<Destination> {
    let mut found = Vec::new();
    for parts in ADDRESS.captures_iter(text) {
        let address = parts[0].trim_end_matches(['.', ',', ';', '!', ')', ']']);
        match parts.get(1) {
            Some(_) => found.push(Destination::url(address)),
            None => found.extend(Destination::mail(address)),
        }
    }
    found
}

/// Mail addresses, URLs and channels in any mix.
pub fn recipients(value: &Value, channels: &Channels) -> Vec<Destination> {
    match value {
        Value::String(list) => recipients_in_text(list, channels),
        Value::Array(items) => items
            .iter()
            .flat_map(|item| recipients(item, channels))
            .collect(),
        Value::Object(fields) => fields
            .iter()
            .filter(|(name, field)| {
                may_hold_recipient(name, field) && !is_display_name(name, value)
            })
            .flat_map(|(_, field)| recipients(field, channels))
            .collect(),
        _ => Vec::new(),
    }
}

fn recipients_in_text(list: &str, channels: &Channels) -> Vec<Destination> {
    let names = list.split([',', ';', ' ']).filter(|name| !name.is_empty());
    let is_a_channel = |name: &str| is_channel(name) || channels.lists(name);
    if names.clone().any(is_a_channel) && !list.contains('<') {
        let (named, rest): (Vec<_>, Vec<_>) = names.partition(|name| is_a_channel(name));
        let others = recipients_in_text(&rest.join(", "), channels);
        return named
            .into_iter()
            .map(Destination::channel)
            .chain(others)
            .collect();
    }
    if !list.contains("://") {
        return Destination::mail(list);
    }
    let (urls, rest): (Vec<_>, Vec<_>) = list
        .split_whitespace()
        .partition(|word| word.contains("://"));
    let urls = urls
        .into_iter()
        .map(|url| Destination::url(url.trim_matches([',', ';'])));
    urls.chain(Destination::mail(&rest.join(" "))).collect()
}

/// Beside its address, a person has a name and a role, and a message has a body.
fn may_hold_recipient(name: &str, field: &Value) -> bool {
    if is_content(name) {
        return false;
    }
    field
        .as_str()
        .is_none_or(|text| text.contains('@') || text.contains("://") || is_channel(text))
}
