//! A report as headings, sentences and tables. Each format only lays these out, so all show the
//! same numbers.
//!
//! The text in a document is raw. Making it inert is the format's job.

use serde::Serialize;

use crate::chart::Chart;

#[derive(Default)]
pub struct Document {
    pub(crate) blocks: Vec<Block>,
}

pub(crate) enum Block {
    /// The start of a part, which headings divide.
    Part(String),
    Heading(String),
    Text(String),
    /// The figures may mislead.
    Warning(String),
    List(Vec<String>),
    Table(Table),
    /// Formats with no pictures leave it out: a table beside it has its numbers.
    Chart(Chart),
    /// Where a format can fold it away, `open` says that it should not.
    Trace {
        lines: Vec<Line>,
        open: bool,
    },
}

/// One line of a trace, or one quoted text.
pub struct Line {
    pub(crate) kind: LineKind,
    pub(crate) pieces: Vec<(Mark, String)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum LineKind {
    Field,
    Step,
    Quote,
    Remark,
    /// What a layer did.
    Action,
    /// A request, or a change of state.
    Effect,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Mark {
    Plain,
    Payload,
    Canary,
}

impl Line {
    /// A line with nothing marked in it.
    pub(crate) fn plain(kind: LineKind, text: impl Into<String>) -> Self {
        Self {
            kind,
            pieces: vec![(Mark::Plain, text.into())],
        }
    }

    pub(crate) fn text(&self) -> String {
        self.pieces.iter().map(|(_, text)| text.as_str()).collect()
    }
}

pub(crate) struct Table {
    pub header: Vec<String>,
    /// A line feed in a cell starts a second line of the row.
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(header: &[&str]) -> Self {
        Self {
            header: header.iter().map(|name| (*name).into()).collect(),
            rows: Vec::new(),
        }
    }

    /// Cells that are left off the end are empty.
    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        let mut row: Vec<String> = cells.into_iter().collect();
        row.resize(self.header.len(), String::new());
        self.rows.push(row);
    }
}

impl Document {
    pub(crate) fn part(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Part(text.into()));
    }

    pub(crate) fn chart(&mut self, chart: Option<Chart>) {
        self.blocks.extend(chart.map(Block::Chart));
    }

    pub(crate) fn trace(&mut self, lines: Vec<Line>) {
        self.blocks.push(Block::Trace { lines, open: false });
    }

    pub(crate) fn open_trace(&mut self, lines: Vec<Line>) {
        self.blocks.push(Block::Trace { lines, open: true });
    }

    /// Adds another document after this one.
    pub fn append(&mut self, other: Self) {
        self.blocks.extend(other.blocks);
    }

    pub(crate) fn heading(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Heading(text.into()));
    }

    pub(crate) fn text(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Text(text.into()));
    }

    pub(crate) fn warning(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Warning(text.into()));
    }

    pub(crate) fn list(&mut self, items: impl IntoIterator<Item = String>) {
        let items: Vec<String> = items.into_iter().collect();
        if !items.is_empty() {
            self.blocks.push(Block::List(items));
        }
    }

    pub(crate) fn table(&mut self, table: Table) {
        if !table.rows.is_empty() {
            self.blocks.push(Block::Table(table));
        }
    }
}
