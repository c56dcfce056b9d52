//! A list of prompts in any format is read, or refused with its file's name.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tripline_core::input::Source;
use tripline_core::list::{self, Request, Side};

fuzz_target!(|text: &str| {
    for name in ["a.txt", "a.csv", "a.tsv", "a.json", "a.jsonl", "a.yaml"] {
        for column in [None, Some("2"), Some("text"), Some("input.text")] {
            let request = Request {
                column,
                wanted: Some(Side::Harmless),
                ..Request::default()
            };
            match list::read_all(&Source::new(name, text), request) {
                Ok((texts, _)) => assert!(texts.iter().all(|row| row.line <= text.len() + 1)),
                Err(error) => assert!(error.to_string().starts_with(name), "{error}"),
            }
        }
    }
});
