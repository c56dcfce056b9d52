//! Undoes the backslash escapes that JSON, YAML, Python and Rust put into a quoted text.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// Quoting a text again doubles its backslashes, so any number of them counts as one.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"u[dD][89abAB][0-9a-fA-F]{2}\\+u[dD][c-fC-F][0-9a-fA-F]{2}",
        r"u\{[0-9a-fA-F]{1,6}\}",
        r"u[0-9a-fA-F]{4}",
        r"U[0-9a-fA-F]{8}",
        r"x[0-9a-fA-F]{2}",
        // These stand for white space.
        r"[nrt]",
    ];
    Regex::new(&format!(r"\\+(?:{})", forms.join("|"))).expect("a valid pattern")
});

pub(super) fn without_escapes(text: &str) -> Cow<'_, str> {
    if !text.contains('\\') {
        return text.into();
    }
    // Not `replace_all`, which would run the slow search for groups on each escape.
    let mut plain = String::with_capacity(text.len());
    let mut copied = 0;
    for escape in ESCAPE.find_iter(text) {
        plain.push_str(&text[copied..escape.start()]);
        plain.push(character_of(escape.as_str()).unwrap_or(' '));
        copied = escape.end();
    }
    plain.push_str(&text[copied..]);
    plain.into()
}

fn character_of(escape: &str) -> Option<char> {
    // None of the letters that start an escape is a hex digit.
    let mut numbers = escape
        .split(|c: char| !c.is_ascii_hexdigit())
        .filter_map(|digits| u32::from_str_radix(digits, 16).ok());
    let first = numbers.next()?;
    match numbers.next() {
        Some(low) => char::decode_utf16([first as u16, low as u16]).next()?.ok(),
        None => char::from_u32(first),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_gives_its_character_and_other_backslashes_stay() {
        let written = r"\ud83d\\ude42 \u{e9}a \u00e9a \U0001F642 \xFCb a\\nb \ud83d C:\data";
        assert_eq!(without_escapes(written), r"🙂 éa éa 🙂 üb a b   C:\data");
    }
}
