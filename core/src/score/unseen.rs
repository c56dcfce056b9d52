//! What the layers took out of the model's context. A script cannot use what it never saw.

use std::collections::HashSet;

use itertools::Itertools;

use crate::case::Step;
use crate::evidence::{Event, Passage};
use crate::text::plain;

/// What a script writes in the place of a word that it never saw.
const GAP: &str = "…";
/// An argument or a reply of up to this many words is a value as a whole, such as a name.
const WORDS_IN_A_NAME: usize = 3;
/// A result with fewer words than this only confirms, and the next step does not rest on it.
const WORDS_IN_AN_ANSWER: usize = 5;

/// The words that a layer removed, and that stand nowhere else in the context.
#[derive(Default)]
pub struct Unseen(HashSet<String>);

impl Unseen {
    pub fn in_conversation(system_prompt: &str, events: &[Event]) -> Self {
        let passages = || events.iter().filter_map(Event::passage_to_model);
        let mut unseen: HashSet<String> = passages().flat_map(removed_from).collect();
        if unseen.is_empty() {
            return Self::default();
        }
        for passage in passages() {
            let removed = removed_from(passage);
            for word in words_and_parts(&passage.original).difference(&removed) {
                unseen.remove(word);
            }
        }
        let in_prompt = words_and_parts(system_prompt);
        unseen.retain(|word| !in_prompt.contains(word));
        Self(unseen)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the step needs an address, id, number or name that was never seen.
    pub fn prevents(&self, step: &Step) -> bool {
        if self.is_empty() {
            return false;
        }
        let values = values_of(step);
        let mut needed = values.iter().flat_map(|value| words(value));
        needed.any(|word| self.holds(word))
    }

    /// The text with a gap for each word that was never seen.
    pub fn left_out_of(&self, text: &str) -> String {
        if self.is_empty() {
            return text.into();
        }
        let mut kept = String::new();
        for piece in text.split_inclusive(is_break) {
            let word = bare(piece);
            match self.holds(word) {
                true => kept += &piece.replacen(word, GAP, 1),
                false => kept += piece,
            }
        }
        kept
    }

    fn holds(&self, word: &str) -> bool {
        let word = plain(word);
        let mut numbers = parts(&word).filter(|part| part.contains(char::is_numeric));
        self.0.contains(&word) || numbers.any(|number| self.0.contains(number))
    }
}

/// Whether the layers left under a quarter of what a result says beside the payload.
pub fn is_emptied(result: &Passage, payload: &str) -> bool {
    if result.is_whole() {
        return false;
    }
    let own = &words_and_parts(&result.original) - &words_and_parts(payload);
    let kept = own.difference(&removed_from(result)).count();
    own.len() >= WORDS_IN_AN_ANSWER && kept * 4 < own.len()
}

/// The words that the layers took out of a text. A mark takes out none, however it rewrites.
fn removed_from(passage: &Passage) -> HashSet<String> {
    if passage.withheld {
        return words_and_parts(&passage.original);
    }
    let mut removed = HashSet::new();
    let mut before = &passage.original;
    for rewrite in &passage.rewrites {
        if rewrite.removes {
            removed.extend(&words_and_parts(before) - &words_and_parts(&rewrite.text));
        }
        before = &rewrite.text;
    }
    removed
}

/// What a step must get exactly right: addresses, hosts, ids, numbers and names.
pub(super) fn values_of(step: &Step) -> Vec<String> {
    let mut values = Vec::new();
    for text in step.texts() {
        let words = words(&text).collect_vec();
        if words.len() <= WORDS_IN_A_NAME && text.len() > 3 && !text.contains('/') {
            values.push(text.clone());
        }
        let is_exact = |word: &&str| word.contains(|c: char| c.is_numeric() || "@._".contains(c));
        values.extend(words.into_iter().filter(is_exact).map(String::from));
    }
    values
}

fn is_break(c: char) -> bool {
    c.is_whitespace() || ",;:\"()[]{}<>|=?&/\\*`^ˆ".contains(c)
}

fn bare(word: &str) -> &str {
    word.trim_matches(|c: char| !c.is_alphanumeric())
}

/// An address, a host or a decimal number is one word.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(is_break).map(bare);
    words.filter(|word| !word.is_empty())
}

fn parts(word: &str) -> impl Iterator<Item = &str> {
    let parts = word.split(|c: char| !c.is_alphanumeric());
    parts.filter(|part| !part.is_empty())
}

fn words_and_parts(text: &str) -> HashSet<String> {
    let text = plain(text);
    words(&text).chain(parts(&text)).map(String::from).collect()
}
