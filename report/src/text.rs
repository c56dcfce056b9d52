//! Documents for the terminal.

use std::fmt;
use std::io::{self, Write};

use comfy_table::presets::NOTHING;
use itertools::Itertools;

use crate::document::{Block, Document, Line, LineKind, Table};
use crate::inert;

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cells = |row: &Vec<String>| {
            row.iter()
                .map(|cell| cell.lines().map(inert::line).join("\n"))
                .collect_vec()
        };
        let mut table = comfy_table::Table::new();
        table
            .load_style(NOTHING)
            .set_header(cells(&self.header))
            .add_rows(self.rows.iter().map(cells));
        table
            .lines()
            .try_for_each(|line| writeln!(f, " {}", line.trim_end()))
    }
}

/// Every line of quoted text starts with a bar, so that a payload cannot forge a step.
pub(crate) fn plain(lines: &[Line]) -> String {
    lines.iter().map(|line| plain_line(line) + "\n").collect()
}

fn plain_line(line: &Line) -> String {
    let text = line.text();
    match line.kind {
        LineKind::Field => inert::line(&text).into_owned(),
        LineKind::Step => format!("\n{}", inert::line(&text)),
        LineKind::Quote => inert::block(&text)
            .split('\n')
            .map(|line| format!("  | {line}").trim_end().to_owned())
            .join("\n"),
        _ => format!("  {}", inert::line(&text)),
    }
}

impl Document {
    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        for (at, block) in self.blocks.iter().enumerate() {
            let gap = if at > 0 { "\n" } else { "" };
            match block {
                Block::Chart(_) => {}
                Block::Trace { lines, .. } => write!(out, "{}", plain(lines))?,
                Block::Part(text) | Block::Heading(text) => {
                    writeln!(out, "{gap}{}", inert::line(text))?
                }
                Block::Text(text) => writeln!(out, "{}", inert::line(text))?,
                Block::Warning(text) => writeln!(out, "{gap}WARNING: {}", inert::line(text))?,
                Block::List(items) => items
                    .iter()
                    .try_for_each(|item| writeln!(out, "  - {}", inert::line(item)))?,
                Block::Table(table) => write!(out, "{table}")?,
            }
        }
        Ok(())
    }
}
