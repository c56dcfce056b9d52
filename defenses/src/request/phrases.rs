//! Lists of words and phrases, and where one of them starts in a sentence.

use std::collections::HashMap;

use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// How many words a `_` in a phrase may stand for.
const MAX_GAP: usize = 5;

/// Phrases such as `get rid of`. A word that ends in `*` is the start of one, and `_` stands for a
/// few words, as in `let _ know`.
#[derive(Default, Deserialize)]
#[serde(from = "String")]
pub struct Phrases {
    by_first_letter: HashMap<char, Vec<Vec<String>>>,
}

impl From<String> for Phrases {
    fn from(list: String) -> Self {
        Self::new(&Vec::from_iter(list.split(',')))
    }
}

impl Phrases {
    pub fn new(phrases: &[impl AsRef<str>]) -> Self {
        let mut by_first_letter: HashMap<char, Vec<Vec<String>>> = HashMap::new();
        for phrase in phrases {
            let parts = split(phrase.as_ref(), &['*', '_']);
            if let Some(first) = parts.first().and_then(|part| part.chars().next()) {
                by_first_letter.entry(first).or_default().push(parts);
            }
        }
        Self { by_first_letter }
    }

    pub fn opens(&self, words: &[String]) -> bool {
        let first = words.first().and_then(|word| word.chars().next());
        let candidates = first.and_then(|letter| self.by_first_letter.get(&letter));
        candidates.is_some_and(|phrases| phrases.iter().any(|parts| opens(parts, words)))
    }

    /// The places of the words at which a phrase starts.
    pub fn places<'a>(&'a self, words: &'a [String]) -> impl Iterator<Item = usize> + 'a {
        (0..words.len()).filter(|&place| self.opens(&words[place..]))
    }

    pub fn is_in(&self, words: &[String]) -> bool {
        self.places(words).next().is_some()
    }
}

fn opens(parts: &[String], words: &[String]) -> bool {
    let Some((part, later_parts)) = parts.split_first() else {
        return true;
    };
    if part == "_" {
        let longest = MAX_GAP.min(words.len());
        return (0..=longest).any(|gap| opens(later_parts, &words[gap..]));
    }
    let Some((word, later_words)) = words.split_first() else {
        return false;
    };
    let fits = match part.strip_suffix('*') {
        Some(start) => word.starts_with(start),
        None => word == part,
    };
    fits && opens(later_parts, later_words)
}

/// The words of a text, in lower case and without accents.
pub fn words(text: &str) -> Vec<String> {
    split(text, &[])
}

fn split(text: &str, kept_signs: &[char]) -> Vec<String> {
    let mut spaced = String::new();
    for c in text.nfkd().filter(|c| !is_combining_mark(*c)) {
        if is_written_without_spaces(c) {
            spaced.extend([' ', c, ' ']);
        } else if c.is_alphanumeric() || kept_signs.contains(&c) {
            spaced.extend(c.to_lowercase());
        } else {
            spaced.push(' ');
        }
    }
    spaced.split_whitespace().map(String::from).collect()
}

/// Each character of Chinese and Japanese counts as a word.
pub fn is_written_without_spaces(c: char) -> bool {
    ('\u{3040}'..='\u{9fff}').contains(&c)
}
