//! Reading what users write, and telling them what is wrong with it.

mod json;
mod shape;
mod source;
mod yaml;

use std::fmt;

use itertools::Itertools;

pub use source::{Source, WORKBOOK_EXTENSIONS};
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

    /// Names another place than the one that it has.
    pub fn moved_to(mut self, place: impl fmt::Display) -> Self {
        self.place = Some(place.to_string());
        self
    }

    /// Gives another fix, if the present one names a flag that this command lacks.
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

    /// Rewrites the cause, as when it quotes another program and may hold a key.
    pub fn with_cause(mut self, rewrite: impl FnOnce(&str) -> String) -> Self {
        self.cause = rewrite(&self.cause);
        self
    }

    /// The cause and the fix, for a list that has one line for each fault.
    pub fn in_one_line(&self) -> String {
        format!("{}; {}", self.cause, self.fix)
    }

    /// Turns a message of serde's into a cause and a fix.
    pub fn from_serde(message: &str) -> Self {
        if let Some((cause, fix)) = message.split_once(FIX) {
            return Self::new(cause, fix);
        }
        if message.starts_with("missing field") {
            let key = first_quoted(message);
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
        if message.starts_with("unknown field") {
            return Self::unknown("key", first_quoted(message), expected_names(message));
        }
        if message.starts_with("unknown variant") {
            return Self::unknown("value", first_quoted(message), expected_names(message));
        }
        match shape::wanted(message) {
            Some(wanted) => Self::new(format!("{MUST_BE} {}", wanted.shape), wanted.fix),
            None => Self::new(
                message,
                "correct that value; in YAML, quote text that holds `: ` or ` #`, or starts with punctuation",
            ),
        }
    }

    /// Names the key whose value has the wrong shape.
    pub(crate) fn of_key(mut self, key: &str) -> Self {
        if let Some(what) = self.cause.strip_prefix(MUST_BE) {
            self.cause = format!("`{key}` must be{what}");
        }
        self
    }

    /// Gives another fix, if the cause is that one of `keys` is unknown.
    pub fn misplaced(self, keys: &[&str], fix: &str) -> Self {
        let is_cause = |key: &&str| self.cause == format!("unknown key `{key}`");
        if keys.iter().any(is_cause) {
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

/// How the cause starts when a value has the wrong shape, and its key is not known yet.
const MUST_BE: &str = "this must be";
/// What stands between the cause and the fix, in a message.
const FIX: &str = "\n  fix: ";

impl fmt::Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(f, "{place}: ")?;
        }
        write!(f, "{}{FIX}{}", self.cause, self.fix)
    }
}

/// The first name in backticks in a message of serde's.
fn first_quoted(message: &str) -> &str {
    message.split('`').nth(1).unwrap_or_default()
}

/// The names that a message of serde's lists after "expected".
fn expected_names(message: &str) -> Vec<&str> {
    let list = message
        .split_once(", expected")
        .map_or("", |(_, rest)| rest);
    list.trim_start_matches(" one of")
        .split([',', '`', ' '])
        .filter(|word| !matches!(*word, "" | "or"))
        .collect()
}

/// The fix for a name that is not among `known`.
fn suggest<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> String {
    const MAX_LISTED: usize = 24;
    let known: Vec<S> = known.into_iter().collect();
    let names: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
    if names.is_empty() {
        return "remove it: there are none here".into();
    }
    let listed = names.iter().take(MAX_LISTED).join(", ");
    let is_cut = names.len() > MAX_LISTED;
    match closest_name(name, &names) {
        Some(closest) if is_cut => format!("did you mean `{closest}`?"),
        Some(closest) => format!("did you mean `{closest}`? The choices are {listed}"),
        None if is_cut => format!("use one of {listed}, …"),
        None => format!("use one of {listed}"),
    }
}

/// The name most like `typed`, if any is close. The last wins a tie.
fn closest_name<'a>(typed: &str, names: &[&'a str]) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let mut closest = None;
    let mut likeness_needed = 0.6;
    for &name in names {
        let likeness = strsim::normalized_damerau_levenshtein(&typed, &name.to_lowercase());
        if likeness >= likeness_needed {
            closest = Some(name);
            likeness_needed = likeness;
        }
    }
    closest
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
