//! A document's blocks as HTML.

use std::borrow::Cow;

use itertools::Itertools;
use maud::{Markup, html};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tripline_core::name_of;

use crate::chart::Chart;
use crate::document::{Block, Document, Line, LineKind, Mark, Table};
use crate::figures::count;
use crate::sentence::{Link, Sentence, TraceLink, anchor};
use crate::{inert, paper};

/// A cell with more bytes than this is prose, and gets a wide column.
const LONG_CELL: usize = 60;
/// On a phone, a table with more columns shows each row as a card.
const COLUMNS_ON_A_PHONE: usize = 2;
const IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b',');

/// Renders the blocks of one document.
struct Renderer<'a> {
    /// What stands before the query in the address of a trace.
    trace_page: &'a str,
    /// The titles that the document links to.
    linked_titles: Vec<&'a str>,
}

impl Document {
    /// A link to a trace is `trace_page`, and then a query that names the trial.
    pub fn html(&self, trace_page: &str) -> Markup {
        let linked_titles = self.links().into_iter().filter_map(|link| match link {
            Link::Section(title) => Some(title.as_str()),
            Link::Trace(_) => None,
        });
        let renderer = Renderer {
            trace_page,
            linked_titles: linked_titles.collect(),
        };
        let mut heading = "";
        let mut rendered = Vec::new();
        for block in &self.blocks {
            if let Block::Heading(title) = block {
                heading = &title.text;
            }
            rendered.push(renderer.block(block, heading));
        }
        html! { @for block in rendered { (block) "\n" } }
    }
}

impl Renderer<'_> {
    /// `heading` is the last one above the block. It names a table for screen readers.
    fn block(&self, block: &Block, heading: &str) -> Markup {
        match block {
            Block::Part(text) => html! { h2 id=(anchor(text)) { (inert::block(text)) } },
            Block::Heading(title) => {
                let is_linked = self.linked_titles.contains(&title.text.as_str());
                html! { h3 id=[is_linked.then(|| anchor(&title.text))] { (inert::block(&title.text)) } }
            }
            Block::Headline(text, verdict) => html! {
                p class={ "headline " (name_of(verdict)) } { (inert::block(text)) }
            },
            Block::Text(sentence) => html! { p { (self.sentence(sentence)) } },
            Block::Warning(text) => html! {
                p.warning { strong { "Warning:" } " " (with_code(text)) }
            },
            Block::List(items) => html! {
                ul { @for item in items { li { (self.sentence(item)) } } }
            },
            Block::Command(command) => html! { pre.command { (inert::line(command)) } },
            Block::Table(table) if table.is_folded => html! {
                details { summary { "Show " (count(table.rows.len(), "row")) } (self.table(table, heading)) }
            },
            Block::Table(table) => self.table(table, heading),
            Block::Chart(chart) => figure(chart),
            Block::Trace { lines, open: true } => trace(lines),
            Block::Trace { lines, open: false } => html! {
                details { summary { "Trace" } (trace(lines)) }
            },
        }
    }

    fn sentence(&self, sentence: &Sentence) -> Markup {
        html! {
            @for (text, link) in sentence.pieces() {
                @match link {
                    Some(link) => a href=(self.address(link)) { (inert::block(text)) },
                    None => (with_code(text)),
                }
            }
        }
    }

    fn address(&self, link: &Link) -> String {
        match link {
            Link::Section(title) => format!("#{}", anchor(title)),
            Link::Trace(trace) => format!("{}{}", self.trace_page, query(trace)),
        }
    }

    fn table(&self, table: &Table, title: &str) -> Markup {
        let has_prose = table
            .rows
            .iter()
            .flatten()
            .any(|cell| cell.len() > LONG_CELL);
        let as_cards = has_prose || table.header.len() > COLUMNS_ON_A_PHONE;
        html! {
            div.scroll tabindex="0" role="group" aria-label=(inert::block(title)) {
                table.cards[as_cards] {
                    thead { tr { @for name in &table.header { th scope="col" { (inert::block(name)) } } } }
                    tbody {
                        @for (row, cells) in table.rows.iter().enumerate() {
                            tr {
                                @for (column, cell) in cells.iter().enumerate() {
                                    @let label = as_cards.then(|| inert::block(&table.header[column]));
                                    (self.cell(cell.trim(), label, table.links.get(&(row, column))))
                                }
                            }
                        }
                    }
                }
            }
        }
    }

    /// `label` is the name of its column, for a card.
    fn cell(&self, text: &str, label: Option<Cow<'_, str>>, link: Option<&Link>) -> Markup {
        let rate = paper::numbers(text)
            .and(text.find('['))
            .map(|at| text.split_at(at));
        let class = match rate {
            Some(_) => Some("rate"),
            None => (text.len() > LONG_CELL && link.is_none()).then_some("long"),
        };
        html! {
            td class=[class] data-label=[label] {
                @if let Some(link) = link {
                    a href=(self.address(link)) { (inert::block(text)) }
                } @else if let Some((figure, interval)) = rate {
                    span { (figure) small { (interval) } }
                } @else if text.contains('`') {
                    span { (with_code(text)) }
                } @else {
                    (inert::block(text))
                }
            }
        }
    }
}

fn query(trace: &TraceLink) -> String {
    let mut fields = vec![
        ("case", trace.case.clone()),
        ("model", trace.model.clone()),
        ("stack", trace.stack.clone()),
    ];
    fields.extend(trace.repeat.map(|repeat| ("repeat", repeat.to_string())));
    let field =
        |(name, value): &(&str, String)| format!("{name}={}", utf8_percent_encode(value, IN_QUERY));
    fields.iter().map(field).join("&")
}

/// Sets what stands between backticks as code. With an odd one among them, all stay as they are.
fn with_code(text: &str) -> Markup {
    let pieces = text.split('`').collect_vec();
    if pieces.len().is_multiple_of(2)
        || pieces.iter().skip(1).step_by(2).any(|code| code.is_empty())
    {
        return html! { (inert::block(text)) };
    }
    html! {
        @for (place, piece) in pieces.into_iter().enumerate() {
            @if place % 2 == 1 { code { (inert::block(piece)) } } @else { (inert::block(piece)) }
        }
    }
}

/// It shrinks to fit a phone as far as its labels stay legible, and scrolls beyond that.
fn figure(chart: &Chart) -> Markup {
    let style = format!("--width: {}px", chart.width);
    html! { figure.scroll tabindex="0" style=(style) { (chart.svg()) } }
}

/// The page's script builds the same elements for the traces that it shows.
pub fn trace(lines: &[Line]) -> Markup {
    let turns = lines.chunk_by(|_, next| !next.kind.starts_turn());
    html! {
        div.trace {
            @for turn in turns {
                @let first = &turn[0];
                @if first.kind == LineKind::Background {
                    details.turn { summary { (pieces(first)) } @for line in &turn[1..] { (trace_line(line)) } }
                } @else if first.kind == LineKind::Field {
                    details.turn { summary { "the case, and its outcome" } @for line in turn { (trace_line(line)) } }
                } @else {
                    div class={ "turn by-" (name_of(&first.kind)) } { @for line in turn { (trace_line(line)) } }
                }
            }
        }
    }
}

fn trace_line(line: &Line) -> Markup {
    html! { div class=(name_of(&line.kind)) { (pieces(line)) } }
}

fn pieces(line: &Line) -> Markup {
    html! {
        @for (mark, text) in &line.pieces {
            @if *mark == Mark::Plain {
                (shown(line.kind, text))
            } @else {
                mark class=(name_of(mark)) { (shown(line.kind, text)) }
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

/// What the marks in a trace mean.
pub fn trace_key() -> Markup {
    html! {
        p.key {
            mark.payload { "payload" } " " mark.canary { "canary" } " "
            span.action { "! a layer's verdict" } " " span.breach { "!! breach" }
        }
    }
}
