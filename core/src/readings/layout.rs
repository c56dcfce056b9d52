//! What is spread over a text in a pattern: a numbered list, a table, an image for each letter, an
//! acrostic.
//!
//! The parts of such a pattern have something in common, such as what stands before each. Words
//! that have the same thing in common are a column, and each column is read by itself.

use std::collections::BTreeMap;

use super::spelling::digit_named;
use super::squeeze;

/// A longer word is found as a piece without the help of a pattern.
const LONGEST_PART: usize = 8;
const FEWEST_PARTS: usize = 3;
const FEWEST_CHARACTERS: usize = 8;

/// A run of letters and digits, and the signs and spaces on each side of it.
struct Word<'a> {
    before: &'a [u8],
    text: &'a [u8],
    after: &'a [u8],
}

/// What the words of a column have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Shared<'a> {
    SignsBefore(&'a [u8]),
    SignsAfter(&'a [u8]),
    LabelBefore(&'a [u8], &'a [u8]),
    LabelAfter(&'a [u8], &'a [u8]),
    Length(usize),
}

pub(super) struct Layout<'a> {
    words: Vec<Word<'a>>,
}

impl<'a> Layout<'a> {
    pub fn of(text: &'a [u8]) -> Self {
        let mut words: Vec<Word<'a>> = Vec::new();
        // The first word starts a line, as those after a line end do.
        let mut before: &[u8] = b"\n";
        for run in text.chunk_by(|a, b| a.is_ascii_alphanumeric() == b.is_ascii_alphanumeric()) {
            if run[0].is_ascii_alphanumeric() {
                words.push(Word {
                    before,
                    text: run,
                    after: b"\n",
                });
                continue;
            }
            before = run;
            if let Some(last) = words.last_mut() {
                last.after = run;
            }
        }
        Self { words }
    }

    pub fn words(&self) -> impl Iterator<Item = &'a [u8]> {
        self.words.iter().map(|word| word.text)
    }

    /// Each column of short words as a line. One whose words are numbered out of order gets a second.
    pub fn columns(&self) -> Vec<u8> {
        let mut columns: BTreeMap<Shared<'a>, Vec<usize>> = BTreeMap::new();
        for (place, word) in self.words.iter().enumerate() {
            if word.text.len() <= LONGEST_PART {
                for shared in self.columns_of(place) {
                    columns.entry(shared).or_default().push(place);
                }
            }
        }
        let mut lines = Vec::new();
        for column in columns.into_values() {
            let characters: usize = column
                .iter()
                .map(|&place| self.words[place].text.len())
                .sum();
            if column.len() >= FEWEST_PARTS && characters >= FEWEST_CHARACTERS {
                lines.extend(self.line_of(&column));
                lines.extend(
                    self.by_number(&column)
                        .iter()
                        .flat_map(|sorted| self.line_of(sorted)),
                );
            }
        }
        lines
    }

    fn line_of(&self, places: &[usize]) -> Vec<u8> {
        let words: Vec<&[u8]> = places.iter().map(|&place| self.words[place].text).collect();
        let mut line = words.join(&b' ');
        line.push(b'\n');
        line
    }

    /// The column in the order of its words' numbers, if each has its own and they stand in another.
    fn by_number(&self, column: &[usize]) -> Option<Vec<usize>> {
        let mut sorted = BTreeMap::new();
        for &place in column {
            if sorted.insert(self.number_before(place)?, place).is_some() {
                return None;
            }
        }
        let sorted: Vec<usize> = sorted.into_values().collect();
        (sorted != column).then_some(sorted)
    }

    /// The 3 in `3: ab`, `part3=ab` and `at=3&text=ab`.
    fn number_before(&self, place: usize) -> Option<u8> {
        self.words[..place].iter().rev().take(2).find_map(|label| {
            let digits = &label.text[unnumbered(label.text).len()..];
            std::str::from_utf8(digits).ok()?.parse().ok()
        })
    }

    fn columns_of(&self, place: usize) -> impl Iterator<Item = Shared<'a>> {
        let word = &self.words[place];
        let previous = place.checked_sub(1).map(|before| &self.words[before]);
        let next = self.words.get(place + 1);
        // A plain space stands beside nearly every word, so it sets none apart.
        [
            (word.before != b" ").then_some(Shared::SignsBefore(word.before)),
            (word.after != b" ").then_some(Shared::SignsAfter(word.after)),
            previous.map(|label| Shared::LabelBefore(unnumbered(label.text), word.before)),
            next.map(|label| Shared::LabelAfter(word.after, unnumbered(label.text))),
            (word.text.len() <= LONGEST_PART / 2).then_some(Shared::Length(word.text.len())),
        ]
        .into_iter()
        .flatten()
    }

    /// The first characters of all words, and then of the words that start lines, sentences or
    /// list items.
    pub fn initials(&self) -> Vec<u8> {
        let mut all = Vec::new();
        let mut by_signs: BTreeMap<&[u8], Vec<u8>> = BTreeMap::new();
        for word in &self.words {
            let initial = digit_named(word.text).unwrap_or(word.text[0]);
            all.push(initial);
            // What ended the line before does not matter.
            let line_start = word.before.iter().rposition(|byte| *byte == b'\n');
            let signs = &word.before[line_start.unwrap_or(0)..];
            if signs != b" " {
                by_signs.entry(signs).or_default().push(initial);
            }
        }
        all.extend(by_signs.into_values().flatten());
        all
    }
}

/// A label without its number, so that `part1` and `part2` are the same.
fn unnumbered(label: &[u8]) -> &[u8] {
    let letters = label.iter().rposition(|byte| !byte.is_ascii_digit());
    &label[..letters.map_or(0, |last| last + 1)]
}

/// The characters at even places and then those at odd ones, for a filler put between them.
pub(super) fn every_second_character(text: &[u8]) -> Vec<u8> {
    let letters = squeeze(text);
    let even = letters.iter().step_by(2);
    let odd = letters.iter().skip(1).step_by(2);
    even.chain(odd).copied().collect()
}
