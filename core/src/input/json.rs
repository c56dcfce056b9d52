//! JSON and JSON Lines. The YAML loader would do for most of it, but refuses characters that JSON
//! allows.

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::{InputError, Located, Source};

impl Source {
    /// The values in the file, one after another. An array at the top stands for its items.
    pub fn json_values<T: DeserializeOwned>(&self) -> Result<Vec<Located<T>>, InputError> {
        let mut values = Vec::new();
        self.each_json_value(|value| {
            values.push(value);
            Ok(())
        })?;
        Ok(values)
    }

    /// The same values, one at a time, since all of them take many times the memory of their text.
    pub fn each_json_value<T: DeserializeOwned>(
        &self,
        mut visit: impl FnMut(Located<T>) -> Result<(), InputError>,
    ) -> Result<(), InputError> {
        let mut line = 1;
        let mut counted_up_to = 0;
        for top in serde_json::Deserializer::from_str(&self.text).into_iter::<&RawValue>() {
            let top = top.map_err(|error| self.json_error(&error, 1))?;
            let items = if top.get().starts_with('[') {
                serde_json::from_str(top.get())
            } else {
                Ok(vec![top])
            };
            for item in items.map_err(|error| self.json_error(&error, line))? {
                // Each item is a slice of the text, so its address gives its place.
                let offset = item.get().as_ptr().addr() - self.text.as_ptr().addr();
                line += self.text[counted_up_to..offset].matches('\n').count();
                counted_up_to = offset;
                let value = serde_json::from_str(item.get())
                    .map_err(|error| self.json_error(&error, line))?;
                visit(Located { line, value })?;
            }
        }
        Ok(())
    }

    /// `first_line` is where the text that was parsed starts in the file.
    fn json_error(&self, error: &serde_json::Error, first_line: usize) -> InputError {
        let message = error.to_string();
        let message = message
            .rsplit_once(" at line ")
            .map_or(message.as_str(), |(message, _)| message);
        let explained = match error.is_data() {
            true => InputError::from_serde(message),
            false => InputError::new(
                format!("this is not JSON: {message}"),
                "correct it, or name the file after its real format",
            ),
        };
        let line = first_line + error.line().saturating_sub(1);
        explained.at(self.line_place(line))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arrays_and_lines_give_the_same_values_with_their_lines() {
        for text in [
            "[\n\"\\ud83d\\ude42\",\n\n\"\u{9b}\"]",
            "\n\"🙂\"\n\n\"\\u009b\"\n",
        ] {
            let values = Source::new("f", text).json_values::<String>().unwrap();
            assert_eq!(
                values
                    .iter()
                    .map(|found| (found.line, found.value.as_str()))
                    .collect::<Vec<_>>(),
                [(2, "🙂"), (4, "\u{9b}")]
            );
        }
    }

    #[test]
    fn an_error_names_its_line_in_the_file() {
        for text in ["\"a\"\n\"b\"\n3\n", "[\"a\",\n\"b\",\n]"] {
            assert!(
                Source::new("f", text)
                    .json_values::<String>()
                    .unwrap_err()
                    .to_string()
                    .starts_with("f:3: ")
            );
        }
    }
}
