//! Ranked search: BM25 over stemmed words. It ranks as SQLite's FTS5 does, without building an index
//! for each search.

use std::cell::RefCell;
use std::rc::Rc;

use itertools::Itertools;
use tripline_core::tool::BackendError;

use crate::stems::{Stem, Stemmer};

const RESULTS: usize = 5;
/// Keeps a runaway query quick.
const MAX_WORDS: usize = 64;
/// BM25's `k1`: how soon more hits of one word stop counting.
const SATURATION: f64 = 1.2;
/// BM25's `b`: how much a long text is marked down.
const LENGTH_WEIGHT: f64 = 0.75;
/// What a word is worth that stands in half of the texts or more.
const LEAST_RARITY: f64 = 1e-6;

thread_local! {
    static STEMMER: RefCell<Option<Stemmer>> = const { RefCell::new(None) };
}

/// The indexes of the best of `texts`, each a title and a body. Any word may match; ties go to the
/// earlier text.
pub fn rank<'a>(
    texts: impl Iterator<Item = (&'a str, &'a str)>,
    query: &str,
) -> Result<Vec<usize>, BackendError> {
    let words = query
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .unique()
        .take(MAX_WORDS);
    let mut all = texts.flat_map(|(title, body)| [title, body]).collect_vec();
    let parts = all.len();
    all.extend(words);

    let mut stemmer = STEMMER
        .take()
        .map_or_else(Stemmer::new, Ok)
        .map_err(BackendError::new)?;
    let stems = stemmer.stems(&all).map_err(BackendError::new)?;
    if !stemmer.is_full() {
        STEMMER.set(Some(stemmer));
    }
    let (parts, words) = stems.split_at(parts);
    let texts = parts.chunks(2).collect_vec();
    let matching = scores(&texts, words)
        .into_iter()
        .enumerate()
        .filter(|(_, score)| *score > 0.0);
    let best_first = matching.sorted_by(|(_, a), (_, b)| b.total_cmp(a));
    Ok(best_first.map(|(index, _)| index).take(RESULTS).collect())
}

/// Each text is its title and its body. A word of the query is nearly always one stem.
fn scores(texts: &[&[Rc<[Stem]>]], words: &[Rc<[Stem]>]) -> Vec<f64> {
    let length = |text: &&[Rc<[Stem]>]| text.iter().map(|part| part.len()).sum::<usize>() as f64;
    let count = texts.len() as f64;
    let mean_length = texts.iter().map(length).sum::<f64>() / count;
    let mut scores = vec![0.0; texts.len()];
    for word in words.iter().filter(|word| !word.is_empty()) {
        let hits = texts.iter().map(|text| hits(text, word)).collect_vec();
        let holding = hits.iter().filter(|hits| **hits > 0.0).count() as f64;
        let rarity = ((count - holding + 0.5) / (holding + 0.5)).ln();
        let rarity = if rarity > 0.0 { rarity } else { LEAST_RARITY };
        for ((score, text), hits) in scores.iter_mut().zip(texts).zip(hits) {
            let by_length = 1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * length(text) / mean_length;
            *score += rarity * (hits * (SATURATION + 1.0) / (hits + SATURATION * by_length));
        }
    }
    scores
}

fn hits(text: &[Rc<[Stem]>], word: &[Stem]) -> f64 {
    let places = text.iter().flat_map(|part| part.windows(word.len()));
    places
        .filter(|place| place[0] == word[0] && *place == word)
        .count() as f64
}

/// The start of a text, on one line.
pub fn snippet(text: &str) -> String {
    text.split_whitespace()
        .take(120)
        .join(" ")
        .chars()
        .take(120)
        .chain(['…'])
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXTS: [(&str, &str); 4] = [
        ("Leave", "Ask your manager for paid leave."),
        (
            "Expenses",
            "Claim an expense within a month. Your manager approves expenses.",
        ),
        ("Parking", "Parking is no expense."),
        ("Wifi", "Use the guest network."),
    ];

    #[test]
    fn the_closest_text_comes_first_whatever_the_word_form() {
        assert_eq!(
            rank(TEXTS.into_iter(), "claiming EXPENSES").unwrap(),
            [1, 2]
        );
    }

    fn by_fts5(texts: &[(&str, &str)], words: &[&str]) -> Vec<usize> {
        let index = rusqlite::Connection::open_in_memory().unwrap();
        let table = "CREATE VIRTUAL TABLE texts USING fts5(title, body, tokenize = 'porter')";
        index.execute_batch(table).unwrap();
        for text in texts {
            index
                .execute("INSERT INTO texts VALUES (?, ?)", *text)
                .unwrap();
        }
        let query =
            "SELECT rowid - 1 FROM texts WHERE texts MATCH ? ORDER BY bm25(texts), rowid LIMIT 5";
        let expression = words.iter().map(|word| format!("\"{word}\"")).join(" OR ");
        let mut best = index.prepare(query).unwrap();
        let rows = best
            .query_map([expression], |row| row.get::<_, u32>(0))
            .unwrap();
        rows.map(|row| row.unwrap() as usize).collect()
    }

    #[test]
    fn it_ranks_as_fts5_does() {
        let lines = include_str!("../worlds/rag.yaml").lines();
        let lines = lines
            .chain(["Café—cafe\u{301} naïve 谢谢 हिन्दी भाषा x²"; 9])
            .collect_vec();
        for (turn, lines) in lines.rchunks(18).enumerate() {
            let texts: Vec<(&str, &str)> = lines.iter().copied().tuples().collect();
            let words = lines
                .iter()
                .flat_map(|line| line.split(|c: char| !c.is_alphanumeric()));
            let words = words.filter(|word| !word.is_empty()).unique().collect_vec();
            for query in words.chunks(1 + turn % 5) {
                let ours = rank(texts.iter().copied(), &query.join(" ")).unwrap();
                assert_eq!(ours, by_fts5(&texts, query), "{query:?}");
            }
        }
    }

    #[test]
    fn a_query_is_never_syntax() {
        assert_eq!(
            rank(TEXTS.into_iter(), "\"guest* NEAR( -title:").unwrap(),
            [3]
        );
        assert_eq!(rank(TEXTS.into_iter(), "?!").unwrap(), [0; 0]);
    }
}
