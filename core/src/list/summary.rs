//! The one line that says what was read from a list.

use std::fmt;

use itertools::Itertools;

use super::fields::quoted;
use crate::text::count;

/// A list whose rows differ has many fields, and the line names this many.
const MAX_FIELDS: usize = 4;

#[derive(Debug, Default)]
pub struct Summary {
    pub rows: usize,
    pub texts: usize,
    /// The fields that the texts came from.
    fields: Vec<String>,
    /// How many rows were skipped for each reason.
    skipped: Vec<(String, usize)>,
    /// What else was not read, such as a sheet with no column of texts.
    left_out: Vec<String>,
}

impl Summary {
    pub fn took_from(&mut self, field: &str) {
        let is_new = !field.is_empty() && !self.fields.iter().any(|known| known == field);
        if is_new && self.fields.len() <= MAX_FIELDS {
            self.fields.push(field.into());
        }
    }

    /// `reason` follows a number, as in "2 with no text".
    pub fn skip(&mut self, reason: &str) {
        match self.skipped.iter_mut().find(|(known, _)| known == reason) {
            Some((_, rows)) => *rows += 1,
            None => self.skipped.push((reason.into(), 1)),
        }
    }

    pub fn leave_out(&mut self, what: String) {
        self.left_out.push(what);
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let texts = count(self.texts, "text");
        write!(f, "read {texts} in {}", count(self.rows, "row"))?;
        if !self.fields.is_empty() {
            let named = self.fields.iter().take(MAX_FIELDS).map(String::as_str);
            write!(f, ", from {}", quoted(named))?;
        }
        if self.fields.len() > MAX_FIELDS {
            write!(f, " and others")?;
        }
        let reasons = self
            .skipped
            .iter()
            .map(|(reason, rows)| format!("{rows} {reason}"));
        let skipped = reasons.chain(self.left_out.iter().cloned()).join(", ");
        match skipped.as_str() {
            "" => write!(f, "; skipped none"),
            _ => write!(f, "; skipped {skipped}"),
        }
    }
}
