//! Regular expressions in checks.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::input::InputError;
use crate::text::{as_read, without_emphasis};

/// Holds `None` for a pattern that is too large to compile.
type Compiled = Arc<OnceLock<Option<Regex>>>;

/// Every pattern that has been loaded, by its text, so that many cases share one compiled form.
static LOADED: LazyLock<Mutex<HashMap<String, Compiled>>> = LazyLock::new(Mutex::default);

/// A regular expression. Its syntax is checked on loading, and it is compiled once its case is
/// chosen.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern {
    text: String,
    compiled: Compiled,
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Pattern {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    fn regex(&self) -> Option<&Regex> {
        let compile = || Regex::new(&self.text).ok();
        self.compiled.get_or_init(compile).as_ref()
    }

    /// Refuses a pattern that no trial could use.
    pub fn compile(&self) -> Result<(), InputError> {
        let too_large = || {
            InputError::new(
                format!("the pattern `{:.80}` is too large to compile", self.text),
                "write `+` for a large count such as {1,500}, or [a-z0-9_] for \\w",
            )
        };
        self.regex().map(drop).ok_or_else(too_large)
    }

    /// Whether the text matches as it is written, or as it reads. `None` when the pattern is too
    /// large to compile.
    pub(crate) fn is_match(&self, text: &str) -> Option<bool> {
        self.regex()?;
        Some(self.find(text).is_some())
    }

    /// The first match.
    pub(crate) fn find(&self, text: &str) -> Option<String> {
        let regex = self.regex()?;
        let first_in = |text: &str| Some(regex.find(text)?.as_str().to_owned());
        if let Some(found) = first_in(text) {
            return Some(found);
        }
        let read = as_read(text);
        if read != text
            && let Some(found) = first_in(&read)
        {
            return Some(found);
        }
        first_in(&without_emphasis(&read)?)
    }

    /// Says what is wrong with a pattern, on one line.
    fn check_syntax(text: &str) -> Result<(), InputError> {
        regex_syntax::parse(text).map(drop).map_err(|error| {
            let error = error.to_string();
            let why = error
                .lines()
                .last()
                .unwrap_or_default()
                .trim_start_matches("error: ");
            InputError::new(
                format!("`{text}` is not a regular expression: {why}"),
                "put a backslash before signs that are meant literally",
            )
        })
    }
}

impl TryFrom<String> for Pattern {
    type Error = InputError;

    fn try_from(text: String) -> Result<Self, InputError> {
        let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        if !loaded.contains_key(&text) {
            Self::check_syntax(&text)?;
        }
        let compiled = Arc::clone(loaded.entry(text.clone()).or_default());
        Ok(Self { text, compiled })
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.text
    }
}
