//! JSON that is safe inside a script element.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::Serializer;
use serde_json::ser::Formatter;

use crate::inert::is_unsafe;
use crate::json::write_escaping;

/// A `RawValue` in `value` is written as it is.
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
        write_escaping(|c| c == '<' || is_unsafe(c), text, &mut out)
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
        let mut json = Vec::new();
        write_for_script(&value, &mut json).unwrap();
        let json = String::from_utf8(json).unwrap();
        assert!(!json.contains(['<', '\u{202e}', '\u{e0041}']) && !json.contains("##["));
        assert_eq!(value, serde_json::from_str(&json).unwrap());
    }
}
