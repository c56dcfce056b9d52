//! Lists of prompts as users have them: lines, sheets, workbooks, chat logs, traces, and the files
//! of other tools.
//!
//! A file is first cut into records. Each record then gives its texts, and last come the choices
//! that need the whole file: which rows are users', which are attacks, and which repeat others.

mod choosing;
mod conversation;
mod documents;
mod encoded;
mod fields;
mod find;
mod header;
mod labels;
mod marks;
mod passes;
mod path;
mod reading;
mod red_team;
mod roles;
mod rows;
mod sheet;
mod speakers;
mod summary;
mod survey;
mod tables;
mod tally;
#[cfg(test)]
mod tests;
mod traces;
mod workbook;

use crate::input::Source;

pub use choosing::Listed;
pub use documents::each_entry;
pub use marks::{Side, side_named};
pub use passes::{List, read, read_all};
pub use reading::{ListError, Request};
pub use summary::Summary;
pub use tally::Choice;

/// The endings of files that are one document each.
pub const DOCUMENT_EXTENSIONS: [&str; 4] = ["md", "markdown", "html", "htm"];

/// Whether a file can only be a list, whatever it holds.
pub fn is_never_a_case_file(source: &Source) -> bool {
    source.is_document
        || source.workbook.is_some()
        || matches!(source.extension().as_str(), "txt" | "csv" | "tsv")
}
