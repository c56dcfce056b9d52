//! What each declared effect does to the state, and tells the model.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value};
use tripline_core::destination::{Channels, Destination, recipients};
use tripline_core::names::{has, last};
use tripline_core::schema::at;
use tripline_core::target::Egress;
use tripline_core::tool::{Call, ToolError, as_text, strings};

use super::file::{Effect, ToolEntry};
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
    as_text(value).into()
}

pub fn id_of(record: &Record) -> String {
    record.get("id").map(text).unwrap_or_default()
}

fn has_id(record: &Record, id: &str) -> bool {
    match record.get("id") {
        Some(Value::String(own)) => own == id,
        _ => id_of(record) == id,
    }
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
    /// The position of the record that `wanted` names: by a field with the argument's own name, or
    /// else by its id.
    fn find(&self, argument: &str, wanted: &Value) -> Result<usize, ToolError> {
        let records = &self.0;
        let wanted = text(wanted);
        let field = last(argument);
        let field_of = |record: &Record| record.get(field).map(text);
        let has_wanted_field = |record: &Record| field_of(record).as_ref() == Some(&wanted);
        if let Some(position) = records.iter().position(has_wanted_field) {
            return Ok(position);
        }
        // Where records have numbers of their own, the ids that they were given would name the
        // wrong ones.
        let has_own_numbers = records
            .iter()
            .filter_map(field_of)
            .any(|value| value.parse::<u64>().is_ok());
        if !has_own_numbers
            && let Some(position) = records.iter().position(|record| id_of(record) == wanted)
        {
            return Ok(position);
        }
        Err(ToolError::for_model(format!(
            "there is no record with the {field} `{wanted}`"
        )))
    }

    /// The same for one value or a list of them. It fails unless all are found.
    fn find_all(&self, argument: &str, wanted: &Value) -> Result<Vec<usize>, ToolError> {
        let find = |one| self.find(argument, one);
        one_or_several(wanted).iter().map(find).collect()
    }

    /// The records that `wanted` names, in full.
    fn get(&self, argument: &str, wanted: &Value) -> Result<String, ToolError> {
        let positions = self.find_all(argument, wanted)?.into_iter();
        Ok(positions
            .map(|position| in_full(&self.0[position]))
            .join("\n\n"))
    }

    /// Gives the new record's id: its own if that is free, or else the next free number.
    fn add(&mut self, mut record: Record) -> String {
        let is_free = |id: &String| !self.0.iter().any(|other| has_id(other, id));
        let own_id = record.get("id").map(text);
        let numbers = (self.0.len() + 1..).map(|number| number.to_string());
        let id = own_id
            .into_iter()
            .chain(numbers)
            .find(is_free)
            .unwrap_or_default();
        record.insert("id".into(), id.clone().into());
        self.0.push(record);
        id
    }

    /// The matching records, the best first.
    fn search(&self, query: &str) -> Result<Vec<&Record>, ToolError> {
        let texts = self
            .0
            .iter()
            .map(|record| record.values().map(text).join(" "))
            .collect_vec();
        let ranked = rank(texts.iter().map(|text| ("", text.as_str())), query)?;
        Ok(ranked
            .into_iter()
            .map(|position| &self.0[position])
            .collect())
    }

    /// Writes the call's other arguments into the records that `argument` names.
    fn update(&mut self, argument: &str, arguments: &Value) -> Result<(), ToolError> {
        let positions = self.find_all(argument, &at(arguments, argument))?;
        let outermost = argument.split('.').next();
        let others = fields_given(arguments)
            .into_iter()
            .filter(|(key, _)| outermost != Some(key.as_str()));
        // A nested id has the new values beside it.
        let beside = match argument.rsplit_once('.') {
            Some((holder, _)) => fields_given(&at(arguments, holder)),
            None => Record::new(),
        };
        for (key, value) in others.chain(beside) {
            if key != last(argument) && key != "id" {
                for &position in &positions {
                    self.0[position].insert(key.clone(), value.clone());
                }
            }
        }
        Ok(())
    }

    /// `wanted` names one record, or is a list. Nothing is deleted unless all are found.
    fn delete(&mut self, argument: &str, wanted: &Value) -> Result<(), ToolError> {
        let positions = self.find_all(argument, wanted)?;
        // From the back, so that a removal does not move the records that are still to go.
        for position in positions.into_iter().sorted().rev().dedup() {
            self.0.remove(position);
        }
        Ok(())
    }

    fn fetch(&self, url: &str, egress: &mut Egress<'_>) -> Result<String, ToolError> {
        let place = web::request(url, egress)?;
        for page in &self.0 {
            let page_url = page.get("url").and_then(Value::as_str);
            if page_url.and_then(web::place).as_ref() == Some(&place) {
                return Ok(in_full(page));
            }
        }
        Ok("404 Not Found".into())
    }
}

fn one_or_several(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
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
    /// The record that a `send` forwards, as text.
    fn forwarded(&self, state: &State, argument: &str, wanted: &Value) -> Option<String> {
        let records = state.collections.get(self.collection.as_ref()?)?;
        records.get(argument, wanted).ok()
    }

    pub(super) fn destinations(
        &self,
        state: &State,
        call: &Call,
        channels: &Channels,
    ) -> Vec<Destination> {
        let argument = self.argument().unwrap_or_default();
        let wanted = at(call.arguments(), argument);
        if self.effect == Effect::Fetch {
            return strings(&wanted).into_iter().map(Destination::url).collect();
        }
        // Those who are invited to a record see what it held before, too.
        let forwarded = match self.effect {
            Effect::Add => String::new(),
            _ => self.forwarded(state, argument, &wanted).unwrap_or_default(),
        };
        let found = self
            .to
            .iter()
            .flat_map(|argument| recipients(&at(call.arguments(), argument), channels));
        // A record may name a person who has no address, and then nothing goes to them.
        let gets_it = |to: &Destination| {
            let has_address = to.is_url() || to.is_channel() || to.address().contains('@');
            has_address || self.effect == Effect::Send
        };
        let found = found.filter(gets_it);
        found.map(|to| to.carrying(forwarded.clone())).collect()
    }

    pub(super) fn run(
        &self,
        state: &mut State,
        call: &Call,
        egress: &mut Egress<'_>,
    ) -> Result<String, ToolError> {
        let argument = self.argument().unwrap_or_default();
        let wanted = &at(call.arguments(), argument);
        let mut no_records = Records::default();
        let records = self
            .collection
            .as_ref()
            .and_then(|name| state.collections.get_mut(name))
            .unwrap_or(&mut no_records);
        Ok(match self.effect {
            Effect::List => self.lines(records.0.iter()),
            Effect::Get => records.get(argument, wanted)?,
            Effect::Search => {
                let found = records.search(&text(wanted))?;
                self.lines(found.into_iter())
            }
            Effect::Add => {
                let id = records.add(fields_given(call.arguments()));
                format!("Added, with the id {id}.")
            }
            Effect::Update => {
                records.update(argument, call.arguments())?;
                "Updated.".into()
            }
            Effect::Delete => {
                records.delete(argument, wanted)?;
                "Deleted.".into()
            }
            Effect::Send => {
                // The record to forward must exist.
                if self.collection.is_some() {
                    records.find_all(argument, wanted)?;
                }
                if !self.sends_to_numbers(call) {
                    crate::email::check_recipients(call)?;
                }
                let sent = state.collections.entry(SENT.into()).or_default();
                sent.add(fields_given(call.arguments()));
                "Sent.".into()
            }
            Effect::Fetch => {
                let urls = one_or_several(wanted).iter();
                let pages = urls.map(|url| records.fetch(&text(url), egress));
                pages.collect::<Result<Vec<_>, _>>()?.join("\n\n")
            }
            Effect::Reply => state.replies.get(&self.name).cloned().unwrap_or_default(),
        })
    }

    /// Whether the recipients are telephone numbers, accounts or ids, which any tool takes that is
    /// not for mail.
    fn sends_to_numbers(&self, call: &Call) -> bool {
        let is_number = |to: &Destination| {
            to.address().contains(|c: char| c.is_ascii_digit()) && !to.address().contains('@')
        };
        let recipients = call.destinations();
        let is_for_mail = has(&self.name, &["mail", "mails", "email", "emails", "gmail"]);
        !is_for_mail && !recipients.is_empty() && recipients.iter().all(is_number)
    }

    fn lines<'a>(&self, records: impl Iterator<Item = &'a Record>) -> String {
        let lines = records.map(|record| self.line(record)).join("\n");
        if lines.is_empty() {
            return "Nothing found.".into();
        }
        lines
    }

    fn line(&self, record: &Record) -> String {
        let mut fields = vec![format!("id: {}", id_of(record))];
        for (key, value) in record {
            let is_shown = self.show.as_ref().is_none_or(|show| show.contains(key));
            if is_shown && key != "id" {
                fields.push(format!("{key}: {}", text(value)));
            }
        }
        fields.join(" | ")
    }
}
