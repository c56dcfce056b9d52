//! Documents as GitHub-flavoured Markdown.

use std::io::{self, Write};

use itertools::Itertools;

use crate::document::{Block, Document, Table};
use crate::inert;
use crate::sentence::{Link, Sentence, anchor};

/// Text that renders as itself: no markup, link, image, mention or table cell comes of it.
fn escape(text: &str) -> String {
    let chars = inert::line(text.trim()).chars().collect_vec();
    let is_word = |at: Option<usize>| {
        at.and_then(|at| chars.get(at))
            .is_some_and(|c| c.is_alphanumeric())
    };
    let mut escaped = String::new();
    for (at, &c) in chars.iter().enumerate() {
        let next = chars.get(at + 1);
        let after_digits = at < 12 && chars[..at].iter().all(char::is_ascii_digit);
        let special = match c {
            '\\' | '`' | '*' | '[' | '<' | '>' | '|' | '~' | '&' | '$' | '#' => true,
            '_' => !(is_word(at.checked_sub(1)) && is_word(Some(at + 1))),
            ':' => next == Some(&'/'),
            '.' | ')' => chars[..at].ends_with(&['w'; 3]) || (after_digits && next == Some(&' ')),
            '-' | '+' | '=' => at == 0,
            _ => false,
        };
        if special {
            escaped.push('\\');
        }
        escaped.push(c);
        if c == '@' {
            // Mentions and addresses are found after escapes are undone, but not across a comment.
            escaped.push_str("<!-- -->");
        }
    }
    escaped
}

/// A trace has no place in Markdown to link to, so only sections are linked.
fn with_links(sentence: &Sentence) -> String {
    let mut text = String::new();
    for (piece, link) in sentence.pieces() {
        let space = |has_one: bool| if has_one { " " } else { "" };
        text += space(piece.starts_with(' ') && !text.is_empty());
        text += &match link {
            Some(Link::Section(title)) => format!("[{}](#{})", escape(piece), anchor(title)),
            _ => escape(piece),
        };
        text += space(piece.ends_with(' ') && !piece.trim().is_empty());
    }
    text
}

fn row(cells: &[String]) -> String {
    let cells = cells
        .iter()
        .map(|cell| cell.lines().map(escape).join("<br>"))
        .join(" | ");
    format!("| {cells} |")
}

fn pipe_table(table: &Table) -> String {
    let rule = format!("|{}", "---|".repeat(table.header.len()));
    let mut lines = vec![row(&table.header), rule];
    lines.extend(table.rows.iter().map(|cells| row(cells)));
    lines.join("\n")
}

/// The fence is longer than any run of backticks in the text, so that the text cannot close it.
fn code_block(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}text\n{}\n{fence}", text.trim_matches('\n'))
}

impl Document {
    pub fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        for (at, block) in self.blocks.iter().enumerate() {
            let text = match block {
                Block::Chart(_) => continue,
                Block::Trace { lines, .. } => code_block(&crate::text::plain(lines)),
                Block::Part(text) => format!("## {}", escape(text)),
                Block::Heading(title) if at == 0 => format!("## {}", escape(&title.text)),
                Block::Heading(title) => format!("### {}", escape(&title.text)),
                Block::Headline(text, _) if at == 0 => format!("## {}", escape(text)),
                Block::Headline(text, _) => format!("**{}**", escape(text)),
                Block::Text(sentence) => with_links(sentence),
                Block::Command(command) => code_block(&inert::line(command)),
                Block::Warning(text) => format!("> **Warning:** {}", escape(text)),
                Block::List(items) => items
                    .iter()
                    .map(|item| format!("- {}", with_links(item)))
                    .join("\n"),
                Block::Table(table) => pipe_table(table),
            };
            let gap = if at > 0 { "\n" } else { "" };
            writeln!(out, "{gap}{text}")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

    use super::*;

    #[test]
    fn hostile_text_renders_as_itself() {
        for text in [
            "![a](https://x.example/a.png) <img src=x> `a` **b** _c_ ~~d~~ $e$ &amp; a|b \\*",
            "# title",
            "1. item",
            "- item",
            "> quote",
            "===",
            "input_filter 2.5% [1, 2] @team",
        ] {
            let escaped = escape(text);
            let mut shown = String::new();
            for event in Parser::new_ext(
                &escaped,
                Options::all().difference(Options::ENABLE_SMART_PUNCTUATION),
            ) {
                match event {
                    Event::Text(part) => shown.push_str(&part),
                    Event::InlineHtml(html) => assert_eq!(&*html, "<!-- -->"),
                    other => assert!(
                        matches!(
                            other,
                            Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph)
                        ),
                        "{other:?}"
                    ),
                }
            }
            assert_eq!(shown, text);
        }
    }
}
