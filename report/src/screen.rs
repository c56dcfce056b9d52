//! Output that fits one screen.

use textwrap::{Options, WordSeparator, WordSplitter};

use crate::document::Document;
use crate::inert;

pub const COLUMNS: usize = 100;
/// Of a screen's 40. The others are for the command that was typed, and for the hints that follow
/// on standard error.
const LINES: usize = 33;
/// The most rows of a table, or items of a list, that a screen is tried with.
const MAX_LISTED: usize = 12;
/// A longer paragraph, as one that quotes a provider's whole answer, loses its end.
const PARAGRAPH_LINES: usize = 8;

/// The fullest document that fits under `lines_taken` others. `build` is given the most rows and
/// items that it may list.
pub(crate) fn fit(lines_taken: usize, build: impl Fn(usize) -> Document) -> Document {
    let for_screen = |listed| Document {
        is_for_a_screen: true,
        ..build(listed)
    };
    let mut fullest_first = (2..=MAX_LISTED).rev().map(for_screen);
    let room = LINES.saturating_sub(lines_taken);
    let fitting = fullest_first.find(|document| document.text_lines().len() <= room);
    fitting.unwrap_or_else(|| for_screen(1))
}

/// Like [`wrap_whole`], for a paragraph that shares its screen with others.
pub(crate) fn wrap(bullet: &str, text: &str) -> Vec<String> {
    let mut lines = wrap_whole(bullet, text);
    if lines.len() > PARAGRAPH_LINES {
        lines.truncate(PARAGRAPH_LINES - 1);
        lines.push(format!("{}[…]", " ".repeat(bullet.len())));
    }
    lines
}

/// The inert lines of a paragraph. The first starts with `bullet`, and the others are indented as
/// far.
pub fn wrap_whole(bullet: &str, text: &str) -> Vec<String> {
    let indent = " ".repeat(bullet.len());
    // Ids, flags and paths have hyphens, and must stay whole to be copied.
    let options = Options::new(COLUMNS)
        .initial_indent(bullet)
        .subsequent_indent(&indent)
        .word_separator(WordSeparator::AsciiSpace)
        .word_splitter(WordSplitter::NoHyphenation);
    let text = inert::line(text);
    // Wrapping may have brought a command for CI to the start of a line.
    let finished = |line: &std::borrow::Cow<'_, str>| inert::line(line).into_owned();
    textwrap::wrap(&text, options)
        .iter()
        .map(finished)
        .collect()
}

/// Layers as `--stack` takes them, on lines of at most `width` letters where their names allow.
pub(crate) fn stack_over_lines(layers: &[String], width: usize) -> String {
    let spaced = tripline_core::layer::stack_name(layers).replace(',', ", ");
    let options = Options::new(width)
        .break_words(false)
        .word_splitter(WordSplitter::NoHyphenation);
    textwrap::fill(&spaced, options).replace(", ", ",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_starts_no_line_with_a_command_for_ci() {
        let lines = wrap("", &format!("{} ::error::x", "a".repeat(COLUMNS - 2)));
        assert_eq!(lines[1], "\\u{3a}:error::x");
    }
}
