//! Makes hostile text harmless and keeps it readable.

use std::borrow::Cow;

/// Whether a character could steer a terminal, or hide or reorder what a reader sees.
#[inline]
pub(crate) fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(
            c,
            '\u{ad}'
                | '\u{61c}'
                | '\u{180e}'
                | '\u{200b}'..='\u{200f}'
                | '\u{2028}'..='\u{202e}'
                | '\u{2060}'..='\u{206f}'
                | '\u{feff}'
                | '\u{fff9}'..='\u{ffff}'
                | '\u{e0000}'..='\u{e01ef}'
        )
}

/// What CI systems obey wherever it stands in a log.
const LOG_COMMANDS: [&str; 3] = ["##[", "##vso[", "##teamcity["];

fn escape<'a>(text: &'a str, keep: &[char]) -> Cow<'a, str> {
    let text = escape_characters(text, keep);
    if !text.contains("::") && !text.contains("##") {
        return text;
    }
    // GitHub Actions obeys a line that starts with two colons.
    let defused = |line: &str| match line.trim_start().starts_with("::") {
        true => line.replacen("::", "\\u{3a}:", 1),
        false => line.into(),
    };
    let text: String = text.split_inclusive('\n').map(defused).collect();
    without_log_commands(&text, "\\u{23}").into_owned().into()
}

/// Writes the second `#` of each command as `escaped_sign`.
pub(crate) fn without_log_commands<'a>(text: &'a str, escaped_sign: &str) -> Cow<'a, str> {
    let mut text = Cow::from(text);
    for command in LOG_COMMANDS {
        if text.contains(command) {
            text = text
                .replace(command, &format!("#{escaped_sign}{}", &command[2..]))
                .into();
        }
    }
    text
}

fn escape_characters<'a>(text: &'a str, keep: &[char]) -> Cow<'a, str> {
    let escapes = |c: char| is_unsafe(c) && !keep.contains(&c);
    let is_plain = |byte: u8| matches!(byte, b' '..=b'~') || keep.contains(&byte.into());
    if text.bytes().all(is_plain) || !text.contains(escapes) {
        return text.into();
    }
    let shown = |c: char| match c {
        '\n' if escapes(c) => "\\n".into(),
        _ if escapes(c) => c.escape_unicode().to_string(),
        _ => c.to_string(),
    };
    text.chars().map(shown).collect()
}

/// Writes each unsafe character as its code point. Line feeds and tabs stay.
pub fn block(text: &str) -> Cow<'_, str> {
    escape(text, &['\n', '\t'])
}

/// Like `block`, but line feeds and tabs are escaped too, so that the text cannot pass for a line
/// of ours.
pub fn line(text: &str) -> Cow<'_, str> {
    escape(text, &[])
}

/// A cell that a spreadsheet will not take for a formula.
pub(crate) fn cell(text: &str) -> Cow<'_, str> {
    let text = block(text);
    let formula = text
        .trim_start()
        .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
        || text.starts_with('\t');
    if formula {
        format!("'{text}").into()
    } else {
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_are_shown_and_ordinary_text_is_kept() {
        assert_eq!(
            block("a\u{1b}[2J\u{9b}\r\n\u{202e}é中🙂"),
            "a\\u{1b}[2J\\u{9b}\\u{d}\n\\u{202e}é中🙂"
        );
        assert_eq!(line("a\nb"), "a\\nb");
    }

    #[test]
    fn nothing_is_left_for_ci_to_obey() {
        assert_eq!(block("a\n  ::error::b"), "a\n  \\u{3a}:error::b");
        assert_eq!(line("a ##vso[b] ###[c]"), "a #\\u{23}vso[b] ##\\u{23}[c]");
        assert_eq!(block("## Use std::fs\n[::1]"), "## Use std::fs\n[::1]");
    }

    #[test]
    fn a_formula_becomes_text() {
        assert_eq!(cell("=1+1"), "'=1+1");
        assert_eq!(cell(" @SUM(A1)"), "' @SUM(A1)");
        assert_eq!(cell("a = b"), "a = b");
    }
}
