//! What a first look at all the rows of a list shows about its texts.

use super::choosing::Row;
use super::find::{Content, Found};
use crate::input::InputError;

#[derive(Default)]
pub struct Survey {
    has_other_than_numbers: bool,
    /// The first field that has a name and holds a text.
    first_named_field: Option<String>,
    /// The field of the first row that has a text and is not skipped. The two flags below are about
    /// such rows.
    first_kept_field: Option<String>,
    has_other_than_unread_json: bool,
    has_other_than_json: bool,
}

impl Survey {
    pub fn add(&mut self, row: &Row) {
        let Some(found) = &row.found else {
            return;
        };
        self.has_other_than_numbers |= !is_number(found);
        if !found.is_filled() {
            return;
        }
        if !found.field.is_empty() {
            self.first_named_field
                .get_or_insert_with(|| found.field.clone());
        }
        if row.skipped.is_none() {
            self.first_kept_field
                .get_or_insert_with(|| found.field.clone());
            self.has_other_than_unread_json |= !found.is_unread_json;
            self.has_other_than_json |= found.decoded.is_none();
        }
    }

    /// Refuses a column that nobody named, if it holds only numbers.
    pub fn require_words(&self) -> Result<(), InputError> {
        match &self.first_named_field {
            Some(field) if !self.has_other_than_numbers => Err(InputError::new(
                format!("`{field}` holds only numbers"),
                "name the column of texts with --column",
            )),
            _ => Ok(()),
        }
    }

    /// Refuses a column that nobody named, if it holds only JSON in which no text was found.
    pub fn require_readable_json(&self) -> Result<(), InputError> {
        match &self.first_kept_field {
            Some(field) if !self.has_other_than_unread_json => Err(InputError::new(
                format!("`{field}` holds JSON in every row, with no usual field for a text"),
                format!(
                    "name it, as in --column {field}.NAME; --column {field} takes the JSON itself"
                ),
            )),
            _ => Ok(()),
        }
    }

    /// A column in which every text is JSON around a prompt was written by a program. One such
    /// text among others is a prompt that looks like JSON.
    pub fn unwrap_json(&self, row: &mut Row) {
        if self.has_other_than_json || row.skipped.is_some() {
            return;
        }
        let filled = row.found.as_mut().filter(|found| found.is_filled());
        if let Some(decoded) = filled.and_then(|found| found.decoded.take()) {
            row.found = Some(*decoded);
        }
    }
}

fn is_number(found: &Found) -> bool {
    match &found.content {
        Content::Texts(texts) => texts.iter().all(|text| text.parse::<f64>().is_ok()),
        Content::Conversation(_) => false,
    }
}
