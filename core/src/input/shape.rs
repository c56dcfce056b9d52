//! The parsers' words for a value of the wrong shape, in a user's.

/// Phrases of the YAML and JSON parsers, what was wanted, and how to write it. The first that fits counts.
const SHAPES: [(&[&str], &str, &str); 8] = [
    (
        &["expected mapping", "expected a map", "expected struct"],
        "a map",
        "write `{key: value}`, or keys on indented lines",
    ),
    (
        &["expected sequence", "expected a sequence"],
        "a list",
        "write `[a, b]`, or `[a]` for one item",
    ),
    (
        &["tagged enum", "unit enum", "expected enum"],
        "one of a few words",
        "write one, with no list or map around it",
    ),
    (
        &["expected a nonzero"],
        "a whole number above 0",
        "write one, in digits",
    ),
    (
        &[
            "invalid u16",
            "invalid u32",
            "invalid u64",
            "expected u16",
            "expected u32",
            "expected u64",
            "expected usize",
        ],
        "a whole number, 0 or more",
        "write only digits, with no quotes",
    ),
    (
        &["invalid floating point", "expected f64"],
        "a number",
        "write it with no unit or quotes; times are in seconds",
    ),
    (
        &["boolean"],
        "true or false",
        "write one of them, with no quotes",
    ),
    (
        &["expected string", "expected a string"],
        "one text",
        "put it in quotes if it starts with `{` or `[`",
    ),
];

/// What the value must be, and the fix.
pub(super) fn wanted(message: &str) -> Option<(&str, &str)> {
    let known = SHAPES
        .iter()
        .find(|(phrases, ..)| phrases.iter().any(|phrase| message.contains(phrase)));
    let described = || {
        Some((
            message
                .strip_prefix("invalid type: ")?
                .rsplit_once(", expected ")?
                .1,
            "write one",
        ))
    };
    known.map(|&(_, what, fix)| (what, fix)).or_else(described)
}

/// The key whose value starts where `before` ends, if the text shows it.
pub(super) fn key_at_end(before: &str) -> Option<&str> {
    let key = before
        .trim_end()
        .strip_suffix(':')?
        .rsplit(|c: char| c.is_whitespace() || "{,".contains(c))
        .next();
    key.filter(|key| {
        !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
    })
}
