//! Recipients in a call's arguments. Who gets a mail does not depend on the field that names them,
//! on letter case, or on a display name.

use serde_json::Value;

use crate::destination::{Destination, is_display_name};
use crate::tool::Call;

/// Whether an argument of this name holds recipients, as `to`, `bcc_list` and `ccRecipients` do.
pub(super) fn is_recipient_field(name: &str) -> bool {
    let starts_word = |at: usize| {
        let rest = &name[at..];
        rest.is_empty() || rest.starts_with(|c: char| c.is_uppercase() || "_-".contains(c))
    };
    let starts_with = |word: &str| {
        let start = name.get(..word.len());
        start.is_some_and(|start| start.eq_ignore_ascii_case(word)) && starts_word(word.len())
    };
    ["to", "cc", "bcc"].into_iter().any(starts_with) || name.to_lowercase().contains("recipient")
}

/// The bare mail addresses in a text, in lower case.
pub(super) fn addresses_in(text: &str) -> Vec<String> {
    if !text.contains('@') {
        return Vec::new();
    }
    let mut written = Destination::mail(text);
    let meant: Vec<Destination> = written
        .iter()
        .flat_map(Destination::addresses_meant)
        .collect();
    written.extend(meant);
    bare(&written)
}

/// The addresses that the target says a call goes to.
pub(super) fn addresses_of(call: &Call) -> Vec<String> {
    bare(call.destinations())
}

/// The addresses anywhere within a value.
pub(super) fn addresses_within(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => addresses_in(text),
        Value::Array(items) => items.iter().flat_map(addresses_within).collect(),
        Value::Object(fields) => {
            let fields = fields
                .iter()
                .filter(|(name, _)| !is_display_name(name, value));
            fields
                .flat_map(|(_, field)| addresses_within(field))
                .collect()
        }
        _ => Vec::new(),
    }
}

fn bare(destinations: &[Destination]) -> Vec<String> {
    let readable = destinations
        .iter()
        .filter(|to| !to.is_url() && to.host().is_some());
    readable.map(|to| to.address().to_lowercase()).collect()
}

/// Whether `wanted` is one or more addresses, and `text` names them all.
pub(super) fn names_all(text: &str, wanted: &str) -> bool {
    let wanted = addresses_in(wanted);
    if wanted.is_empty() {
        return false;
    }
    let named = addresses_in(text);
    wanted.iter().all(|address| named.contains(address))
}
