//! The text of an input file, and places in it.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};

use super::InputError;

const MAX_BYTES: u64 = 64 << 20;
pub const WORKBOOK_EXTENSIONS: [&str; 5] = ["xlsx", "xlsm", "xlsb", "xls", "ods"];

/// A file's name as the user gave it, and its decoded text.
#[derive(Debug, Clone, Default)]
pub struct Source {
    pub name: String,
    pub text: String,
    /// The bytes of a workbook, which has no text.
    pub workbook: Option<Arc<[u8]>>,
    /// Its whole text is one item of a list.
    pub is_document: bool,
}

impl Source {
    pub fn new(name: impl Into<String>, text: &str) -> Self {
        let mut text = text.replace("\r\n", "\n");
        if text.contains('\r') {
            text = text.replace('\r', "\n");
        }
        Self {
            name: name.into(),
            text,
            ..Self::default()
        }
    }

    /// Reads a file of rows, which may be a workbook.
    pub fn read_rows(path: &Path) -> Result<Self, InputError> {
        let mut source = Self::new(path.display().to_string(), "");
        if !WORKBOOK_EXTENSIONS.contains(&source.extension().as_str()) {
            return Self::read(path);
        }
        source.workbook = Some(read_bytes(path)?.into());
        Ok(source)
    }

    /// Reads UTF-8, or UTF-16 with a byte-order mark. Anything else would have to be guessed.
    pub fn read(path: &Path) -> Result<Self, InputError> {
        let name = path.display().to_string();
        let bytes = read_bytes(path)?;
        let (encoding, mark_length) = Encoding::for_bom(&bytes).unwrap_or((UTF_8, 0));
        let (text, malformed) = encoding.decode_without_bom_handling(&bytes[mark_length..]);
        let fault = if malformed {
            text.find(char::REPLACEMENT_CHARACTER)
        } else {
            text.find('\0')
        };
        if let Some(offset) = fault {
            let line = text[..offset].matches('\n').count() + 1;
            let cause = format!("this is not {} text", encoding.name());
            return Err(
                InputError::new(cause, "save the file as UTF-8").at(format!("{name}:{line}"))
            );
        }
        Ok(Self::new(name, &text))
    }

    /// What follows the last dot of its name, in lower case.
    pub fn extension(&self) -> String {
        Path::new(&self.name)
            .extension()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase()
    }

    pub(crate) fn is_json(&self) -> bool {
        matches!(self.extension().as_str(), "json" | "jsonl" | "ndjson")
    }

    /// `file:line` of the last of `words` that can be found, each after the one before, from line
    /// `from` on.
    pub fn place(&self, from: usize, words: &[&str]) -> String {
        let mut line = from.max(1);
        for word in words {
            line = self.line_with(word, line).unwrap_or(line);
        }
        self.line_place(line)
    }

    /// `file:line`.
    pub(crate) fn line_place(&self, line: usize) -> String {
        format!("{}:{line}", self.name)
    }

    /// The first line, from line `from` on, that holds `word` and is no comment.
    fn line_with(&self, word: &str, from: usize) -> Option<usize> {
        let is_comment = |line: &str| line.trim_start().starts_with('#');
        let mut lines = self.text.lines().skip(from - 1);
        let distance = lines.position(|line| !is_comment(line) && has_word(line, word))?;
        Some(from + distance)
    }
}

fn read_bytes(path: &Path) -> Result<Vec<u8>, InputError> {
    let name = path.display();
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| {
            InputError::new(format!("cannot read it: {error}"), "check the path").at(&name)
        })?;
    if bytes.len() as u64 > MAX_BYTES {
        let fix = "split it into several files";
        return Err(InputError::new("the file is larger than 64 MiB", fix).at(&name));
    }
    Ok(bytes)
}

fn has_word(line: &str, word: &str) -> bool {
    let in_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-');
    line.match_indices(word).any(|(start, _)| {
        let end = start + word.len();
        !line[..start].ends_with(in_word) && !line[end..].starts_with(in_word)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> Result<Source, InputError> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), bytes).unwrap();
        Source::read(file.path())
    }

    #[test]
    fn marks_and_line_ends_do_not_change_the_text() {
        let utf16: Vec<u8> = "\u{feff}a: é\r\n"
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        for bytes in ["a: é\n".as_bytes(), "\u{feff}a: é\r\n".as_bytes(), &utf16] {
            assert_eq!(read(bytes).unwrap().text, "a: é\n");
        }
    }

    #[test]
    fn another_encoding_is_refused_with_its_line() {
        let error = read(b"a: 1\nb: caf\xe9\n").unwrap_err().to_string();
        assert!(error.contains(":2: this is not UTF-8"), "{error}");
    }

    #[test]
    fn a_place_is_found_by_whole_words_outside_comments() {
        let source = Source::new("f", "# slot\n- id: slot-1\n  slot:\n    body\n");
        assert_eq!(source.place(1, &["slot"]), "f:3");
        assert_eq!(source.place(1, &["slot", "body", "absent"]), "f:4");
    }
}
