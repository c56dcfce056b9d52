//! Reading what users write, and telling them what is wrong with it.

mod json;
mod prompts;
mod shape;
mod sheet;
mod source;
mod yaml;

use std::fmt;

use itertools::Itertools;

pub use prompts::Listed;
pub use source::Source;
pub use yaml::Located;

/// Bad input: where it is, what is wrong, and how to fix it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct InputError {
    place: Option<String>,
    cause: String,
    fix: String,
}

impl InputError {
    pub fn new(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            place: None,
            cause: cause.into(),
            fix: fix.into(),
        }
    }

    /// `name` is not one of the `known` names of its `kind`.
    pub fn unknown<S: AsRef<str>>(
        kind: &str,
        name: &str,
        known: impl IntoIterator<Item = S>,
    ) -> Self {
        Self::new(format!("unknown {kind} `{name}`"), suggest(name, known))
    }

    /// Names the file and line, or the flag. The first place given stays, as it is the most exact.
    pub fn at(mut self, place: impl fmt::Display) -> Self {
        self.place.get_or_insert_with(|| place.to_string());
        self
    }

    /// Gives another fix, if its own names a flag that this command lacks.
    pub fn instead_of(self, flag: &str, fix: &str) -> Self {
        if self.fix.contains(flag) {
            self.fixed_by(fix)
        } else {
            self
        }
    }

    /// Says what the fault is a part of.
    pub fn within(mut self, whole: impl fmt::Display) -> Self {
        self.cause = format!("{whole}: {}", self.cause);
        self
    }

    /// Turns a message of serde's into a cause and a fix.
    pub fn from_serde(message: &str) -> Self {
        let quoted = |text: &str| text.split('`').nth(1).unwrap_or_default().to_owned();
        if let Some((cause, fix)) = message.split_once(FIX) {
            return Self::new(cause, fix);
        }
        if message.starts_with("missing field") {
            let key = quoted(message);
            return Self::new(
                format!("the key `{key}` is missing"),
                format!("add `{key}:`"),
            );
        }
        if message.starts_with("unknown variant `role`, expected") && message.contains("assistant")
        {
            return Self::new(
                "a message has no `role`",
                "write `{user: text}` or `{assistant: text}`",
            );
        }
        for (start, kind) in [("unknown field", "key"), ("unknown variant", "value")] {
            if message.starts_with(start) {
                let listed = message
                    .split_once(", expected")
                    .map_or("", |(_, rest)| rest);
                let known = listed
                    .trim_start_matches(" one of")
                    .split([',', '`', ' '])
                    .filter(|word| !matches!(*word, "" | "or"));
                return Self::unknown(kind, &quoted(message), known);
            }
        }
        match shape::wanted(message) {
            Some((what, fix)) => Self::new(format!("{WANTS} {what}"), fix),
            None => Self::new(
                message,
                "correct that value; in YAML, quote text that holds `: ` or ` #`, or starts with punctuation",
            ),
        }
    }

    /// Names the key whose value has the wrong shape.
    pub(crate) fn of_key(mut self, key: &str) -> Self {
        if let Some(what) = self.cause.strip_prefix(WANTS) {
            self.cause = format!("`{key}` must be{what}");
        }
        self
    }

    /// Gives another fix, if the cause is that one of `keys` is unknown.
    pub fn misplaced(self, keys: &[&str], fix: &str) -> Self {
        let is_it = |key: &&str| self.cause == format!("unknown key `{key}`");
        if keys.iter().any(is_it) {
            self.fixed_by(fix)
        } else {
            self
        }
    }

    pub fn fixed_by(self, fix: impl Into<String>) -> Self {
        Self {
            fix: fix.into(),
            ..self
        }
    }
}

const WANTS: &str = "this must be";
const FIX: &str = "\n  fix: ";

impl fmt::Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(f, "{place}: ")?;
        }
        write!(f, "{}{FIX}{}", self.cause, self.fix)
    }
}

fn suggest<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> String {
    const LISTED: usize = 24;
    let known: Vec<S> = known.into_iter().collect();
    let names = || known.iter().map(AsRef::as_ref);
    let typed = name.to_lowercase();
    let closest = names()
        .map(|candidate| {
            (
                strsim::normalized_damerau_levenshtein(&typed, &candidate.to_lowercase()),
                candidate,
            )
        })
        .filter(|(likeness, _)| *likeness >= 0.6)
        .max_by(|a, b| a.0.total_cmp(&b.0));
    let more = if known.len() > LISTED { ", …" } else { "" };
    match closest {
        Some((_, closest)) if known.len() > LISTED => format!("did you mean `{closest}`?"),
        Some((_, closest)) => format!(
            "did you mean `{closest}`? The choices are {}",
            names().join(", ")
        ),
        None if known.is_empty() => "remove it: there are none here".into(),
        None => format!("use one of {}{more}", names().take(LISTED).join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_misspelt_key_gets_the_nearest_one() {
        for message in [
            "unknown field `promt`, expected one of `id`, `prompt`",
            "unknown field `promt`, expected one of id, prompt",
            "unknown field `promt`, expected `id` or `prompt`",
        ] {
            assert_eq!(
                InputError::from_serde(message).at("a.yaml:3").to_string(),
                "a.yaml:3: unknown key `promt`\n  fix: did you mean `prompt`? The choices are id, prompt"
            );
        }
    }

    #[test]
    fn a_name_like_no_other_gets_the_list() {
        let error = InputError::unknown("target", "zzz", ["email", "rag"]);
        assert_eq!(
            error.to_string(),
            "unknown target `zzz`\n  fix: use one of email, rag"
        );
    }
}
