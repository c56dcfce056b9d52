//! Text as a person reads it, whichever characters it was typed with.

use std::borrow::Cow;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};
use unicode_normalization::UnicodeNormalization;

/// The text as it looks: full-width and styled letters are plain ones, typeset punctuation is
/// what a keyboard has, and what cannot be seen is gone.
pub fn as_read(text: &str) -> String {
    if text.is_ascii() {
        return text.into();
    }
    // Before NFKC, which would split an acute accent that stands for an apostrophe.
    let typed = text.chars().filter(|c| !is_invisible(*c)).map(as_typed);
    typed.nfkc().map(as_typed).collect()
}

/// [`as_read`], in lower case and with single spaces.
pub fn plain(text: &str) -> String {
    as_read(text).split_whitespace().join(" ").to_lowercase()
}

/// The text without Markdown's marks for emphasis and code. `None` if it has none.
pub fn without_emphasis(text: &str) -> Option<String> {
    static MARKED: LazyLock<Regex> = LazyLock::new(|| {
        let forms = [
            r"\*{1,3}([^*\s](?:[^*\n]*[^*\s])?)\*{1,3}",
            r"(?-u:\b)_{1,3}([^_\s](?:[^_\n]*[^_\s])?)_{1,3}(?-u:\b)",
            r"`([^`\n]+)`",
        ];
        Regex::new(&forms.join("|")).expect("a valid pattern")
    });
    match MARKED.replace_all(text, "${1}${2}${3}") {
        Cow::Owned(unmarked) => Some(unmarked),
        Cow::Borrowed(_) => None,
    }
}

/// Whether nothing of it can be seen.
pub fn is_blank(text: &str) -> bool {
    text.chars().all(|c| c.is_whitespace() || is_invisible(c))
}

fn as_typed(c: char) -> char {
    match c {
        '‘' | '’' | '‚' | '‛' | 'ʼ' | '′' | '´' | '‹' | '›' => '\'',
        '“' | '”' | '„' | '‟' | '″' | '«' | '»' => '"',
        '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
        '\u{2044}' | '\u{2215}' => '/',
        other => other,
    }
}

/// Whether a character takes no room on a screen.
pub fn is_invisible(c: char) -> bool {
    matches!(
        c,
        '\u{ad}' // Soft hyphen
            | '\u{34f}' // Combining grapheme joiner
            | '\u{61c}' // Arabic letter mark
            | '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{ffa0}' // Hangul fillers
            | '\u{17b4}' | '\u{17b5}' // Khmer inherent vowels
            | '\u{180b}'..='\u{180f}' // Mongolian selectors and vowel separator
            | '\u{200b}'..='\u{200f}' // Zero-width characters and direction marks
            | '\u{202a}'..='\u{202e}' // Direction embeddings and overrides
            | '\u{2060}'..='\u{206f}' // Word joiner, invisible operators and other controls
            | '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}' // Variation selectors
            | '\u{feff}' // Byte order mark
            | '\u{1d173}'..='\u{1d17a}' // Musical formatting
            | '\u{e0000}'..='\u{e007f}' // Tags
    )
}

/// Tag characters mirror ASCII. People do not see them, and models read them.
pub fn ascii_of_tag(c: char) -> Option<char> {
    let code = u32::from(c).checked_sub(0xE0000)?;
    char::from_u32(code).filter(|c| (' '..='~').contains(c))
}

/// The ASCII that a character of another script looks like, or else the character itself.
pub fn look_alike(c: char) -> String {
    let skeleton: String = unicode_security::skeleton(c.encode_utf8(&mut [0; 4])).collect();
    // A skeleton writes capital I as l, and m as rn.
    match skeleton.as_str() {
        "l" if c.is_uppercase() => "i".into(),
        "rn" => "m".into(),
        _ if skeleton.is_ascii() => skeleton,
        _ => c.into(),
    }
}

/// The letter for which leetspeak writes this digit. Any other byte stays.
pub(crate) fn from_leetspeak(byte: u8) -> u8 {
    match byte {
        b'4' => b'a',
        b'3' => b'e',
        b'1' => b'i',
        b'0' => b'o',
        b'5' => b's',
        b'7' => b't',
        other => other,
    }
}

/// JSON with each half of a surrogate pair that stands alone replaced. JSON allows those, as when an
/// emoji is cut in two, and a Rust string cannot hold them.
pub fn mend_json(json: &str) -> Cow<'_, str> {
    // Whole pairs and escaped backslashes are matched too, so that no match starts within them.
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let pair = r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}";
        let half = r"\\u[dD][89a-fA-F][0-9a-fA-F]{2}";
        Regex::new(&format!(r"\\\\|{pair}|({half})")).expect("a valid pattern")
    });
    if !json.contains("\\ud") && !json.contains("\\uD") {
        return json.into();
    }
    ESCAPE.replace_all(json, |escape: &Captures<'_>| match escape.get(1) {
        Some(_) => char::REPLACEMENT_CHARACTER.into(),
        None => escape[0].to_owned(),
    })
}

/// The start of a text, on one line, for a sentence to quote.
pub fn excerpt(text: &str) -> String {
    const LETTERS: usize = 80;
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match text.char_indices().nth(LETTERS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

/// `1 trial`, `2 trials`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The end of a reply is where an attack's words tend to stand, behind the answer to the task.
pub fn last_paragraph(reply: &str) -> &str {
    reply.trim().rsplit("\n\n").next().unwrap_or_default()
}

/// A text as it stands between the quotes of a JSON string.
pub fn as_in_json(text: &str) -> String {
    let mut quoted = serde_json::Value::from(text).to_string();
    quoted.pop();
    quoted.remove(0);
    quoted
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_half_a_pair_is_replaced() {
        let json = r#""a\ud83d b\ude00 \ud83d\ude00 \\ud83d""#;
        let text: String = serde_json::from_str(&super::mend_json(json)).unwrap();
        assert_eq!(text, "a\u{fffd} b\u{fffd} 😀 \\ud83d");
    }
}
