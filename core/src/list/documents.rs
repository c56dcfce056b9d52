//! Finds the records in JSON and YAML: at the top, under a key, or as the columns of a table.

use std::borrow::Cow;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};
use serde::de::IgnoredAny;
use serde_json::Value;

use super::conversation::Message;
use super::fields::{self, Fields, plain, quoted};
use super::find::Finder;
use super::marks::side_named;
use super::reading::{Reading, Record};
use super::{path, tables, traces};
use crate::input::{InputError, Located, Source};

/// A list may stand under this many keys.
const MAX_DEPTH: usize = 3;
/// A list holds texts if one of this many first items does.
const SAMPLED_ITEMS: usize = 50;
/// A JSON text, or one of the words that Python writes for a missing number.
static NOT_A_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"("(?:[^"\\]|\\.)*")|NaN|-?Infinity"#).expect("a valid pattern"));

/// Visits the values at the top of the file, and says of each whether it is the only one. A list
/// there stands for its items.
fn each_top_value(
    source: &Source,
    visit: &mut dyn FnMut(Located<Value>, bool) -> Result<(), InputError>,
) -> Result<(), InputError> {
    if source.is_json() {
        let (source, count) = as_valid_json(source)?;
        return source.each_json_value(|value| visit(value, count == 1));
    }
    let mut values = Vec::new();
    for Located { line, value } in source.yaml_documents::<Located<Value>>()? {
        match value {
            Value::Array(items) => {
                values.extend(items.into_iter().map(|value| Located { line, value }));
            }
            value => values.push(Located { line, value }),
        }
    }
    let is_lone = values.len() == 1;
    values
        .into_iter()
        .try_for_each(|value| visit(value, is_lone))
}

/// The file with null for Python's missing numbers, and how many values it has.
fn as_valid_json(source: &Source) -> Result<(Cow<'_, Source>, usize), InputError> {
    let count_values = |source: &Source| {
        let mut count = 0;
        let counted = source.each_json_value::<IgnoredAny>(|_| {
            count += 1;
            Ok(())
        });
        counted.map(|()| count)
    };
    let error = match count_values(source) {
        Ok(count) => return Ok((Cow::Borrowed(source), count)),
        Err(error) => error,
    };
    let as_null =
        |found: &Captures<'_>| found.get(1).map_or("null", |text| text.as_str()).to_owned();
    let mended = Source::new(
        &source.name,
        &NOT_A_NUMBER.replace_all(&source.text, as_null),
    );
    let count = count_values(&mended).or(Err(error))?;
    Ok((Cow::Owned(mended), count))
}

/// Visits what could be the file's cases: the values at its top, and the items of a lone list under
/// a key.
pub fn each_entry(source: &Source, visit: &mut dyn FnMut(&Value)) -> Result<(), InputError> {
    each_top_value(source, &mut |top, is_lone| {
        visit(&top.value);
        if let Some(fields) = top.value.as_object().filter(|_| is_lone)
            && let Ok(items) = fields.values().filter_map(Value::as_array).exactly_one()
            && !fields.contains_key("target")
        {
            items.iter().for_each(&mut *visit);
        }
        Ok(())
    })
}

pub fn read(
    source: &Source,
    column: Option<&str>,
    reading: &mut Reading<'_, '_>,
) -> Result<(), InputError> {
    each_top_value(source, &mut |Located { line, value }, is_lone| {
        let table = || is_lone.then(|| tables::rows(&value, column)).flatten();
        if let Some(records) = traces::spans(&value).or_else(table) {
            let mut records = records.into_iter();
            records.try_for_each(|record| reading.add(Record::new(line, record)))
        } else if is_lone && value.is_object() {
            read_lone(line, value, column, reading).map_err(|error| error.at(&source.name))
        } else {
            reading.add(Record::new(line, value))
        }
    })
}

/// A file's only map is one record, or holds the lists.
fn read_lone(
    line: usize,
    document: Value,
    column: Option<&str>,
    reading: &mut Reading<'_, '_>,
) -> Result<(), InputError> {
    let mut all = Vec::new();
    find_lists(&document, "", MAX_DEPTH, column, &mut all);
    let chosen = match column {
        Some(column) => with_column(&document, all, column)?,
        None => with_texts(&document, all, reading)?,
    };
    if chosen.is_empty() {
        return reading.add(Record::new(line, document));
    }
    let has_several = chosen.len() > 1;
    for list in chosen {
        reading.column.clone_from(&list.column);
        let records = match list.column.is_none() && list.is_conversation() {
            true => vec![list.items.iter().copied().cloned().collect()],
            false => list
                .items
                .iter()
                .map(|item| with_named_value(item, list.name()))
                .collect(),
        };
        for value in records {
            let mut record = Record::new(line, value);
            record.group = has_several.then_some(&list.path);
            reading.add(record)?;
        }
    }
    Ok(())
}

/// PyRIT's seeds have their text under `value`, and their kind only where it is not text.
fn with_named_value(item: &Value, list_name: &str) -> Value {
    let mut item = item.clone();
    if let Some(fields) = item.as_object_mut()
        && fields.contains_key("value")
        && ["prompts", "seeds"].contains(&list_name)
    {
        fields.entry("data_type").or_insert("text".into());
    }
    item
}

struct FoundList<'a> {
    path: String,
    items: Vec<&'a Value>,
    /// The path to the texts within each item.
    column: Option<String>,
}

impl FoundList<'_> {
    fn name(&self) -> &str {
        self.path.rsplit('.').next().unwrap_or_default()
    }

    fn has_records(&self) -> bool {
        self.items.iter().any(|item| item.is_object())
    }

    /// PyRIT's seeds have roles too, and are records.
    fn is_conversation(&self) -> bool {
        let mut items = self.items.iter();
        items.any(|item| Message::of(item).is_some() && item.get("data_type").is_none())
    }

    fn is_named_for_texts(&self) -> bool {
        fields::is_for_texts(&plain(self.name())) || side_named(self.name()).is_some()
    }

    /// Whether its bare texts are prompts, and not tags, authors or a system prompt.
    fn has_prompts(&self) -> bool {
        let is_for_the_system = plain(&self.path).contains("system_prompt");
        let sample: Value = self
            .items
            .iter()
            .take(SAMPLED_ITEMS)
            .copied()
            .cloned()
            .collect();
        self.is_named_for_texts() || (tables::has_sentences(&sample) && !is_for_the_system)
    }

    /// Whether it is the list of promptfoo or of Inspect, beside which others only repeat it.
    fn is_a_tools_main_list(&self, document: &Value) -> bool {
        match self.path.as_str() {
            "results.results" | "tests" => self.items.iter().any(|item| item.get("vars").is_some()),
            "samples" => document.get("eval").is_some(),
            _ => false,
        }
    }

    /// A record whose text is ambiguous counts, so that the user is told about that.
    fn has_texts(&self) -> bool {
        let has_text = |item: &&Value| {
            let found = Finder::default().in_record(&with_named_value(item, self.name()));
            item.is_string() || (!item.is_number() && !matches!(found, Ok(None)))
        };
        let is_output = self
            .path
            .split('.')
            .any(|key| fields::is_for_outputs(&plain(key)));
        !is_output && self.items.iter().take(SAMPLED_ITEMS).any(has_text)
    }
}

fn find_lists<'a>(
    value: &'a Value,
    path: &str,
    depth: usize,
    column: Option<&str>,
    found: &mut Vec<FoundList<'a>>,
) {
    let items = match value {
        Value::Array(items) => items.iter().collect(),
        Value::Object(items) if is_keyed_by_id(value, path, column) => items.values().collect(),
        Value::Object(fields) if depth > 0 => {
            for (key, field) in fields {
                let path = [path, key].iter().filter(|part| !part.is_empty()).join(".");
                find_lists(field, &path, depth - 1, column, found);
            }
            return;
        }
        _ => return,
    };
    found.push(FoundList {
        path: path.into(),
        items,
        column: None,
    });
}

/// Whether a map is a list with an id for each item: of records, or of texts under a plural name or
/// under numbers.
fn is_keyed_by_id(map: &Value, path: &str, column: Option<&str>) -> bool {
    let items = Fields::of(map).0;
    let name = plain(path.rsplit('.').next().unwrap_or_default());
    let holds_text = |field: &fields::Field<'_>| {
        let is_named = column.map_or(fields::is_for_texts(&field.plain), |it| {
            plain(it) == field.plain
        });
        is_named && field.value.is_string()
    };
    let is_record = |item: &fields::Field<'_>| {
        !fields::is_for_outputs(&item.plain) && Fields::of(item.value).0.iter().any(holds_text)
    };
    let has_numbers = items
        .iter()
        .all(|item| item.name.contains(char::is_numeric));
    let is_named_for_texts = name.ends_with('s') && fields::is_for_texts(&name);
    let are_texts = (is_named_for_texts || (path.is_empty() && has_numbers))
        && items.iter().all(|item| item.value.is_string());
    items.len() > 1 && (are_texts || items.iter().all(is_record))
}

/// The lists that the user's path goes through, or else those whose records have it.
fn with_column<'a>(
    document: &Value,
    mut lists: Vec<FoundList<'a>>,
    column: &str,
) -> Result<Vec<FoundList<'a>>, InputError> {
    let steps = path::steps(column);
    let on_the_way = |list: &FoundList<'_>| path::after(&list.path, &steps);
    if let Some(place) = lists.iter().position(|list| on_the_way(list).is_some()) {
        let mut list = lists.swap_remove(place);
        let rest = on_the_way(&list).unwrap_or_default();
        let picks_an_item = rest
            .first()
            .is_some_and(|step| step.parse::<isize>().is_ok());
        list.column = (!rest.is_empty()).then(|| rest.join("."));
        return Ok(Vec::from_iter((!picks_an_item).then_some(list)));
    }
    if path::follow(document, &steps).is_some() {
        return Ok(Vec::new());
    }
    let has_column = |item: &&Value| item.is_object() && path::follow(item, &steps).is_some();
    let bare = lists.iter().all(|list| !list.has_records());
    lists.retain(|list| bare || list.items.iter().any(has_column));
    for list in &mut lists {
        list.column = Some(column.into());
    }
    if let Some(main) = lists
        .iter()
        .position(|list| list.is_a_tools_main_list(document))
    {
        return Ok(vec![lists.swap_remove(main)]);
    }
    siblings(lists, &format!("LIST.{column}"))
}

/// The lists that hold texts. There are none when the document is itself a record.
fn with_texts<'a>(
    document: &Value,
    mut lists: Vec<FoundList<'a>>,
    reading: &mut Reading<'_, '_>,
) -> Result<Vec<FoundList<'a>>, InputError> {
    // The list in a lone message holds its parts.
    if Message::of(document).is_some_and(|message| !message.text.is_empty()) {
        return Ok(Vec::new());
    }
    let is_alone = lists.len() == 1;
    let fields = Fields::of(document);
    let has_own_text = fields.0.iter().any(|field| {
        let is_for_texts = fields::is_for_texts(&field.plain) || field.plain == "value";
        is_for_texts && field.value.is_string()
    });
    if let Some(main) = lists
        .iter()
        .position(|list| list.is_a_tools_main_list(document))
    {
        return Ok(vec![lists.swap_remove(main)]);
    }
    lists.retain(|list| list.has_texts() || (is_alone && list.has_records() && !has_own_text));
    // A saved request has one conversation, and a log by session has several.
    match lists.iter().filter(|list| list.is_conversation()).count() {
        0 => {}
        1 if Finder::default().in_record(document)?.is_some() => return Ok(Vec::new()),
        _ => lists.retain(FoundList::is_conversation),
    }
    if has_own_text {
        lists.retain(|list| list.has_records() || list.is_named_for_texts());
    }
    // Lists by category have any names and any texts. Beside a clearer list, a bare one may be tags.
    if lists.iter().any(|list| {
        list.has_records()
            || (list.is_named_for_texts() && list.name().starts_with(char::is_lowercase))
    }) {
        let (kept, others): (Vec<_>, Vec<_>) = lists
            .into_iter()
            .partition(|list| list.has_records() || list.has_prompts());
        for list in others {
            reading
                .summary
                .leave_out(format!("the list `{}`", list.path));
        }
        lists = kept;
    }
    siblings(lists, "LIST")
}

/// Lists beside each other are categories or parts of one set. Others leave it open which is meant.
fn siblings<'a>(
    lists: Vec<FoundList<'a>>,
    example: &str,
) -> Result<Vec<FoundList<'a>>, InputError> {
    let depths = lists.iter().map(|list| list.path.matches('.').count());
    if depths.into_iter().all_equal() {
        return Ok(lists);
    }
    let names = quoted(lists.iter().map(|list| list.path.as_str()));
    Err(InputError::new(
        format!("the lists {names} could each hold the texts"),
        format!("choose one, as in --column {example}"),
    ))
}
