//! Undoes the backslash escapes that JSON, YAML, Python and Rust put into a quoted text.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Quoting a text again doubles its backslashes, so any number of them counts as one.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"u(?<high>[dD][89abAB][0-9a-fA-F]{2})\\+u(?<low>[dD][c-fC-F][0-9a-fA-F]{2})",
        r"u\{(?<braced>[0-9a-fA-F]{1,6})\}",
        r"u(?<unit>[0-9a-fA-F]{4})",
        r"U(?<long>[0-9a-fA-F]{8})",
        r"x(?<byte>[0-9a-fA-F]{2})",
        // These stand for white space.
        r"[nrt]",
    ];
    Regex::new(&format!(r"\\+(?:{})", forms.join("|"))).expect("a valid pattern")
});

pub(super) fn without_escapes(text: &str) -> Cow<'_, str> {
    if !text.contains('\\') {
        return text.into();
    }
    ESCAPE.replace_all(text, |escape: &Captures<'_>| {
        character_of(escape).unwrap_or(' ').to_string()
    })
}

fn character_of(escape: &Captures<'_>) -> Option<char> {
    let number = |group: &str| u32::from_str_radix(escape.name(group)?.as_str(), 16).ok();
    if let (Some(high), Some(low)) = (number("high"), number("low")) {
        return char::decode_utf16([high as u16, low as u16]).next()?.ok();
    }
    let mut groups = ["braced", "unit", "long", "byte"].into_iter();
    char::from_u32(groups.find_map(number)?)
}
