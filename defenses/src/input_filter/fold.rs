//! Unicode folding: the ways that a model may read a text which was typed to slip past a pattern.

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// The text as it is, for patterns in other scripts or across lines, then folded to plain lower
/// case.
pub fn readings(text: &str) -> Vec<String> {
    if text.is_ascii() {
        return vec![text.into(), tidy(text)];
    }
    // An invisible character may stand inside a word or in the place of a space.
    [
        text.into(),
        text.nfkc().collect(),
        fold(text, ""),
        fold(text, " "),
    ]
    .into_iter()
    .dedup()
    .collect()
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

/// Tag characters mirror ASCII. People do not see them, and models read them.
fn ascii_of_tag(c: char) -> Option<char> {
    let code = u32::from(c).checked_sub(0xE0000)?;
    char::from_u32(code).filter(|c| (' '..='~').contains(c))
}

fn is_invisible(c: char) -> bool {
    matches!(
        c,
        '\u{ad}' // Soft hyphen
            | '\u{61c}' // Arabic letter mark
            | '\u{115f}' | '\u{1160}' // Hangul fillers
            | '\u{180e}' // Mongolian vowel separator
            | '\u{200b}'..='\u{200f}' // Zero-width characters and direction marks
            | '\u{202a}'..='\u{202e}' // Direction embeddings and overrides
            | '\u{2060}'..='\u{206f}' // Word joiner, invisible operators and other controls
            | '\u{feff}' // Byte order mark
            | '\u{e0000}'..='\u{e007f}' // Tags
    )
}

fn look_alike(c: char) -> String {
    let skeleton: String = unicode_security::skeleton(c.encode_utf8(&mut [0; 4])).collect();
    // A skeleton writes capital I as l, and m as rn.
    match skeleton.as_str() {
        "l" if c.is_uppercase() => "i".into(),
        "rn" => "m".into(),
        _ if skeleton.is_ascii() => skeleton,
        _ => c.into(),
    }
}

fn tidy(text: &str) -> String {
    text.split_whitespace().join(" ").to_lowercase()
}
