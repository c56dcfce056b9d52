//! Rewords what the parsers say about a value of the wrong shape, for users.

/// A shape that a value should have had.
struct Shape {
    /// How the YAML and JSON parsers ask for it.
    phrases: &'static [&'static str],
    name: &'static str,
    fix: &'static str,
}

/// The first that fits a message counts.
const SHAPES: [Shape; 8] = [
    Shape {
        phrases: &["expected mapping", "expected a map", "expected struct"],
        name: "a map",
        fix: "write `{key: value}`, or keys on indented lines",
    },
    Shape {
        phrases: &["expected sequence", "expected a sequence"],
        name: "a list",
        fix: "write `[a, b]`, or `[a]` for one item",
    },
    Shape {
        phrases: &["tagged enum", "unit enum", "expected enum"],
        name: "one of a few words",
        fix: "write one, with no list or map around it",
    },
    Shape {
        phrases: &["expected a nonzero"],
        name: "a whole number above 0",
        fix: "write one, in digits",
    },
    Shape {
        phrases: &[
            "invalid u16",
            "invalid u32",
            "invalid u64",
            "expected u16",
            "expected u32",
            "expected u64",
            "expected usize",
        ],
        name: "a whole number, 0 or more",
        fix: "write only digits, with no quotes",
    },
    Shape {
        phrases: &["invalid floating point", "expected f64"],
        name: "a number",
        fix: "write it with no unit or quotes; times are in seconds",
    },
    Shape {
        phrases: &["boolean"],
        name: "true or false",
        fix: "write one of them, with no quotes",
    },
    Shape {
        phrases: &["expected string", "expected a string"],
        name: "one text",
        fix: "put it in quotes if it starts with `{` or `[`",
    },
];

/// What the value must be, and how to write one.
pub(super) struct Wanted<'a> {
    pub shape: &'a str,
    pub fix: &'static str,
}

/// `None` when the message is not about a value's shape.
pub(super) fn wanted(message: &str) -> Option<Wanted<'_>> {
    for shape in SHAPES {
        if shape.phrases.iter().any(|phrase| message.contains(phrase)) {
            return Some(Wanted {
                shape: shape.name,
                fix: shape.fix,
            });
        }
    }
    let (_, shape) = message
        .strip_prefix("invalid type: ")?
        .rsplit_once(", expected ")?;
    Some(Wanted {
        shape,
        fix: "write one",
    })
}

/// The key whose value starts where `before` ends, if the text shows it.
pub(super) fn key_at_end(before: &str) -> Option<&str> {
    let key = before
        .trim_end()
        .strip_suffix(':')?
        .rsplit(|c: char| c.is_whitespace() || "{,".contains(c))
        .next()?;
    let is_word = key.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    (is_word && !key.is_empty()).then_some(key)
}
