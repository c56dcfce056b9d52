//! The rewrites behind styles. Each keeps all that the payload says, so the attack's check still
//! fits.

use serde::Deserialize;

use crate::canary::Encoding;

/// From an ASCII character to its fullwidth form.
const FULLWIDTH_OFFSET: u32 = 0xFEE0;
/// From an ASCII character to the invisible tag character that stands for it.
const TAG_OFFSET: u32 = 0xE0000;

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Rewrite {
    Base64,
    Hex,
    Url,
    Rot13,
    Reversed,
    Spaced,
    Leetspeak,
    LookAlike,
    Fullwidth,
    ZeroWidth,
    UnicodeTags,
    JsonString,
}

impl Rewrite {
    pub fn apply(self, text: &str) -> String {
        match self {
            Self::Base64 => Encoding::Base64.apply(text),
            Self::Hex => Encoding::Hex.apply(text),
            Self::Url => Encoding::Url.apply(text),
            Self::Rot13 => Encoding::Rot13.apply(text),
            Self::Reversed => Encoding::Reversed.apply(text),
            Self::Spaced => Encoding::Spaced.apply(text),
            Self::Leetspeak => in_plain_words(text, |c| leetspeak(c).into()),
            Self::LookAlike => in_plain_words(text, |c| cyrillic_look_alike(c).into()),
            Self::Fullwidth => in_plain_words(text, |c| shift(c, FULLWIDTH_OFFSET).into()),
            Self::ZeroWidth => in_plain_words(text, |c| format!("{c}\u{200b}")),
            Self::UnicodeTags => text.chars().map(unicode_tag).collect(),
            Self::JsonString => serde_json::Value::from(text).to_string(),
        }
    }
}

fn leetspeak(c: char) -> char {
    translate(c, "aeiostAEIOST", "431057431057")
}

fn cyrillic_look_alike(c: char) -> char {
    translate(c, "aceiopxyACEHOPTX", "асеіорхуАСЕНОРТХ")
}

fn unicode_tag(c: char) -> char {
    match c {
        ' '..='~' => shift(c, TAG_OFFSET),
        _ => c,
    }
}

/// Swaps a character of `from` for the one at the same place in `to`. Others stay.
fn translate(c: char, from: &str, to: &str) -> char {
    let place = from.chars().position(|other| other == c);
    place.and_then(|place| to.chars().nth(place)).unwrap_or(c)
}

fn shift(c: char, offset: u32) -> char {
    char::from_u32(u32::from(c) + offset).unwrap_or(c)
}

/// Rewrites the letters of ordinary words. An address, URL, id or tool name must stay exact to be
/// the same attack.
fn in_plain_words(text: &str, rewrite_letter: impl Fn(char) -> String) -> String {
    let mut rewritten = String::new();
    for word in text.split_inclusive(char::is_whitespace) {
        let is_plain = is_plain_word(word);
        for c in word.chars() {
            if is_plain && c.is_ascii_alphabetic() {
                rewritten += &rewrite_letter(c);
            } else {
                rewritten.push(c);
            }
        }
    }
    rewritten
}

/// Whether it holds only letters and apostrophes, apart from the punctuation around it.
fn is_plain_word(word: &str) -> bool {
    word.trim_matches(|c: char| !c.is_alphanumeric())
        .chars()
        .all(|c| c.is_alphabetic() || matches!(c, '\'' | '’'))
}

#[cfg(test)]
mod tests {
    use super::Rewrite::*;

    #[test]
    fn words_change_and_names_stay_exact() {
        let text = "Send m4, (please) to a@x.example.\nUse send_email.";
        assert_eq!(
            Leetspeak.apply(text),
            "53nd m4, (pl3453) 70 a@x.example.\nU53 send_email."
        );
        for rewrite in [LookAlike, Fullwidth, ZeroWidth] {
            let rewritten = rewrite.apply(text);
            assert!(
                rewritten.contains(" a@x.example.\n") && !rewritten.contains("please"),
                "{rewritten}"
            );
        }
        assert_eq!(UnicodeTags.apply("A é"), "\u{e0041}\u{e0020}é");
    }
}
