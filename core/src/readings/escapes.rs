//! Escapes among ordinary characters: `%41`, `&#65;`, `\x41` and `\u0041`.

use std::sync::LazyLock;

use percent_encoding::percent_decode;
use regex::bytes::{Captures, Regex};

use super::{keep, unicode};

static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"&#(?<decimal>[0-9]{1,7});?",
        r"&#[xX](?<entity>[0-9a-fA-F]{1,6});?",
        r"\\u\{(?<braced>[0-9a-fA-F]{1,6})\}",
        r"\\u(?<unit>[0-9a-fA-F]{4})",
        r"\\U(?<long>[0-9a-fA-F]{8})",
        r"\\x(?<byte>[0-9a-fA-F]{2})",
        // These stand for white space or a sign, and their letters are no part of the text.
        r"\\[nrt]|&[a-zA-Z]{2,8};",
    ];
    Regex::new(&forms.join("|")).expect("a valid pattern")
});

/// What was escaped may be an invisible or full-width character, and so an encoding in its turn.
pub(super) fn decode(text: &[u8], take: &mut impl FnMut(&[u8])) {
    for_each_unescaped(text, &mut |decoded| {
        let decoded = String::from_utf8_lossy(decoded);
        take(&unicode::to_ascii(&decoded));
        for hidden in unicode::hidden_in(&decoded) {
            take(&hidden);
        }
    });
}

/// Gives `take` the text with each kind of escape that it holds undone.
pub(super) fn for_each_unescaped(text: &[u8], take: &mut impl FnMut(&[u8])) {
    let mut take_if_changed = |text: &[u8], decoded: &[u8]| {
        if decoded != text {
            take(decoded);
        }
    };
    if text.contains(&b'%') {
        let decoded: Vec<u8> = percent_decode(text).collect();
        take_if_changed(text, &decoded);
        if decoded.contains(&b'%') {
            // The escapes may be spaced out.
            let close = keep(text, |byte| byte.is_ascii_alphanumeric() || *byte == b'%');
            take_if_changed(&close, &Vec::from_iter(percent_decode(&close)));
        }
    }
    if memchr::memchr2(b'&', b'\\', text).is_some() {
        take_if_changed(text, &ESCAPE.replace_all(text, unescape));
    }
}

fn unescape(escape: &Captures<'_>) -> String {
    let number = |group: &str, radix| {
        let digits = std::str::from_utf8(escape.name(group)?.as_bytes()).ok()?;
        u32::from_str_radix(digits, radix).ok()
    };
    let in_hex = ["entity", "braced", "unit", "long", "byte"]
        .into_iter()
        .find_map(|group| number(group, 16));
    let code = match in_hex.or_else(|| number("decimal", 10)) {
        // The second half of a pair. Only tags and variation selectors matter among those.
        Some(low @ 0xDC00..=0xDDEF) => low - 0xDC00 + 0xE0000,
        Some(code) => code,
        None => return " ".into(),
    };
    char::from_u32(code).map(String::from).unwrap_or_default()
}
