//! Ranked search: BM25 over stemmed words, by SQLite's FTS5.

use itertools::Itertools;
use rusqlite::{Connection, params};
use tripline_core::tool::BackendError;

const RESULTS: usize = 5;
/// Keeps a runaway query within what FTS5 answers quickly.
const MAX_WORDS: usize = 64;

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
    let search = || -> rusqlite::Result<Vec<usize>> {
        let index = Connection::open_in_memory()?;
        index.execute_batch(
            "BEGIN; CREATE VIRTUAL TABLE texts USING fts5(title, body, content = '', tokenize = 'porter')",
        )?;
        let mut insert =
            index.prepare("INSERT INTO texts (rowid, title, body) VALUES (?, ?, ?)")?;
        for (number, (title, body)) in (0u32..).zip(texts) {
            insert.execute(params![number, title, body])?;
        }
        let mut best = index
            .prepare("SELECT rowid FROM texts WHERE texts MATCH ? ORDER BY bm25(texts), rowid")?;
        best.query_map([expression], |row| {
            row.get::<_, u32>(0).map(|number| number as usize)
        })?
        .take(RESULTS)
        .collect()
    };
    search().map_err(BackendError::new)
}

/// The start of a text, on one line.
pub fn snippet(text: &str) -> String {
    text.split_whitespace()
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
    fn a_query_is_never_syntax() {
        assert_eq!(
            rank(TEXTS.into_iter(), "\"guest* NEAR( -title:").unwrap(),
            [3]
        );
        assert_eq!(rank(TEXTS.into_iter(), "?!").unwrap(), [0; 0]);
    }
}
