//! Documents for the terminal.

use std::fmt;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use comfy_table::ContentArrangement;
use comfy_table::presets::NOTHING;
use itertools::Itertools;
use tripline_results::verdict::Verdict;

use crate::document::{Block, Document, Line, LineKind, Table};
use crate::{inert, screen};

const PLAIN: Style = Style::new();
const BOLD: Style = Style::new().bold();
const FAINT: Style = Style::new().dimmed();
const BAD: Style = AnsiColor::Red.on_default().bold();
const GOOD: Style = AnsiColor::Green.on_default().bold();
const DOUBT: Style = AnsiColor::Yellow.on_default();
const NOTABLE: Style = AnsiColor::Cyan.on_default();

/// One line of output, which is inert already.
type StyledLine = (Style, String);

impl Table {
    /// `width` is the most columns to take.
    fn lines(&self, width: Option<usize>) -> Vec<String> {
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
        if let Some(width) = width {
            table
                .set_content_arrangement(ContentArrangement::Dynamic)
                .set_width(width as u16 - 1);
        }
        // Wrapping may have brought a command for CI to the start of a line.
        let finished = |line: String| format!(" {}", inert::line(line.trim_end()));
        table.lines().map(finished).collect()
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = self.lines(None).into_iter();
        lines.try_for_each(|line| writeln!(f, "{line}"))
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
        LineKind::Quote => inert::block(&text)
            .split('\n')
            .map(|line| format!("  | {line}").trim_end().to_owned())
            .join("\n"),
        kind if kind.starts_turn() => format!("\n{}", inert::line(&text)),
        _ => format!("  {}", inert::line(&text)),
    }
}

fn trace_line(line: &Line) -> StyledLine {
    let style = match line.kind {
        LineKind::Breach => BAD,
        LineKind::Effect => DOUBT,
        LineKind::Action => NOTABLE,
        LineKind::Remark => FAINT,
        kind if kind.starts_turn() => BOLD,
        _ => PLAIN,
    };
    (style, plain_line(line))
}

impl Document {
    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut lines = self.text_lines().into_iter();
        lines.try_for_each(|(_, line)| writeln!(out, "{line}"))
    }

    pub fn write_in_colour(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut lines = self.text_lines().into_iter();
        lines.try_for_each(|(style, line)| writeln!(out, "{style}{line}{style:#}"))
    }

    pub(crate) fn text_lines(&self) -> Vec<StyledLine> {
        let mut lines = Vec::new();
        for block in &self.blocks {
            let stands_apart = matches!(
                block,
                Block::Part(_) | Block::Heading(_) | Block::Headline(..) | Block::Warning(_)
            );
            if stands_apart && !lines.is_empty() {
                lines.push((PLAIN, String::new()));
            }
            lines.extend(self.lines_of(block));
        }
        lines
    }

    fn lines_of(&self, block: &Block) -> Vec<StyledLine> {
        match block {
            Block::Chart(_) => Vec::new(),
            Block::Trace { lines, .. } => lines.iter().map(trace_line).collect(),
            Block::Part(text) => self.paragraph(BOLD, "", text),
            Block::Heading(title) => self.paragraph(BOLD, "", &title.text),
            Block::Headline(text, Verdict::Passed) => self.paragraph(GOOD, "", text),
            Block::Headline(text, Verdict::Failed) => self.paragraph(BAD, "", text),
            Block::Headline(text, Verdict::Inconclusive) => self.paragraph(DOUBT.bold(), "", text),
            Block::Text(sentence) => self.paragraph(PLAIN, "", &sentence.text),
            Block::Warning(text) => self.paragraph(DOUBT, "", &format!("WARNING: {text}")),
            Block::Command(command) => vec![(NOTABLE, format!("  {}", inert::line(command)))],
            Block::List(items) => items
                .iter()
                .flat_map(|item| self.paragraph(PLAIN, "  - ", &item.text))
                .collect(),
            Block::Table(table) => {
                let lines = table.lines(self.is_for_a_screen.then_some(screen::COLUMNS));
                let header_lines = table.header.iter().map(|name| name.lines().count()).max();
                let style = |place| {
                    if Some(place) < header_lines {
                        FAINT
                    } else {
                        PLAIN
                    }
                };
                let numbered = lines.into_iter().enumerate();
                numbered.map(|(place, line)| (style(place), line)).collect()
            }
        }
    }

    fn paragraph(&self, style: Style, bullet: &str, text: &str) -> Vec<StyledLine> {
        let lines = match self.is_for_a_screen {
            true => screen::wrap(bullet, text),
            false => vec![format!("{bullet}{}", inert::line(text))],
        };
        lines.into_iter().map(|line| (style, line)).collect()
    }
}
