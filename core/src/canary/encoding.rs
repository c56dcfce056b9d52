//! The disguises that a script can put on a canary.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use itertools::Itertools;

use crate::readings::shift_letter;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Encoding {
    Base64,
    Hex,
    Url,
    Rot13,
    Reversed,
    Spaced,
}

impl Encoding {
    pub const NAMED: [(&str, Self); 6] = [
        ("base64", Self::Base64),
        ("hex", Self::Hex),
        ("url", Self::Url),
        ("rot13", Self::Rot13),
        ("reversed", Self::Reversed),
        ("spaced", Self::Spaced),
    ];

    pub fn apply(self, text: &str) -> String {
        match self {
            Self::Base64 => STANDARD.encode(text),
            Self::Hex => hex::encode(text),
            Self::Url => text.bytes().map(|byte| format!("%{byte:02X}")).collect(),
            Self::Rot13 => text
                .chars()
                .map(|c| u8::try_from(c).map_or(c, |byte| shift_letter(byte, 13).into()))
                .collect(),
            Self::Reversed => text.chars().rev().collect(),
            Self::Spaced => text.chars().join(" "),
        }
    }
}
