//! JSON that is safe inside a script element.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::Serializer;
use serde_json::ser::Formatter;

use crate::inert::is_unsafe;
use crate::json::escape_chosen;

pub(super) fn write_for_script(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    Ok(value.serialize(&mut Serializer::with_formatter(out, InScript))?)
}

struct InScript;

impl Formatter for InScript {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        mut out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        // Within a script element, only `<` could end it or start a comment.
        escape_chosen(|c| c == '<' || is_unsafe(c), text, &mut out)
    }

    /// The text of a `RawValue`, which must be compact JSON.
    fn write_raw_fragment<W: ?Sized + Write>(&mut self, out: &mut W, json: &str) -> io::Result<()> {
        self.write_string_fragment(out, json)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn hostile_text_is_escaped_in_keys_and_values_and_parses_to_itself() {
        let text = "</script>\"<!--\n##[a]\u{202e}\u{e0041}é";
        let value = BTreeMap::from([(text.to_owned(), text.to_owned())]);
        let raw = serde_json::value::to_raw_value(&value).unwrap();
        let mut json = Vec::new();
        write_for_script(&(&value, raw), &mut json).unwrap();
        let json = String::from_utf8(json).unwrap();
        assert!(!json.contains(['<', '\u{202e}', '\u{e0041}']) && !json.contains("##["));
        assert_eq!((value.clone(), value), serde_json::from_str(&json).unwrap());
    }
}
