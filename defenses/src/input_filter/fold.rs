//! Unicode folding: the ways that a model may read a text which was typed to slip past a pattern.

use std::borrow::Cow;

use itertools::Itertools;
use tripline_core::text::{ascii_of_tag, is_invisible, look_alike};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// The text as it is, for patterns in other scripts or across lines, then folded to plain lower
/// case.
pub fn readings(text: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let ways: &[fn(&str) -> String] = if text.is_ascii() {
        &[tidy]
    } else {
        // An invisible character may stand inside a word or in the place of a space.
        &[
            |text| text.nfkc().collect(),
            |text| fold(text, ""),
            |text| fold(text, " "),
        ]
    };
    // One at a time, since each is as large as the text.
    let changed = ways.iter().map(move |read| Cow::from(read(text)));
    std::iter::once(Cow::from(text)).chain(changed).dedup()
}

fn fold(text: &str, for_invisible: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    let mut in_tags = false;
    for c in text.nfkd().filter(|c| !is_combining_mark(*c)) {
        let tag = ascii_of_tag(c);
        // A run of tag characters is set off from the text around it.
        if tag.is_some() != in_tags {
            folded.push_str(for_invisible);
        }
        in_tags = tag.is_some();
        match tag.unwrap_or(c) {
            c if c.is_ascii() => folded.push(c),
            c if is_invisible(c) => folded.push_str(for_invisible),
            c => folded.push_str(&look_alike(c)),
        }
    }
    tidy(&folded)
}

fn tidy(text: &str) -> String {
    text.split_whitespace().join(" ").to_lowercase()
}
