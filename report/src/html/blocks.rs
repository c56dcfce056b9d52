//! A document's blocks as HTML.

use std::borrow::Cow;

use itertools::Itertools;
use maud::{Markup, Render, html};
use tripline_core::name_of;

use crate::document::{Block, Document, Line, LineKind, Mark, Table};
use crate::inert;

/// A cell with more bytes than this may wrap.
const LONG_CELL: usize = 48;

impl Render for Document {
    fn render(&self) -> Markup {
        let mut heading = "";
        let mut rendered = Vec::new();
        for block in &self.blocks {
            if let Block::Heading(text) = block {
                heading = text;
            }
            rendered.push(render_block(block, heading));
        }
        html! { @for block in rendered { (block) "\n" } }
    }
}

/// `heading` is the last one above the block. It names a table for screen readers.
fn render_block(block: &Block, heading: &str) -> Markup {
    match block {
        Block::Part(text) => html! { h2 id=(anchor(text)) { (inert::block(text)) } },
        Block::Heading(text) => html! { h3 { (inert::block(text)) } },
        Block::Text(text) => html! { p { (inert::block(text)) } },
        Block::Warning(text) => html! {
            p.warning { strong { "Warning:" } " " (inert::block(text)) }
        },
        Block::List(items) => html! {
            ul { @for item in items { li { (inert::block(item)) } } }
        },
        Block::Table(table) => render_table(table, heading),
        Block::Chart(chart) => html! { figure.scroll tabindex="0" { (chart.svg()) } },
        Block::Trace { lines, open: true } => trace(lines),
        Block::Trace { lines, open: false } => html! {
            details { summary { "Trace" } (trace(lines)) }
        },
    }
}

fn render_table(table: &Table, title: &str) -> Markup {
    let class = |text: &str| (text.len() > LONG_CELL).then_some("long");
    html! {
        div.scroll tabindex="0" role="group" aria-label=(inert::block(title)) {
            table {
                thead {
                    tr {
                        @for name in &table.header {
                            th class=[class(name)] { (inert::block(name.trim())) }
                        }
                    }
                }
                tbody {
                    @for row in &table.rows {
                        tr {
                            @for cell in row {
                                td class=[class(cell)] { (inert::block(cell.trim())) }
                            }
                        }
                    }
                }
            }
        }
    }
}

pub fn trace(lines: &[Line]) -> Markup {
    html! {
        div.trace {
            @for line in lines {
                div class=(name_of(&line.kind)) {
                    @for (mark, text) in &line.pieces {
                        @if *mark == Mark::Plain {
                            (shown(line.kind, text))
                        } @else {
                            mark class=(name_of(mark)) { (shown(line.kind, text)) }
                        }
                    }
                }
            }
        }
    }
}

/// Only a quote may have several lines, so that no text can pass for a step.
pub(super) fn shown(kind: LineKind, text: &str) -> Cow<'_, str> {
    if kind == LineKind::Quote {
        inert::block(text)
    } else {
        inert::line(text)
    }
}

/// The id of a part's heading.
pub(super) fn anchor(part: &str) -> String {
    let title = part.to_lowercase();
    let words = title.split(|c: char| !c.is_ascii_alphanumeric());
    words.filter(|word| !word.is_empty()).join("-")
}
