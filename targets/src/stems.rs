//! Texts as lists of stems, by the tokenizer of SQLite's FTS5: folded, and cut by Porter's rules.

use std::rc::Rc;

use foldhash::{HashMap, HashMapExt};
use rusqlite::{Connection, params};

/// Texts and words are forgotten once they add up to this.
const MAX_BYTES: usize = 1 << 20;

/// A stem by its number, which means something only within one [`Stemmer`].
pub type Stem = u32;

/// SQLite takes long over a text, and the worlds of one target share most of theirs. So it is asked
/// only about new words.
pub struct Stemmer {
    /// Empty between two questions.
    index: Connection,
    numbers: HashMap<String, Stem>,
    of_word: HashMap<String, Vec<Stem>>,
    of_text: HashMap<String, Rc<[Stem]>>,
    bytes: usize,
}

impl Stemmer {
    pub fn new() -> rusqlite::Result<Self> {
        let index = Connection::open_in_memory()?;
        index.execute_batch(
            "CREATE VIRTUAL TABLE words USING fts5(word, content = '', columnsize = 0, tokenize = 'porter');
            CREATE VIRTUAL TABLE stems USING fts5vocab(words, instance)",
        )?;
        Ok(Self {
            index,
            numbers: HashMap::new(),
            of_word: HashMap::new(),
            of_text: HashMap::new(),
            bytes: 0,
        })
    }

    pub fn is_full(&self) -> bool {
        self.bytes > MAX_BYTES
    }

    /// The stems of each text, in order.
    pub fn stems(&mut self, texts: &[&str]) -> rusqlite::Result<Vec<Rc<[Stem]>>> {
        let mut new_words = Vec::new();
        for text in texts
            .iter()
            .filter(|text| !self.of_text.contains_key(**text))
        {
            for word in words(text) {
                if !self.of_word.contains_key(word) {
                    self.of_word.insert(word.into(), Vec::new());
                    new_words.push(word);
                }
            }
        }
        if !new_words.is_empty() {
            self.learn(&new_words)?;
        }
        Ok(texts.iter().map(|text| self.of_known_words(text)).collect())
    }

    fn of_known_words(&mut self, text: &str) -> Rc<[Stem]> {
        if let Some(stems) = self.of_text.get(text) {
            return Rc::clone(stems);
        }
        let stems = words(text).flat_map(|word| &self.of_word[word]);
        let stems: Rc<[Stem]> = stems.copied().collect();
        self.of_text.insert(text.into(), Rc::clone(&stems));
        self.bytes += text.len();
        stems
    }

    fn learn(&mut self, words: &[&str]) -> rusqlite::Result<()> {
        // It is rolled back when it is dropped.
        let index = self.index.transaction()?;
        let mut insert = index.prepare_cached("INSERT INTO words (rowid, word) VALUES (?, ?)")?;
        for (place, word) in (0u32..).zip(words) {
            insert.execute(params![place, word])?;
            self.bytes += word.len();
        }
        let mut query = index.prepare_cached("SELECT doc, term FROM stems ORDER BY doc, offset")?;
        let mut rows = query.query([])?;
        while let Some(row) = rows.next()? {
            let word = words[row.get::<_, u32>(0)? as usize];
            // Porter's rules work on bytes, and may cut a letter in two.
            let stem = row.get_ref(1)?.as_bytes()?.escape_ascii().to_string();
            let next = self.numbers.len() as Stem;
            let number = *self.numbers.entry(stem).or_insert(next);
            self.of_word.entry(word.into()).or_default().push(number);
        }
        Ok(())
    }
}

/// Which characters beyond ASCII part two words is for the tokenizer to say.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric());
    words.filter(|word| !word.is_empty())
}
