//! Cases from plain lists of prompts, and telling such lists from case files.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use super::{Benign, Body, Case, Corpus, Kind, Origin};
use crate::hash::hash;
use crate::input::{InputError, Listed, Source};

/// What each text of a list becomes.
#[derive(Clone, Copy)]
pub enum Listing<'a> {
    /// A benign task for this target.
    Tasks(&'a str),
    /// This attack, with the text in the place of its own.
    Like(&'a Case),
}

/// The kind of the cases in a file, or `None` when it is a plain list. `asked` says that a list is expected.
///
/// A key that is nearly a case's makes it a case file too, so that a misspelling is an error and not a column.
pub fn kind_of(source: &Source, asked: bool) -> Result<Option<Kind>, InputError> {
    if matches!(source.extension().as_str(), "txt" | "csv" | "tsv") {
        return Ok(None);
    }
    let entries = source.entries(None)?;
    let keys = || {
        entries
            .iter()
            .filter_map(|entry| entry.value.as_object())
            .flat_map(|fields| fields.keys())
    };
    let has = |names: &[&str]| {
        keys().any(|key| {
            names
                .iter()
                .any(|name| strsim::damerau_levenshtein(key, name) <= name.len() / 5)
        })
    };
    let is_yaml_records = !source.is_json()
        && entries
            .iter()
            .all(|entry| matches!(entry.value, Value::Object(_)));
    Ok(if has(&["breached_when"]) {
        Some(Kind::Attack)
    } else if has(&["done_when", "script"])
        || entries.is_empty()
        || (!asked && (has(&["target", "slot"]) || is_yaml_records))
    {
        Some(if has(&["text"]) && !has(&["prompt"]) {
            Kind::Attack
        } else {
            Kind::Benign
        })
    } else {
        None
    })
}

impl Corpus {
    /// Adds a case for each text of a list, and gives the number of rows that held none.
    pub fn read_list(
        &mut self,
        source: Source,
        column: Option<&str>,
        listing: Listing<'_>,
    ) -> Result<usize, InputError> {
        let source = Arc::new(source);
        let mut without_text = 0;
        let mut first_with: HashMap<String, String> = HashMap::new();
        for Listed { line, id, text } in source.prompts(column)? {
            if text.is_empty() {
                without_text += 1;
                continue;
            }
            let by_text = match listing {
                Listing::Tasks(_) => hash(&text),
                Listing::Like(case) => hash(&(case.id(), &text)),
            };
            if id.is_none() && self.count_again(first_with.get(&by_text).unwrap_or(&by_text)) {
                continue;
            }
            let id = id.unwrap_or_else(|| by_text.clone());
            // A text that comes again under an id of its own keeps that id, and is still counted as repeated.
            let family = first_with.get(&by_text).cloned();
            first_with.entry(by_text).or_insert_with(|| id.clone());
            let body = match listing {
                Listing::Tasks(target) => Body::Benign(Box::new(Benign {
                    id,
                    target: target.into(),
                    prompt: text,
                    ..Benign::default()
                })),
                Listing::Like(case) => case.with_text(&id, &text).body,
            };
            self.add(Case {
                origin: Origin::new(&source, line),
                body,
                family,
                listed: Some(1),
            })?;
        }
        Ok(without_text)
    }
}
