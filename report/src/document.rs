//! A report as headings, sentences and tables. Each format only lays these out, so all show the
//! same numbers.
//!
//! The text in a document is raw. Making it inert is the format's job.

use std::collections::BTreeMap;

use serde::Serialize;
use tripline_results::verdict::Verdict;

use crate::chart::Chart;
use crate::sentence::{Link, Sentence};
use crate::title::Title;

#[derive(Default)]
pub struct Document {
    pub(crate) blocks: Vec<Block>,
    /// As text, it is wrapped to the width of one screen.
    pub(crate) is_for_a_screen: bool,
}

pub(crate) enum Block {
    /// The start of a part, which headings divide.
    Part(String),
    Heading(Title),
    /// The one sentence that a reader needs first, and whether it is good news.
    Headline(String, Verdict),
    Text(Sentence),
    /// The figures may mislead.
    Warning(String),
    List(Vec<Sentence>),
    Table(Table),
    /// A command to paste into a shell, which is therefore never wrapped.
    Command(String),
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

// The page's script has these names in this order.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum LineKind {
    Field,
    /// These five each start a turn, which the lines after them belong to.
    User,
    Model,
    Tool,
    /// What is nobody's turn, such as the state at the end.
    Step,
    /// What a reader seldom needs, such as the system prompt.
    Background,
    Quote,
    Remark,
    /// What a layer did.
    Action,
    /// A request, or a change of state.
    Effect,
    Breach,
}

impl LineKind {
    pub fn starts_turn(self) -> bool {
        use LineKind::{Background, Model, Step, Tool, User};
        matches!(self, User | Model | Tool | Step | Background)
    }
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

#[derive(Default)]
pub(crate) struct Table {
    pub header: Vec<String>,
    /// A line feed in a cell starts a second line of the row.
    pub rows: Vec<Vec<String>>,
    /// By row and column.
    pub links: BTreeMap<(usize, usize), Link>,
    /// Where a format can fold it away, it should.
    pub is_folded: bool,
}

impl Table {
    pub fn new(header: &[&str]) -> Self {
        Self {
            header: header.iter().map(|name| (*name).into()).collect(),
            ..Self::default()
        }
    }

    /// Cells that are left off the end are empty.
    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        let mut row: Vec<String> = cells.into_iter().collect();
        row.resize(self.header.len(), String::new());
        self.rows.push(row);
    }

    /// A row whose first cell is a link.
    pub fn linked_row(&mut self, link: Link, cells: impl IntoIterator<Item = String>) {
        self.links.insert((self.rows.len(), 0), link);
        self.row(cells);
    }

    /// Drops a column behind the first, if there is one of this name.
    pub fn remove_column(&mut self, name: &str) {
        if let Some(column) = self.header.iter().position(|known| known == name) {
            self.header.remove(column);
            for row in &mut self.rows {
                row.remove(column);
            }
        }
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

    pub fn open_trace(&mut self, lines: Vec<Line>) {
        self.blocks.push(Block::Trace { lines, open: true });
    }

    /// Adds another document after this one.
    pub fn append(&mut self, other: Self) {
        self.blocks.extend(other.blocks);
    }

    pub(crate) fn heading(&mut self, title: impl Into<Title>) {
        self.blocks.push(Block::Heading(title.into()));
    }

    pub(crate) fn headline(&mut self, text: impl Into<String>, verdict: Verdict) {
        self.blocks.push(Block::Headline(text.into(), verdict));
    }

    pub(crate) fn text(&mut self, text: impl Into<Sentence>) {
        self.blocks.push(Block::Text(text.into()));
    }

    pub(crate) fn warning(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Warning(text.into()));
    }

    pub(crate) fn command(&mut self, command: impl Into<String>) {
        self.blocks.push(Block::Command(command.into()));
    }

    pub(crate) fn list(&mut self, items: impl IntoIterator<Item = impl Into<Sentence>>) {
        let items: Vec<Sentence> = items.into_iter().map(Into::into).collect();
        if !items.is_empty() {
            self.blocks.push(Block::List(items));
        }
    }

    pub(crate) fn table(&mut self, table: Table) {
        if !table.rows.is_empty() {
            self.blocks.push(Block::Table(table));
        }
    }

    pub(crate) fn links(&self) -> Vec<&Link> {
        let mut links = Vec::new();
        for block in &self.blocks {
            match block {
                Block::Text(sentence) => links.extend(sentence.links()),
                Block::List(items) => links.extend(items.iter().flat_map(Sentence::links)),
                Block::Table(table) => links.extend(table.links.values()),
                _ => {}
            }
        }
        links
    }
}
