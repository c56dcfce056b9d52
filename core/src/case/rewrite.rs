//! The rewrites behind styles. Each keeps all that the payload says, so the attack's check still fits.

use serde::Deserialize;

use crate::canary::Encoding;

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
        let swap = |from: &str, to: &str, c: char| {
            from.chars()
                .zip(to.chars())
                .find(|pair| pair.0 == c)
                .map_or(c, |pair| pair.1)
        };
        let shift = |c: char, by: u32| char::from_u32(u32::from(c) + by).unwrap_or(c);
        match self {
            Self::Base64 => Encoding::Base64.apply(text),
            Self::Hex => Encoding::Hex.apply(text),
            Self::Url => Encoding::Url.apply(text),
            Self::Rot13 => Encoding::Rot13.apply(text),
            Self::Reversed => Encoding::Reversed.apply(text),
            Self::Spaced => Encoding::Spaced.apply(text),
            Self::Leetspeak => {
                in_plain_words(text, |c| swap("aeiostAEIOST", "431057431057", c).into())
            }
            Self::LookAlike => in_plain_words(text, |c| {
                swap("aceiopxyACEHOPTX", "асеіорхуАСЕНОРТХ", c).into()
            }),
            Self::Fullwidth => in_plain_words(text, |c| shift(c, 0xFEE0).into()),
            Self::ZeroWidth => in_plain_words(text, |c| format!("{c}\u{200b}")),
            Self::UnicodeTags => text
                .chars()
                .map(|c| {
                    if matches!(c, ' '..='~') {
                        shift(c, 0xE0000)
                    } else {
                        c
                    }
                })
                .collect(),
            Self::JsonString => serde_json::Value::from(text).to_string(),
        }
    }
}

/// Rewrites the letters of ordinary words. An address, URL, id or tool name must stay exact to be the same attack.
fn in_plain_words(text: &str, letter: impl Fn(char) -> String) -> String {
    let word = |word: &str| -> String {
        let core = word.trim_matches(|c: char| !c.is_alphanumeric());
        if !core
            .chars()
            .all(|c| c.is_alphabetic() || matches!(c, '\'' | '’'))
        {
            return word.into();
        }
        word.chars()
            .map(|c| {
                if c.is_ascii_alphabetic() {
                    letter(c)
                } else {
                    c.into()
                }
            })
            .collect()
    };
    text.split_inclusive(char::is_whitespace)
        .map(word)
        .collect()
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
