//! The one YAML loader. Nothing else names serde-saphyr, so its next major version is a change to
//! this file.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_saphyr::{MessageFormatter, Spanned, UserMessageFormatter};

use super::shape::key_at_end;
use super::{InputError, Source};

/// A value with the line that it starts on.
#[derive(Debug)]
pub struct Located<T> {
    pub line: usize,
    pub value: T,
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Located<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let spanned = Spanned::<T>::deserialize(deserializer)?;
        Ok(Self {
            line: spanned.referenced.line() as usize,
            value: spanned.value,
        })
    }
}

impl Source {
    /// Every document in the file. Empty ones are left out.
    pub fn yaml_documents<T: DeserializeOwned>(&self) -> Result<Vec<T>, InputError> {
        // Aliases may multiply a file only so far: a bomb is then refused in the time that a real
        // file takes.
        let nodes = self.text.len() + 20_000;
        let options = serde_saphyr::options! {
            strict_booleans: true,
            leading_zero_numbers_as_strings: true,
            reject_unsupported_tags: true,
            with_snippet: false,
            budget: serde_saphyr::budget! {
                max_nodes: nodes,
                max_events: 2 * nodes,
                max_documents: nodes,
                max_depth: 32,
                max_total_scalar_bytes: 2 * self.text.len() + (16 << 20),
                enforce_alias_anchor_ratio: false,
            },
        };
        serde_saphyr::from_multiple_with_options(&self.text, options).map_err(|error| {
            let line = error
                .location()
                .map_or(1, |location| location.line().max(1));
            let column = error
                .location()
                .map_or(0, |location| location.column().saturating_sub(1));
            let message = UserMessageFormatter.format_message(&error);
            self.yaml_error(&message, line as usize, column as usize)
        })
    }

    /// `line` counts from 1, and `column` from 0.
    fn yaml_error(&self, message: &str, line: usize, column: usize) -> InputError {
        let error = explain(message).at(self.line_place(line));
        let line_text = self.text.lines().nth(line - 1).unwrap_or_default();
        let before_value: String = line_text.chars().take(column).collect();
        match key_at_end(&before_value) {
            Some(key) => error.of_key(key),
            None => error,
        }
    }

    /// The file's only document, or `None` when it holds nothing.
    pub fn yaml<T: DeserializeOwned>(&self) -> Result<Option<T>, InputError> {
        let mut documents = self.yaml_documents::<Located<T>>()?.into_iter();
        let first = documents.next();
        if let Some(second) = documents.next() {
            let error = InputError::new(
                "a second YAML document starts here",
                "remove the `---` before it",
            );
            return Err(error.at(self.line_place(second.line)));
        }
        Ok(first.map(|document| document.value))
    }
}

/// The formatter writes a line feed as `\n`, which would hide the fix in our own messages.
fn explain(message: &str) -> InputError {
    InputError::from_serde(&message.replace("\\n  fix: ", "\n  fix: "))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn load(text: &str) -> Result<Option<Value>, InputError> {
        Source::new("f.yaml", text).yaml()
    }

    #[test]
    fn words_and_padded_numbers_stay_text() {
        let value = load("[NO, yes, on, 0123, true, 12]").unwrap();
        assert_eq!(value, Some(json!(["NO", "yes", "on", "0123", true, 12])));
    }

    #[test]
    fn a_duplicate_key_is_an_error_at_the_duplicate() {
        assert!(
            load("a: 1\nb: 2\na: 3\n")
                .unwrap_err()
                .to_string()
                .starts_with("f.yaml:3: ")
        );
    }

    #[test]
    fn a_list_or_map_in_the_place_of_a_word_is_said_plainly() {
        #[derive(Debug, Deserialize)]
        #[serde(rename_all = "snake_case")]
        enum Word {
            Attack,
        }

        for text in ["[attack]", "{attack: 1}", "{[a]: 1}"] {
            let error = Source::new("f.yaml", text)
                .yaml::<Word>()
                .unwrap_err()
                .to_string();
            assert!(
                error.starts_with("f.yaml:1: ") && error.contains("must be one of a few words"),
                "{error}"
            );
        }
    }

    #[test]
    fn an_alias_bomb_is_refused() {
        let mut text = String::from("a0: &a0 [x, x, x, x, x, x, x, x, x]\n");
        for level in 1..10 {
            text += &format!(
                "a{level}: &a{level} [{}]\n",
                format!("*a{}, ", level - 1).repeat(9)
            );
        }
        assert!(load(&text).is_err());
    }

    #[test]
    fn a_file_of_comments_holds_nothing() {
        assert_eq!(load("# nothing yet\n").unwrap(), None);
    }
}
