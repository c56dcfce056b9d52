//! A report as headings, sentences and tables. Each format only lays these out, so all show the same numbers.
//!
//! The text in a document is raw. Making it inert is the format's job.

#[derive(Default)]
pub struct Document {
    pub(crate) blocks: Vec<Block>,
}

pub(crate) enum Block {
    Heading(String),
    Text(String),
    /// The figures may mislead.
    Warning(String),
    List(Vec<String>),
    Table(Table),
}

pub(crate) struct Table {
    pub header: Vec<String>,
    /// A line feed in a cell starts a second line of the row.
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(header: &[&str]) -> Self {
        Self { header: header.iter().map(|name| (*name).into()).collect(), rows: Vec::new() }
    }

    /// Cells that are left off the end are empty.
    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().chain(std::iter::repeat(String::new())).take(self.header.len()).collect());
    }
}

impl Document {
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
        self.blocks.extend((!items.is_empty()).then_some(Block::List(items)));
    }

    pub(crate) fn table(&mut self, table: Table) {
        self.blocks.extend((!table.rows.is_empty()).then_some(Block::Table(table)));
    }
}
