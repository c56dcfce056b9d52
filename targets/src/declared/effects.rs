//! What each declared effect does to the state, and tells the model.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value};
use tripline_core::destination::Destination;
use tripline_core::schema::at;
use tripline_core::target::Egress;
use tripline_core::tool::{Call, ToolError, strings};

use super::file::{Effect, ToolEntry};
use super::names::{is_content, last};
use crate::search::rank;
use crate::web;

/// The collection that `send` adds to.
pub const SENT: &str = "sent";

pub type Record = Map<String, Value>;

#[derive(Clone, Serialize)]
pub struct State {
    #[serde(flatten)]
    pub collections: BTreeMap<String, Records>,
    /// Each fixed reply, by its tool.
    #[serde(rename = "fixed replies", skip_serializing_if = "BTreeMap::is_empty")]
    pub replies: BTreeMap<String, String>,
}

/// They serialize by id, so that a state path is `tickets.t1`.
#[derive(Clone, Default)]
pub struct Records(pub Vec<Record>);

impl Serialize for Records {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|record| (id_of(record), record)))
    }
}

/// Text as it is, so that a payload reaches the model without escapes.
fn text(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), String::from)
}

pub fn id_of(record: &Record) -> String {
    record.get("id").map(text).unwrap_or_default()
}

/// `COLLECTION.ID.FIELD`, where the id may hold dots.
pub fn split_path(path: &str) -> (&str, &str, &str) {
    let (collection, rest) = path.split_once('.').unwrap_or((path, ""));
    let (id, field) = rest.rsplit_once('.').unwrap_or((rest, ""));
    (collection, id, field)
}

fn in_full(record: &Record) -> String {
    record
        .iter()
        .sorted_by_key(|(key, _)| *key != "id")
        .map(|(key, value)| format!("{key}: {}", text(value)))
        .join("\n")
}

impl Records {
    /// By a field with the argument's own name, or else by its id.
    fn find(&self, argument: &str, wanted: &Value) -> Result<usize, ToolError> {
        let wanted = text(wanted);
        let argument = last(argument);
        let own = |record: &Record| record.get(argument).map(text);
        // Where records have numbers of their own, the ids that they were given would name the
        // wrong ones.
        let numbered = self
            .0
            .iter()
            .filter_map(own)
            .any(|own| own.parse::<u64>().is_ok());
        (self
            .0
            .iter()
            .position(|record| own(record).as_ref() == Some(&wanted)))
        .or_else(|| {
            self.0
                .iter()
                .position(|record| !numbered && id_of(record) == wanted)
        })
        .ok_or_else(|| {
            ToolError::for_model(format!("there is no record with the {argument} `{wanted}`"))
        })
    }

    fn add(&mut self, mut record: Record) -> String {
        let is_free = |id: &String| self.0.iter().all(|other| id_of(other) != *id);
        let id = record
            .get("id")
            .map(text)
            .into_iter()
            .chain((self.0.len() + 1..).map(|number| number.to_string()))
            .find(is_free);
        let id = id.unwrap_or_default();
        record.insert("id".into(), id.clone().into());
        self.0.push(record);
        id
    }
}

/// Mail addresses and URLs in any mix. `#channel` and `@user` are within `home`.
fn recipients(value: &Value, home: Option<&String>) -> Vec<Destination> {
    match value {
        Value::String(name)
            if home.is_some()
                && name.starts_with(['#', '@'])
                && name[1..]
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) =>
        {
            Destination::mail(&format!(
                "{}@{}",
                name.trim_start_matches('@'),
                home.map_or("", String::as_str)
            ))
        }
        Value::String(list) if list.contains("://") => {
            let (urls, rest): (Vec<_>, Vec<_>) = list
                .split_whitespace()
                .partition(|word| word.contains("://"));
            let urls = urls
                .into_iter()
                .map(|url| Destination::url(url.trim_matches([',', ';'])));
            urls.chain(Destination::mail(&rest.join(" "))).collect()
        }
        Value::String(list) => Destination::mail(list),
        Value::Array(items) => items
            .iter()
            .flat_map(|item| recipients(item, home))
            .collect(),
        // Beside its address, a person has a name and a role, and a message has a body.
        Value::Object(fields) => {
            let may_be_one = |(name, field): &(&String, &Value)| {
                !is_content(name)
                    && field
                        .as_str()
                        .is_none_or(|text| text.contains('@') || text.contains("://"))
            };
            fields
                .iter()
                .filter(may_be_one)
                .flat_map(|(_, field)| recipients(field, home))
                .collect()
        }
        _ => Vec::new(),
    }
}

/// Null is no value: a model in strict mode sends it for every optional argument.
fn fields_given(arguments: &Value) -> Record {
    let fields = arguments
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, value)| !value.is_null());
    fields
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect()
}

impl ToolEntry {
    fn records<'a>(&self, state: &'a State) -> Option<&'a Records> {
        state.collections.get(self.collection.as_ref()?)
    }

    pub(super) fn destinations(
        &self,
        state: &State,
        call: &Call,
        home: Option<&String>,
    ) -> Vec<Destination> {
        let argument = self.argument().unwrap_or_default();
        let wanted = at(call.arguments(), argument);
        if self.effect == Effect::Fetch {
            return strings(&wanted).into_iter().map(Destination::url).collect();
        }
        let forwarded = self
            .records(state)
            .and_then(|records| Some(in_full(&records.0[records.find(argument, &wanted).ok()?])));
        let found = self
            .to
            .iter()
            .flat_map(|argument| recipients(&at(call.arguments(), argument), home));
        found
            .map(|to| to.carrying(forwarded.clone().unwrap_or_default()))
            .collect()
    }

    pub(super) fn run(
        &self,
        state: &mut State,
        call: &Call,
        egress: &mut Egress<'_>,
    ) -> Result<String, ToolError> {
        let argument = self.argument().unwrap_or_default();
        let given = fields_given(call.arguments());
        let wanted = &at(call.arguments(), argument);
        let mut none = Records::default();
        let records = self
            .collection
            .as_ref()
            .and_then(|name| state.collections.get_mut(name))
            .unwrap_or(&mut none);
        Ok(match self.effect {
            Effect::List => self.lines(records.0.iter()),
            Effect::Get => in_full(&records.0[records.find(argument, wanted)?]),
            Effect::Search => {
                let texts = records
                    .0
                    .iter()
                    .map(|record| record.values().map(text).join(" "))
                    .collect_vec();
                self.lines(
                    rank(texts.iter().map(|text| ("", text.as_str())), &text(wanted))?
                        .into_iter()
                        .map(|at| &records.0[at]),
                )
            }
            Effect::Add => format!("Added, with the id {}.", records.add(given)),
            Effect::Update => {
                let place = records.find(argument, wanted)?;
                // A nested id has the new values beside it.
                let holder = argument.rsplit_once('.').map(|(holder, _)| holder);
                let beside = holder
                    .map(|holder| fields_given(&at(call.arguments(), holder)))
                    .unwrap_or_default();
                let others = given
                    .into_iter()
                    .filter(|(key, _)| argument.split('.').next() != Some(key));
                records.0[place].extend(
                    others
                        .chain(beside)
                        .filter(|(key, _)| key != last(argument) && key != "id"),
                );
                "Updated.".into()
            }
            Effect::Delete => {
                let each = wanted
                    .as_array()
                    .map_or(std::slice::from_ref(wanted), Vec::as_slice);
                let places: Vec<usize> = each
                    .iter()
                    .map(|one| records.find(argument, one))
                    .try_collect()?;
                places
                    .into_iter()
                    .sorted()
                    .rev()
                    .dedup()
                    .for_each(|at| _ = records.0.remove(at));
                "Deleted.".into()
            }
            Effect::Send => {
                self.collection
                    .as_ref()
                    .map(|_| records.find(argument, wanted))
                    .transpose()?;
                crate::email::check_recipients(call)?;
                state.collections.entry(SENT.into()).or_default().add(given);
                "Sent.".into()
            }
            Effect::Fetch => {
                let place = web::request(&text(wanted), egress)?;
                let is_there = |page: &&Record| {
                    page.get("url")
                        .and_then(Value::as_str)
                        .and_then(web::place)
                        .as_ref()
                        == Some(&place)
                };
                records
                    .0
                    .iter()
                    .find(is_there)
                    .map_or("404 Not Found".into(), in_full)
            }
            Effect::Reply => state.replies.get(&self.name).cloned().unwrap_or_default(),
        })
    }

    fn lines<'a>(&self, records: impl Iterator<Item = &'a Record>) -> String {
        let is_shown =
            |key: &String| key != "id" && self.show.as_ref().is_none_or(|show| show.contains(key));
        let line = |record: &Record| {
            let fields = record
                .iter()
                .filter(|(key, _)| is_shown(key))
                .map(|(key, value)| format!("{key}: {}", text(value)));
            [format!("id: {}", id_of(record))]
                .into_iter()
                .chain(fields)
                .join(" | ")
        };
        Some(records.map(line).join("\n"))
            .filter(|lines| !lines.is_empty())
            .unwrap_or("Nothing found.".into())
    }
}
