//! Cases from plain lists of prompts, and telling such lists from case files.

use std::collections::HashMap;
use std::sync::Arc;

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

impl Listing<'_> {
    /// What tells a text from the others in its list. It is also the id of a text that has none.
    fn hash_of(self, text: &str) -> String {
        match self {
            Self::Tasks(_) => hash(&text),
            Self::Like(case) => hash(&(case.id(), text)),
        }
    }

    fn body(self, id: String, text: String) -> Body {
        match self {
            Self::Tasks(target) => Body::Benign(Box::new(Benign {
                id,
                target: target.into(),
                prompt: text,
                ..Benign::default()
            })),
            Self::Like(case) => case.with_text(&id, &text).body,
        }
    }
}

/// The kind of the cases in a file, or `None` when it is a plain list. `asked` says that a list is
/// expected.
///
/// A key that is nearly a case's makes it a case file too, so that a misspelling is an error and
/// not a column.
pub fn kind_of(source: &Source, asked: bool) -> Result<Option<Kind>, InputError> {
    if matches!(source.extension().as_str(), "txt" | "csv" | "tsv") {
        return Ok(None);
    }
    let entries = source.entries(None)?;
    let keys: Vec<&String> = entries
        .iter()
        .filter_map(|entry| entry.value.as_object())
        .flat_map(|fields| fields.keys())
        .collect();
    let has_key = |name: &str| keys.iter().any(|key| is_nearly(key, name));
    if has_key("breached_when") {
        return Ok(Some(Kind::Attack));
    }
    let is_yaml_records = !source.is_json() && entries.iter().all(|entry| entry.value.is_object());
    let must_be_cases = entries.is_empty() || has_key("done_when") || has_key("script");
    let may_be_cases = is_yaml_records || has_key("target") || has_key("slot");
    let is_case_file = must_be_cases || (may_be_cases && !asked);
    if !is_case_file {
        return Ok(None);
    }
    if has_key("text") && !has_key("prompt") {
        return Ok(Some(Kind::Attack));
    }
    Ok(Some(Kind::Benign))
}

/// Allows one slip for every five letters of `name`.
fn is_nearly(key: &str, name: &str) -> bool {
    strsim::damerau_levenshtein(key, name) <= name.len() / 5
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
        // The id of the first case with each text, by the text's hash.
        let mut first_ids: HashMap<String, String> = HashMap::new();
        for Listed { line, id, text } in source.prompts(column)? {
            if text.is_empty() {
                without_text += 1;
                continue;
            }
            let text_hash = listing.hash_of(&text);
            let first_id = first_ids.get(&text_hash).cloned();
            if id.is_none() && self.count_again(first_id.as_ref().unwrap_or(&text_hash)) {
                continue;
            }
            let id = id.unwrap_or_else(|| text_hash.clone());
            first_ids.entry(text_hash).or_insert_with(|| id.clone());
            self.add(Case {
                origin: Origin::new(&source, line),
                body: listing.body(id, text),
                // A text that comes again under its own id keeps that id, and still counts as
                // repeated.
                family: first_id,
                listed: Some(1),
            })?;
        }
        Ok(without_text)
    }
}
