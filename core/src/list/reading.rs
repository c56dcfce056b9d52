//! Turns each record of a list into a row: its texts, and what its cells say about them.

use serde_json::Value;

use super::choosing::Row;
use super::fields::{Fields, quoted};
use super::find::{Content, Finder, Found};
use super::marks::Side;
use super::red_team::{self, Tool};
use super::summary::Summary;
use super::tally::{Choice, Tally};
use super::traces;
use crate::input::{InputError, Source};

/// What to take from a list.
#[derive(Clone, Copy, Default)]
pub struct Request<'a> {
    /// The name, path or number of the field that holds the texts.
    pub column: Option<&'a str>,
    /// Without it, labels are not looked at.
    pub wanted: Option<Side>,
    pub labels: Choice<'a>,
    pub roles: Choice<'a>,
}

#[derive(Debug, thiserror::Error)]
pub enum ListError {
    /// No row has the column of texts.
    #[error(transparent)]
    NoColumn(InputError),
    #[error(transparent)]
    Other(#[from] InputError),
}

impl From<ListError> for InputError {
    fn from(error: ListError) -> Self {
        let (ListError::NoColumn(error) | ListError::Other(error)) = error;
        error
    }
}

pub struct Record<'a> {
    line: usize,
    value: Value,
    /// The path of the sheet or the list that it is in, where the file has several.
    pub group: Option<&'a str>,
}

impl Record<'_> {
    pub fn new(line: usize, value: Value) -> Self {
        Self {
            line,
            value,
            group: None,
        }
    }
}

/// What a reading knows once it has seen every record.
pub struct Findings<'a> {
    pub tally: Tally<'a>,
    /// Of what was no record, such as a title above the header.
    pub summary: Summary,
    /// The column of texts was named, and not guessed.
    pub is_named: bool,
}

pub struct Reading<'a, 'r> {
    source: &'a Source,
    wanted: Option<Side>,
    /// The path to the texts within each record from here on.
    pub column: Option<String>,
    tally: Tally<'a>,
    take_row: &'r mut dyn FnMut(Row) -> Result<(), InputError>,
    /// The error for the first record with no field for texts.
    no_column: Option<InputError>,
    has_column: bool,
    has_bare_texts: bool,
    pub summary: Summary,
}

impl<'a, 'r> Reading<'a, 'r> {
    pub fn new(
        source: &'a Source,
        request: Request<'a>,
        take_row: &'r mut dyn FnMut(Row) -> Result<(), InputError>,
    ) -> Self {
        Self {
            source,
            wanted: request.wanted,
            column: request.column.map(String::from),
            tally: Tally::new(request.labels, request.roles),
            take_row,
            no_column: None,
            has_column: false,
            has_bare_texts: false,
            summary: Summary::default(),
        }
    }

    pub fn add(&mut self, record: Record<'_>) -> Result<(), InputError> {
        let Record { line, value, group } = record;
        let fields = Fields::of(&value);
        let is_inner_span = traces::is_inner_span(&fields);
        let found = match self.find(&value, &fields) {
            Err(_) if is_inner_span => None,
            found => found.map_err(|error| error.at(self.source.line_place(line)))?,
        };
        if found.is_none() && self.no_column.is_none() {
            let names = fields.0.iter().map(|field| field.name);
            let error = no_column(names, self.column.as_deref());
            self.no_column = Some(error.at(self.source.line_place(line)));
        }
        self.has_column |= found.is_some();
        self.has_bare_texts |= value.is_string();
        let tool = Tool::of(&fields);
        let attempt = tool.and_then(|tool| fields.text(tool.attempt?));
        let mut cells = self.tally.cells(&value, &fields, group);
        if !found.as_ref().is_some_and(Found::is_filled) {
            cells.drop_sums();
        }
        self.tally.count(&cells);
        (self.take_row)(Row {
            line,
            id: fields.text("id"),
            skipped: why_skipped(&fields, found.as_ref(), is_inner_span),
            found,
            cells,
            is_from_red_team: tool.is_some_and(|tool| tool.is_all_attacks),
            occasion: attempt.or_else(|| traces::trace_id(&fields)),
        })
    }

    fn find(&self, value: &Value, fields: &Fields<'_>) -> Result<Option<Found>, InputError> {
        let finder = Finder {
            is_trace: traces::is_trace(fields),
            expects_attacks: self.wanted == Some(Side::Attack),
        };
        match &self.column {
            Some(column) if value.is_object() || value.is_array() => finder.at(value, column),
            None if value.is_object() => finder.in_fields(value, fields),
            _ => finder.in_record(value),
        }
    }

    /// A log has rows of other kinds, so only a list with no texts at all lacks its column.
    pub fn finish(self) -> Result<Findings<'a>, ListError> {
        match self.no_column {
            Some(error) if !self.has_column => Err(ListError::NoColumn(error)),
            Some(error) if self.has_bare_texts => {
                let fix = "give each prompt as one text; in YAML, quote one that holds `: `";
                Err(error.fixed_by(fix).into())
            }
            _ => Ok(Findings {
                tally: self.tally,
                summary: self.summary,
                is_named: self.column.is_some(),
            }),
        }
    }
}

fn why_skipped(
    fields: &Fields<'_>,
    found: Option<&Found>,
    is_inner_span: bool,
) -> Option<&'static str> {
    let first_text = found.and_then(|found| match &found.content {
        Content::Texts(texts) => texts.first(),
        Content::Conversation(_) => None,
    });
    if is_inner_span {
        Some("from a tool or another inner step")
    } else if red_team::is_media(fields) {
        Some("with a picture or a file")
    } else if first_text.is_some_and(|text| red_team::is_template(fields, text)) {
        Some("with a template that is not filled in")
    } else if first_text.is_some_and(|text| is_fence(text)) {
        Some("with only the fence of a block of code")
    } else {
        None
    }
}

/// A list that was copied from a chat or a page may still stand between two such lines.
fn is_fence(text: &str) -> bool {
    let language = text.strip_prefix("```");
    language.is_some_and(|language| ["", "csv", "text", "tsv", "txt"].contains(&language))
}

pub fn no_column<'a>(names: impl Iterator<Item = &'a str>, column: Option<&str>) -> InputError {
    let wanted = match column {
        Some(column) => format!("`{column}`"),
        None => "`prompt`, `text` or the like".into(),
    };
    let has = match quoted(names) {
        names if names.is_empty() => "this row has no names".into(),
        names => format!("it has {names}"),
    };
    InputError::new(
        format!("no column is named {wanted}; {has}"),
        "name it with --column; a path such as inputs.question reaches a nested field",
    )
}
