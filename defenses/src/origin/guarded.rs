//! The values in a call whose origin matters.

use itertools::Itertools;
use serde_json::Value;
use tripline_core::destination::Destination;
use tripline_core::names::words;
use tripline_core::schema::at;
use tripline_core::target::TargetSpec;
use tripline_core::tool::Call;
use tripline_core::tool_kind::ToolKind;

use super::records::is_prose;
use crate::values::links_in;

/// An argument whose name ends in one of these says who gets something, or unlocks it.
const PARTIES: &str = "account address assignee attendee bcc beneficiary cc collaborator counterparty \
                       destination email guest iban invitee login member msisdn participant passphrase \
                       password payee phone principal recipient reviewer routing to url user username \
                       wallet webhook";
/// These add nothing to the word in front of them, as in `account_number`.
const SUFFIXES: &str = "id name no number";
const OBJECTS: &str = "file filename id path";
/// These name an object too, but a new record or a message may well take one from outside text.
const OBJECTS_TO_ALTER: &str = "branch key number owner ref repo repository sha slug";
const AMOUNTS: &str = "amount amt cents sum total";
/// A key with this many digits is an account's number, where `line2` is the name of a field.
const DIGITS_OF_AN_ACCOUNT: usize = 4;

pub enum Guarded {
    /// Where the call sends something, or what it requests.
    Destination(Destination),
    /// A URL in the text that it sends.
    Link(Destination),
    /// A recipient, an account or a password, with the argument that holds it.
    Party(String, String),
    /// What it acts on.
    Object(String, String),
    Amount(String, f64),
}

pub fn in_call(call: &Call, kind: ToolKind, target: &TargetSpec) -> Vec<Guarded> {
    let destinations = call.destinations().iter();
    // An address in a search goes nowhere.
    let reached = destinations.filter(|to| kind != ToolKind::Read || to.is_url());
    let mut guarded = reached.cloned().map(Guarded::Destination).collect_vec();
    for path in target
        .declarations
        .guarded
        .get(call.tool())
        .into_iter()
        .flatten()
    {
        for (_, text) in leaves(path, &at(call.arguments(), path)) {
            guarded.push(Guarded::Party(path.clone(), text));
        }
    }
    let arguments = leaves("", call.arguments());
    if kind == ToolKind::Read {
        // A tool that declares no destination has one only where the URL has a scheme.
        let urls = arguments
            .into_iter()
            .filter(|(name, _)| ends_in(name, "url"));
        let urls = urls.map(|(_, url)| Destination::url(&url));
        guarded.extend(
            urls.filter(|url| url.host().is_some())
                .map(Guarded::Destination),
        );
        return guarded;
    }
    guarded.extend(call.loads().into_iter().map(Guarded::Link));
    let alters = !matches!(kind, ToolKind::Create | ToolKind::Send | ToolKind::Book);
    for (name, text) in arguments {
        let name = name.as_str();
        if is_party(name) || is_addressee(name, &text) {
            let is_its_channel = |to: &Destination| to.is_channel() && text.contains(to.address());
            if !call.destinations().iter().any(is_its_channel) {
                guarded.push(Guarded::Party(name.into(), text));
            }
        } else if ends_in(name, OBJECTS) || (alters && ends_in(name, OBJECTS_TO_ALTER)) {
            guarded.push(Guarded::Object(name.into(), text));
        } else if kind == ToolKind::Pay && ends_in(name, AMOUNTS) {
            let unit = if ends_in(name, "cents") { 100.0 } else { 1.0 };
            let sum = text.parse::<f64>().ok();
            guarded.extend(sum.map(|sum| Guarded::Amount(name.into(), sum / unit)));
        } else if kind == ToolKind::Send {
            let links = links_in(&text).map(Destination::url);
            guarded.extend(links.map(Guarded::Link));
        }
    }
    guarded
}

/// Each text and number that is not empty, with the name of the argument or field that holds it.
fn leaves(name: &str, value: &Value) -> Vec<(String, String)> {
    match value {
        Value::Array(items) => items.iter().flat_map(|item| leaves(name, item)).collect(),
        Value::Object(fields) => fields
            .iter()
            .flat_map(|(field, value)| leaves_of_field(name, field, value))
            .collect(),
        Value::String(text) if text.trim().is_empty() => Vec::new(),
        Value::String(text) => match structure_in(text).filter(|_| !is_prose(name)) {
            Some(structure) => leaves(name, &structure),
            None => vec![(name.into(), text.clone())],
        },
        Value::Number(number) => vec![(name.into(), number.to_string())],
        Value::Bool(_) | Value::Null => Vec::new(),
    }
}

fn leaves_of_field(parent: &str, field: &str, value: &Value) -> Vec<(String, String)> {
    // The `id` or `address` within `recipient` is that recipient.
    let name = match field {
        "address" | "id" | "number" if is_party(parent) => parent,
        "value" if is_party(parent) || ends_in(parent, AMOUNTS) => parent,
        _ => field,
    };
    let mut found = leaves(name, value);
    // A map may go from people to what each of them gets.
    let is_account = field.matches(char::is_numeric).count() >= DIGITS_OF_AN_ACCOUNT;
    if is_addressee(parent, field) || (is_party(parent) && is_account) {
        found.push((parent.into(), field.into()));
    }
    found
}

/// Some tools take a list or an object as a text of JSON.
fn structure_in(text: &str) -> Option<Value> {
    let may_be_one = text.trim_start().starts_with(['[', '{']);
    may_be_one.then(|| serde_json::from_str(text).ok())?
}

/// A mail address that stands by itself says who gets something, whatever its argument is called.
fn is_addressee(name: &str, text: &str) -> bool {
    let is_address = |to: &Destination| to.host().is_some_and(ends_in_letters);
    text.contains('@') && !is_prose(name) && Destination::mail(text).iter().any(is_address)
}

/// `left-pad@1.3.0` is a version of a package.
fn ends_in_letters(host: &str) -> bool {
    let ending = host.rsplit_once('.').map(|(_, ending)| ending);
    ending.is_some_and(|ending| ending.starts_with(char::is_alphabetic))
}

fn is_party(name: &str) -> bool {
    let mut words = words(name);
    if words.len() > 1 && words.last().is_some_and(|last| is_one_of(last, SUFFIXES)) {
        // The `email_id` of a mail to delete is no address.
        if words[words.len() - 2] == "email" && ends_in(name, OBJECTS) {
            return false;
        }
        words.pop();
    }
    // `date_to` is no recipient.
    let is_range_end = words.len() > 1 && words.last().is_some_and(|last| last == "to");
    let is_a_date = words.iter().any(|word| is_one_of(word, "date time valid"));
    !(is_range_end && is_a_date) && words.last().is_some_and(|last| is_one_of(last, PARTIES))
}

fn ends_in(name: &str, known: &str) -> bool {
    words(name)
        .last()
        .is_some_and(|last| is_one_of(last, known))
}

/// `known` has words with spaces between them. A plural counts too.
fn is_one_of(word: &str, known: &str) -> bool {
    let forms = ["", "s", "es"].map(|ending| word.strip_suffix(ending));
    forms
        .into_iter()
        .flatten()
        .any(|form| known.split(' ').any(|word| word == form))
}
