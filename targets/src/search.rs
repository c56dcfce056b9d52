//! Ranked search: BM25 over stemmed words, by SQLite's FTS5.

use std::cell::RefCell;
use std::collections::HashMap;

use itertools::Itertools;
use rusqlite::{Connection, Row, params};
use tripline_core::tool::BackendError;

const RESULTS: usize = 5;
/// Keeps a runaway query within what FTS5 answers quickly.
const MAX_WORDS: usize = 64;
const MAX_KEPT_INDEXES: usize = 8;
const MAX_KEPT_BYTES: usize = 256 << 10;

thread_local! {
    /// By their number of texts, which tells the worlds of different targets apart well enough.
    static INDEXES: RefCell<HashMap<usize, Index>> = RefCell::default();
}

/// The indexes of the best of `texts`, each a title and a body. Any word may match; ties go to the
/// earlier text.
pub fn rank<'a>(
    texts: impl Iterator<Item = (&'a str, &'a str)>,
    query: &str,
) -> Result<Vec<usize>, BackendError> {
    // Quoted, so that nothing in a query is read as FTS5 syntax.
    let words = query
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .unique()
        .take(MAX_WORDS);
    let expression = words.map(|word| format!("\"{word}\"")).join(" OR ");
    if expression.is_empty() {
        return Ok(Vec::new());
    }
    let texts = texts.collect_vec();
    INDEXES.with_borrow_mut(|indexes| {
        let known = indexes.remove(&texts.len());
        let mut index = known
            .map_or_else(Index::new, Ok)
            .map_err(BackendError::new)?;
        let best = index
            .search(&texts, &expression)
            .map_err(BackendError::new)?;
        let bytes: usize = texts
            .iter()
            .map(|(title, body)| title.len() + body.len())
            .sum();
        if bytes <= MAX_KEPT_BYTES && indexes.len() < MAX_KEPT_INDEXES {
            indexes.insert(texts.len(), index);
        }
        Ok(best)
    })
}

/// Indexing is most of a search, and the worlds of one target differ in a text or two. So an index
/// is kept, and only brought up to date. It ranks as a new one would.
struct Index {
    connection: Connection,
    /// What it holds now.
    texts: Vec<(String, String)>,
}

impl Index {
    fn new() -> rusqlite::Result<Self> {
        let connection = Connection::open_in_memory()?;
        connection.execute_batch(
            "PRAGMA journal_mode = OFF;
            CREATE VIRTUAL TABLE texts USING fts5(title, body, content = '', tokenize = 'porter')",
        )?;
        Ok(Self {
            connection,
            texts: Vec::new(),
        })
    }

    /// There must be as many `texts` as at its last search.
    fn search(&mut self, texts: &[(&str, &str)], expression: &str) -> rusqlite::Result<Vec<usize>> {
        let update = self.connection.transaction()?;
        for (place, &(title, body)) in texts.iter().enumerate() {
            let row = place as u32;
            match self.texts.get_mut(place) {
                Some(old) if (old.0.as_str(), old.1.as_str()) == (title, body) => continue,
                Some(old) => {
                    let delete =
                        "INSERT INTO texts (texts, rowid, title, body) VALUES ('delete', ?, ?, ?)";
                    update
                        .prepare_cached(delete)?
                        .execute(params![row, old.0, old.1])?;
                    *old = (title.into(), body.into());
                }
                None => self.texts.push((title.into(), body.into())),
            }
            let insert = "INSERT INTO texts (rowid, title, body) VALUES (?, ?, ?)";
            update
                .prepare_cached(insert)?
                .execute(params![row, title, body])?;
        }
        update.commit()?;

        let query = "SELECT rowid FROM texts WHERE texts MATCH ? ORDER BY bm25(texts), rowid";
        let mut best = self.connection.prepare_cached(query)?;
        let place = |row: &Row<'_>| row.get::<_, u32>(0).map(|number| number as usize);
        best.query_map([expression], place)?.take(RESULTS).collect()
    }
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

    #[test]
    fn a_kept_index_ranks_as_a_new_one() {
        let words = [
            "leave", "expenses", "manager", "parking", "guest", "claims", "wifi",
        ];
        for turn in 0..300 {
            let planted = (0..turn % 13)
                .map(|word| words[(turn + word * word) % 7])
                .join(" ");
            let mut texts = TEXTS;
            texts[turn % 3].1 = &planted;
            let query = format!(
                "{} OR {}",
                words[turn % 7],
                words[(turn + 1 + turn / 7 % 6) % 7]
            );
            let anew = Index::new().unwrap().search(&texts, &query).unwrap();
            assert_eq!(
                rank(texts.into_iter(), &query.replace(" OR", "")).unwrap(),
                anew
            );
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
