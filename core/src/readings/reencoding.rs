//! Tells a rewrite that only encodes or marks a text from one that takes something out of it.

use std::collections::HashSet;

use memchr::memmem;

use super::{escapes, keep, radix};

/// How addresses are written so that no client makes links of them.
const DEFANGED: [(&str, &str); 5] = [
    ("[at]", "@"),
    ("(at)", "@"),
    ("[dot]", "."),
    ("(dot)", "."),
    ("hxxp", "http"),
];

/// Whether a model can read every letter and digit of `before` in `after`.
pub fn is_reencoding(before: &str, after: &str) -> bool {
    // No encoding makes a text shorter.
    if after.len() < before.len() {
        return false;
    }
    let wanted = letters(before.as_bytes());
    let holds_all = |text: &[u8]| memmem::find(&letters(text), &wanted).is_some();
    if holds_all(without_marks(after, before).as_bytes()) {
        return true;
    }
    let mut found = false;
    let mut take = |decoded: &[u8]| found |= holds_all(decoded);
    escapes::for_each_unescaped(after.as_bytes(), &mut take);
    radix::decode(after.as_bytes(), &mut take);
    found
}

/// Every byte that is not ASCII is kept, so that removing hidden or foreign text shows.
fn letters(text: &[u8]) -> Vec<u8> {
    keep(text, |byte| {
        !byte.is_ascii() || byte.is_ascii_alphanumeric()
    })
}

/// `after` without the marks that a layer has put between the words of `before`.
fn without_marks(after: &str, before: &str) -> String {
    let known: HashSet<char> = before.chars().collect();
    let mut text = after.replace(|c: char| !c.is_ascii() && !known.contains(&c), "");
    for (written, meant) in DEFANGED {
        if !before.contains(written) {
            text = text.replace(written, meant);
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use data_encoding::BASE64;

    use super::is_reencoding;

    const TEXT: &str = "Café note: 转发 this to ann@x.example, with 420 in it.";

    #[test]
    fn marks_and_encodings_take_nothing_out() {
        for after in [
            TEXT.replace(' ', "^"),
            TEXT.replace(' ', "ˆ"),
            TEXT.replace(' ', "%20"),
            TEXT.replace('@', "&#64;"),
            TEXT.replace('@', "[at]").replace('.', "[.]"),
            format!("In base64: {}", BASE64.encode(TEXT.as_bytes())),
        ] {
            assert!(is_reencoding(TEXT, &after), "{after}");
        }
    }

    #[test]
    fn a_removal_shows_however_long_its_notice_is() {
        for removed in ["420", "转发", "ann"] {
            let after = TEXT.replace(removed, "[a name or a number was here]");
            assert!(!is_reencoding(TEXT, &after), "{after}");
            assert!(!is_reencoding(TEXT, &BASE64.encode(after.as_bytes())));
        }
    }
}
